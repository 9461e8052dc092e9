"""What the stereo benchmarks share: the labelled pairs, their config, and OpenCV's matcher."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

SHARED = Path(os.environ.get("ZEROCAM_TESTDATA", "../shared/data"))
SAMPLES = Path(os.environ.get("ZEROCAM_OPENCV_DATA", "/usr/share/doc/opencv-doc/examples/data"))

# The pairs are already rectified, so any lens and baseline will do.
FOCAL_LENGTH = 1000
BASELINE = 0.1

Image = NDArray[Any]


@dataclass
class Pair:
    name: str
    left: Image
    right: Image
    # truth holds the disparity in pixels, or 0 where it is not labelled.
    truth: Image
    disparities: int


def read(path: Path, flags: int = cv2.IMREAD_COLOR) -> Image:
    image = cv2.imread(str(path), flags)
    if image is None:
        raise SystemExit(f"cannot read {path}")
    return np.asarray(image)


def read_middlebury(name: str, scale: int, disparities: int) -> Pair:
    folder = SHARED / "stereo" / name
    truth = read(folder / "disp.png", cv2.IMREAD_GRAYSCALE) / scale
    return Pair(name, read(folder / "left.png"), read(folder / "right.png"), truth, disparities)


def read_aloe() -> Pair:
    truth = read(SAMPLES / "aloeGT.png", cv2.IMREAD_GRAYSCALE)
    return Pair("aloe", read(SAMPLES / "aloeL.jpg"), read(SAMPLES / "aloeR.jpg"), truth, 256)


def write_config(
    folder: Path, images: list[Image], pixel_format: str, disparities: int, keys: dict[str, Any]
) -> Path:
    """Writes a config whose rig "pair" plays two BGR images again and again, as live cameras."""
    height, width = images[0].shape[:2]
    lens = {"fx": FOCAL_LENGTH, "fy": FOCAL_LENGTH, "cx": width / 2, "cy": height / 2, "dist": []}
    (folder / "lens.json").write_text(json.dumps(lens))

    cameras = []
    for name, image in zip(["left", "right"], images, strict=True):
        (folder / f"{name}.raw").write_bytes(encode(image, pixel_format))
        camera = {"name": name, "source": f"{name}.raw", "loop": True, "realtime": True, "fps": 60}
        cameras.append(camera | {"width": width, "height": height, "format": pixel_format})

    stereo = {
        "calibration": "lens.json",
        "rectified": True,
        "baseline": BASELINE,
        "disparities": disparities,
    }
    rig = {"name": "pair", "cameras": ["left", "right"], "stages": [{"stereo": stereo}]}
    config = {"log": {"level": "error"}, "cameras": cameras, "rigs": [rig]}
    path = folder / "zerocam.yaml"
    path.write_text(json.dumps(config | keys))
    return path


def encode(image: Image, pixel_format: str) -> bytes:
    if pixel_format == "BGR3":
        return image.tobytes()
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    if pixel_format == "GREY":
        return bytes(grey.tobytes())
    # This is YUYV without colour, in the limited range.
    luma = (16 + grey * (219 / 255)).round().astype(np.uint8)
    return np.dstack([luma, np.full_like(luma, 128)]).tobytes()


def opencv_disparity(left: Image, right: Image, disparities: int, mode: int) -> Image:
    """Returns the disparities of SGBM with its usual settings, or NaN.

    SGBM leaves as many columns blank as there are disparities, so the pictures are widened first.
    """
    block = 5
    sgbm = cv2.StereoSGBM_create(
        numDisparities=disparities,
        blockSize=block,
        P1=8 * block**2,
        P2=32 * block**2,
        disp12MaxDiff=1,
        uniquenessRatio=10,
        speckleWindowSize=100,
        speckleRange=2,
        mode=mode,
    )
    greys = [cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) for image in (left, right)]
    widened = [np.pad(grey, ((0, 0), (disparities, 0)), "edge") for grey in greys]
    sixteenths = sgbm.compute(*widened)[:, disparities:]
    return np.where(sixteenths < 0, np.nan, sixteenths / 16)
