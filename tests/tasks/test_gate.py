"""Green means that the whole recording was seen, and was fine."""

import json
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest

import playlens
from playlens.detectors.checks.detector import Checks, episodes_in
from playlens.detectors.normal.detector import named_by_stills
from playlens.detectors.normal.model import load_normal
from playlens.detectors.normal.settings import NormalSettings
from playlens.detectors.protocol import Finding, Request
from playlens.pipeline.core import read_through
from playlens.tasks import analyze as analyze_task
from tests.helpers import flat, game, write_video
from tests.replays import stretch


@pytest.fixture
def gate(cli):
    return partial(cli, "analyze", "--no-modes", "--fail-on-anomaly", "-o", "out")


def findings(path, **options):
    [result] = playlens.analyze(path, "out", no_modes=True, **options).results
    return [
        (a.kind, round(a.start), round(a.end))
        for a in sorted(result.anomalies, key=lambda a: a.start)
    ]


def strobing(frames):
    return (frame // 4 if 60 <= n < 150 and n % 4 < 2 else frame for n, frame in enumerate(frames))


@pytest.mark.parametrize(
    ("frames", "found"),
    [
        (game(8, 1), []),
        (game(8, 1, [(1, 4, "frozen"), (5, 7, "black")]), []),
        (game(14, 1, [(1, 13, "frozen")]), [("frozen", 1, 13)]),
        (game(8, 1, [(1, 7, "black")]), [("black", 1, 7)]),
        (game(4, 1, [(2, 3, "magenta")]), [("missing_texture", 2, 3)]),
        (game(2, 1, [(1, 1.15, "magenta")]), []),
        (strobing(game(3.3, 1)), []),
        (strobing(game(6, 1)), [("strobing", 2, 5)]),
    ],
)
def test_the_checks_need_no_good_footage(gate, frames, found):
    assert gate(write_video("run.mp4", frames, 30)).status == len(found)
    assert findings("run.mp4", checks=True) == found


def counter(picture, n):
    return cv2.putText(picture, f"{55 + n % 9} fps", (4, 12), 0, 0.4, (0, 255, 0))


def pointer(picture, n):
    return cv2.circle(picture, (20 + 2 * n, 90 + round(60 * np.sin(n / 9))), 3, (255,) * 3, -1)


def grain(picture, n):
    noise = np.random.default_rng(n).normal(0, 16, (*picture.shape[:2], 1))
    return (picture + noise).clip(0, 255).astype(np.uint8)


def world_of(colour):
    def paint(picture, n):
        picture[:150] = colour
        return counter(cv2.putText(picture, "+", (155, 85), 0, 0.4, (255,) * 3), n)

    return paint


@pytest.mark.parametrize(
    ("alive", "kind"),
    [(counter, "frozen"), (pointer, "frozen"), (grain, "frozen"), (world_of(0), "black"),
     (world_of(77), "blank")],
)  # fmt: skip
def test_what_goes_on_by_itself_hides_no_hang(alive, kind):
    play = [cv2.resize(picture, (320, 180)) for picture in stretch(0, 2, 10)]
    video = write_video("run.mp4", play + [alive(play[-1].copy(), n) for n in range(120)], 10)
    assert findings(video, checks=True) == [(kind, 2, 14)]


def glow(picture):
    for radius in range(60, 0, -2):
        cv2.circle(picture, (160, 80), radius, (max(0, 255 - 3 * radius), 0, 255), -1)


def lettering(picture):
    cv2.putText(picture, "ROUND 1 SCORE", (10, 60), 0, 1.1, (255, 0, 255), 1)


def chequerboard(picture):
    picture[40:80, 60:100] = ((np.indices((40, 40)) // 4).sum(axis=0) % 2)[..., None] * (
        255,
        0,
        255,
    )


@pytest.mark.parametrize(("draw", "found"), [(glow, 0), (lettering, 0), (chequerboard, 1)])
def test_magenta_art_is_no_placeholder(draw, found):
    draw(picture := cv2.resize(stretch(0, 1, 1)[0], (320, 180)) // 2)
    cv2.imwrite("shot.png", picture[..., ::-1])
    assert findings("shot.png", checks=True) == [("missing_texture", 0, 1)] * found


def test_a_dialog_is_no_fault_by_itself_and_names_an_alarm():
    pictures = stretch(0, 6, 10)
    for picture in pictures[20:]:
        picture[27:54, 40:120] = 240
    video = write_video("run.mp4", pictures, 10)
    _, arrays = read_through(Path(video), "dialog", playlens.ReadOptions(), [Checks(Request())])
    named = named_by_stills(
        Finding(2, 6, 4, 2, "z_fighting", "", None), episodes_in(arrays["checks"]), NormalSettings()
    )
    assert named.kind == "dialog" and named.region == pytest.approx(
        (0.25, 0.3, 0.75, 0.6), abs=0.03
    )
    assert findings(video, checks=True) == []


def test_a_monitor_tells_of_a_hang_that_follows_another_alarm():
    monitor, frames = (
        playlens.Monitor(no_modes=True, checks=True),
        list(game(2, 1, [(1, 2, "magenta")])),
    )
    updates = [u for frame in frames + frames[-1:] * 330 for u in monitor.push(frame)]
    assert [update.kind for update in updates] == ["missing_texture", "frozen"]


@pytest.mark.parametrize(
    ("name", "hole", "found"), [("a.ts", 30, 1), ("a.mkv", 30, 1), ("a.mkv", 4, 0)]
)
def test_a_hole_in_time_is_judged_by_its_length(name, hole, found):
    times = [n / 30 + (hole if n >= 30 else 0) for n in range(60)]
    video = write_video(name, game(2, 1), 30, times=times)
    assert findings(video, checks=True) == [("frozen", 1, 1 + hole)] * found


@pytest.mark.parametrize("count", [1, 4])
def test_a_few_frames_are_no_pass(gate, count):
    run = gate(write_video("run.mp4", game(count / 30, 1), 30))
    assert run.status == 1 and "too short to check" in run.err


@pytest.fixture(scope="module")
def with_loading_screens(toy, tmp_path_factory):
    folder = tmp_path_factory.mktemp("loading")
    video = write_video(folder / "a.mp4", game(15, 7, [(3, 6, "black"), (9, 12, "frozen")]), 30)
    return playlens.learn([video, *sorted(toy.good.iterdir())[:2]], folder / "a.normal").path


@pytest.mark.parametrize("kind", ["black", "frozen"])
@pytest.mark.parametrize("sensitivity", [1, 0.3])
def test_loading_screens_excuse_only_their_like(with_loading_screens, kind, sensitivity):
    video = write_video("run.mp4", game(31, 8, [(2, 5, "black"), (9, 29, kind)]), 30)
    assert findings(video, normal=with_loading_screens, sensitivity=sensitivity) == [(kind, 9, 29)]


def test_black_footage_teaches_nothing(cli, toy):
    black = write_video("black.mp4", [flat(0, (128, 96))] * 600, 30)
    assert "black or still" in cli("learn", black).errors[0]
    assert "leave nothing" in cli("learn", toy.good, "--ignore", "0,0,1,1").errors[0]
    assert not Path("game.normal").exists()
    learned = playlens.learn([black, toy.clean])
    assert learned.seconds == 10 and "black throughout" in learned.warnings[0]
    dark = write_video("run.mp4", game(9, 1, [(1, 8, "black")]), 30)
    assert findings(dark, normal=learned.path) == [("black", 1, 8)]


def test_most_of_the_footage_sets_the_rate(toy):
    slow = write_video("slow.mp4", list(game(2, 1))[::3], 10)
    learned = playlens.learn([slow, toy.clean])
    assert load_normal(learned.path).header.rate == 30
    assert "slow.mp4: recorded at 10" in learned.warnings[0]


def test_a_dismissed_still_passes_and_another_does_not(toy):
    def still(name, colour):
        screen = flat(colour, (128, 96))
        screen[:48] //= 2
        return write_video(name, [*game(1, 1), *[screen] * 360], 30)

    review = {"source": still("menu.mp4", (90, 90, 200)), "location": "menu.mp4"}
    Path("r.json").write_text(json.dumps(review | {"dismissed": [{"start": 0.8, "end": 13}]}))
    model = playlens.learn("r.json", extend=toy.normal).path
    assert findings("menu.mp4", normal=model) == []
    [(kind, _, end)] = findings(still("crash.mp4", (200, 200, 90)), normal=model)
    assert (kind, end) == ("frozen", 13)


@pytest.mark.parametrize(
    "mistake",
    [
        "--normal gone.normal",
        "--crop 9",
        "--sensitivity 0",
        "--jobs 0",
        "gone.mp4",
        "--sensitivty 2",
        "--jobs many",
        "",
    ],
)
def test_a_run_that_fails_leaves_no_passing_verdict(gate, monkeypatch, mistake):
    def errors():
        statuses = [
            own["status"] for own in json.loads(Path("out/summary.json").read_text())["recordings"]
        ]
        return ElementTree.parse("out/junit.xml").getroot().get(
            "errors"
        ) != "0", "failed" in statuses

    assert gate(write_video("run.mp4", game(1, 1), 30)).status == 0 and errors() == (False, False)
    if not mistake:
        monkeypatch.setattr(analyze_task, "result_folders", lambda *arguments: np.zeros(1)[1])
    run = gate("run.mp4", *mistake.split())
    assert (run.status, errors()) == (2, (True, True))
    assert len(run.err.splitlines()) == 1 or "Usage" in run.err


def test_a_table_of_modes_is_no_list_of_faults(cli):
    Path("run.csv").write_text("start,end,mode\n0,1,explore\n")
    run = cli("evaluate", "anomalies", write_video("run.mp4", game(1, 1), 30), "--checks")
    assert run.status == 2 and "labels modes, not faults" in run.err


def test_one_alarm_over_a_whole_clip_finds_nothing():
    Path("run.csv").write_text("start,end,kind\n5,7,frozen\n")
    video = write_video("run.mp4", game(14, 1, [(0, 14, "frozen")]), 30)
    scored = playlens.evaluate("anomalies", video, checks=True)
    assert (scored.found, scored.false_alarms) == (0, 2)
