"""What the rest of playlens asks of a model. Vectors are float32 rows of unit length."""

from collections.abc import Sequence
from typing import Protocol

from playlens.base.types import Array, Picture


class TextEncoder(Protocol):
    def encode_texts(self, texts: Sequence[str]) -> Array: ...


class Describer(Protocol):
    """A captioner, or a reader of on-screen text."""

    def describe(self, picture: Picture) -> str: ...
