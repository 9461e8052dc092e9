"""Times what blur and clips add to the p99 of 16 cameras, which find eight faces at 1080p30.

It needs a GPU, OpenCV for this Python, and ffmpeg for the cases with clips. It prints a table as
Markdown. The exit status is 1 if the p99 rises by more than the target.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

TARGET_MICROSECONDS = 100
WARM_UP_FRAMES = 30
SIZE = (1920, 1080)
FPS = 30
# Each camera's rate differs by this much from the next one's. Their frames then meet at all
# phases, so the result does not depend on when each camera happened to start.
FPS_STEP = 0.1

Json = dict[str, Any]


@dataclass
class Case:
    name: str
    has_blur: bool = False
    # These are the keys of the sink clips, if there is one.
    clips: Json | None = None


BASELINE = Case("objects")
CASES = [
    Case("blur", has_blur=True),
    Case("clips", clips={}),
    Case("blur and clips", has_blur=True, clips={}),
    Case("blur and small clips", has_blur=True, clips={"max_side": 640}),
]


def write_faces(path: Path, astronaut: Path) -> None:
    """Writes a video of one frame with eight faces."""
    picture = cv2.resize(np.tile(cv2.imread(str(astronaut)), (2, 4, 1)), SIZE)
    header = f"YUV4MPEG2 W{SIZE[0]} H{SIZE[1]} F30:1 C420jpeg\nFRAME\n".encode()
    path.write_bytes(header + cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420).tobytes())


def config_of(case: Case, options: argparse.Namespace) -> Json:
    model = options.shared.resolve() / "models/yunet_n_320_320.onnx"
    stages: list[Json] = [{"objects": {"model": str(model)}}]
    if case.has_blur:
        stages.append({"blur": {"labels": ["face"]}})

    width, height = SIZE
    zone = {"name": "all", "polygon": [[0, 0], [width, 0], [width, height], [0, height]]}
    cameras = [
        {
            "name": f"camera{n}",
            "source": "faces.y4m",
            "fps": FPS + FPS_STEP * (n - options.cameras // 2),
            "loop": True,
            "realtime": True,
            "stages": stages,
            "zones": [zone],
        }
        for n in range(options.cameras)
    ]

    sinks: list[Json] = [{"jsonl": {"path": "records.jsonl"}}]
    if case.clips is not None:
        sinks.append({"clips": {"dir": "clips", **case.clips}})
    return {"backend": options.backend, "state_dir": "state", "cameras": cameras, "sinks": sinks}


def run(case: Case, options: argparse.Namespace, folder: Path) -> list[Json]:
    """Returns the records of all frames after the warm-up."""
    write_faces(folder / "faces.y4m", options.shared / "photos/astronaut.png")
    path = folder / "config.yaml"
    path.write_text(json.dumps(config_of(case, options)))

    frames = WARM_UP_FRAMES + options.frames
    command = [options.zerocam.resolve(), "run", "-c", path, f"--frames={frames}"]
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    if process.returncode != 0:
        sys.exit(process.stderr)

    if case.clips is not None and not list(folder.glob("clips/*.mp4")):
        sys.exit(f"{case.name}: no clip was saved")

    records = [json.loads(line) for line in (folder / "records.jsonl").read_text().splitlines()]
    return [r for r in records if "latency_us" in r and r["sequence"] >= WARM_UP_FRAMES]


def print_row(case: Case, options: argparse.Namespace) -> float:
    """Returns the p99."""
    with tempfile.TemporaryDirectory() as folder:
        records = run(case, options, Path(folder))

    times = [record["latency_us"]["process"] for record in records]
    p50, p90, p99 = np.percentile(times, [50, 90, 99])
    dropped = sum(record["dropped"] for record in records)
    print(f"| {case.name} | {p50:,.0f} | {p90:,.0f} | {p99:,.0f} | {dropped} |", flush=True)
    return float(p99)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--zerocam", type=Path, default=Path("zerocam"))
    parser.add_argument("--backend", default="cuda")
    parser.add_argument("--shared", type=Path, default=Path("../shared/data"))
    parser.add_argument("--cameras", type=int, default=16)
    parser.add_argument("--frames", type=int, default=300)
    parser.add_argument("--cases", default="", help="a regular expression for the cases' names")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    print("| Case | Process p50 in µs | p90 | p99 | Dropped |")
    print("|---|---|---|---|---|")
    before = print_row(BASELINE, options)
    cases = [case for case in CASES if re.search(options.cases, case.name)]
    rise = max(print_row(case, options) for case in cases) - before

    print(f"\nThe p99 rises by up to {rise:,.0f} µs. The target is at most {TARGET_MICROSECONDS}.")
    sys.exit(0 if rise <= TARGET_MICROSECONDS else 1)


if __name__ == "__main__":
    main()
