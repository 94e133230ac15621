"""How the whole of one frame looks."""

from typing import ClassVar

import cv2
import numpy as np

from playlens.detectors.grid import Size, cell_means
from playlens.detectors.signals.signal import SCENIC, STEADY, Family, Measurement, Signal, Window

BLACK = 4  # grey levels: what a codec leaves of black
NIGHT = 0.4  # the share of black pixels that any dark scene may have
DIM = 20  # grey levels added under a tint, which means little in a dark picture


class Look(Family):
    """Logs of grey levels, but for darkness and the two tints, which are shares.

    Only darkness is blended: another encoder or size shifts the others a little, for good.
    """

    signals: ClassVar = {
        "brightness": Signal(
            "lighting", 0.03, SCENIC, 2, "picture is far too bright", "picture is far too dark"
        ),
        "contrast": Signal(
            "lighting", 0.1, SCENIC, 5, "contrast is far too high", "picture is washed out"
        ),
        "darkness": Signal("black", 0.3, 0, -1, "picture is black", blend_noise=STEADY),
        "warmth": Signal(
            "colour", 0.02, SCENIC, 5, "colours are far too red", "colours are far too blue"
        ),
        "greenness": Signal(
            "colour", 0.02, SCENIC, 5, "colours are far too green", "colours lack green"
        ),
        "sharpness": Signal(
            "detail", 0.1, 1.0, 4, "picture is noisy or grainy", "picture is blurred"
        ),
        "detail": Signal(
            "detail", 0.15, 1.0, 5, "far more detail than usual", "far less detail than usual"
        ),
    }

    def __init__(self, size: Size) -> None:
        pass

    def measure(self, window: Window) -> Measurement:
        grey = window.grey
        red, green, blue, _ = cv2.mean(window.picture)
        brightness, contrast = (float(value.item()) for value in cv2.meanStdDev(grey))
        fine = float(np.abs(cv2.Laplacian(grey, cv2.CV_16S)).mean())
        coarse = float(np.abs(cv2.Laplacian(cell_means(grey, 4), -1)).mean())
        values = {
            "brightness": np.log(brightness + BLACK),
            "contrast": np.log(contrast + 2),
            "darkness": max(0, float((grey < BLACK).mean()) - NIGHT) / (1 - NIGHT),
            "warmth": (red - blue) / (brightness + DIM),
            "greenness": (2 * green - red - blue) / (brightness + DIM),
            "sharpness": np.log((fine + 0.5) / (coarse + 1)),
            "detail": np.log(coarse + 1),
        }
        return Measurement(values)
