"""Signals of the whole frame: how frames arrive, the camera's motion, and tone."""

from typing import ClassVar

import cv2
import numpy as np

from playlens.base.types import Array
from playlens.detectors.normal.grid import cell_means, quantile
from playlens.detectors.normal.signals.signal import (
    NOISY,
    SCENIC,
    STEADY,
    USUAL,
    Measurement,
    Signal,
    SignalGroup,
    Window,
    in_joint,
)


def measure_step(before: Array, after: Array) -> tuple[float, float, float]:
    """The mean change and that of the busiest cell, in grey levels, and the log brightness jump."""
    cells = cell_means(cv2.absdiff(before, after))
    jump = abs(np.log((cv2.mean(after)[0] + 4) / (cv2.mean(before)[0] + 4)))
    return float(cells.mean()), float(cells.max()), float(jump)


class FramePacing(SignalGroup):
    """Logs of grey levels. What is added inside a log is about a codec's noise in that measure."""

    signals = in_joint(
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


class Camera(SignalGroup):
    """Logs of pixels a frame. What is added inside a log keeps flow's own error from counting."""

    signals = in_joint(
        STEADY,
        {
            "camera_speed": Signal(
                "camera", 0.5, 1.0, 5, "camera moves far faster than usual", least=2.5
            ),
            "camera_jerk": Signal("camera", 0.5, USUAL, 2, "camera shakes", least=1.5),
        },
    )

    def measure(self, window: Window) -> Measurement:
        if window.camera is None:
            return Measurement()
        back, on = window.camera
        speed, jerk = np.linalg.norm(on - back) / 2, np.linalg.norm(on + back)
        return Measurement({"camera_speed": np.log(speed + 1), "camera_jerk": np.log(jerk + 0.5)})


# The checks' measure of black is a yes or no, on cell means and from the frame's darkest level.
# Stored thresholds need `darkness` as it is here: a graded share of pixels under a fixed level.
BLACK = 4  # grey levels: what a codec leaves of black
NIGHT = 0.4  # the share of black pixels that any dark scene may have
DIM = 20  # grey levels added under a tint, which means little in a dark picture


class Appearance(SignalGroup):
    """Logs of grey levels, but for darkness and the two tints, which are shares.

    Only darkness is in the joint signal: another encoder or size shifts the others for good.
    """

    signals: ClassVar = {
        "brightness": Signal(
            "lighting", 0.03, SCENIC, 2, "picture is far too bright", "picture is far too dark"
        ),
        "contrast": Signal(
            "lighting", 0.1, SCENIC, 5, "contrast is far too high", "picture is washed out"
        ),
        "darkness": Signal("black", 0.3, 0, -1, "picture is black", joint_noise=STEADY),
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
