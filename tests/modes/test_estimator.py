import numpy as np

from playlens.modes.estimator import VectorEstimator

# Four screens that are far apart, both as sketches and as vectors.
SKETCHES, VECTORS = 100 * np.eye(4), np.eye(4)


def test_an_estimate_must_be_surer_the_further_it_is_from_what_was_taught():
    estimator = VectorEstimator(SKETCHES[:2], VECTORS[:2], is_correction=np.array([False, True]))
    assert estimator.margins_needed(SKETCHES + 1).tolist() == [2, *[np.inf] * 3]
    # Another level of the game, which the image model knows for it, and a screen that is new.
    estimator.learn(SKETCHES[2:], VECTORS[[0, 3]])
    assert estimator.margins_needed(SKETCHES + 1).tolist() == [2, np.inf, 2, 3]


def test_many_taught_pictures_make_it_bolder():
    rows = np.arange(200) % 2
    estimator = VectorEstimator(SKETCHES[rows], VECTORS[rows], is_correction=np.zeros(200, bool))
    assert estimator.margins_needed(SKETCHES[:3]).tolist() == [1, 1, np.inf]
