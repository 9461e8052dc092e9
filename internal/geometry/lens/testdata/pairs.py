"""Prints stereo pairs, with OpenCV's rectification and some points as both cameras see them."""

import json

import cv2
import numpy as np

SIZE = (640, 480)
random = np.random.default_rng(1)


def make_pair(fisheye: bool) -> dict[str, object]:
    focal = 280 if fisheye else 530
    matrices = []
    lenses = []
    for _ in range(2):
        fx, fy, cx, cy = np.array([focal, focal, 320, 240]) + random.uniform(-12, 12, 4)
        matrices.append(np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]]))
        typical = [0.02, -0.01, 0.003, 0] if fisheye else [-0.25, 0.08, 0, 0, 0]
        lenses.append(typical + random.uniform(-0.002, 0.002, len(typical)))

    turn = random.uniform(-0.04, 0.04, 3)
    rotation = cv2.Rodrigues(turn)[0]
    shift = np.array([-0.12, 0, 0]) + random.uniform(-0.005, 0.005, 3)
    points = random.uniform([-0.4, -0.3, 1.5], [0.4, 0.3, 4], (1, 20, 3))

    arguments = (matrices[0], lenses[0], matrices[1], lenses[1], SIZE, rotation, shift)
    model = cv2.fisheye if fisheye else cv2
    rotations = model.stereoRectify(*arguments, flags=cv2.CALIB_ZERO_DISPARITY)[:2]
    left = model.projectPoints(points, np.zeros(3), np.zeros(3), matrices[0], lenses[0])[0]
    right = model.projectPoints(points, turn, shift, matrices[1], lenses[1])[0]

    file = {
        "image_size": SIZE,
        "distortion_model": "equidistant" if fisheye else "plumb_bob",
        "M1": matrices[0].tolist(),
        "D1": lenses[0].tolist(),
        "M2": matrices[1].tolist(),
        "D2": lenses[1].tolist(),
        "R": rotation.tolist(),
        "T": shift.tolist(),
    }
    return {
        "File": json.dumps(file),
        "Rotations": [r.ravel().tolist() for r in rotations],
        "Points": points[0].tolist(),
        "Pixels": [left.reshape(-1, 2).tolist(), right.reshape(-1, 2).tolist()],
    }


print(json.dumps([make_pair(fisheye=i % 2 == 1) for i in range(10)]))
