"""Times what blur and clips add to the p99 of 16 cameras, which find eight faces at 1080p30.

It needs a GPU, OpenCV for this Python with its sample vtest.avi, and ffmpeg for the case with
libx264. It prints a table as Markdown. The exit status is 1 if zerocam's defaults raise the p99 by
more than the target.
"""

import argparse
import json
import math
import re
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np

TARGET_MICROSECONDS = 100
WARM_UP_FRAMES = 60
# The scene is composed at this size, whatever that of the cameras.
SCENE_SIZE = (1920, 1080)
FPS = 30
VIDEO_FRAMES = 60
# This is the standard deviation of the noise, which is that of a camera in daylight.
NOISE_LEVELS = 1.5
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


@dataclass
class Measurement:
    """Holds what all the runs of one case have given."""

    case: Case
    microseconds: list[float] = field(default_factory=list)
    dropped: int = 0
    cores: list[float] = field(default_factory=list)


BASELINE = Case("objects")
TARGET = Case("blur and clips", has_blur=True, clips={})
CASES = [
    Case("blur", has_blur=True),
    Case("blur and clips by libx264", has_blur=True, clips={"encoder": "libx264"}),
]


def write_video(path: Path, options: argparse.Namespace) -> None:
    """Writes a street with eight faces over it. An encoder's work depends on motion and noise."""
    street = cv2.VideoCapture(str(options.samples / "vtest.avi"))
    face = cv2.imread(str(options.shared / "photos/astronaut.png"))[20:240, 120:340]
    side = face.shape[0]
    random = np.random.default_rng(1)
    width, height = options.size

    with path.open("wb") as video:
        video.write(f"YUV4MPEG2 W{width} H{height} F30:1 C420jpeg\n".encode())
        for n in range(VIDEO_FRAMES):
            is_read, picture = street.read()
            if not is_read:
                sys.exit(f"{options.samples} has no vtest.avi")

            picture = cv2.resize(picture, SCENE_SIZE)
            sway = round(20 * math.sin(2 * math.pi * n / VIDEO_FRAMES))
            for top in (40, 820):
                for left in range(140 + sway, 1700, 470):
                    picture[top : top + side, left : left + side] = face

            picture = cv2.resize(picture, (width, height))
            planes = cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420)
            noise = random.standard_normal(planes.shape, np.float32) * NOISE_LEVELS
            video.write(b"FRAME\n")
            video.write(np.clip(planes + noise + 0.5, 0, 255).astype(np.uint8).tobytes())


def config_of(case: Case, video: Path, options: argparse.Namespace) -> Json:
    model = options.shared.resolve() / "models/yunet_n_320_320.onnx"
    stages: list[Json] = [{"objects": {"model": str(model)}}]
    if case.has_blur:
        stages.append({"blur": {"labels": ["face"]}})

    width, height = options.size
    zone = {"name": "all", "polygon": [[0, 0], [width, 0], [width, height], [0, height]]}
    cameras = [
        {
            "name": f"camera{n}",
            "source": str(video),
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
        # The faces enter the zone at the start, and the clips last from there to the end.
        sinks.append({"clips": {"dir": "clips", "after": 200, **case.clips}})
    return {"backend": options.backend, "state_dir": "state", "cameras": cameras, "sinks": sinks}


def run(case: Case, video: Path, options: argparse.Namespace, folder: Path) -> list[Json]:
    """Returns the records of all frames after the warm-up."""
    path = folder / "config.yaml"
    path.write_text(json.dumps(config_of(case, video, options)))

    frames = WARM_UP_FRAMES + options.frames
    command = [options.zerocam.resolve(), "run", "-c", path, f"--frames={frames}"]
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    if process.returncode != 0:
        sys.exit(process.stderr)

    if case.clips is not None and not list(folder.glob("clips/*.mp4")):
        sys.exit(f"{case.name}: no clip was saved")

    records = [json.loads(line) for line in (folder / "records.jsonl").read_text().splitlines()]
    return [r for r in records if "latency_us" in r and r["sequence"] >= WARM_UP_FRAMES]


def cpu_seconds() -> float:
    """Returns the CPU time of all runs so far, with that of their ffmpegs."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def add_run(measurement: Measurement, video: Path, options: argparse.Namespace) -> None:
    began = time.monotonic()
    cpu_before = cpu_seconds()
    with tempfile.TemporaryDirectory() as folder:
        records = run(measurement.case, video, options, Path(folder))

    measurement.cores.append((cpu_seconds() - cpu_before) / (time.monotonic() - began))
    measurement.microseconds += [record["latency_us"]["process"] for record in records]
    measurement.dropped += sum(record["dropped"] for record in records)


def rise_of_p99(measurement: Measurement, baseline: Measurement) -> float:
    p99 = np.percentile(measurement.microseconds, 99)
    return float(p99 - np.percentile(baseline.microseconds, 99))


def print_row(measurement: Measurement, baseline: Measurement) -> None:
    p50, p90, p99 = np.percentile(measurement.microseconds, [50, 90, 99])
    rise = rise_of_p99(measurement, baseline)
    print(
        f"| {measurement.case.name} | {p50:,.0f} | {p90:,.0f} | {p99:,.0f} | {rise:,.0f} "
        f"| {measurement.dropped} | {np.median(measurement.cores):.1f} |"
    )


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--zerocam", type=Path, default=Path("zerocam"))
    parser.add_argument("--backend", default="cuda")
    parser.add_argument("--shared", type=Path, default=Path("../shared/data"))
    parser.add_argument(
        "--samples", type=Path, default=Path("/usr/share/doc/opencv-doc/examples/data")
    )
    parser.add_argument("--size", type=int, nargs=2, default=SCENE_SIZE, help="width and height")
    parser.add_argument("--cameras", type=int, default=16)
    parser.add_argument("--frames", type=int, default=300)
    parser.add_argument("--rounds", type=int, default=3, help="how often the cases take turns")
    parser.add_argument("--cases", default="", help="a regular expression for the further cases")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    baseline = Measurement(BASELINE)
    target = Measurement(TARGET)
    further = [Measurement(case) for case in CASES if re.search(options.cases, case.name)]
    measurements = [baseline, target, *further]

    with tempfile.TemporaryDirectory() as folder:
        video = Path(folder) / "faces.y4m"
        write_video(video, options)
        for _ in range(options.rounds):
            for measurement in measurements:
                add_run(measurement, video, options)

    print("| Case | Process p50 in µs | p90 | p99 | Rise of the p99 | Dropped | Cores |")
    print("|---|---|---|---|---|---|---|")
    for measurement in measurements:
        print_row(measurement, baseline)

    rise = rise_of_p99(target, baseline)
    print(f"\nThe p99 rises by {rise:,.0f} µs. The target is at most {TARGET_MICROSECONDS}.")
    sys.exit(0 if rise <= TARGET_MICROSECONDS else 1)


if __name__ == "__main__":
    main()
