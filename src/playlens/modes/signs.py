"""What tells a game's modes apart in every place: spots of the screen, fixed lines, and words."""

import itertools
import re
from collections.abc import Mapping, Sequence

import numpy as np
from scipy import ndimage
from scipy.cluster.hierarchy import fclusterdata
from scipy.special import log_softmax

from playlens.base.types import Array, Region, unit
from playlens.modes.pictures import SPOT_GRID

SAME_PLACE = 0.16  # of a sketch's length; two rooms of one level mostly lie within it
SPOTS = 12  # cells for each pair of modes
LEAST_VARIANCE = 0.01  # of a likeness; a few places understate it
CHUNK = 64  # pictures that are compared at once
SHOWN = 0.25  # of the heaviest cell's weight, from which a cell counts as part of a spot

# A fixed line is one that four fifths of a mode's pictures show at this strength.
FIXED_QUANTILE, FIXED_STRENGTH, FEWEST_LINES = 0.2, 40, 6
FADED = 0.6  # of that strength, under which it is missing
WORDS_SAY = 2.0  # log-odds; a screen that is surer than this is not worth a second's reading
FEWEST_WORDS = 2  # one may be a foe's name


def places_of(sketches: Array, stretches: Array, targets: Array) -> Array:
    """A number for each example. Stretches in like scenery share one, whatever their modes.

    An outcome that was all taught in one place, as a shop is, keeps its stretches apart.
    """
    _, owners = np.unique(stretches, return_inverse=True)
    if not owners.max() or not sketches.any(axis=1).all():
        return owners
    means = np.array([sketches[owners == own].mean(axis=0) for own in range(owners.max() + 1)])
    means /= np.linalg.norm(means, axis=1).mean()
    places = fclusterdata(means, SAME_PLACE, "distance", method="average")[owners]
    alone = [own for own in np.unique(targets) if len(set(places[targets == own])) == 1]
    return np.where(np.isin(targets, alone), places.max() + 1 + owners, places)


class Spots:
    """Each cell is a nearest-neighbour classifier. Those that hold in other places get a say.

    Scenery tells the taught fights from the taught walks too, but not once their own place is out.

    Args:
        cells: Of the examples, (examples, cells, dimensions).
        marks: For some outcomes, where the designer says that their sign is.

    Attributes:
        outcomes: Those that were taught in two places, or marked.
    """

    def __init__(
        self, cells: Array, targets: Array, places: Array, marks: Mapping[int, Region]
    ) -> None:
        self._cells, self._targets = unit(cells).transpose(1, 2, 0), targets
        spread = [own for own in np.unique(targets) if len(set(places[targets == own])) > 1]
        self.outcomes = np.unique(targets) if marks else np.array(spread, int)
        self._pairs: dict[tuple[int, ...], tuple[Array, float]] = {}
        if len(self.outcomes) < 2:
            return
        own_place = (places[:, None] == places) & np.isin(targets, spread)[:, None]
        likeness = self._likeness(cells, own_place | np.eye(len(cells), dtype=bool))
        for pair in itertools.combinations(range(len(self.outcomes)), 2):
            outcomes = self.outcomes[list(pair)].tolist()
            marked = np.zeros(SPOT_GRID[::-1], bool)
            for region in filter(None, map(marks.get, outcomes)):
                marked[region.pixels(*SPOT_GRID)] = True
            lead = likeness[..., pair[0]] - likeness[..., pair[1]]
            first, second = (lead[targets == own] for own in outcomes)
            self._pairs[pair] = _discriminant(first, second, marked.ravel() | ~marked.any())

    def _likeness(self, cells: Array, hidden: Array | None = None) -> Array:
        """To the nearest example of each outcome: (pictures, cells, outcomes)."""
        found = []
        for rows in np.split(np.arange(len(cells)), range(CHUNK, len(cells), CHUNK)):
            cosines = unit(cells[rows]).transpose(1, 0, 2) @ self._cells
            cosines = cosines if hidden is None else cosines * ~hidden[rows]
            found.append([cosines[..., self._targets == own].max(axis=2) for own in self.outcomes])
        return np.concatenate(found, axis=2).T

    def evidence(self, cells: Array) -> Array:
        """Log-probabilities, (pictures, outcomes)."""
        likeness = self._likeness(cells)
        against = np.ones((len(cells), len(self.outcomes)))
        for (first, second), (weights, middle) in self._pairs.items():
            lead = ((likeness[..., first] - likeness[..., second]) @ weights - middle).clip(-20, 20)
            against[:, [first, second]] += np.exp(np.column_stack([-lead, lead]))
        return np.asarray(log_softmax(-np.log(against), axis=1))

    def regions(self, outcome: int, rival: int) -> list[Region]:
        """Where the two are told apart, the heaviest first."""
        pair = tuple(np.flatnonzero(np.isin(self.outcomes, [outcome, rival])).tolist())
        weights = self._pairs.get(pair, (np.zeros(np.prod(SPOT_GRID)), 0))[0]
        weights = weights.reshape(SPOT_GRID[::-1])
        patches, count = ndimage.label(weights > SHOWN * weights.max(), np.ones((3, 3)))
        order = np.argsort(-ndimage.sum(weights, patches, np.arange(count) + 1))
        return [Region.around(patches == own + 1) for own in order]


def _discriminant(first: Array, second: Array, allowed: Array) -> tuple[Array, float]:
    """Weights of the cells, and an offset, that give log-odds for the first of two samples."""

    def variance(one: Array, other: Array) -> Array:
        return np.asarray((one.var(axis=0) + other.var(axis=0)) / 2 + LEAST_VARIANCE)

    deviation = np.sqrt(variance(first, second))
    separation = allowed * (first.mean(axis=0) - second.mean(axis=0)).clip(0) / deviation
    weights = separation**4 / deviation
    weights[np.argsort(-separation)[SPOTS:]] = 0
    weights /= max(weights.sum(), 1e-12)
    one, other = first @ weights, second @ weights
    slope = (one.mean() - other.mean()) / variance(one, other)
    return slope * weights, float(slope * (one.mean() + other.mean()) / 2)


def missing_lines(examples: Array, lines: Array) -> Array:
    """The share of the examples' fixed lines, a HUD's or a panel's, that each picture lacks."""
    usual = np.quantile(examples, FIXED_QUANTILE, axis=0)
    if (fixed := usual > FIXED_STRENGTH).sum() < FEWEST_LINES:
        return np.zeros(len(lines))
    return np.asarray((lines[:, fixed] < FADED * usual[fixed]).mean(axis=1))


def words_in(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]{3,}", text.casefold()))


def telling_words(own: Sequence[str], others: Sequence[str]) -> list[str]:
    """Those on each of a mode's screens, and on none of the screens that look like them."""
    words = set.intersection(*map(words_in, own)) - words_in(" ".join(others))
    return sorted(words) if len(words) >= FEWEST_WORDS else []


def with_words(margins: Array, text: str, telling: Mapping[int, Sequence[str]]) -> Array:
    """One picture's margins. Half of its words confirm a mode in doubt, and too few rule it out."""
    margins = margins.copy()
    for mode, words in telling.items() if text else ():
        if abs(margins[mode]) < WORDS_SAY:
            found = len(words_in(text).intersection(words))
            if 2 * found >= len(words):
                margins = np.minimum(margins, -WORDS_SAY)
                margins[mode] = WORDS_SAY
            elif found < FEWEST_WORDS:  # with more, it may be another page of the same shop
                margins[mode] = -WORDS_SAY
    return margins
