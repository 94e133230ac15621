"""Reported anomalies against true events."""

import math
from collections.abc import Sequence

import numpy as np

from playlens.base.types import Array

Interval = tuple[float, float]

FOUND_SHARE = 1 / 3
EARLY, LATE = 1.0, 3.0  # seconds around a true event in which an alarm is not false
OVERLONG = 10.0  # seconds longer than an event, from which an alarm no longer points at it
LINGERING = 5.0  # an alarm counts once more for each started stretch of this length


def covered(interval: Interval, others: Sequence[Interval]) -> float:
    """Seconds of `interval` that lie in any of the others."""
    total, reached = 0.0, interval[0]
    for start, end in sorted(others):
        start, end = max(start, reached), min(end, interval[1])
        if end > start:
            total, reached = total + end - start, end
    return total


def is_found(event: Interval, alarms: Sequence[Interval]) -> bool:
    length = event[1] - event[0]
    pointed = [(start, end) for start, end in alarms if end - start <= length + OVERLONG]
    return covered(event, pointed) >= FOUND_SHARE * length - 1e-9


def false_alarms(alarm: Interval, events: Sequence[Interval]) -> int:
    inside = covered(alarm, [(start - EARLY, end + LATE) for start, end in events])
    return max(math.ceil((alarm[1] - alarm[0] - inside) / LINGERING - 1e-6), int(inside == 0))


def auroc(scores: Array, truth: Array) -> float | None:
    from sklearn.metrics import roc_auc_score

    return float(roc_auc_score(truth, scores)) if len(np.unique(truth)) == 2 else None
