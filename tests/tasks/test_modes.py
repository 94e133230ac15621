import json
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import playlens
from playlens.modes.methods import RULES
from playlens.modes.modeset import load_modes
from tests.helpers import BLUE, GREEN, GREY, RED, flat, write_video

YELLOW, PURPLE = (200, 200, 30), (200, 30, 200)
teach = partial(playlens.teach, output="taught", modes="colours.toml")
pytestmark = pytest.mark.usefixtures("fakes")


def image(path, colour):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(flat(colour)).save(path)


def modes_of(colours, modes="taught"):
    classifier = playlens.Classifier(modes)
    return [sorted(classifier(flat(colour)).modes) for colour in colours]


def test_classify_answers_each_item_in_order(cli):
    for name, colour in (("10", GREY), ("2", GREEN), ("1", RED)):
        image(f"shots/{name}.png", colour)
    Path("shots/3.png").write_text("not an image")
    Path("log.txt").write_text("the wolf bites\n\nbuy it with coins\n")
    Path("a.csv").write_text('id,Text\n1,"a path,\nnorth"\n')
    Path("a.jsonl").write_text('{"text": "game saved"}\n{"text": null}\n')
    run = cli(
        "classify",
        "shots",
        "log.txt",
        "a.csv",
        "a.jsonl",
        "--text",
        "a troll",
        "--modes",
        "colours.toml",
        "--json",
    )
    answers = [json.loads(line) for line in run.out.splitlines()]
    assert [";".join(a["modes"]) for a in answers] == [
        "threat",
        "explore",
        "",
        "threat",
        "",
        "barter",
        "explore",
        "",
        "",
        "threat",
    ]
    assert [a["source"] for a in answers[2:4]] == [str(Path("shots/10.png")), "log.txt:1"]
    assert run.status == 2 and "3.png" in run.errors[0]


def test_an_answer_explains_itself():
    answer = playlens.Classifier("colours.toml")("a troll attacks")
    assert answer.actions == ["attack", "run away"]
    assert (answer.closest[0].mode, answer.closest[0].text) == ("threat", "a troll attacks you")
    assert answer.scores["threat"] > 0.5 > answer.scores["barter"]


def test_bad_frames_and_overlong_texts_are_refused():
    classifier = playlens.Classifier("colours.toml")
    with pytest.raises(playlens.PlaylensError, match=r"shape \(3, 64, 96\)"):
        classifier(np.zeros((3, 64, 96), np.uint8))
    with pytest.raises(playlens.PlaylensError, match="over the limit"):
        classifier("a" * 200_000)


@pytest.mark.parametrize("rule", RULES)
def test_every_rule_answers(rule):
    answer = playlens.Classifier("colours.toml", method=rule)("a troll attacks you")
    assert answer.modes[0] == ("explore" if rule == "constant" else "threat")


def test_supplied_captions_replace_the_picture():
    image("a.png", RED)
    Path("a.txt").write_text("the merchant names a price")
    ask = partial(playlens.classify, "a.png", modes="colours.toml")
    assert (ask().answers[0].modes, ask(method="supplied+aegim").answers[0].modes) == (
        ["threat"],
        ["barter"],
    )


def from_video():
    Path("data").mkdir()
    write_video("data/run.mp4", [flat(YELLOW)] * 30 + [flat(BLUE)] * 30 + [flat(PURPLE)] * 30)
    Path("data/run.csv").write_text("Start;End;Mode\n0:00;0:03;Threat\n6,0;9,0;fishing\n")


def from_subfolders():
    image("data/Threat/a.png", YELLOW)
    image("data/fishing/a.png", PURPLE)


def from_table():
    image("data/a.png", YELLOW)
    image("data/more/b.png", PURPLE)
    Path("data/labels.csv").write_text("file,modes\na.png,threat\nmore\\b.png,fishing\n")


@pytest.mark.parametrize("make", [from_video, from_subfolders, from_table])
def test_teaching_adds_to_the_modes(make):
    make()
    done = teach("data")
    assert modes_of([YELLOW, PURPLE, GREEN, BLUE, GREY]) == [
        ["threat"],
        ["fishing"],
        ["explore"],
        ["barter"],
        [],
    ]
    assert any("'fishing' has only" in warning for warning in done.warnings)


def test_overlapping_and_empty_labels_are_taught_and_teaching_adds_up():
    image("a.png", YELLOW)
    image("b.png", RED)
    Path("first.csv").write_text("file,modes\na.png,threat;explore\n")
    Path("second.csv").write_text("file,modes\nb.png,\n")
    teach("first.csv")
    teach("second.csv", modes="taught")
    assert modes_of([YELLOW, RED]) == [["explore", "threat"], []]


def test_actions_label_what_came_before_them():
    write_video("run.mp4", [flat(YELLOW)] * 30 + [flat(PURPLE)] * 30)
    Path("run.csv").write_text("time,action\n3,attack\n4,sing\n5.5,buy rope\n")
    Path("log.csv").write_text("text,action\nslime oozes nearer,attack slime\nsilence,sing\n")
    done = teach(["run.mp4", "log.csv"])
    assert modes_of([YELLOW, PURPLE]) == [["threat"], ["barter"]]
    assert playlens.Classifier("taught")("slime oozes").modes == ["threat"]
    assert load_modes("taught").none.taught_texts == []
    assert "1 of 3 actions belong to no mode" in done.warnings[0]


def test_modes_taught_with_other_weights_are_refused(fakes):
    from_subfolders()
    teach("data")
    fakes.fingerprint = "other"
    with pytest.raises(playlens.PlaylensError, match="teach them again"):
        modes_of([RED])


def test_evaluate_reports_measures_baselines_and_mistakes(cli):
    Path("a.csv").write_text(
        "text,modes\na troll attacks,threat\na path north,explore\nbuy coins,explore\ngame saved,\n"
    )
    scored = json.loads(cli("evaluate", "modes", "a.csv", "--modes", "colours.toml", "--json").out)
    assert (scored["scores"]["exact_match"], scored["scores"]["pair_accuracy"]) == (0.75, 10 / 12)
    assert scored["scores"]["modes"]["explore"]["recall"] == 0.5
    assert scored["baselines"]["constant"]["exact_match"] == 0.5
    assert [(m["source"], m["answered"]) for m in scored["mistakes"]] == [("a.csv:4", ["barter"])]
    assert "keywords" in cli("evaluate", "modes", "a.csv", "--modes", "colours.toml").out


def test_only_the_labelled_time_of_a_video_is_scored():
    write_video("run.mp4", [flat(GREEN)] * 30 + [flat(RED)] * 30)
    Path("run.csv").write_text("start,end,mode\n0,1,explore\n2,6,threat\n")
    scored = playlens.evaluate("modes", "run.mp4", modes="colours.toml")
    assert scored.items == 50 and scored.scores.modes["threat"].balanced_accuracy == 0.875
