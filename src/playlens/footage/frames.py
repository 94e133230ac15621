"""A frame of any source, trimmed of its bars, blanked and scaled when someone asks for it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import av
import numpy as np

from playlens.base.streams import Pacer
from playlens.base.types import LARGE_PIXELS, WHOLE_FRAME, Array, Picture, Region
from playlens.footage.filters import Converter
from playlens.footage.options import ReadOptions

BLACK = 12  # levels; the most that a bar's line averages, given compression noise
SMEAR = 4  # lines into which compression spreads the picture's edge
THINNEST_BAR = 0.01  # a share of the side; less is a codec's padding
LIT_EDGE_SHARE = 0.3  # of the line next to a bar; a dark scene fades out more raggedly
SAME_SHAPE = 0.02  # a share; rounding changes a shape, or one bar of a pair, by less


class BarFinder:
    """`settled` is true once no later sample can change the area, which is then the whole frame."""

    def __init__(self) -> None:
        self.settled = False
        self._brightest: Array | None = None

    def see(self, sample: Picture) -> None:
        level, known = sample.max(axis=2), self._brightest
        if known is not None and level.shape != known.shape:
            # Bars of one shape don't hold for another.
            self.settled |= abs(np.divide(*level.shape) / np.divide(*known.shape) - 1) > SAME_SHAPE
            return
        self._brightest = known = level if known is None else np.maximum(known, level)
        self.settled |= min(known[[0, -1]].mean(), known[:, [0, -1]].mean()) > BLACK

    def area(self) -> Region:
        if self.settled or self._brightest is None:
            return WHOLE_FRAME
        top, bottom = _between_bars(self._brightest)
        left, right = _between_bars(self._brightest.T)
        return Region(left, top, right, bottom)


def picture_area(samples: Iterable[Picture]) -> Region:
    """Stops asking for samples once every edge has been lit, which the first usually does."""
    finder = BarFinder()
    for sample in samples:
        finder.see(sample)
        if finder.settled:
            break
    return finder.area()


def _between_bars(brightest: Array) -> tuple[float, float]:
    lines = len(brightest)
    lit = np.flatnonzero((brightest.mean(axis=1) > BLACK) | (brightest.max(axis=1) > 6 * BLACK))
    if len(lit) < lines / 4:
        return 0, 1
    # Compression smears some of the picture's colour into the bars.
    levels = brightest.mean(axis=1)
    first, last = (
        int(edge[np.argmax(levels[edge] >= levels[edge].max() / 2)])
        for edge in (lit[:SMEAR], lit[::-1][:SMEAR])
    )
    before, after = first / lines, (lines - 1 - last) / lines
    # A dark sky is not a bar: bars come in equal pairs, and end at a straight lit edge.
    paired = min(before, after) >= THINNEST_BAR and abs(before - after) < SAME_SHAPE
    edges = brightest[[min(first + 2, last), max(last - 2, first)]]
    straight = (edges > BLACK).mean(axis=1).min() > LIT_EDGE_SHARE
    return (before, 1 - after) if paired and straight else (0, 1)


LATE = 1.8  # frame lengths; a frame this long after the last one follows a missed frame


@dataclass(frozen=True)
class Frame:
    """`picture(pixels)` converts on demand, so that a frame nobody looks at costs nothing more."""

    time: float
    picture: Callable[[int], Picture]
    optional: bool = False  # a sparse reading may lack it
    after_drop: bool = False  # live frames were lost before it, through no fault of the game's


class Source(Protocol):
    """What a pipeline knows of where its frames come from. A live source's `area` may change."""

    @property
    def rate(self) -> float: ...

    @property
    def area(self) -> Region:
        """The part of the whole frame that is used."""

    @property
    def options(self) -> ReadOptions: ...

    @property
    def expected_seconds(self) -> float | None: ...


def framed(
    convert: Callable[[float], Picture], area: Region, options: ReadOptions
) -> Callable[[int], Picture]:
    """Wrap a source of whole pictures so that it blanks, crops and remembers."""
    share = (area.right - area.left) * (area.bottom - area.top)
    pictures: dict[int, Picture] = {}

    def picture(pixels: int) -> Picture:
        if pixels not in pictures:
            whole = convert(pixels / share)
            height, width = whole.shape[:2]
            if options.ignore:
                whole = whole.copy()
            for region in options.ignore:
                whole[Region(*region).pixels(width, height)] = 0
            pictures[pixels] = np.ascontiguousarray(whole[area.pixels(width, height)])
        return pictures[pixels]

    return picture


BAR_RATE = 5  # samples a second; a game that starts in black is trimmed within a fade's length


class LiveFraming:
    """It can't look ahead for bars, so it trims those that have been black so far."""

    expected_seconds = None

    def __init__(self, options: ReadOptions, rate: float, pixel_aspect: float = 1) -> None:
        self.options, self.rate = options, rate
        self.area = options.crop_region or WHOLE_FRAME
        self._pixel_aspect = pixel_aspect
        self._converter: Converter | None = None
        self._bars, self._pacer = BarFinder(), Pacer(BAR_RATE)

    def frame(self, time: float, decoded: av.VideoFrame, after_drop: bool) -> Frame:
        self._converter = self._converter or Converter(decoded, self._pixel_aspect)
        convert = partial(self._converter.convert, decoded)
        if not (self.options.crop or self._bars.settled) and self._pacer.admits(time):
            self._bars.see(convert(LARGE_PIXELS))
            self.area = self._bars.area()
        return Frame(time, framed(convert, self.area, self.options), after_drop=after_drop)
