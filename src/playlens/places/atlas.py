"""The keyframes of good footage, with their pictures, as places."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from playlens.base.arrays import Arrays, pack_json, unpack_json
from playlens.base.types import Array, Picture
from playlens.places.keyframes import Keyframes
from playlens.places.matching import LAPS, distances, unlikenesses

TRAVEL = 5  # keyframes, about 2 s; a place reaches as far as views change in that time
FARTHEST = 0.75  # of the distance between any two views, which a fast game covers sooner
LEAST_REACH = 1.0  # so that a camera which never moves has one place
COLOUR_VIEWS, DARKEST = 60, 16.0  # that colours are read from; levels under which they are noise
FEWEST_VIEWS = 3  # of a place; fewer are a passing sight


def places_of(keyframes: Keyframes) -> Array:
    """For each, the keyframe that stands for its place. Those are the most often seen views."""
    outlines, same_run = keyframes.outlines, keyframes.runs[TRAVEL:] == keyframes.runs[:-TRAVEL]
    steps = np.linalg.norm(outlines[TRAVEL:] - outlines[:-TRAVEL], axis=1)[same_run]
    any_two = np.linalg.norm(outlines - np.random.default_rng(0).permutation(outlines), axis=1)
    travel = min(np.median(steps) if len(steps) else 0, FARTHEST * np.median(any_two))
    reach = max(LEAST_REACH, travel)
    near = np.array([own < reach for own in distances(outlines, keyframes)])
    leaders, free = [], np.ones(len(keyframes), bool)
    for number in np.argsort(-near.sum(axis=1), kind="stable"):
        if free[number]:
            leaders.append(number)
            free &= ~near[number]
    chosen = keyframes[np.array(leaders)]
    return np.array([leaders[own.argmin()] for own in distances(outlines, chosen)])


@dataclass(frozen=True)
class Atlas:
    """`jpegs` lie end to end, and `sources` are the recordings' names."""

    keyframes: Keyframes
    places: Array
    jpegs: Array
    ends: Array
    sources: list[str]

    @staticmethod
    def of(keyframes: Keyframes, pictures: Sequence[bytes], sources: list[str]) -> "Atlas":
        jpegs = np.frombuffer(b"".join(pictures), np.uint8)
        ends = np.cumsum([len(own) for own in pictures])
        return Atlas(keyframes, places_of(keyframes), jpegs, ends, sources)

    @cached_property
    def ids(self) -> Array:
        """They follow from the view alone, so they outlast more learning."""
        return np.array([zlib.crc32(own.tobytes()) for own in self.keyframes.cells], np.uint32)

    @property
    def leaders(self) -> Array:
        """One keyframe for each place, the most often seen first."""
        leaders, counts = np.unique(self.places, return_counts=True)
        return leaders[np.argsort(-counts, kind="stable")][: (counts >= FEWEST_VIEWS).sum()]

    @cached_property
    def colours(self) -> Array:
        """What takes a difference of two cells to the logarithms of red, green and blue."""
        chosen = np.linspace(0, len(self.keyframes) - 1, COLOUR_VIEWS).astype(int)
        size = self.keyframes.grid[::-1]
        means = [cv2.resize(self.decoded(n), size, interpolation=cv2.INTER_AREA) for n in chosen]
        logs = np.log(np.reshape(means, (-1, 3)) + DARKEST)
        vectors = self.keyframes.vectors(chosen).reshape(len(logs), -1)
        return np.linalg.lstsq(vectors - vectors.mean(axis=0), logs - logs.mean(axis=0))[0]

    def decoded(self, number: int) -> Picture:
        jpeg = np.frombuffer(self.picture(number), np.uint8)
        return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB))

    def picture(self, number: int) -> bytes:
        return self.jpegs[self.ends[number - 1] if number else 0 : self.ends[number]].tobytes()

    def source(self, number: int) -> str:
        return self.sources[self.keyframes.runs[number] // LAPS]

    def nearest(self, frames: Keyframes) -> Array:
        return np.array(
            [own.argmin() for own in unlikenesses(frames.outlines, self.keyframes)], int
        )

    def arrays(self) -> Arrays:
        own = {name: getattr(self, name) for name in ("places", "jpegs", "ends")}
        return self.keyframes.arrays() | own | {"sources": pack_json(self.sources)}

    @staticmethod
    def from_arrays(arrays: Mapping[str, Array]) -> "Atlas":
        own = {name: arrays[name] for name in ("places", "jpegs", "ends")}
        return Atlas(Keyframes.from_arrays(arrays), sources=unpack_json(arrays["sources"]), **own)


LEAST_SHARED = 0.15  # the cosine of two runs' times at each place, from which they are of one level
BATCH, FULL = 5, 3  # the most runs that are judged together, and those that a batch is filled up to


def batches(
    visited: Sequence[Array], places: int, size: int = BATCH
) -> list[tuple[list[int], list[int]]]:
    """Runs through the same places, a few at a time, so that neither cost nor chance grows.

    `visited` has each run's place in each frame. A batch is its own runs, and borrowed witnesses.
    """
    stays = np.sqrt([np.bincount(own, minlength=places) / max(1, len(own)) for own in visited])
    free, found = dict.fromkeys(range(len(visited))), []
    while free:
        shared = stays @ stays[first := next(iter(free))]
        alike = [
            int(own)
            for own in np.argsort(-shared, kind="stable")
            if shared[own] > LEAST_SHARED and own != first
        ]
        members = [first, *(own for own in alike if own in free)][:size]
        found.append(
            (members, [own for own in alike if own not in free][: max(0, FULL - len(members))])
        )
        for own in members:
            del free[own]
    return found
