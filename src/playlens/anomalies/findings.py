"""What any way of checking a recording finds, in one form."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from playlens.base.types import Region

SAME_FAULT = 0.5  # the share of a finding that another must cover to be the same fault
BLUR = 1.5  # seconds by which a detector's alarm may spread beyond a brief fault


@dataclass(frozen=True)
class Finding:
    """Times are seconds; `peak` is where it is plainest. A score of 1 is the threshold.

    The region is in shares of the picture that was checked. A change that holds `throughout`
    the recording could also be the capture's.
    """

    start: float
    end: float
    peak: float
    score: float
    kind: str
    reason: str
    region: Region | None
    throughout: bool = False


def merged(exact: Sequence[Finding], others: Sequence[Finding]) -> list[Finding]:
    """One finding a fault, worst first. Where two saw it, the `exact` one gives the words."""
    findings, apart = list(exact), []
    for other in others:
        touching = [own for own in findings if _shared(own, other) > 0]
        by_kind = ([own for own in touching if own.kind == one.kind] for one in touching)
        if not (same := next((own for own in by_kind if _are_same_fault(own, other)), None)):
            apart.append(other)
            continue
        parts = [*same, other]
        start, end = min(own.start for own in parts), max(own.end for own in parts)
        joined = replace(same[0], start=start, end=end, score=max(own.score for own in parts))
        findings = [joined, *(own for own in findings if own not in same)]
    return sorted(findings + apart, key=lambda finding: -finding.score)


def _are_same_fault(pieces: Sequence[Finding], other: Finding) -> bool:
    """A brief fault of another kind inside a long one stays apart, or it would pass as known."""
    if pieces[0].kind == other.kind:
        return True
    inside = any(own.start + BLUR < other.start and other.end < own.end - BLUR for own in pieces)
    shared, length = sum(_shared(own, other) for own in pieces), other.end - other.start
    return not inside and shared >= min(SAME_FAULT * length, length - BLUR)


def _shared(own: Finding, other: Finding) -> float:
    return min(own.end, other.end) - max(own.start, other.start)
