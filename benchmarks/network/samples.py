"""One game's footage as samples for the head, in several disguises that each pass for a game."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from benchmarks.engines.faults import WORDS
from benchmarks.network import painting
from benchmarks.network.clips import CHANGED, GOOD, Clip
from benchmarks.network.disguises import recoded, recolouring, with_gamma
from benchmarks.network.pretrained import raw_cells
from playlens.base.arrays import Arrays, under
from playlens.base.types import Array, Picture, squared_distances
from playlens.detectors.normal.cells import spread_out
from playlens.detectors.normal.grid import TICK, cell_means
from playlens.detectors.normal.network import RECENT_TICKS, motion_channels
from playlens.detectors.normal.signals.flow import Flow
from playlens.detectors.normal.signals.learned import REASONS
from playlens.perception.trunk import trunk

NAMES = list(REASONS)
# The other kinds can't be seen in one picture and its motion.
KINDS = {kind: word for kind, word in WORDS.items() if word in NAMES}
DISGUISES = 4
FRAMES_A_SAMPLE = 8  # of a fault
NEAR_STRETCHES = 3  # these show the same view, more nearly than good footage ever would
NORMAL_CLIPS, NORMAL_SPACING = 10, 2.5  # seconds between a disguise's samples of good footage
PAINTED, SURPRISED = 0.35, 0.15  # for each good sample
REFERENCE_CELLS = 4000


@dataclass(frozen=True)
class Sample:
    """`mask` is the share of each cell that is faulty. `stretch` is a few seconds of a clip."""

    picture: Picture
    motion: Array
    kind: int
    mask: Array
    clip: int
    stretch: int
    disguise: int
    known: bool = False  # it is unaltered good footage


def _sample(clip: Clip, frame: int, number: int, stretch: int, disguise: int) -> Sample:
    maps, flow = [], Flow(clip.size)
    for back in reversed(range(RECENT_TICKS)):
        middle = max(1, frame - round(back * TICK * clip.rate))
        three = clip.pictures[middle - 1 : middle + 2]
        maps.append(flow.measure(*(cv2.cvtColor(p, cv2.COLOR_RGB2GRAY) for p in three))[0])
    motion = motion_channels(maps)
    return Sample(three[1], motion, GOOD, motion[..., 0] * 0, number, stretch, disguise, True)


def _from_faults(path: Path, number: int, rng: Generator) -> Iterator[Sample]:
    twin = path.with_suffix(".good.mp4")
    faulty, good = Clip(path), Clip(twin) if twin.exists() else None
    for stretch, (kind, first, last) in enumerate(faulty.faults):
        if kind not in KINDS:
            continue
        count = round(np.clip((last - first) / FRAMES_A_SAMPLE, 2, 2 * DISGUISES))
        frames = np.linspace(min(first + 5, last - 2), last - 2, count).round().astype(int)
        for turn, frame in enumerate(frames.tolist(), rng.integers(DISGUISES)):
            place = frame, number, stretch, turn % DISGUISES
            if good:
                yield _sample(good, *place)
            # What flickers is a fault also in the frames that it is right in.
            mask = faulty.mask(frame, lately=4 * (kind in ("flicker", "z_fighting")))
            if mask.mean() > 0.008:
                sample = _sample(faulty, *place)
                yield replace(sample, kind=NAMES.index(KINDS[kind]), mask=mask, known=False)


def _from_normal(path: Path, number: int, rng: Generator) -> Iterator[Sample]:
    clip = Clip(path)
    frames = np.arange(6, len(clip.pictures) - 2, NORMAL_SPACING / DISGUISES * clip.rate)
    for turn, frame in enumerate(frames):
        yield _sample(clip, int(frame), number, 0, turn % DISGUISES)


def _disguised(sample: Sample, game_seed: int, rng: Generator) -> Sample:
    """The first disguise is none. Each sample also gets a capture chain of its own."""
    picture, motion, mask = sample.picture, sample.motion, sample.mask
    if sample.disguise:
        picture = recolouring(np.random.default_rng([game_seed, sample.disguise]))(picture)
    if sample.disguise % 2:
        picture, motion, mask = cv2.flip(picture, 1), motion[:, ::-1], mask[:, ::-1]
    picture = with_gamma(picture, np.exp(rng.normal(0, 0.05)))
    return replace(sample, picture=picture, motion=motion * np.exp(rng.normal(0, 0.1)), mask=mask)


def _painted(sample: Sample, rng: Generator) -> Iterator[Sample]:
    good = sample.picture
    if rng.random() < SURPRISED:
        picture = painting.surprise(good, rng).clip(0, 255).astype(np.uint8)
        yield replace(sample, picture=picture, known=False)
    if rng.random() < PAINTED:
        kind, paint, confined = painting.FAULTS[rng.integers(len(painting.FAULTS))]
        share = cv2.blur(painting.surface(good, rng) * 1.0, (2, 2))[..., None] if confined else 1
        picture = (share * paint(good, rng) + (1 - share) * good).clip(0, 255).astype(np.uint8)
        mask = cell_means(cv2.absdiff(picture, good).max(axis=2) >= CHANGED)
        if mask.mean() > 0.02:
            yield replace(sample, picture=picture, kind=NAMES.index(kind), mask=mask, known=False)


def samples_of(game: Path, seed: int) -> list[Sample]:
    rng = np.random.default_rng(seed)
    faulty = [*sorted(game.glob("pairs/??.mp4")), *sorted(game.glob("test/faults_*.mp4"))]
    normal = sorted(game.glob("normal/*.mp4"))[:NORMAL_CLIPS]
    samples = [
        _disguised(sample, seed, rng)
        for number, path in enumerate(faulty + normal)
        for sample in (_from_faults if path in faulty else _from_normal)(path, number, rng)
    ]
    samples += [own for sample in samples if sample.known for own in _painted(sample, rng)]
    # Or crisp colour would give the painted faults away.
    return [replace(own, picture=recoded(own.picture, rng.integers(60, 99))) for own in samples]


def prepared(samples: list[Sample], fixed: Arrays) -> Arrays:
    """With each cell's nearest good cell, both from other stretches and from other clips.

    The latter is often of another level, as footage that `learn` never saw is.
    """
    network, projection = trunk(under("trunk", fixed)), fixed["projection"]
    parts = np.array_split(np.arange(len(samples)), len(samples) // 64)
    cells = np.concatenate([
        raw_cells(network, [samples[n].picture for n in part]) @ projection[:-1] + projection[-1]
        for part in parts
    ])  # fmt: skip
    table = {
        name: np.array([getattr(sample, name) for sample in samples])
        for name in ("motion", "kind", "mask", "clip", "stretch", "disguise", "known")
    }
    count, nearest, banks = cells[0, ..., 0].size, np.zeros((*cells.shape[:3], 2), np.int32), []
    for disguise in range(DISGUISES):
        owners = np.flatnonzero(table["known"] & (table["disguise"] == disguise))
        rows = cells[owners].reshape(-1, cells.shape[-1])
        some = np.random.default_rng(0).permutation(len(rows))[: 3 * REFERENCE_CELLS]
        kept = some[spread_out(rows[some], REFERENCE_CELLS // 2)]
        kept = np.union1d(kept, some[: REFERENCE_CELLS // 2])
        clips, stretches = (table[name][owners[kept // count]] for name in ("clip", "stretch"))
        for n in np.flatnonzero(table["disguise"] == disguise):
            distances = squared_distances(cells[n].reshape(count, -1), rows[kept])
            own_clip = clips == table["clip"][n]
            near = np.abs(stretches - table["stretch"][n]) <= NEAR_STRETCHES
            for way, barred in enumerate((own_clip & near, own_clip)):
                distances[:, barred] = np.inf
                places = distances.argmin(axis=1) + sum(map(len, banks))
                nearest[n, ..., way] = places.reshape(cells.shape[1:3])
        banks.append(rows[kept])
    floats = {
        "cells": cells,
        "bank": np.concatenate(banks),
        "motion": table["motion"],
        "mask": table["mask"],
    }
    halved = {name: np.ascontiguousarray(own, np.float16) for name, own in floats.items()}
    return halved | {"nearest": nearest, "kind": table["kind"]}
