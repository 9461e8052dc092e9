"""Times OpenCV's cvtColor and remap on the CPU, on one thread and on all. See scene.py.

The outputs are allocated once. Which form of map is faster depends on OpenCV's version, so both
are timed and the faster is reported.
"""

import itertools
import os
import sys
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from scene import Scene
from timing import median_us

RUNS = 15


def time_maps(scene: Scene, maps: tuple[object, object]) -> tuple[float, NDArray[np.uint8]]:
    rgb, undistorted = np.zeros((2, scene.height, scene.width, 3), np.uint8)

    def process(frame: NDArray[np.uint8]) -> None:
        cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_YUYV, dst=rgb)
        cv2.remap(rgb, *maps, cv2.INTER_LINEAR, dst=undistorted)

    frames = itertools.cycle(scene.frames)
    median = median_us(lambda: process(next(frames)), RUNS)
    process(scene.frames[0])
    return median, undistorted


def main() -> None:
    for folder in sys.argv[1:]:
        scene = Scene(Path(folder))
        floating = scene.map_x, scene.map_y
        fixed = cv2.convertMaps(*floating, cv2.CV_16SC2)
        for name, threads in ("opencv_one", 1), ("opencv_all", len(os.sched_getaffinity(0))):
            cv2.setNumThreads(threads)
            results = [time_maps(scene, maps) for maps in (fixed, floating)]
            scene.report(name, cv2.__version__, *min(results, key=lambda result: result[0]))


if __name__ == "__main__":
    main()
