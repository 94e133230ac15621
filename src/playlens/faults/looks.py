"""A finding's look, from a few frames in it and a few around it."""

import math
from collections.abc import Sequence
from functools import reduce
from itertools import pairwise

import cv2
import numpy as np

from playlens.base.pictures import shared_out, tints
from playlens.base.types import WHOLE_FRAME, Array, Picture, Region
from playlens.results.footprint import VIEW
from playlens.results.look import NO_CHANGE, PATCH, PLACE_LEVELS, Look
from playlens.results.result import Anomaly, Result

SIZE = 160, 90  # pixels; a recording and its small preview agree at this size
MOMENTS, MOST_MOMENTS = 8, 32  # in a finding; memory and time grow with them
MOMENT_GAP = 0.5  # seconds; a second fault within a long finding is seldom briefer
AROUND = (0.3, 0.8, 1.5)  # seconds before and after; the nearer are likelier to show the same place
STILL_LEVELS = 1.0  # mean difference; stored looks were measured so, and new ones must compare
COLOUR_LEVELS = 16  # of each primary; coarser than a codec's noise
FOREIGN = 6  # times more common than before and after; a turn of the camera seldom does this
DIMMEST, PALEST = 70, 0.2  # of a pure colour: its highest level, and the lowest as a share of it
GAP = 13  # pixels; a wider one is between two stains, and not part of a pattern
DETAIL_GAIN = 4  # so that detail, a small difference of levels, fills a byte
CHANGE_GAIN = 64  # levels for each e-fold change


def moments(anomaly: Anomaly, result: Result) -> tuple[list[float], list[float]]:
    """The times to look at: in the finding, and around it where nothing else was found."""
    seconds = anomaly.end - anomaly.start
    count = min(max(MOMENTS, math.ceil(seconds / MOMENT_GAP)), MOST_MOMENTS)
    during = [anomaly.start + (n + 0.5) * seconds / count for n in range(count)]
    near = [time for gap in AROUND for time in (anomaly.start - gap, anomaly.end + gap)]
    near = [time for time in near if result.start <= time < result.duration]
    found = result.anomalies or []
    clear = [time for time in near if not any(own.start <= time < own.end for own in found)]
    return during, clear or near


def shrunk(picture: Picture) -> Picture:
    return cv2.resize(picture, SIZE, interpolation=cv2.INTER_AREA)


def look_of(
    during: Sequence[Picture], around: Sequence[Picture], region: Region | None, passes: bool = True
) -> Look:
    """Pictures are `shrunk`, and `region` is in shares of them."""
    box = (region or WHOLE_FRAME).pixels(*SIZE)
    frames = np.stack([_with_detail(picture) for picture in during])
    context = np.stack([_with_detail(picture) for picture in around]) if around else frames
    inside = np.zeros(SIZE[::-1], bool)
    inside[box] = True
    # A fault that lasts for the whole recording has only the rest of the picture to differ from.
    usual = _colour_density(context if around or inside.all() else frames[:, ~inside])
    foreign = np.stack([_foreign(frame, usual) for frame in frames])
    own = foreign & inside
    highest, lowest = (reduce(f, np.moveaxis(frames, -1, 0)[:3]) for f in (np.maximum, np.minimum))
    pure = (highest >= DIMMEST) & (lowest <= PALEST * highest)
    strays = np.stack([tints(frame[mask]) for frame, mask in zip(frames, foreign, strict=True)])
    stain = tints(frames[own])
    steps = [np.abs(a[..., :3] - b[..., :3]).mean() < STILL_LEVELS for a, b in pairwise(frames)]
    mean = frames.mean(axis=0)
    change = _character(mean[box]) - _character(context.mean(axis=0)[box])
    return Look(
        view=_hex(cv2.resize(mean, VIEW, interpolation=cv2.INTER_AREA)),
        patch=_hex(cv2.resize(mean[box], PATCH, interpolation=cv2.INTER_AREA)),
        place=_hex(255 * np.sqrt(_place(context))),
        stain=_hex(255 * stain / max(stain.sum(), 1)),
        strays=_hex(255 * np.sqrt(strays.max(axis=0) / inside.size)),
        change=_hex(NO_CHANGE + CHANGE_GAIN * change),
        vivid=round(float(np.median((own & pure).sum(axis=(1, 2))) / inside.sum()), 3),
        pattern=round(_pattern(own), 3),
        passes=passes,
        still=round(float(np.mean(steps or [True])), 3),
    )


def _hex(values: Array) -> str:
    return np.round(values).clip(0, 255).astype(np.uint8).tobytes().hex()


def _with_detail(picture: Picture) -> Array:
    """(rows, columns, 4): red, green, blue, and how far each pixel is from its neighbours."""
    colours = picture.astype(np.float32)
    detail = np.abs(colours - cv2.blur(colours, (3, 3))).mean(axis=2)
    return np.dstack([colours, np.minimum(DETAIL_GAIN * detail, 255)])


def _colour_cells(pixels: Array) -> Array:
    red, green, blue = (pixels[..., n].astype(np.int32) * COLOUR_LEVELS >> 8 for n in range(3))
    return (red * COLOUR_LEVELS + green) * COLOUR_LEVELS + blue


def _colour_density(pixels: Array) -> Array:
    """For each colour, the share of the pixels that have it or one next to it."""
    from scipy.ndimage import correlate

    cells = _colour_cells(pixels).ravel()
    shares = np.bincount(cells, minlength=COLOUR_LEVELS**3) / len(cells)
    cube = shares.reshape((COLOUR_LEVELS,) * 3)
    return correlate(cube, np.ones((3, 3, 3)), mode="constant").ravel()


def _foreign(frame: Array, usual: Array) -> Array:
    return (_colour_density(frame) > FOREIGN * usual)[_colour_cells(frame)]


def _place(frames: Array) -> Array:
    # The root spreads out the dark colours that most games are made of.
    levels = np.sqrt(frames[:, ::3, ::3, :3].reshape(-1, 3) / 255) * (PLACE_LEVELS - 1)
    red, green, blue = (shared_out(primary, PLACE_LEVELS) for primary in levels.T)
    return np.einsum("nr,ng,nb->rgb", red, green, blue).ravel() / len(levels)


def _character(pixels: Array) -> Array:
    """Logarithms of brightness, redness, blueness and detail."""
    red, green, blue, detail = np.log(pixels.mean(axis=(0, 1)) + 4)  # 4 levels are noise
    return np.array([(red + green + blue) / 3, red - green, blue - green, detail])


def _pattern(masks: Array) -> float:
    """The share of the stain's outline, once small gaps are closed, that it leaves open."""
    closed = sum(
        cv2.countNonZero(cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((GAP, GAP), np.uint8)))
        for mask in masks.astype(np.uint8)
    )
    return 1 - float(masks.sum()) / closed if closed else 0.0
