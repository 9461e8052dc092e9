"""OpenCV's answers for the kernels' tests: opencv.py COMMAND ARGUMENT...

Pixels come in on standard input and go out on standard output, as raw bytes.
"""

import json
import sys
from collections.abc import Callable, Iterator
from typing import Any

import cv2
import numpy as np

Array = Any


def read(*shape: int) -> Array:
    return np.frombuffer(sys.stdin.buffer.read(), np.uint8).reshape(shape)


def write(image: Array) -> None:
    sys.stdout.buffer.write(image.tobytes())


def convert(width: str, height: str) -> None:
    """A YUYV frame as RGB."""
    write(cv2.cvtColor(read(int(height), int(width), 2), cv2.COLOR_YUV2RGB_YUYV))


def resize(width: str, height: str, to_width: str, to_height: str, mode: str) -> None:
    flag = cv2.INTER_NEAREST_EXACT if mode == "nearest" else cv2.INTER_LINEAR
    image = read(int(height), int(width), 3)
    write(cv2.resize(image, (int(to_width), int(to_height)), interpolation=flag))


def warp(width: str, height: str, folder: str, mode: str) -> None:
    """Saves tables that swirl an image and leave it, and applies them."""
    image = read(int(height), int(width), 3)
    y, x = np.mgrid[0:211, 0:333].astype(np.float32)
    map_x = (1.3 * x - 30 + 9 * np.sin(y / 17)).astype(np.float32)
    map_y = (1.4 * y - 20 + 7 * np.cos(x / 23)).astype(np.float32)
    np.save(folder + "/x.npy", map_x)
    np.save(folder + "/y.npy", map_y)
    flag = cv2.INTER_NEAREST if mode == "nearest" else cv2.INTER_LINEAR
    write(cv2.remap(image, map_x, map_y, flag))


def fisheye(width: str, height: str, numbers: str) -> None:
    size = (int(width), int(height))
    fx, fy, cx, cy, *distortion = json.loads(numbers)
    k = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]], float)
    maps = cv2.fisheye.initUndistortRectifyMap(
        k, np.array(distortion), np.eye(3), k, size, cv2.CV_32FC1
    )
    write(cv2.remap(read(size[1], size[0], 3), *maps, cv2.INTER_LINEAR))


def undistort(calibration: str, *paths: str) -> None:
    """Each photo in grey, and then undistorted."""
    storage = cv2.FileStorage(calibration, cv2.FILE_STORAGE_READ)
    k = storage.getNode("camera_matrix").mat()
    distortion = storage.getNode("distortion_coefficients").mat()
    for path in paths:
        image = cv2.imread(path, cv2.IMREAD_GRAYSCALE)
        write(image)
        write(cv2.undistort(image, k, distortion))


def bend() -> None:
    """For each 640x480 chessboard, the RMS distance of its corners from straight rows."""
    bends = []
    for image in read(-1, 480, 640):
        found, corners = cv2.findChessboardCorners(image, (9, 6))
        if not found:
            sys.exit("no chessboard found")
        criteria = (cv2.TERM_CRITERIA_EPS + cv2.TERM_CRITERIA_COUNT, 50, 0.001)
        rows = cv2.cornerSubPix(image, corners, (5, 5), (-1, -1), criteria).reshape(6, 9, 2)
        across = [np.linalg.svd(row - row.mean(axis=0))[1][1] for row in rows]
        bends.append(float(np.sqrt(np.sum(np.square(across)) / 54)))
    print(json.dumps(bends))


def components(width: str, height: str, min_area: str) -> None:
    """For each mask, the boxes that are left after an opening and a closing."""
    boxes = []
    for mask in read(-1, int(height), int(width)):
        padded = np.pad(mask, 8)
        padded = cv2.morphologyEx(padded, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
        padded = cv2.morphologyEx(padded, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
        stats = cv2.connectedComponentsWithStats(padded[8:-8, 8:-8], connectivity=8)[2]
        found = [s[:4] for s in stats[1:].tolist() if s[4] >= int(min_area)]
        boxes.append(sorted(found, key=lambda b: (b[1], b)))
    print(json.dumps(boxes))


def frames_of(path: str, count: int) -> Iterator[Array]:
    video = cv2.VideoCapture(path)
    for _ in range(count):
        ok, frame = video.read()
        if not ok:
            sys.exit("the video ends early")
        yield frame


def grey_frames(path: str, count: str) -> None:
    for frame in frames_of(path, int(count)):
        write(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY))


def picture(path: str, frame: str) -> None:
    """A photo or a video's frame, as a line with its size and then as RGB."""
    *_, image = frames_of(path, int(frame) + 1) if path.endswith(".avi") else [cv2.imread(path)]
    sys.stdout.buffer.write(b"%d %d\n" % (image.shape[1], image.shape[0]))
    write(image[..., ::-1])


def walkers(path: str, count: str, every: str) -> None:
    """By frame number, the people whom the HOG detector is sure of."""
    hog = cv2.HOGDescriptor()
    hog.setSVMDetector(cv2.HOGDescriptor_getDefaultPeopleDetector())
    people = {}
    for n, frame in enumerate(frames_of(path, int(count))):
        if n > 0 and n % int(every) == 0:
            boxes, scores = hog.detectMultiScale(cv2.resize(frame, None, fx=1.5, fy=1.5), scale=1.1)
            people[n] = [
                (box / 1.5).tolist() for box, score in zip(boxes, scores, strict=True) if score > 1
            ]
    print(json.dumps(people))


COMMANDS: list[Callable[..., None]] = [
    convert,
    resize,
    warp,
    fisheye,
    undistort,
    bend,
    components,
    grey_frames,
    picture,
    walkers,
]

if __name__ == "__main__":
    {command.__name__: command for command in COMMANDS}[sys.argv[1]](*sys.argv[2:])
