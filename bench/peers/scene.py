"""What a remap peer reads and reports.

A peer is given folders that prepare.py has filled. For each folder and each of its variants it
prints a line of JSON, which names a file with its RGB for the first frame.
"""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray


class Scene:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.width, self.height = map(int, (folder / "size.txt").read_text().split())
        shape = (self.height, self.width)
        self.frames = np.fromfile(folder / "frames.raw", np.uint8).reshape(-1, *shape, 2)
        self.map_x = np.fromfile(folder / "map_x.f32", np.float32).reshape(shape)
        self.map_y = np.fromfile(folder / "map_y.f32", np.float32).reshape(shape)

    def report(self, name: str, version: str, median: float, rgb: NDArray[np.uint8]) -> None:
        output = self.folder / f"{name}.rgb"
        rgb.tofile(output)
        line = {"name": name, "version": version, "p50_us": median, "output": str(output)}
        print(json.dumps(line), flush=True)
