"""Another way of capturing the same game is no fault, and hides none."""

import cv2
import numpy as np
import pytest

import playlens
from tests.helpers import game, write_video


def titled(picture):
    framed = np.pad(picture, [(14, 2), (2, 2), (0, 0)], constant_values=235)
    return cv2.putText(framed, "Game", (4, 10), cv2.FONT_HERSHEY_SIMPLEX, 0.3, (0, 0, 0))


def gamma(power):
    return lambda picture: (255 * (picture / 255) ** (1 / power)).round().astype(np.uint8)


def clipped(picture):
    return ((picture - 16.0) * 255 / 219).clip(0, 255).round().astype(np.uint8)


def analysed(frames, toy, **options):
    video = write_video("run.mp4", frames, 30)
    return playlens.analyze(video, no_modes=True, normal=toy.normal, **options).results[0]


@pytest.mark.parametrize(
    ("capture", "said"),
    [
        (titled, "title bar"),
        (gamma(1.1), "with a gamma of 0."),
        (clipped, "full range read as limited"),
    ],
)
def test_it_is_said_once_and_faults_are_still_found(toy, capture, said):
    frames = map(capture, game(7, 3, [(1, 2, "magenta"), (4, 6, "no hud")]))
    result = analysed(frames, toy, other_capture="gamma" in said)
    assert [said in warning for warning in result.warnings] == [True] and result.complete
    times = sorted((anomaly.start, anomaly.end) for anomaly in result.anomalies)
    assert times == [pytest.approx(own, abs=0.5) for own in ((1, 2), (4, 6))]


@pytest.mark.parametrize(
    ("change", "kind", "words"),
    [
        (lambda picture: (0.75 * picture).astype(np.uint8), "lighting", "% darker"),
        (gamma(1.15), "lighting", "% brighter"),
        (lambda picture: np.pad(picture, [(48, 48), (64, 64), (0, 0)]), "shape", "50% of its size"),
    ],
)
def test_what_the_game_could_have_changed_throughout_is_one_finding(toy, change, kind, words):
    found = analysed(map(change, game(5, 3, [(1, 2, "no hud")])), toy).anomalies
    [whole, brief] = sorted(found, key=lambda anomaly: anomaly.start)
    assert (whole.kind, whole.start, whole.end) == (kind, 0, 5) and words in whole.reason
    assert (brief.start, brief.end) == pytest.approx((1, 2), abs=0.5)


def test_a_change_on_the_way_is_a_fault(toy):
    frames = (gamma(1.25)(own) if n >= 45 else own for n, own in enumerate(game(7, 3)))
    result = analysed(frames, toy)
    assert result.warnings == [] and result.anomalies[0].start == pytest.approx(1.5, abs=0.6)
