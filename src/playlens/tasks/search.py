"""`search`: moments in analysed recordings, by a phrase, an example image or words on screen."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from playlens.base import progress
from playlens.base.arrays import Arrays
from playlens.base.errors import PlaylensError
from playlens.base.files import prepare_file, write_file
from playlens.base.types import LARGE_PIXELS, MEDIUM_PIXELS, WHOLE_FRAME, Array, PathLike, Picture
from playlens.footage.contents import content_digest
from playlens.footage.images import jpeg_of, read_image, shrink
from playlens.footage.listing import IMAGE_SUFFIXES
from playlens.footage.options import ReadOptions
from playlens.footage.reader import Reader
from playlens.modes import matching
from playlens.perception import image_encoders
from playlens.perception.describers import ScreenReader
from playlens.perception.loading import Models
from playlens.perception.protocols import ImageEncoder
from playlens.pipeline.evidence import Footage
from playlens.pipeline.mode_stage import BATCH
from playlens.reporting.pages import SheetStill, contact_sheet, is_contact_sheet
from playlens.results.result import Result, require_results
from playlens.results.stored import PREVIEW_FILE, VECTORS_FILE

ROUNDED = 0.001  # seconds
NOTE_LENGTH = 200  # characters of a screen's text under its still


@dataclass(frozen=True)
class Hit:
    """`time` is the best moment of a stretch, whose first and last samples are `start` and `end`.

    `text` is what was read on the screen, in a search for words. A `doubtful` hit is only among
    the nearest: it doesn't stand out as a match would.
    """

    source: str
    time: float
    score: float
    start: float = 0.0
    end: float = 0.0
    text: str = ""
    doubtful: bool = False


def search(
    query: str | PathLike,
    results: PathLike = "playlens-out",
    *,
    top: int = 10,
    words: bool = False,
    weak: bool = False,
    sheet: PathLike | None = None,
    models: Models | None = None,
) -> list[Hit]:
    """The nearest distinct moments, matches first, from what `analyze` stored in `results`.

    Args:
        query: A phrase, or the path of an image.
        words: Find the phrase written on the screen. It needs the recordings, and the `ocr` extra.
        weak: With `words`, also give the nearest spellings that don't match.
        sheet: Where to write a page with a still of each hit.
        models: Needed only if the image model is no longer where `analyze` found it.
    """
    if not str(query).strip() or top < 1:
        raise PlaylensError("give some words or an image to search for, and --top of 1 or more")
    is_image = not isinstance(query, str) or Path(query).suffix.lower() in IMAGE_SUFFIXES
    example = shrink(read_image(Path(query)), MEDIUM_PIXELS) if is_image and not words else None
    stored = {f: r for f, r in require_results(results).items() if (f / VECTORS_FILE).exists()}
    if not stored:
        raise PlaylensError(
            f"{results}: has no stored embeddings; analyse again without --no-modes"
        )
    if sheet:
        prepare_file(Path(sheet), "a contact sheet", is_contact_sheet)
    screen, found = ScreenReader() if words else None, []
    for folder, result in stored.items():
        seen = _embeddings(folder)
        times, rows, texts = seen["times"], seen["rows"], [""] * len(seen["vectors"])
        if screen:
            pictures = _pictures(result, times[np.unique(rows, return_index=True)[1]], LARGE_PIXELS)
            texts = [screen.describe(picture) for picture in pictures]
            matches = matching.by_words(str(query), texts)
        else:
            encoder = _encoder(folder, result, models)
            vectors = _without_estimates(seen, folder, result, encoder).astype(np.float32)
            matches = _by_look(str(query), example, vectors, encoder)
        scores, holds = matches.scores[rows], matches.holds[rows]
        for best, *edges in islice(matching.merged(times, scores, holds, weak or not words), top):
            time, start, end = times[[best, *edges]].round(3).tolist()
            score = round(float(scores[best]), 4)
            hit = Hit(result.source, time, score, start, end, texts[rows[best]], not holds[best])
            found.append((hit, folder))
    found = sorted(found, key=lambda pair: (pair[0].doubtful, -pair[0].score))[:top]
    if sheet:
        stills = [_still(hit, folder, stored[folder]) for hit, folder in found]
        write_file(Path(sheet), contact_sheet(str(query), stills))
    return [hit for hit, _ in found]


def _embeddings(folder: Path) -> Arrays:
    try:
        return safetensors.numpy.load_file(folder / VECTORS_FILE)
    except (SafetensorError, OSError) as error:
        raise PlaylensError(
            f"{folder / VECTORS_FILE}: is damaged; delete its folder and analyse again"
        ) from error


def _without_estimates(seen: Arrays, folder: Path, result: Result, encoder: ImageEncoder) -> Array:
    """Estimates are good for the taught modes alone, so the first search encodes those pictures."""
    if not (rows := np.flatnonzero(seen.get("estimated", []))).size:
        return seen["vectors"]
    source = Path(result.location)
    if has_source := source.exists() and content_digest(source) == result.sha256:
        reader = Reader(source, ReadOptions(**result.settings["reading"]))
        footage = Footage(reader, reader.area)
    else:
        footage = Footage.of_preview(folder / PREVIEW_FILE, WHOLE_FRAME, result.start)
    times = seen["times"][np.unique(seen["rows"], return_index=True)[1]][rows]
    frames = footage.frames_at(times.tolist(), "Encoding for search")
    for batch in np.split(rows, range(BATCH, len(rows), BATCH)):
        pictures = [frame.picture(MEDIUM_PIXELS) for _, frame in islice(frames, len(batch))]
        seen["vectors"][batch] = encoder.encode_pictures(pictures, remember=True)
    if has_source:
        seen["estimated"][:] = False
        with suppress(PlaylensError):  # a results folder may be read-only
            write_file(folder / VECTORS_FILE, safetensors.numpy.save(seen, {"format": "1"}))
    return seen["vectors"]


def _encoder(folder: Path, result: Result, models: Models | None) -> ImageEncoder:
    used = result.settings["modes"]["image_model"]
    encoder = image_encoders.image_encoder(models.image if models else used["name"])
    if not image_encoders.made_by(encoder, used["name"], used["weights"]):
        raise PlaylensError(
            f"{folder}: was analysed with other weights of {used['name']}; analyse it again"
        )
    return encoder


def _by_look(
    phrase: str, example: Picture | None, vectors: Array, encoder: ImageEncoder
) -> matching.Matches:
    typical = encoder.typical_frame()
    if example is None:
        return matching.by_phrase(phrase, vectors, encoder.encode_texts, typical)
    [wanted] = encoder.encode_pictures([example], remember=True)
    return matching.by_example(wanted, vectors, typical)


def _pictures(result: Result, times: Array, pixels: int) -> Iterator[Picture]:
    if not Path(result.location).exists():
        raise PlaylensError(f"{result.location}: is gone, and its words with it; put it back")
    reader = Reader(Path(result.location), ReadOptions(**result.settings.get("reading", {})))
    return _at(reader, times.tolist(), pixels)


def _at(reader: Reader, times: Sequence[float], pixels: int) -> Iterator[Picture]:
    for time in progress.track(times, f"Reading {reader.path.name}"):
        # A hit's time is rounded, and may fall just short of its frame's.
        if not (frame := next(reader.between(time + ROUNDED, time + 2 * ROUNDED), None)):
            raise PlaylensError(f"{reader.path}: is shorter than it was; analyse it again")
        yield frame.picture(pixels)


def _still(hit: Hit, folder: Path, result: Result) -> SheetStill:
    """From the recording, or from the report's preview if the recording is gone."""
    footage, time = Path(result.location), hit.time
    if footage.exists():
        pictures = _pictures(result, np.array([time]), MEDIUM_PIXELS)
    else:
        footage, time = folder / PREVIEW_FILE, max(time - result.start, 0)
        pictures = _at(Reader(footage, ReadOptions()), [time], MEDIUM_PIXELS)
    jpeg = jpeg_of(next(pictures))
    note = "doubtful: " * hit.doubtful + (hit.text[:NOTE_LENGTH] or f"score {hit.score:.3f}")
    address = f"{footage.resolve().as_uri()}#t={time:.1f}"
    return SheetStill(jpeg, address, hit.source, hit.start, hit.end, note)
