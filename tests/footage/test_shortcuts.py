"""What the decoder leaves out must change nothing that is used."""

from pathlib import Path

import cv2
import numpy as np
import pytest

from playlens import ReadOptions
from playlens.base.types import SMALL_PIXELS
from playlens.footage.reader import Reader
from tests.helpers import game, write_video


def pictures(frames):
    return {round(frame.time, 3): frame.picture(SMALL_PIXELS) for frame in frames}


@pytest.mark.parametrize(
    ("name", "skips"),
    [
        ("a.mp4", True),
        ("a.mkv", True),
        ("a.flv", True),
        ("a.avi", False),
        ("a.ts", False),
        ("a.h264", False),
    ],
)
def test_a_sparse_reading_keeps_the_other_frames_and_their_times(name, skips):
    path = write_video(Path(name), game(3, 0), 30)
    whole, sparse = Reader(path, ReadOptions()), Reader(path, ReadOptions())
    every, fewer = list(whole.frames("")), list(sparse.frames("", sparse=True))
    needed, kept = (pictures(f for f in own if not f.optional) for own in (every, fewer))
    assert skips == (len(fewer) < 0.8 * len(every))
    assert list(needed) == list(kept)
    assert all((needed[time] == kept[time]).all() for time in needed)
    assert (sparse.duration, sparse.warnings) == (whole.duration, [])


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_a_late_stretch_lacks_no_frame(name):
    reader = Reader(write_video(Path(name), game(4, 0), 30), ReadOptions())
    every, late = pictures(reader.between(0, 4)), pictures(reader.between(2.49, 4))
    assert list(late) == [time for time in every if time > 2.49]
    assert all((every[time] == late[time]).all() for time in late)


def test_rough_decoding_does_not_show_in_the_small_picture():
    large = (cv2.resize(picture, (1280, 720)) for picture in game(1, 0))
    reader = Reader(write_video(Path("large.mp4"), large, 30), ReadOptions())
    exact, rough = (
        np.array([*pictures(own).values()], int)
        for own in (reader.between(0, 1), reader.frames(""))
    )
    assert 0 < np.abs(exact - rough).mean() < 0.2
