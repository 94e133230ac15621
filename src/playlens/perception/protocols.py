"""What the rest of playlens asks of a model. Vectors are float32 rows of unit length."""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

import numpy as np

from playlens.base import cache
from playlens.base.types import Array, Picture

Item = TypeVar("Item")


class TextEncoder(Protocol):
    def encode_texts(self, texts: Sequence[str]) -> Array: ...


class ImageEncoder(TextEncoder, Protocol):
    """Puts pictures, and texts that describe them, in one space."""

    def encode_pictures(self, pictures: Sequence[Picture]) -> Array: ...


class Describer(Protocol):
    """A captioner, a tagger or a reader of on-screen text."""

    def describe(self, picture: Picture) -> str: ...


def cached_vectors(texts: Sequence[str], model: str, encode: Callable[[list[str]], Array]) -> Array:
    def compute(missing: list[str]) -> list[bytes]:
        return [row.astype(np.float32).tobytes() for row in encode(missing)]

    names = [cache.key("text vector", model, text) for text in texts]
    return np.stack([np.frombuffer(row, np.float32) for row in cache.each(texts, names, compute)])


def cached_description(picture: Picture, model: str, describe: Callable[[Picture], str]) -> str:
    name = cache.key("description", model, picture.shape, picture.tobytes())
    return cache.each([picture], [name], lambda _: [describe(picture).encode()])[0].decode()
