"""What a report needs beside the result: the score over time, and what the preview shows."""

import json
import math
import re
from pathlib import Path
from typing import Literal

import numpy as np

from playlens.base.files import reading
from playlens.base.types import WHOLE_FRAME, Array, Region
from playlens.results.stored import PLAYBACK_FILE, REPORT_FILE, Frozen, load

MAX_POINTS = 20_000  # of a curve; a timeline has far fewer pixels, even zoomed in
_RELEASED_DATA = re.compile(rb'<script id="data" type="application/json">(.*?)</script>')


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
    if not (page := folder / REPORT_FILE).exists():
        return Playback()
    try:  # release 0.1 kept these in its page alone
        with reading(page):
            [data] = map(json.loads, _RELEASED_DATA.findall(page.read_bytes()))
        return Playback(area=data["videos"][-1]["area"], curve=data["curve"])
    except (ValueError, LookupError, TypeError):
        return Playback()
