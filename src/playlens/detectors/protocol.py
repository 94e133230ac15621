"""What a detector is given, and what it gives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np

from playlens.base.arrays import Arrays
from playlens.base.types import WHOLE_FRAME, Array, Picture, Region
from playlens.footage.frames import Frame, Source
from playlens.footage.options import ReadOptions
from playlens.results.footprint import Footprint

SAME_FAULT = 0.5  # the share of a finding that another must cover to be the same fault
BLUR = 1.5  # seconds by which a detector's alarm may spread beyond a brief fault


@dataclass(frozen=True)
class Request:
    """What the user asked to have checked. Paths are absolute, so that it can travel to workers.

    Attributes:
        baselines: As given: recordings, or folders of them.
        recordings: All of the run's.
        screenshots: A folder of separate pictures is not one recording.
    """

    normal: Path | None = None
    checks: bool = False
    baselines: tuple[Path, ...] = ()
    sensitivity: float = 1.0
    other_capture: bool = False
    recordings: tuple[Path, ...] = ()
    screenshots: bool = False

    @property
    def finds_anomalies(self) -> bool:
        return bool(self.normal or self.checks or self.baselines)


@dataclass(frozen=True)
class Coverage:
    """What the stages were given of their source.

    Attributes:
        start, duration: The times at which the first frame begins and the last ends, in seconds.
        area: The part of the frame that was used.
        damage: Why some of the source could not be read; empty if all was.
        skipped, longest_skip: Seconds of live frames that a stage needed and didn't get.
    """

    start: float
    duration: float
    rate: float
    area: Region
    damage: list[str]
    frames: int
    skipped: float
    longest_skip: float


@dataclass(frozen=True)
class Finding:
    """Times are seconds; `peak` is where it is plainest. A score of 1 is the threshold.

    Attributes:
        region: In shares of the picture that was checked.
        throughout: It holds for the whole recording, so it could also be the capture's.
        general: It comes from a rule for all games, which this game's good footage may excuse.
        apart: It is about the run as a whole, and so is never another view of a fault in it.
    """

    start: float
    end: float
    peak: float
    score: float
    kind: str
    reason: str
    region: Region | None
    throughout: bool = False
    general: bool = False
    apart: bool = False
    track: Sequence[tuple[float, float, float, float, float]] = ()  # a time, and the region then
    footprint: Footprint | None = None

    def region_at(self, time: float) -> Region:
        nearest = min(self.track, key=lambda box: abs(box[0] - time), default=None)
        return Region(*nearest[1:]) if nearest else self.region or WHOLE_FRAME

    def shared_seconds(self, start: float, end: float) -> float:
        return min(self.end, end) - max(self.start, start)


@dataclass(frozen=True)
class Counterpart:
    """Where a good recording shows a finding's moment.

    Attributes:
        times, positions: Seconds in the recording, and those that match them in the good one.
        still: The two frames' times that were compared at the peak.
        scores: How much they differ, in thresholds; None if they weren't compared.
    """

    recording: Path
    options: ReadOptions
    times: Array
    positions: Array
    still: tuple[float, float]
    scores: Array | None


@dataclass(frozen=True, eq=False)
class Revision:
    """What a build's other recordings change in one detector's findings. `dropped` are indexes."""

    added: Sequence[Finding] = ()
    dropped: Sequence[int] = ()

    def applied(self, findings: Sequence[Finding]) -> list[Finding]:
        return [*self.added, *(own for n, own in enumerate(findings) if n not in self.dropped)]


class GoodLog(NamedTuple):
    """Of good runs: digests of their error lines, and the soonest time of each exit status."""

    errors: list[str]
    exits: dict[int, float]


@dataclass(frozen=True)
class Verdict:
    """What one detector, or all together, make of a recording.

    Attributes:
        unchecked: Why finding nothing would not mean that nothing is wrong. Any fails the gate.
        excuses: Whether good footage shows another detector's `general` finding too.
        scores: The time of the first, the seconds between them, and the scores, in thresholds.
        good_view, counterpart: What to show beside a finding: a JPEG, or a recording in step.
        kept: What it takes to judge this recording together with the build's others.
    """

    findings: list[Finding] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    excuses: Callable[[Finding], bool] | None = None
    scores: tuple[float, float, Array] | None = None
    good_view: Callable[[float, Picture], bytes] | None = None  # from a time and its frame
    counterpart: Callable[[float, str], Counterpart] | None = None  # from a time and a kind
    good_logs: Sequence[GoodLog] = ()
    kept: Arrays | None = None


class Stage(ABC):
    """Turns frames into arrays, which are judged later so that they can be cached.

    One is made for a run, and a shallow copy of it follows each recording.

    Attributes:
        key: All that its arrays depend on, besides the frames. None if they can't be cached, nor
            be made in parts.
        needed_rate: The frames a second that it must see; 0 if any sample of them will do.
        heavy: It takes as long as all the rest, and looks at the small picture alone.
    """

    name: str
    key: object = ()
    needed_rate: float = 0
    heavy: ClassVar[bool] = False

    @abstractmethod
    def start(self, source: Source) -> None:
        """Not called if its arrays are in the cache."""

    @abstractmethod
    def push(self, frame: Frame) -> None: ...

    @abstractmethod
    def finish(self) -> Arrays: ...

    def join(
        self, parts: Sequence[Arrays], starts: Sequence[float], origins: Sequence[float], /
    ) -> Arrays:
        """A recording's arrays, from its parts' and the times they start and were read from."""
        raise NotImplementedError

    def close(self) -> None:  # noqa: B027
        """Let go of any files."""


class Detector(Stage):
    """Takes frames, and gives findings and what it could not check."""

    revision = Revision()

    def __init__(self, request: Request) -> None:
        self.request = request

    @staticmethod
    @abstractmethod
    def is_asked_for(request: Request) -> bool: ...

    @abstractmethod
    def describe(self, recording: Path | None) -> dict[str, Any]:
        """Its entry in a result's settings: enough to tell whether to run it again."""

    def framing(self, options: ReadOptions) -> ReadOptions:
        """How every recording must be read."""
        return options

    def prepare(self, recording: Path, options: ReadOptions) -> ReadOptions:
        """A look at the whole of a file before its frames come. Gives how to read this one."""
        return options

    def absent(self, inputs: Sequence[Path]) -> list[str]:
        """A line for each recording that the run should have had."""
        return []

    def recent(self) -> Arrays:
        """As `finish`, for the last few seconds of a live source that goes on."""
        return {}

    @abstractmethod
    def judge(self, arrays: Mapping[str, Arrays], coverage: Coverage) -> Verdict:
        """`arrays` are those of all stages, by name."""


def combined(
    verdicts: Sequence[Verdict], other_capture: bool = False, by_the_clock: bool = False
) -> Verdict:
    """One finding a fault, worst first. Where two saw it, the earlier verdict gives the words.

    In a capture that went `by_the_clock`, the pace follows the machine's passing load.
    """
    excuses = [own.excuses for own in verdicts if own.excuses]
    findings, apart = list[Finding](), dict[object, Finding]()
    for verdict in verdicts:
        kept = [f for f in verdict.findings if not (f.general and any(e(f) for e in excuses))]
        apart |= {
            (f.throughout and f.kind) or f: f for f in kept if f.apart or f.throughout
        } | apart
        findings = merged(findings, [f for f in kept if not (f.apart or f.throughout)])
    apart = {
        key: replace(own, footprint=Footprint(how="run", amount=own.score))
        if own.throughout and not own.footprint else own
        for key, own in apart.items()
    }  # fmt: skip
    captured = [
        own
        for own in apart.values()
        if other_capture and (own.throughout or (by_the_clock and own.kind == "pace"))
    ]
    findings += [own for own in apart.values() if own not in captured]
    return Verdict(
        sorted(findings, key=lambda finding: -finding.score),
        [line for own in verdicts for line in own.unchecked],
        [*dict.fromkeys(line for own in verdicts for line in own.warnings)]
        + [f"{own.reason}; this was taken for the capture's" for own in captured],
        scores=next((own.scores for own in verdicts if own.scores), None),
        good_view=next((own.good_view for own in verdicts if own.good_view), None),
        counterpart=next((own.counterpart for own in verdicts if own.counterpart), None),
        kept=next((own.kept for own in verdicts if own.kept is not None), None),
        good_logs=[log for own in verdicts for log in own.good_logs],
    )


def merged(exact: Sequence[Finding], others: Sequence[Finding]) -> list[Finding]:
    """One finding a fault, worst first. Where two saw it, the `exact` one gives the words."""
    findings, apart, named = list(exact), [], []
    for other in others:
        touching = [own for own in findings if _meet(own, other)]
        by_kind = ([own for own in touching if own.kind == one.kind] for one in touching)
        if not (same := next((own for own in by_kind if _are_same_fault(own, other)), None)):
            apart.append(other)
        elif other.footprint:  # it keeps its own place, and other things may share the words
            apart.append(replace(other, kind=same[0].kind, reason=same[0].reason))
            named += same
        elif not any(own.footprint for own in same):
            parts = [*same, other]
            start, end = min(own.start for own in parts), max(own.end for own in parts)
            track = sorted(box for own in same for box in own.track)
            score = max(own.score for own in parts)
            joined = replace(same[0], start=start, end=end, score=score, track=track)
            findings = [joined, *(own for own in findings if own not in same)]
    findings = [own for own in findings if own not in named]
    return sorted(findings + apart, key=lambda finding: -finding.score)


def _meet(one: Finding, other: Finding) -> bool:
    """In time, and on the screen. A thing of its own is no part of a hang or a black screen."""
    start, end = max(one.start, other.start), min(one.end, other.end)
    if start >= end or not (one.region and other.region):
        return start < end and not (other.footprint and other.region and other.region.area < 0.5)
    for time in np.linspace(start, end, 5):
        here, there = one.region_at(time), other.region_at(time)
        if max(here.overlap(there), there.overlap(here)) > (SAME_FAULT if other.footprint else 0):
            return True
    return False


def _are_same_fault(pieces: Sequence[Finding], other: Finding) -> bool:
    """A brief fault of another kind inside a long one stays apart, or it would pass as known."""
    if pieces[0].kind == other.kind:
        return True
    inside = any(own.start + BLUR < other.start and other.end < own.end - BLUR for own in pieces)
    shared, length = (
        sum(own.shared_seconds(other.start, other.end) for own in pieces),
        other.end - other.start,
    )
    return not inside and shared >= min(SAME_FAULT * length, length - BLUR)
