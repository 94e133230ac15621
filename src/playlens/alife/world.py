"""A seeded world, and the true state of each of its steps."""

from typing import Any

import numpy as np

from playlens.alife import rules
from playlens.alife.parameters import Parameters
from playlens.base.types import Array

FIRST_LABELLED_STEP = 200
FEWEST_RABBITS = 20
FOLLOWER_SHARE = 1 / 3  # so that a few followers among no leaders are not a state
FIRST_AGES = 20
STATES = ("leaders", "followers", "random")


class World:
    """With `random_share`, each rabbit moves at random with that probability, drawn at birth."""

    def __init__(self, parameters: Parameters, seed: int, random_share: float = 0.0) -> None:
        self._rng = rng = np.random.default_rng(seed)
        size, both = parameters.size, (parameters.rabbit, parameters.wolf)
        values: dict[str, Any] = parameters.model_dump() | {"random_share": float(random_share)}
        values |= {name: tuple(getattr(kind, name) for kind in both) for name in values["rabbit"]}
        self._laws = rules.Laws(*(values[name] for name in rules.Laws._fields))
        self.grass = rng.random((size, size))
        self.animals = np.zeros((2, size, size, len(rules.TRAITS)))
        for cells, kind, share in zip(self.animals, both, (random_share, 0), strict=True):
            genes = rng.normal(kind.weights, parameters.gene_spread, (kind.count, 3)).clip(-1, 1)
            energy, ages = (
                np.full(kind.count, kind.energy),
                rng.integers(FIRST_AGES, size=kind.count),
            )
            homes = np.divmod(rng.choice(size**2, kind.count, replace=False), size)
            cells[homes] = np.column_stack([energy, ages, genes, rng.random(kind.count) < share])

    def advance(self, steps: int) -> tuple[Array, Array]:
        """Scenes and census rows, as `rules.advance` gives them; fewer if a species dies out."""
        scenes, census = rules.advance(self.grass, self.animals, self._laws, self._rng, steps)
        return scenes, census

    @property
    def extinct(self) -> str | None:
        alive = self.animals[..., rules.ENERGY].any(axis=(1, 2))
        return None if alive.all() else ("rabbits", "wolves")[int(alive.argmin())]


def states(census: Array) -> Array:
    """One of STATES, or "", for each step of a run."""
    rabbits, wolves, leaders, followers, random = census.T[:5]
    settled = (
        (np.arange(len(census)) >= FIRST_LABELLED_STEP) & (rabbits >= FEWEST_RABBITS) & (wolves > 0)
    )
    # A population that is a third random is not normal, so it is neither of the evolved states.
    evolved = settled & (random == 0)
    conditions = [
        evolved & (leaders >= 2 * followers) & (leaders > 0),
        evolved & (followers >= 2 * leaders) & (followers >= FOLLOWER_SHARE * rabbits),
        settled & (2 * random >= rabbits),
    ]
    return np.select(conditions, STATES, "")
