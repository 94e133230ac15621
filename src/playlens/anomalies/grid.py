"""The working size of frames, and the cells that they are measured in."""

import math

import cv2
import numpy as np

from playlens.base.types import SMALL_PIXELS, Array, Picture

CELL = 16  # pixels a side
TICK = 0.1  # seconds between measurements

Size = tuple[int, int]  # width, height


def working_size(picture: Picture) -> Size:
    """Whole cells, in about the picture's shape and no larger than it."""
    height, width = picture.shape[:2]
    scale = min(1, (SMALL_PIXELS / (width * height)) ** 0.5) / CELL
    return max(4, round(width * scale)) * CELL, max(4, round(height * scale)) * CELL


def resized(image: Array, size: Size) -> Array:
    if image.shape[1::-1] == size:
        return image
    # Averaging areas is slow at odd ratios, and near 1 it makes no difference.
    far = image.shape[1] >= 1.5 * size[0]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if far else cv2.INTER_LINEAR)


def quantile(values: Array, share: float) -> Array:
    """Along the first axis. NumPy's own takes twenty times as long on arrays this small."""
    ordered, place = np.sort(values, axis=0), share * (len(values) - 1)
    below = ordered[int(place)]
    return below + (ordered[math.ceil(place)] - below) * (place % 1)


def cell_means(image: Array, cell: int = CELL) -> Array:
    size = image.shape[1] // cell, image.shape[0] // cell
    return cv2.resize(image.astype(np.float32, copy=False), size, interpolation=cv2.INTER_AREA)
