"""Agents that come from nowhere, go without a trace, or come back to where they just were."""

from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import maximum_filter1d

from playlens.base.types import Array
from playlens.detectors.grid import Size
from playlens.detectors.signals.agents import LEAST_CONTRAST, MARGIN, MAX_POINTS, PEER_CONTRAST
from playlens.detectors.signals.signal import (
    TIGHT,
    USUAL,
    Family,
    Measurement,
    Signal,
    Window,
)

STRIDE = 4  # pixels that an agent may move in a step, beyond the camera's shift
BORDER = 8  # pixels, within which agents may walk into view and out of it
GONE, THERE = 0.3, 0.6  # shares of an agent's contrast that are left in a place
FEW = 8  # agents; a share of fewer says little, so it counts for less
LONGEST_ABSENCE = 120  # ticks
LEAST_SHARE = 0.06  # of the agents; fewer come and go behind any scenery
SETTLED = 5  # ticks on each side of a loss in which there must be no other, as there is in a storm


def absences(losses: Array) -> Array:
    """From a loss of many agents at once to their return: the smaller of the two shares."""
    losses = np.nan_to_num(losses)
    sizes, course = np.abs(losses), np.zeros_like(losses)
    beside = np.pad(maximum_filter1d(sizes, SETTLED, mode="constant"), SETTLED)
    gap = SETTLED // 2 + 2  # a step may show in two ticks
    sizes = sizes - np.maximum(*(np.roll(beside, by)[SETTLED:-SETTLED] for by in (-gap, gap)))
    left = None
    for tick in np.flatnonzero(sizes > LEAST_SHARE):
        if losses[tick] > 0:
            left = tick
        elif left is not None and tick - left <= LONGEST_ABSENCE:
            course[left:tick], left = min(sizes[left], sizes[tick]), None
    return course


class _Spots(NamedTuple):
    response: Array  # how far each pixel stands out from its surroundings, either way
    points: Array  # (spots, 2): across and down
    contrast: Array


class Comings(Family):
    """It needs no track of any agent, so it also serves crowds, and agents that move in jumps."""

    signals = {
        "teleporting": Signal(
            "npc", 0.7, USUAL, 2, "agents vanish in one place and appear in another", windows=(1, 2)
        ),
        "absence": Signal(
            "npc", 0.07, USUAL, 2, "agents vanish at once, and come back", least=0.07,
            course=absences, windows=(1,), absolute=True,
        ),
        "retracing": Signal(
            "npc", 0.02, TIGHT, 2, "agents wander in circles", windows=(2,), least=0.035
        ),
    }  # fmt: skip

    def __init__(self, size: Size) -> None:
        self._size = np.array(size)
        self._known: list[tuple[Array, _Spots]] = []  # the last window's frames

    def measure(self, window: Window) -> Measurement:
        if window.camera is None:
            return Measurement()
        self._known = [(grey, self._spots(grey)) for grey in window.greys[:: -window.stride]]
        frames = [spots for _, spots in self._known]  # the newest first
        back = (window.camera[0] - window.camera[1]) / 2 * window.stride
        steps = max(1, min(-(-(len(window.steps) - 1) // window.stride), len(frames) - 1))
        come = [self._lone(frames[n], frames[n + 1], back) for n in range(steps)]
        gone = [self._lone(frames[n + 1], frames[n], -back) for n in range(steps)]
        counts = np.array([[len(points) for points in own] for own in (gone, come)])
        losses = (counts[0] - counts[1]) / (FEW + max(len(own.points) for own in frames))
        values = {
            "teleporting": np.sqrt(counts.mean(axis=1).min()),
            "absence": losses[np.abs(losses).argmax()],
            "retracing": self._retracing(frames, back),
        }
        if not len(points := np.concatenate(come + gone)):
            return Measurement(values)
        box = np.divide([points.min(axis=0) - MARGIN, points.max(axis=0) + MARGIN], self._size)
        return Measurement(values, dict.fromkeys(("teleporting", "absence"), box.ravel()))

    def _spots(self, grey: Array) -> _Spots:
        for known, spots in self._known:
            if known is grey:
                return spots
        near, far = cv2.GaussianBlur(grey, (5, 5), 1.3), cv2.blur(grey, (13, 13))
        response, size = cv2.subtract(near, far, dtype=cv2.CV_16S), cv2.absdiff(near, far)
        peaks = (size >= cv2.dilate(size, np.ones((5, 5), np.uint8))) & (size > LEAST_CONTRAST)
        places = np.flatnonzero(peaks)
        places = places[np.argsort(255 - size.flat[places], kind="stable")[:MAX_POINTS]]
        strength = size.flat[places]
        places = places[strength > PEER_CONTRAST * strength[:10].mean()] if len(places) else places
        points = np.column_stack(np.divmod(places, grey.shape[1])[::-1])
        return _Spots(response, points, response.flat[places].astype(np.float32))

    def _left(self, spots: _Spots, other: _Spots, shift: Array, reach: int) -> Array:
        """The share of each spot's contrast that another frame has near its place there."""
        across, down = (spots.points + shift.round().astype(int)).T
        around = np.arange(-reach, reach + 1)
        rows = (down[:, None] + around).clip(0, self._size[1] - 1)[:, :, None]
        columns = (across[:, None] + around).clip(0, self._size[0] - 1)[:, None]
        return (other.response[rows, columns] / spots.contrast[:, None, None]).max(axis=(1, 2))

    def _lone(self, spots: _Spots, other: _Spots, shift: Array) -> Array:
        """The points that have nothing like them nearby in another frame."""
        edge = BORDER + np.abs(shift)
        inside = ((spots.points >= edge) & (spots.points < self._size - edge)).all(axis=1)
        # An overlay stays put whatever the camera does.
        pinned = self._left(spots, other, np.zeros(2), 0)
        left = np.maximum(self._left(spots, other, shift, STRIDE), pinned)
        return spots.points[inside & (left < GONE)]

    def _retracing(self, frames: list[_Spots], back: Array) -> float:
        """The share of agents that are where one was three or four steps ago, and none since.

        A step there and straight back is left out: agents that jostle in a huddle do that.
        """
        now, *earlier = frames
        if len(earlier) < 3:
            return np.nan
        left = np.array([self._left(now, own, back * n, 0) for n, own in enumerate(earlier, 1)])
        returned = (left[:2] < GONE).all(axis=0) & (left[2:] > THERE).any(axis=0)
        return float(returned.sum() / (len(now.points) + FEW))
