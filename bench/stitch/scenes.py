"""The rigs that the benchmark stitches: their config for zerocam, and their maps for the peers."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

# Each camera has a name, a position on the ground and a yaw.
CAMERAS = [("front", 2.3, 0, 0), ("left", 0, 1, 90), ("back", -2.3, 0, 180), ("right", 0, -1, -90)]
CAMERA_HEIGHT = 1.0
GROUND_X = (-8, 8)
GROUND_Y = (-6, 6)


@dataclass
class Scene:
    """Four ideal fisheye cameras. For a panorama, they are zoomed so that every row is needed."""

    projection: str
    width: int
    height: int

    def is_ground(self) -> bool:
        return self.projection == "ground"

    def focal_length(self) -> float:
        return self.width / math.radians(190 if self.is_ground() else 110)

    def pitch(self) -> float:
        return 30 if self.is_ground() else 0

    def half_height(self) -> float:
        """Returns the angle from the lens's axis to the top of the frame."""
        return self.height / 2 / self.focal_length()

    def output_size(self) -> tuple[int, int]:
        if self.is_ground():
            return self.width * 3 // 4, self.width
        return 2 * self.width, round(2 * self.width * self.half_height() / np.pi)

    def stage(self) -> dict[str, Any]:
        focal = self.focal_length()
        lens = {"model": "equidistant", "distortion": [], "fx": focal, "fy": focal}
        lens |= {"cx": self.width / 2, "cy": self.height / 2}
        cameras = []
        for name, x, y, yaw in CAMERAS:
            mount = {"position": [x, y, CAMERA_HEIGHT], "pitch": self.pitch(), "yaw": yaw}
            cameras.append({"name": name, "calibration": lens, "mount": mount})

        width, height = self.output_size()
        keys = {"cameras": cameras, "projection": self.projection, "width": width, "height": height}
        if self.is_ground():
            keys["area"] = {"x": GROUND_X, "y": GROUND_Y}
            keys["vehicle"] = {"x": [-2.3, 2.3], "y": [-1, 1]}
        else:
            pitch = np.degrees(self.half_height())
            keys["area"] = {"yaw": [-180, 180], "pitch": [-pitch, pitch]}
        return {"stitch": keys}

    def directions(self, x: float, y: float) -> list[np.ndarray]:
        """Returns the x, y and z from a camera at (x, y) towards each pixel of the output."""
        width, height = self.output_size()
        if self.is_ground():
            columns = np.linspace(GROUND_Y[1], GROUND_Y[0], width)
            rows = np.linspace(GROUND_X[1], GROUND_X[0], height)
            left, forward = np.meshgrid(columns, rows)
            return [forward - x, left - y, np.full_like(left, -CAMERA_HEIGHT)]

        columns = np.linspace(np.pi, -np.pi, width)
        rows = np.linspace(self.half_height(), -self.half_height(), height)
        yaw, up = np.meshgrid(columns, rows)
        return [np.cos(up) * np.cos(yaw), np.cos(up) * np.sin(yaw), np.sin(up)]

    def layers(self) -> tuple[np.ndarray, np.ndarray]:
        """Returns two maps into the four frames stacked, and the weight of the second map."""
        maps = []
        angles = []
        for index, (_, x, y, yaw) in enumerate(CAMERAS):
            forward, left, up = self.directions(x, y)
            forward, left = turned(forward, left, -yaw)
            forward, up = turned(forward, up, self.pitch())
            radius = np.hypot(left, up)
            angle = np.arctan2(radius, forward)
            scale = self.focal_length() * angle / np.maximum(radius, 1e-9)
            u = self.width / 2 - scale * left
            v = self.height / 2 - scale * up
            maps.append(np.dstack([u, v + index * self.height]).astype(np.float32))
            angles.append(angle.astype(np.float32))

        best_two = np.argsort(angles, axis=0)[:2]
        first, second = np.take_along_axis(np.array(angles), best_two, axis=0)
        weight = np.clip(0.5 - (second - first) / np.radians(20), 0, 1).astype(np.float32)
        return np.take_along_axis(np.array(maps), best_two[..., None], axis=0), weight


def turned(a: np.ndarray, b: np.ndarray, degrees: float) -> tuple[np.ndarray, np.ndarray]:
    angle = np.radians(degrees)
    return a * np.cos(angle) - b * np.sin(angle), a * np.sin(angle) + b * np.cos(angle)
