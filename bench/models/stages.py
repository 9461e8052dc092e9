"""Times the stages classify and segment beside compiled fp16 PyTorch, and prints their targets.

It needs a GPU, PyTorch, torchvision, onnx and OpenCV. Both sides start from a 1080p frame on the
GPU, and end with the best classes. PyTorch gets that frame as fp16 RGB for nothing, and leaves its
results on the GPU. It exits with status 1 if a target is missed.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import onnx
import torch
from export import FRAME_HEIGHT, FRAME_WIDTH
from onnx import TensorProto, helper
from onnx_peer import Network
from torch import Tensor
from torch.nn import functional
from torch_peer import replay_us
from torchvision.ops import roi_align

CROPS = 16
# The most that zerocam's time may be, as a share of PyTorch's.
TARGETS = {"classify": 0.6, "segment": 1.0}
CLASSIFIER = "models/squeezenet_fp16.onnx"
SEGMENTER = "models/deeplab_v3_voc.onnx"
CAFFE_MEAN = [104, 117, 123]
DETECTOR_SIDE = 32
TIMEOUT_SECONDS = 120

Pipeline = Callable[[Tensor], Tensor]


def box_corners(width: float, height: float) -> list[list[float]]:
    """Returns 16 boxes in two rows, for an image of some size."""
    boxes = []
    for index in range(CROPS):
        row, column = divmod(index, CROPS // 2)
        left = width * column / 8
        top = height * row / 2
        boxes.append([left, top, left + width / 10, top + height / 3])
    return boxes


def write_detector(path: Path) -> None:
    """Writes an end-to-end detector that always finds the same boxes."""
    rows = [[*corners, 0.9, 0] for corners in box_corners(DETECTOR_SIDE, DETECTOR_SIDE)]
    numbers = [number for row in rows for number in row]
    nodes = [
        helper.make_node("ReduceMean", ["image"], ["mean"], keepdims=0),
        helper.make_node("Mul", ["mean", "zero"], ["nothing"]),
        helper.make_node("Add", ["nothing", "rows"], ["boxes"]),
    ]
    constants = [
        helper.make_tensor("zero", TensorProto.FLOAT, [], [0]),
        helper.make_tensor("rows", TensorProto.FLOAT, [1, CROPS, 6], numbers),
    ]
    image_shape = [1, 3, DETECTOR_SIDE, DETECTOR_SIDE]
    image = helper.make_tensor_value_info("image", TensorProto.FLOAT, image_shape)
    boxes = helper.make_tensor_value_info("boxes", TensorProto.FLOAT, [1, CROPS, 6])
    graph = helper.make_graph(nodes, "boxes", [image], [boxes], constants)
    onnx.save(
        helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)]), path
    )


def zerocam_stages(name: str, data: Path, folder: Path) -> list[dict[str, Any]]:
    if name == "segment":
        return [{"segment": {"model": str(data / SEGMENTER)}}]

    write_detector(folder / "boxes.onnx")
    detector = {"model": "boxes.onnx", "layout": "end_to_end", "fit": "stretch"}
    classifier = {"model": str(data / CLASSIFIER), "channel_order": "bgr", "mean": CAFFE_MEAN}
    return [{"objects": detector}, {"classify": {**classifier, "of": ["object"]}}]


def bench(
    stages: list[dict[str, Any]],
    picture: Path,
    args: argparse.Namespace,
    folder: Path,
    camera_keys: dict[str, Any] | None = None,
) -> dict[str, Any]:
    """Returns zerocam's figures for some stages, whose files may be named relative to a folder."""
    camera = {"name": "timed", "source": "demo", "stages": stages, "time_every": 1}
    camera |= camera_keys or {}
    config = folder / "config.yaml"
    config.write_text(json.dumps({"backend": "cuda", "cameras": [camera]}))

    command = [args.zerocam, "bench", "-c", config, "--json", "--fps=0", f"--picture={picture}"]
    command += [f"--width={FRAME_WIDTH}", f"--height={FRAME_HEIGHT}", f"--frames={args.frames}"]
    return dict(json.loads(subprocess.check_output(command, timeout=TIMEOUT_SECONDS))["cases"][0])


def zerocam_us(name: str, args: argparse.Namespace) -> float:
    """Returns the median time of a stage, with the host's part of its work."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        stages = zerocam_stages(name, args.data, folder)
        case = bench(stages, args.data / "photos/astronaut.png", args, folder)

    if name == "classify" and case["detections_per_frame"] != CROPS:
        raise ValueError(f"the detector gave {case['detections_per_frame']} boxes")
    return float(case["stages_p50_us"][name])


def torch_pipeline(name: str, data: Path, frame: Tensor) -> Pipeline:
    network = Network(data / (CLASSIFIER if name == "classify" else SEGMENTER))
    network.to(frame.device, frame.dtype, memory_format=torch.channels_last)
    boxes = frame.new_tensor([[0, *corners] for corners in box_corners(FRAME_WIDTH, FRAME_HEIGHT)])
    mean = frame.new_tensor(CAFFE_MEAN).view(1, 3, 1, 1)

    def classify(image: Tensor) -> Tensor:
        crops = roi_align(image, boxes, 224, sampling_ratio=1, aligned=True).flip(1) - mean
        scores = network(crops.contiguous(memory_format=torch.channels_last))
        return scores.flatten(1).topk(3).indices

    def segment(image: Tensor) -> Tensor:
        resized = functional.interpolate(image, 257, mode="bilinear") / 127.5 - 1
        return network(resized.permute(0, 2, 3, 1)).argmax(3)

    return classify if name == "classify" else segment


@torch.no_grad()
def torch_us(name: str, args: argparse.Namespace) -> float:
    """Returns the time of the compiled pipeline, or that of the plain one if it is shorter."""
    torch.backends.cudnn.benchmark = True
    frame = 255 * torch.rand(1, 3, FRAME_HEIGHT, FRAME_WIDTH, device="cuda").half()
    pipeline = torch_pipeline(name, args.data, frame)
    compiled = torch.compile(pipeline)
    compiled(frame)
    return min(replay_us(pipeline, frame), replay_us(compiled, frame))


def parse_arguments(description: str | None, *, may_skip_peer: bool = False) -> argparse.Namespace:
    data = Path(os.environ.get("ZEROCAM_TESTDATA", "../shared/data"))

    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--zerocam", default="zerocam", help="the executable (default on PATH)")
    parser.add_argument("--data", type=Path, default=data, help="the folder of models and photos")
    parser.add_argument("--frames", type=int, default=500, help="how many frames zerocam runs")
    if may_skip_peer:
        parser.add_argument("--alone", action="store_true", help="leave out PyTorch, which is slow")
    args = parser.parse_args()
    args.data = args.data.resolve()
    return args


def main() -> None:
    args = parse_arguments(__doc__)
    print("| Stage | zerocam (µs) | PyTorch (µs) | Ratio | Target |\n|---|---|---|---|---|")
    is_missed = False
    for name, target in TARGETS.items():
        ours = zerocam_us(name, args)
        theirs = torch_us(name, args)
        print(
            f"| {name} | {ours:.0f} | {theirs:.0f} | {ours / theirs:.2f} | {target} |", flush=True
        )
        is_missed = is_missed or ours > target * theirs
    sys.exit(is_missed)


if __name__ == "__main__":
    main()
