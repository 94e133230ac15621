"""Each pretrained model on real input. The first run downloads them."""

import json
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

import playlens
from benchmarks.recorder import clips, doom
from playlens.base.files import DATA
from playlens.footage.encoding import VideoWriter
from playlens.modes.modeset import load_modes
from playlens.perception.model_files import model_file
from playlens.perception.sentences import text_encoder
from tests.helpers import flat

pytestmark = pytest.mark.real_model
SMALL = playlens.Models(text="sentence-transformers/all-MiniLM-L6-v2")


def labelled_frames(mode):
    """Freedoom, played here and now, and labelled by its engine."""
    frames = clips.doom_modes(doom.play(["e1m1", "map01"], 25, seed=0, width=640))
    return (picture for picture, label in frames if label == mode)


def sign(*lines):
    picture = flat((20, 20, 40), (640, 360))
    for number, line in enumerate(lines, start=1):
        cv2.putText(picture, line, (40, 70 * number), cv2.FONT_HERSHEY_SIMPLEX, 1.2, (255,) * 3, 2)
    return picture


@pytest.mark.parametrize(("mode", "least", "most"), [("explore", 0, 0.15), ("threat", 0.7, 1)])
def test_a_recording_of_one_mode_stays_that_mode_untaught(mode, least, most):
    writer = VideoWriter(35, quality=18)
    for number, picture in zip(range(35 * 15), labelled_frames(mode), strict=False):
        writer.write(number / 35, picture)
    Path("one.mp4").write_bytes(writer.finish())
    [result] = playlens.analyze("one.mp4", "out").results
    threat = sum(span.end - span.start for span in result.modes if span.mode == "threat")
    assert least <= threat / result.duration <= most


def test_stills_through_the_command_line_and_from_a_model_folder():
    Image.fromarray(next(labelled_frames("explore"))).save("1.png")
    Image.fromarray(sign("MAIN MENU", "New game", "Continue", "Options")).save("2.png")
    playlens.classify("1.png")
    model_file(playlens.Models().image, "tokenizer.json")  # a first run fetches neither file
    folder = model_file(playlens.Models().image, "model.safetensors").parent
    command = [sys.executable, "-m", "playlens", "classify", ".", "--json", "--image-model", folder]
    lines = subprocess.run(command, capture_output=True, check=True).stdout.splitlines()
    assert [json.loads(line)["modes"] for line in lines] == [["explore"], []]


def test_texts():
    texts = {
        "An orc rushes at you with a cleaver.": ["threat"],
        "The pedlar wants four crowns for the lamp.": ["barter"],
        "A brass lock with five rotating rings holds the lid shut.": ["puzzle"],
        "You are on a moor. Tracks lead east and south.": ["explore"],
        "Unrecognised command.": [],
        "  ": [],
    }
    assert [answer.modes for answer in playlens.classify(text=list(texts)).answers] == list(
        texts.values()
    )


def test_a_new_mode_needs_only_ten_sentences():
    fishing = [
        f"{start} {end}"
        for start in ("You cast your line and", "The float dips and")
        for end in (
            "a trout bites.",
            "you reel in.",
            "the bait is gone.",
            "a pike takes the hook.",
            "you land a fish.",
        )
    ]
    Path("m.toml").write_text(
        (DATA / "modes.toml").read_text() + f"[modes.fishing]\nexamples = {fishing}"
    )
    classifier = playlens.Classifier("m.toml")
    assert classifier("A salmon tugs at your rod.").modes == ["fishing"]
    assert classifier("An orc rushes at you with a cleaver.").modes == ["threat"]


def test_the_end_of_a_long_text_counts():
    filler = "and so on " * 130
    first, second, ending = text_encoder(SMALL.text).encode_texts(
        [filler + "dragon fire " * 90, filler + "cheap bread " * 90, "dragon fire"]
    )
    assert first @ ending > second @ ending + 0.1


def test_captions_tags_and_screen_text():
    shop = sign("SHOP", "Buy a sword for 50 gold", "Sell your shield")
    answers = {
        route: playlens.Classifier(method=route)(shop) for route in ("ocr", "tags", "caption")
    }
    assert "50 gold" in answers["ocr"].text and answers["ocr"].modes == ["barter"]
    assert {"shop", "buying", "selling"} & set(answers["tags"].text.split())
    assert {"text", "shop", "sword"} & set(answers["caption"].text.lower().strip(".").split())


def test_adapt_writes_an_encoder_that_differs_and_works():
    modes = load_modes(None).classes.values()
    Path("manual.txt").write_text("\n\n".join(" ".join(mode.examples) for mode in modes))
    Path("labels.csv").write_text(
        "text,modes\nAn orc attacks you.,threat\nThat costs five coins.,barter\n"
    )
    done = playlens.adapt("manual.txt", "encoder", labelled="labels.csv", steps=2, models=SMALL)
    before, after = (
        text_encoder(name).encode_texts(["a troll"])[0] for name in (SMALL.text, "encoder")
    )
    assert before @ after > 0.9 and not np.allclose(before, after, atol=1e-4)
    assert done.macro_f1 == (1, 1)
