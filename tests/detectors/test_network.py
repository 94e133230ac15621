"""The shipped network, on Freedoom."""

import itertools

import cv2
import numpy as np
import pytest

from playlens.base.files import DATA
from playlens.base.types import SMALL_PIXELS
from playlens.detectors.normal.cells import describe_cells
from playlens.detectors.normal.features import FeatureExtractor, Features
from playlens.detectors.normal.grid import resized
from playlens.detectors.normal.hud import Hud
from playlens.detectors.normal.network import AROUND, FaultNetwork, Steps, choose_reference
from playlens.detectors.normal.signals.learned import CHANGE_OUTPUTS, REASONS
from playlens.footage.options import ReadOptions
from playlens.footage.reader import Reader
from playlens.perception.networks import WEIGHTS

SIZE = 320, 176
NOTHING_HIDDEN = np.zeros((11, 20), bool)


@pytest.fixture(scope="module")
def freedoom():
    reader = Reader(DATA / "demo" / "good" / "run_1.mp4", ReadOptions(end=12))
    pictures = [resized(frame.picture(SMALL_PIXELS), SIZE) for frame in reader.frames("")]
    extractor = FeatureExtractor(SIZE, reader.rate, network := FaultNetwork.shipped())
    pushed = (extractor.push(n / reader.rate, own) for n, own in enumerate(pictures))
    return network, Features.join(list(itertools.chain.from_iterable(pushed))), pictures


def chequered(picture):
    squares = (np.indices((64, 96)) // 12).sum(axis=0) % 2
    picture[48:112, 176:272] = squares[..., None] * (200, 0, 200)


def garbled(picture):
    noise = np.random.default_rng(0).integers(256, size=(16, 24, 3))
    picture[48:112, 176:272] = noise.repeat(4, 0).repeat(4, 1)


@pytest.mark.parametrize(("paint", "kind"), [(chequered, "missing_texture"), (garbled, "_texture")])
def test_a_fault_is_named_and_placed(freedoom, paint, kind):
    network, ticks, (*_, good) = freedoom
    cells, motion = np.split(ticks.views, [network.dimensions], axis=3)
    reference = choose_reference(
        cells[:-5].reshape(-1, cells.shape[-1]), 2000, np.random.default_rng(0)
    )
    paint(faulty := good.copy())
    views = np.array([network.view(own, describe_cells(own), motion[-1]) for own in (good, faulty)])
    (before, after), boxes = network.judge(views, reference, NOTHING_HIDDEN)
    named = after[: len(REASONS)].argmax()
    assert list(REASONS)[named].endswith(kind) and after[named] > before[: len(REASONS)].max() + 2
    assert boxes[1, named] == pytest.approx(np.divide((176, 48, 272, 112), SIZE * 2), abs=0.1)
    hidden = NOTHING_HIDDEN.copy()
    hidden[2:8, 10:18] = True
    assert network.judge(views, reference, hidden)[0][1, named] < after[named] - 2


def changes(network, pictures):
    steps = Steps(SIZE)
    planes = [own for picture in pictures if (own := steps.push(picture)) is not None]
    return network.values_and_boxes(
        np.array([network.changes([own]) for own in planes]), NOTHING_HIDDEN
    )


def test_a_surface_that_switches_its_look_is_timed_and_placed(freedoom):
    network, _, (*_, good) = freedoom
    panning = [np.roll(good, 3 * n, axis=1) for n in range(16)]
    other = good.copy()
    other[30:120, 60:160] = cv2.blur(good, (15, 15))[30:120, 60:160] // 2
    switched = panning[:8] + [np.roll(other, 3 * n, axis=1) for n in range(8, 16)]
    (calm, _), (values, boxes) = changes(network, panning), changes(network, switched)
    column, step = CHANGE_OUTPUTS.index("switch"), 8 - AROUND - 1
    assert values[:, column].argmax() == step and values[step, column] > calm[:, column].max() + 2
    assert boxes[step, column] == pytest.approx(np.divide((84, 30, 184, 120), SIZE * 2), abs=0.15)


def test_rows_that_stay_stale_are_found(freedoom):
    network, _, pictures = freedoom
    play, rng = pictures[100:190], np.random.default_rng(0)
    torn = play[:1]
    for picture, row in zip(play[1:], rng.integers(44, 132, len(play)), strict=False):
        torn.append(np.vstack([picture[:row], torn[-1][row:]]))
    calm, found = (np.median(changes(network, own)[0], axis=0) for own in (play, torn))
    assert CHANGE_OUTPUTS[(found - calm).argmax()] in ("tearing", "hall_of_mirrors")
    assert (found - calm)[CHANGE_OUTPUTS.index("tearing")] > 1


def test_it_is_small_enough_to_ship():
    assert WEIGHTS.stat().st_size < 20e6


def test_a_part_of_the_hud_is_missed_and_a_screen_without_it_is_known():
    rng = np.random.default_rng(0)

    def frames(count, words):
        greys = [
            cv2.blur(rng.integers(160, size=(88, 160), dtype="u1"), (5, 5)) for _ in range(count)
        ]
        for grey, (word, place) in itertools.product(greys, words):
            cv2.putText(grey, word, place, cv2.FONT_HERSHEY_SIMPLEX, 0.4, (255,))
        return np.array(greys)

    health, ammo, scores = ("HEALTH", (4, 82)), ("AMMO", (115, 12)), ("SCORES", (55, 45))
    hud = Hud.of(np.concatenate([frames(90, [health, ammo]), frames(10, [scores])]))
    shown = np.concatenate([frames(1, words) for words in ([health, ammo], [scores], [], [health])])
    lacking, boxes = hud.lacking(shown, NOTHING_HIDDEN)
    assert (lacking > 0.7).tolist() == [[False, False], [False, False], [True, True], [False, True]]
    assert boxes[3, 1] == pytest.approx((0.72, 0.03, 0.95, 0.15), abs=0.06)
