"""The typed result of an analysis."""

import hashlib
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from playlens.base.errors import PlaylensError, collecting
from playlens.base.types import PathLike, Region
from playlens.results.migrations import migrate_result
from playlens.results.stored import RESULT_FILE, Frozen, load


def anomaly_id(content: str, kind: str, start: float, end: float) -> str:
    """The same whenever the same footage, wherever it lies, gives the same anomaly."""
    return hashlib.sha256(
        ascii((content, kind, f"{start:.1f}", f"{end:.1f}")).encode()
    ).hexdigest()[:8]


RESULT_START = b'{\n "format": 1,\n "source": '


class _Input(Frozen):
    path: str = ""
    sha256: str = ""


class _Reading(Frozen):
    start: float = Field(default=0, ge=0)
    end: float | None = None


class _Modes(Frozen):
    names: list[str] = []


class _Settings(Frozen):
    """The parts of a result's settings that playlens reads back."""

    input: _Input = _Input()
    reading: _Reading = _Reading()
    modes: _Modes | None = None
    anomalies: dict[str, str | float | None] = {}


class Stretch(Frozen):
    """Seconds from the recording's first frame."""

    start: float = Field(ge=0)
    end: float

    @model_validator(mode="after")
    def _runs_forwards(self) -> Self:
        if self.end < self.start:
            raise ValueError("the end is before the start")
        return self


class ModeSpan(Stretch):
    """`score` is from 0 to 1."""

    mode: str
    score: float = 1.0


class Anomaly(Stretch):
    """A fault that was found.

    Attributes:
        score: In thresholds: an alarm starts at 1.
        kind: A stable word for scripts, such as "frozen"; the reason's wording may change.
        peak: The second at which it is plainest.
        id: The same whenever the same footage gives this anomaly again.
        track: Times, each with its left, top, right and bottom then. `region` is that at `peak`.
        log: The new error lines of the game's log to which this is the nearest finding in time.
    """

    score: float
    reason: str
    region: Region | None
    kind: str
    peak: float
    id: str
    track: list[tuple[float, float, float, float, float]] = []
    log: list[str] = []

    @model_validator(mode="after")
    def _has_a_track(self) -> Self:
        if self.region and not self.track:
            self.track.append((self.peak, *self.region))
        return self


class Result(Frozen):
    """What `result.json` holds. `anomalies` is worst first, and None if nothing was checked."""

    format: Literal[1] = 1
    source: str
    duration: float = Field(ge=0)
    complete: bool
    warnings: list[str]
    modes: list[ModeSpan]
    anomalies: list[Anomaly] | None
    settings: dict[str, Any]
    stuck: list[Stretch] = []  # long stretches that keep returning to the same views
    log: list[str] = []  # the new error lines that have no time, or no finding to go on

    @model_validator(mode="before")
    @classmethod
    def _from_any_release(cls, stored: Any) -> Any:
        return migrate_result(stored, anomaly_id)

    @field_validator("settings")
    @classmethod
    def _readable(cls, settings: dict[str, Any]) -> dict[str, Any]:
        _Settings.model_validate(settings)
        return settings

    @property
    def mode_names(self) -> list[str]:
        """Every mode that was looked for, found or not."""
        listed = (self.settings.get("modes") or {}).get("names", [])
        return list(dict.fromkeys([*listed, *(span.mode for span in self.modes)]))

    @property
    def start(self) -> float:
        return float(self.settings.get("reading", {}).get("start", 0))

    @property
    def seconds(self) -> float:
        """How much footage was analysed."""
        return max(self.duration - self.start, 1e-3)

    @property
    def is_excerpt(self) -> bool:
        """Whether `--start` or `--end` left some of the recording out."""
        end = self.settings.get("reading", {}).get("end")
        return self.start > 0 or (end is not None and self.duration >= float(end) - 1e-3)

    @property
    def sha256(self) -> str:
        """Of the recording; empty for live input."""
        return str(self.settings.get("input", {}).get("sha256", ""))

    @property
    def location(self) -> str:
        """The recording's absolute path, when it was analysed."""
        return str(self.settings.get("input", {}).get("path", self.source))


def load_result(path: PathLike) -> Result:
    """Open a `result.json`, or the folder that holds one."""
    path = Path(path)
    return load(path / RESULT_FILE if path.is_dir() else path, Result)


def results_in(folder: Path, failures: list[str]) -> dict[Path, Result]:
    """By their folders: those in the output of `analyze`, or the one in a recording's folder."""
    found = {}
    for path in sorted([*folder.glob(RESULT_FILE), *folder.glob(f"[!.]*/{RESULT_FILE}")]):
        with collecting(failures):
            found[path.parent] = load_result(path)
    return found


def require_results(folder: PathLike) -> dict[Path, Result]:
    failures: list[str] = []
    found = results_in(Path(folder), failures)
    if failures or not found:
        missing = f"{folder}: holds no results; give the folder that `playlens analyze` wrote"
        raise PlaylensError(failures[0] if failures else missing)
    return found
