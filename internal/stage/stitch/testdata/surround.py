"""Prints each named camera's part of a surround view, as the RGB bytes of a whole canvas.

It takes the steps that define the camera's file: undistort, warp, and turn the result to its side.
Usage: surround.py FOLDER SIDE...
"""

import sys

import cv2
import numpy as np

WIDTH = 1200
HEIGHT = 1600
QUARTER_TURNS = {"front": 0, "left": 1, "back": 2, "right": 3}


def canvas_of(folder: str, side: str) -> np.ndarray:
    storage = cv2.FileStorage(f"{folder}/{side}.yaml", cv2.FILE_STORAGE_READ)
    camera = storage.getNode("camera_matrix").mat()
    distortion = storage.getNode("dist_coeffs").mat()
    changed = camera.copy()
    changed[[0, 1], [0, 1]] *= storage.getNode("scale_xy").mat().ravel()
    changed[:2, 2] += storage.getNode("shift_xy").mat().ravel()

    # Warping the maps, and not the picture, interpolates the picture only once.
    picture = cv2.imread(f"{folder}/{side}.png")[:, :, ::-1]
    size = picture.shape[1::-1]
    maps = cv2.fisheye.initUndistortRectifyMap(
        camera, distortion, np.eye(3), changed, size, cv2.CV_32FC1
    )
    turns = QUARTER_TURNS[side]
    view_size = (HEIGHT, WIDTH) if turns % 2 else (WIDTH, HEIGHT)
    warp = storage.getNode("project_matrix").mat()
    map_x, map_y = (cv2.warpPerspective(table, warp, view_size) for table in maps)
    view = cv2.remap(picture, map_x, map_y, cv2.INTER_LINEAR)
    return np.rot90(view, turns)


def main() -> None:
    folder, *sides = sys.argv[1:]
    for side in sides:
        sys.stdout.buffer.write(canvas_of(folder, side).tobytes())


if __name__ == "__main__":
    main()
