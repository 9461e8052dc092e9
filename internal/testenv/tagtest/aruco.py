"""Runs OpenCV's ArUco detector, with the input and output of bench/peers/apriltag.cpp.

Usage: aruco.py FAMILY REFINEMENT
"""

import json
import sys

import cv2
import numpy as np

family, refinement = sys.argv[1:]
aruco = cv2.aruco
dictionary = aruco.getPredefinedDictionary(getattr(aruco, "DICT" + family[5:].upper()))
modern = hasattr(aruco, "ArucoDetector")  # from 4.7
parameters = aruco.DetectorParameters() if modern else aruco.DetectorParameters_create()
parameters.cornerRefinementMethod = getattr(aruco, "CORNER_REFINE_" + refinement)
# Top left first, with y up and z out of the tag, as IPPE wants.
SQUARE = np.array([[-0.5, 0.5, 0], [0.5, 0.5, 0], [0.5, -0.5, 0], [-0.5, -0.5, 0]])

while line := sys.stdin.buffer.readline():
    width, height, fx, fy, cx, cy, size = map(float, line.split())
    pixels = np.frombuffer(sys.stdin.buffer.read(int(width * height)), np.uint8)
    image = pixels.reshape(int(height), int(width))
    if modern:
        quads, ids, _ = aruco.ArucoDetector(dictionary, parameters).detectMarkers(image)
    else:
        quads, ids, _ = aruco.detectMarkers(image, dictionary, parameters=parameters)
    tags = []
    for i, quad in enumerate(quads):
        corners = quad.reshape(4, 2).astype(np.float64)
        tag = {"family": family, "id": int(ids.flat[i]), "corners": corners[::-1].tolist()}
        if size:
            matrix = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
            _, r, t = cv2.solvePnP(
                size * SQUARE, corners, matrix, None, flags=cv2.SOLVEPNP_IPPE_SQUARE
            )
            tag["r"] = np.nan_to_num(cv2.Rodrigues(r)[0] * [1, -1, -1]).tolist()
            tag["t"] = np.nan_to_num(t).ravel().tolist()
        tags.append(tag)
    print(json.dumps({"tags": tags}))
