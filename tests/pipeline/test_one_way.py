"""A file and a running game give the same result."""

import itertools

import av
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import playlens
from tests.helpers import GREEN, RED, flat, game


def write_lossless(path, pictures):
    with av.open(path, "w") as output:
        stream = output.add_stream("rawvideo", 30)
        stream.codec_context.height, stream.codec_context.width = pictures[0].shape[:2]
        stream.codec_context.pix_fmt = "rgb24"
        for picture in pictures:
            output.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
    return path


def pushed(pictures, every=1, **options):
    monitor = playlens.Monitor(**options)
    for number, picture in itertools.islice(enumerate(pictures), 0, None, every):
        monitor.push(picture, number / 30)
    return monitor.finish()


def facts(result):
    anomalies = [anomaly.model_dump(exclude={"id"}) for anomaly in result.anomalies]
    return result.duration, result.complete, result.warnings, result.modes, anomalies


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    seed=st.integers(0, 99),
    fault=st.sampled_from(["frozen", "magenta", "black", "no hud"]),
    bars=st.sampled_from([(0, 0), (16, 0), (0, 24)]),
    ignore=st.sampled_from([(), [(0.3, 0.3, 0.4, 0.4)]]),
)
def test_the_same_frames_give_the_same_result(fakes, toy, seed, fault, bars, ignore):
    frames = [*game(3, seed, [(1, 2, fault)]), *[flat(RED, (128, 96))] * 45]
    frames = [np.pad(frame, [(side, side) for side in (*bars, 0)]) for frame in frames]
    options = {"modes": "colours.toml", "normal": toy.normal, "checks": True, "sample_rate": 2}
    options["reading"] = playlens.ReadOptions(ignore=ignore)
    [read] = playlens.analyze(write_lossless("run.nut", frames), "out", **options).results
    assert read.anomalies and read.modes
    assert facts(pushed(frames, **options)) == facts(read)


def test_live_bars_are_trimmed_after_a_black_start(toy):
    frames = [np.pad(frame, [(0, 0), (24, 24), (0, 0)]) for frame in game(6, 10, [(0, 1, "black")])]
    [black] = pushed(frames, no_modes=True, normal=toy.normal).anomalies
    assert black.kind == "black" and black.end < 1.6


def test_every_second_frame_shows_faults_and_is_not_complete(toy):
    frames = game(12, 11, [(3, 5, "frozen"), (9, 10, "magenta")])
    result = pushed(frames, every=2, no_modes=True, normal=toy.normal)
    assert sorted(a.start for a in result.anomalies) == pytest.approx([3, 9], abs=0.5)
    assert not result.complete and "motion and flicker were not checked" in result.warnings[0]


def test_frames_that_no_stage_needs_may_be_skipped(toy):
    reading = playlens.ReadOptions(fps=60)
    result = pushed(game(4, 10), no_modes=True, normal=toy.normal, reading=reading)
    assert (result.complete, result.anomalies, result.warnings) == (True, [], [])


def test_nothing_pushed_is_no_pass():
    result = playlens.Monitor(no_modes=True, checks=True).finish()
    assert not result.complete and "0 frames" in result.warnings[0]


@pytest.mark.parametrize(("asked", "used"), [(None, 2), (5, 5)])
def test_a_live_result_records_the_rate_that_it_used(fakes, asked, used):
    rng = np.random.default_rng(0)
    frames = [
        flat(GREEN) // 2 + rng.integers(120, size=(8, 12, 1), dtype="u1").repeat(8, 0).repeat(8, 1)
        for _ in range(120)
    ]
    result = pushed(frames, modes="colours.toml", sample_rate=asked)
    assert result.settings["modes"]["sample_rate"] == used
    assert fakes.pictures_seen == pytest.approx(4 * used, abs=used / 2)
