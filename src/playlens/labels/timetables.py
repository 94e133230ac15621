"""Tables of times and modes under a header: people's own, `label`'s, BORIS's and LosslessCut's."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

from playlens.base.times import parse_time
from playlens.labels.tables import TableRow, has_columns, read_table

TO_THE_END = math.inf
POINT_SECONDS = 0.5  # that an event with no length stands for: one taught frame

ModesOfAction = Callable[[str], list[str]]

BEFORE_ACTION = 1.0  # seconds of footage that an action speaks for: about a player's reaction

_UNITS = {"": 1.0, " ms": 0.001, " frame": 1.0}  # a column's suffix, and seconds or frames in one
_STRETCHES = [
    (f"start{unit}", f"{end}{unit}", "mode") for end in ("end", "duration") for unit in _UNITS
]
_POINTS = [(f"{time}{unit}", "mode") for time in ("time", "start") for unit in _UNITS]
_LAYOUTS = [_STRETCHES[0], _POINTS[0], ("time", "action"), *_STRETCHES[1:], *_POINTS[1:]]

MOMENTS_FILE = "moments.csv"
MOMENT_COLUMNS = ("source", "moment", "mode")
UNANSWERED = "?"
MOMENT_SECONDS = 0.1  # one step of a timeline, so that `evaluate` scores each answer once


class Mark(NamedTuple):
    """A labelled stretch as a file gives it, before its recording is known.

    In seconds, or in frames from 0 with the end left out. `recording` may be any path to it.
    """

    start: float
    end: float
    label: str
    recording: str = ""
    in_frames: bool = False


def is_timetable(path: Path) -> bool:
    return has_columns(path, *_LAYOUTS)


def has_stretches(path: Path) -> bool:
    return has_columns(path, *_STRETCHES)


def read_timetable(path: Path, modes_of_action: ModesOfAction, warnings: list[str]) -> list[Mark]:
    rows = read_table(path, *_LAYOUTS, optional=["recording", "status"])
    rows = [row for row in rows if not (_is_total(row, modes_of_action) or _is_other_tier(row))]
    if rows and list(rows[0].cells)[:3] == ["start", "end", "name"]:
        rows = _losslesscut_segments(rows, warnings)
    if not rows:
        return []
    if rows[0]["source"].startswith("player #"):
        return _on_playlists(rows, modes_of_action, warnings)
    return _marks(rows, modes_of_action, warnings)


def _marks(rows: list[TableRow], modes_of_action: ModesOfAction, warnings: list[str]) -> list[Mark]:
    for start, end, _ in _STRETCHES:
        if all(column in rows[0] for column in (start, end, "modes")):
            return _stretches(rows, start, end)
    if is_action_log(rows):
        return [
            Mark(max(0, row.time("time") - BEFORE_ACTION), max(row.time("time"), 0.1), modes)
            for row, modes in with_modes(rows, modes_of_action, warnings)
        ]
    time = next(time for time, _ in _POINTS if time in rows[0])
    if {row["status"].upper() for row in rows} <= {"START", "STOP", "POINT"}:
        return list(_paired_events(rows, time))
    return _change_points(rows, time)


def _is_total(row: TableRow, modes_of_action: ModesOfAction) -> bool:
    """A spreadsheet's sums, which would pass for a stretch with no mode."""
    return _says_total(row) and not (row["modes"] or modes_of_action(row["action"]))


def _says_total(row: TableRow) -> bool:
    return next(iter(row.cells.values())).strip(" :").lower() in ("total", "totals", "sum")


def _is_other_tier(row: TableRow) -> bool:
    """ELAN can give each tier a column, and each of their annotations a row."""
    is_elan = any(name.startswith("begin time -") for name in row.cells)
    about_it = ("begin time", "end time", "duration", "file", *row.stood_in_for)
    return (
        is_elan
        and not row["modes"]
        and any(row[n] for n in row.cells if not n.startswith(about_it))
    )


def _losslesscut_segments(rows: list[TableRow], warnings: list[str]) -> list[TableRow]:
    """The columns after the name are tags, which are no modes unless they are called so."""
    segments = [row for row in rows if row["end"]]
    warnings += skipped_markers(rows[0].path, len(rows) - len(segments))
    if "modes" not in rows[0].stood_in_for or "label" in rows[0] or "labels" in rows[0]:
        return segments
    return [replace(row, cells=row.cells | {"modes": row["name"]}) for row in segments]


def skipped_markers(path: Path, count: int) -> list[str]:
    return [f"{path}: rows with no end are markers, and {count} were skipped"] * bool(count)


def _on_playlists(
    rows: list[TableRow], modes_of_action: ModesOfAction, warnings: list[str]
) -> list[Mark]:
    """BORIS has one clock for an observation, from its offset and on across its videos."""
    observations, marks = defaultdict[tuple[str, str], list[TableRow]](list), []
    for row in rows:
        whole = replace(row, cells=row.cells | {"recording": ""})
        observations[row["observation id"], row["source"]].append(whole)
    for own in observations.values():
        first = own[0]
        # Other players show the same time from another side.
        videos = first["source"].split("|")[0].partition(":")[2].split(";")
        lengths = [parse_time(text) for text in re.split("[;|]", first["media duration"])]
        lengths = lengths[: len(videos) - 1]
        offset = parse_time(first["time offset"].removeprefix("-") or "0")
        if offset is None or None in lengths or len(lengths) < len(videos) - 1:
            raise first.error("needs a time offset, and a media duration for each video")
        offset *= -1 if first["time offset"].startswith("-") else 1
        edges = [*accumulate([offset, *(length or 0 for length in lengths)]), math.inf]
        for mark in _marks(own, modes_of_action, warnings):
            for video, (begins, ends) in zip(videos, pairwise(edges), strict=True):
                start, end = max(mark.start, begins) - begins, min(mark.end, ends) - begins
                marks += [Mark(round(start, 3), round(end, 3), mark.label, video)] * (start < end)
    return marks


def is_action_log(rows: list[TableRow]) -> bool:
    """Beside `action`, a column such as `name` or `state` is more likely something else."""
    return "action" in rows[0] and ("modes" not in rows[0] or "modes" in rows[0].stood_in_for)


def with_modes(
    rows: list[TableRow], modes_of_action: ModesOfAction, warnings: list[str]
) -> Iterator[tuple[TableRow, str]]:
    """An action that no mode lists says nothing, which is not the same as "no mode"."""
    skipped = 0
    for row in rows:
        if not is_action_log([row]):
            yield row, row["modes"]
        elif modes := modes_of_action(row["action"]):
            yield row, ";".join(modes)
        else:
            skipped += 1
    if skipped:
        warnings.append(
            f"{rows[0].path}: {skipped} of {len(rows)} actions belong to no mode and were skipped"
        )


def _value(row: TableRow, column: str) -> float:
    unit = column.removeprefix(column.split()[0])
    if unit and not row[column].replace(".", "", 1).isdecimal():
        raise row.error(f"{column} is {row[column]!r}; write a plain number")
    return row.time(column) * _UNITS[unit]


def _stretches(rows: list[TableRow], start: str, end: str) -> list[Mark]:
    in_frames, is_length = start.endswith("frame"), end.startswith("duration")
    # People name a stretch's last frame, unless the next stretch begins with that same number.
    starts = {row[start] for row in rows if row[start] != row[end]}
    inclusive = in_frames and not is_length and starts.isdisjoint(row[end] for row in rows)
    marks = []
    for row in rows:
        first = _value(row, start)
        if row["status"].upper() == "POINT":
            last = first + POINT_SECONDS
        else:
            last = _value(row, end) + (first if is_length else inclusive)
        if last <= first:
            raise row.error(f"the end ({row[end]}) is not after the start; correct the times")
        marks.append(Mark(first, last, row["modes"], row["recording"], in_frames))
    return marks


def _change_points(rows: list[TableRow], time: str) -> list[Mark]:
    """Each mode holds until the next row's time, and the last to the end of the recording."""
    labels: dict[str, dict[float, list[str]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        labels[row["recording"]][_value(row, time)].append(row["modes"])
    return [
        Mark(start, end, ";".join(own[start]), recording, time.endswith("frame"))
        for recording, own in labels.items()
        for start, end in zip(sorted(own), [*sorted(own)[1:], TO_THE_END], strict=True)
    ]


def _paired_events(rows: list[TableRow], time: str) -> Iterator[Mark]:
    """BORIS's tabular events: a row for each start and for each stop."""
    begun: dict[tuple[str, str, str], TableRow] = {}
    for row in rows:
        now, key = _value(row, time), (row["recording"], row["subject"], row["modes"])
        if row["status"].upper() == "POINT":
            yield Mark(now, now + POINT_SECONDS, row["modes"], row["recording"])
        elif row["status"].upper() == "START":
            begun.setdefault(key, row)
        elif key in begun:
            yield Mark(_value(begun.pop(key), time), now, row["modes"], row["recording"])
        else:
            raise row.error(f"{row['modes']} stops, but has not started; add its START")
    for row in begun.values():
        raise row.error(f"{row['modes']} starts, but never stops; add its STOP")


def is_moments(path: Path) -> bool:
    """The table that `label` writes: single moments of recordings, and the mode of each."""
    return has_columns(path, MOMENT_COLUMNS)


def read_moments(path: Path, warnings: list[str]) -> list[Mark]:
    rows, marks = [row for row in read_table(path, MOMENT_COLUMNS) if not _says_total(row)], []
    for row in rows:
        if not row["source"]:
            raise row.error("names no recording; fill in its source, or delete the row")
        if row["modes"] != UNANSWERED:
            time = row.time("moment")
            marks.append(Mark(time, time + MOMENT_SECONDS, row["modes"], row["source"]))
    if skipped := len(rows) - len(marks):
        warnings.append(f"{path}: {skipped} of {len(rows)} moments have no answer and were skipped")
    return marks
