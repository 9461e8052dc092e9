"""Times each feature through zerocam run, on frames that are freshly written at a camera's pace.

It needs a GPU and the shared data. It prints a table as Markdown, with times in microseconds from
the dequeue. F is one DMA of the frame, back to back.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

# zerocam takes about so many frames to learn when the next one is due.
WARM_UP_FRAMES = 60
SIZES = {
    "640x480": (640, 480),
    "720p": (1280, 720),
    "1080p": (1920, 1080),
    "4K": (3840, 2160),
    "12MP": (4032, 3040),
}
FORMATS = ["YUYV", "NV12", "GREY", "RGB3", "RGGB", "RG10", "pRAA", "MJPG"]

Json = dict[str, Any]


@dataclass
class Case:
    work: str
    size: str
    stages: list[Any]
    format: str = "YUYV"
    fps: int = 60
    # These are further keys of the camera.
    keys: Json = field(default_factory=dict)

    def name(self) -> str:
        return f"{self.work} {self.format} {self.size} {self.fps}fps"


def calibration(size: str) -> Json:
    width, height = SIZES[size]
    return {
        "fx": 0.8 * width,
        "fy": 0.8 * width,
        "cx": width / 2,
        "cy": height / 2,
        "distortion": [-0.25, 0.08, 0, 0, 0],
    }


def remap_case(size: str, pixel_format: str, fps: int = 60) -> Case:
    return Case("remap", size, [{"remap": {"calibration": calibration(size)}}], pixel_format, fps)


def stage_cases(size: str, args: argparse.Namespace) -> list[Case]:
    models = args.data / "models"
    width, height = SIZES[size]
    detector = {"model": str(models / "yolox_nano.onnx"), "labels": str(models / "coco.names")}
    objects = {"objects": detector}
    faces = {"objects": {"model": str(models / "yunet_n_320_320.onnx")}}
    classifier = {
        "model": str(models / "squeezenet_fp16.onnx"),
        "channel_order": "bgr",
        "mean": [104, 117, 123],
        "of": ["person"],
    }
    zone = {"name": "all", "polygon": [[0, 0], [width, 0], [width, height], [0, height]]}
    reid = {"reid": {"model": str(models / "person-reid-retail-0288.onnx")}}
    tags = {"families": ["tag36h11"], "size": 0.1, "calibration": calibration(size)}

    cases = [
        Case("motion", size, ["motion"]),
        Case("apriltag", size, [{"apriltag": tags}]),
        Case("objects", size, [objects]),
        Case("zones", size, [objects], keys={"zones": [zone]}),
        Case("reid", size, [objects], keys={"track": reid}),
        Case("classify", size, [objects, {"classify": classifier}]),
        Case("segment", size, [{"segment": {"model": str(models / "deeplab_v3_voc.onnx")}}]),
        Case("blur", size, [faces, {"blur": {}}]),
    ]
    for further in args.stage:
        name, _, stage = further.partition("=")
        cases.append(Case(name, size, [json.loads(stage)]))
    return cases


def all_cases(args: argparse.Namespace) -> list[Case]:
    cases = [remap_case("1080p", "YUYV", fps=30), remap_case("4K", "YUYV")]
    for size in ("640x480", "1080p", "12MP"):
        cases += [remap_case(size, pixel_format) for pixel_format in FORMATS]
    for size in ("720p", "1080p", "4K"):
        cases += stage_cases(size, args)
    return [case for case in cases if re.search(args.cases, case.name())]


def cpu_seconds(pid: int) -> float:
    """Returns how long the threads of a process have run."""
    # This is the id that clock_getcpuclockid gives on Linux.
    return time.clock_gettime(~pid << 3 | 2)


def run_daemon(zerocam: str, config: Path, frames: int) -> tuple[list[Json], float]:
    """Returns the records after a warm-up, and the daemon's share of a core during those."""
    with subprocess.Popen([zerocam, "run", "-c", str(config)], stdout=subprocess.PIPE) as daemon:

        def read_records(count: int) -> list[Json]:
            assert daemon.stdout is not None
            return [json.loads(daemon.stdout.readline()) for _ in range(count)]

        try:
            read_records(WARM_UP_FRAMES)
            cpu_before = cpu_seconds(daemon.pid)
            began = time.monotonic()
            records = read_records(frames)
            cores = (cpu_seconds(daemon.pid) - cpu_before) / (time.monotonic() - began)
        finally:
            daemon.terminate()
            daemon.communicate()
    return records, cores


def stage_medians(records: list[Json]) -> str:
    times: dict[str, list[float]] = {}
    for record in records:
        for name, microseconds in record["latency_us"]["stages"].items():
            times.setdefault(name, []).append(microseconds)
    return ", ".join(f"{name} {statistics.median(values):.0f}" for name, values in times.items())


class Bench:
    def __init__(self, args: argparse.Namespace, folder: Path) -> None:
        self.args = args
        self.folder = folder
        self.floors: dict[Path, float] = {}

    def frames_of(self, case: Case) -> Path:
        """Writes a case's frames and measures their F, unless an earlier case has done so."""
        work = "apriltag" if case.work == "apriltag" else "remap"
        suffix = "mjpeg" if case.format == "MJPG" else "raw"
        path = self.folder / f"{work}-{case.format}-{case.size}.{suffix}"
        if path in self.floors:
            return path

        width, height = SIZES[case.size]
        command = [self.args.zerocam, "bench", "--json", "--fps=0", "--frames=1", f"--work={work}"]
        command += [f"--width={width}", f"--height={height}", f"--format={case.format}"]
        command += [f"--picture={self.args.data}/photos/astronaut.png", f"--save-frames={path}"]
        command += [f"--backend={self.args.backend}"]
        self.floors[path] = json.loads(subprocess.check_output(command)).get("floor_us", 0)
        return path

    def write_config(self, case: Case, frames: Path) -> Path:
        width, height = SIZES[case.size]
        camera = {
            "name": "paced",
            "source": str(frames),
            "fps": case.fps,
            "loop": True,
            "realtime": True,
            "stages": case.stages,
        }
        if case.format != "MJPG":
            camera |= {"width": width, "height": height, "format": case.format}
        config = {
            "backend": self.args.backend,
            "state_dir": tempfile.mkdtemp(dir=self.folder),
            "log": {"level": "error"},
            "cameras": [camera | case.keys],
        }
        path = self.folder / "zerocam.yaml"
        path.write_text(json.dumps(config))
        return path

    def print_row(self, case: Case) -> None:
        frames = self.frames_of(case)
        config = self.write_config(case, frames)
        records, cores = run_daemon(self.args.zerocam, config, self.args.frames)

        times = [record["latency_us"]["process"] for record in records]
        percentiles = statistics.quantiles(times, n=100, method="inclusive")
        cells = [
            case.name(),
            f"{self.floors[frames]:,.0f}",
            f"{percentiles[49]:,.0f}",
            f"{percentiles[98]:,.0f}",
            f"{cores:.1%}",
            str(sum(record["dropped"] for record in records)),
            str(len(records[-1]["detections"])),
            stage_medians(records),
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


def parse_arguments() -> argparse.Namespace:
    data = Path(os.environ.get("ZEROCAM_TESTDATA", "../shared/data"))

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--zerocam", default="zerocam", help="the executable (default on PATH)")
    parser.add_argument("--backend", default="cuda")
    parser.add_argument("--data", type=Path, default=data, help="the folder of models and photos")
    parser.add_argument("--cases", default="", help="a regular expression for the cases' names")
    parser.add_argument("--frames", type=int, default=200, help="how many frames a case times")
    parser.add_argument(
        "--stage",
        action="append",
        default=[],
        metavar="NAME=JSON",
        help='a further stage to time, such as \'mine={"kernel": {"file": "/src/mine.cu"}}\'',
    )
    args = parser.parse_args()
    args.data = args.data.resolve()
    return args


def main() -> None:
    args = parse_arguments()
    print("| Case | F | p50 | p99 | CPU | Dropped | Boxes | Stages, p50 |")
    print("|---|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(args, Path(folder))
        for case in all_cases(args):
            bench.print_row(case)


if __name__ == "__main__":
    main()
