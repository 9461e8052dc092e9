"""Runs zerocam bench and the peers, writes all figures as JSON, and prints them beside the targets.

A step that fails is named, and the others go on; the exit status is then 1. A missed target is no
failure. The peers need OpenCV for this Python; torch also PyTorch, and npp also g++ and the CUDA
toolkit, which is looked for in CUDA_HOME, around nvcc and in /usr/local/cuda. The step tags needs
gcc, and libapriltag with its headers, installed or in the folder peers.
"""

import argparse
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from figures import DECIMATIONS, SIZES, TAG_SIZES, Figures, Json
from targets import tables

STEPS = [
    "latency",
    "npp",
    "torch",
    "throughput",
    "cameras",
    "routes",
    "startup",
    "cpu",
    "opencv",
    "tags",
    "paced",
]
PEERS = Path(__file__).resolve().parent / "peers"
# Rounding and the order of the steps leave OpenCV at 55 dB. A shift by a quarter pixel
# gives 33 dB, and the wrong colour matrix 40 dB.
LEAST_PSNR = 43


class StepError(Exception):
    pass


def output_of(*command: object, seconds: float = 0) -> str:
    """Runs a command that is to take some seconds, and gives it a minute more."""
    words = [str(word) for word in command]
    try:
        done = subprocess.run(
            words, capture_output=True, text=True, timeout=seconds + 60, check=False
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise StepError(str(error)) from error
    if done.returncode != 0:
        raise StepError(f"{' '.join(words)}: status {done.returncode}\n{done.stderr[-1500:]}")
    return done.stdout


def difference(output: Path) -> tuple[float, int]:
    """Returns the PSNR against zerocam's RGB, up to 100 dB, and the most levels of difference."""
    reference = np.fromfile(output.with_name("reference.rgb"), np.uint8).astype(np.float32)
    levels = np.abs(np.fromfile(output, np.uint8) - reference)
    return -10 * math.log10(max(float(np.mean(levels**2)) / 255**2, 1e-10)), int(levels.max())


def cuda_toolkit() -> Path:
    nvcc = shutil.which("nvcc")
    roots = [os.environ.get("CUDA_HOME"), nvcc and Path(nvcc).resolve().parents[1]]
    for root in [*roots, "/usr/local/cuda"]:
        if root and Path(root, "include/npp.h").exists():
            return Path(root)
    raise StepError("found no CUDA toolkit with NPP; set CUDA_HOME")


class Comparison:
    """Has a method for each of STEPS."""

    def __init__(self, args: argparse.Namespace, scratch: Path) -> None:
        self.args, self.scratch = args, scratch
        self.data: Json = {
            "zerocam": {},
            "peers": {size: {} for size in SIZES | TAG_SIZES},
            "failures": [],
        }

    def latency(self) -> None:
        for size in SIZES:
            self._bench("latency", size, "--frames=1000")

    def routes(self) -> None:
        for route in "pinned", "copy":
            self._bench(route, "1080p", "--work=remap", f"--memory={route}")

    def throughput(self) -> None:
        for size in SIZES:
            self._bench("throughput", size, "--work=remap", "--cameras=2,4,8", seconds=0.3)

    def cameras(self) -> None:
        for count, seconds in (1, 0.5), (16, 0.5), (64, 5):
            flags = "--work=remap+motion", "--fps=60", f"--cameras={count}"
            self._bench(f"cameras_{count}", "1080p", *flags, seconds=seconds)

    def startup(self) -> None:
        self._bench("startup", "1080p", "--startup")

    def npp(self) -> None:
        cuda, program = cuda_toolkit(), self.scratch / "npp_remap"
        flags = ["-std=c++17", "-O2", f"-I{cuda}/include", "-Wl,--disable-new-dtags"]
        for folder in cuda / "lib64", cuda / "lib":
            flags += [f"-L{folder}", f"-Wl,-rpath,{folder}"]
        libraries = "-lnppicc", "-lnppig", "-lnppc", "-lcudart"
        output_of("g++", *flags, PEERS / "npp_remap.cpp", "-o", program, *libraries)
        self._peer(program)

    def torch(self) -> None:
        self._peer(sys.executable, PEERS / "torch_remap.py")

    def cpu(self) -> None:
        self._bench("cpu_startup", "1080p", "--startup", backend="cpu")
        for size in SIZES:
            for name, threads in ("cpu_one", 1), ("cpu_all", len(os.sched_getaffinity(0))):
                flags = "--work=remap", f"--threads={threads}"
                self._bench(name, size, *flags, backend="cpu", seconds=0.5)

    def opencv(self) -> None:
        self._peer(sys.executable, PEERS / "opencv_remap.py")

    def tags(self) -> None:
        program = self.scratch / "apriltag"
        flags = f"-I{PEERS}", f"-L{PEERS}", f"-Wl,-rpath,{PEERS}", "-l:libapriltag.so.3"
        output_of("gcc", "-O2", PEERS / "apriltag.c", "-o", program, *flags)
        for size, (width, height) in TAG_SIZES.items():
            frames = self.scratch / f"tags_{size}.raw"
            for decimate in DECIMATIONS:
                scene = f"--picture={self.args.picture}", f"--decimate={decimate}"
                gpu = "--work=apriltag,remap+apriltag", "--frames=300"
                cpu = "--work=apriltag", "--frames=12", "--threads=1", f"--save-frames={frames}"
                self._bench(f"tags_{decimate}", size, *scene, *gpu)
                self._bench(f"cpu_tags_{decimate}", size, *scene, *cpu, backend="cpu")
            peer = sys.executable, PEERS / "apriltag_peer.py", self.args.zerocam, program
            for line in output_of(*peer, frames, width, height, *DECIMATIONS).splitlines():
                result = json.loads(line)
                name = result.pop("name")
                self.data["peers"][size][name] = result
                if not result["agrees"]:
                    self._fail(f"{name} at {size} differs from zerocam: {result['comparison']}")

    def paced(self) -> None:
        flags = "--work=remap+motion", "--fps=60"
        self._bench("paced", "1080p", *flags, seconds=self.args.paced_seconds)

    def _fail(self, message: str) -> None:
        self.data["failures"].append(message)
        print(message, file=sys.stderr, flush=True)

    def _bench(
        self, name: str, size: str, *flags: str, backend: str = "cuda", seconds: float = 0
    ) -> None:
        width, height = (SIZES | TAG_SIZES)[size]
        words = ["bench", f"--backend={backend}", f"--width={width}", f"--height={height}", *flags]
        words += [f"--seconds={seconds:g}"] if seconds else []
        try:
            report = json.loads(output_of(self.args.zerocam, *words, "--json", seconds=seconds))
        except StepError as error:
            self._fail(str(error))
            return
        report["command"] = " ".join(["zerocam", *words])
        self.data["zerocam"].setdefault(name, {})[size] = report
        for case in report.get("cases", []):
            if "motion" in case["name"] and not case["detections_per_frame"]:
                self._fail(f"{report['command']}: {case['name']} found no boxes")
            if "apriltag" in case["name"] and (count := case["detections_per_frame"]) != 12:
                self._fail(f"{report['command']}: {case['name']} found {count} tags of 12")

    def _peer(self, *command: object) -> None:
        for size, (width, height) in SIZES.items():
            if not (folder := self.scratch / size).exists():
                prepare = sys.executable, PEERS / "prepare.py", self.args.zerocam
                output_of(*prepare, folder, width, height)
        for line in output_of(*command, *(self.scratch / size for size in SIZES)).splitlines():
            result = json.loads(line)
            name, output = result.pop("name"), Path(result.pop("output"))
            size = output.parent.name
            psnr, worst = difference(output)
            output.unlink()
            agrees = psnr >= LEAST_PSNR
            result |= {"psnr_db": psnr, "worst_levels": worst, "agrees": agrees}
            self.data["peers"][size][name] = result
            if not agrees:
                self._fail(f"{name} at {size} differs from zerocam: {psnr:.1f} dB")

    def run(self, name: str) -> None:
        began = time.monotonic()
        try:
            getattr(self, name)()
        except (StepError, OSError, ValueError) as error:
            self._fail(f"{name}: {error}")
        print(f"{name} took {time.monotonic() - began:.1f} s", file=sys.stderr, flush=True)
        # After each step, so that a run which is cut short leaves what it has.
        self.args.output.write_text(json.dumps(self.data, indent=1) + "\n")


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", nargs="*", help=f"of {', '.join(STEPS)} (default all)")
    parser.add_argument("--zerocam", default="zerocam", help="the executable (default on PATH)")
    parser.add_argument("--output", type=Path, default=Path("bench.json"), help="for the figures")
    parser.add_argument("--paced-seconds", type=float, default=60, help="the paced step's length")
    photo = Path(os.environ.get("ZEROCAM_TESTDATA", "../shared/data"), "photos/astronaut.png")
    parser.add_argument("--picture", default=photo, help="behind the tags (default %(default)s)")
    args = parser.parse_args()
    if unknown := [name for name in args.steps if name not in STEPS]:
        parser.error(f"there is no step {', '.join(unknown)}")
    if not shutil.which(args.zerocam):
        parser.error(f"--zerocam: {args.zerocam} is no executable")
    if not args.output.parent.is_dir():
        parser.error(f"--output: there is no folder {args.output.parent}")
    if not args.paced_seconds > 0:
        parser.error("--paced-seconds must be above 0")
    return args


def main() -> None:
    args = arguments()
    with tempfile.TemporaryDirectory() as scratch:
        comparison = Comparison(args, Path(scratch))
        for name in args.steps or STEPS:
            comparison.run(name)
    print(tables(Figures(comparison.data)))
    sys.exit(1 if comparison.data["failures"] else 0)


if __name__ == "__main__":
    main()
