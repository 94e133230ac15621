import cv2
import numpy as np
import pytest

from playlens.detectors.normal.signals.agents import Spawns, absences
from playlens.detectors.normal.signals.signal import Window

SIZE = 320, 176
GRID = np.array([(x, y) for x in range(40, 290, 40) for y in range(30, 160, 36)])


def measured(frames, camera=(0, 0)):
    greys = [np.full(SIZE[::-1], 60, np.uint8) for _ in frames]
    for step, (grey, points) in enumerate(zip(greys, frames, strict=True)):
        for point in points + np.multiply(camera, step):
            cv2.circle(grey, point.tolist(), 3, 220, -1)
    shifts = np.array([np.negative(camera), camera], float)
    window = Window(None, greys[-2], greys, 1, np.zeros((4, 3)), True, shifts)
    return Spawns(SIZE).measure(window).values


@pytest.mark.parametrize("camera", [(0, 0), (6, -2)])
def test_only_agents_that_jump_or_go_count(camera):
    walking = [GRID + 2 * step for step in range(5)]
    assert measured(walking, camera) == {"teleporting": 0, "absence": 0, "retracing": 0}
    fewer = measured([*walking[:3], walking[3][:18], walking[4][:18]], camera)
    assert fewer["absence"] == pytest.approx(10 / 36) and fewer["teleporting"] == 0
    for step in (1, 3):
        walking[step][:4] += 18
    assert measured(walking, camera)["teleporting"] == 2


def test_going_round_is_told_from_jostling():
    def path(*offsets):
        return measured([GRID + offset for offset in offsets])["retracing"]

    assert path((0, 0), (8, 0), (8, 8), (0, 8), (0, 0)) > 0.7
    assert path((0, 0), (8, 0), (0, 0), (8, 0), (0, 0)) == 0


def test_an_absence_needs_a_loss_and_then_a_return():
    losses = np.zeros(400)
    losses[[20, 50, 80, 100, 150, 300]] = 0.3, -0.2, 0.25, -0.4, 0.5, -0.5
    wanted = np.zeros(400)
    wanted[20:50], wanted[80:100] = 0.2, 0.25
    assert absences(losses) == pytest.approx(wanted)
    assert not absences(np.tile([0.3, -0.3], 50)).any()
