"""Free play through a level, in builds whose faults last from launch to exit."""

import json
from functools import cache
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

import playlens
from playlens.detectors.normal import crowds
from playlens.detectors.normal.settings import NormalSettings
from tests.helpers import write_video

RATE, WIDTH, HEIGHT = 10, 192, 112
CRATE = 220, 150, 30
CRATES = {"west": 230, "east": 480}  # two that look alike


@cache
def level(seed, *gone):
    rng = np.random.default_rng(seed)
    layers = [cv2.resize(rng.normal(size=(140 // n, 1100 // n, 3)), (1100, 140)) for n in (35, 9)]
    world = (120 + 30 * layers[0] + 18 * layers[1]).clip(0, 255).astype(np.uint8)
    for name, left in CRATES.items():
        if name not in gone:
            world[50:90, left : left + 40] = CRATE
            world[50:90:8, left : left + 40] = world[50:90, left : left + 40 : 8] = 60
    return world


def play(path, seed, *gone, start=0, end=560, world=0, passer_by=False, light=1):
    """Left to right, at a pace and a height of its own."""
    rng = np.random.default_rng(seed)
    pace, height, phase = rng.uniform(5, 6.5), rng.uniform(8, 20), rng.uniform(0, 6)

    def pictures():
        for left in np.arange(start + rng.uniform(0, 20), end, pace):
            shift = np.array([[1, 0, -left], [0, 1, -height - 6 * np.sin(phase + left / 60)]])
            picture = cv2.warpAffine(level(world, *gone), shift, (WIDTH, HEIGHT))
            if passer_by:
                cv2.circle(picture, (round(380 - left / 2) - 130, 50), 16, CRATE, -1)
            yield (light * picture).astype(np.uint8)

    Path(path).parent.mkdir(parents=True, exist_ok=True)
    return write_video(path, pictures(), RATE)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("places")
    return playlens.learn(
        [play(folder / f"{n}.mp4", n, end=880) for n in range(5)], folder / "m"
    ).path


@pytest.fixture
def night(model):
    def judge(number, *gone, runs=3, surprise=False, history=None, jobs=1, **route):
        # A night is recorded once, since x264 doesn't always give the same bytes again.
        for run in () if Path(str(number)).exists() else range(runs):
            seed = 10 * number + run
            play(f"{number}/{run}.mp4", seed, *gone, passer_by=surprise and not run, **route)
        return playlens.analyze(
            str(number), f"out{number}", no_modes=True, normal=model, jobs=jobs,
            history=history, build=history and str(number),
        )  # fmt: skip

    return judge


def lasting(done):
    return [group for group in done.groups if group.sightings[0].spot]


def test_a_missing_crate_is_one_fault_with_the_good_view_beside_it(night):
    done = night(1, "west")
    [group] = done.groups
    assert len({own.source for own in group.findings}) == 3 and not done.passed
    worst = done.results[0].anomalies[0]
    good = cv2.imread("out1/0/anomaly-1-normal.jpg", cv2.IMREAD_COLOR_RGB).astype(int)
    columns = np.flatnonzero((abs(good - CRATE).max(axis=2) < 20).sum(axis=0) > 10)
    assert worst.region.left - 0.2 < columns.mean() / WIDTH < worst.region.right + 0.2
    assert worst.region.area < 0.3 and worst.region.top < 0.5 < worst.region.bottom

    written = Path("out1/0/result.json").stat().st_mtime_ns
    assert night(1, "west", jobs=2).results == done.results
    assert Path("out1/0/result.json").stat().st_mtime_ns == written


def test_a_night_on_dask_is_judged_as_it_is_here(night, model):
    from distributed import LocalCluster

    done, options = night(1, "west"), {"no_modes": True, "normal": model}
    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=1, memory_limit=0, **local) as cluster:
        there = playlens.analyze("1", "there", scheduler=cluster.scheduler_address, **options)
    assert there.results == done.results and lasting(there)


def test_a_surprise_in_one_run_is_no_fault_even_beside_its_copy(night, model):
    done = night(2, surprise=True)
    assert not lasting(done) and done.places.compared > 0.9
    assert done.places.unvisited and "learned place" in done.index.read_text()
    Path("2/copy.mp4").write_bytes(Path("2/0.mp4").read_bytes())
    assert not lasting(playlens.analyze("2", "out2", no_modes=True, normal=model))


def test_a_dimmer_sun_is_one_fault(night):
    assert [
        own.kind for own in night(10, light=0.85, runs=2).groups if own.sightings[0].footprint
    ] == ["lighting"]


def test_a_level_that_was_never_learned_has_no_lasting_fault(night):
    done = night(3, world=1)
    assert not lasting(done) and done.places.compared < 0.1


def test_a_fault_is_known_by_its_place_and_is_fixed_only_when_that_is_seen(night):
    def states():
        return [(own.state, own.last_good, own.fixed_in) for own in playlens.history("h")]

    assert night(4, history="h").passed
    [west] = night(5, "west", history="h").groups
    playlens.decide("h", west.id, "bug")
    assert night(6, "west", history="h").passed
    assert night(7, "west", history="h", start=400, end=880).passed
    assert states() == [("bug", "4", None)]
    assert not night(8, "west", "east", history="h").passed
    assert night(9, history="h").passed
    assert states()[0] == ("fixed", "4", "9")


def test_a_recording_that_comes_back_is_its_own_witness(model):
    laps = [av.open(play(f"{n}.mp4", 20 + n, "west", end=880)) for n in range(3)]
    write_video(
        "all.mp4", (f.to_ndarray(format="rgb24") for own in laps for f in own.decode()), RATE
    )
    [group] = lasting(playlens.analyze("all.mp4", no_modes=True, normal=model))
    assert len(group.findings) == 3


def test_more_footage_keeps_the_places(night, model):
    more = playlens.learn(play("more.mp4", 9, world=1, end=880), "more.normal", extend=model).path
    done = night(1, "west")
    again = playlens.analyze("1", "again", no_modes=True, normal=more, known="out1")
    assert [(own.id, own.known) for own in lasting(again)] == [(done.groups[0].id, True)]
    summary = json.loads(Path("again/summary.json").read_text())
    assert "more.mp4" in {own["source"] for own in summary["places"]["unvisited"]}


def test_agents_that_are_a_little_faster_in_every_run_are_found_and_chance_is_not():
    rng, floors = np.random.default_rng(0), np.array([own.floor for own in crowds.SIGNALS.values()])

    def shift(by):
        runs = 0.2 * floors * rng.normal(size=(11, len(floors)))
        runs[:3, list(crowds.SIGNALS).index("speed")] += by
        return crowds.shift(list(runs[:3]), runs[3:], NormalSettings())

    assert sum(shift(0).score > 1 for _ in range(200)) <= 2
    assert shift(0.2).score > 1 and shift(0.2).reason == "agents move far too fast"
