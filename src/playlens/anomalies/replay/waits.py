"""The stretches in which a game waits, such as loading screens."""

from typing import NamedTuple

import numpy as np

from playlens.base.stillness import Still
from playlens.base.types import Array

SCREEN_OVERLAY = 0.1  # of the picture; room for a progress bar and a spinner
SHORTEST = 0.25  # seconds; a briefer still is a dropped frame
SCREEN_WORTH = 1.2  # seconds of play; a turn-based game is nothing but waits


class Wait(NamedTuple):
    """Seconds, and the cells that change meanwhile."""

    start: float
    end: float
    animated: Array


class WaitFinder:
    def __init__(self, overlay: float) -> None:
        self._overlay = overlay
        self._still: Still | None = None
        self._ended: list[Wait] = []

    def push(self, time: float, cells: Array) -> None:
        if not (self._still and self._still.goes_on(cells)):
            self._ended += self._open(time)
            self._still = Still(time, cells, self._overlay)

    def until(self, end: float) -> list[Wait]:
        return self._ended + self._open(end)

    def _open(self, end: float) -> list[Wait]:
        still = self._still
        lasts = still and end - still.start >= SHORTEST
        return [Wait(still.start, end, still.animated)] if still and lasts else []


def within(waits: list[Wait], times: Array, slack: float = 0) -> Array:
    """Whether each time lies in one of the waits, which are in order."""
    ends = np.maximum.accumulate([-np.inf, *(wait.end + slack for wait in waits)])
    return times <= ends[np.searchsorted([wait.start - slack for wait in waits], times, "right")]


def play_seconds(waits: list[Wait], start: float, end: float) -> float:
    """The time between the two, less the waiting. A whole screen still counts for something."""
    waited = sum(
        max(
            0,
            min(wait.end, end)
            - max(wait.start, start)
            - SCREEN_WORTH * (start < wait.start < wait.end <= end),
        )
        for wait in waits
    )
    return max(0, end - start - waited)
