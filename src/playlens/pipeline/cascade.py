"""In a taught game, the image model is asked only where a small network is in doubt."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from playlens.base.threads import in_parallel
from playlens.base.types import Picture
from playlens.modes.apprentice import Apprentice
from playlens.modes.modeset import Taught
from playlens.pipeline.interpreter import Interpreter, Percept, outline_of

SPOT_CHECK = 16  # every so many pictures, one is asked about regardless
FEWEST_EXAMPLES = 30  # with fewer, it would be sure of too much


def can_estimate(interpreter: Interpreter) -> Taught | None:
    """The taught pictures, if they are enough to estimate from."""
    taught, method = interpreter.mode_set.taught, interpreter.method
    if not taught or taught.vector_only.any() or (method.route, method.rule) != ("picture", "soft"):
        return None
    enough = taught.details.reaches.count(0) >= FEWEST_EXAMPLES
    return taught if enough and taught.details.recipe.generalise else None


class Cascade:
    """Follows one recording, a batch at a time and in order."""

    def __init__(self, interpreter: Interpreter, taught: Taught) -> None:
        self._interpreter, self._seen = interpreter, 0
        corrections = np.array(taught.details.reaches) > 0
        self._apprentice = Apprentice(taught.details.sketches(), taught.vectors(), corrections)

    def perceive(self, pictures: Sequence[Picture], after_cuts: Sequence[bool]) -> list[Percept]:
        percepts = list(in_parallel(outline_of, pictures))
        sketches = np.array([percept.sketch for percept in percepts])
        due = (self._seen + np.arange(len(pictures))) % SPOT_CHECK == 0
        self._seen += len(pictures)

        def ask(rows: list[int]) -> None:
            if rows:
                vectors = self._interpreter.vectors([pictures[row] for row in rows], remember=True)
                self._apprentice.learn(sketches[rows], vectors)
                for row, vector in zip(rows, vectors, strict=True):
                    percepts[row] = replace(percepts[row], vector=vector, estimated=False)

        # These first, since they teach it the screens and places of the rest.
        unknown = np.isinf(self._apprentice.margins_needed(sketches))
        ask(np.flatnonzero(due | (unknown & after_cuts)).tolist())
        if rest := [row for row, percept in enumerate(percepts) if percept.vector is None]:
            estimates = self._apprentice.estimate(sketches[rest]).astype(np.float16)
            for row, vector in zip(rest, estimates, strict=True):
                percepts[row] = replace(percepts[row], vector=vector, estimated=True)
            margins = self._interpreter.margins([percepts[row] for row in rest])
            sure = np.abs(margins).min(axis=1) > self._apprentice.margins_needed(sketches[rest])
            ask(np.compress(~sure, rest).tolist())
        return percepts
