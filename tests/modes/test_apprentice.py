import numpy as np

from playlens.modes.apprentice import Apprentice

# Four screens that are far apart, both as sketches and as vectors.
SKETCHES, VECTORS = 100 * np.eye(4), np.eye(4)


def test_an_estimate_must_be_surer_the_further_it_is_from_what_was_taught():
    apprentice = Apprentice(SKETCHES[:2], VECTORS[:2], delicate=np.array([False, True]))
    assert apprentice.margins_needed(SKETCHES + 1).tolist() == [2, *[np.inf] * 3]
    # Another level of the game, which the image model knows for it, and a screen that is new.
    apprentice.learn(SKETCHES[2:], VECTORS[[0, 3]])
    assert apprentice.margins_needed(SKETCHES + 1).tolist() == [2, np.inf, 2, 3]


def test_many_taught_pictures_make_it_bolder():
    rows = np.arange(200) % 2
    apprentice = Apprentice(SKETCHES[rows], VECTORS[rows], delicate=np.zeros(200, bool))
    assert apprentice.margins_needed(SKETCHES[:3]).tolist() == [1, 1, np.inf]
