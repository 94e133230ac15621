"""Builds with several lasting changes: each is found once, by its place, and hides no other."""

import importlib.util
import json
import re
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pytest

import playlens
from playlens.results.footprint import Moment
from tests.helpers import write_video

RATE, SECONDS = 10, 5
# Left, top, right and bottom in the world. The barrel touches the hut.
PROPS = {
    "hut": ((330, 120, 450, 210), (40, 70, 160)),
    "barrel": ((306, 170, 330, 215), (170, 30, 30)),
    "barrel2": ((560, 170, 584, 215), (170, 30, 30)),
}


@cache
def ground():
    noise = np.random.default_rng(0).normal(size=(45, 120, 1))
    return (
        120 + 14 * cv2.resize(noise, (960, 360), interpolation=2)[..., None] * (1, 1, 1)
    ).astype("u1")


def frames(changes, build):
    world = ground().copy()
    if "grit" not in changes:  # finer than the small frames show
        world[250:300, 250:350] += ((np.indices((50, 100)) // 2).sum(axis=0) % 2 * 14).astype("u1")[
            ..., None
        ]
    else:
        world[250:300, 250:350] += 11
    for name, ((left, top, right, bottom), colour) in PROPS.items():
        if f"no_{name}" not in changes:
            paints = {"green": (40, 150, 70), "yellow": (200, 190, 40)}
            paint = next((paints[c] for c in changes if c in paints and name == "hut"), colour)
            world[top:bottom, left:right] = paint
            world[top:bottom, left:right:12] //= 2
    world = (world * (0.8 if "dim" in changes else 1)).astype("u1")
    most = next((own for own in ("60", "50") if own in changes), "90")
    for number in range(RATE * SECONDS):
        picture = world[:, 4 * number : 4 * number + 640].copy()
        labels = {f"AMMO 24/{most}": ((500, 340), 0.6, 2), f"build {build}": ((570, 12), 0.35, 1)}
        for text, (place, size, weight) in labels.items():
            cv2.putText(picture, text, place, 0, size, (255,) * 3, weight, cv2.LINE_AA)
        yield picture


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    folder, numbers = tmp_path_factory.mktemp("builds"), {"good": 117, "good_2": 124}

    @cache
    def recording(name):
        pictures = frames(name.split("+"), numbers.get(name, 860))
        return write_video(folder / f"{name}.mp4", pictures, RATE)

    def analyse(*names, known=(), baselines=("good", "good_2")):
        output = folder / "_".join(["out", *names, str(len(baselines))])
        known = [own if isinstance(own, Path) else analyse(own).index.parent for own in known]
        good = list(map(recording, baselines))
        return playlens.analyze(list(map(recording, names)), output, baseline=good, known=known)

    return analyse


def stored(done):
    return json.loads((done.index.parent / "summary.json").read_text())


def test_each_change_is_one_fault_with_words_for_a_title(night):
    done = night("green+no_barrel+60")
    reasons = sorted(group.reason for group in done.groups)
    assert len(reasons) == 3 and reasons[0].startswith("a blue surface is now green")
    assert any(own.startswith("something red is missing") for own in reasons)
    if importlib.util.find_spec("rapidocr"):
        assert "24/90" in reasons[2] and "24/60" in reasons[2]


def test_a_track_follows_its_thing_across_the_screen(night):
    [barrel] = night("no_barrel").results[0].anomalies
    assert (barrel.peak, *barrel.region) in barrel.track and len(barrel.track) > 40
    for time, left, top, right, bottom in barrel.track:
        centre = (318 - 4 * RATE * time) / 640, 192 / 360
        assert ((left + right) / 2, (top + bottom) / 2) == pytest.approx(centre, abs=0.03)


@pytest.mark.parametrize(
    ("known", "tonight", "new", "gone"),
    [
        ("green", "green+again", 0, 0),
        ("green", "green+no_barrel+60", 2, 0),
        ("green+no_barrel+60", "no_barrel", 0, 2),
        ("green", "yellow", 1, 0),
        ("no_barrel", "no_barrel2", 1, 1),
        ("60", "50", 1, 0),
        ("dim", "dim+no_barrel", 1, 0),
    ],
)
def test_a_known_fault_passes_and_hides_no_other(night, known, tonight, new, gone):
    done = night(tonight, known=[known])
    assert (sum(not group.known for group in done.groups), len(stored(done)["gone"])) == (new, gone)
    assert done.passed == (not new)


def test_a_fault_whose_replay_was_not_played_is_not_gone(night):
    done = night("good_2", known=["no_barrel"], baselines=("other_route",))
    assert (len(stored(done)["gone"]), len(stored(done)["unseen"])) == (0, 1)


def test_without_shared_frames_a_fault_is_gone_only_if_nothing_new_is_beside_it(night, tmp_path):
    summary = (night("no_barrel").index.parent / "summary.json").read_text()
    (tmp_path / "summary.json").write_text(re.sub(r'"exact": ?true', '"exact": false', summary))
    for tonight, counts in (("green", (0, 1)), ("no_barrel2", (1, 0))):
        verdict = stored(night(tonight, known=[tmp_path]))
        assert (len(verdict["gone"]), len(verdict["unseen"])) == counts


def test_builds_share_a_fault_only_where_it_is_the_same(night):
    done = night("no_barrel", "no_barrel2", "green", "green+no_barrel+60")
    members = [sorted(Path(own.source).stem for own in group.findings) for group in done.groups]
    assert sorted(members) == [
        ["green", "green+no_barrel+60"],
        ["green+no_barrel+60"],
        ["green+no_barrel+60", "no_barrel"],
        ["no_barrel2"],
    ]


def test_a_build_number_is_no_fault_and_a_counters_limit_is(night):
    assert night("again").passed and not night("again").results[0].warnings
    alone = night("again", baselines=("good",))
    assert alone.passed and "build number" in alone.results[0].warnings[0]
    assert not night("60", baselines=("good",)).passed


def test_a_suspect_place_is_judged_at_the_recordings_own_size(night):
    [found] = night("grit").results[0].anomalies
    assert found.region.top == pytest.approx(250 / 360, abs=0.06)


@pytest.mark.parametrize("seed", range(5))
def test_a_moment_keeps_its_cells(seed):
    rng = np.random.default_rng(seed)
    change, mask = rng.uniform(-250, 250, (45, 80, 3)), rng.random((45, 80)) < 0.01
    moment = Moment.model_validate_json(Moment.of(1.5, "", change, mask).model_dump_json())
    left, top, width, height = moment.box
    box, cells = np.s_[top : top + height, left : left + width], moment.cells(moment, 0)
    assert (np.isnan(cells[..., 0]) != mask[box]).all()
    assert np.nanmax(abs(cells - change[box])) <= 1
