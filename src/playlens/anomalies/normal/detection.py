"""A recording's signals against a normal model's thresholds, less what the model excuses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from playlens.anomalies.alarms.events import RELEASE, find_events
from playlens.anomalies.alarms.thresholds import WINDOWS
from playlens.anomalies.checks.episodes import CHECKS, Episode
from playlens.anomalies.findings import Finding
from playlens.anomalies.grid import TICK, ticks_within
from playlens.anomalies.normal.model import NormalModel
from playlens.anomalies.signals.faults import STALE
from playlens.base.arrays import Arrays
from playlens.base.types import Array

DISMISSAL_REACH = max(WINDOWS) // 2 + 3  # ticks: an alarm spreads this far beyond its cause
MOSTLY = 0.6  # of a finding; its edges are smeared by a running median
MISNAMED = {"frozen": (STALE,), "dialog": (STALE, "z_fighting", "flicker", "draw_order", "motion")}
SAME_START = 2.0  # seconds
DISMISSAL_ROOM = 1.2  # times the dismissed height, since no two runs are quite the same


@dataclass(frozen=True)
class Detection:
    """Tick n begins at `start + n * TICK`, and a score above 1 is an alarm."""

    start: float
    scores: Array
    findings: list[Finding]


def detect(
    model: NormalModel, signals: Arrays, episodes: Sequence[Episode], sensitivity: float
) -> Detection:
    """From `Scorer.signals`, and what the checks saw in the same frames."""
    start, detector = float(signals["start"][0]), model.detector
    values = _without_interruptions(model, signals, episodes)
    gain: Array | float = sensitivity
    if len(signals["matches"]):
        allowed = np.ones_like(values)
        for tick, alarm in signals["matches"]:
            near = allowed[max(0, tick - DISMISSAL_REACH) : tick + DISMISSAL_REACH]
            np.maximum(near, model.dismissals.allowed[alarm] * sensitivity, out=near)
        gain = sensitivity / allowed
    events, scores = find_events(
        values, signals["boxes"], detector.thresholds, detector.signals, gain
    )
    findings = [
        Finding(
            start + e.first * TICK, start + e.last * TICK, start + (e.peak + 0.5) * TICK,
            e.score, e.kind, e.reason, e.region,
        )
        for e in events
    ]  # fmt: skip
    return Detection(start, scores, [named_by_stills(own, episodes) for own in findings])


def named_by_stills(finding: Finding, episodes: Sequence[Episode]) -> Finding:
    """To the networks a frozen picture is a hall of mirrors, and a dialog is surfaces that fight.

    The checks know better.
    """
    for still in (own for own in episodes if finding.kind in MISNAMED.get(own.kind, ())):
        shared = min(still.end, finding.end) - max(still.start, finding.start)
        if shared > MOSTLY * (finding.end - finding.start) and (
            still.kind == "frozen" or abs(still.start - finding.start) < SAME_START
        ):
            reason = CHECKS[still.kind].reason.format(amount=still.amount)
            return replace(finding, kind=still.kind, reason=reason, region=still.region)
    return finding


def _without_interruptions(
    model: NormalModel, signals: Arrays, episodes: Sequence[Episode]
) -> Array:
    """A still screen is remembered like any scenery, so what is foreign on it can be found."""
    values, known = signals["values"].copy(), model.allowances.interruptions(episodes)
    novelty = np.array([signal.novelty for signal in model.detector.signals.values()])
    for kind, kept in (("black", np.zeros_like(novelty)), ("frozen", novelty)):
        stretches = [(own.start, own.end) for own in known if own.kind == kind]
        values[np.ix_(ticks_within(stretches, signals["start"][0], len(values)), ~kept)] = np.nan
    return values


def heights_to_excuse(model: NormalModel, signals: Arrays, start: float, end: float) -> Array:
    """For each signal, what must be allowed for this stretch to raise no alarm."""
    first, last = (max(0, round((time - signals["start"][0]) / TICK)) for time in (start, end))
    highest = np.zeros(signals["values"].shape[1])
    meanings = list(model.detector.signals.values())
    for channel, ratio in model.detector.thresholds.ratios(signals["values"], meanings):
        highest[channel.signal] = ratio[first : last + 1].max(initial=highest[channel.signal])
    return highest * DISMISSAL_ROOM / RELEASE
