"""Subtitles, dialogue or captions that lie beside a recording, with each line of speech once."""

import glob
import html
import re
from pathlib import Path
from typing import NamedTuple

import pysubs2

from playlens.base.errors import PlaylensError, first_line
from playlens.base.files import read_text
from playlens.base.types import Span
from playlens.labels.tables import has_columns, read_table

ADJOINING = 0.1  # seconds between two cues that are one display, redrawn; tools leave up to a frame

_STAMP = r"(?:(\d{1,4}):)?(\d{1,2}):(\d\d[.,]\d+)"
# A cue ends at an empty line, or at the next timing. YouTube's begin with a line of one space.
_VTT_CUE = re.compile(rf"^ *{_STAMP}[ \t]*-->[ \t]*{_STAMP}.*((?:\n(?!.*-->).+)*)", re.MULTILINE)

SUFFIXES = (".srt", ".vtt", ".text.csv")
CUE_SECONDS = 4.0  # that a line with no end of its own stays up, at most: time to read it


class Cue(NamedTuple):
    start: float
    end: float
    lines: list[str]


def _lines(text: str) -> list[str]:
    return [" ".join(line.split()) for line in text.split("\n") if line.strip()]


def srt_cues(text: str) -> list[Cue]:
    events = pysubs2.SSAFile.from_string(text, "srt")
    return [Cue(event.start / 1000, event.end / 1000, _lines(event.plaintext)) for event in events]


def vtt_cues(text: str) -> list[Cue]:
    """pysubs2 takes a line with two word times for a new cue, and notes and cue names for text."""

    def seconds(hours: str, minutes: str, rest: str) -> float:
        return int(hours or 0) * 3600 + int(minutes) * 60 + float(rest.replace(",", "."))

    return [
        Cue(seconds(*p[:3]), seconds(*p[3:6]), _lines(html.unescape(re.sub("<[^<>]*>", "", p[6]))))
        for p in _VTT_CUE.findall(text)
    ]


def without_repeats(cues: list[Cue]) -> list[Span]:
    """Automatic captions redraw a line for each word, and again as it rolls up."""
    spans: list[Span] = []
    shown = Cue(0, -1, [])
    for cue in sorted((cue for cue in cues if cue.lines), key=lambda cue: cue.start):
        before = shown.lines if abs(cue.start - shown.end) <= ADJOINING else []
        kept = max(
            count
            for count in range(min(len(before), len(cue.lines)) + 1)
            if _continues(before[len(before) - count :], cue.lines[:count])
        )
        if kept:
            grown = cue.lines[kept - 1].removeprefix(before[-1])
            end = spans[-1].end if cue.lines[kept:] else cue.end
            spans[-1] = Span(spans[-1].start, end, spans[-1].label + grown)
        if cue.lines[kept:]:
            spans.append(Span(cue.start, cue.end, " ".join(cue.lines[kept:])))
        shown = cue
    return spans


def _continues(old: list[str], new: list[str]) -> bool:
    """The same lines, of which the last may have gained words."""
    return not old or (old[:-1] == new[:-1] and f"{new[-1]} ".startswith(f"{old[-1]} "))


def beside(recording: Path, suffix: str) -> Path:
    """`night.csv` for `night.mp4`, and for the folder of frames `night`."""
    recording = recording if recording.name else recording.resolve()
    return recording.with_name((recording.name if recording.is_dir() else recording.stem) + suffix)


def find_subtitles(recording: Path) -> Path | None:
    stem = beside(recording, "")
    named = [beside(recording, suffix) for suffix in SUFFIXES]
    named += sorted(
        stem.parent.glob(glob.escape(stem.name) + ".[a-z][a-z].[sv][rt]t")
    )  # run.en.srt
    if found := [path for path in named if path.is_file()]:
        return found[0]
    table = beside(recording, ".csv")  # more often it holds labels
    return table if has_columns(table, ("time", "text")) else None


def read_subtitles(path: Path) -> list[Span]:
    if path.suffix.lower() in (".srt", ".vtt"):
        text = read_text(path)
        try:
            events = srt_cues(text) if path.suffix.lower() == ".srt" else vtt_cues(text)
        except (pysubs2.exceptions.Pysubs2Error, ValueError) as error:
            raise PlaylensError(
                f"{path}: can't be read ({first_line(error)}); correct it"
            ) from error
        if not events and ("-->" in text or text.strip()[:6] not in ("", "WEBVTT")):
            raise PlaylensError(
                f"{path}: has no cue like 00:00:01,000 --> 00:00:03,000; correct it"
            )
        cues = without_repeats(events)
    else:
        rows = read_table(path, ("time", "text"), ("start", "end", "text"))
        if rows and "time" not in rows[0]:
            cues = [row.span(row["text"]) for row in rows]
        else:
            starts = sorted({row.time("time") for row in rows})
            ends = {
                a: min(b, a + CUE_SECONDS)
                for a, b in zip(starts, [*starts[1:], 1e18], strict=False)
            }
            cues = [Span(row.time("time"), ends[row.time("time")], row["text"]) for row in rows]
    return sorted(
        cue._replace(label=" ".join(cue.label.split())) for cue in cues if cue.label.strip()
    )
