"""A review's recordings: the very files that were reviewed, read as they were then."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from playlens.base.errors import PlaylensError, collecting, first_line
from playlens.base.types import Span
from playlens.footage.discovery import content_digest
from playlens.footage.options import ReadOptions
from playlens.labels.timelines import LabelledVideo
from playlens.results.review import Review, load_reviews


@dataclass(frozen=True)
class Reviewed:
    review: Review
    recording: Path
    reading: ReadOptions


def reviewed(review: Review, path: Path) -> Reviewed:
    places = review.places(path)
    same = (own for own in places if not review.sha256 or content_digest(own) == review.sha256)
    if (recording := next(same, None)) is None:
        raise PlaylensError(
            f"{path}: {places[0]} is not the recording that was reviewed, as its content differs; "
            "put that one beside this file, or review the new one"
        )
    try:
        return Reviewed(review, recording, ReadOptions(**review.reading))
    except (TypeError, PlaylensError) as error:
        raise PlaylensError(
            f"{path}: its `reading` is damaged ({first_line(error)}); save the review again"
        ) from error


def all_reviewed(
    path: Path, wanted: Callable[[Review], Sequence[object]], failures: list[str]
) -> list[Reviewed]:
    """Of a night's recordings, only those with `wanted` decisions need still be there."""
    reviews, found = load_reviews(path), []
    for review in reviews:
        if wanted(review) or len(reviews) == 1:
            with collecting(failures):
                found.append(reviewed(review, path))
    return found


def corrected_videos(path: Path, failures: list[str]) -> list[LabelledVideo]:
    return [
        LabelledVideo(
            own.recording, [Span(s.start, s.end, s.mode) for s in own.review.modes], own.reading
        )
        for own in all_reviewed(path, lambda review: review.modes, failures)
    ]
