"""The log beside a recording: an engine's own, or the one that `record` writes."""

import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from playlens.base.errors import PlaylensError
from playlens.base.files import NOT_UTF8, reading

RECORD_HEADER = "playlens record: "
LONGEST_LINE = 500  # characters that are kept
MOST_ERRORS = 5000  # unlike ones; a game may log one in every frame
_STAMP = re.compile(r"\[ *(\d+\.\d+)\] ")
_ENDING = re.compile(r"\[ *(\d+\.\d+)\]! (?:stopped|exit status (-?\d+)( too soon)?)")
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_ERROR = re.compile(
    r"error|exception|fail|fatal|assert|crash|panic|traceback|missing|not found|no such|invalid"
    r"|can'?no?t\b|can't|could ?n[o']t|unable to|segmentation|out of memory",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"(?:\b(?:0x)?[0-9a-f]*\d[0-9a-f]*\b|\d+)", re.IGNORECASE)
_NUMBERS = re.compile(r"[-+ ]*#(?:[-+.,:e ]*#)*")


class Line(NamedTuple):
    """`time` is in seconds of the recording; an engine's own log doesn't give it."""

    time: float | None
    text: str


class Ending(NamedTuple):
    """`status` is None if the recorder stopped the game, and negative for a signal."""

    time: float
    status: int | None
    too_soon: bool = False

    def line(self) -> str:
        how = "stopped" if self.status is None else f"exit status {self.status}"
        return f"[{self.time:9.3f}]! {how}{' too soon' * self.too_soon}\n"


@dataclass(frozen=True)
class Log:
    """
    Attributes:
        errors: The first of each error line, by its pattern.
        recorded: `record` wrote it, so only a killed recorder leaves it without an `ending`.
    """

    errors: dict[str, Line]
    recorded: bool
    ending: Ending | None


def stamped(time: float, text: str) -> str:
    return f"[{time:9.3f}] {text}\n"


def pattern_of(text: str) -> str:
    """Without numbers and addresses, which differ from run to run."""
    return _NUMBERS.sub("#", _NUMBER.sub("#", " ".join(text.split())))


def log_path(recording: Path) -> Path:
    return recording.parent / f"{recording.name if recording.is_dir() else recording.stem}.log"


def read_log(recording: Path) -> Log | None:
    if not (path := log_path(recording)).is_file():
        return None
    errors, ending = dict[str, Line](), None
    with reading(path), path.open(encoding="utf-8-sig", errors="replace") as file:
        if "\0" in (first := file.readline(2**16)):
            raise PlaylensError(f"{path}: {NOT_UTF8}")
        if not (recorded := first.startswith(RECORD_HEADER)):
            file.seek(0)
        for line in iter(partial(file.readline, 2**16), ""):
            stamp = _STAMP.match(line) if recorded else None
            text = _COLOUR.sub("", line[stamp.end() if stamp else 0 :]).strip()[:LONGEST_LINE]
            if recorded and (end := _ENDING.match(line)):
                ending = Ending(float(end[1]), int(end[2]) if end[2] else None, bool(end[3]))
            elif len(errors) < MOST_ERRORS and _ERROR.search(text):
                errors.setdefault(pattern_of(text), Line(float(stamp[1]) if stamp else None, text))
    return Log(errors, recorded, ending)
