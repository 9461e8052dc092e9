"""Times the way from a rig's cameras to its result, with a kernel that does next to nothing.

It needs a GPU and NVRTC. It prints a table as Markdown, with times in microseconds from the last
frame's dequeue. F is one DMA of each camera's frame, back to back. One camera is no rig, and is
there to compare with.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from paced import Json, run_daemon, stage_medians


@dataclass
class Case:
    cameras: int
    width: int
    height: int
    format: str


CASES = [
    Case(1, 1024, 440, "GREY"),
    Case(2, 1024, 440, "GREY"),
    Case(1, 1920, 1080, "YUYV"),
    Case(4, 1920, 1080, "YUYV"),
]


def write_kernel(case: Case, path: Path) -> None:
    """Writes a kernel that takes each camera's frame, so that all of them are uploaded."""
    types = [f"zerocam::RigCamera<{i}>" for i in range(case.cameras)]
    if case.cameras == 1:
        types = ["zerocam::Camera<>"]
    path.write_text(f'#include "zerocam.h"\n__global__ void touch({", ".join(types)}) {{}}\n')


def write_frames(zerocam: str, case: Case, path: Path) -> float:
    """Returns the time of one frame's DMA."""
    command = [zerocam, "bench", "--json", "--fps=0", "--frames=1", "--work=remap"]
    command += [f"--width={case.width}", f"--height={case.height}", f"--format={case.format}"]
    command += [f"--save-frames={path}"]
    return float(json.loads(subprocess.check_output(command))["floor_us"])


def make_config(case: Case, frames: Path, kernel: Path) -> Json:
    source = {
        "source": str(frames),
        "width": case.width,
        "height": case.height,
        "format": case.format,
        "fps": 60,
        "loop": True,
        "realtime": True,
    }
    timed = {"name": "timed", "stages": [{"kernel": {"file": str(kernel), "grid": [1]}}]}
    config: Json = {"backend": "cuda", "log": {"level": "error"}}
    if case.cameras == 1:
        return config | {"cameras": [source | timed]}

    names = [f"camera{i}" for i in range(case.cameras)]
    cameras = [source | {"name": name} for name in names]
    return config | {"cameras": cameras, "rigs": [timed | {"cameras": names}]}


def print_row(args: argparse.Namespace, case: Case, folder: Path) -> None:
    frames = folder / "frames.raw"
    frames.unlink(missing_ok=True)
    floor = case.cameras * write_frames(args.zerocam, case, frames)
    kernel = folder / "touch.cu"
    write_kernel(case, kernel)
    config = folder / "zerocam.yaml"
    config.write_text(json.dumps(make_config(case, frames, kernel)))

    records_of_a_group = 1 if case.cameras == 1 else case.cameras + 1
    records, cores = run_daemon(args.zerocam, config, args.frames * records_of_a_group)
    records = [record for record in records if record["camera"] == "timed"]

    times = [record["latency_us"]["process"] for record in records]
    percentiles = statistics.quantiles(times, n=100, method="inclusive")
    captures = [[frame["capture_ns"] for frame in r.get("frames", [r])] for r in records]
    spread = statistics.median(max(group) - min(group) for group in captures) / 1000
    cells = [
        f"{case.cameras} x {case.width}x{case.height} {case.format}",
        f"{floor:,.0f}",
        f"{percentiles[49]:,.0f}",
        f"{percentiles[98]:,.0f}",
        f"{spread:,.0f}",
        f"{cores:.1%}",
        str(sum(record["dropped"] for record in records)),
        stage_medians(records),
    ]
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--zerocam", default="zerocam", help="the executable (default on PATH)")
    parser.add_argument("--frames", type=int, default=80, help="how many groups a case times")
    args = parser.parse_args()

    print("| Cameras | F | p50 | p99 | First to last frame | CPU | Dropped | Stages, p50 |")
    print("|---|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for case in CASES:
            print_row(args, case, Path(folder))


if __name__ == "__main__":
    main()
