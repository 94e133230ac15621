"""How a whole recording differs from good footage that it isn't in step with.

A window's border and a misread range are the capture's. Any other change of shape or tone could
be the game's, so it is a finding.
"""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from playlens.base.stillness import SAME_LEVELS
from playlens.base.types import LARGE_PIXELS, WHOLE_FRAME, Array, Picture, Region
from playlens.detectors.tone import RANGES, PictureChange, Tone, fit_tone, misfit
from playlens.footage.frames import framed
from playlens.footage.options import ReadOptions
from playlens.footage.reader import Reader

SIZE = 160, 90  # pixels at which pictures are compared
WIDEST_BORDER = 0.15  # a share of the side
STILL_SHARE, FLAT_SHARE = 0.85, 0.6  # of a border's line; a title bar has words, perhaps a counter
EDGES_A_SIDE = 3  # the innermost candidates: a title bar, a menu bar, a frame
SAME_SHAPE = 0.02  # a share
BETTER = 0.9  # of the mismatch with good footage; cutting a border leaves less than this
SQUEEZED, SHRUNK = 0.05, 0.2  # shares; rounded sizes and a black window frame stay under these
FEWEST_STEADY = 20  # pixels between black and white, which alone show a tone curve
COLOUR_STEP, FEWEST_ALIKE = 32, 3  # levels, and pixels of one such colour that give a median
LEAST_SHIFT = 3.5  # levels; two encoders differ by less
EXPLAINED = 0.5  # of the difference; the right tone leaves at most this


class Shape(NamedTuple):
    """Width over height, and the share of the frame that the picture spans in its fuller way."""

    aspect: float
    fill: float


def shape_change(ours: Shape, good: Sequence[Shape]) -> tuple[str, float] | None:
    """Words that complete "the picture is", and a score in thresholds."""

    def scores(theirs: Shape) -> Array:
        return abs(np.log(np.divide(ours, theirs))) / -np.log1p([-SQUEEZED, -SHRUNK])

    theirs = min(good, key=lambda own: scores(own).max())
    (wider, larger), (squeezed, shrunk) = np.divide(ours, theirs), scores(theirs)
    said = [
        f"{'squeezed' if wider < 1 else 'stretched'} to {wider:.0%} of its width for its height",
        f"drawn at {larger:.0%} of its size in the frame",
    ]
    words = " and ".join(itertools.compress(said, [squeezed > 1, shrunk > 1]))
    return (words, max(squeezed, shrunk)) if words else None


def _small(pictures: Sequence[Picture]) -> Array:
    return np.array([cv2.resize(own, SIZE, interpolation=cv2.INTER_AREA) for own in pictures])


def inside_border(samples: Sequence[Picture], good: Sequence[Picture]) -> Region:
    """The part of the samples that lies inside a window's title bar and frame, if they have one."""
    greys = np.array([cv2.cvtColor(own, cv2.COLOR_RGB2GRAY) for own in samples])
    (height, width), mean = greys.shape[1:], greys.mean(axis=0, dtype=np.float32)
    columns = greys.swapaxes(1, 2)
    sides = [_edges(own) for own in (columns, greys, columns[:, ::-1], greys[:, ::-1])]
    if not any(map(any, sides)):
        return WHOLE_FRAME
    usual = _relief(cv2.cvtColor(_small(good).mean(axis=0, dtype=np.float32), cv2.COLOR_RGB2GRAY))
    shape = good[0].shape[1] / good[0].shape[0]

    def mismatch(cuts: tuple[int, ...]) -> float:
        inner = mean[cuts[1] : height - cuts[3], cuts[0] : width - cuts[2]]
        if any(cuts) and abs(inner.shape[1] / inner.shape[0] / shape - 1) > SAME_SHAPE:
            return np.inf
        own = _relief(cv2.resize(inner, SIZE, interpolation=cv2.INTER_AREA))
        return float(np.square(own - usual).mean()) * (1 if any(cuts) else BETTER)

    left, top, right, bottom = min(itertools.product(*sides), key=mismatch)
    return Region(left / width, top / height, 1 - right / width, 1 - bottom / height)


def _relief(grey: Array) -> Array:
    return np.asarray(grey - cv2.blur(grey, (7, 7)))


def _edges(greys: Array) -> list[int]:
    """The lines from the top at which a border may end; 0 is for none."""
    outer = greys[:, : round(WIDEST_BORDER * greys.shape[1])]
    middle = np.median(outer, axis=0)
    levels = np.median(middle, axis=1)
    still = (np.ptp(outer, axis=0) <= SAME_LEVELS).mean(axis=1) >= STILL_SHARE
    flat = (np.abs(middle - levels[:, None]) <= SAME_LEVELS).mean(axis=1) >= FLAT_SHARE
    end = int(np.argmin([*(still & flat), False]))
    steps = np.flatnonzero(np.abs(np.diff(levels[:end])) > SAME_LEVELS) + 1
    return sorted({0, *[*steps.tolist(), end][-EDGES_A_SIDE:]})


def tones_of(samples: Sequence[Picture], good: Sequence[Picture]) -> tuple[Tone, Tone] | None:
    """The tone that the samples have, and the one that undoes it.

    It is read from what never changes on the screen, since scenery differs by more than that.
    None unless it holds from the first samples to the last: a change on the way is the detector's.
    """
    now, then = _small(samples), _small(good)
    low, usual, high = np.quantile(then, (0.1, 0.5, 0.9), axis=0)
    steady = (high - low <= SAME_LEVELS).all(axis=2) & ((usual > 20) & (usual < 235)).any(axis=2)
    # Medians over pixels of about one colour are free of the codecs' noise.
    _, colours, counts = np.unique(
        usual[steady] // COLOUR_STEP, axis=0, return_inverse=True, return_counts=True
    )
    groups = [colours.ravel() == own for own in np.flatnonzero(counts >= FEWEST_ALIKE)]
    if sum(map(np.sum, groups)) < FEWEST_STEADY:
        return _from_extremes(now, then)
    pixels = np.concatenate([usual[steady][None], now[:, steady]])
    medians = np.stack([np.median(pixels[:, own], axis=1) for own in groups], axis=1)
    # A rare colour may be only the ringing around an edge, so it has less say.
    medians = medians.repeat(np.sqrt(counts[counts >= FEWEST_ALIKE]).astype(int), axis=1)
    wanted, *seen = medians.round().astype(np.uint8)[:, None]
    typical = np.median(seen, axis=0).astype(np.uint8)
    tone = fit_tone(wanted, typical, LEAST_SHIFT / 4, general=False)
    before, after = (np.array([misfit(t, wanted, own) for own in seen]) for t in (Tone(), tone))
    # A sample of a menu or a loading screen fits neither way, and says nothing.
    mended = (before >= LEAST_SHIFT) & (after <= EXPLAINED * before)
    unchanged = before < np.minimum(LEAST_SHIFT, EXPLAINED * after)
    return _with_inverse(tone, then) if mended.mean() >= 0.5 and not unchanged.any() else None


def _from_extremes(now: Array, then: Array) -> tuple[Tone, Tone] | None:
    """Without a fixed HUD, only black and white can tell, in a game that always shows them."""
    (darkest, brightest), (black, white) = (
        np.quantile(own, (1e-3, 1 - 1e-4)) for own in (now, then)
    )
    if black <= 4 and white >= 250 and 10 <= darkest <= 22 and 215 <= brightest <= 244:
        return _with_inverse(RANGES["limited range read as full"], then)
    highlights = then.max(axis=(1, 2, 3))
    if int(now.max()) + 2 * SAME_LEVELS < np.quantile(highlights, 0.02):
        gain = float(np.median(now.max(axis=(1, 2, 3))) / np.median(highlights))
        return _with_inverse(Tone(gain=gain), then) if gain > 0.1 else None
    return None


def _with_inverse(tone: Tone, good: Array) -> tuple[Tone, Tone]:
    scenery = scenery_of(good)
    return tone, fit_tone(tone.apply(scenery), scenery, 0.1, general=False)


def scenery_of(pictures: Sequence[Picture] | Array) -> Picture:
    """A sample of their colours, (1, colours, 3)."""
    some = pictures[:: 1 + len(pictures) // 16]
    cells = [cv2.resize(own, (16, 9), interpolation=cv2.INTER_AREA) for own in some]
    return np.reshape(cells, (1, -1, 3))


SAMPLES = 8  # across the recording; each may cost the decoding of a few seconds
FEWEST_SAMPLES = 4  # that differ


class Samples:
    """A few whole frames from across a recording, and the part of them that shows the game."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        reader = Reader(path, options)
        self.options, self._area, self.warnings = options, reader.area, list[str]()
        self.fill = fill_of(reader)
        wholes = reader.samples(SAMPLES, LARGE_PIXELS)
        self.enough = len(wholes) >= FEWEST_SAMPLES
        wholes = wholes or reader.whole_key_pictures(1, LARGE_PIXELS)
        [(shape, _)] = Counter(whole.shape for whole in wholes).most_common(1) or [((), 0)]
        self._wholes = [whole for whole in wholes if whole.shape == shape]

    def pictures(self, options: ReadOptions | None = None) -> list[Picture]:
        options = options or self.options
        return [framed(lambda _, own=own: own, self._area, options)(0) for own in self._wholes]  # type: ignore[misc]

    def shapes(self) -> list[Shape]:
        return [Shape(own.shape[1] / own.shape[0], self.fill) for own in self.pictures()[:1]]

    def shape_changes(self, good: Sequence[Shape]) -> list[PictureChange]:
        changed = [shape_change(own, good) for own in self.shapes() if good]
        return [PictureChange("shape", *own) for own in changed if own]

    def cut_border(self, good: Sequence[Picture], learned: Sequence[Region] = ()) -> None:
        """`learned` are ignored regions that are of the game's picture, and not of this frame."""
        if self.options.crop or not (self.enough and good):
            return
        if (inner := inside_border(self.pictures(ReadOptions()), good)) != WHOLE_FRAME:
            self._area = area = inner.within(self._area)
            ignore = [Region(*r).within(area) if r in learned else r for r in self.options.ignore]
            self.options = replace(self.options, crop=area, ignore=ignore)
            sides = ",".join(f"{side:.3g}" for side in area)
            self.warnings.append(
                f"it has a title bar or border that the good footage lacks; only {sides} was used"
            )


def fill_of(reader: Reader) -> float:
    """The share of the frame between its bars, in the direction in which that is larger."""
    area = WHOLE_FRAME if reader.options.crop else reader.area
    return max(area.right - area.left, area.bottom - area.top)
