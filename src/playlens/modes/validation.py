"""Holding out whole stretches, to choose a recipe and to say how well it does."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from playlens.base import progress
from playlens.base.types import Array
from playlens.modes.head import Head
from playlens.modes.measures import score_answers
from playlens.modes.modeset import NONE, Recipe, Taught
from playlens.modes.outcomes import Outcomes
from playlens.modes.pictures import Pictures
from playlens.modes.sentences import Sentences

FOLDS = 5  # each fit then has four fifths of the stretches, and all five take a second or two
CAUTIOUS = Recipe(layout=0, sentences=1)  # for labels too few to hold any out
# A later one must beat the earlier by LEAD. A first-person view is best judged by its look, and a
# game of small sprites and a large HUD by its layout. The sentences always keep a say: a few
# labels never show all of a game's menus.
RECIPES = (
    Recipe(layout=2, sentences=0.5),
    Recipe(layout=1, sentences=0.7),
    Recipe(layout=0, sentences=0.7),
    Recipe(layout=0, sentences=0, generalise=False),
)
LEAD = 1.2  # pictures' worth of macro-F1, since one is luck
GOOD_ENOUGH = 0.9  # F1 at which a mode's share of the time is right to about a tenth
ENOUGH_STRETCHES = 3  # so that two are left to learn from when one is held out
CONFUSIONS, LEAST_CONFUSED = 5, 0.1  # to list; and the share of a label's pictures worth a line


@dataclass(frozen=True)
class HeldOut:
    """How the taught pictures fare when their own stretch is left out of the teaching.

    Attributes:
        f1, untaught_f1: By mode, "none" included. One with a single stretch has no score.
        stretches: How many each mode was given.
        confusions: A label, the answer given instead, and the share of that label's pictures.
        advice: What to label next.
    """

    f1: dict[str, float] = field(default_factory=dict)
    untaught_f1: dict[str, float] = field(default_factory=dict)
    stretches: dict[str, int] = field(default_factory=dict)
    confusions: list[tuple[str, str, float]] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)


def validate(taught: Taught, sentences: Sentences) -> tuple[Recipe, HeldOut]:
    """Corrections take no part, and inferred or migrated labels teach but are not scored."""
    details, classes = taught.details, sentences.classes
    outcomes, general = Outcomes(classes, taught.labels), np.array(details.reaches) == 0
    examples = Pictures(taught.vectors(), details.layouts())[general]
    targets = outcomes.numbers(taught.labels)[general]
    stretches, truth = np.array(details.stretches)[general], outcomes.members[targets]
    counts = np.array([len(set(stretches[own])) for own in truth.T])
    given = {name: int(count) for name, count in zip(classes, counts, strict=True) if count}
    testable = counts > 1
    scored = ~(taught.vector_only | details.inferred)[general] & (truth <= testable).all(axis=1)
    if testable.sum() < 2 or not scored.any():
        return CAUTIOUS, HeldOut(stretches=given, advice=_advice(given, {}, []))

    def f1(answers: Array) -> dict[str, float]:
        each = score_answers(truth[scored], answers[scored], classes).modes
        return {name: round(score.f1, 3) for name, score in each.items() if score.examples}

    recipes = [own for own in RECIPES if not (own.layout and taught.vector_only.any())]
    answers = _held_out_answers(examples, targets, stretches, outcomes, sentences, recipes)
    means = [np.mean(list(f1(own).values())) for own in answers]
    best = 0
    for index, mean in enumerate(means):
        best = index if mean > means[best] + LEAD / scored.sum() else best
    untaught = np.eye(len(classes), dtype=bool)[sentences.scores(examples.vectors).argmax(axis=1)]
    scores, confusions = (
        f1(answers[best]),
        _confusions(truth[scored], answers[best][scored], classes),
    )
    advice = _advice(given, scores, confusions)
    return recipes[best], HeldOut(scores, f1(untaught), given, confusions, advice)


def _held_out_answers(
    examples: Pictures,
    targets: Array,
    stretches: Array,
    outcomes: Outcomes,
    sentences: Sentences,
    recipes: list[Recipe],
) -> Array:
    """(recipes, examples, classes)."""
    # Dealt like cards, one outcome after another, so that no fold has all the stretches of one.
    _, firsts, owners = np.unique(stretches, return_index=True, return_inverse=True)
    folds = (np.argsort(np.argsort(targets[firsts], kind="stable")) % FOLDS)[owners]
    answers = np.zeros((len(recipes), len(examples), len(sentences.classes)), bool)
    for fold in progress.track(np.unique(folds).tolist(), "Checking on held-out stretches"):
        rest, held = folds != fold, folds == fold
        head = Head(examples[rest], targets[rest], stretches[rest], outcomes, sentences)
        for own, recipe in zip(answers, recipes, strict=True):
            own[held] = outcomes.members[head.chances(examples[held], recipe).argmax(axis=1)]
    return answers


def _confusions(truth: Array, answers: Array, classes: list[str]) -> list[tuple[str, str, float]]:
    labelled, answered = (
        [";".join(np.compress(row, classes)) for row in rows] for rows in (truth, answers)
    )
    totals, pairs = Counter(labelled), Counter(zip(labelled, answered, strict=True))
    shares = [(a, b, round(count / totals[a], 3)) for (a, b), count in pairs.items() if a != b]
    worst = sorted(shares, key=lambda own: -own[2])[:CONFUSIONS]
    return [own for own in worst if own[2] >= LEAST_CONFUSED]


def _advice(
    stretches: dict[str, int], f1: dict[str, float], confusions: list[tuple[str, str, float]]
) -> list[str]:
    """For the worst mode first."""
    advice, advised = [], set()
    for name, count in sorted(stretches.items(), key=lambda own: f1.get(own[0], 1)):
        if name in advised:
            continue
        rivals = [a if b == name else b for a, b, _ in confusions if name in (a, b)]
        if f1.get(name, 1) < GOOD_ENOUGH:
            beside = f", and of {rivals[0]} in the same places" if rivals else " in other places"
            advice.append(f"more stretches of {name}{beside}")
            advised.update(rivals[:1])
        elif count < ENOUGH_STRETCHES:
            advice.append(f"another stretch of {name}, which has only {count}")
    if stretches and NONE not in stretches:
        advice.append("menus, maps and title screens, with an empty mode")
    return advice
