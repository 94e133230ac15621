import shutil
import tempfile
from functools import partial
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import playlens
from playlens.detectors.baseline.names import match_baselines
from playlens.perception import loading
from tests.helpers import game, write_video
from tests.replays import marked, stretch

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
GOOD = stretch(0, 5)


def video(path, pictures, rate=20):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    return write_video(str(path), pictures, rate)


def kinds(result):
    return sorted(anomaly.kind for anomaly in result.anomalies)


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("replays")
    video(folder / "good.mp4", GOOD)
    video(folder / "changed.mp4", marked(stretch(0.5, 5, 30), 2, 3, 30), 30)
    video(folder / "other.mp4", stretch(0, 3, level=1))
    return folder


@pytest.fixture(scope="module")
def changed(clips):
    return playlens.analyze(clips / "changed.mp4", clips / "out", baseline=clips / "good.mp4")


def place(clips, **files):
    for path, name in files.items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(clips / f"{name}.mp4", path)


def test_the_gate_fails_until_the_change_is_accepted_and_loads_no_model(clips, cli, monkeypatch):
    monkeypatch.setattr(loading, "describe", lambda name: pytest.fail("a model was asked for"))
    place(clips, **{"tonight/map/run.mp4": "changed", "good/map/run.mp4": "good"})
    command = "analyze", "tonight", "--baseline", "good", "--fail-on-anomaly"
    assert cli(*command).status == 1
    assert "something green is new" in Path("playlens-out/junit.xml").read_text()
    shutil.copy("tonight/map/run.mp4", "good/map/run.mp4")
    assert cli(*command).status == 0
    assert not list(Path("playlens-out/run").glob("anomaly-*"))


def test_modes_are_found_when_asked_for(clips, fakes):
    good = clips / "good.mp4"
    playlens.analyze(clips / "changed.mp4", baseline=good, modes="colours.toml")
    assert fakes.pictures_seen


def test_a_finding_has_both_pictures_a_heat_map_and_a_clip_in_step(changed):
    [anomaly] = changed.results[0].anomalies
    assert (anomaly.kind, round(anomaly.start), round(anomaly.end)) == ("changed", 2, 3)
    folder = changed.reports[0].parent
    ours, theirs, heat = (
        cv2.imread(str(folder / f"anomaly-1-{role}.jpg")).astype(int)
        for role in ("recording", "baseline", "heat")
    )
    assert abs(ours - theirs)[22, 103].max() > 40 > 5 > abs(ours - theirs).mean()
    assert np.ptp(heat[22, 103]) > 60 > 10 > np.ptp(heat[60, 30])
    with av.open(folder / "anomaly-1-both.mp4") as clip:
        frames = np.array([frame.to_ndarray(format="rgb24") for frame in clip.decode()], int)
    left, right = np.split(frames[:, :90], 2, axis=2)
    in_step, adrift = abs(left - right).mean(), abs(left[5:] - right[:-5]).mean()
    assert len(frames) > 40 and in_step < adrift / 2


def test_no_baseline_and_an_unrelated_one_never_pass(clips):
    tonight = {"tonight/a.mp4": "good", "tonight/b.mp4": "good"}
    place(clips, **tonight, **{"good/a.mp4": "other", "good/c.mp4": "good"})
    first, second = playlens.analyze("tonight", baseline="good").results
    assert (kinds(first), kinds(second)) == (["unrelated"], ["no_baseline"])
    assert not first.complete and not second.complete


def test_a_recording_that_is_absent_fails_unless_the_others_are_named(clips, cli):
    good = dict.fromkeys(["good/one/a.mp4", "good/one/b.mp4", "good/two/c.mp4"], "good")
    place(clips, **good, **{"tonight/one/a.mp4": "good", "tonight/two/c.mp4": "good"})
    gate = partial(cli, "analyze", "--baseline", "good", "--fail-on-anomaly")
    run = gate("tonight")
    assert run.status == 1 and f"{Path('tonight/one/b.mp4')}: was not recorded" in run.err
    assert "was not recorded" in Path("playlens-out/junit.xml").read_text()
    assert gate("tonight/one/a.mp4", "tonight/two").status == 0
    Path("tonight/two/d.mp4.part").touch()
    assert "d.mp4.part: was never finished" in gate("tonight/two").errors[0]


def test_a_recording_is_not_its_own_baseline(clips):
    [result] = playlens.analyze(clips / "good.mp4", baseline=clips / "good.mp4").results
    assert kinds(result) == ["no_baseline"] and not result.complete


def framed(size, frame, colour=0):
    left, top = (frame[0] - size[0]) // 2, (frame[1] - size[1]) // 2
    top += top * bool(colour)  # a title bar
    edges = top, frame[1] - size[1] - top, left, left, cv2.BORDER_CONSTANT
    return [cv2.copyMakeBorder(cv2.resize(p, size), *edges, value=(colour,) * 3) for p in GOOD]


@pytest.mark.parametrize(
    ("pictures", "found", "words"),
    [
        (framed((320, 180), (320, 180)), [], ""),
        (framed((320, 180), (320, 240)), [], ""),
        (framed((320, 180), (320, 200), 235), [], ""),
        (framed((240, 180), (320, 180)), ["shape"], "squeezed to 75%"),
        (framed((320, 180), (640, 360)), ["shape"], "at 50% of its size"),
        ([picture // 2 for picture in GOOD], ["lighting"], "% darker"),
        (stretch(0, 5, 40), ["pace"], "times the baseline's speed"),
    ],
    ids=["larger", "letterbox", "title bar", "squeezed", "small viewport", "dark", "slow"],
)
def test_what_the_game_could_have_changed_throughout_is_a_finding(clips, pictures, found, words):
    analyse = partial(playlens.analyze, video("run.mp4", pictures), baseline=clips / "good.mp4")
    [result] = analyse().results
    assert kinds(result) == found and all(words in own.reason for own in result.anomalies)
    if found:
        done = analyse(other_capture=True)
        assert done.passed and words in done.results[0].warnings[0]


def test_screenshots_are_compared_one_by_one(cli):
    def save(folder, pictures):
        Path(folder).mkdir()
        for number, picture in enumerate(pictures):
            cv2.imwrite(f"{folder}/shot_{number:02}.png", picture)

    save("good", shots := stretch(0, 20, 0.25))
    shots[1], shots[3] = np.full_like(shots[0], (255, 0, 255)), marked(shots, 3, 4, 1)[3]
    save("tonight", shots[:-1])
    done = playlens.analyze("tonight", baseline="good", checks=True)
    assert [bool(result.anomalies) for result in done.results] == [False, True, False, True]
    assert all(result.complete for result in done.results) and "shot_04" in done.warnings[0]
    assert len(playlens.analyze("tonight", no_modes=True, checks=True).groups) == 1
    save("frames", GOOD[:30])
    assert len(playlens.analyze("frames", no_modes=True, checks=True).results) == 1


@pytest.mark.parametrize("kept", [0, 0.7])
def test_a_damaged_baseline_leaves_the_result_incomplete(clips, kept):
    whole = Path(video("whole.mkv", GOOD)).read_bytes()
    Path("cut.mkv").write_bytes(whole[: round(kept * len(whole))])
    [result] = playlens.analyze(
        clips / "changed.mp4", baseline=[clips / "good.mp4", "cut.mkv"]
    ).results
    assert not result.complete and "cut.mkv" in result.warnings[0]


def test_a_baseline_that_is_not_there_is_one_error(clips, cli):
    run = cli("analyze", clips / "good.mp4", "--baseline", "nowhere")
    assert run.status == 2 and len(run.errors) == 1 and "nowhere" in run.errors[0]


def test_no_room_for_the_frames_is_one_error(clips, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", "nowhere")
    [failure] = playlens.analyze(clips / "changed.mp4", baseline=clips / "good.mp4").failures
    assert "TMPDIR" in failure


def test_a_part_of_a_recording_is_compared_with_the_whole_baseline(clips):
    part = playlens.ReadOptions(start=1.5, end=2.9)
    done = playlens.analyze(clips / "changed.mp4", baseline=clips / "good.mp4", reading=part)
    assert kinds(done.results[0]) == ["changed"]


def test_a_long_load_fails_the_checks_only_if_the_baseline_has_none():
    def run(name, seconds):
        spinner = [(150 + round(3 * np.cos(turn)), 80) for turn in range(10 * seconds)]
        dark = [cv2.circle(0 * GOOD[0], place, 2, (255,) * 3, -1) for place in spinner]
        return video(name, dark + stretch(0, 3, 10), 10)

    def found(baseline):
        return kinds(playlens.analyze("slow.mp4", checks=True, baseline=baseline).results[0])

    run("slow.mp4", 7)
    assert found(run("quick.mp4", 1)) == []
    assert found(run("none.mp4", 0)) == ["black"]


def test_it_combines_with_a_normal_model(toy):
    good = video("good.mp4", game(10, 10), 30)
    tonight = video("tonight.mp4", marked(list(game(10, 10, [(6, 8, "no hud")])), 1, 2, 30), 30)
    [result] = playlens.analyze(tonight, normal=toy.normal, baseline=good).results
    assert sorted(round(anomaly.peak) // 5 for anomaly in result.anomalies) == [0, 1]
    assert {"anomalies", "baseline"} <= result.settings.keys()


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (["good"], {"a/run.mp4": ["good/a/run.mkv"], "b/run.mp4": [], "x.mp4": ["good/X.mp4"]}),
        (["good/a"], {"a/run.mp4": ["good/a/run.mkv"], "x.mp4": []}),
        (
            ["good/X.mp4", "good/c/run.mp4"],
            {"x.mp4": ["good/X.mp4"], "a/run.mp4": ["good/c/run.mp4"]},
        ),
        (
            ["one.mp4", "good", "one.mp4"],
            {"x.mp4": ["one.mp4", "good/X.mp4"], "b/run.mp4": ["one.mp4"]},
        ),
    ],
)
def test_baselines_are_matched_by_name(given, expected):
    for name in ("good/a/run.mkv", "good/c/run.mp4", "good/X.mp4", "one.mp4"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()
    recordings = [Path("tonight", name) for name in expected]
    matches = match_baselines(recordings, [Path(path).absolute() for path in given])
    found = [[path.relative_to(Path.cwd()).as_posix() for path in m.baselines] for m in matches]
    assert found == list(expected.values())


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH")
def test_the_page_shows_each_view_with_and_without_scripts(changed):
    with sync_playwright() as playwright:
        browser, errors = playwright.chromium.launch(executable_path=CHROMIUM), []
        for scripts in (False, True):
            page = browser.new_context(offline=True, java_script_enabled=scripts).new_page()
            page.on("pageerror", lambda error: errors.append(error))
            page.goto(changed.reports[0].resolve().as_uri())
            card = page.locator(".finding .compared")
            expect(card.locator(".sides img:visible")).to_have_count(2)
            for tab, view in (("Heat map", ".heat"), ("Wipe", ".wipe")):
                card.get_by_label(tab, exact=True).check()
                expect(card.locator(f"{view} img").first).to_have_js_property("naturalWidth", 160)
                expect(card.locator(view)).to_be_visible()
                expect(card.locator(".sides")).to_be_hidden()
        upper = card.locator(".layers img").last
        card.get_by_role("slider").fill("20")
        expect(upper).to_have_css("clip-path", "inset(0px 80% 0px 0px)")
        card.get_by_label("Clip", exact=True).check()
        page.wait_for_function("document.querySelector('.compared video').currentTime > 0")
        assert errors == []
