"""The working size of frames, and the cells that they are measured in."""

import math
from collections.abc import Iterable

import cv2
import numpy as np

from playlens.base.types import SMALL_PIXELS, Array, Picture

CELL = 16  # pixels a side: a twentieth of the width, about the smallest thing that is a fault
TICK = 0.1  # seconds between measurements; three of them make the shortest fault

Size = tuple[int, int]  # width, height


def ticks_within(stretches: Iterable[tuple[float, float]], start: float, count: int) -> Array:
    """Which of `count` ticks from `start` lie in any of the stretches, which are in seconds."""
    within = np.zeros(count, bool)
    for stretch in stretches:
        within[slice(*(max(0, round((time - start) / TICK)) for time in stretch))] = True
    return within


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


def hot_boxes(maps: Array) -> Array:
    """Around the cells in the top third of each map's range."""
    low, high = (pick(maps, axis=(2, 3), keepdims=True) for pick in (np.min, np.max))
    hot = maps >= low + (high - low) * 2 / 3
    lines = hot.any(axis=2), hot.any(axis=3)
    starts = [line.argmax(axis=2) / line.shape[2] for line in lines]
    ends = [1 - line[..., ::-1].argmax(axis=2) / line.shape[2] for line in lines]
    return np.stack(starts + ends, axis=2).astype(np.float16)
