"""A mode set and a rule, made ready to judge vectors of pictures or of texts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from playlens.base.errors import PlaylensError
from playlens.base.types import Array, unit
from playlens.modes import rules
from playlens.modes.head import TaughtClassifier
from playlens.modes.modeset import NONE, ModeSet
from playlens.modes.zero_shot import Encode, Space, ZeroShot, encode_looks

# Log-odds for each unit of cosine similarity. Pictures and phrases are never very similar.
PICTURE_SHARPNESS = 30
TEXT_SHARPNESS = 10
TEXT_OVERLAP = 0.3  # log-odds; a text also holds a mode that is this close behind the best one
TEXT_WEIGHT = 1.2  # times the picture's say: plain words, such as a price list, may overrule it
STRONGEST_TEXT = 3.0  # log-odds, as for a picture over time
FULL_SAY = 10  # sentences; a source with fewer counts for less, so that two don't outweigh forty


@dataclass(frozen=True)
class Example:
    """A sentence, or the source of a taught picture, that was like the thing asked about."""

    mode: str
    text: str
    similarity: float


@dataclass(frozen=True)
class Decider:
    """`margins` maps (items, dimensions) to (items, modes): above zero where the mode holds."""

    margins: Callable[[Array], Array]
    space: Callable[[Array], Array]
    vectors: Array
    examples: list[tuple[str, str]]  # the mode and the text of each of `vectors`
    taught: TaughtClassifier | None = None  # in place of `margins`; it needs layouts

    def closest(self, vector: Array, count: int = 3) -> list[Example]:
        similarity = self.vectors @ self.space(vector[None])[0]
        best = np.argsort(-similarity)[:count]
        return [
            Example(self.examples[i][0], self.examples[i][1], round(float(similarity[i]), 3))
            for i in best
        ]


def text_decider(modes: ModeSet, rule: str, encode: Encode) -> Decider:
    classes = modes.classes
    texts = {name: mode.text_examples + mode.taught_texts for name, mode in classes.items()}
    examples = [(name, text) for name in texts for text in texts[name]]
    vectors = encode([text for _, text in examples])
    groups = _grouped(vectors, examples, list(classes))
    # The paper compares vectors as they come.
    space = unit if rule.startswith("aegim") else Space.around(_middle(groups))
    groups = [space(rows) for rows in groups]
    if rule != "soft":
        decide = _other_rule(rule, groups, list(modes.modes), TEXT_SHARPNESS)
        return Decider(lambda rows: decide(space(rows)), space, space(vectors), examples)
    # A long, noisy log must not drown ten careful sentences, so each source gets an equal say.
    weights = [_equal_say(len(m.text_examples), len(m.taught_texts)) for m in classes.values()]
    score = rules.soft_nearest(groups, TEXT_SHARPNESS, weights)

    def margins(rows: Array) -> Array:
        scores = score(space(rows))
        over_none = scores[:, :-1] - scores[:, -1:]
        return np.minimum(rules.margins(scores)[:, :-1] + TEXT_OVERLAP, over_none).clip(rules.NEVER)

    return Decider(margins, space, space(vectors), examples)


def zero_shot_classifier(modes: ModeSet, encode: Encode, typical: Array | None) -> ZeroShot:
    """`typical` is the mean vector of game frames: what they share says nothing of the mode."""
    classes = list(modes.classes)
    examples = [
        (name, text) for name, mode in modes.classes.items() for text in mode.picture_phrases
    ]
    vectors, styles = encode_looks([text for _, text in examples], encode)
    middle = _middle(_grouped(vectors, examples, classes))
    vectors = Space.around(middle, styles)(vectors)
    space = Space.around(np.zeros_like(middle) if typical is None else typical, styles)
    groups = _grouped(vectors, examples, classes)
    score = rules.soft_nearest(groups, PICTURE_SHARPNESS, [_equal_say(len(g)) for g in groups])
    return ZeroShot(classes, examples, vectors, space, score)


def picture_decider(modes: ModeSet, rule: str, encode: Encode, typical: Array | None) -> Decider:
    zero_shot = zero_shot_classifier(modes, encode, typical)
    classes, examples = zero_shot.classes, zero_shot.examples
    vectors, space = zero_shot.vectors, zero_shot.space
    if taught := modes.taught:
        owners = [
            (row, name) for row, names in enumerate(taught.labels) for name in names or [NONE]
        ]
        examples = examples + [(name, taught.sources[row]) for row, name in owners]
        vectors = np.concatenate([vectors, space(taught.vectors()[[row for row, _ in owners]])])
    if rule == "soft":
        judge = TaughtClassifier(taught, zero_shot) if taught else None
        return Decider(zero_shot.margins, space, vectors, examples, judge)
    other = _other_rule(rule, _grouped(vectors, examples, classes), classes[:-1], PICTURE_SHARPNESS)
    return Decider(lambda rows: other(space(rows)), space, vectors, examples)


def fuse(picture: Array, text: Array) -> Array:
    """Margins from both. Text that points to no mode leaves the picture's answer alone."""
    conviction = np.clip(text.max(axis=-1, keepdims=True), 0, 1)
    return np.asarray(
        picture + TEXT_WEIGHT * conviction * text.clip(-STRONGEST_TEXT, STRONGEST_TEXT)
    )


def _other_rule(name: str, groups: list[Array], modes: list[str], sharpness: float) -> rules.Rule:
    if name == "constant":
        return lambda rows: np.tile(rules.constant(modes), (len(rows), 1))
    used = np.array([len(rows) > 0 for rows in groups])
    if name.startswith("aegim"):
        used[-1] = False
    if used.sum() < 2:
        raise PlaylensError(f"the {name} rule needs two modes with examples; add another mode")
    kept = list(compress(groups, used))
    if name.startswith("aegim"):
        rule = rules.aegim(kept, sharpness, cosine=name.endswith("cosine"))
    else:
        rule = (
            rules.nearest_centre(kept, sharpness) if name == "centre" else rules.learned(kept, name)
        )

    def margins(rows: Array) -> Array:
        result = np.full((len(rows), len(groups)), rules.NEVER)
        result[:, used] = rule(rows)
        return result[:, :-1]

    return margins


def _grouped(
    vectors: Array, examples: list[tuple[str, str]], classes: Sequence[str]
) -> list[Array]:
    return [vectors[[mode == name for mode, _ in examples]] for name in classes]


def _middle(groups: list[Array]) -> Array:
    return np.asarray(np.mean([rows.mean(axis=0) for rows in groups if len(rows)], axis=0))


def _equal_say(*counts: int) -> Array:
    weights = np.concatenate([np.full(count, 1 / max(count, FULL_SAY)) for count in counts])
    return np.asarray(weights / max(weights.sum(), 1e-12))
