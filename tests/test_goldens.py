"""What the first release found in the demo footage, with the files that it stored.

`stored/make_goldens.py` made them from commit 0e8fc75. They are never made again.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import playlens
from playlens.base.files import DATA
from playlens.detectors.normal import model as storage

GOLDENS = Path(__file__).with_name("stored") / "release-1"
TONIGHT = DATA / "demo" / "tonight.mp4"

# Decoders, BLAS kernels and the image model's integers round differently between machines.
NEAR_THRESHOLD = 1.25  # a finding under this score may come or go
TIME_SLACK, SCORE_SLACK, REGION_SLACK = 0.21, 0.05, 0.1  # seconds; a share; shares of the frame
CRITICS_SCORE = 6.52  # that release's critic scored one finding; other signals still find it plain
MODE_AGREEMENT = 0.95  # of the recording's time


def assert_same_findings(golden, normal):
    released = playlens.load_result(GOLDENS / f"{golden}.json")
    options = {"normal": normal, "sensitivity": released.settings["anomalies"]["sensitivity"]}
    [result] = playlens.analyze(TONIGHT, "out", no_modes=True, **options).results
    assert released.anomalies[0].score > NEAR_THRESHOLD
    assert (result.duration, result.complete) == (released.duration, True)
    for these, those in ((released, result), (result, released)):
        for one in (anomaly for anomaly in these.anomalies if anomaly.score > NEAR_THRESHOLD):
            [other] = [a for a in those.anomalies if a.start < one.end and one.start < a.end]
            assert (other.start, other.end) == pytest.approx((one.start, one.end), abs=TIME_SLACK)
            scores = {one.score, other.score}
            if CRITICS_SCORE in scores:
                assert min(scores) > 3
            else:
                assert other.score == pytest.approx(one.score, rel=SCORE_SLACK)
            assert other.reason == one.reason
            assert other.region == pytest.approx(one.region, abs=REGION_SLACK)


def holding(result, time):
    return {span.mode for span in result.modes if span.start <= time < span.end}


def assert_same_segments(golden, modes, agreement=MODE_AGREEMENT):
    [result] = playlens.analyze(TONIGHT, "out", modes=modes).results
    released = playlens.load_result(GOLDENS / f"{golden}.json")
    times = np.arange(0.05, released.duration, 0.1)
    assert result.mode_names == released.mode_names
    assert np.mean([holding(result, t) == holding(released, t) for t in times]) >= agreement
    return result


@pytest.fixture
def review():
    shutil.copy(TONIGHT, "tonight.mp4")
    return shutil.copy(GOLDENS / "review.json", "review.json")


@pytest.mark.parametrize("detector", ["default", "vae", "vae-paper"])
def test_a_released_model_finds_what_it_found(detector):
    assert_same_findings(detector, normal=GOLDENS / f"{detector}.normal")


def test_a_released_review_dismisses_what_it_dismissed(review):
    extended = playlens.learn(review, "next.normal", extend=GOLDENS / "default.normal")
    assert_same_findings("reviewed", normal=extended.path)


def test_a_released_model_takes_more_footage_and_keeps_what_its_user_put_in(review):
    playlens.learn(review, "reviewed.normal", extend=GOLDENS / "default.normal")
    before = storage.load_normal(Path("reviewed.normal"))
    arrays = safetensors.numpy.load_file("reviewed.normal")
    absent = "network.", "hud.", "reference"  # as commit ca7fc8d saved it: format 2 without these
    arrays = {name: own for name, own in arrays.items() if not name.startswith(absent)}
    header = before.header.model_dump(mode="json") | {"ignore": [[0, 0, 0.01, 0.01]]}
    header |= {"format": 2, "signals": list(before.scorer.signals), "crop": [0, 0, 1, 1]}
    header["checksum"] = storage._checksum(header, arrays)
    safetensors.numpy.save_file(arrays, "old.normal", {storage.METADATA_KEY: json.dumps(header)})

    footage, part = DATA / "demo" / "good" / "run_3.mp4", playlens.ReadOptions(end=12)
    more = playlens.learn(footage, "more.normal", extend="old.normal", reading=part)
    after = storage.load_normal(more.path)
    assert (after.header.crop, after.header.ignore) == ((0, 0, 1, 1), [(0, 0, 0.01, 0.01)])
    assert len(after.dismissals.allowed) == 1 and after.header.lacks == before.header.lacks != []
    assert after.gallery.jpegs.tobytes().startswith(before.gallery.jpegs.tobytes())
    [result] = playlens.analyze(TONIGHT, no_modes=True, normal=more.path).results
    assert {"frozen", "hud"} <= {anomaly.kind for anomaly in result.anomalies}
    assert "unfamiliar" not in {anomaly.kind for anomaly in result.anomalies}


@pytest.mark.real_model
@pytest.mark.parametrize(("golden", "modes"), [("untaught", None), ("taught", "taught.modes")])
def test_released_modes_give_their_segments(golden, modes):
    assert_same_segments(golden, modes and GOLDENS / modes)


@pytest.mark.real_model
def test_a_released_review_teaches_what_it_taught(review):
    corrected = playlens.teach(review, "corrected.modes", modes=GOLDENS / "taught.modes")
    # A correction now stays local. That release's also took the mode from 5 s that were not in it.
    result = assert_same_segments("corrected", corrected.path, agreement=0.7)
    assert [holding(result, time) for time in (2, 10, 28)] == [{"boss"}, {"explore"}, set()]
