"""Times libapriltag on the frames that zerocam bench saved, and compares its tags with zerocam's.

For each decimation it prints a line of JSON. libapriltag is given the luma, whose extraction is
not timed, and corrects two bits, as zerocam does by default.
"""

import argparse
import json
import math
import statistics
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
from prepare import FOCAL_LENGTH, RING

Json = dict[str, Any]

ROUNDS = 2  # through the ring, after one that is not timed
MOST_PIXELS, MOST_SHARE = 1, 0.02


def records_of(command: list[object], stdin: bytes = b"") -> list[Json]:
    done = subprocess.run(list(map(str, command)), input=stdin, stdout=subprocess.PIPE, check=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def zerocam_records(args: argparse.Namespace, lens: dict[str, float]) -> list[Json]:
    """Has a camera for each decimation."""
    source = {"source": str(args.frames), "format": "YUYV", "realtime": False}
    source |= {"width": args.width, "height": args.height}
    stage = {"size": 1, "calibration": {**lens, "distortion": []}}
    cameras = [
        {"name": f"by{n}", **source, "stages": [{"apriltag": {"decimate": n, **stage}}]}
        for n in args.decimations
    ]
    config = args.frames.with_suffix(".yaml")
    config.write_text(json.dumps({"cameras": cameras, "sinks": [{"jsonl": {"path": "-"}}]}))
    return records_of([args.zerocam, "run", "-c", config, "--log-level=error"])


def compare(ours: list[list[Json]], theirs: list[list[Json]]) -> tuple[bool, str]:
    """Takes each frame's tags."""
    a, b = (
        sorted(((n, tag["id"], tag) for n, tags in enumerate(side) for tag in tags), key=str)
        for side in (ours, theirs)
    )
    if not a or [tag[:2] for tag in a] != [tag[:2] for tag in b]:
        return False, f"{len(b)} tags, which are not zerocam's {len(a)}"
    pixels = share = 0.0
    for (*_, our), (*_, their) in zip(a, b, strict=True):
        pixels = max(pixels, *map(math.dist, our["corners"], their["corners"]))
        apart = math.dist(our["pose"]["translation"], their["t"])
        share = max(share, apart / math.hypot(*their["t"]))
    text = f"the same {len(a)} tags, within {pixels:.2f} px and {share:.2%} of their distance"
    return pixels <= MOST_PIXELS and share <= MOST_SHARE, text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zerocam", help="the executable")
    parser.add_argument("program", help="apriltag.c, compiled")
    parser.add_argument("frames", type=Path, help="raw YUYV")
    parser.add_argument("width", type=int)
    parser.add_argument("height", type=int)
    parser.add_argument("decimations", type=int, nargs="+")
    args = parser.parse_args()

    width, height = args.width, args.height
    focal = FOCAL_LENGTH * math.hypot(width, height)
    lens = {"fx": focal, "fy": focal, "cx": (width - 1) / 2, "cy": (height - 1) / 2}
    header = " ".join(map(str, [width, height, *lens.values(), 1])).encode() + b"\n"
    lumas = np.fromfile(args.frames, np.uint8).reshape(RING, -1)[:, ::2]
    images = b"".join(header + luma.tobytes() for luma in lumas)
    records = zerocam_records(args, lens)
    for n in args.decimations:
        results = records_of([args.program, n, 2, "tag36h11"], images * (1 + ROUNDS))[RING:]
        ours = [record["detections"] for record in records if record["camera"] == f"by{n}"]
        agrees, comparison = compare(ours, [result["tags"] for result in results[:RING]])
        median = statistics.median(result["us"] for result in results)
        line = {"name": f"libapriltag_{n}", "version": f"one thread, decimate {n}"}
        print(json.dumps({**line, "p50_us": median, "agrees": agrees, "comparison": comparison}))


if __name__ == "__main__":
    main()
