"""What commit ca7fc8d stored and found in the demo footage, which today's code must find too.

`stored/make_goldens.py` made the files with that commit. They are never made again.
"""

import json
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest

import playlens
from playlens.base.files import DATA
from playlens.modes.modeset import load_modes
from playlens.results.look import Looks
from playlens.results.playback import Playback
from playlens.results.result import Result
from playlens.results.review import NightReview
from playlens.results.stored import load
from playlens.results.summary import Summary

STORED = Path(__file__).with_name("stored") / "release-2"
NORMAL, MODES = STORED / "reviewed.normal", STORED / "corrected.modes"
NIGHT = STORED / "night"
TONIGHT = DATA / "demo" / "tonight.mp4"

# Decoders, BLAS kernels and the image model's integers round differently between machines.
NEAR_THRESHOLD = 1.25  # a finding under this score may come or go
TIME_SLACK, SCORE_SLACK, REGION_SLACK = 0.21, 0.05, 0.1  # seconds; a share; shares of the frame
MODE_AGREEMENT = 0.95  # of the recording's time


def assert_holds(whole, part):
    """Later formats may add fields, but lose and change none."""
    if isinstance(part, dict):
        for name in part.keys() - {"format"}:
            assert_holds(whole[name], part[name])
    elif isinstance(part, list):
        for own, stored in zip(whole, part, strict=True):
            assert_holds(own, stored)
    else:
        assert whole == part


def assert_same_findings(result, released):
    assert released.anomalies[0].score > NEAR_THRESHOLD
    assert (result.duration, result.complete) == (released.duration, True)
    for these, those in ((released, result), (result, released)):
        for one in (anomaly for anomaly in these.anomalies if anomaly.score > NEAR_THRESHOLD):
            overlapping = [a for a in those.anomalies if a.start < one.end and one.start < a.end]
            [other] = [anomaly for anomaly in overlapping if anomaly.kind == one.kind]
            assert (other.start, other.end) == pytest.approx((one.start, one.end), abs=TIME_SLACK)
            assert other.score == pytest.approx(one.score, rel=SCORE_SLACK)
            assert other.region == pytest.approx(one.region, abs=REGION_SLACK)


def assert_same_segments(result, released):
    def holding(own, time):
        return {span.mode for span in own.modes if span.start <= time < span.end}

    times = np.arange(0.05, released.duration, 0.1)
    assert result.mode_names == released.mode_names
    assert np.mean([holding(result, t) == holding(released, t) for t in times]) >= MODE_AGREEMENT


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("night/summary.json", Summary),
        ("night/tonight/result.json", Result),
        ("night/tonight/looks.json", Looks),
        ("night/tonight/playback.json", Playback),
        ("review.json", NightReview),
    ],
)
def test_a_json_file_opens_whole(name, kind):
    opened = load(STORED / name, kind).model_dump(mode="json")
    assert_holds(opened, json.loads((STORED / name).read_text()))


def test_the_mode_set_is_saved_as_it_was_read():
    load_modes(MODES).save(Path("saved.modes"))
    assert tomllib.loads(Path("saved.modes").read_text()) == tomllib.loads(MODES.read_text())


def test_the_normal_model_finds_what_it_found_and_keeps_its_dismissal():
    done = playlens.analyze(TONIGHT, normal=NORMAL, no_modes=True, known=STORED / "review.json")
    [result], released = done.results, load(NIGHT / "summary.json", Summary)
    assert_same_findings(result, playlens.load_result(NIGHT / "tonight"))
    assert "frozen" not in {anomaly.kind for anomaly in result.anomalies}
    known = [[own.id for own in run.groups if own.known] for run in (done, released)]
    assert known[0] == known[1] != []


def test_it_finds_the_same_when_more_sensitive_and_the_summary_knows_those_faults():
    done = playlens.analyze(TONIGHT, normal=NORMAL, no_modes=True, sensitivity=2, known=NIGHT)
    assert_same_findings(done.results[0], playlens.load_result(STORED / "sensitive.json"))
    assert {"missing_texture", "hud_missing"} <= {own.kind for own in done.groups if own.known}


def test_the_normal_model_still_allows_its_loading_screen():
    def kinds(**options):
        [result] = playlens.analyze(STORED / "loading.mp4", no_modes=True, **options).results
        return {anomaly.kind for anomaly in result.anomalies}

    assert (kinds(checks=True), kinds(normal=NORMAL)) == ({"black"}, set())


def test_the_result_folder_gets_its_pages_again():
    playlens.report(shutil.copytree(NIGHT, "night"))
    assert "the HUD is gone" in Path("night/tonight/report.html").read_text("utf-8")


@pytest.mark.real_model
@pytest.mark.parametrize(("golden", "modes"), [("untaught.json", None), ("night/tonight", MODES)])
def test_the_modes_give_their_segments(golden, modes):
    [result] = playlens.analyze(TONIGHT, modes=modes).results
    assert_same_segments(result, released := playlens.load_result(STORED / golden))
    assert result.settings["modes"]["definition"] == released.settings["modes"]["definition"]


@pytest.mark.real_model
def test_the_review_teaches_what_it_taught():
    shutil.copy(TONIGHT, "tonight.mp4")
    playlens.teach(DATA / "demo" / "good" / "run_1.mp4", "taught.modes")
    review = shutil.copy(STORED / "review.json", "review.json")
    corrected = playlens.teach(review, "corrected.modes", modes="taught.modes").path
    [result] = playlens.analyze(TONIGHT, modes=corrected).results
    assert_same_segments(result, playlens.load_result(NIGHT / "tonight"))
