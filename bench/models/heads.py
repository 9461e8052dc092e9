"""Times what key points and masks add to a detector, and a DETR beside compiled fp16 PyTorch.

It needs what stages.py needs. It exits with status 1 if a target is missed.
"""

import argparse
import gzip
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

import detr_peer
import numpy as np
import onnx
import torch
from export import FRAME_HEIGHT, FRAME_WIDTH
from onnx import TensorProto, helper
from PIL import Image
from stages import bench, parse_arguments
from torch import Tensor
from torch.nn import functional
from torch_peer import replay_us

PEOPLE = 10
ROUNDS = 3
MAX_ADDED_US = 50
SHAPE_MODELS = {"key points": "yolo11n-pose", "masks": "yolov8n-seg"}
DETR = "models/deimv2_atto_coco.onnx"
DETR_SIDE = 320
ASTRONAUT = (0, 0, 364, 512)


def write_crowd(photo: Path, path: Path) -> None:
    """Writes a frame that has the same person ten times."""
    with Image.open(photo) as image:
        person = image.convert("RGB").crop(ASTRONAUT).resize((FRAME_WIDTH // 5, FRAME_HEIGHT // 2))
    Image.fromarray(np.tile(np.asarray(person), (2, 5, 1))).save(path)


def hide_shapes(model: onnx.ModelProto) -> None:
    """Makes zerocam read only the boxes, although the network does all its work."""
    for entry in model.metadata_props:
        if entry.key == "kpt_shape":
            entry.value = "unknown"

    graph = model.graph
    if len(graph.output) == 2:
        planes = graph.output.pop().name
        graph.initializer.append(helper.make_tensor("axes", TensorProto.INT64, [1], [0]))
        graph.node.append(helper.make_node("Unsqueeze", [planes, "axes"], ["hidden"]))
        graph.output.append(helper.make_tensor_value_info("hidden", TensorProto.FLOAT, None))


def bench_objects(keys: dict[str, Any], args: argparse.Namespace, folder: Path) -> dict[str, Any]:
    return bench([{"objects": keys}], folder / "crowd.png", args, folder)


def added_us(name: str, args: argparse.Namespace, folder: Path) -> tuple[float, float]:
    """Returns what a model's shapes add to the stage's time, and to the frame's with the host's."""
    packed = args.data / f"models/{name}.onnx.gz"
    model = onnx.load_from_string(gzip.decompress(packed.read_bytes()))
    onnx.save(model, folder / "shapes.onnx")
    hide_shapes(model)
    onnx.save(model, folder / "boxes.onnx")

    keys = {"classes": ["person"], "max_detections": PEOPLE, "score": 0.1}

    # The time that a thread takes to wake differs from one process to the next, so they take turns.
    in_stage = []
    in_frame = []
    for _ in range(ROUNDS):
        shapes = bench_objects({"model": "shapes.onnx", **keys}, args, folder)
        boxes = bench_objects({"model": "boxes.onnx", **keys}, args, folder)
        if shapes["detections_per_frame"] != PEOPLE:
            raise ValueError(f"{name} found {shapes['detections_per_frame']} people")

        in_stage.append(shapes["stages_p50_us"]["objects"] - boxes["stages_p50_us"]["objects"])
        in_frame.append(shapes["p50_us"] - boxes["p50_us"])
    return statistics.median(in_stage), statistics.median(in_frame)


@torch.no_grad()
def torch_detr_us(path: Path) -> float:
    """Returns the time from a frame on the GPU to the outputs, compiled or plain."""
    torch.backends.cudnn.benchmark = True
    network = detr_peer.Network(path, torch.rand(1, 3, DETR_SIDE, DETR_SIDE))
    network.to("cuda", torch.float16, memory_format=torch.channels_last)
    frame = torch.rand(1, 3, FRAME_HEIGHT, FRAME_WIDTH, device="cuda").half()

    def pipeline(image: Tensor) -> Tensor:
        resized = functional.interpolate(image, DETR_SIDE, mode="bilinear")
        return network(resized.contiguous(memory_format=torch.channels_last))

    compiled = torch.compile(pipeline)
    compiled(frame)
    return min(replay_us(pipeline, frame), replay_us(compiled, frame))


def main() -> None:
    args = parse_arguments(__doc__, may_skip_peer=True)
    is_missed = False
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_crowd(args.data / "photos/astronaut.png", folder / "crowd.png")

        for shape, name in SHAPE_MODELS.items():
            in_stage, in_frame = added_us(name, args, folder)
            print(
                f"The {shape} of {PEOPLE} people add {in_stage:.0f} µs to the stage, and "
                f"{in_frame:.0f} µs to the frame. The target for the frame is {MAX_ADDED_US} µs."
            )
            is_missed = is_missed or in_frame > MAX_ADDED_US

        ours = bench_objects({"model": str(args.data / DETR)}, args, folder)["stages_p50_us"][
            "objects"
        ]
        print(f"The DETR takes {ours:.0f} µs.", flush=True)

    if args.alone:
        sys.exit(is_missed)
    theirs = torch_detr_us(args.data / DETR)
    print(f"PyTorch takes {theirs:.0f} µs, which is the target.")
    sys.exit(is_missed or ours > theirs)


if __name__ == "__main__":
    main()
