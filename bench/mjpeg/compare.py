"""Times zerocam's CUDA decoder for MJPEG beside each of nvJPEG's back ends.

It needs a GPU, OpenCV for this Python, and for the step nvjpeg the CUDA toolkit with nvcc on PATH.
Put the folder above this one on PYTHONPATH.
It prints its figures as Markdown. The exit status is 1 if the decoder's planes differ from
libjpeg-turbo's, or if a step fails. A missed target is not a failure.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import pictures
from paced import calibration, run_daemon

HERE = Path(__file__).resolve().parent
STEPS = ["nvjpeg", "decoder", "paced"]
PACED_FPS = 60
# These are from the dequeue to the undistorted RGB, in microseconds.
PACED_TARGETS = {"1080p": 300, "4K": 700}

Json = dict[str, Any]


def json_lines_of(*command: object) -> list[Json]:
    words = [str(word) for word in command]
    output = subprocess.run(words, stdout=subprocess.PIPE, timeout=300, check=True).stdout
    return [json.loads(line) for line in output.splitlines()]


def print_table(title: str, rows: list[Json]) -> None:
    """Prints rows that have the same keys."""
    lines = [list(rows[0]), ["---"] * len(rows[0])]
    for row in rows:
        cells = row.values()
        lines.append([f"{cell:,.1f}" if isinstance(cell, float) else str(cell) for cell in cells])
    print(f"\n{title}\n")
    print("\n".join(f"| {' | '.join(line)} |" for line in lines), flush=True)


class Comparison:
    """It has a method for each of STEPS."""

    def __init__(self, args: argparse.Namespace, folder: Path) -> None:
        self.args = args
        self.folder = folder
        self.files = pictures.write_all(args.photos, folder)
        self.fastest_nvjpeg: dict[str, float] = {}

    def nvjpeg(self) -> None:
        program = self.folder / "nvjpeg"
        json_lines_of(
            "nvcc", "-std=c++17", "-O2", HERE / "peer/nvjpeg.cpp", "-lnvjpeg", "-o", program
        )

        # nvJPEG takes milliseconds, so it gets fewer runs.
        runs = max(self.args.runs // 5, 1)
        rows: dict[str, Json] = {name: {"Picture": name} for name in self.files}
        for result in json_lines_of(program, runs, *self.files.values()):
            name = Path(result["file"]).stem
            rows[name][result["name"]] = result.get("us", result.get("error"))
        for name, row in rows.items():
            if times := [cell for cell in row.values() if isinstance(cell, float)]:
                self.fastest_nvjpeg[name] = min(times)
        print_table("nvJPEG alone, back to back, in µs", list(rows.values()))

    def decoder(self) -> None:
        flags = [f"--runs={self.args.runs}", "--sweep"]
        reports = json_lines_of(self.args.decoder, *flags, *self.files.values())
        by_name = dict(zip(self.files, reports, strict=True))

        rows = [self._decoder_row(name, report) for name, report in by_name.items()]
        print_table("cudajpeg alone, back to back, in µs", rows)
        titles = {"steps": "Each step on the GPU", "sweep": "By the length of a subsequence"}
        for key, title in titles.items():
            rows = [
                {"Picture": name} | {part["name"]: float(part["us"]) for part in report[key]}
                for name, report in by_name.items()
            ]
            print_table(f"{title}, in µs", rows)

        if any(report["check"] == "DIFFERENT" for report in reports):
            raise ValueError("the planes differ from libjpeg-turbo's")

    def paced(self) -> None:
        rows = [self._paced_row(name) for name in pictures.SIZES]
        print_table(f"zerocam run at {PACED_FPS} fps, from the dequeue to RGB, in µs", rows)

    def _speed_up(self, name: str, microseconds: float) -> float | str:
        if name not in self.fastest_nvjpeg:
            return "-"
        return self.fastest_nvjpeg[name] / microseconds

    def _decoder_row(self, name: str, report: Json) -> Json:
        return {
            "Picture": name,
            "kB": self.files[name].stat().st_size // 1000,
            "Format": report["format"],
            "Planes": report["check"],
            "All planes": float(report["us"]),
            "Luma only": float(report["luma_only_us"]),
            "Without a graph": float(report["plain_launches_us"]),
            "Times as fast as nvJPEG": self._speed_up(name, report["us"]),
        }

    def _write_config(self, name: str) -> Path:
        camera = {
            "name": "webcam",
            "source": str(self.files[name]),
            "fps": PACED_FPS,
            "loop": True,
            "realtime": True,
            "stages": [{"remap": {"calibration": calibration(name)}}],
        }
        config = {
            "backend": "cuda",
            "log": {"level": "error"},
            "cameras": [camera],
            "sinks": [{"jsonl": {}}],
        }
        path = self.folder / "zerocam.yaml"
        path.write_text(json.dumps(config))
        return path

    def _paced_row(self, name: str) -> Json:
        records, cores = run_daemon(self.args.zerocam, self._write_config(name), self.args.runs)
        latencies = [record["latency_us"] for record in records]
        times = [float(latency["process"]) for latency in latencies]
        median = statistics.median(times)
        return {
            "Picture": name,
            "Route": records[-1]["route"],
            "p50": median,
            "Max": max(times),
            "Decode, p50": statistics.median(float(x["stages"]["decode"]) for x in latencies),
            "Target": PACED_TARGETS.get(name, "-"),
            "Times as fast as nvJPEG alone": self._speed_up(name, median),
            "CPU %": 100 * cores,
            "Dropped": sum(record["dropped"] for record in records),
        }


def parse_arguments() -> argparse.Namespace:
    photos = Path(os.environ.get("ZEROCAM_TESTDATA", "../shared/data"), "photos")

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", nargs="*", help=f"any of {', '.join(STEPS)} (default all)")
    parser.add_argument("--zerocam", default="zerocam", help="the executable (default on PATH)")
    parser.add_argument("--decoder", default="mjpeg", help="the Go program of this folder")
    parser.add_argument("--photos", type=Path, default=photos, help="a folder of PNG photos")
    parser.add_argument("--runs", type=int, default=100, help="how many frames a case times")
    args = parser.parse_args()

    unknown = [name for name in args.steps if name not in STEPS]
    if unknown:
        parser.error(f"there is no step {', '.join(unknown)}")
    if args.runs < 1:
        parser.error("--runs must be at least 1")
    return args


def main() -> None:
    args = parse_arguments()
    status = 0
    with tempfile.TemporaryDirectory() as folder:
        comparison = Comparison(args, Path(folder))
        for step in args.steps or STEPS:
            try:
                getattr(comparison, step)()
            except (subprocess.SubprocessError, OSError, ValueError) as error:
                print(f"{step}: {error}", file=sys.stderr, flush=True)
                status = 1
    sys.exit(status)


if __name__ == "__main__":
    main()
