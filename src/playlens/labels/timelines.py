"""Files of labelled times in any form, joined to their recordings."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from unicodedata import normalize

from playlens.base.errors import PlaylensError
from playlens.base.times import clock
from playlens.base.types import WHOLE_FRAME, Span
from playlens.footage.listing import VIDEO_SUFFIXES, children
from playlens.footage.options import ReadOptions
from playlens.footage.reader import Reader
from playlens.labels import exports, timetables
from playlens.labels.subtitles import beside
from playlens.labels.timetables import TO_THE_END, Mark, ModesOfAction

SUFFIXES = (".csv", ".tsv", ".txt", ".json")
END_SLACK = 1.0  # seconds by which a label may pass the end: people round to the second
SAME_END = 0.1  # seconds, for labels in frames
OTHER_UNIT = 2  # times the recording's length; labels that run this far are not in seconds


@dataclass(frozen=True)
class FrameRates:
    """Of folders of frames, and of labels that count frames at another rate than their video's."""

    folders: float = 30.0
    labels: float | None = None

    def __post_init__(self) -> None:
        if self.labels is not None and not 0 < self.labels <= 1000:
            raise PlaylensError(f"label-fps is {self.labels}; give over 0, and at most 1000")


@dataclass(frozen=True)
class LabelledVideo:
    path: Path
    spans: list[Span]
    reading: ReadOptions | None = None  # how the person who corrected its report saw it
    answers: bool = False  # the spans are single moments that `label` asked about

    @property
    def corrected(self) -> bool:
        """Corrections say where playlens was wrong, and nothing of the rest of the game."""
        return self.reading is not None


def is_timeline(path: Path) -> bool:
    if path.suffix.lower() == ".json":
        return exports.is_label_studio(path)
    tests = timetables.is_moments, timetables.is_timetable, exports.is_headerless
    return path.suffix.lower() in (*SUFFIXES, ".jsonl") and any(test(path) for test in tests)


def timeline_beside(recording: Path) -> Path | None:
    """`run.csv` whatever it holds, or an export such as `run.txt` or `run.mp4.tsv`."""
    if (table := beside(recording, ".csv")).is_file():
        return table
    stems = beside(recording, "").name, recording.name
    named = (table.with_name(stem + suffix) for stem in stems for suffix in SUFFIXES)
    return next(filter(is_timeline, named), None)


def read_marks(path: Path, modes_of_action: ModesOfAction, warnings: list[str]) -> list[Mark]:
    if exports.is_label_studio(path):
        return exports.read_label_studio(path)
    if timetables.is_moments(path):
        return timetables.read_moments(path, warnings)
    if exports.is_headerless(path) and (
        exports.has_tiers(path) or not timetables.is_timetable(path)
    ):
        return exports.read_headerless(path, warnings)
    return timetables.read_timetable(path, modes_of_action, warnings)


def file_name(recording: str) -> str:
    """Of a path from any system."""
    return PureWindowsPath(recording).name


def is_named(path: Path, recording: str) -> bool:
    """Also as an upload leaves a name: with `_` for a space, and no brackets or the like."""
    ours, theirs = (
        re.sub(r"[^-\w.]", "", normalize("NFC", own).replace(" ", "_"))
        for own in (path.name, file_name(recording))
    )
    return ours == theirs


def recording_of(timeline: Path, named: str, given: Sequence[Path], alone: bool) -> Path:
    """The recording that a timeline names, or else the one that evidently belongs to it.

    Args:
        given: Recordings that the user gave with it.
        alone: Whether the timeline speaks of no other recording.
    """
    name, folder = file_name(named), timeline.parent
    places = [folder / named, Path(named)] if name else []
    places += [path for path in given if path.name == name]
    places += [folder / name, folder.resolve().parent / name] if name else []
    places += [path for path in (*given, *children(folder)) if name and is_named(path, named)]
    if alone:
        places += [
            path
            for path in children(folder)
            if timeline.stem in (path.stem, path.name)
            and (path.suffix.lower() in VIDEO_SUFFIXES or path.is_dir())
        ]
        places += given if len(given) == 1 else []
    # Unlike Path.exists, this takes any string, also one that is too long to be a path.
    if found := [place for place in places if os.path.exists(place)]:  # noqa: PTH110
        return found[0]
    if name:
        raise PlaylensError(f"{timeline}: its recording {named} is not there; put it beside this")
    raise PlaylensError(
        f"{timeline}: names no recording; give the video with it, or give both the same name"
    )


def labelled_video(
    timeline: Path, recording: Path, marks: Sequence[Mark], rates: FrameRates, warnings: list[str]
) -> LabelledVideo:
    rate, length = 1.0, TO_THE_END
    if any(mark.in_frames or mark.end == TO_THE_END for mark in marks):
        rate, length = _rate_and_length(recording, rates.folders)
    last = max((mark.end for mark in marks if mark.in_frames), default=0)
    if last and not rates.labels and exports.is_label_studio(timeline):
        # The export doesn't say how it counts. Labels that reach the end show the rate.
        default, own = exports.LABEL_STUDIO_RATE, rate
        overrun, unused = last / default - length, abs(last / own - length)
        rate = own if overrun > SAME_END or unused < min(END_SLACK, abs(overrun)) else default
        if round(own) != default and abs(last / rate - length) > SAME_END:
            warnings.append(
                f"{timeline}: its frames were counted at {rate:g} a second. Label Studio's default "
                f"is {default}, and {recording} has {own:g}; give its frameRate as --label-fps"
            )
    spans = []
    for start, end, label, _, in_frames in marks:
        start, end = (time / ((rates.labels or rate) if in_frames else 1) for time in (start, end))
        spans.append(Span(start, max(length, start) if end == TO_THE_END else end, label))
    return LabelledVideo(recording, spans, answers=timetables.is_moments(timeline))


def within_recording(video: LabelledVideo, fps: float, warnings: list[str]) -> list[Span]:
    """Its spans, cut at the recording's end."""
    _, length = _rate_and_length(video.path, video.reading.fps if video.reading else fps)
    last = max((span.end for span in video.spans), default=0)
    inside = [span._replace(end=min(span.end, length)) for span in video.spans if span[0] < length]
    problem = f"{video.path}: labels run to {clock(last)}, past its end at {clock(length)}"
    if last > OTHER_UNIT * length and len(inside) < len(video.spans) and not video.answers:
        raise PlaylensError(
            f"{problem}; if they are not seconds, name the columns start_frame or start_ms"
        )
    if last > length + END_SLACK:
        warnings.append(f"{problem}; that part is not used. Are they this recording's?")
    return inside


def _rate_and_length(recording: Path, fps: float) -> tuple[float, float]:
    reader = Reader(recording, ReadOptions(crop=WHOLE_FRAME, fps=fps))
    if not (reader.expected_seconds and reader.seekable):  # its header is missing, or a guess
        for _ in reader.frames("Measuring", sparse=True):
            pass
    return reader.rate, reader.duration or reader.expected_seconds or 0
