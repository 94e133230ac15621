"""The detector behind `--checks`: how long each condition holds, against its limit."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from playlens.base.arrays import Arrays, pack_json, unpack_json
from playlens.base.pictures import THUMBNAIL_VALUES, thumbnail
from playlens.base.types import SMALL_PIXELS, Array, Region
from playlens.detectors.checks.conditions import (
    CONDITIONS,
    STILLS,
    CheckSettings,
    Condition,
    Holding,
    SmallFrame,
)
from playlens.detectors.protocol import Coverage, Detector, Finding, Request, Verdict
from playlens.detectors.rates import MAX_RATE, pacing
from playlens.footage.frame_folder import is_screenshot
from playlens.footage.frames import Frame, Source
from playlens.footage.options import ReadOptions

PATCH_STEP, PATCH_BLINK = (
    0.1,
    0.5,
)  # seconds between a patch's boxes, and for which it may be hidden
PATCH_TRAVEL = 0.1  # of the picture, from one box to the next
RECENT_EPISODES = 50  # reaches back further than any other detector's live window


@dataclass(frozen=True)
class Episode:
    """`amount` is the condition's own measure, or the length in seconds. `look` is a thumbnail."""

    condition: str
    start: float
    end: float
    peak: float
    amount: float
    limit: float
    region: Region | None
    in_place: bool
    look: Array
    patches: Sequence[Sequence[float]] = ()  # a time, an amount and a box each

    @property
    def kind(self) -> str:
        return CONDITIONS[self.condition].kind

    def findings(self) -> list[Finding]:
        """One for each patch that is a fault by itself, followed across the screen."""
        tracks: list[list[Sequence[float]]] = []
        for patch in self.patches:
            box = Region(
                *np.add(patch[2:], (-PATCH_TRAVEL, -PATCH_TRAVEL, PATCH_TRAVEL, PATCH_TRAVEL))
            )
            near = [
                t
                for t in tracks
                if patch[0] - PATCH_BLINK < t[-1][0] < patch[0] and box.overlap(Region(*t[-1][2:]))
            ]
            if near:
                max(near, key=lambda own: box.overlap(Region(*own[-1][2:]))).append(patch)
            else:
                tracks.append([patch])
        shortest, found = CONDITIONS[self.condition].shortest - PATCH_STEP - 0.01, []
        for track in tracks:
            peak, amount, *sides = max(track, key=lambda own: own[1])
            if amount > self.limit and track[-1][0] - track[0][0] >= shortest:
                end = (
                    self.end
                    if self.end - track[-1][0] < 2 * PATCH_STEP
                    else track[-1][0] + PATCH_STEP
                )
                own = replace(
                    self,
                    start=track[0][0],
                    end=end,
                    peak=peak,
                    amount=amount,
                    region=Region(*sides),
                )
                found.append(replace(own.finding(), track=[(p[0], *Region(*p[2:])) for p in track]))
        return found or [self.finding()]

    def finding(self) -> Finding:
        reason = CONDITIONS[self.condition].reason.format(amount=self.amount)
        facts = self.amount / self.limit, self.kind, reason, self.region
        return Finding(self.start, self.end, self.peak, *facts, general=True)


class Checks(Detector):
    name = "checks"
    needed_rate = 30  # fewer could miss a strobe

    def __init__(self, request: Request, settings: CheckSettings | None = None) -> None:
        super().__init__(request)
        self.key = self.settings = settings or CheckSettings()

    @staticmethod
    def is_asked_for(request: Request) -> bool:
        # Another detector's thresholds can be raised or blinded; a long still must fail regardless.
        return request.finds_anomalies

    def _is_checked(self, kind: str) -> bool:
        return self.request.checks or kind in STILLS

    def describe(self, recording: Path | None) -> dict[str, Any]:
        limits = {own.kind: own(self.settings).limit for own in CONDITIONS.values()}
        return {kind: n for kind, n in limits.items() if self._is_checked(kind) and n < math.inf}

    def prepare(self, recording: Path, options: ReadOptions) -> ReadOptions:
        if is_screenshot(recording):  # it is no fade, however briefly it is shown
            self.key = self.settings = replace(self.settings, blank_seconds=0.5)
        return options

    def start(self, source: Source) -> None:
        self._wants, self._step = pacing(source.rate, MAX_RATE), 1 / source.rate
        self._conditions: dict[str, Condition] = {}
        self._open: dict[str, tuple[Holding, SmallFrame]] = {}  # each at its plainest so far
        self._ended: list[Episode] = []
        self._patches = defaultdict[str, list[tuple[float, ...]]](list)  # of those that are open
        self._time = self._end = -math.inf

    def push(self, frame: Frame) -> None:
        time, self._end = frame.time, frame.time + self._step
        if not (self._wants(time) or frame.after_drop):
            return
        lost = frame.after_drop and time - self._time > self.settings.longest_drop
        if lost or not self._conditions:
            self._ended += self._episodes(self._open, self._time)
            self._conditions = {name: own(self.settings) for name, own in CONDITIONS.items()}
            self._open = {}
            self._patches.clear()
        small, self._time = SmallFrame(time, frame.picture(SMALL_PIXELS)), time
        for name, condition in self._conditions.items():
            seen = condition.see(small)
            if name in self._open and not (seen and seen.since == self._open[name][0].since):
                self._ended += self._episodes([name], time)
                del self._open[name], self._patches[name][:]
            kept = self._patches[name]
            if seen and seen.patches and (not kept or time - kept[-1][0] > 0.9 * PATCH_STEP):
                kept += [(time, amount, *box) for amount, box in seen.patches]
            if seen and (
                name not in self._open or (seen.amount or 0) > (self._open[name][0].amount or 0)
            ):
                self._open[name] = seen, small

    def _episodes(self, names: Iterable[str], end: float) -> list[Episode]:
        episodes = []
        for name in names:
            ((start, amount, region, in_place, _), frame), own = (
                self._open[name],
                self._conditions[name],
            )
            if end - start >= own.shortest - 1e-6:
                peak = frame.time if amount else (start + end) / 2
                facts = amount or end - start, own.limit, region, in_place, thumbnail(frame.picture)
                episodes.append(Episode(name, start, end, peak, *facts, list(self._patches[name])))
        return episodes

    def _so_far(self, ended: list[Episode]) -> Arrays:
        """A black still is only black."""
        episodes = ended + self._episodes(self._open, self._end)
        black = [(e.start, e.end) for e in episodes if e.condition == "black"]
        starts, ends = np.reshape(black, (-1, 2)).T
        return _packed([
            e for e in episodes
            if e.condition != "frozen" or not ((starts <= e.start) & (e.end <= ends)).any()
        ])  # fmt: skip

    def recent(self) -> Arrays:
        return self._so_far(self._ended[-RECENT_EPISODES:])

    def finish(self) -> Arrays:
        return self._so_far(self._ended)

    def join(self, parts: Sequence[Arrays], starts: Sequence[float], _: Sequence[float]) -> Arrays:
        """The parts overlap. Each answers for what begins after its start."""
        whole = episodes_in(parts[0])
        for later, start in zip(map(episodes_in, parts[1:]), starts[1:], strict=True):
            begun = [own for own in later if own.start < start < own.end]
            whole = [_continued(own, begun, start) for own in whole if own.start < start]
            whole += [own for own in later if own.start >= start]
        return _packed(whole)

    def judge(self, arrays: Mapping[str, Arrays], coverage: Coverage) -> Verdict:
        faults = self.faults(episodes_in(arrays.get(self.name)))
        return Verdict([own for own in faults if self._is_checked(own.kind)])

    def faults(self, episodes: Sequence[Episode]) -> list[Finding]:
        """Those over their limits, with each still told once."""
        found: list[Finding] = []
        over = [own for own in episodes if own.amount > own.limit]
        for e in sorted(over, key=lambda own: list(CONDITIONS).index(own.condition)):
            told = (own.shared_seconds(e.start, e.end) for own in found if own.kind in STILLS)
            if e.kind not in STILLS or max(told, default=0) <= self.settings.same_still * e.amount:
                found += e.findings()
        return found


def _continued(episode: Episode, begun: Sequence[Episode], start: float) -> Episode:
    rest = next((own for own in begun if own.condition == episode.condition), None)
    if not (rest and start < episode.end < rest.end):
        return episode
    if episode.amount == episode.end - episode.start:
        peak, amount = (episode.start + rest.end) / 2, rest.end - episode.start
        return replace(episode, end=rest.end, peak=peak, amount=amount)
    plainest = max(episode, rest, key=lambda own: own.amount)
    patches = [p for p in episode.patches if p[0] < start] + [
        p for p in rest.patches if p[0] >= start
    ]
    return replace(plainest, start=episode.start, end=rest.end, patches=patches)


def _packed(episodes: Sequence[Episode]) -> Arrays:
    facts = [{name: v for name, v in vars(own).items() if name != "look"} for own in episodes]
    looks = np.array([own.look for own in episodes], np.uint8).reshape(-1, THUMBNAIL_VALUES)
    return {"facts": pack_json(facts), "looks": looks}


def episodes_in(arrays: Arrays | None) -> list[Episode]:
    """From what `Checks.finish` gave, if it saw any frame."""
    pairs = zip(unpack_json(arrays["facts"]), arrays["looks"], strict=True) if arrays else ()
    return [
        Episode(**facts | {"region": facts["region"] and Region(*facts["region"])}, look=look)
        for facts, look in pairs
    ]
