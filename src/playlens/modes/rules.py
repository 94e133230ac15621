"""Decision rules: from example vectors and a new vector to a margin for each mode.

A mode holds where its margin is above zero. Margins are on a log-odds scale, so that evidence
can be added and smoothed. Examples come one array a class, with "no mode" last.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from playlens.base.types import Array, unit

Rule = Callable[[Array], Array]  # (items, dimensions) -> (items, classes)

NEVER = -20.0  # log-odds, for a mode that has no examples: no other evidence outweighs it
NEIGHBOURS = 7  # examples that vote: odd, and under the ten that a mode needs
INVERSE_PENALTY = 10  # logistic's C; unit vectors need more than scikit-learn's 1
HIDDEN_UNITS, DECAY = 64, 0.01  # the MLP's: small and penalised, for some hundred examples
LEAST_CHANCE = 1e-3  # keeps a margin finite, at about 7


def margins(scores: Array) -> Array:
    """Each class's lead over the best of the others."""
    ranked = np.sort(scores, axis=1)
    best, second = ranked[:, -1:], ranked[:, -2:-1]
    return np.maximum(scores - np.where(scores == best, second, best), NEVER)


def soft_nearest(examples: Sequence[Array], sharpness: float, weights: Sequence[Array]) -> Rule:
    """The default: between the nearest example and the nearest centre, which lets one mode have
    several faces (a boss fight, a dogfight) without trusting any single sentence."""

    def score(vectors: Array) -> Array:
        closeness = [
            np.exp(sharpness * (vectors @ rows.T - 1.0).astype(float)) for rows in examples
        ]
        mass = np.column_stack([c @ w for c, w in zip(closeness, weights, strict=True)])
        return np.asarray(np.log(mass + 1e-200))

    return score


def nearest_centre(examples: Sequence[Array], sharpness: float) -> Rule:
    centres = unit(np.array([rows.mean(axis=0) for rows in examples]))
    return lambda vectors: margins(sharpness * vectors @ centres.T)


def aegim(examples: Sequence[Array], sharpness: float, cosine: bool) -> Rule:
    """Fulda et al.: a mode holds if the vector is nearer its centre than the mean of the other
    modes' centres. The paper has no class for "no mode", so none is given here."""
    centres = np.array([rows.mean(axis=0) for rows in examples])
    others = (centres.sum(axis=0) - centres) / (len(centres) - 1)

    def distances(vectors: Array, points: Array) -> Array:
        if cosine:
            return np.asarray(1 - unit(vectors) @ unit(points).T)
        return np.asarray(np.linalg.norm(vectors[:, None] - points, axis=2))

    return lambda vectors: sharpness * (distances(vectors, others) - distances(vectors, centres))


def logistic(rows: Array, labels: Array, inverse_penalty: float) -> Any:
    """`inverse_penalty` is scikit-learn's C, which 1.10 deprecates. Row weights do the same."""
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(class_weight="balanced", max_iter=1000)
    return model.fit(rows, labels, sample_weight=np.full(len(rows), inverse_penalty))


def learned(examples: Sequence[Array], kind: str) -> Rule:
    """The paper's future work: "knn", "logistic" or "mlp" over the same examples."""
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.neural_network import MLPClassifier

    rows = np.concatenate(examples)
    labels = np.repeat(np.arange(len(examples)), [len(part) for part in examples])
    models: dict[str, Any] = {
        "knn": KNeighborsClassifier(min(NEIGHBOURS, len(rows)), weights="distance"),
        "mlp": MLPClassifier([HIDDEN_UNITS], alpha=DECAY, max_iter=1000, random_state=0),
    }
    model = (
        logistic(rows, labels, INVERSE_PENALTY)
        if kind == "logistic"
        else models[kind].fit(rows, labels)
    )
    return lambda vectors: margins(np.log(model.predict_proba(vectors) + LEAST_CHANCE))


def constant(modes: Sequence[str]) -> Array:
    """The paper's second baseline: always explore, or the first mode of a set without it."""
    chosen = "explore" if "explore" in modes else modes[0]
    return np.array([1.0 if mode == chosen else -1.0 for mode in modes])


def keywords(examples: Sequence[Sequence[str]], texts: Sequence[str]) -> Array:
    """The paper's first baseline: a mode holds if the text has any word of its examples.

    The paper doesn't say which words count; all but English stop words do here.
    """
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    def words(text: str) -> set[str]:
        return set(re.findall(r"\w{2,}", text.lower())) - set(ENGLISH_STOP_WORDS)

    vocabularies = [words(" ".join(own)) for own in examples]
    return np.array(
        [[len(words(text) & vocabulary) - 0.5 for vocabulary in vocabularies] for text in texts]
    )
