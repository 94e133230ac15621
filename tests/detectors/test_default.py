import json
from pathlib import Path

import cv2
import numpy as np
import pytest
import safetensors.numpy

import playlens
from playlens import PlaylensError
from playlens.detectors.normal import learning
from playlens.detectors.normal.model import METADATA_KEY, load_normal
from playlens.detectors.normal.signals.agents import Agents
from tests.helpers import game, write_video


def anomalies(path, normal, **options):
    done = playlens.analyze(path, "out", no_modes=True, normal=normal, **options)
    return sorted(done.results[0].anomalies, key=lambda anomaly: anomaly.start)


def test_each_fault_is_found_timed_placed_and_explained(toy):
    found = anomalies(toy.faulty, toy.normal)
    assert [(a.start, a.end) for a in found] == [pytest.approx(f[:2], abs=0.5) for f in toy.faults]
    for anomaly, words in zip(
        found, ("stopped changing", "texture is missing", "HUD", "black", "agents"), strict=True
    ):
        assert words in anomaly.reason
    assert found[1].region == pytest.approx((80 / 128, 1 / 6, 112 / 128, 0.5), abs=0.13)
    assert found[2].region[1] > 0.6


def test_clean_footage_is_clean_at_its_own_rate_and_at_double_the_size(toy):
    large = write_video("large.mp4", (p.repeat(2, 0).repeat(2, 1) for p in game(6, 12)), 30)
    assert anomalies(toy.clean, toy.normal) == anomalies(large, toy.normal) == []


def test_a_gap_in_the_timestamps_is_a_freeze(toy):
    times = [n / 30 + (2 if n >= 90 else 0) for n in range(180)]
    [anomaly] = anomalies(write_video("hang.mkv", game(6, 13), 30, times=times), toy.normal)
    assert (anomaly.start, anomaly.end) == pytest.approx((3, 5), abs=0.5)
    assert "stopped changing" in anomaly.reason


def test_an_ignored_region_raises_no_alarm(toy):
    webcam = playlens.ReadOptions(ignore=[(0.6, 0.1, 0.9, 0.55)])
    playlens.learn(toy.good, "masked.normal", reading=webcam)
    clip = write_video("webcam.mp4", game(6, 14, [(2, 4, "magenta")]), 30)
    assert anomalies(clip, "masked.normal") == []


def test_a_region_can_be_ignored_that_was_not_when_learning(toy):
    clip = write_video("webcam.mp4", game(9, 14, [(2, 4, "magenta"), (6, 8, "frozen")]), 30)
    webcam = playlens.ReadOptions(ignore=[(0.62, 0.16, 0.88, 0.5)])
    [anomaly] = anomalies(clip, toy.normal, reading=webcam)
    assert anomaly.start == pytest.approx(6, abs=0.5)


def test_another_level_is_one_finding_until_it_is_learned(toy):
    def level(name, seconds, seed):
        return write_video(name, (p[..., ::-1].copy() for p in game(seconds, seed)), 30)

    [finding] = anomalies(level("night.mp4", 12, 20), toy.normal)
    assert "doesn't resemble the training footage" in finding.reason
    extended = playlens.learn(level("more.mp4", 30, 21), "both.normal", extend=toy.normal)
    assert extended.seconds == pytest.approx(90, abs=0.5)
    assert anomalies("night.mp4", "both.normal") == anomalies(toy.clean, "both.normal") == []
    assert len(anomalies(toy.faulty, "both.normal")) >= 4


def test_a_fault_in_the_training_footage_is_named_and_not_learned(toy):
    polluted = write_video("polluted.mp4", game(15, 5, [(7, 7.8, "magenta")]), 30)
    learned = playlens.learn([toy.good, polluted], "a.normal")
    assert any("polluted.mp4 at 0:06" in warning for warning in learned.warnings)
    assert learned.false_alarm_interval[0] > 0
    assert any(a.start < 9.5 < a.end for a in anomalies(toy.faulty, "a.normal"))


def test_one_short_recording_warns_and_the_seed_decides_the_model(toy):
    models = [
        playlens.learn(toy.clean, f"{n}.normal", seed=seed) for n, seed in enumerate((0, 0, 1))
    ]
    assert "more minutes of good footage" in models[0].warnings[-1]
    assert "too little footage" in models[0].warnings[0]
    first, again, other = (model.path.read_bytes() for model in models)
    assert first == again != other
    with pytest.raises(PlaylensError, match="too little footage"):
        playlens.learn(toy.clean, "0.normal", reading=playlens.ReadOptions(end=3))
    assert models[0].path.read_bytes() == first


def test_a_budget_moves_the_thresholds_and_is_printed(cli, toy):
    def limits(*options):
        run = cli("learn", toy.clean, *options)
        assert "an hour (95% interval" in run.out
        return load_normal(Path("game.normal")).thresholds.limits

    strict, lax = limits("--false-alarms", 0.1), limits("--false-alarms", 60)
    assert (strict >= lax).all() and (strict > 1.5 * lax).mean() > 0.1
    assert "give 0.01 to 600" in cli("learn", toy.clean, "--false-alarms", 0).errors[0]


def test_a_released_model_says_that_learning_again_would_do_better(toy):
    released = Path(__file__).parents[1] / "stored" / "normal-1.safetensors"
    [result] = playlens.analyze(toy.clean, no_modes=True, normal=released).results
    assert result.warnings[0].endswith("learning it again would do better")


def test_a_long_recording_of_two_frames_is_refused():
    with pytest.raises(PlaylensError, match=r"too little footage.*black or still"):
        playlens.learn(write_video("slides.mp4", game(2 / 30, 0), times=[0, 20]))


def test_what_learning_keeps_is_bounded(toy, monkeypatch):
    monkeypatch.setattr(learning, "MAX_BLOCKS", 4)
    playlens.learn(toy.good, "a.normal")
    assert len(load_normal(Path("a.normal")).archive["held_out"]) == 4 * 50


def test_damaged_and_newer_models_are_refused(toy):
    whole = toy.normal.read_bytes()
    flipped = whole[:-99] + bytes([whole[-99] ^ 1]) + whole[-98:]
    foreign = safetensors.numpy.save({"x": np.zeros(1)})
    newer = safetensors.numpy.save({"x": np.zeros(1)}, {METADATA_KEY: json.dumps({"format": 99})})
    cases = {
        b"": "damaged",
        whole[:-10]: "damaged",
        flipped: "damaged",
        foreign: "damaged",
        newer: "upgrade",
    }
    for content, message in cases.items():
        Path("bad.normal").write_bytes(content)
        with pytest.raises(PlaylensError, match=rf"^bad\.normal: .*{message}"):
            load_normal(Path("bad.normal"))


def test_evaluate(cli, toy):
    run = cli("evaluate", "anomalies", toy.faulty, toy.clean, "--normal", toy.normal, "--json")
    scores = json.loads(run.out)
    assert (scores["found"], scores["false_alarms"], scores["precision"], scores["recall"]) == (
        5,
        0,
        1,
        1,
    )
    assert scores["auroc"] > 0.95
    dull = cli("evaluate", "anomalies", toy.faulty, "--normal", toy.normal, "--sensitivity", 0.1)
    assert "jitter" in dull.out.partition("missed")[2]


def drifting_scenery(seconds, seed, black=range(0)):
    """Specks whose number and pace change from moment to moment."""
    rng = np.random.default_rng(seed)
    places, headings = rng.random((40, 2)) * (128, 96), rng.normal(size=(40, 2))
    for index in range(30 * seconds):
        if index % 3 == 0:
            count, pace = rng.integers(6, 40), rng.uniform(0.4, 2)
        places = (places + pace * headings) % (128, 96)
        picture = np.full((96, 128, 3), 90, np.uint8)
        for place in places[:count]:
            cv2.circle(picture, place.round().astype(int), 2, (230, 230, 230), -1)
        yield picture * (index not in black)


def test_agents_that_are_only_scenery_are_not_followed(toy, monkeypatch):
    assert not load_normal(toy.normal).unwatched() & set(Agents.signals)
    done = playlens.learn(write_video("good.mp4", drifting_scenery(12, 0), 30), "m")
    # Calmer footage doesn't make them mean anything in the first.
    more = playlens.learn(write_video("calm.mp4", game(9, 0), 30), "more", extend="m")
    for own in (done, more):
        assert learning.NOISY in own.warnings
        assert load_normal(own.path).unwatched() >= set(Agents.signals)
    monkeypatch.setattr(Agents, "measure", None)
    clip = write_video("bad.mp4", drifting_scenery(6, 1, black=range(60, 105)), 30)
    assert [own.kind for own in anomalies(clip, "m")] == ["black"]
