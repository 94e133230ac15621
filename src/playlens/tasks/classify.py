"""`classify`: the modes of still images and of texts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from playlens.base import progress
from playlens.base.errors import PlaylensError, collecting
from playlens.base.types import PathLike, Paths, Picture, as_paths
from playlens.footage.images import read_image, shrink
from playlens.labels.labelled import Item, read_items
from playlens.modes.methods import DEFAULT_METHOD
from playlens.modes.modeset import load_modes
from playlens.perception.loading import Models
from playlens.pipeline.mode_model import MAX_TEXT_LENGTH, Answer, Encoding, ModeModel

BATCH = 8


@dataclass(frozen=True)
class Classified:
    """An answer for each item, in order; `failures` has a line for each that couldn't be read."""

    answers: list[Answer]
    failures: list[str]


def classify(
    inputs: Paths = (),
    *,
    text: str | Iterable[str] = (),
    modes: PathLike | None = None,
    method: str = DEFAULT_METHOD,
    models: Models | None = None,
) -> Classified:
    """Judge images, folders of them, `.txt` files (a text a line), tables with a `text` column,
    and then each `text`. To ask again and again, keep a `Classifier`."""
    paths, texts = as_paths(inputs), [text] if isinstance(text, str) else list(text)
    if not paths and not texts:
        raise PlaylensError("nothing to classify; give images, text files or --text")
    mode_model = ModeModel(load_modes(modes), method, models)
    items: list[Item] = []
    failures: list[str] = []
    for path in paths:
        with collecting(failures):
            items += read_items(path)
    items, encodings = encode_items(mode_model, items + [Item(t, t) for t in texts], failures)
    return Classified(mode_model.answers(encodings, [item.source for item in items]), failures)


def encode_items(
    mode_model: ModeModel, items: Sequence[Item], failures: list[str]
) -> tuple[list[Item], list[Encoding]]:
    """The items that could be read, and what the models made of each."""
    supplied = mode_model.method.route == "supplied"
    encodings: dict[int, Encoding] = {}
    images = []
    for index, item in enumerate(items):
        if len(item.text) > MAX_TEXT_LENGTH:
            failures.append(
                f"{item.source[:200]}: over {MAX_TEXT_LENGTH} characters; split the text"
            )
        elif item.image and not supplied:
            images.append((index, item.image))
        elif item.image and not item.text:
            failures.append(
                f"{item.image}: has no caption; put it in {item.image.stem}.txt beside it"
            )
        else:
            encodings[index] = Encoding(given=item.text)
    batches = [images[first : first + BATCH] for first in range(0, len(images), BATCH)]
    for batch in progress.track(batches, "Looking at images"):
        pictures: dict[int, Picture] = {}
        for index, path in batch:
            with collecting(failures):
                pictures[index] = shrink(read_image(path), mode_model.pixels)
        if pictures:
            # A still has no neighbours in time to even out the integers' rounding.
            seen = mode_model.encode(list(pictures.values()), remember=True, exact=True)
            encodings |= zip(pictures, seen, strict=True)
    return [items[i] for i in sorted(encodings)], [encodings[i] for i in sorted(encodings)]
