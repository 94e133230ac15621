"""A designer's questions: episodes, where players were stuck, and search."""

import csv
from pathlib import Path

import numpy as np
import pytest

import playlens
from playlens.modes.matching import by_words
from playlens.reporting.episodes import episodes_by_mode
from playlens.tasks import search as search_task
from tests.helpers import BLUE, GREEN, RED, flat, make_result, walk, write_video

pytestmark = pytest.mark.usefixtures("fakes")


def analyze(name, *scenes):
    pictures = [flat(colour) for colour, seconds in scenes for _ in range(4 * seconds)]
    return playlens.analyze(write_video(name, pictures, 4), "out", modes="colours.toml").results[0]


def table():
    with Path("out/episodes.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def test_deaths_and_retries_are_counted_over_sessions():
    tries = [("boss", 10, 20), ("death", 20, 22), ("boss", 25, 55), ("death", 55, 57)]
    boss, death = episodes_by_mode([make_result(tries), make_result([("boss", 40, 45)])])
    assert (boss.count, boss.sessions, boss.median, boss.longest, boss.first) == (3, 2, 10, 30, 25)
    assert (boss.followers, death.followers, death.count) == ([("death", 2)], [("boss", 1)], 2)


def test_one_table_has_every_session_and_an_edited_one_is_kept():
    analyze("a.mp4", (GREEN, 3), (RED, 3), (GREEN, 3))
    analyze("b.mp4", (BLUE, 3))
    assert [(r["source"], r["mode"], r["episode"], r["next_mode"]) for r in table()] == [
        ("a.mp4", "explore", "1", "threat"),
        ("a.mp4", "threat", "1", "explore"),
        ("a.mp4", "explore", "2", ""),
        ("b.mp4", "barter", "1", ""),
    ]
    assert "1 of 2" in Path("out/index.html").read_text("utf-8")
    assert not Path("out/episodes.edited.csv").exists()
    edited = Path("out/episodes.csv").read_text().replace("barter", "shop")
    Path("out/episodes.csv").write_text(edited)
    playlens.report("out")
    assert Path("out/episodes.edited.csv").read_text() == edited


def test_going_round_in_circles_is_stuck_whatever_the_modes_and_travel_is_not():
    def stuck(name, offsets, **options):
        video = write_video(name, walk(offsets), 4)
        return playlens.analyze(video, "out", **options).results[0].stuck

    circling = np.r_[np.arange(40), 40 + np.arange(200) % 21] * 12
    [found] = stuck("a.mp4", circling, modes="colours.toml")
    assert 10 < found.start < 18 and found.end > 58 and table()[-1]["kind"] == "stuck"
    assert "Perhaps stuck" in Path("out/a/report.html").read_text("utf-8")
    assert stuck("a.mp4", circling, sample_rate=0.1) == [found]
    assert stuck("travel.mp4", np.arange(240) * 12) == []
    assert stuck("idle.mp4", np.arange(240).clip(max=20) * 12) == []


def test_flight_through_empty_space_is_not_stuck():
    stars = np.random.default_rng(0).random((240, 96, 160, 1)) < 0.01
    video = write_video("a.mp4", np.uint8(stars * (255, 255, 255)), 4)
    assert playlens.analyze(video, modes="colours.toml").results[0].stuck == []


def test_search_merges_neighbours_and_marks_what_is_only_near(cli):
    analyze("a.mp4", (GREEN, 6), (RED, 14), (GREEN, 8), (RED, 3))
    first, second, *rest = playlens.search("a red room", "out")
    assert (first.start, second.start) == (6, 28) and 12 < first.end < 20
    assert not first.doubtful and not second.doubtful and all(own.doubtful for own in rest)
    assert {hit.doubtful for hit in playlens.search("a blue room", "out")} == {True}
    assert "doubtful" in cli("search", "a blue room", "out").out


def test_the_contact_sheet_outlives_the_recording_and_replaces_nothing_else(cli):
    analyze("a.mp4", (GREEN, 3), (RED, 3))
    Path("a.mp4").unlink()
    playlens.search("red <b>", "out", top=1, sheet="hits.html")
    page = Path("hits.html").read_text("utf-8")
    assert page.count("data:image/jpeg") == 1 and "red &lt;b&gt;" in page
    assert "exists" in cli("search", "red", "out", "--sheet", "out/index.html").errors[0]


def test_words_are_found_in_the_frames_that_show_them(monkeypatch):
    class RedMeansDead:
        def describe(self, picture):
            return "HP 0 YOU DlED" if picture[0, 0, 0] > 100 else "HP 90"

    monkeypatch.setattr(search_task, "ScreenReader", RedMeansDead)
    analyze("a.mp4", (GREEN, 3), (RED, 3))
    assert [hit.time for hit in playlens.search("you died", "out", words=True)] == [3]
    assert playlens.search("victory", "out", words=True) == []


def test_words_match_whole_whatever_the_spacing():
    texts = ["GAMEOVER!", "the game is not over", "Game  over"]
    assert by_words("game over", texts).holds.tolist() == [True, False, True]
    assert not by_words("key", ["a monkey"]).holds.any()
