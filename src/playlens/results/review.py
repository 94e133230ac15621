"""What a person decided about one recording's result, or about a whole night's."""

import os
from pathlib import Path
from typing import Any, Literal

from playlens.base.errors import PlaylensError
from playlens.base.types import Region
from playlens.results.look import Look
from playlens.results.result import ModeSpan, Stretch
from playlens.results.stored import Frozen, parsed, validated


class Decision(Stretch):
    """A finding that was confirmed or dismissed. Release 0.1 kept only its times."""

    id: str = ""
    group: str = ""
    kind: str = ""
    reason: str = ""
    region: Region | None = None
    look: Look | None = None


class Correction(ModeSpan):
    """`analysis` stands for the result that was corrected, on which alone a report shows it."""

    analysis: str = ""

    @property
    def name(self) -> str:
        """As the pages' scripts make it."""
        return f"{self.analysis}{round(1000 * self.start):+}{round(1000 * self.end):+}"


class Review(Frozen):
    """Of one recording. `learn` takes its dismissed alarms, and `teach` its modes."""

    format: Literal[1] = 1
    source: str
    location: str
    sha256: str = ""
    reading: dict[str, Any] = {}
    dismissed: list[Decision] = []
    confirmed: list[Decision] = []
    modes: list[Correction] = []
    apart: list[str] = []  # the ids of findings that were split from their groups

    def places(self, review_file: Path) -> list[Path]:
        """Where a file of the recording's name is."""
        name = self.source.replace("\\", "/").rpartition("/")[2]
        places = [self.location, self.source, name and review_file.parent / name]
        # Unlike Path.exists, this takes any string, also one that is too long to be a path.
        if found := [Path(place) for place in places if os.path.exists(place)]:  # noqa: PTH110
            return list(dict.fromkeys(found))
        raise PlaylensError(f"{review_file}: its recording {name} is gone; put it beside this file")


class NightReview(Frozen):
    format: Literal[2] = 2
    recordings: list[Review]


def reviews_in(stored: object, path: Path) -> list[Review]:
    found = stored.get("format") if isinstance(stored, dict) else None
    if isinstance(found, int) and found > 1:
        return validated(stored, path, NightReview, "review").recordings
    return [validated(stored, path, Review, "review")]


def load_reviews(path: Path) -> list[Review]:
    """One for each recording that the file has decisions about."""
    return reviews_in(parsed(path, "review"), path)


def load_review(path: Path) -> Review:
    """A file that one recording's report saved."""
    return validated(parsed(path, "review"), path, Review, "review")
