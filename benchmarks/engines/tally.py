"""Findings against the truth, with 95% intervals."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from scipy import stats

from benchmarks.engines.faults import KINDS, WORDS
from benchmarks.engines.truth import Box, Event
from playlens.detectors import measures

NEW_PLACE = "unfamiliar"  # the kind of a finding that only says the level is unknown


class Finding(NamedTuple):
    start: float
    end: float
    kind: str | None = None
    region: Box | None = None


class Verdict(NamedTuple):
    """`named` and `overlap` are those of the finding that covers most of a found fault."""

    kind: str
    found: bool
    named: str | None = None
    overlap: float | None = None

    @property
    def right_kind(self) -> bool:
        return self.named == WORDS.get(self.kind, self.kind)

    @property
    def right_family(self) -> bool:
        return self.named is not None and family(self.named) == family(self.kind)


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Tally:
    """`seconds` are those in which an alarm could be false; `notes` say that a place is new."""

    verdicts: tuple[Verdict, ...] = ()
    false_alarms: int = 0
    seconds: float = 0
    clips: int = 0
    notes: int = 0

    @property
    def hits(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if verdict.found]

    @property
    def found(self) -> Estimate:
        hits, faults = len(self.hits), len(self.verdicts)
        return Estimate(hits / faults, *stats.binomtest(hits, faults).proportion_ci(0.95, "wilson"))

    @property
    def alarms_an_hour(self) -> Estimate:
        """With the exact Poisson interval."""
        count, hours = self.false_alarms, self.seconds / 3600
        low = stats.gamma.ppf(0.025, count) if count else 0.0
        return Estimate(count / hours, low / hours, stats.gamma.ppf(0.975, count + 1) / hours)

    def of_kinds(self, kinds: Iterable[str]) -> "Tally":
        wanted = set(kinds)
        return Tally(tuple(verdict for verdict in self.verdicts if verdict.kind in wanted))


def pooled(tallies: Iterable[Tally]) -> Tally:
    parts = list(tallies)
    return Tally(
        tuple(verdict for part in parts for verdict in part.verdicts),
        sum(part.false_alarms for part in parts),
        sum(part.seconds for part in parts),
        sum(part.clips for part in parts),
        sum(part.notes for part in parts),
    )


def family(kind: str) -> str:
    """Of a kind as the recorder or playlens names it."""
    kind = next((own for own, word in WORDS.items() if word == kind), kind)
    return KINDS[kind].family if kind in KINDS else kind


def overlap(one: Box, other: Box) -> float:
    """Intersection over union."""

    def area(left: float, top: float, right: float, bottom: float) -> float:
        return max(right - left, 0) * max(bottom - top, 0)

    shared = area(*map(max, one[:2], other[:2]), *map(min, one[2:], other[2:]))
    return shared / (area(*one) + area(*other) - shared)


def judge(event: Event, findings: Sequence[Finding]) -> Verdict:
    span = event[:2]
    if not measures.is_found(span, [finding[:2] for finding in findings]):
        return Verdict(event.kind, False)
    pointed = [f for f in findings if f.end - f.start <= span[1] - span[0] + measures.OVERLONG]
    best = max(pointed, key=lambda finding: measures.covered(span, [finding[:2]]))
    # A finding with no region is about the whole picture.
    region = best.region or (0, 0, 1, 1)
    return Verdict(event.kind, True, best.kind, overlap(event.box, region) if event.box else None)


def tally_clip(
    events: Sequence[Event], findings: Sequence[Finding], seconds: float, new_level: bool = False
) -> Tally:
    """A note that the place is new finds no fault, and is right only once, on a new level."""
    notes = [finding for finding in findings if finding.kind == NEW_PLACE]
    others = [finding for finding in findings if finding.kind != NEW_PLACE]
    spans = [event[:2] for event in events]
    excused = [(start - measures.EARLY, end + measures.LATE) for start, end in spans]
    return Tally(
        tuple(judge(event, others) for event in events),
        sum(measures.false_alarms(f[:2], spans) for f in others) + len(notes[int(new_level) :]),
        seconds - measures.covered((0, seconds), excused),
        1,
        len(notes),
    )
