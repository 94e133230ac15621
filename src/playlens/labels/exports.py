"""Label Studio's JSON, and exports with no header: ELAN's, LosslessCut's and Audacity's."""

import csv
import io
import math
import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from playlens.base.errors import PlaylensError, first_problem
from playlens.base.files import read_text
from playlens.base.times import parse_time
from playlens.labels.tables import MODE_NAMES, TableRow, head_lines
from playlens.labels.timetables import Mark

LABEL_STUDIO_RATE = 24  # frames a second that it counts, unless its Video tag is given a frameRate
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")

SAME_TIME = 0.002  # seconds between two spellings of one time, which ELAN rounds to milliseconds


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


def read_headerless(path: Path) -> list[Mark]:
    lines = io.StringIO(read_text(path)).readlines()
    reader, tiers = csv.reader(lines, delimiter=_delimiter(lines) or ","), dict[str, list[Mark]]()
    for cells in reader:
        if any(map(str.strip, cells)) and not _is_comment(cells[0]):
            if (parsed := _parsed(cells)) is None:
                problem = "needs a start, a later end and a mode, like the other lines; correct it"
                raise TableRow(path, reader.line_num, {}).error(problem)
            tiers.setdefault(parsed[0], []).append(parsed[1])
    for tier in tiers if len(tiers) == 1 else MODE_NAMES:
        if tier in tiers:
            return tiers[tier]
    raise PlaylensError(
        f"{path}: has the tiers {', '.join(tiers)}; export only that of the modes, or name it mode"
    )


def _is_comment(text: str) -> bool:
    return text.lstrip('"').startswith("#")


def _delimiter(lines: list[str]) -> str | None:
    """A first row with a time in it is no header, so the second may vouch for a mistyped one."""
    head = [line for line in lines if line.strip() and not _is_comment(line)][:2]
    for delimiter in "\t;,":
        rows = list(csv.reader(head, delimiter=delimiter))
        if any(map(_parsed, rows)) and any(parse_time(cell) is not None for cell in rows[0]):
            return delimiter
    return None


def _parsed(cells: list[str]) -> tuple[str, Mark] | None:
    """ELAN writes a tier and a participant, then each time in every spelling that was ticked."""
    names = list(takewhile(lambda cell: parse_time(cell) is None, cells))
    spelled = list(takewhile(lambda cell: parse_time(cell) is not None, cells[len(names) :]))
    rest = cells[len(names) + len(spelled) :]
    # Its seconds always have a point, so a whole number is milliseconds.
    times = [(parse_time(t) or 0) / (1000 if names and t.isdecimal() else 1) for t in spelled]
    later = [time for time in times if not math.isclose(time, times[0], abs_tol=SAME_TIME)]
    is_elan = len(names) in (1, 2)
    if not (later and later[0] > times[0] and rest and (is_elan or len(cells) == 3)):
        return None
    return "".join(names[:1]).strip().lower(), Mark(times[0], later[0], rest[0].strip())
