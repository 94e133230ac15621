"""What a recording's log adds: how the game ended, and the errors that good builds don't log."""

import hashlib
import math
from collections.abc import Iterable, Sequence

from playlens.detectors.protocol import Coverage, Finding, GoodLog, Verdict
from playlens.footage.logs import Line, Log

SURE = 10.0  # thresholds
SAME_LENGTH = 0.6  # of a good run that ends in the same way; a busy machine stretches that too
MOST_LINES = 30  # of one recording


def good_log(logs: Iterable[Log | None], earlier: GoodLog | None = None) -> GoodLog:
    errors, exits = (set(earlier.errors), dict(earlier.exits)) if earlier else (set(), {})
    for log in filter(None, logs):
        errors |= set(map(_digest, log.errors))
        if (ending := log.ending) and ending.status is not None:
            exits[ending.status] = min(ending.time, exits.get(ending.status, math.inf))
    return GoodLog(sorted(errors), exits)


def _digest(pattern: str) -> str:
    return hashlib.sha256(pattern.encode()).hexdigest()[:12]


def new_errors(log: Log, good: Sequence[GoodLog]) -> list[Line]:
    usual = {name for own in good for name in own.errors}
    return [line for own, line in log.errors.items() if _digest(own) not in usual][:MOST_LINES]


def how_it_ended(log: Log, good: Sequence[GoodLog], coverage: Coverage) -> Verdict:
    if not (ending := log.ending):
        killed = "its recorder was killed or is still at work, so how the game ended is not known"
        return Verdict(unchecked=[killed] * log.recorded)
    if not (ending.status or ending.too_soon):
        return Verdict()
    status = ending.status or 0
    how = f"crashed, with {'signal' if status < 0 else 'exit status'} {abs(status)}"
    reason = f"the game {how if status else f'exited too soon, after {ending.time:.1f} s'}"
    if any(ending.time >= SAME_LENGTH * own.exits.get(status, math.inf) for own in good):
        return Verdict(warnings=[f"{reason}, as it does at the end of the good run"] * bool(status))
    end = coverage.duration
    start, peak = (max(coverage.start, end - before) for before in (1, 0.2))
    return Verdict([Finding(start, end, peak, SURE, "crashed", reason, None, apart=True)])
