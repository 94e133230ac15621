import json
from pathlib import Path

import cv2
import numpy as np
import pytest

import playlens
from playlens.modes.play_area import find_play_area
from tests.helpers import BLUE, GREEN, flat, write_video

SIZE = 320, 180


def play(seed, panel_from=170):
    """A green world, beside a blue inventory that is most of the picture's colour."""
    rng = np.random.default_rng(seed)
    picture = flat((30, 130, 30), SIZE)
    for centre in rng.integers(170, size=(12, 2)).tolist():
        cv2.circle(picture, centre, 20, GREEN, -1)
    picture[:, panel_from:] = 0, 0, 255
    picture[::10, panel_from:] = picture[:, panel_from::10] = 100, 100, 255
    return picture


def test_play_is_cropped_and_a_menu_is_not():
    area = find_play_area([play(seed) for seed in range(12)])
    assert area.region == pytest.approx((0, 0, 0.55, 1), abs=0.05)
    assert area.of(play(99)).shape[1] < 190 and area.of(flat(BLUE, SIZE)).shape[1] == 320


@pytest.mark.parametrize(
    "pictures",
    [[play(n, 280) for n in range(12)], [play(0)] * 12, [play(n) for n in range(3)]],
    ids=["small panel", "still", "few"],
)
def test_otherwise_the_whole_frame_is_used(pictures):
    assert find_play_area(pictures) is None


def test_untaught_modes_look_past_a_large_panel_unless_a_crop_is_given(fakes):
    video = write_video("run.avi", [play(seed) for seed in range(40)], codec="mjpeg")
    for reading, mode in ((None, "explore"), (playlens.ReadOptions(crop=(0, 0, 1, 1)), "barter")):
        [result] = playlens.analyze(video, modes="colours.toml", reading=reading).results
        assert [span.mode for span in result.modes] == [mode]


def test_a_correction_holds_and_leaves_the_rest_judged_by_the_play_area(fakes):
    frames = [play(seed) for seed in range(200)]
    for frame in frames[:40]:
        frame[:, :170, 0] = 255
    video = write_video("run.avi", frames, codec="mjpeg", fps=10)
    modes = [{"start": 0, "end": 4, "mode": "boss"}]
    review = {"source": "run.avi", "location": str(Path(video).resolve()), "modes": modes}
    Path("review.json").write_text(json.dumps(review))
    playlens.teach("review.json", modes="colours.toml")
    [result] = playlens.analyze(video, modes="game.modes").results
    assert [span.mode for span in result.modes] == ["boss", "explore"]
    assert playlens.Classifier("game.modes")(frames[20]).modes == ["boss"]
