"""The files in an output folder, and what every stored JSON file has in common."""

import json
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from playlens.base.errors import PlaylensError, first_problem
from playlens.base.files import check_format, read_text

INDEX_FILE = "index.html"
JUNIT_FILE = "junit.xml"
SUMMARY_FILE = "summary.json"
LAST_SUMMARY_FILE = ".summary.last.json"  # the same, until the next run has room to write its own
UNVISITED_FILE = "playlens-unvisited.jpg"
MAP_FILE, PLACES_FILE = "map.html", "places.csv"
DECISIONS_FILE = "decisions.json"  # the review that `open` keeps
STYLE_FILE = "playlens.css"  # in each recording's folder too

RESULT_FILE = "result.json"
REPORT_FILE = "report.html"
PREVIEW_FILE = "preview.mp4"
PLAYBACK_FILE = "playback.json"
LOOKS_FILE = "looks.json"
VIEWS_FILE = "views.safetensors"
VECTORS_FILE = "embeddings.safetensors"


def evidence_files(rank: int) -> dict[str, str]:
    """Of the anomaly with this rank; the worst is 1."""
    return {
        "clip": f"anomaly-{rank}.mp4",
        "still": f"anomaly-{rank}.jpg",
        "normal": f"anomaly-{rank}-normal.jpg",
        "baseline": f"anomaly-{rank}-baseline.jpg",
        "recording": f"anomaly-{rank}-recording.jpg",
        "heat": f"anomaly-{rank}-heat.jpg",
        "both": f"anomaly-{rank}-both.mp4",
    }


Stored = TypeVar("Stored", bound=BaseModel)


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Damaged(PlaylensError):
    """The file is not what it should be, as against unreadable or from a newer playlens."""


def load(path: Path, kind: type[Stored]) -> Stored:
    what = kind.__name__.lower()
    return validated(parsed(path, what), path, kind, what)


def parsed(path: Path, what: str) -> object:
    text = read_text(path)
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Damaged(f"{path}: is not a playlens {what} (not JSON); make it again") from error


def validated(stored: object, path: Path, kind: type[Stored], what: str) -> Stored:
    found = stored.get("format") if isinstance(stored, dict) else None
    check_format(path, found, kind.model_fields["format"].default)
    try:
        return kind.model_validate(stored)
    except (ValidationError, RecursionError) as error:
        cause = first_problem(error) if isinstance(error, ValidationError) else "nested too deeply"
        raise Damaged(f"{path}: is not a playlens {what} ({cause}); make it again") from error


def as_json(stored: BaseModel) -> str:
    return json.dumps(stored.model_dump(), indent=1) + "\n"
