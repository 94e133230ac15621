"""Exports with no header: ELAN's tab-delimited text, and LosslessCut's or Audacity's rows."""

import csv
import io
import math
from itertools import takewhile
from pathlib import Path

from playlens.base.errors import PlaylensError
from playlens.base.files import read_text
from playlens.base.times import parse_time
from playlens.labels.columns import MODE_NAMES
from playlens.labels.marks import Mark
from playlens.labels.tables import Row, head_lines

SAME_TIME = 0.002  # seconds between two spellings of one time, which ELAN rounds to milliseconds


def is_headerless(path: Path) -> bool:
    return _delimiter(head_lines(path)) is not None


def read_headerless(path: Path) -> list[Mark]:
    lines = io.StringIO(read_text(path)).readlines()
    reader, tiers = csv.reader(lines, delimiter=_delimiter(lines) or ","), dict[str, list[Mark]]()
    for cells in reader:
        if any(map(str.strip, cells)) and not _is_comment(cells[0]):
            if (parsed := _parsed(cells)) is None:
                problem = "needs a start, a later end and a mode, like the other lines; correct it"
                raise Row(path, reader.line_num, {}).error(problem)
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
