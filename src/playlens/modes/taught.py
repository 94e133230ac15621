"""Taught pictures on top of the sentences: first the head, then any corrections."""

from collections.abc import Callable

import numpy as np
from scipy.special import softmax

from playlens.base.types import Array
from playlens.modes.corrections import corrected
from playlens.modes.head import Head
from playlens.modes.modeset import Taught
from playlens.modes.outcomes import Outcomes
from playlens.modes.pictures import Pictures
from playlens.modes.sentences import Sentences


def taught_judge(taught: Taught, sentences: Sentences) -> Callable[[Pictures], Array]:
    """From pictures to margins, (pictures, modes)."""
    outcomes, vectors = Outcomes(sentences.classes, taught.labels), taught.vectors()
    targets = outcomes.numbers(taught.labels)
    details = taught.details
    reaches, stretches = np.array(details.reaches), np.array(details.stretches)
    local, head = reaches > 0, None
    if not local.all():
        examples = Pictures(vectors, details.layouts())[~local]
        head = Head(examples, targets[~local], stretches[~local], outcomes, sentences)

    def judge(pictures: Pictures) -> Array:
        chances = (
            head.chances(pictures, details.recipe)
            if head
            else outcomes.widened(softmax(sentences.scores(pictures.vectors), axis=1))
        )
        if local.any():
            chances = corrected(
                chances, pictures.vectors, vectors[local], reaches[local], targets[local]
            )
        return outcomes.margins(chances)

    return judge
