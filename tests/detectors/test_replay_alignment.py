import itertools
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from playlens.detectors.baseline import alignment
from playlens.detectors.baseline.alignment import Row, align, cheapest_path
from tests.replays import load, play, stored, stretch


@given(st.integers(0, 10**6), st.integers(1, 3))
def test_the_path_is_the_cheapest_of_all(seed, pace):
    table, slip, jump = np.random.default_rng(seed).random((4, 7)), 0.1, 0.35

    def cost(path):
        return (
            table[range(4), path].sum() + np.minimum(slip * abs(np.diff(path) - pace), jump).sum()
        )

    found = cheapest_path((Row(0, row) for row in table), pace, slip, jump)
    every = itertools.combinations_with_replacement(range(7), 4)
    assert cost(found) == pytest.approx(min(cost(list(path)) for path in every))


def test_a_long_path_in_a_moving_band_takes_no_more_memory(monkeypatch):
    monkeypatch.setattr(alignment, "HINDSIGHT", 20)

    def peak(count):
        truth = 2 * np.arange(count) + 900 + 50 * (np.arange(count) // 70)
        rows = (Row(at - at % 800, 1.0 * (np.arange(2000) != at % 800)) for at in truth)
        tracemalloc.start()
        path = cheapest_path(rows, 2, 0.1, 0.5)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert (path == truth).all()
        return most

    assert peak(600) < 1.2 * peak(100)


@pytest.fixture(scope="module")
def baselines():
    with stored(stretch(0, 8)) as moving, stored(stretch(0, 8, still_camera=True)) as still:
        yield {False: moving, True: still}


@settings(max_examples=20)
@given(
    start=st.floats(0, 3),
    rate=st.sampled_from([12, 20, 24, 30, 60]),
    gamma=st.floats(0.7, 1.4),
    lost=st.floats(0, 0.3),
    still_camera=st.booleans(),
    seed=st.integers(0, 1000),
)
def test_any_capture_is_aligned_to_a_frame(baselines, start, rate, gamma, lost, still_camera, seed):
    rng, baseline = np.random.default_rng(seed), baselines[still_camera]
    moments = np.arange(start, start + 4, 1 / rate)
    moments = (moments + rng.uniform(0, 0.4 / rate, len(moments)))[rng.random(len(moments)) >= lost]
    curve = (255 * (np.arange(256) / 255) ** gamma).astype(np.uint8)
    pictures = [curve[play(moment, still_camera=still_camera)] for moment in moments]
    with stored(pictures, rate, moments - moments[0]) as recording:
        found = align(recording, baseline)
    assert abs(baseline.times[found.baseline_frames] - moments[found.frames]).max() <= 0.055
    assert found.in_step.all()


@settings(max_examples=6)
@given(ours=st.sampled_from([0.5, 2, 14]), theirs=st.sampled_from([0.5, 3, 20]))
def test_play_is_found_again_after_a_load_of_any_length(ours, theirs):
    before, after = stretch(0, 2, 10), stretch(20, 22, 10)
    with (
        stored(before + load(ours, 10) + after, 10) as recording,
        stored(before + load(theirs, 10) + after, 10) as baseline,
    ):
        found = align(recording, baseline)
        assert (found.baseline_frames[:20] == np.arange(20)).all()
        assert (found.baseline_frames[-20:] == np.arange(len(baseline))[-20:]).all()
