"""How good a set of answers is."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from playlens.base.types import Array


@dataclass(frozen=True)
class ModeScore:
    examples: int
    precision: float
    recall: float
    f1: float
    balanced_accuracy: float


@dataclass(frozen=True)
class Scores:
    """Pair accuracy counts each item and mode alone; exact match needs all of an item's modes.

    Macro-F1 is over the modes that the labels use.
    """

    pair_accuracy: float
    exact_match: float
    macro_f1: float
    modes: dict[str, ModeScore]


def score_answers(truth: Array, answers: Array, modes: Sequence[str]) -> Scores:
    """Both arrays are boolean, (items, modes)."""
    each = {}
    for mode, true, said in zip(modes, truth.T, answers.T, strict=True):
        hits = int((true & said).sum())
        recalls = [float((said[true == side] == side).mean()) for side in np.unique(true)]
        each[mode] = ModeScore(
            examples=int(true.sum()),
            precision=hits / max(int(said.sum()), 1),
            recall=hits / max(int(true.sum()), 1),
            f1=2 * hits / max(int(true.sum() + said.sum()), 1),
            balanced_accuracy=float(np.mean(recalls)),
        )
    right = truth == answers
    used = [score.f1 for score in each.values() if score.examples] or [0.0]
    return Scores(float(right.mean()), float(right.all(axis=1).mean()), float(np.mean(used)), each)
