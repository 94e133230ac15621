"""Comparing pictures with phrases, so that what a frame is about outweighs how it is drawn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from playlens.base.types import Array, unit
from playlens.modes import rules

Encode = Callable[[Sequence[str]], Array]

TEMPLATE = "video game screenshot of {}"
# For each share of the styles' variance: a direction with 1% keeps a third of its length. Chosen
# on the benchmark's screenshots.
STYLE_DAMPING = 700
# None of these says what the player faces, so the directions in which they differ are damped.
STYLES = (
    "pixel art", "8-bit retro graphics", "realistic 3d graphics", "cartoon style", "anime style",
    "dark colours", "bright colours", "minimalist flat graphics",
    "a nintendo 3ds with two screens", "a mobile phone", "a playstation", "a pc indie game",
    "science fiction", "medieval fantasy", "a modern city", "outer space", "horror",
    "the wild west", "a japanese rpg", "a shooter", "a platformer", "a strategy game",
    "a simulation", "low poly graphics", "hand drawn art", "monochrome game boy graphics",
    "neon graphics", "cute animals", "isometric view", "top-down view", "side view",
    "blue colours", "green colours", "purple colours", "red colours", "doom", "minecraft",
    "pokemon", "mario", "zelda",
)  # fmt: skip


@dataclass(frozen=True)
class Space:
    """Centres vectors, shrinks them along some directions, and gives them unit length again."""

    centre: Array
    directions: Array  # orthonormal rows
    shrinkage: Array  # for each direction, from 0 (kept) to 1 (removed)

    def __call__(self, vectors: Array) -> Array:
        moved = vectors - self.centre
        return unit(moved - (moved @ self.directions.T * self.shrinkage) @ self.directions)

    @staticmethod
    def around(centre: Array, styles: Array | None = None) -> "Space":
        if styles is None:
            return Space(centre, np.zeros((0, len(centre))), np.zeros(0))
        _, strengths, directions = np.linalg.svd(styles - styles.mean(axis=0), full_matrices=False)
        shares = strengths**2 / max((strengths**2).sum(), 1e-12)
        return Space(centre, directions, 1 - 1 / np.sqrt(1 + STYLE_DAMPING * shares))


def wordings(phrases: Sequence[str]) -> list[str]:
    return [*phrases, *(TEMPLATE.format(phrase) for phrase in [*phrases, *STYLES])]


def encode_looks(phrases: Sequence[str], encode: Encode) -> tuple[Array, Array]:
    """Vectors of the phrases and of the styles, asked for together so that the model loads once."""
    plain, in_template, styles = np.split(
        encode(wordings(phrases)), [len(phrases), 2 * len(phrases)]
    )
    return unit(plain + in_template), styles


@dataclass(frozen=True)
class ZeroShot:
    """What a mode set's phrases alone say of a picture."""

    classes: list[str]  # the modes, then "no mode"
    examples: list[tuple[str, str]]  # the class and the phrase of each of `vectors`
    vectors: Array
    space: Space  # that pictures are moved into
    rule: rules.Rule

    def scores(self, vectors: Array) -> Array:
        """Log-probabilities but for a constant, (pictures, classes)."""
        return self.rule(self.space(vectors))

    def margins(self, vectors: Array) -> Array:
        """(pictures, modes)."""
        return rules.margins(self.scores(vectors))[:, :-1]

    @property
    def described(self) -> list[bool]:
        """For each class, whether it has phrases."""
        return [any(own == name for own, _ in self.examples) for name in self.classes]
