"""A result as CSV and WebVTT. Users' text stays text in each."""

import csv
import html
import io
import re
from collections.abc import Callable, Iterable, Sequence

from playlens.results.result import Result


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def inert(cell: object) -> object:  # a spreadsheet would run these as formulas
        is_formula = isinstance(cell, str) and re.match(r"\s*[=+\-@]|[\t\r]", cell)
        return f"'{cell}" if is_formula else cell

    text = io.StringIO()
    csv.writer(text).writerows([header, *([inert(cell) for cell in row] for row in rows)])
    return text.getvalue()


def timeline_csv(result: Result) -> str:
    rows = [(span.start, span.end, span.mode, span.score) for span in result.modes]
    return table(("start", "end", "mode", "score"), rows)


def anomalies_csv(result: Result) -> str:
    rows = [
        (a.start, a.end, a.score, a.reason, *(a.region or [""] * 4)) for a in result.anomalies or []
    ]
    return table(("start", "end", "score", "reason", "left", "top", "right", "bottom"), rows)


def modes_vtt(result: Result) -> str:
    def stamp(seconds: float) -> str:
        minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
        return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"

    cues = [
        f"{stamp(span.start)} --> {stamp(span.end)}\n"
        f"{html.escape(' '.join(span.mode.split()), False)}\n"
        for span in result.modes
    ]
    return "\n".join(["WEBVTT\n", *cues])


# Each recording's folder gets these.
WRITERS: dict[str, Callable[[Result], str]] = {
    "timeline.csv": timeline_csv,
    "anomalies.csv": anomalies_csv,
    "modes.vtt": modes_vtt,
}
