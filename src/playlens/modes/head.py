"""Classifiers of one game's pictures, trusted over the sentences where they apply."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import log_softmax, softmax

from playlens.base.types import Array
from playlens.modes.modeset import Recipe
from playlens.modes.outcomes import Outcomes
from playlens.modes.pictures import Pictures, distance_to
from playlens.modes.sentences import Sentences

# Cosine distances between SigLIP vectors: other levels of a game lie within about 0.1 of its
# examples, and other games beyond 0.2.
SAME_GAME, OTHER_GAME = 0.12, 0.22
SAME_SCENE = 0.025, 0.06  # the range allowed for the examples' own spacing
SAME_PICTURE = 0.01, 0.025  # a second apart in a still scene, and in a moving one
NEAR = 1.3, 2.2  # spacings; most of a taught scene's other frames lie within the first
VARIED = 1.5  # spacings within which a mode without sentences is still in its own game
FADED = 1.8  # times SAME_GAME, which is where other games begin
LEAST_TRUST = 0.3  # a share; even another game's fights are a little like the taught ones

# For vectors scaled to a spread of 1. Less misses modes that differ in a small part of the picture.
FREEDOM = 20
TREES = 100  # scikit-learn's default; they are grown each time a mode set is loaded
TRIED_CELLS = 0.1  # the share of a layout tried at each split: enough to meet a HUD's few cells
DOUBT = 0.01  # a chance added to each classifier's, so that neither can veto the other
# A mode is thinly taught up to the first figure and well taught from the second. On Freedoom, one
# short fight as the only threat taught a classifier that found no other.
THIN_EXAMPLES, THIN_STRETCHES = (10, 40), (1, 4)


class Head:
    """A logistic model of the vectors, and extremely randomised trees on the layouts.

    Args:
        targets: The outcome of each example.
        stretches: The stretch of each example.
    """

    def __init__(
        self,
        examples: Pictures,
        targets: Array,
        stretches: Array,
        outcomes: Outcomes,
        sentences: Sentences,
    ) -> None:
        self._examples, self._targets = examples, targets
        self._outcomes, self._sentences = outcomes, sentences
        self._taught = np.unique(targets)
        vectors = examples.vectors
        self._mean = vectors.mean(axis=0)
        self._spread = max(float(np.linalg.norm(vectors - self._mean, axis=1).mean()), 1e-6)
        spacing = float(np.median((1 - vectors @ vectors.T + np.eye(len(vectors))).min(axis=1)))
        self._scene = float(np.clip(spacing, *SAME_SCENE))
        covered = outcomes.members[self._taught].any(axis=0)
        # A mode without sentences has only its examples to go by, however varied they are.
        self._game = (
            SAME_GAME
            if np.all(sentences.described, where=covered)
            else min(max(SAME_GAME, VARIED * spacing), OTHER_GAME)
        )
        beliefs = softmax(sentences.scores(vectors), axis=1)
        usual = np.array([beliefs[targets == target].mean(axis=0) for target in self._taught])
        # "combat", taught on fights, takes over from whatever the sentences call those pictures.
        covered |= (usual >= usual.max(axis=1, keepdims=True) / 2).any(axis=0)
        # One class has nothing to be told from, so it holds only right beside its examples.
        self._covered = covered & (len(self._taught) > 1)
        self._left_to_sentences = self._thinness(stretches, usual)

    def _thinness(self, stretches: Array, usual: Array) -> Array:
        """For each class, the say that its sentences keep: none if they claim others' examples."""
        members = self._outcomes.members
        thinness = [
            np.interp(own.sum(), THIN_EXAMPLES, (1, 0))
            * np.interp(len(set(stretches[own])), THIN_STRETCHES, (1, 0))
            * own.any()
            for own in members[self._targets].T
        ]
        return np.asarray(thinness * (1 - (usual * ~members[self._taught]).max(axis=0) ** 2))

    @cached_property
    def _by_look(self) -> Any:
        from sklearn.linear_model import LogisticRegression

        model = LogisticRegression(C=FREEDOM, class_weight="balanced", max_iter=1000)
        return model.fit((self._examples.vectors - self._mean) / self._spread, self._targets)

    @cached_property
    def _by_layout(self) -> Any:
        from sklearn.ensemble import ExtraTreesClassifier

        model = ExtraTreesClassifier(
            TREES, max_features=TRIED_CELLS, class_weight="balanced", random_state=0
        )
        return model.fit(self._examples.layouts, self._targets)

    def _answer(self, pictures: Pictures, scores: Array, new: Array, recipe: Recipe) -> Array:
        """Chances of the taught outcomes. The sentences have a say only in what is `new`."""
        if len(self._taught) == 1:
            return np.ones((len(pictures), 1))
        by_look = self._by_look.predict_proba((pictures.vectors - self._mean) / self._spread)
        evidence = np.log(by_look + DOUBT)
        if recipe.layout:
            by_layout = self._by_layout.predict_proba(pictures.layouts)
            evidence += recipe.layout * np.log(by_layout + DOUBT)
        said = log_softmax(scores, axis=1)
        # The sentences must not count against a mode that has none: it ties with their choice.
        said = np.where(self._sentences.described, said, said.max(axis=1, keepdims=True))
        members = self._outcomes.members[self._taught]
        evidence += recipe.sentences * new * said @ members.T / members.sum(axis=1)
        return np.asarray(softmax(evidence, axis=1))

    def chances(self, pictures: Pictures, recipe: Recipe) -> Array:
        """(pictures, outcomes)."""
        scores = self._sentences.scores(pictures.vectors)
        belief = softmax(scores, axis=1)
        distance = distance_to(self._examples.vectors, pictures.vectors)
        same_picture = np.interp(distance, SAME_PICTURE, (1, 0))[:, None]
        near = np.interp(distance, np.multiply(NEAR, self._scene), (1, 0))
        same_game = np.interp(distance, (self._game, FADED * self._game), (1, LEAST_TRUST))
        trust = (near + (1 - near) * same_game * (belief @ self._covered))[:, None]
        trust = trust if recipe.generalise else same_picture
        mixed = self._outcomes.widened((1 - trust) * belief)
        mixed[:, self._taught] += trust * self._answer(pictures, scores, 1 - same_picture, recipe)
        kept = (1 - same_picture) * self._left_to_sentences * belief
        return np.asarray(
            (1 - kept.sum(axis=1, keepdims=True)) * mixed + self._outcomes.widened(kept)
        )
