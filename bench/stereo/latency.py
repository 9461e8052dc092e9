"""Times the stage stereo through zerocam run, at 60 frames a second, beside OpenCV's SGBM.

It needs a GPU, OpenCV and the shared data. Run it with bench/ in PYTHONPATH. It prints a table as
Markdown, with times in microseconds. zerocam's run from the later frame's dequeue, and include the
upload and the rectification. OpenCV's are for matching alone, in its fastest mode, on all cores.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import cv2
import pairs
from paced import run_daemon, stage_medians

# Each case has a width, a height, a number of disparities and a pixel format.
CASES = [
    (640, 480, 64, "YUYV"),
    (1024, 440, 128, "GREY"),
    (1024, 440, 128, "YUYV"),
    (1280, 720, 128, "YUYV"),
    (1920, 1080, 256, "YUYV"),
]
OPENCV_RUNS = 3


def time_opencv(images: list[pairs.Image], disparities: int) -> float:
    times = []
    for _ in range(OPENCV_RUNS):
        began = time.perf_counter()
        pairs.opencv_disparity(images[0], images[1], disparities, cv2.STEREO_SGBM_MODE_SGBM_3WAY)
        times.append(1e6 * (time.perf_counter() - began))
    return min(times)


def print_row(scene: pairs.Pair, case: tuple[int, int, int, str], args: argparse.Namespace) -> None:
    width, height, disparities, pixel_format = case
    images = [cv2.resize(image, (width, height)) for image in (scene.left, scene.right)]
    keys = {"backend": args.backend}
    with tempfile.TemporaryDirectory() as folder:
        config = pairs.write_config(Path(folder), images, pixel_format, disparities, keys)
        # Each camera has its own records too.
        records, _ = run_daemon(args.zerocam, config, 3 * args.frames)
    records = [record for record in records if record["camera"] == "pair"]

    times = [record["latency_us"]["process"] for record in records]
    percentiles = statistics.quantiles(times, n=100, method="inclusive")
    cells = [
        f"{width}x{height} {pixel_format}",
        str(disparities),
        f"{percentiles[49]:,.0f}",
        f"{percentiles[98]:,.0f}",
        str(sum(record["dropped"] for record in records)),
        stage_medians(records),
        f"{time_opencv(images, disparities):,.0f}",
    ]
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--zerocam", default="zerocam", help="the executable (default on PATH)")
    parser.add_argument("--backend", default="cuda")
    parser.add_argument("--frames", type=int, default=200, help="how many frames a case times")
    args = parser.parse_args()

    scene = pairs.read_middlebury("cones", scale=4, disparities=64)
    print("| Frames | Disparities | p50 | p99 | Dropped | Stages, p50 | OpenCV |")
    print("|---|---|---|---|---|---|---|")
    for case in CASES:
        print_row(scene, case, args)


if __name__ == "__main__":
    main()
