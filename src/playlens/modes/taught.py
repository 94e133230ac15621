"""Taught pictures on top of the sentences: trusted where they apply, and only there."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import softmax

from playlens.base.types import Array
from playlens.modes.rules import NEVER

# Cosine distances between SigLIP vectors: other levels of a game lie within about 0.1 of its
# examples, and other games beyond 0.2.
SAME_GAME, OTHER_GAME = 0.12, 0.22
SAME_SCENE = 0.025, 0.06  # the range allowed for the examples' own spacing
LEAST_TRUST = 0.3


class TaughtHead:
    """A logistic model in which each combination of modes that was labelled is a class.

    Args:
        vectors: (examples, dimensions).
        labels: The modes of each example.
        classes: The modes, then "no mode".
        described: For each class, whether it has sentences.
        prior: Log-probabilities of the classes from the sentences alone.
    """

    def __init__(
        self,
        vectors: Array,
        labels: Sequence[Sequence[str]],
        classes: Sequence[str],
        described: Sequence[bool],
        prior: Callable[[Array], Array],
    ) -> None:
        from sklearn.linear_model import LogisticRegression

        self._vectors, self._prior = vectors, prior
        combinations = [frozenset(modes or classes[-1:]) for modes in labels]
        singles = [frozenset([name]) for name in classes]
        outcomes = list(dict.fromkeys(singles + combinations))
        self._members = np.array([[name in outcome for name in classes] for outcome in outcomes])
        targets = np.array([outcomes.index(combination) for combination in combinations])
        self._taught = np.unique(targets)
        self._mean = vectors.mean(axis=0)
        self._spread = max(float(np.linalg.norm(vectors - self._mean, axis=1).mean()), 1e-6)
        self._model = LogisticRegression(C=3, class_weight="balanced", max_iter=1000)
        if len(self._taught) > 1:
            self._model.fit((vectors - self._mean) / self._spread, targets)
        spacing = float(np.median((1 - vectors @ vectors.T + np.eye(len(vectors))).min(axis=1)))
        self._scene = float(np.clip(spacing, *SAME_SCENE))
        covered = self._members[self._taught].any(axis=0)
        # A mode without sentences has only its examples to go by, however varied they are.
        self._game = (
            SAME_GAME
            if np.all(described, where=covered)
            else min(max(SAME_GAME, 1.5 * spacing), OTHER_GAME)
        )
        # "combat", taught on fights, takes over from whatever the sentences call those pictures.
        beliefs = softmax(prior(vectors), axis=1)
        for target in self._taught:
            belief = beliefs[targets == target].mean(axis=0)
            covered |= belief >= belief.max() / 2
        # One class has nothing to be told from, so it holds only right beside its examples.
        self._covered = covered & (len(self._taught) > 1)

    def __call__(self, vectors: Array) -> Array:
        """Margins, (items, classes)."""
        belief = softmax(self._prior(vectors), axis=1)
        distance = (1 - vectors @ self._vectors.T).min(axis=1)
        near = np.interp(distance, (1.3 * self._scene, 2.2 * self._scene), (1, 0))
        same_game = np.interp(distance, (self._game, 1.8 * self._game), (1, LEAST_TRUST))
        trust = (near + (1 - near) * same_game * (belief @ self._covered))[:, None]
        mixed = np.zeros((len(vectors), len(self._members)))
        mixed[:, : belief.shape[1]] = (1 - trust) * belief
        if len(self._taught) > 1:
            answer = self._model.predict_proba((vectors - self._mean) / self._spread)
            mixed[:, self._taught] += trust * answer
        else:
            mixed[:, self._taught] += trust
        best_with = (mixed[:, :, None] * self._members).max(axis=1)
        best_without = (mixed[:, :, None] * ~self._members).max(axis=1)
        return np.maximum(np.log((best_with + 1e-4) / (best_without + 1e-4)), NEVER)
