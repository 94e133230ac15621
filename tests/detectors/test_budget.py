"""One budget of false alarms, however many signals share it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from playlens.base.types import runs
from playlens.detectors.normal.calibration import FalseAlarms, calibrate
from playlens.detectors.normal.events import find_events
from playlens.detectors.normal.settings import NormalSettings
from playlens.detectors.normal.signals.learned import (
    CHANGES,
    FAINTEST,
    FAULTS,
    HUD,
    NETWORK_STRIDE,
    NEW_LEVEL,
    between_switches,
)
from playlens.detectors.normal.signals.signal import Signal

SETTINGS = NormalSettings()
HOUR = 36_000  # ticks
MANY = {str(n): Signal("motion", 0.01, 0, 1, "high") for n in range(15)}


def surprises(seed, ticks):
    """Calm, with a burst of exponential height in each signal every 10 s."""
    rng = np.random.default_rng(seed)
    heights = rng.exponential(size=(ticks // 100, len(MANY))).repeat(100, axis=0)
    return heights * ((np.arange(ticks)[:, None] + 6 * np.arange(len(MANY))) % 100 < 15)


def test_fresh_footage_keeps_to_the_budget_and_a_larger_one_is_used():
    def an_hour(budget):
        models = [
            calibrate(surprises(n, 3000), list(MANY.values()), SETTINGS, budget) for n in range(4)
        ]
        return np.mean([len(find_events(fresh, None, own, MANY, SETTINGS)[0]) for own in models])

    fresh = surprises(9, HOUR)
    strict, lax = an_hour(3), an_hour(100)
    assert strict <= 2 * 3 and 100 * SETTINGS.one_class.budget_share / 3 < lax <= 2 * 100


@given(st.integers(0, 50), st.floats(0.01, 5), st.floats(0.1, 100))
def test_the_rate_lies_in_its_interval(counted, hours, budget):
    rate = FalseAlarms(counted, hours, budget)
    assert rate.interval[0] <= min(rate.per_hour, counted / hours)
    assert max(rate.per_hour, counted / hours) <= rate.interval[1]


def test_short_footage_says_how_much_more_it_needs():
    short = FalseAlarms(0, 0.05, 3)
    assert short.interval == pytest.approx((0, 73.8), abs=0.1)
    assert FalseAlarms(0, 0.05 + short.hours_short, 3).interval[1] == pytest.approx(6)


def test_a_switch_counts_only_with_its_return():
    sizes = np.zeros(300)
    sizes[[20, 50, 200]] = 7, 5, 9
    assert np.flatnonzero(series := between_switches(sizes)).tolist() == list(range(20, 50))
    assert 5 < series.max() + FAINTEST < 6


def test_switches_are_paired_as_two_faults_and_not_around_the_calm_between():
    sizes = np.zeros(300)
    sizes[[20, 50, 80, 110]] = 6, 6.5, 6.5, 6
    assert list(runs(between_switches(sizes) > 0)) == [(20, 50), (80, 110)]


def test_one_picture_alone_raises_no_alarm_at_the_start_of_a_recording():
    signals = {"broken": FAULTS["fault_wireframe"]}
    thresholds = calibrate(np.zeros((2400, 1)), list(signals.values()), SETTINGS, 3)
    values = np.full((100, 1), np.nan)
    values[NETWORK_STRIDE - 1 :: NETWORK_STRIDE], values[NETWORK_STRIDE - 1] = 0, 9
    assert find_events(values, None, thresholds, signals, SETTINGS)[0] == []
    values[2 * NETWORK_STRIDE - 1] = 9
    assert len(find_events(values, None, thresholds, signals, SETTINGS)[0]) == 1


def test_the_calm_between_two_faults_is_no_fault():
    signals = {"a": Signal("colour", 1, 0, 1, "odd")} | {"switch": CHANGES["change_switch"]}
    thresholds, values = (
        calibrate(np.zeros((2400, 2)), list(signals.values()), SETTINGS, 3),
        np.zeros((400, 2)),
    )
    values[100:120, 0] = values[160:180, 0] = 9
    values[[120, 160, 300, 330], 1] = 7
    found = find_events(values, None, thresholds, signals, SETTINGS)[0]
    assert [(e.first, e.last) for e in found] == [(100, 120), (160, 180), (300, 330)]


def test_a_new_level_is_one_note_that_hides_no_gross_fault():
    signals = {
        "new": Signal("texture", 1, 0, 4, "new", novelty=True),
        "broken": Signal("wireframe", 1, 0, 1, "wires", trained=True, least=3),
        "place": NEW_LEVEL,
    }
    rng = np.random.default_rng(0)
    thresholds = calibrate(rng.normal(0, 0.05, (2400, 3)), list(signals.values()), SETTINGS, 3)
    values = rng.normal(0, 0.05, (900, 3)) + np.array([2, 3, 1])
    values[np.arange(900) % 100 < 10, 0] += 2
    values[400:430, 1] = 9
    found = find_events(values, None, thresholds, signals, SETTINGS)[0]
    assert [(e.kind, e.first, e.last) for e in found] == [
        ("unfamiliar", 0, 900),
        ("wireframe", 400, 430),
    ]


def test_a_screen_without_the_hud_is_judged_leniently_only_if_good_footage_has_such():
    signals = {"odd": Signal("npc", 1, 0, 4, "odd"), "hud": HUD["hud"]}
    good, values = np.zeros((2400, 2)), np.zeros((400, 2))
    values[100:130], values[300:330, 0] = (1.6, 0.95), 1.6

    def found():
        thresholds = calibrate(good, list(signals.values()), SETTINGS, 3)
        return [
            (e.kind, e.first) for e in find_events(values, None, thresholds, signals, SETTINGS)[0]
        ]

    assert found() == [("hud_missing", 100), ("npc", 300)]
    good[np.arange(2400) % 600 < 30, 1] = 1
    assert found() == [("npc", 300)]


def test_staleness_throughout_is_the_encoders_and_a_stretch_of_more_is_a_fault():
    signals = {"stale": CHANGES["change_hall_of_mirrors"]}
    thresholds, values = (
        calibrate(np.ones((2400, 1)), list(signals.values()), SETTINGS, 3),
        np.full((600, 1), 6.0),
    )
    values[300:330] = 12
    found = find_events(values, None, thresholds, signals, SETTINGS)[0]
    assert [(e.kind, e.first, e.last) for e in found] == [("hall_of_mirrors", 300, 330)]
