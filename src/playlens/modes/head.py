"""Classifiers of one game's taught pictures, trusted over the sentences where they apply."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import log_softmax, logsumexp, softmax

from playlens.base.types import Array, Region
from playlens.modes.modeset import HeadRecipe, Taught
from playlens.modes.pictures import (
    OTHER_GAME,
    SAME_GAME,
    SAME_PICTURE,
    SAME_SCENE,
    WITH_CELLS,
    WITH_LINES,
    Pictures,
    distance_to,
)
from playlens.modes.rules import NEVER, logistic
from playlens.modes.signs import Spots, missing_lines, places_of
from playlens.modes.zero_shot import ZeroShot

LEAST_CHANCE = 1e-4  # keeps a margin finite, at about 9

NEAR = 1.3, 2.2  # spacings; most of a taught scene's other frames lie within the first
VARIED = 1.5  # spacings within which a mode without sentences is still in its own game
FADED = 1.8  # times SAME_GAME, which is where other games begin
LEAST_TRUST = 0.3  # a share; even another game's fights are a little like the taught ones

# For vectors scaled to a spread of 1. Less misses modes that differ in a small part of the picture.
INVERSE_PENALTY = 20
TREES = 100  # scikit-learn's default; they are grown each time a mode set is loaded
TRIED_CELLS = 0.1  # the share of a layout tried at each split: enough to meet a HUD's few cells
DOUBT = 0.01  # a chance added to each classifier's, so that neither can veto the other
MARKED = 3  # times the say of spots that were found, for those that the designer marked
UNTAUGHT_MENUS = 0.7  # log-odds for "no mode", since labels never show all of a game's menus
# A picture that lacks this share of its mode's fixed lines is another screen, unless the sentences
# give it that mode with this chance, as they may a new shop.
OTHER_SCREEN, VOUCHED = 0.45, 0.5
DOUBTFUL = 0.3  # the chance that such a screen's mode keeps, so that `label` asks about it
# A mode is thinly taught up to the first figure and well taught from the second. On Freedoom, one
# short fight as the only threat taught a classifier that found no other.
THIN_EXAMPLES, THIN_STRETCHES = (10, 40), (1, 4)

# Cosine distances. One game's fights lie 0.015 from its quiet moments and another's 0.05, so a
# correction's radius is measured against the rest of its own recording.
LEAST_RADIUS = 0.008  # the same screen with the cursor elsewhere
ROUNDING = 0.002  # between a picture and its own vector as stored
MOST_RADIUS = 0.08  # the same kind of screen with other contents
NEAREST_SHARE = 0.1  # of the rest of the recording, which may well need the same correction
SHORT_OF_OTHERS = 0.6  # of the way to the remainder, so that its radius has faded before them
NEARER = 0.35, 0.7  # of the distance to an example that says otherwise, over which it fades too
FADE_OUT = 1.4  # radii, at which nothing is left of a correction


class LabelPowerset:
    """Each combination of modes that was labelled is one outcome of a classifier.

    The single classes come first, in their order.

    Attributes:
        members: Whether each outcome holds each class, (outcomes, classes).
    """

    def __init__(self, classes: Sequence[str], labels: Sequence[Sequence[str]]) -> None:
        self._classes = classes
        singles = [frozenset([name]) for name in classes]
        self._outcomes = list(dict.fromkeys(singles + [self._outcome(own) for own in labels]))
        self.members = np.array([[name in own for name in classes] for own in self._outcomes])

    def _outcome(self, modes: Sequence[str]) -> frozenset[str]:
        return frozenset(modes or self._classes[-1:])

    def numbers(self, labels: Sequence[Sequence[str]]) -> Array:
        return np.array([self._outcomes.index(self._outcome(own)) for own in labels], int)

    def widened(self, chances: Array) -> Array:
        """From (pictures, classes) to (pictures, outcomes)."""
        return np.pad(chances, ((0, 0), (0, len(self.members) - chances.shape[1])))

    def margins(self, chances: Array) -> Array:
        """From (pictures, outcomes) to (pictures, modes)."""
        best_with, best_without = (
            np.column_stack([chances[:, own].max(axis=1) for own in members.T[:-1]]) + LEAST_CHANCE
            for members in (self.members, ~self.members)
        )
        return np.maximum(np.log(best_with / best_without), NEVER)


class Head:
    """A logistic model of the vectors, extremely randomised trees on the layouts, and `Spots`.

    Args:
        targets: The outcome of each example.
        stretches: The stretch of each example.
        marks: Where the designer says that some modes' signs are.
    """

    def __init__(
        self,
        examples: Pictures,
        targets: Array,
        stretches: Array,
        outcomes: LabelPowerset,
        zero_shot: ZeroShot,
        marks: Mapping[str, Region],
    ) -> None:
        self._examples, self._targets = examples, targets
        self._places = places_of(np.asarray(examples.sketches), stretches, targets)
        self._has_signs = examples.layouts.shape[1] == WITH_CELLS
        self._none = len(zero_shot.classes) - 1
        self._marks = {n: marks[own] for n, own in enumerate(zero_shot.classes) if own in marks}
        self._outcomes, self._zero_shot = outcomes, zero_shot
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
            if np.all(zero_shot.described, where=covered)
            else min(max(SAME_GAME, VARIED * spacing), OTHER_GAME)
        )
        beliefs = softmax(zero_shot.scores(vectors), axis=1)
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
        rows = (self._examples.vectors - self._mean) / self._spread
        return logistic(rows, self._targets, INVERSE_PENALTY)

    @cached_property
    def _by_layout(self) -> Any:
        from sklearn.ensemble import ExtraTreesClassifier

        model = ExtraTreesClassifier(
            TREES, max_features=TRIED_CELLS, class_weight="balanced", random_state=0
        )
        return model.fit(self._examples.layouts[:, :WITH_LINES], self._targets)

    @cached_property
    def _spots(self) -> Spots | None:
        """Among the modes alone: menus have no sign in common."""
        if not self._has_signs or not (rows := self._targets != self._none).any():
            return None
        cells = self._examples[rows].cells
        spots = Spots(cells, self._targets[rows], self._places[rows], self._marks)
        return spots if len(spots.outcomes) > 1 else None

    def regions(self, mode: int) -> list[Region]:
        """Where a mode is told from the one that looks most like it."""
        if not self._spots or mode not in self._spots.outcomes:
            return []
        vectors, rivals = self._examples.vectors, set(self._spots.outcomes.tolist()) - {mode}
        own = vectors[self._targets == mode]
        rival = min(rivals, key=lambda n: distance_to(vectors[self._targets == n], own).mean())
        return self._spots.regions(mode, rival)

    def _other_screens(self, pictures: Pictures, chances: Array, belief: Array) -> Array:
        answers, other = chances.argmax(axis=1), np.zeros(len(pictures), bool)
        vouched = belief @ self._outcomes.members.T > VOUCHED
        for outcome in set(self._taught.tolist()) - {self._none}:
            # In one place, the scenery's lines are fixed too.
            if len(set(self._places[own := self._targets == outcome])) > 1:
                missing = missing_lines(self._examples.lines[own], pictures.lines)
                other |= (answers == outcome) & (missing > OTHER_SCREEN) & ~vouched[:, outcome]
        return other

    def _answer(self, pictures: Pictures, scores: Array, new: Array, recipe: HeadRecipe) -> Array:
        """Chances of the taught outcomes. The sentences have a say only in what is `new`."""
        if len(self._taught) == 1:
            return np.ones((len(pictures), 1))
        by_look = self._by_look.predict_proba((pictures.vectors - self._mean) / self._spread)
        evidence = np.log(by_look + DOUBT)
        if recipe.layout:
            width = self._by_layout.n_features_in_
            by_layout = self._by_layout.predict_proba(pictures.layouts[:, :width])
            evidence += recipe.layout * np.log(by_layout + DOUBT)
        said = log_softmax(scores, axis=1)
        # The sentences must not count against a mode that has none: it ties with their choice.
        said = np.where(self._zero_shot.described, said, said.max(axis=1, keepdims=True))
        members = self._outcomes.members[self._taught]
        evidence += recipe.sentences * new * said @ members.T / members.sum(axis=1)
        if recipe.layout and self._spots:
            columns = np.searchsorted(self._taught, self._spots.outcomes)
            by_spots = np.log(np.exp(self._spots.evidence(pictures.cells)) + DOUBT)
            by_spots *= MARKED if self._marks else 1
            together = logsumexp(evidence[:, columns], axis=1, keepdims=True)
            evidence[:, columns] = together + log_softmax(evidence[:, columns] + by_spots, axis=1)
        evidence += self._has_signs * UNTAUGHT_MENUS * new * (self._taught == self._none)
        return np.asarray(softmax(evidence, axis=1))

    def chances(self, pictures: Pictures, recipe: HeadRecipe) -> Array:
        """(pictures, outcomes)."""
        scores = self._zero_shot.scores(pictures.vectors)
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
        mixed = (1 - kept.sum(axis=1, keepdims=True)) * mixed + self._outcomes.widened(kept)
        if self._has_signs and recipe.generalise:
            other = self._other_screens(pictures, mixed, belief) & (same_picture[:, 0] < 0.5)
            mixed[other] *= DOUBTFUL
            mixed[other, self._none] += 1 - DOUBTFUL
        return np.asarray(mixed)


def correction_radius(corrected: Array, others: Array) -> float:
    """From the vectors of a corrected stretch, and of the recording's other samples."""
    if not len(others):
        return LEAST_RADIUS
    rest = np.quantile(distance_to(corrected, others), NEAREST_SHARE)
    return float(np.clip(SHORT_OF_OTHERS * rest, LEAST_RADIUS, MOST_RADIUS))


class TaughtClassifier:
    """From pictures to margins, (pictures, modes): first the head, then any corrections.

    Attributes:
        conflicts: Rows of a correction, and of an answer that says otherwise of the same screen.
            The answer holds.
    """

    def __init__(self, taught: Taught, zero_shot: ZeroShot) -> None:
        self._outcomes, self._zero_shot = LabelPowerset(zero_shot.classes, taught.labels), zero_shot
        self._vectors, self._targets = taught.vectors(), self._outcomes.numbers(taught.labels)
        details = self._details = taught.details
        self._radii, stretches = np.array(details.radii), np.array(details.stretches)
        general, self.head = self._radii == 0, None
        if general.any():
            examples = Pictures(self._vectors, details.layouts(), details.sketches())[general]
            self.head = Head(
                examples, self._targets[general], stretches[general], self._outcomes, zero_shot,
                details.signs.marks if details.signs else {},
            )  # fmt: skip
        corrections = np.flatnonzero(~general)
        self._contrary = general & (self._targets != self._targets[corrections, None])
        same_screen = 1 - self._vectors[corrections] @ self._vectors.T < LEAST_RADIUS
        clashes = self._contrary & ~np.array(details.inferred) & same_screen
        self.conflicts = [(corrections[row], answer) for row, answer in np.argwhere(clashes)]
        sound = ~clashes.any(axis=1)
        self._corrections, self._contrary = corrections[sound], self._contrary[sound]

    def __call__(self, pictures: Pictures) -> Array:
        chances = (
            self.head.chances(pictures, self._details.recipe)
            if self.head
            else self._outcomes.widened(softmax(self._zero_shot.scores(pictures.vectors), axis=1))
        )
        if len(self._corrections):
            chances = self._corrected(chances, pictures.vectors)
        return self._outcomes.margins(chances)

    def _corrected(self, chances: Array, vectors: Array) -> Array:
        to_taught, rows = 1 - vectors @ self._vectors.T, np.arange(len(vectors))
        apart = to_taught[:, self._corrections]
        same, distances = apart <= ROUNDING, apart / self._radii[self._corrections]
        # Of two corrections of one picture, the later holds.
        latest = len(self._corrections) - 1 - same[:, ::-1].argmax(axis=1)
        nearest = np.where(same.any(axis=1), latest, distances.argmin(axis=1))
        contrary = np.where(self._contrary[nearest], to_taught, np.inf).min(axis=1).clip(1e-6)
        weight = np.interp(distances.min(axis=1), (1, FADE_OUT), (1, 0))
        weight *= np.interp(apart[rows, nearest] / contrary, NEARER, (1, 0))
        weight = np.where(same.any(axis=1), 1, weight)[:, None]
        corrected = np.eye(chances.shape[1])[self._targets[self._corrections[nearest]]]
        return np.asarray((1 - weight) * chances + weight * corrected)
