"""Things that a list and its strangers may share, none of which calibration has seen."""

import cv2
import numpy as np


def glasses(image, points):
    left, right = points[:2]
    width = np.linalg.norm(right - left)
    for eye in (left, right):
        axes = int(0.42 * width), int(0.3 * width)
        cv2.ellipse(image, eye.astype(int).tolist(), axes, 0, 0, 360, (20, 20, 20), cv2.FILLED)
    cv2.line(image, left.astype(int).tolist(), right.astype(int).tolist(), (20, 20, 20), 3)
    return image


def mask(image, points):
    left, right, nose = points[:3]
    across = right - left
    down = np.array([-across[1], across[0]])
    outline = [(-1, -0.1), (0, -0.3), (1, -0.1), (0.8, 0.9), (0, 1.25), (-0.8, 0.9)]
    corners = np.array([nose + x * across + y * down for x, y in outline], np.int32)
    return cv2.fillPoly(image, [corners], (225, 200, 160))


def infrared(image, _):
    """Skin is pale under a night lamp: the red channel alone, brightened."""
    return cv2.cvtColor((255 * (image[..., 2] / 255) ** 0.6).astype(np.uint8), cv2.COLOR_GRAY2BGR)


def blocky(image, _):
    small = cv2.resize(image, None, fx=0.2, fy=0.2, interpolation=cv2.INTER_AREA)
    return cv2.resize(small, image.shape[1::-1], interpolation=cv2.INTER_NEAREST)


ALL = {"Dark glasses": glasses, "A mask": mask, "Infrared grey": infrared, "Blocky": blocky}
