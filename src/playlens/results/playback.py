"""What a report needs beside the result: the score over time, and what the preview shows."""

import math
from pathlib import Path
from typing import Literal

import numpy as np

from playlens.base.types import WHOLE_FRAME, Array, Region
from playlens.results.migrations import playback_from_page
from playlens.results.stored import PLAYBACK_FILE, REPORT_FILE, Frozen, load

MAX_POINTS = 20_000  # of a curve; a timeline has far fewer pixels, even zoomed in


class Curve(Frozen):
    """Value n is the highest score from `start + n * step` seconds on."""

    start: float
    step: float
    values: list[float]

    @staticmethod
    def of(start: float, step: float, scores: Array) -> "Curve":
        pool = math.ceil(len(scores) / MAX_POINTS)
        pooled = np.maximum.reduceat(scores, np.arange(0, len(scores), pool)).astype(float)
        return Curve(start=start, step=step * pool, values=pooled.round(2).tolist())


class Fingerprint(Frozen):
    """Running totals of the video's packets' bytes: its first ones, and on seeking to `time`.

    A page that was opened from disk can't read a file, but can ask how many bytes it decoded.
    """

    time: float
    opening: list[int]
    later: list[int]


class Playback(Frozen):
    """`area` is the part of the frame that the preview and the clips show."""

    format: Literal[1] = 1
    area: Region = WHOLE_FRAME
    curve: Curve | None = None
    fingerprint: Fingerprint | None = None


def load_playback(folder: Path) -> Playback:
    if (folder / PLAYBACK_FILE).exists():
        return load(folder / PLAYBACK_FILE, Playback)
    try:
        return Playback(**playback_from_page(folder / REPORT_FILE))
    except ValueError:
        return Playback()
