"""How frames arrive: how much they change, and how evenly."""

import cv2
import numpy as np

from playlens.base.types import Array
from playlens.detectors.grid import Size, cell_means, quantile
from playlens.detectors.signals.signal import (
    NOISY,
    USUAL,
    Family,
    Measurement,
    Signal,
    Window,
    blended,
)


def measure_step(before: Array, after: Array) -> tuple[float, float, float]:
    """The mean change and that of the busiest cell, in grey levels, and the log brightness jump."""
    cells = cell_means(cv2.absdiff(before, after))
    jump = abs(np.log((cv2.mean(after)[0] + 4) / (cv2.mean(before)[0] + 4)))
    return float(cells.mean()), float(cells.max()), float(jump)


class Delivery(Family):
    """Logs of grey levels. What is added inside a log is about a codec's noise in that measure."""

    signals = blended(
        NOISY,
        {
            "liveliness": Signal("frozen", 0.5, 0.5, 0, None, "picture stopped changing"),
            "change": Signal(
                "motion", 0.3, USUAL, 5, "picture changes far too much", "picture barely changes"
            ),
            "unevenness": Signal(
                "stutter", 0.3, USUAL, 2, "picture stutters: frames repeat or arrive unevenly"
            ),
            "flashing": Signal("flicker", 0.1, USUAL, 0, "brightness flickers"),
        },
    )

    def __init__(self, size: Size) -> None:
        pass

    def measure(self, window: Window) -> Measurement:
        if len(window.steps) < 2:
            return Measurement()
        change, busiest, jump = window.steps.T
        values: dict[str, float] = {"liveliness": float(np.log(quantile(busiest[1:], 0.5) + 0.5))}
        if window.consecutive:  # skipped frames make any change larger, but none smaller
            values |= {
                "change": np.log(change[1:].mean() + 0.05),
                "unevenness": np.abs(np.diff(np.log(busiest + 1))).mean(),
                "flashing": np.sqrt(jump[1:].mean()),
            }
        return Measurement(values)
