import json
from pathlib import Path

import numpy as np
import pytest

import playlens
from playlens.modes.modeset import load_modes
from tests.helpers import BLUE, GREEN, GREY, RED, flat, write_video

YELLOW, STORED = (200, 200, 30), Path(__file__).parents[1] / "stored"
pytestmark = pytest.mark.usefixtures("fakes")


def labelled(stretches):
    write_video("run.mp4", [picture for picture, _ in stretches for _ in range(20)])
    rows = [f"{2 * n},{2 * n + 2},{mode}\n" for n, (_, mode) in enumerate(stretches)]
    Path("run.csv").write_text("start,end,mode\n" + "".join(rows))
    return "run.mp4"


def level(shade, enemy_listed):
    """The list leaves the mean colour alone, and that is all that the fake model sees."""
    picture = flat((30, shade, 30))
    if enemy_listed:
        picture[56:60, 80:88], picture[60:64, 80:88] = (60, 255, 60), (0, 2 * shade - 255, 0)
    return picture


def review(start, end, mode):
    spans = [{"start": start, "end": end, "mode": mode}]
    Path("r.json").write_text(json.dumps({"source": "run.mp4", "location": "", "modes": spans}))
    return "r.json"


def test_a_mode_that_shows_only_in_the_hud_is_learned(cli):
    shades = (170, 176, 184, 190)
    stretches = [(level(s, on), "threat" if on else "explore") for s in shades for on in (0, 1)]
    run = cli("teach", labelled(stretches), "--modes", "colours.toml")
    assert ["threat", "4", "1.000", "0.000"] in map(str.split, run.out.splitlines())
    assert "Label next: menus" in run.out
    classifier = playlens.Classifier("game.modes")
    assert [classifier(level(180, on)).modes for on in (0, 1)] == [["explore"], ["threat"]]


def test_labels_that_cannot_be_told_apart_score_badly_when_held_out():
    stretches = [(flat(YELLOW), "dig"), (flat(YELLOW), "build"), (flat(BLUE), "barter")] * 3
    done = playlens.teach(labelled([*stretches, (flat(GREY), "")]), modes="colours.toml")
    held_out = done.held_out
    assert held_out.f1["barter"] == 1 and held_out.f1["dig"] + held_out.f1["build"] < 1.4
    assert {mode for a, b, _ in held_out.confusions for mode in (a, b)} == {"dig", "build"}
    assert all(words in held_out.advice[0] for words in ("dig", "build", "in the same places"))
    assert "none" not in held_out.f1 and held_out.stretches["none"] == 1


def test_a_thinly_taught_mode_keeps_what_its_sentences_find():
    stretches = [(flat((shade, 120, 30)), "explore") for shade in (60, 90, 120, 150)]
    playlens.teach(labelled([*stretches, (flat(YELLOW), "threat")]), modes="colours.toml")
    assert playlens.Classifier("game.modes")(flat((175, 70, 30))).modes == ["threat"]


def test_a_correction_changes_only_what_is_like_it_and_the_last_one_holds():
    def modes():
        [result] = playlens.analyze("run.mp4", modes="game.modes").results
        return [(span.mode, round(span.start)) for span in result.modes]

    labelled([(flat(colour), "") for colour in (RED, GREEN, (140, 70, 70), BLUE, RED)])
    assert playlens.teach(review(0, 2, "boss"), modes="colours.toml").warnings == []
    assert modes() == [("boss", 0), ("explore", 2), ("threat", 4), ("barter", 6), ("boss", 8)]
    playlens.teach(review(0, 2, ""), modes="game.modes")
    assert modes() == [("explore", 2), ("threat", 4), ("barter", 6)]


def test_a_set_of_format_1_can_be_taught_more():
    done = playlens.teach(labelled([(flat(BLUE), "dig")]), modes=STORED / "modes-1.toml")
    assert load_modes(done.path).format == 2 and "playlens 0.1" in done.warnings[-1]
    classifier = playlens.Classifier(done.path)
    colours = (200, 30, 200), BLUE, YELLOW
    assert [classifier(flat(own)).modes for own in colours] == [["fishing"], ["dig"], ["threat"]]


def test_pictures_without_layouts_are_never_judged_by_them():
    scenes = [
        (level(tint, on), "threat" if on else "explore")
        for tint in (140, 160, 180)
        for on in (0, 1)
    ]
    recipes = [
        load_modes(playlens.teach(labelled(scenes), modes=modes).path).taught.details.recipe
        for modes in ("colours.toml", STORED / "modes-1.toml")
    ]
    assert [bool(recipe.layout) for recipe in recipes] == [True, False]


def test_a_stored_set_of_format_2_opens():
    classifier = playlens.Classifier(STORED / "modes-2.toml")
    assert [classifier(level(180, on)).modes for on in (0, 1)] == [["explore"], ["threat"]]
    assert np.any(load_modes(STORED / "modes-2.toml").taught.details.layouts())
