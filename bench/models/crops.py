"""Times classify for several numbers of crops, what the host's part of that costs, and reid.

It needs what stages.py needs. One crop takes the same kernels as the whole image, but the host
waits for the detector, chooses the crop and uploads it. The difference is the cost of that.
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

from stages import CROPS, bench, parse_arguments, zerocam_stages

COUNTS = [1, 4, CROPS]
EMBEDDER = "models/person-reid-retail-0288.onnx"
PEOPLE = 8


def print_rows(args: argparse.Namespace, folder: Path) -> None:
    detector, classifier = zerocam_stages("classify", args.data, folder)

    def print_row(
        name: str, boxes: int, stages: list[Any], keys: dict[str, Any] | None = None
    ) -> None:
        limited = {"objects": detector["objects"] | {"max_detections": boxes}}
        picture = args.data / "photos/astronaut.png"
        case = bench([limited, *stages], picture, args, folder, keys)
        stage = name.partition(",")[0]
        print(f"| {name} | {case['stages_p50_us'][stage]:.0f} |", flush=True)

    whole_image = {key: value for key, value in classifier["classify"].items() if key != "of"}
    print_row("classify, the whole image", 1, [{"classify": whole_image}])
    for count in COUNTS:
        print_row(f"classify, {count} cropped", count, [classifier])

    track = {"reid": {"model": str(args.data / EMBEDDER)}}
    print_row(f"reid, {PEOPLE} cropped", PEOPLE, [], {"track": track})


def main() -> None:
    args = parse_arguments(__doc__)
    print("| Stage and input | Median (µs) |\n|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        print_rows(args, Path(scratch))


if __name__ == "__main__":
    main()
