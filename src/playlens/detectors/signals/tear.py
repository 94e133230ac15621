"""Rows at which the picture doesn't continue."""

from typing import ClassVar

import cv2
import numpy as np

from playlens.base.types import Array
from playlens.detectors.grid import Size
from playlens.detectors.signals.signal import Family, Measurement, Signal, Window

MEMORY = 200  # ticks over which a break that is always there, as a HUD's edge is, becomes usual
LARGEST_BREAK = 0.7  # a log ratio, for one pixel, so that a short strong edge can't make a row
BAND = 0.03  # the share of the height that is marked on each side of a tear


def row_breaks(grey: Array) -> Array:
    """For each row, how badly the rows on its two sides continue each other."""
    step = grey[2:].astype(np.float32) - grey[:-2]  # scaling blends a tear into one row
    # A real edge is a step in one direction; a tear goes both ways along its length.
    ragged = cv2.blur(np.abs(step - cv2.blur(step, (21, 1))), (5, 1)) + 1.5
    ratios = np.log(2 * ragged[2:-2] / (ragged[:-4] + ragged[4:]))
    return np.pad(ratios.clip(-LARGEST_BREAK, LARGEST_BREAK).mean(axis=1), 3)


class Tear(Family):
    signals: ClassVar = {"tear": Signal("tearing", 0.2, 0.5, 5, "picture is torn along a line")}

    def __init__(self, size: Size) -> None:
        self._usual = np.zeros(size[1])
        self._ticks = 0

    def measure(self, window: Window) -> Measurement:
        if window.camera is None:
            return Measurement()
        breaks = row_breaks(window.greys[-1]) - self._usual
        self._ticks += 1
        self._usual += breaks / min(self._ticks, MEMORY)
        row = breaks.argmax() / len(breaks)
        box = np.array([0, row - BAND, 1, row + BAND])
        return Measurement({"tear": float(breaks.max())}, {"tear": box})
