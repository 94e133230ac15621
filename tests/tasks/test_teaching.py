import json
from pathlib import Path

import numpy as np
import pytest

import playlens
from playlens.modes import validation
from playlens.modes.head import Head
from playlens.modes.modeset import load_modes
from playlens.perception import describers
from playlens.pipeline import mode_model
from playlens.tasks import teach as teach_task
from tests.helpers import BLUE, GREEN, GREY, RED, flat, scenery, with_bar, write_video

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


def cave(number, fight):
    return with_bar(np.ascontiguousarray(scenery(number)[:96, :160]), fight)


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
    assert load_modes(done.path).format == 2 and "an earlier playlens" in done.warnings[-1]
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


@pytest.mark.parametrize(
    ("places", "kept"), [(np.arange(12) // 2, False), (np.arange(12) // 10, True)]
)
def test_teaching_is_not_dropped_for_what_a_few_leftover_pictures_say(monkeypatch, places, kept):
    def against_the_layout(head_of, examples, targets, places, recipes):
        return np.array([targets[::-1] if own.layout else targets for own in recipes])

    monkeypatch.setattr(validation, "places_of", lambda _, stretches, __: places[stretches])
    monkeypatch.setattr(validation, "_held_out", against_the_layout)
    scenes = [
        (level(140 + 8 * n, on), "threat" if on else "explore") for n in range(6) for on in (0, 1)
    ]
    done = playlens.teach(labelled(scenes), modes="colours.toml")
    assert bool(load_modes(done.path).taught.details.recipe.layout) == kept


@pytest.mark.parametrize("number", [2, 3])
def test_a_stored_set_opens(number):
    classifier = playlens.Classifier(path := STORED / f"modes-{number}.toml")
    assert [classifier(level(180, on)).modes for on in (0, 1)] == [["explore"], ["threat"]]
    assert load_modes(path).format == number and np.any(load_modes(path).taught.details.layouts())


def test_the_sign_is_learned_and_not_the_scenery(cli):
    stretches = [(cave(n, n < 4), "threat" if n < 4 else "explore") for n in range(8)]
    done = playlens.teach(labelled(stretches), modes="colours.toml")
    assert done.spots["threat"][0].overlap(playlens.Region(0.2, 0, 0.8, 0.45)) > 0.9
    classifier = playlens.Classifier(done.path)
    # The fights' own places without the bar, and a new place.
    for place in (0, 1, 2, 20):
        answers = [classifier(cave(place, fight)).modes for fight in (False, True)]
        assert answers == [["explore"], ["threat"]]


def test_a_marked_spot_is_kept_and_a_wrong_one_refused(cli):
    def scene(number, fight, torch):
        picture = cave(number, fight)
        if torch:  # by chance, it burns in every fight that is taught
            picture[60:, :50], picture[66:90, 8:42] = 250, 0
        return picture

    video = labelled([(scene(n, n < 4, n < 4), "threat" if n < 4 else "explore") for n in range(8)])
    teach = ("teach", video, "--modes", "colours.toml", "--spot")
    assert "Read from: threat, 0." in cli(*teach, "Threat=0.25,0,0.75,0.2").out
    assert load_modes("game.modes").taught.details.signs.marks == {"threat": (0.25, 0, 0.75, 0.2)}
    classifier = playlens.Classifier("game.modes")
    assert classifier(scene(20, True, False)).modes == ["threat"]
    assert classifier(scene(20, False, True)).modes == ["explore"]
    before = Path("game.modes").read_bytes()
    for wrong in ("threat=0.7,0,0.3,0.2", "threat=1,2", "barter=0,0,1,1", "0,0,1,1", "threat"):
        assert len(cli(*teach, wrong).errors) == 1 and Path("game.modes").read_bytes() == before


def test_a_correction_that_contradicts_an_answer_is_named_and_erases_nothing():
    stretches = [(flat(YELLOW), "barter"), (flat(GREEN), "explore")] * 2
    playlens.teach(labelled(stretches), modes="colours.toml")
    [warning] = playlens.teach(review(1, 2, ""), modes="game.modes").warnings
    assert "the correction of run.mp4" in warning and "(barter), which holds" in warning
    assert playlens.Classifier("game.modes")(flat(YELLOW)).modes == ["barter"]


def test_a_shop_is_told_from_an_inventory_by_its_words(monkeypatch):
    class Reader:
        def describe(self, picture):
            return "Vendor: buy, sell" if picture[4:12, 4:12, 2].mean() > 45 else "Your bag"

    def panel(shop):
        picture = flat(YELLOW)
        picture[:16, :16, 2] += 30 * shop
        return picture

    monkeypatch.setattr(describers, "find_spec", lambda name: True)
    for module in (teach_task, mode_model):
        monkeypatch.setattr(module, "ScreenReader", Reader)
    stretches = [(panel(True), "barter"), (flat(GREEN), "explore"), (panel(False), "")] * 2
    done = playlens.teach(labelled(stretches), modes="colours.toml")
    assert load_modes(done.path).taught.details.signs.words == {"barter": ["buy", "sell", "vendor"]}
    video = write_video("new.mp4", [panel(False)] * 30 + [flat(GREEN)] * 30 + [panel(True)] * 30)
    monkeypatch.setattr(Head, "chances", lambda _, pictures, __: np.ones((len(pictures), 4)) / 4)
    [result] = playlens.analyze(video, modes=done.path).results
    assert [round(span.start) for span in result.modes if span.mode == "barter"] == [6]
