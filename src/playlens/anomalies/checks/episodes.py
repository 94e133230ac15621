"""Every check, run over a recording: the stretches in which each one's condition holds."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from playlens.anomalies.checks.black import Black, BlackWorld, Blank
from playlens.anomalies.checks.check import Check, Sighting, View
from playlens.anomalies.checks.dialog import Dialog
from playlens.anomalies.checks.frozen import Frozen, Stalled
from playlens.anomalies.checks.magenta import Magenta
from playlens.anomalies.checks.strobing import Strobing
from playlens.base.arrays import pack_json, unpack_json
from playlens.base.pictures import THUMBNAIL_VALUES, thumbnail
from playlens.base.types import Array, Picture, Region

# By the names that normal models store. Of two that see the same still, the earlier one says more.
CHECKS: dict[str, type[Check]] = {
    "black": Black,
    "black_world": BlackWorld,
    "blank": Blank,
    "frozen": Frozen,
    "stalled": Stalled,
    "missing_texture": Magenta,
    "strobing": Strobing,
    "dialog": Dialog,
}
STILLS = ("black", "black_world", "blank", "frozen", "stalled")  # loading screens and pauses
LONGEST_DROP = 0.5  # seconds; over a longer stretch of skipped frames, nothing is known to go on


@dataclass(frozen=True)
class Episode:
    """`amount` is the check's own measure, or the length in seconds. `look` is a thumbnail."""

    kind: str
    start: float
    end: float
    peak: float
    amount: float
    region: Region | None
    in_place: bool
    look: Array


class EpisodeFinder:
    def __init__(self) -> None:
        self._checks: dict[str, Check] = {}
        self._open: dict[str, tuple[Sighting, View]] = {}  # each at its plainest so far
        self._ended: list[Episode] = []
        self._time = -math.inf

    def push(self, time: float, picture: Picture, after_drop: bool = False) -> None:
        if not self._checks or (after_drop and time - self._time > LONGEST_DROP):
            self._ended += self._episodes(self._open, self._time)
            self._checks, self._open = {kind: check() for kind, check in CHECKS.items()}, {}
        view, self._time = View(time, picture), time
        for kind, check in self._checks.items():
            seen = check.see(view)
            if kind in self._open and not (seen and seen.since == self._open[kind][0].since):
                self._ended += self._episodes([kind], time)
                del self._open[kind]
            if seen and (
                kind not in self._open or (seen.amount or 0) > (self._open[kind][0].amount or 0)
            ):
                self._open[kind] = seen, view

    def until(self, end: float, last: int = 0) -> list[Episode]:
        """All so far, if the last frame stays up until `end`. A black still is only black.

        With `last`, only so many of those that have ended.
        """
        episodes = self._ended[-last:] + self._episodes(self._open, end)
        black = np.array([(e.start, e.end) for e in episodes if e.kind == "black"]).reshape(-1, 2)
        return [
            e
            for e in episodes
            if e.kind != "frozen" or not ((black[:, 0] <= e.start) & (e.end <= black[:, 1])).any()
        ]

    def _episodes(self, kinds: Iterable[str], end: float) -> list[Episode]:
        episodes = []
        for kind in kinds:
            (start, amount, region, in_place), view = self._open[kind]
            if end - start >= CHECKS[kind].shortest - 1e-6:
                peak = view.time if amount else (start + end) / 2
                amount, look = amount or end - start, thumbnail(view.picture)
                episodes.append(Episode(kind, start, end, peak, amount, region, in_place, look))
        return episodes


def joined(parts: Sequence[Sequence[Episode]], starts: Sequence[float]) -> list[Episode]:
    """Of overlapping parts of a recording. Each part answers for what begins after its start."""
    whole = list(parts[0])
    for later, start in zip(parts[1:], starts[1:], strict=True):
        begun = [own for own in later if own.start < start < own.end]
        whole = [_continued(own, begun, start) for own in whole if own.start < start]
        whole += [own for own in later if own.start >= start]
    return whole


def _continued(episode: Episode, begun: Sequence[Episode], start: float) -> Episode:
    rest = next((own for own in begun if own.kind == episode.kind), None)
    if not (rest and start < episode.end < rest.end):
        return episode
    if episode.amount == episode.end - episode.start:
        peak, amount = (episode.start + rest.end) / 2, rest.end - episode.start
        return replace(episode, end=rest.end, peak=peak, amount=amount)
    plainest = max(episode, rest, key=lambda own: own.amount)
    return replace(plainest, start=episode.start, end=rest.end)


def to_arrays(episodes: Sequence[Episode]) -> dict[str, Array]:
    facts = [{name: v for name, v in vars(own).items() if name != "look"} for own in episodes]
    looks = np.array([own.look for own in episodes], np.uint8).reshape(-1, THUMBNAIL_VALUES)
    return {"facts": pack_json(facts), "looks": looks}


def from_arrays(arrays: Mapping[str, Array]) -> list[Episode]:
    return [
        Episode(**facts | {"region": facts["region"] and Region(*facts["region"])}, look=look)
        for facts, look in zip(unpack_json(arrays["facts"]), arrays["looks"], strict=True)
    ]
