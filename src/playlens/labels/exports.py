"""Label Studio's JSON, and exports with no header: ELAN's, LosslessCut's and Audacity's."""

import csv
import io
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from playlens.base.errors import PlaylensError, first_problem
from playlens.base.files import read_text
from playlens.base.times import parse_time
from playlens.labels.tables import MODE_NAMES, TableRow, head_lines
from playlens.labels.timetables import Mark, skipped_markers

LABEL_STUDIO_RATE = 24  # frames a second that it counts, unless its Video tag is given a frameRate
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")

SAME_TIME = 0.002  # seconds between two spellings of one time, which ELAN rounds to milliseconds


class _Row(NamedTuple):
    """`second` is an end, or else a duration. With a third time, it is the end."""

    first: float
    second: float
    has_third: bool
    label: str


class _Range(BaseModel):
    """Frames from 1, with the end included."""

    start: int = Field(ge=0)
    end: int = Field(ge=0)


class _Region(BaseModel):
    """Ranges of frames, or seconds where the sound track was labelled."""

    model_config = ConfigDict(allow_inf_nan=False)

    ranges: list[_Range] = []
    timelinelabels: list[str] = []
    start: float = Field(default=0, ge=0)
    end: float = 0
    labels: list[str] = []


class _Result(BaseModel):
    value: _Region = _Region()


class _Annotation(BaseModel):
    result: list[_Result] = []
    was_cancelled: bool = False


class _Task(BaseModel):
    model_config = ConfigDict(extra="allow")

    data: dict[str, Any] = {}
    annotations: list[_Annotation] = []


def is_label_studio(path: Path) -> bool:
    """A review is a JSON object, and an export a list."""
    return path.suffix.lower() == ".json" and "".join(head_lines(path)).lstrip().startswith("[")


def read_label_studio(path: Path) -> list[Mark]:
    try:
        tasks = TypeAdapter(list[_Task]).validate_json(read_text(path))
        marks = [mark for task in tasks for mark in _task_marks(task)]
    except ValidationError as error:
        raise PlaylensError(
            f"{path}: is not a Label Studio export ({first_problem(error)}); export it as JSON"
        ) from error
    if not marks:
        raise PlaylensError(f"{path}: has no labelled stretches; label with TimelineLabels")
    return marks


def _task_marks(task: _Task) -> Iterator[Mark]:
    fields = task.data or task.model_extra or {}
    address = next((str(fields[key]) for key in ("video", "video_url", "url") if key in fields), "")
    if address.startswith("/data/") or "://" in address:
        with suppress(ValueError):
            url = urlsplit(address)
            address = parse_qs(url.query).get("d", [url.path])[0]  # `d` names a local file
    folder, slash, name = unquote(address).rpartition("/")
    recording = folder + slash + (_UPLOAD_PREFIX.sub("", name) if "upload" in folder else name)
    kept = [annotation for annotation in task.annotations if not annotation.was_cancelled]
    regions = [result.value for annotation in kept[-1:] for result in annotation.result]
    for listed in fields.values():  # JSON-MIN has them under the name of the control
        if isinstance(listed, list):
            regions += [_Region.model_validate(own) for own in listed if isinstance(own, dict)]
    for region in regions:
        for frames in region.ranges:
            first, last = sorted((frames.start, frames.end))
            yield Mark(max(first - 1, 0), last, ";".join(region.timelinelabels), recording, True)
        if region.end > region.start:
            yield Mark(region.start, region.end, ";".join(region.labels), recording)


def is_headerless(path: Path) -> bool:
    return _delimiter(head_lines(path)) is not None


def has_tiers(path: Path) -> bool:
    """ELAN's rows under a row of titles."""
    return any(line.lower().lstrip('"').startswith("tier") for line in _head(head_lines(path))[:1])


def read_headerless(path: Path, warnings: list[str]) -> list[Mark]:
    lines = io.StringIO(read_text(path)).readlines()
    tiers, markers, titles = dict[str, list[tuple[int, _Row | None]]](), 0, ""
    delimiter = _delimiter(lines) or ","
    # Each line by itself, since ELAN leaves a quote in an annotation as it is.
    for number, line in enumerate(lines, start=1):
        cells = next(csv.reader([line], delimiter=delimiter), [])
        if not any(map(str.strip, cells)) or _is_comment(line):
            continue
        if not (tiers or _has_time(cells)):
            titles += line.lower()
        elif _is_marker(cells):
            markers += 1
        else:
            tier = "" if parse_time(cells[0]) is not None else cells[0].strip().lower()
            tiers.setdefault(tier, []).append((number, _parsed(cells)))
    named = [tier for tier, rows in tiers.items() if any(row for _, row in rows)]
    if not (chosen := [own for own in (named if len(named) == 1 else MODE_NAMES) if own in tiers]):
        raise PlaylensError(f"{path}: has the tiers {', '.join(named)}; name the modes' tier mode")
    warnings += skipped_markers(path, markers)
    rows = [row for _, row in tiers[chosen[0]] if row]
    lasting = [Mark(own.first, own.first + own.second, own.label) for own in rows]
    ending = [Mark(own.first, own.second, own.label) for own in rows]
    if chosen[0] and "duration" in titles and "end" not in titles:
        ending = lasting
    elif (
        chosen[0]
        and not any(own.has_third for own in rows)
        and _is_tier(lasting) > _is_tier(ending)
    ):
        warnings.append(f"{path}: its times were read as begin and duration, as they can't be ends")
        ending = lasting
    wrong = [number for tier in tiers if tier not in named for number, _ in tiers[tier]]
    marks = iter(ending)
    wrong += [n for n, row in tiers[chosen[0]] if not row or (own := next(marks)).end <= own.start]
    if wrong:
        problem = "needs a start, a later end and a mode, like the other lines; correct it"
        raise TableRow(path, min(wrong), {}).error(problem)
    return ending


def _is_tier(marks: list[Mark]) -> bool:
    """ELAN's annotations never overlap within one."""
    times = [time for own in sorted(marks) for time in own[:2]]
    in_order = all(earlier <= later + SAME_TIME for earlier, later in pairwise(times))
    return in_order and all(own.start < own.end for own in marks)


def _is_comment(text: str) -> bool:
    return text.lstrip('"').startswith("#")


def _has_time(cells: list[str]) -> bool:
    return any(parse_time(cell) is not None for cell in cells)


def _is_marker(cells: list[str]) -> bool:
    return len(cells) == 3 and _has_time(cells[:1]) and not cells[1].strip()


def _head(lines: list[str]) -> list[str]:
    return [line for line in lines if line.strip() and not _is_comment(line)][:3]


def _delimiter(lines: list[str]) -> str | None:
    """A later row may vouch for a mistyped one. Only ELAN's rows may have titles above them."""
    for delimiter in "\t;,":
        rows = [next(csv.reader([line], delimiter=delimiter)) for line in _head(lines)]
        good = [cells for cells in rows if _parsed(cells)]
        if good and (_has_time(rows[0]) or (delimiter == "\t" and not _has_time(good[0][:1]))):
            return delimiter
    return None


def _parsed(cells: list[str]) -> _Row | None:
    """ELAN writes a tier and a participant, then each time in every spelling that was ticked."""
    names = list(takewhile(lambda cell: parse_time(cell) is None, cells))
    spelled = list(takewhile(lambda cell: parse_time(cell) is not None, cells[len(names) : -1]))
    is_elan = len(names) in (1, 2)
    if len(spelled) < 2 or not (is_elan or len(cells) == 3):
        return None
    # Its seconds always have a point, so a whole number is milliseconds.
    times = [(parse_time(t) or 0) / (1000 if names and t.isdecimal() else 1) for t in spelled]
    other = [not math.isclose(time, times[0], abs_tol=SAME_TIME) for time in times]
    second = other.index(True) if any(other) else len(times) - 1
    label = cells[len(names) + len(spelled)].strip()
    return _Row(times[0], times[second], len(times) >= 3 * second, label)
