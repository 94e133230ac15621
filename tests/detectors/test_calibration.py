import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from playlens.detectors import measures
from playlens.detectors.normal.calibration import calibrate
from playlens.detectors.normal.events import find_events
from playlens.detectors.normal.settings import NormalSettings
from playlens.detectors.normal.signals.signal import Signal

SETTINGS = NormalSettings()
SIGNALS = {
    "a": Signal("motion", 0.1, 0.7, 1, "high", "low"),
    "b": Signal("texture", 0.1, 0.7, 1, "new", novelty=True),
}
seeds = st.integers(0, 1000)


def noise(seed, ticks=2400):
    return np.random.default_rng(seed).normal(size=(ticks, 2))


def events(values, training, gain=1):
    return find_events(
        values,
        None,
        calibrate(training, list(SIGNALS.values()), SETTINGS, 3),
        SIGNALS,
        SETTINGS,
        gain,
    )[0]


@given(seeds, st.integers(3, 100), st.sampled_from([("high", 15), ("low", -15)]))
def test_a_fault_is_one_event_with_good_times(seed, length, fault):
    values = noise(seed + 1, 600)
    values[200 : 200 + length, 0] += fault[1]
    [event] = events(values, noise(seed))
    assert abs(event.first - 200) <= 5 and abs(event.last - 200 - length) <= 5
    assert event.reason == fault[0]


@given(seeds)
def test_pollution_does_not_blind_a_signal(seed):
    training, values = noise(seed), noise(seed + 1, 600)
    training[500:512, 0] = training[1500:1512, 0] = 1000
    values[200:210, 0] = 15
    assert len(events(values, training)) == 1


def scores(values, training, signals=SIGNALS):
    return find_events(
        values, None, calibrate(training, list(signals.values()), SETTINGS, 3), signals, SETTINGS
    )[1]


@given(seeds, st.floats(1, 100), st.floats(-100, 100))
def test_units_do_not_matter(seed, scale, shift):
    signals = {name: signal._replace(floor=0) for name, signal in SIGNALS.items()}
    plain = scores(noise(seed + 1), noise(seed), signals)
    moved = scores(noise(seed + 1) * scale + shift, noise(seed) * scale + shift, signals)
    assert 0.1 < plain.max() < 1 and moved == pytest.approx(plain, abs=1e-3)


@given(seeds)
def test_higher_sensitivity_keeps_every_alarm_and_adds_fainter_ones(seed):
    thresholds = calibrate(noise(seed), list(SIGNALS.values()), SETTINGS, 3)
    values = np.zeros((600, 2)) + thresholds.usual
    for first, height in ((100, 1.2), (400, 0.8)):
        values[first : first + 30, 0] += height * thresholds.limits[0, 0].min()
    assert [event.first for event in events(values, noise(seed))] == [100]
    assert [event.first for event in events(values, noise(seed), 1.5)] == [100, 400]


def test_scores_are_not_rescaled_by_the_rest_of_the_clip():
    values = noise(1, 600)
    before = scores(values, noise(0))
    values[400:] += 50
    after = scores(values, noise(0))
    assert (after[:300] == before[:300]).all() and before.max() > 0.1 and after[420:].min() > 1


def test_the_settings_decide_which_alarms_are_one():
    thresholds = calibrate(noise(0), list(SIGNALS.values()), SETTINGS, 3)
    values = np.zeros((300, 2)) + thresholds.usual
    values[100:130, 0] = values[160:190, 0] = 50
    both = SETTINGS, NormalSettings(merge_ticks=40)
    assert [len(find_events(values, None, thresholds, SIGNALS, own)[0]) for own in both] == [2, 1]


def test_a_signal_that_idles_near_its_threshold_keeps_a_faults_times():
    thresholds = calibrate(noise(0), list(SIGNALS.values()), SETTINGS, 3)
    values = np.zeros((300, 2)) + thresholds.usual + (0.9 * thresholds.limits[0, 0].min(), 0)
    values[200:220, 0] = 50
    assert [(event.first, event.last) for event in events(values, noise(0))] == [(200, 220)]


def test_many_separate_faults_stay_separate():
    values = noise(1, 1200)
    values[np.arange(1200) % 120 < 50, 1] += 20
    assert [event.reason for event in events(values, noise(0))] == ["new"] * 10


def test_events_and_false_alarms_are_counted_as_documented():
    assert measures.is_found((10, 13), [(9, 10.5), (12.5, 20)])
    assert not measures.is_found((10, 13), [(9, 10.5), (10, 10.9)])
    assert measures.is_found((10, 13), [(5, 18)]) and not measures.is_found((10, 13), [(5, 18.1)])
    alarms = [(9, 16), (9, 17), (9, 21.5), (30, 30.2), (30, 41)]
    assert [measures.false_alarms(alarm, [(10, 13)]) for alarm in alarms] == [0, 1, 2, 1, 3]


def test_a_blip_does_not_shorten_a_faint_long_fault():
    thresholds = calibrate(noise(0), list(SIGNALS.values()), SETTINGS, 3)
    values = np.zeros((300, 2)) + thresholds.usual
    values[200:220, 0] += 1.1 * thresholds.limits[0, 0, -1]
    values[209:211, 1] = 50
    assert [(event.first, event.last) for event in events(values, noise(0))] == [(200, 220)]


def test_a_rare_view_of_the_good_footage_raises_no_alarm_again():
    training, limit = (
        noise(0),
        calibrate(noise(0), list(SIGNALS.values()), SETTINGS, 3).limits[0, 0, 0],
    )
    training[500:503, 0] = 1.7 * limit
    assert len(events(training, noise(0))) == 1 and events(training, training) == []
