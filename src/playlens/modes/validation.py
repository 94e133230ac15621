"""Scoring answers, and holding out whole places to choose a recipe and say how well it does."""

import itertools
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from playlens.base import progress
from playlens.base.types import Array
from playlens.modes.head import Head, LabelPowerset
from playlens.modes.modeset import NONE, HeadRecipe, Taught
from playlens.modes.pictures import Pictures
from playlens.modes.signs import places_of
from playlens.modes.zero_shot import ZeroShot

FOLDS = 5  # each fit then has four fifths of the places, and all five take a second or two
CAUTIOUS = HeadRecipe(layout=0, sentences=1)  # for labels too few to hold any out
# With the layout; by look alone; and only beside the examples. The sentences keep a say, since a
# few labels never show all of a game's menus.
RECIPES = (
    HeadRecipe(layout=1.5, sentences=0.6),
    HeadRecipe(layout=0, sentences=0.7),
    HeadRecipe(layout=0, sentences=0, generalise=False),
)
LEAD = 1.2  # pictures' worth of macro-F1 by which a later one must beat the others; one is luck
# A fold has too few places to find the spots in, so it understates the layout. Dropping that in
# error cost up to 0.4 in new places, and keeping it in error 0.04.
LAYOUT_CREDIT = 0.2
# Of a mode's pictures. To hold out a place that has more leaves too few to judge any teaching by.
MOST_IN_ONE_PLACE = 0.8
GOOD_ENOUGH = 0.9  # F1 at which a mode's share of the time is right to about a tenth
ENOUGH_STRETCHES = 3  # so that two are left to learn from when one is held out
CONFUSIONS, LEAST_CONFUSED = 5, 0.1  # to list; and the share of a label's pictures worth a line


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


@dataclass(frozen=True)
class HeldOut:
    """How the taught pictures fare when their own place is left out of the teaching.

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


def validate(taught: Taught, zero_shot: ZeroShot) -> tuple[HeadRecipe, HeldOut]:
    """Corrections take no part, and inferred or migrated labels teach but are not scored."""
    details, classes = taught.details, zero_shot.classes
    outcomes, general = LabelPowerset(classes, taught.labels), np.array(details.radii) == 0
    examples = Pictures(taught.vectors(), details.layouts(), details.sketches())[general]
    targets = outcomes.numbers(taught.labels)[general]
    stretches, truth = np.array(details.stretches)[general], outcomes.members[targets]
    counts = np.array([len(set(stretches[own])) for own in truth.T])
    given = {name: int(count) for name, count in zip(classes, counts, strict=True) if count}
    testable = counts > 1
    scored = ~(taught.vector_only | details.inferred)[general] & (truth <= testable).all(axis=1)
    marks = details.signs.marks if details.signs else {}
    if testable.sum() < 2 or not scored.any():
        return RECIPES[0] if marks else CAUTIOUS, HeldOut(
            stretches=given, advice=_advice(given, {}, [])
        )

    def f1(answers: Array) -> dict[str, float]:
        each = score_answers(truth[scored], answers[scored], classes).modes
        return {name: round(score.f1, 3) for name, score in each.items() if score.examples}

    recipes = [own for own in RECIPES if not (own.layout and taught.vector_only.any())]
    recipes = [own for own in recipes if own.layout or not marks]

    def head_of(rows: Array) -> Head:
        return Head(examples[rows], targets[rows], stretches[rows], outcomes, zero_shot, marks)

    places = places_of(np.asarray(examples.sketches), stretches, targets)
    largest = [np.bincount(places[own]).max() / own.sum() for own in truth.T[testable]]
    recipes = recipes[:1] if max(largest) > MOST_IN_ONE_PLACE else recipes
    answers = outcomes.members[_held_out(head_of, examples, targets, places, recipes)]
    means = [np.mean(list(f1(own).values())) for own in answers]
    best, to_beat = 0, means[0] + LAYOUT_CREDIT * bool(recipes[0].layout)
    for index, mean in enumerate(means):
        if mean > to_beat + LEAD / scored.sum():
            best, to_beat = index, mean
    untaught = np.eye(len(classes), dtype=bool)[zero_shot.scores(examples.vectors).argmax(axis=1)]
    scores, confusions = (
        f1(answers[best]),
        _confusions(truth[scored], answers[best][scored], classes),
    )
    advice = _advice(given, scores, confusions)
    return recipes[best], HeldOut(scores, f1(untaught), given, confusions, advice)


def _held_out(
    head_of: Callable[[Array], Head],
    examples: Pictures,
    targets: Array,
    places: Array,
    recipes: list[HeadRecipe],
) -> Array:
    """Outcomes, (recipes, examples)."""
    folds = np.full(len(places), -1)
    # Dealt like cards, the rarest outcome first, so that no fold has all the places of one.
    deal = itertools.cycle(range(FOLDS))
    for outcome in sorted(set(targets.tolist()), key=lambda n: len(set(places[targets == n]))):
        for place in np.unique(places[(targets == outcome) & (folds < 0)]):
            folds[places == place] = next(deal)
    answers = np.zeros((len(recipes), len(examples)), int)
    for fold in progress.track(np.unique(folds).tolist(), "Checking on held-out places"):
        head, held = head_of(folds != fold), folds == fold
        for own, recipe in zip(answers, recipes, strict=True):
            own[held] = head.chances(examples[held], recipe).argmax(axis=1)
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
        confused = [a if b == name else b for a, b, _ in confusions if name in (a, b)]
        if f1.get(name, 1) < GOOD_ENOUGH:
            beside = (
                f", and of {confused[0]} in the same places" if confused else " in other places"
            )
            advice.append(f"more stretches of {name}{beside}")
            advised.update(confused[:1])
        elif count < ENOUGH_STRETCHES:
            advice.append(f"another stretch of {name}, which has only {count}")
    if stretches and NONE not in stretches:
        advice.append("menus, maps and title screens, with an empty mode")
    return advice
