"""How well sampled frames match a query, whether they match at all, and for how long."""

import difflib
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from playlens.base.types import Array, unit
from playlens.modes.modeset import load_modes
from playlens.modes.pictures import SAME_GAME
from playlens.modes.zero_shot import Encode, Space, encode_looks

ANY_MOMENT = "gameplay"
# Deviations by which the words must suit a frame better than the built-in modes' phrases do. It
# parted most things that were in two games from most that were not.
STANDS_OUT = 1.9
SAME_SPELLING = 0.85  # difflib's ratio: a letter misread in a word of seven
APART = 5.0  # seconds between two hits in one recording; nearer ones show the same moment
SHOULDER = 0.5  # of the way from a hit's peak down to the recording's median, where it ends


class Matches(NamedTuple):
    """For each picture."""

    scores: Array
    holds: Array


def by_phrase(phrase: str, vectors: Array, encode: Encode, typical: Array | None) -> Matches:
    others = [text for mode in load_modes(None).classes.values() for text in mode.picture_phrases]
    (anything, *phrases), _ = encode_looks([ANY_MOMENT, phrase, *others], encode)
    # Half of what any game's frame has is taken out, or every hit would be the most game-like.
    scores = _space(vectors, typical)(vectors) @ unit(np.array(phrases) - anything / 2).T
    wanted, rest = scores[:, 0], scores[:, 1:]
    bar = np.maximum(rest.mean(axis=1) + STANDS_OUT * rest.std(axis=1), 0)
    return Matches(wanted, wanted > bar + 1e-6)


def by_example(example: Array, vectors: Array, typical: Array | None) -> Matches:
    space = _space(vectors, typical)
    return Matches(space(vectors) @ space(example[None])[0], 1 - vectors @ example < SAME_GAME)


def by_words(query: str, texts: list[str]) -> Matches:
    scores = np.array([_spelling(query, text) for text in texts])
    return Matches(scores, scores >= SAME_SPELLING)


def _spelling(query: str, text: str) -> float:
    """Of the likest run of words. Spaces don't count, since OCR drops and adds them."""
    wanted, words = (re.findall(r"\w+", own.casefold()) for own in (query, text))
    phrase = "".join(wanted)
    # Chinese and Japanese have no spaces to find a word by.
    if not phrase.isascii() and phrase in "".join(words):
        return 1.0
    runs = {
        "".join(words[first : first + length])
        for first in range(len(words))
        for length in range(1, len(wanted) + 2)
    }
    likest = difflib.get_close_matches(phrase, runs, 1, cutoff=0.5) if phrase else []
    return difflib.SequenceMatcher(None, phrase, likest[0]).ratio() if likest else 0.0


def _space(vectors: Array, typical: Array | None) -> Space:
    return Space.around(np.zeros(vectors.shape[1]) if typical is None else typical)


def merged(times: Array, scores: Array, holds: Array, weak: bool) -> Iterator[tuple[int, int, int]]:
    """The best, first and last sample of each distinct hit, matches first, then any `weak`."""
    free, usual = holds | weak, float(np.median(scores))
    for best in np.lexsort((-scores, ~holds)).tolist():
        if free[best]:
            level = scores[best] - SHOULDER * max(scores[best] - usual, 0)
            outside = np.flatnonzero(~free | (holds != holds[best]) | (scores < level - 1e-6))
            first = int(outside[outside < best].max(initial=-1)) + 1
            last = int(outside[outside > best].min(initial=len(times))) - 1
            free[(times > times[first] - APART) & (times < times[last] + APART)] = False
            yield best, first, last
