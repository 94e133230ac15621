import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from playlens.detectors.normal.grid import quantile
from playlens.detectors.normal.signals.flow import Flow


@given(st.integers(0, 1000), st.integers(1, 30), st.floats(0, 1))
def test_quantile_is_numpys(seed, count, share):
    values = np.random.default_rng(seed).normal(size=(count, 2))
    assert quantile(values, share) == pytest.approx(np.quantile(values, share, axis=0))


@pytest.mark.parametrize("step", [(3, 0), (-2, 1), (0, 1)])
def test_a_pan_is_the_cameras(step):
    ground = cv2.resize(
        np.random.default_rng(0).integers(256, size=(40, 40), dtype="u1"), (200, 200)
    )
    frames = [np.roll(ground, np.multiply(step[::-1], n), (0, 1))[36:164, 36:164] for n in range(3)]
    _, camera = Flow((128, 128)).measure(*map(np.ascontiguousarray, frames))
    assert camera[1] == pytest.approx(step, abs=0.3)


@pytest.mark.parametrize("seed", range(3))
def test_a_crowd_that_fills_the_picture_is_not_the_camera(seed):
    rng = np.random.default_rng(seed)
    places, frames = rng.integers(32, size=(2, 200)), []
    for _ in range(3):
        cells = np.full((32, 32), 90, np.uint8)
        places = (places + rng.integers(-1, 2, places.shape)) % 32
        cells[tuple(places)] = 245
        frames.append(cells.repeat(4, 0).repeat(4, 1))
    assert not Flow((128, 128)).measure(*frames)[1].any()
