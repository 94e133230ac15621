"""Findings that overlap in time, and their tracks."""

import numpy as np
import pytest

from playlens.detectors.normal.calibration import calibrate
from playlens.detectors.normal.events import find_events
from playlens.detectors.normal.settings import NormalSettings
from playlens.detectors.normal.signals.signal import Signal
from playlens.pipeline.analyser import Analyser, Plan
from tests.helpers import game, write_video

SIGNALS = {kind: Signal(kind, 1, 0, 1, kind) for kind in ("colour", "texture", "lighting")}
LEFT, RIGHT, EVERYWHERE = (0, 0, 0.25, 0.5), (0.75, 0, 1, 0.5), (0, 0, 1, 1)


def events(*alarms):
    """Each is the first tick, the last and the boxes of another signal."""
    values, boxes, settings = np.zeros((300, 3)), np.full((300, 3, 4), np.nan), NormalSettings()
    for column, (first, last, box) in enumerate(alarms):
        values[first:last, column], boxes[first:last, column] = 9 - column, box
    thresholds = calibrate(np.zeros((2400, 3)), list(SIGNALS.values()), settings, 3)
    return find_events(values, boxes, thresholds, SIGNALS, settings)[0]


def test_a_track_follows_a_fault_across_the_picture():
    path = np.add(LEFT, np.linspace(0, 0.75, 40)[:, None] * (1, 0, 1, 0))
    [event] = events((100, 140, path))
    ticks, boxes = zip(*event.track, strict=True)
    assert ticks == tuple(range(100, 140)) and np.allclose(boxes, path)
    assert dict(event.track)[event.peak] == event.region


def test_two_faults_in_two_places_are_two_events():
    found = [
        (e.kind, e.first, e.last, e.region) for e in events((100, 150, LEFT), (120, 180, RIGHT))
    ]
    assert found == [("colour", 100, 150, LEFT), ("texture", 120, 180, RIGHT)]


@pytest.mark.parametrize(
    "others",
    [
        [(120, 180, LEFT)],
        [(102, 153, RIGHT)],
        [(120, 180, RIGHT), (100, 180, EVERYWHERE)],
    ],
    ids=["in the same place", "at the same time", "under a fault of the whole picture"],
)
def test_one_fault_that_sets_off_many_signals_is_one_event(others):
    assert len(events((100, 150, LEFT), *others)) == 1


def test_a_hud_that_goes_during_a_magenta_patch_is_a_finding_of_its_own(toy, tmp_path):
    pictures = list(game(12, 7, [(5, 9, "no hud")]))
    for picture in pictures[60:210]:
        picture[16:48, 80:112] = 255, 0, 255
    video = write_video(tmp_path / "both.mp4", pictures, 30)
    analyser = Analyser(Plan(no_modes=True, normal=toy.normal))
    found = analyser.run(video, analyser.settings(video)).verdict.findings
    patch, hud = sorted(found, key=lambda finding: finding.start)
    assert (patch.kind, hud.kind) == ("missing_texture", "hud_missing")
    assert (patch.start, patch.end, hud.start, hud.end) == pytest.approx((2, 7, 5, 9), abs=0.5)
    assert all(own.start <= time <= own.end for own in found for time, *_ in own.track)
    assert max(bottom for *_, bottom in patch.track) < min(top for _, _, top, *_ in hud.track)
