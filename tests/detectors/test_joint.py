import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from playlens.detectors.normal.calibration import calibrate
from playlens.detectors.normal.events import find_events
from playlens.detectors.normal.settings import NormalSettings
from playlens.detectors.normal.signals.catalogue import JOINT
from playlens.detectors.normal.signals.signal import Signal

SETTINGS = NormalSettings()
SIGNALS = {
    name: Signal("motion", 1, 0.7, 1, f"{name} is high", f"{name} is low", joint_noise=0.02)
    for name in "ab"
} | {"blend": JOINT}
seeds = st.integers(0, 1000)


def tied(seed, ticks):
    """Two signals that wander widely, but together."""
    rng = np.random.default_rng(seed)
    series = np.sin(np.arange(ticks) / 40 + seed)[:, None] + rng.normal(0, 0.05, (ticks, 2))
    return np.column_stack([series, np.full(ticks, np.nan)])


def events(values, training):
    return find_events(
        values, None, calibrate(training, list(SIGNALS.values()), SETTINGS, 3), SIGNALS, SETTINGS
    )[0]


@settings(max_examples=20)
@given(seeds, st.booleans())
def test_a_broken_tie_is_found_though_each_signal_is_in_range(seed, polluted):
    training, values = tied(seed, 2400), tied(seed + 1, 600)
    if polluted:
        training[700:724, :2] += 5
    values[200:300, :2] = 0.8, -0.3
    [event] = events(values, training)
    assert abs(event.first - 200) <= 13 and abs(event.last - 300) <= 13
    assert event.reason.startswith(JOINT.high) and event.reason.endswith("a is high")


@settings(max_examples=20)
@given(seeds)
def test_a_brief_break_is_no_alarm(seed):
    values = tied(seed + 1, 600)
    values[200:215, :2] = 0.8, -0.3
    assert events(values, tied(seed, 2400)) == []


@settings(max_examples=20)
@given(seeds)
def test_plain_faults_close_together_keep_their_own_times(seed):
    values = tied(seed + 1, 600)
    values[200:220, 0] = values[250:270, 0] = 20
    found = events(values, tied(seed, 2400))
    assert [(event.first, event.last) for event in found] == [(200, 220), (250, 270)]
