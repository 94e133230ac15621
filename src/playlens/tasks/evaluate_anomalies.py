"""A normal model's alarms against labelled events."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from playlens.base.errors import PlaylensError, collecting
from playlens.base.types import Array, Paths, Span
from playlens.detectors import measures
from playlens.detectors.normal.grid import TICK, ticks_within
from playlens.footage.discovery import find_recordings
from playlens.labels.subtitles import beside
from playlens.labels.tables import read_table
from playlens.pipeline.analyser import Analyser, Analysis

NORMAL_KINDS = ("leaders", "normal")  # `simulate` labels its normal state too


@dataclass(frozen=True)
class TrueEvent:
    source: str
    start: float
    end: float
    kind: str
    found: bool


@dataclass(frozen=True)
class AnomalyEvaluation:
    """Precision is over alarms, recall over true events, and AUROC over every 0.1 s.

    An event is found when alarms cover a third of it. A figure with nothing to count is None.
    """

    events: list[TrueEvent]
    found: int
    false_alarms: int
    seconds: float
    false_alarms_per_hour: float
    precision: float | None
    recall: float | None
    auroc: float | None
    warnings: list[str]
    failures: list[str]


def _faults(table: Path) -> list[Span]:
    rows = read_table(table, ("start", "end"))
    if any("modes" in row and "kind" not in row for row in rows):
        raise PlaylensError(
            f"{table}: labels modes, not faults; give start,end,kind, or run `evaluate modes`"
        )
    return [row.span(row["kind"]) for row in rows]


def _scores(analysis: Analysis) -> tuple[float, Array]:
    """The time of the first tick, and each tick's score. A check scores only where it fails."""
    result = analysis.result
    nothing = result.start, TICK, np.zeros(round(result.seconds / TICK))
    start, _, scores = analysis.verdict.scores or nothing
    scores = scores.copy()
    for anomaly in result.anomalies or []:
        during = ticks_within([(anomaly.start, anomaly.end)], start, len(scores))
        if scores[during].max(initial=0) <= 1:
            scores[during] = anomaly.score
    return start, scores


def evaluate_anomalies(labelled: Paths, analyser: Analyser) -> AnomalyEvaluation:
    failures: list[str] = []
    warnings, events, falsehoods, scores, truth, seconds = [], [], [], [], [], 0.0
    for path in find_recordings(labelled, failures):
        with collecting(failures):
            if not (table := beside(path, ".csv")).is_file():
                raise PlaylensError(
                    f"{path}: has no labels; put {table.name} (start,end,kind) beside it, "
                    "with only the header if it is clean"
                )
            spans = _faults(table)
            analysis = analyser.run(path, analyser.settings(path))
            result = analysis.result
            spans = [
                span
                for span in spans
                if span.label.lower() not in NORMAL_KINDS
                and span.end > result.start
                and span.start < analyser.options.stop
            ]
            true = [(span.start, span.end) for span in spans]
            alarms = [(anomaly.start, anomaly.end) for anomaly in result.anomalies or []]
            events += [
                TrueEvent(str(path), *span, measures.is_found(span[:2], alarms)) for span in spans
            ]
            falsehoods += [measures.false_alarms(alarm, true) for alarm in alarms]
            first, own = _scores(analysis)
            times = first + (np.arange(len(own)) + 0.5) * TICK
            truth += [any(start <= time < end for start, end in true) for time in times]
            scores.append(own)
            seconds += result.seconds
            warnings += [f"{path}: {warning}" for warning in result.warnings]
    if not scores:
        raise PlaylensError("\n".join(failures) or "give some labelled recordings")
    found = sum(event.found for event in events)
    return AnomalyEvaluation(
        events,
        found,
        sum(falsehoods),
        seconds,
        sum(falsehoods) / seconds * 3600,
        falsehoods.count(0) / len(falsehoods) if falsehoods else None,
        found / len(events) if events else None,
        measures.auroc(np.concatenate(scores), np.array(truth)),
        warnings,
        failures,
    )
