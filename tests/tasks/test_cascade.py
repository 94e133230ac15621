"""A taught game, where a small network answers for the image model."""

from pathlib import Path

import cv2
import numpy as np
import pytest

import playlens
from tests.helpers import BLUE, GREEN, RED, flat, write_video

COLOURS = {"explore": GREEN, "threat": RED, "barter": BLUE}


def play(name, modes, seed):
    """Ten seconds of each, in which a white disc keeps every frame new."""
    rng, pictures = np.random.default_rng(seed), []
    for mode in np.repeat(modes, 20):
        picture = flat(COLOURS[mode])
        pictures += [cv2.circle(picture, rng.integers(10, 54, 2).tolist(), 6, (255,) * 3, -1)] * 5
    rows = "".join(f"{10 * n},{10 * n + 10},{mode}\n" for n, mode in enumerate(modes))
    Path(name).with_suffix(".csv").write_text("start,end,mode\n" + rows)
    return write_video(name, pictures)


@pytest.fixture
def taught(fakes):
    done = playlens.teach(play("good.mp4", ["explore", "threat"] * 3, 0), modes="colours.toml")
    fakes.pictures_seen = 0
    return done.path


def test_it_spares_the_image_model_and_keeps_a_mode_that_was_not_taught(taught, fakes):
    modes = ["explore", "threat", "explore", "barter", "threat", "explore"]
    [result] = playlens.analyze(play("run.mp4", modes, 1), modes=taught).results
    assert [(own.mode, round(own.start)) for own in result.modes] == list(
        zip(modes, range(0, 60, 10), strict=True)
    )
    asked, fakes.pictures_seen = fakes.pictures_seen, 0
    playlens.analyze("run.mp4", "untaught", modes="colours.toml")
    assert asked < 0.7 * fakes.pictures_seen


@pytest.mark.parametrize("kept", [True, False], ids=["recording", "preview"])
def test_search_encodes_what_was_estimated(taught, fakes, kept):
    playlens.analyze(play("run.mp4", ["explore", "threat", "explore"], 1), modes=taught)
    if not kept:
        Path("run.mp4").unlink()
    counts = [fakes.pictures_seen]
    for _ in range(2):
        assert 10 <= playlens.search("red", weak=True)[0].time < 20
        counts.append(fakes.pictures_seen)
    assert counts[1] > counts[0] and (counts[2] == counts[1]) == kept
