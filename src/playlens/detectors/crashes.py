"""What a recording's log adds: how the game ended, and the errors that good builds don't log."""

import hashlib
from collections.abc import Iterable, Sequence

from playlens.detectors.protocol import Coverage, Finding, GoodLog, Verdict
from playlens.footage.logs import Line, Log

SURE = 10.0  # thresholds
SAME_LENGTH = 0.5  # of a good run that ends by itself; a busy machine stretches that one too
MOST_LINES = 30  # of one recording


def good_log(logs: Iterable[Log | None], earlier: GoodLog | None = None) -> GoodLog:
    errors, exits = set(earlier.errors if earlier else ()), [earlier and earlier.exits_after]
    for log in filter(None, logs):
        errors |= set(map(_digest, log.errors))
        exits.append(log.ending.time if log.ending and log.ending.status == 0 else None)
    return GoodLog(sorted(errors), min((own for own in exits if own is not None), default=None))


def _digest(pattern: str) -> str:
    return hashlib.sha256(pattern.encode()).hexdigest()[:12]


def new_errors(log: Log, good: Sequence[GoodLog]) -> list[Line]:
    usual = {name for own in good for name in own.errors}
    return [line for own, line in log.errors.items() if _digest(own) not in usual][:MOST_LINES]


def how_it_ended(log: Log, good: Sequence[GoodLog], coverage: Coverage) -> Verdict:
    if not (ending := log.ending):
        killed = "its recorder was killed or is still at work, so how the game ended is not known"
        return Verdict(unchecked=[killed] * log.recorded)
    exits = [own.exits_after for own in good if own.exits_after is not None]
    if ending.status:
        how = "signal" if ending.status < 0 else "exit status"
        reason = f"the game crashed, with {how} {abs(ending.status)}"
    elif ending.too_soon and not any(ending.time >= SAME_LENGTH * own for own in exits):
        reason = f"the game exited too soon, after {ending.time:.1f} s"
    else:
        return Verdict()
    end = coverage.duration
    start, peak = (max(coverage.start, end - before) for before in (1, 0.2))
    return Verdict([Finding(start, end, peak, SURE, "crashed", reason, None, apart=True)])
