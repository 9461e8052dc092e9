"""Compares the CPU backend with OpenCV, on undistorting Bayer frames to RGB. It needs no GPU.

OpenCV is timed in two ways. With the gamma last, it demosaics and remaps linear light with all its
bits, as zerocam does. With the gamma first, it does so with 8 bits of the encoded mosaic, which is
faster and gives another picture. This prints a table as Markdown, with times in milliseconds.
"""

import argparse
import itertools
import json
import os
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from prepare import write_maps
from timing import median_us

SIZES = {"640x480": (640, 480), "1080p": (1920, 1080), "12MP": (4032, 3040)}
BITS_BY_FORMAT = {"RGGB": 8, "RG10": 10}
GAMMA = np.rint(255 * np.linspace(0, 1, 256) ** (1 / 2.2)).astype(np.uint8)

Maps = tuple[object, object]


@dataclass
class Case:
    width: int
    height: int
    format: str
    threads: int


def time_zerocam(args: argparse.Namespace, case: Case, folder: Path) -> float:
    """Also leaves the frames in the folder."""
    command = [args.zerocam, "bench", "--json", "--backend=cpu", "--work=remap", "--fps=0"]
    command += [f"--width={case.width}", f"--height={case.height}", f"--format={case.format}"]
    command += [f"--threads={case.threads}", f"--frames={args.frames}"]
    command += [f"--save-frames={folder / 'frames.raw'}"]
    return float(json.loads(subprocess.check_output(command))["cases"][0]["p50_us"])


class OpenCV:
    """Has a method for each way. All images are allocated once."""

    def __init__(self, case: Case, folder: Path) -> None:
        shape = (case.height, case.width)
        self.bits = BITS_BY_FORMAT[case.format]
        sample_type = np.uint8 if self.bits == 8 else np.uint16
        samples = np.fromfile(folder / "frames.raw", sample_type)
        self.frames = itertools.cycle(samples.reshape(-1, *shape))

        self.mosaic = np.zeros(shape, np.uint8)
        self.rgb = np.zeros((*shape, 3), np.uint8)
        self.light = np.zeros((*shape, 3), sample_type)
        self.undistorted_light = np.zeros_like(self.light)
        self.output = np.zeros_like(self.rgb)

        map_x = np.fromfile(folder / "map_x.f32", np.float32).reshape(shape)
        map_y = np.fromfile(folder / "map_y.f32", np.float32).reshape(shape)
        self.float_maps = (map_x, map_y)
        self.fixed_maps = cv2.convertMaps(map_x, map_y, cv2.CV_16SC2)

    def gamma_first(self, maps: Maps) -> None:
        self.apply_gamma(next(self.frames), self.mosaic)
        cv2.cvtColor(self.mosaic, cv2.COLOR_BayerBG2RGB, dst=self.rgb)
        cv2.remap(self.rgb, *maps, cv2.INTER_LINEAR, dst=self.output)

    def gamma_last(self, maps: Maps) -> None:
        cv2.cvtColor(next(self.frames), cv2.COLOR_BayerBG2RGB, dst=self.light)
        cv2.remap(self.light, *maps, cv2.INTER_LINEAR, dst=self.undistorted_light)
        self.apply_gamma(self.undistorted_light, self.output)

    def apply_gamma(self, image: object, output: object) -> None:
        if self.bits > 8:
            image = cv2.convertScaleAbs(image, output, 2.0 ** (8 - self.bits))
        cv2.LUT(image, GAMMA, dst=output)

    def time(self, way: Callable[[Maps], None], runs: int) -> float:
        """Whether fixed-point or floating-point maps are faster depends on OpenCV's version."""
        with_fixed_maps = median_us(lambda: way(self.fixed_maps), runs)
        with_float_maps = median_us(lambda: way(self.float_maps), runs)
        return min(with_fixed_maps, with_float_maps)


def print_rows(args: argparse.Namespace, size: str, folder: Path) -> None:
    width, height = SIZES[size]
    write_maps(folder, width, height)
    for pixel_format, threads in itertools.product(args.formats, args.threads):
        case = Case(width, height, pixel_format, threads)
        ours = time_zerocam(args, case, folder)
        cells = [size, pixel_format, str(threads), f"{ours / 1000:.2f}"]

        cv2.setNumThreads(threads)
        opencv = OpenCV(case, folder)
        for way in (opencv.gamma_last, opencv.gamma_first):
            theirs = opencv.time(way, args.frames)
            cells += [f"{theirs / 1000:.2f}", f"{theirs / ours:.1f}"]
        print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--zerocam", default="zerocam", help="the executable (default on PATH)")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--formats", nargs="+", choices=BITS_BY_FORMAT, default=BITS_BY_FORMAT)
    parser.add_argument("--threads", nargs="+", type=int, default=[1, len(os.sched_getaffinity(0))])
    parser.add_argument("--frames", type=int, default=15, help="how many frames a case times")
    args = parser.parse_args()

    print(f"OpenCV {cv2.__version__}\n")
    print("| Size | Format | Threads | zerocam | Gamma last | Ratio | Gamma first | Ratio |")
    print("|---|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for size in args.sizes:
            print_rows(args, size, Path(folder))


if __name__ == "__main__":
    main()
