"""The first layers of an ImageNet ResNet-18, and a picture's sketch and cells from them."""

from collections.abc import Mapping
from functools import cache

import cv2
import numpy as np
import safetensors.numpy

from playlens.base.arrays import under
from playlens.base.types import Array, Picture
from playlens.perception.networks import WEIGHTS, Network, exported_network

CELL, CHANNELS = 16, 448  # pixels a side, and values
# Stored mode sets hold sketches and cells, so a change to these, to the trunk or to the projection
# needs a new format.
SKETCH_PIXELS = 160, 96  # twice as many a side told modes no better
MIDDLE = np.s_[1:4, 2:7]  # cells, where the player looks
LEVELS = 48  # stored levels for each unit of the trunk's output, which stays under 5


def trunk(weights: Mapping[str, Array]) -> Network:
    """From uint8 (count, height, width, 3) to (count, rows, columns, 448), in cells of 16 pixels.

    `weights` are the convolutions', with batch normalisation folded in.
    """
    return exported_network("trunk", weights)


@cache
def _shipped_trunk() -> Network:
    return trunk(under("trunk", safetensors.numpy.load_file(WEIGHTS)))


@cache
def _projection() -> Array:
    """The fault network's, less its rows for colours and its bias."""
    return safetensors.numpy.load_file(WEIGHTS)["projection"][:CHANNELS].astype(np.float32)


def cells_of(picture: Picture, grid: tuple[int, int], dimensions: int) -> Array:
    """(rows, columns, dimensions), for a `grid` of columns and rows. Few values pass 12."""
    small = cv2.resize(picture, (CELL * grid[0], CELL * grid[1]), interpolation=cv2.INTER_AREA)
    return np.asarray(_shipped_trunk()(small[None])[0] @ _projection()[:, :dimensions])


def sketch_of(picture: Picture) -> Array:
    """Each channel's mean and highest value, over the whole and over the middle, as bytes.

    It takes a fifteenth of the image model's time.
    """
    small = cv2.resize(picture, SKETCH_PIXELS, interpolation=cv2.INTER_AREA)
    [cells] = _shipped_trunk()(small[None])
    pooled = [
        pool(own, axis=(0, 1)) for own in (cells, cells[MIDDLE]) for pool in (np.mean, np.max)
    ]
    return np.asarray((LEVELS * np.concatenate(pooled)).round().clip(0, 255), np.uint8)
