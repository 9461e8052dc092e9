"""Times the stitching of four YUYV cameras through zerocam run, at their pace, beside two peers.

It prints a table as Markdown, with times in microseconds. 4F is the DMA of the four frames, back to
back. zerocam's times run from the dequeue of a group's last frame. Spread is how much earlier its
first frame came, whose upload can begin then. Run it with bench/ in PYTHONPATH.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from paced import SIZES, Json, run_daemon, stage_medians
from scenes import CAMERAS, Scene
from stitchers import with_opencv, with_torch

FPS = 60
PEER_FRAMES = 20


def save_frames(args: argparse.Namespace, size: str, path: Path) -> float:
    """Writes one camera's frames, and returns the time of one frame's DMA."""
    width, height = SIZES[size]
    command = [args.zerocam, "bench", "--json", "--fps=0", "--frames=1", "--format=YUYV"]
    command += [f"--width={width}", f"--height={height}", f"--backend={args.backend}"]
    command += [f"--save-frames={path}"]
    return float(json.loads(subprocess.check_output(command)).get("floor_us", 0))


def write_config(args: argparse.Namespace, scene: Scene, frames: Path) -> Path:
    names = [camera[0] for camera in CAMERAS]
    keys = {"source": str(frames), "width": scene.width, "height": scene.height, "format": "YUYV"}
    keys |= {"fps": FPS, "loop": True, "realtime": True}
    config = {
        "backend": args.backend,
        "log": {"level": "error"},
        "cameras": [{"name": name} | keys for name in names],
        "rigs": [{"name": "rig", "cameras": names, "stages": [scene.stage()]}],
    }
    path = frames.with_name("zerocam.yaml")
    path.write_text(json.dumps(config))
    return path


def paced_median(stitch: Callable[[], object]) -> float:
    times = []
    for _ in range(PEER_FRAMES):
        time.sleep(1 / FPS)
        began = time.perf_counter()
        stitch()
        times.append(1e6 * (time.perf_counter() - began))
    return statistics.median(times)


def peer_cells(args: argparse.Namespace, scene: Scene, frames: Path) -> list[str]:
    frame = np.fromfile(frames, np.uint8, count=2 * scene.width * scene.height)
    stacked = np.tile(frame.reshape(scene.height, scene.width, 2), (len(CAMERAS), 1, 1))
    layers = scene.layers()

    torch_cell = ""
    if args.backend == "cuda":
        torch_cell = f"{paced_median(with_torch(stacked, *layers)):,.0f}"
    return [torch_cell, f"{paced_median(with_opencv(stacked, *layers)):,.0f}"]


def dequeue_spread(records: list[Json]) -> float:
    """Returns the median time from the first to the last dequeue of a group's frames."""
    dequeued = {}
    for record in records:
        latency = record["latency_us"]
        waited = latency["total"] - latency["process"]
        dequeued[record["camera"], record["sequence"]] = record["capture_ns"] / 1000 + waited

    spreads: list[float] = []
    for record in records:
        keys = [(frame["camera"], frame["sequence"]) for frame in record.get("frames", [])]
        times = [dequeued[key] for key in keys if key in dequeued]
        if len(times) == len(CAMERAS):
            spreads.append(max(times) - min(times))
    return statistics.median(spreads)


def print_row(args: argparse.Namespace, scene: Scene, frames: Path, floor: float) -> None:
    # The cameras give records of their own too.
    count = args.frames * (len(CAMERAS) + 1)
    records, cores = run_daemon(args.zerocam, write_config(args, scene, frames), count)
    groups = [record for record in records if record["camera"] == "rig"]
    times = [record["latency_us"]["process"] for record in groups]
    percentiles = statistics.quantiles(times, n=100, method="inclusive")

    width, height = scene.output_size()
    cells = [
        f"{scene.projection}, {scene.width}x{scene.height} to {width}x{height}",
        f"{len(CAMERAS) * floor:,.0f}",
        f"{percentiles[49]:,.0f}",
        f"{percentiles[98]:,.0f}",
        f"{dequeue_spread(records):,.0f}",
        stage_medians(groups),
        f"{cores:.0%}",
        str(sum(record["dropped"] for record in groups)),
        *peer_cells(args, scene, frames),
    ]
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--zerocam", default="zerocam", help="the executable (default on PATH)")
    parser.add_argument("--backend", default="cuda")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=["640x480", "1080p", "4K"])
    parser.add_argument("--frames", type=int, default=200, help="how many groups a case times")
    args = parser.parse_args()

    columns = ["Case", "4F", "p50", "p99", "Spread", "Stages, p50", "CPU", "Dropped"]
    columns += ["PyTorch", "OpenCV on the CPU"]
    print(f"| {' | '.join(columns)} |")
    print("|---" * len(columns) + "|")
    with tempfile.TemporaryDirectory() as folder:
        for size in args.sizes:
            frames = Path(folder) / f"{size}.raw"
            floor = save_frames(args, size, frames)
            for projection in ("ground", "sphere"):
                print_row(args, Scene(projection, *SIZES[size]), frames, floor)


if __name__ == "__main__":
    main()
