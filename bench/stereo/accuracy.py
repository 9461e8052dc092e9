"""Compares the depth maps of zerocam run with the truth, beside OpenCV's SGBM with 8 paths.

It needs OpenCV, its samples and the shared data. Run it with python/ in PYTHONPATH. It prints a
table as Markdown, and fails if zerocam has more pixels wrong or unanswered than OpenCV.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import pairs
import zerocam

START_SECONDS = 30
# A disparity is wrong if it is more than this many pixels from the truth.
TOLERANCE = 2


def zerocam_disparity(pair: pairs.Pair, args: argparse.Namespace) -> pairs.Image:
    with tempfile.TemporaryDirectory() as name:
        socket = Path(name) / "frames.sock"
        keys = {"backend": args.backend, "sinks": [{"share": {"path": str(socket)}}]}
        images = [pair.left, pair.right]
        config = pairs.write_config(Path(name), images, "BGR3", pair.disparities, keys)

        with subprocess.Popen([args.zerocam, "run", "-c", str(config)]) as daemon:
            try:
                return pairs.FOCAL_LENGTH * pairs.BASELINE / read_depth(socket)
            finally:
                daemon.terminate()


def read_depth(socket: Path) -> pairs.Image:
    deadline = time.monotonic() + START_SECONDS
    while not socket.exists() and time.monotonic() < deadline:
        time.sleep(0.01)
    with zerocam.connect(str(socket), camera="pair", timeout=START_SECONDS) as client:
        return np.array(next(client).tensors["depth"])


def print_row(pair: pairs.Pair, matcher: str, disparity: pairs.Image) -> float:
    """Returns the share of the labelled pixels that are wrong or unanswered."""
    errors = np.abs(disparity - pair.truth)[pair.truth > 0]
    wrong = np.mean(errors > TOLERANCE)
    unanswered = np.mean(np.isnan(errors))
    mean_error = np.mean(errors[errors <= TOLERANCE])
    shares = f"{wrong + unanswered:.1%} | {wrong:.1%} | {unanswered:.1%}"
    print(f"| {pair.name} | {matcher} | {shares} | {mean_error:.2f} |", flush=True)
    return float(wrong + unanswered)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--zerocam", default="zerocam", help="the executable (default on PATH)")
    parser.add_argument("--backend", default="auto")
    args = parser.parse_args()

    print("| Pair | Matcher | Wrong or unanswered | Wrong | Unanswered | Error of the rest, px |")
    print("|---|---|---|---|---|---|")
    cones = pairs.read_middlebury("cones", scale=4, disparities=64)
    wood = pairs.read_middlebury("wood2", scale=2, disparities=128)
    worse = []
    for pair in (cones, wood, pairs.read_aloe()):
        ours = print_row(pair, "zerocam", zerocam_disparity(pair, args))
        sgbm = pairs.opencv_disparity(
            pair.left, pair.right, pair.disparities, cv2.STEREO_SGBM_MODE_HH
        )
        if ours > print_row(pair, "OpenCV", sgbm):
            worse.append(pair.name)
    if worse:
        raise SystemExit(f"zerocam is worse than OpenCV on {', '.join(worse)}")


if __name__ == "__main__":
    main()
