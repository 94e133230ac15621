"""One game's footage as samples for the change network: steps with and without a fault of time."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from benchmarks.engines.faults import WORDS
from benchmarks.engines.takes import LEAD
from benchmarks.network.clips import CHANGED, GOOD, Clip
from benchmarks.network.disguises import recoded, recolouring
from benchmarks.network.happenings import HAPPENINGS, Frames
from benchmarks.network.samples import NAMES
from playlens.base.arrays import Arrays
from playlens.base.types import Array
from playlens.detectors.normal.grid import CELL, cell_means
from playlens.detectors.normal.network import AROUND, PLANES, Steps
from playlens.detectors.normal.signals.learned import CHANGE_OUTPUTS

LENGTH, MIDDLE = 2 * AROUND + 2, AROUND + 1  # of a window's frames; its step ends at the middle one
LEAST_MASK = 0.008  # of the picture
LOOK, RESIDUAL = slice(0, 4), slice(4, 9)  # planes
ERRORS = slice(9, 13)  # the step's own, and those around it
# Of a clip's good steps, the shares that are kept for standing out, and at random.
SUDDEN, ANY = 0.07, 0.03


class Window(NamedTuple):
    """`kind` is what the network must say, and `fault` which of NAMES it was made from, if any."""

    planes: Array
    kind: int
    mask: Array
    fault: int = GOOD


Labels = Mapping[int, tuple[str, Array] | None]  # by the frame that ends the step; None is good


def _windows(frames: Frames, labels: Labels, rng: Generator) -> Iterator[Window]:
    """In a disguise of their own."""
    recolour, mirror = recolouring(rng) if rng.random() < 0.7 else np.copy, rng.random() < 0.5
    quality = rng.integers(50, 130)  # from 100 up, none is lost
    steps = Steps(frames[0].shape[1::-1])
    for n in range(min(labels) - MIDDLE, max(labels) + AROUND + 1):
        picture = recolour(cv2.flip(frames[n], 1) if mirror else frames[n])
        planes = steps.push(recoded(picture, quality) if quality < 100 else picture)
        if planes is None or n - AROUND not in labels:
            continue
        if not (label := labels[n - AROUND]):
            yield _good(planes)
        elif label[1].mean() >= LEAST_MASK:
            mask = label[1][:, ::-1] if mirror else label[1]
            yield Window(planes, CHANGE_OUTPUTS.index(label[0]), mask)


def _good(planes: Array) -> Window:
    return Window(planes, GOOD, np.zeros(np.floor_divide(planes.shape[:2], CELL // 2)))


def _switched(good: Clip, faulty: Clip, first: int, last: int, rng: Generator) -> Iterator[Window]:
    """The fault begins and ends where we choose. Outside it, every frame is of one stream."""
    on = first + rng.integers(max(1, min(3, last - first - 2 * AROUND - 1)))
    off = rng.integers(on + AROUND + 1, max(on + MIDDLE, last - MIDDLE) + 1)
    if off + AROUND >= last:
        return
    frames = list(good.pictures)
    for n in range(on, off):
        frames[n] = np.where(faulty.touched(n)[..., None], faulty.pictures[n], frames[n])
    labels = {on: ("switch", faulty.mask(on)), off: ("switch", faulty.mask(off - 1))}
    yield from _windows(frames, {rng.integers(on + 1, off): None} | labels, rng)


def _torn(frames: Frames, rng: Generator) -> Iterator[Window]:
    """Either side of a drifting or jumping row comes from an earlier frame."""
    late, height = rng.integers(1, 4), len(frames[0])
    rows = rng.uniform(0.2, 0.8) + np.arange(len(frames)) * rng.normal(0, 0.03)
    rows = rng.uniform(0.15, 0.85, len(frames)) if rng.random() < 0.4 else rows.clip(0.1, 0.9)
    below = np.arange(height)[:, None, None] >= rows[:, None, None, None] * height
    stale = below if rng.random() < 0.5 else ~below
    torn = [np.where(stale[n], frames[max(0, n - late)], own) for n, own in enumerate(frames)]
    at = len(frames) - 1 - AROUND
    seam = np.abs(np.arange(height)[:, None] - rows[at] * height) < CELL / 2
    mask = cell_means(seam & (cv2.absdiff(frames[at], frames[at - late]).max(axis=2) >= CHANGED))
    if mask.mean() > 0.02:
        yield from _windows(torn, {at: ("tearing", mask)}, rng)


def _faulty(
    good: Clip, faulty: Clip, word: str, first: int, last: int, rng: Generator
) -> Iterator[Window]:
    if word not in CHANGE_OUTPUTS:
        yield from _switched(good, faulty, first, last, rng)
    elif frames := rng.permutation(range(first + 2, last - AROUND))[:2].tolist():
        lately = 2 * (word in ("flicker", "z_fighting"))
        yield from _windows(
            faulty.pictures, {n: (word, faulty.mask(n, lately)) for n in frames}, rng
        )


def _from_pairs(path: Path, rng: Generator) -> Iterator[Window]:
    faulty, good = Clip(path), Clip(path.with_suffix(".good.mp4"))
    for kind, first, last in faulty.faults:
        word = WORDS.get(kind, kind)
        for _ in range(2):
            for window in _faulty(good, faulty, word, first, last, rng):
                yield window._replace(fault=NAMES.index(word) if word in NAMES else GOOD)
        take = good.pictures[first - LEAD : last]
        start, at = rng.integers(len(take) - LENGTH - 1), MIDDLE + 1
        frames = take[start : start + LENGTH + 2]
        if rng.random() < 0.2:  # a cut, to the same level
            other = rng.choice([own for _, own, _ in faulty.faults])
            frames = frames[:at] + good.pictures[other : other + at]
        else:
            frames = HAPPENINGS[rng.integers(len(HAPPENINGS))](frames, at, rng)
        yield from _windows(frames, {at + rng.choice([-1, 0, 0, 0, 0, 1]): None}, rng)
        if rng.random() < 0.25:
            yield from _torn(take[: LENGTH + 3], rng)
        yield from _most_sudden(take, 1, 0, rng)


def _most_sudden(frames: Frames, count: int, others: int, rng: Generator) -> Iterator[Window]:
    """A game's own explosions, pick-ups and cuts are rare, and what a fault is mistaken for."""
    windows = list(_windows(frames, dict.fromkeys(range(MIDDLE, len(frames) - AROUND)), rng))
    sizes = []
    for window in windows:
        error, *around = window.planes[::2, ::2, ERRORS].astype(np.float32).transpose(2, 0, 1)
        beyond = error - np.max(around, axis=0)
        sizes.append(np.square(cell_means(beyond, CELL // 4).clip(0)).mean())
    order = np.argsort(sizes)[::-1]
    return (windows[n] for n in [*order[:count], *rng.permutation(order[count:])[:others]])


def windows_of(game: Path, seed: int) -> Arrays:
    rng = np.random.default_rng(seed)
    windows = [own for path in sorted(game.glob("pairs/??.mp4")) for own in _from_pairs(path, rng)]
    for path in sorted([*game.glob("normal/0?.mp4"), *game.glob("test/clean_0?.mp4")]):
        frames = Clip(path).pictures
        windows += _most_sudden(frames, round(SUDDEN * len(frames)), round(ANY * len(frames)), rng)
    arrays = dict(zip(Window._fields, map(np.array, zip(*windows, strict=True)), strict=True))
    return arrays | {"mask": arrays["mask"].astype(np.float16)}


def shuffled(planes: Array, mask: Array, rng: Generator) -> tuple[Array, Array]:
    """Rolled and flipped anew for each use, or the network learns the scenes by heart."""
    across, down = rng.integers(planes.shape[1]), rng.integers(-3, 4)
    planes = np.roll(planes, (down, across), axis=(0, 1))
    mask = np.roll(mask, round(across / (CELL // 2)), axis=1)
    for axis in (0, 1):
        if rng.random() < 0.5:
            planes, mask = cv2.flip(planes, axis), np.flip(mask, axis)
    return planes, mask


def mixing(rng: Generator) -> Array:
    """A matrix that gives the planes other colours and contrast, and often hides the look."""
    order, gains = np.arange(PLANES), np.ones(PLANES, np.float32)
    order[:3] = colours = rng.permutation(3)
    order[4:7] = 4 + colours
    gains[LOOK] = rng.uniform(0.3, 1.3, 4) * (rng.random() < 0.6)
    gains[RESIDUAL.start :] = np.exp(rng.normal(0, 0.15))
    if rng.random() < 0.4:  # a negative
        gains[[0, 1, 2, 4, 5, 6, 8]] *= -1
    return np.eye(PLANES, dtype=np.float32)[:, order] * gains
