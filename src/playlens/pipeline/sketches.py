"""A picture as a small network sees it, in a fifteenth of the image model's time."""

from collections.abc import Callable
from functools import cache

import cv2
import numpy as np
import safetensors.numpy

from playlens.anomalies.network.faults import WEIGHTS
from playlens.anomalies.network.trunk import trunk
from playlens.base.arrays import under
from playlens.base.types import Array, Picture

# Stored mode sets hold sketches, so a change to these or to the trunk needs a new format.
SIZE = 160, 96  # pixels; twice as many a side told modes no better
MIDDLE = np.s_[1:4, 2:7]  # cells, where the player looks
LEVELS = 48  # stored levels for each unit of the trunk's output, which stays under 5


@cache
def _trunk() -> Callable[[Array], Array]:
    return trunk(under("trunk", safetensors.numpy.load_file(WEIGHTS)))


def sketch_of(picture: Picture) -> Array:
    """Each channel's mean and highest value, over the whole and over the middle, as bytes."""
    [cells] = _trunk()(cv2.resize(picture, SIZE, interpolation=cv2.INTER_AREA)[None])
    pooled = [
        pool(own, axis=(0, 1)) for own in (cells, cells[MIDDLE]) for pool in (np.mean, np.max)
    ]
    return np.asarray((LEVELS * np.concatenate(pooled)).round().clip(0, 255), np.uint8)
