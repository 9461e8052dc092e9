"""Times classify for several numbers of crops, and what the host's part of that costs.

It needs what stages.py needs. One crop takes the same kernels as the whole image, but the host
waits for the detector, chooses the crop and uploads it. The difference is the cost of that.
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

from stages import CROPS, bench, parse_arguments, zerocam_stages

COUNTS = [0, 1, 4, CROPS]


def finding(count: int, detector: dict[str, Any]) -> dict[str, Any]:
    """Returns the stage of the fixed detector, limited to some of its boxes."""
    limit = {"max_detections": count} if count > 0 else {"score": 0.99}
    return {"objects": detector | limit}


def print_rows(args: argparse.Namespace, folder: Path) -> None:
    picture = args.data / "photos/astronaut.png"
    first, second = zerocam_stages("classify", args.data, folder)

    def print_row(name: str, stages: list[dict[str, Any]]) -> None:
        case = bench(stages, picture, args, folder)
        print(f"| {name} | {case['stages_p50_us']['classify']:.0f} |", flush=True)

    whole_image = {key: value for key, value in second["classify"].items() if key != "of"}
    print_row("the whole image", [finding(1, first["objects"]), {"classify": whole_image}])
    for count in COUNTS:
        print_row(f"{count} crops", [finding(count, first["objects"]), second])


def main() -> None:
    args = parse_arguments(__doc__)
    print("| Input | The stage (µs) |\n|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        print_rows(args, Path(scratch))


if __name__ == "__main__":
    main()
