import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import playlens
from playlens.places.routes import visits
from playlens.reporting.map_page import CARD, _arranged
from playlens.results.game_map import Visit, tallied
from playlens.results.summary import Summary
from tests.helpers import GREY, flat, make_result, walk, write_video

pytestmark = pytest.mark.usefixtures("fakes")
# Each player's pixel along the wall, ten times a second; -1 is a menu.
PLAYS = {
    "a": np.arange(0, 1500, 6),
    "b": np.r_[np.arange(3, 600, 7), [-1] * 50, np.arange(600, 1500, 7)],
    "=c": np.r_[np.arange(1500, 900, -5), np.arange(0, 300, 5)],  # dies, and starts again
}


def play(name, **options):
    views = zip(PLAYS[name], walk(PLAYS[name].clip(0)), strict=True)
    video = write_video(
        f"{name}.mp4", [own if at >= 0 else flat(GREY, (160, 96)) for at, own in views]
    )
    return playlens.analyze(video, "out", no_modes=True, checks=True, **options)


def test_players_meet_at_the_same_places_and_a_menu_is_none(cli):
    for name in PLAYS:
        play(name)
        Path(f"{name}.mp4").unlink()
    assert cli("map", "out").status == 0
    with Path("out/places.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["source", "start", "end", "place"] and rows[0][0] == "'=c.mp4"
    spots = {}
    for source, start, end, place in rows:
        along = PLAYS[source.strip("'")[:-4]][round(10 * float(start)) : round(10 * float(end)) - 4]
        assert along.min() >= 0
        spots.setdefault(place, []).append(np.median(along))
    assert all(np.ptp(own) < 200 for own in spots.values())
    assert 4 <= len(spots) <= 10 and len(rows) > 2 * len(spots)
    places = playlens.map("out").places
    assert max(own.players for own in places) == 3 == sum(own.endings for own in places)


def test_an_excerpt_keeps_its_recordings_times_and_nobodys_work_is_lost(cli):
    play("a", reading=playlens.ReadOptions(start=10, end=20))
    done = playlens.map("out")
    assert 10 <= done.visits[0].start < 11 and 19 < done.visits[-1].end <= 20
    done.table.write_text("my names for the places")
    shutil.copytree("out/a", "out/broken")
    Path("out/broken/preview.mp4").write_bytes(b"cut")
    [error] = cli("map", "out").errors
    assert "broken/preview.mp4" in error and "a.mp4" in done.table.read_text()
    assert Path("out/places.edited.csv").read_text() == "my names for the places"
    assert json.dumps("././preview.mp4") in playlens.map("out/a").page.read_text("utf-8")
    done.page.write_text("my own map")
    assert "exists" in cli("map", "out").errors[0] and done.page.read_text() == "my own map"
    assert "holds no results" in cli("map", "nowhere").errors[0]


def test_a_death_counts_for_the_place_before_its_screen():
    result = make_result([("threat", 2, 12), ("death", 12, 15)], [(16, 18, "a hole")], 30)
    stays = [Visit("run.mp4", *own) for own in ((0, 5, 1), (5, 12, 2), (15, 30, 1))]
    start, pit = tallied({"run": result}, {"run": stays}, Summary(recordings=[]))
    assert (start.episodes, pit.episodes) == ({"threat": 1}, {"death": 1})
    assert (start.mode_seconds["threat"], pit.mode_seconds["threat"]) == (3, 7)
    assert (start.players, start.visits, start.seconds, start.endings) == (1, 2, 20, 1)
    assert (len(start.faults), pit.faults, start.moves) == (1, {}, {2: 1})


@given(st.lists(st.integers(-1, 2), max_size=40))
def test_visits_are_in_order_and_hold_no_menu(places):
    found = list(visits(np.array(places, int)))
    assert (np.diff(np.ravel(found)) >= 0).all()
    assert all(places[a] == places[b - 1] and -1 not in places[a:b] for a, b in found)


@pytest.mark.parametrize("count", [0, 1, 2, 40])
def test_no_place_covers_another_and_a_corridor_stays_together(count):
    centres, size = _arranged(np.eye(count, k=1) + np.eye(count, k=-1))
    gaps = (abs(centres[:, None] - centres) > CARD).any(axis=2)
    assert (gaps | np.eye(count, dtype=bool)).all() and (centres < size).all()
    assert (np.linalg.norm(np.diff(centres, axis=0), axis=1) > 300).sum() <= count / 8
