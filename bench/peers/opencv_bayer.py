"""Compares the CPU backend with OpenCV, on undistorting Bayer frames to RGB. It needs no GPU.

OpenCV takes its fastest way to a picture: it cuts the samples to 8 bits, applies the gamma to the
mosaic, demosaics, and remaps. zerocam keeps all bits until it has blended them, which is more work.
It prints a table as Markdown, with times in milliseconds.
"""

import argparse
import itertools
import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from prepare import write_maps
from timing import median_us

SIZES = {"640x480": (640, 480), "1080p": (1920, 1080), "12MP": (4032, 3040)}
BITS_BY_FORMAT = {"RGGB": 8, "RG10": 10}
GAMMA = np.rint(255 * np.linspace(0, 1, 256) ** (1 / 2.2)).astype(np.uint8)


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


def time_opencv(args: argparse.Namespace, case: Case, folder: Path) -> float:
    shape = (case.height, case.width)
    bits = BITS_BY_FORMAT[case.format]
    samples = np.fromfile(folder / "frames.raw", np.uint8 if bits == 8 else np.uint16)
    frames = itertools.cycle(samples.reshape(-1, *shape))
    mosaic = np.zeros(shape, np.uint8)
    rgb = np.zeros((*shape, 3), np.uint8)
    undistorted = np.zeros_like(rgb)

    def time_maps(maps: list[object]) -> float:
        def process() -> None:
            frame = next(frames)
            if bits > 8:
                frame = cv2.convertScaleAbs(frame, mosaic, 2.0 ** (8 - bits))
            cv2.LUT(frame, GAMMA, dst=mosaic)
            cv2.cvtColor(mosaic, cv2.COLOR_BayerBG2RGB, dst=rgb)
            cv2.remap(rgb, *maps, cv2.INTER_LINEAR, dst=undistorted)

        return median_us(process, args.frames)

    # Whether fixed-point or floating-point maps are faster depends on OpenCV's version.
    cv2.setNumThreads(case.threads)
    map_x = np.fromfile(folder / "map_x.f32", np.float32).reshape(shape)
    map_y = np.fromfile(folder / "map_y.f32", np.float32).reshape(shape)
    fixed_maps = cv2.convertMaps(map_x, map_y, cv2.CV_16SC2)
    return min(time_maps([map_x, map_y]), time_maps(fixed_maps))


def print_rows(args: argparse.Namespace, size: str, folder: Path) -> None:
    width, height = SIZES[size]
    write_maps(folder, width, height)
    for pixel_format, threads in itertools.product(args.formats, args.threads):
        case = Case(width, height, pixel_format, threads)
        ours = time_zerocam(args, case, folder) / 1000
        theirs = time_opencv(args, case, folder) / 1000
        times = f"{ours:.2f} | {theirs:.2f} | {theirs / ours:.1f}"
        print(f"| {size} | {pixel_format} | {threads} | {times} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--zerocam", default="zerocam", help="the executable (default on PATH)")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--formats", nargs="+", choices=BITS_BY_FORMAT, default=BITS_BY_FORMAT)
    parser.add_argument("--threads", nargs="+", type=int, default=[1, len(os.sched_getaffinity(0))])
    parser.add_argument("--frames", type=int, default=15, help="how many frames a case times")
    args = parser.parse_args()

    print(f"| Size | Format | Threads | zerocam | OpenCV {cv2.__version__} | Ratio |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for size in args.sizes:
            print_rows(args, size, Path(folder))


if __name__ == "__main__":
    main()
