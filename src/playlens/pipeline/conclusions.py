"""The parts of a result, from what the stages extracted."""

from collections.abc import Sequence

from playlens.anomalies.findings import Finding
from playlens.base.arrays import Arrays
from playlens.base.types import Region, Span
from playlens.modes import segments
from playlens.modes.decider import fuse
from playlens.pipeline.core import Coverage
from playlens.pipeline.mode_model import ModeModel
from playlens.pipeline.mode_stage import encodings_of
from playlens.results.identity import anomaly_id
from playlens.results.result import Anomaly, ModeSpan

SHORTEST_FAULT = 0.3  # seconds; one this long can hide in a skip
MOST_SKIPPED = 0.02  # a share of the time; a capture that loses a frame now and then stays under it
FEWEST_FRAMES, FEWEST_SECONDS = 10, 0.5  # less can't show even the shortest fault with its edges


def mode_spans(
    mode_model: ModeModel, seen: Arrays, cues: Sequence[Span], start: float, end: float
) -> list[ModeSpan]:
    margins = mode_model.margins(encodings_of(seen))
    curves = segments.curves(
        seen["positions"], margins[seen["rows"]], seen["times"][seen["cuts"]], start, end
    )
    for cue, said in zip(cues, mode_model.text_margins([cue.label for cue in cues]), strict=True):
        during = slice(*(max(0, round((time - start) / segments.STEP)) for time in cue[:2]))
        curves[during] = (
            said if mode_model.method.route == "supplied" else fuse(curves[during], said)
        )
    names = mode_model.modes
    return [
        ModeSpan(mode=names[mode], start=round(first, 3), end=round(last, 3), score=round(score, 3))
        for mode, first, last, score in segments.segments(curves, start, end)
    ]


def anomalies(findings: Sequence[Finding], content: str, area: Region, end: float) -> list[Anomaly]:
    """`content` identifies the footage, and `area` is the part of its frame that was checked."""
    found = []
    for own in findings:
        first, last, peak = (round(min(time, end), 3) for time in (own.start, own.end, own.peak))
        region = own.region and Region(*(round(side, 3) for side in own.region.within(area)))
        found.append(
            Anomaly(
                start=first, end=last, peak=peak, score=round(own.score, 2), kind=own.kind,
                reason=own.reason, region=region, id=anomaly_id(content, own.kind, first, last),
            )
        )  # fmt: skip
    return found


def unchecked(coverage: Coverage, start: float) -> list[str]:
    """Why finding no anomaly would not mean that there is none."""
    seconds, reasons = max(0, coverage.duration - start), []
    if coverage.frames < FEWEST_FRAMES or seconds < FEWEST_SECONDS:
        reasons.append(
            f"too short to check: {coverage.frames} frame{'s' * (coverage.frames != 1)} in "
            f"{seconds:.2f} s; give at least {FEWEST_FRAMES} frames and {FEWEST_SECONDS} s"
        )
    if coverage.longest_skip >= SHORTEST_FAULT or coverage.skipped > MOST_SKIPPED * seconds:
        reasons.append(
            f"frames were skipped for {coverage.skipped:.1f} s of {seconds:.1f} s, at most "
            f"{coverage.longest_skip:.2f} s in a row; nothing was checked in those gaps, and "
            "motion and flicker were not checked next to them"
        )
    return reasons
