"""A recording's frames, small and on disk, so that it is decoded once and memory stays flat."""

import array
import math
import tempfile
from typing import NamedTuple, Self

import cv2
import numpy as np

from playlens.base.pictures import GREY_THUMBNAIL, UNLIKE, grey_thumbnail, layouts, paired_distances
from playlens.base.stillness import Still, cells_of
from playlens.base.streams import Pacer
from playlens.base.types import LARGE_PIXELS, SMALL_PIXELS, Array, Picture
from playlens.footage.frames import Frame
from playlens.footage.reader import Reader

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
        return [Wait(still.start, end, still.changed)] if still and lasts else []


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


PIXELS = 160 * 90  # a fault of 0.2% of the picture is still five pixels a side
CLOSE_UP_STEP, CLOSE_UP_PIXELS = 0.5, 1920 * 1080  # seconds between them, and their largest size
SHRUNK = 1.8  # times the kept width
FADE = 0.6  # seconds in which a screen of its own has given way to something else
NEIGHBOUR = 0.025  # seconds; a game at 30 frames a second is often captured at 60
# About 9 kB a frame. Its error is well below that of any recording's own encoder.
JPEG = [
    *(cv2.IMWRITE_JPEG_QUALITY, 95),
    *(cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444),
]


class _Jpegs:
    def __init__(self) -> None:
        self.file = tempfile.TemporaryFile()  # noqa: SIM115
        self.times, self._offsets = array.array("d"), array.array("q", [0])

    def add(self, time: float, picture: Array) -> None:
        written = self.file.write(cv2.imencode(".jpg", picture, JPEG)[1].tobytes())
        self._offsets.append(self._offsets[-1] + written)
        self.times.append(time)

    def read(self, number: int) -> Array:
        self.file.seek(self._offsets[number])
        packed = self.file.read(self._offsets[number + 1] - self._offsets[number])
        return np.asarray(cv2.imdecode(np.frombuffer(packed, np.uint8), cv2.IMREAD_UNCHANGED))


class FrameStore:
    """`size` is the width and height that pictures are kept at; by default, the first one's shape.

    `end` is the second at which the last frame leaves the screen. A recording that `is_small`
    has little more detail than is kept, so that its size shows in it.
    """

    def __init__(self, size: tuple[int, int] | None = None, reader: Reader | None = None) -> None:
        self._reader = reader
        self.size, self.end, self.is_small = size, 0.0, False
        self._steps, self._cells = array.array("d"), np.zeros(0)
        self._screens, self._stills = WaitFinder(SCREEN_OVERLAY), WaitFinder(0)
        self._pictures, self._close_ups = _Jpegs(), _Jpegs()
        self._close_up_pacer, self.close_up_size = Pacer(1 / CLOSE_UP_STEP), (0, 0)
        self._thumbnails = tempfile.TemporaryFile()  # noqa: SIM115

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with self._pictures.file, self._close_ups.file, self._thumbnails:
            pass

    def __len__(self) -> int:
        return len(self._pictures.times)

    def add(self, frame: Frame, lasts: float) -> None:
        """All frames are added before any is read."""
        time, picture = frame.time, frame.picture(SMALL_PIXELS)
        if self._close_up_pacer.admits(time):
            grey = cv2.cvtColor(frame.picture(CLOSE_UP_PIXELS), cv2.COLOR_RGB2GRAY)
            self.close_up_size = grey.shape[1], grey.shape[0]
            self._close_ups.add(time, grey)
        if self.size is None:
            aspect = np.clip(picture.shape[1] / picture.shape[0], 1 / 8, 8)
            width, height = math.sqrt(PIXELS * aspect), math.sqrt(PIXELS / aspect)
            self.size = 2 * round(width / 2), 2 * round(height / 2)
        self.is_small |= picture.shape[1] < SHRUNK * self.size[0]
        small = cv2.resize(picture, self.size, interpolation=cv2.INTER_AREA)
        self._thumbnails.write(grey_thumbnail(small).tobytes())
        before, self._cells = self._cells, cells_of(small)
        self._steps.append(
            cv2.norm(before, self._cells, cv2.NORM_L1) / before.size if before.size else 0
        )
        self._screens.push(time, self._cells)
        self._stills.push(time, self._cells)
        self._pictures.add(time, small)
        self.end = time + lasts

    @property
    def times(self) -> Array:
        return np.frombuffer(self._pictures.times)

    @property
    def start(self) -> float:
        return self._pictures.times[0]

    @property
    def steps(self) -> Array:
        """The levels by which each frame differs from the one before, on average."""
        return np.frombuffer(self._steps)

    def waits(self) -> list[Wait]:
        """Screens of their own, on which a little may move, and pictures that stand quite still."""
        screens = [wait for wait in self._screens.until(self.end) if self._stands_apart(wait)]
        stills = self._stills.until(self.end)
        on_screens = within(screens, np.array([(wait.start + wait.end) / 2 for wait in stills]))
        stills = [wait for wait, covered in zip(stills, on_screens, strict=True) if not covered]
        return sorted(screens + stills, key=lambda wait: wait.start)

    def _stands_apart(self, wait: Wait) -> bool:
        """Quiet play looks like what comes before and after it, and a loading screen doesn't."""
        around = [t for t in (wait.start - FADE, wait.end + FADE) if self.start <= t <= self.end]
        if not around:
            return False
        seen = layouts(self.thumbnails_of(self.on_screen(np.array([wait.start, *around]))))
        return bool((paired_distances(seen[1:], seen[[0] * len(around)]) > UNLIKE).all())

    def on_screen(self, times: Array | float) -> Array:
        """The frame that shows at each time; before the start, the first."""
        return np.maximum(np.searchsorted(self.times, np.add(times, 1e-4), "right") - 1, 0)

    def beside(self, frames: Array) -> tuple[Array, Array]:
        """The frames before and after each, far enough not to be mere repeats of it."""
        times = self.times[frames]
        after = np.searchsorted(self.times, times + NEIGHBOUR).clip(max=len(self) - 1)
        return np.maximum(np.searchsorted(self.times, times - NEIGHBOUR, "right") - 1, 0), after

    def picture(self, frame: int) -> Picture:
        return self._pictures.read(frame)

    def whole(self, frame: int) -> Picture | None:
        """Read again at its own size, if the recording can be sought in."""
        if not (self._reader and self._reader.seekable):
            return None
        time = float(self.times[frame])
        found = next(iter(self._reader.between(time, time + 1)), None)
        return found.picture(LARGE_PIXELS) if found else None

    @property
    def close_up_times(self) -> Array:
        return np.frombuffer(self._close_ups.times)

    def close_up(self, number: int) -> Array:
        """In grey, at the recording's own size."""
        return self._close_ups.read(number)

    def thumbnails(self, first: int, stop: int) -> Array:
        """Grey levels: (frames, rows, columns)."""
        cells = math.prod(GREY_THUMBNAIL)
        self._thumbnails.seek(int(first) * cells)
        packed = self._thumbnails.read(int(stop - first) * cells)
        return np.frombuffer(packed, np.uint8).reshape(-1, *GREY_THUMBNAIL[::-1])

    def thumbnails_of(self, frames: Array) -> Array:
        return np.concatenate([self.thumbnails(frame, frame + 1) for frame in frames])
