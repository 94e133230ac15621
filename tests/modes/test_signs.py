import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from playlens.base.types import unit
from playlens.modes.active_learning import contrasts, untaught_screens
from playlens.modes.decider import zero_shot_classifier
from playlens.modes.head import MOST_RADIUS, TaughtClassifier
from playlens.modes.modeset import load_modes
from playlens.modes.pictures import SKETCH_SIZE, WITH_CELLS, Pictures
from playlens.modes.signs import missing_lines, places_of, with_words
from playlens.modes.teaching import PictureExample, with_examples

LABELS = [["threat"], ["explore"], ["barter"], []]
WORDS = ["vendor", "buy", "sell", "price", "buyback"]


@given(st.integers(0, 10**6), st.floats(0, 0.3), st.floats(0.01, MOST_RADIUS), st.integers(1, 3))
def test_no_correction_changes_a_screen_that_was_answered(seed, offset, radius, shift):
    rng = np.random.default_rng(seed)
    vectors = unit(1 + rng.normal(0, 0.25, (4, 16)))
    blank = np.zeros(WITH_CELLS, np.uint8), np.zeros(SKETCH_SIZE, np.uint8)
    answers = [PictureExample(own, *blank, LABELS[n], "", n) for n, own in enumerate(vectors)]
    near = unit(vectors[seed % 4] + offset * unit(rng.normal(size=16)))
    correction = PictureExample(near, *blank, LABELS[(seed + shift) % 4], "", 9, radius=radius)
    modes = with_examples(load_modes(None), [*answers, correction], [], {"name": "", "weights": ""})
    phrases = zero_shot_classifier(modes, lambda t: unit(rng.normal(size=(len(t), 16))), None)
    judge = TaughtClassifier(modes.taught, phrases)
    said = judge(Pictures(np.vstack([vectors, near]).astype("f"), np.tile(blank[0], (5, 1)))) > 0
    named = [np.compress(row, list(modes.modes)).tolist() for row in said]
    assert named[:4] == LABELS
    assert judge.conflicts or named[4] == correction.modes


def test_stretches_in_one_scenery_are_held_out_together():
    sketches = np.repeat(100 * np.eye(2) + 5, 2, axis=0)
    places = places_of(sketches, np.arange(4), np.array([0, 1, 0, 1]))
    assert places[0] == places[1] != places[2] == places[3]


def test_a_screen_without_the_hud_lacks_its_lines():
    lines = np.random.default_rng(0).integers(0, 30, (12, 100))
    lines[:11, :20] = 120
    assert missing_lines(lines[:10], lines[10:]).tolist() == [0, 1]


def test_words_decide_only_a_screen_in_doubt():
    def holds(margins, text):
        return (with_words(np.array(margins), text, {1: WORDS}) > 0).tolist()

    assert holds([0.5, -0.5], "VENDOR: buy, sell") == [False, True]
    assert holds([-3.0, 0.5], "Inventory") == [False, False]
    assert holds([-3.0, 0.5], "Sell cargo at this price") == [False, True]
    assert holds([5.0, -5.0], "Vendor: buy, sell") == [True, False]


def test_the_next_questions_are_new_screens_and_the_missing_contrast():
    vectors, margins = np.eye(3), np.array([[-2.0], [-2], [3]])
    assert untaught_screens(vectors, margins, vectors[:1]).tolist() == [False, True, False]
    cave, field = [100.0, 0], [0, 100.0]
    known, holds = np.array([cave, field, field]), np.array([[1, 0], [1, 0], [0, 1]], bool)
    margins = np.array([[4, -4], [0.5, -0.5], [0, 0]])
    assert contrasts(np.array([cave, cave, field]), margins, known, holds, 5) == [1]
