"""CSV and JSON Lines tables as people and spreadsheets save them, whatever they call a column."""

import csv
import io
import json
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path

from playlens.base.errors import PlaylensError
from playlens.base.files import MAX_TEXT_BYTES, read_text
from playlens.base.times import parse_time
from playlens.base.types import Span

# The likeliest come first: a table with `label` and `name` has its modes under `label`.
_TIMES = {
    "start": ("start", "begin", "beginning", "onset", "from", "in", "first"),
    "end": ("end", "stop", "finish", "offset", "to", "until", "out", "last"),
    "time": ("time", "timestamp", "t", "seconds", ""),
    "duration": ("duration", "length"),
    "moment": ("moment",),
}
_WORDS = {
    "modes": (
        "modes", "mode", "label", "labels", "behavior", "behaviour", "annotation", "activity",
        "class", "category", "state", "tag", "tags", "code", "event", "name",
        "default",  # ELAN's first tier
    ),
    "recording": (
        "recording", "video", "media file name", "media file path", "media file", "source",
        "file path", "file", "file name", "filename",
    ),
    "status": ("status", "behavior type"),
}  # fmt: skip
_UNITS = {
    "": r"s|secs?|seconds|ss msec|(hh )?mm ss( ms)?",
    " ms": r"ms|msec|milliseconds",
    " frame": r"frames?( number| index)?",
}
MODE_NAMES = _WORDS["modes"]

TABLE_SUFFIXES = frozenset({".csv", ".tsv", ".jsonl"})
HEADER_LINES = 20  # lines; a title or notes may stand above the header
NAMED_LAYOUTS = 3  # in a message; the usual ones come first
HEADER_CHARACTERS = 2**16  # room for that many lines of any spreadsheet


def column_name(header: str) -> str:
    name = re.sub(r"\s*\((s|sec|seconds)\)$", "", header.strip().lower())
    return "modes" if name == "mode" else name


@lru_cache(maxsize=1024)
def _meaning(column: str) -> tuple[int, str] | None:
    """How likely, as a rank, and what: `Begin Time - msec` is "start ms"."""
    words = " ".join(re.findall(r"[^\W_]+", column))
    for name, synonyms in _WORDS.items():
        if words in synonyms:
            return synonyms.index(words), name
    for name, synonyms in _TIMES.items() if words else ():
        for rank, synonym in enumerate(synonyms):
            for suffix, unit in _UNITS.items():
                pattern = rf"(time )?{synonym} ?(time)? ?(in )?({unit}){'' if suffix else '?'}"
                if re.fullmatch(pattern, re.sub(rf"^frame ({synonym})$", r"\1 frame", words)):
                    return rank, name + suffix
    return None


def synonyms_in(columns: Sequence[str], wanted: Collection[str]) -> dict[str, str]:
    """For each wanted column that the table lacks, the column that stands in for it."""
    meanings = [(own, column) for column in columns if (own := _meaning(column))]
    ranked = sorted(meanings, key=lambda pair: pair[0][0])
    missing = set(wanted) - set(columns)
    return {name: column for (_, name), column in reversed(ranked) if name in missing}


@dataclass(frozen=True)
class TableRow:
    path: Path
    line: int
    cells: dict[str, str]
    stood_in_for: Collection[str] = ()  # the columns that the header has under another name

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "").strip()

    def __contains__(self, column: str) -> bool:
        return column in self.cells

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}"

    def error(self, problem: str) -> PlaylensError:
        return PlaylensError(f"{self.path}: line {self.line}: {problem}")

    def time(self, column: str) -> float:
        if (seconds := parse_time(self[column])) is None:
            raise self.error(f"{column} is {self[column]!r}; write seconds (12.5) or mm:ss (1:05)")
        return seconds

    def span(self, label: str) -> Span:
        start, end = self.time("start"), self.time("end")
        if end <= start:
            raise self.error(f"the end ({self['end']}) is not after the start; correct the times")
        return Span(start, end, label)


def read_table(path: Path, *layouts: Sequence[str], optional: Sequence[str] = ()) -> list[TableRow]:
    """The rows of a table that has all the columns of one of the layouts, less blank ones.

    Those columns, and the `optional` ones, may go by their usual synonyms.
    """
    text = read_text(path)
    rows = (
        _json_rows(path, text, layouts)
        if path.suffix.lower() == ".jsonl"
        else _csv_rows(path, text, layouts)
    )
    wanted = _names([*layouts, optional])
    synonyms_of = cache(lambda columns: synonyms_in(columns, wanted))

    def completed(row: TableRow) -> TableRow:
        synonyms = synonyms_of(tuple(row.cells))
        cells = row.cells | {name: row[column] for name, column in synonyms.items()}
        return replace(row, cells=cells, stood_in_for=synonyms.keys())

    return [completed(row) for row in rows]


def head_lines(path: Path) -> list[str]:
    """In any encoding, so that a table in UTF-16 is refused by name and not passed over."""
    try:
        with path.open(encoding="utf-8-sig", errors="ignore") as file:
            return file.read(HEADER_CHARACTERS).replace("\0", "").split("\n")
    except OSError:
        return []


def has_columns(path: Path, *layouts: Sequence[str]) -> bool:
    lines = head_lines(path)
    if path.suffix.lower() == ".jsonl":
        keys = re.findall(r'"([^"]*)"\s*:', next(filter(str.strip, lines), ""))
        return _fits([column_name(key) for key in keys], layouts)
    return _header(lines, layouts) is not None


def _names(layouts: Sequence[Sequence[str]]) -> set[str]:
    return {column_name(name) for layout in layouts for name in layout}


def _fits(columns: Sequence[str], layouts: Sequence[Sequence[str]]) -> bool:
    named = {*columns, *synonyms_in(columns, _names(layouts))}
    return any(_names([layout]) <= named for layout in layouts)


def _wanted(layouts: Sequence[Sequence[str]]) -> str:
    return " or ".join(",".join(layout) for layout in layouts[:NAMED_LAYOUTS])


def _header(
    lines: list[str], layouts: Sequence[Sequence[str]]
) -> tuple[int, str, list[str]] | None:
    """Its line number, the delimiter and the columns."""
    csv.field_size_limit(MAX_TEXT_BYTES)
    headers = (
        (number, delimiter, columns)
        for number, line in enumerate(lines[:HEADER_LINES], start=1)
        for delimiter in ",;\t|"
        for cells in csv.reader([line], delimiter=delimiter, skipinitialspace=True)
        if _fits(columns := [column_name(cell) for cell in cells], layouts)
    )
    return next(headers, None)


def _csv_rows(path: Path, text: str, layouts: Sequence[Sequence[str]]) -> Iterator[TableRow]:
    lines = io.StringIO(text).readlines()
    if (header := _header(lines, layouts)) is None:
        raise PlaylensError(f"{path}: has no header with the columns {_wanted(layouts)}; add one")
    skipped, delimiter, columns = header
    if twice := [
        name for layout in layouts for name in layout if columns.count(column_name(name)) > 1
    ]:
        raise PlaylensError(f"{path}: line {skipped}: two columns are named {twice[0]}; rename one")
    reader = csv.reader(lines[skipped:], delimiter=delimiter, skipinitialspace=True, strict=True)
    line = skipped + 1
    try:
        for cells in reader:
            row = TableRow(
                path, line, dict.fromkeys(columns, "") | dict(zip(columns, cells, strict=False))
            )
            if any(cell.strip() for cell in cells[len(columns) :]):
                raise row.error(
                    f"more cells than the header; quote a value that holds {delimiter!r}"
                )
            # In a table of one column, "" is an empty text and not a blank row.
            filled = any(cell.strip() for cell in cells) or len(cells) == len(columns) == 1
            if filled and list(map(column_name, cells)) != columns:
                yield row
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise PlaylensError(f"{path}: line {line}: {error}; check the quotes there") from error


def _json_rows(path: Path, text: str, layouts: Sequence[Sequence[str]]) -> Iterator[TableRow]:
    for line, content in enumerate(text.split("\n"), start=1):
        if not content.strip():
            continue
        try:
            record = json.loads(content)
        except json.JSONDecodeError as error:
            raise PlaylensError(
                f"{path}: line {line}: not JSON ({error.msg}); correct it"
            ) from error
        except (RecursionError, ValueError) as error:
            raise PlaylensError(
                f"{path}: line {line}: nests too deeply or holds too long a number; correct it"
            ) from error
        pairs = record.items() if isinstance(record, dict) else ()
        row = TableRow(path, line, {column_name(name): _cell(value) for name, value in pairs})
        if not _fits(list(row.cells), layouts):
            raise row.error(f"needs an object with the keys {_wanted(layouts)}")
        wanted = _names(layouts) | {"caption"}
        for name, value in pairs:
            if column_name(name) in wanted and _is_nested(value):
                raise row.error(f"{name} holds an object or nested lists; give text or a number")
        yield row


def _is_nested(value: object) -> bool:
    parts = value if isinstance(value, list) else [value]
    return any(isinstance(part, list | dict) for part in parts)


def _cell(value: object) -> str:
    if value is None or _is_nested(value):
        return ""
    text = ";".join(map(str, value)) if isinstance(value, list) else str(value)
    return text.encode(errors="replace").decode()  # JSON can spell half a surrogate pair
