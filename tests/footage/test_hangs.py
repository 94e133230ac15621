"""A picture that stops is a gap between two frames, wherever it lies."""

import os
import struct
from pathlib import Path

import av
import pytest

from playlens import PlaylensError, ReadOptions
from playlens.footage import contents
from playlens.footage.packets import MATROSKA_INDEX
from playlens.footage.reader import Reader
from tests.footage.making import read_numbers, record, save_frames, tenths

HANGS = [
    ("a.mp4", {"sound": 33}),
    ("a.mkv", {"sound": 33}),
    ("a.ts", {"sound": 33}),
    ("a.flv", {"sound": 33}),
    ("a.mp4", {"last_length": 30.1, "x264": "bframes=0"}),
    ("a.mkv", {"last_length": 30.1, "x264": "bframes=0"}),
]


@pytest.mark.parametrize(("name", "how"), HANGS)
def test_the_last_picture_comes_again_at_the_end_of_a_hang(name, how):
    reader, frames = read_numbers(record(name, tenths(30), **how))
    assert reader.duration == pytest.approx(33, abs=0.3) and reader.warnings == []
    assert frames[-2:] == [(2.9, 29), (round(reader.duration - 0.1, 2), 29)]


@pytest.mark.parametrize(("name", "how"), HANGS)
def test_a_stretch_inside_a_hang_is_one_gap(name, how):
    reader, frames = read_numbers(record(name, tenths(30), **how), start=10, end=20)
    assert (frames, reader.duration, reader.warnings) == ([(10, 29), (19.9, 29)], 20, [])


def test_any_sound_track_that_goes_on_shows_a_hang():
    with (
        av.open(record("short.mkv", tenths(30), sound=3)) as short,
        av.open(record("long.mkv", tenths(30), sound=33)) as long,
        av.open("a.mkv", "w") as output,
    ):
        streams = [*short.streams, long.streams.audio[0]]
        copies = {stream: output.add_stream_from_template(stream) for stream in streams}
        for packet in [*short.demux(), *long.demux(audio=0)]:
            if packet.size:
                packet.stream = copies[packet.stream]
                output.mux(packet)
    assert read_numbers("a.mkv")[0].duration == pytest.approx(33, abs=0.3)


def test_a_closed_matroska_file_that_lasts_longer_than_its_frames_is_a_hang():
    head, duration, rest = record("a.mkv", tenths(30)).read_bytes().partition(b"\x44\x89\x88")
    held = head + duration + struct.pack(">d", 33_000) + rest[8:]
    Path("a.mkv").write_bytes(held)
    reader, frames = read_numbers("a.mkv")
    assert (frames[-2:], reader.warnings) == ([(2.9, 29), (32.9, 29)], [])
    Path("a.mkv").write_bytes(held[: held.rindex(MATROSKA_INDEX)])
    reader, frames = read_numbers("a.mkv")
    assert frames[-1] == (2.9, 29) and "cut short" in reader.warnings[0]


def test_sound_that_ends_a_little_later_is_no_hang():
    reader, frames = read_numbers(record("a.mp4", tenths(30), sound=4.5))
    assert (len(frames), reader.duration) == (30, pytest.approx(3))


@pytest.mark.parametrize("name", ["a.ts", "a.mp4", "a.mkv", "a.flv"])
@pytest.mark.parametrize("before", [20, 22, 25, 29])  # frames; the 21st is a key frame
def test_a_hole_keeps_its_time(name, before):
    record(name, tenths(before) + tenths(30 - before, start=before / 10 + 30))
    reader, frames = read_numbers(name)
    assert frames[before] == (before / 10 + 30, before) and len(frames) == 30
    assert (reader.duration, reader.warnings) == (pytest.approx(33), [])
    assert read_numbers(name, end=20)[1][-1] == (19.9, before - 1)
    (first, held), last = read_numbers(name, start=10, end=20)[1]
    assert (first, last) == (10, (19.9, held)) and before - 3 <= held < before


@pytest.mark.parametrize(("name", "jump"), [("a.ts", 5000), ("a.mkv", 10**5)])
def test_a_jump_too_long_to_keep_is_named(name, jump):
    reader, frames = read_numbers(record(name, tenths(20) + tenths(20, start=jump)))
    assert (len(frames), reader.duration) == (40, pytest.approx(4))
    assert "clock jumps by" in reader.warnings[0] and "at 0:02.0" in reader.warnings[0]
    assert reader.expected_seconds <= 72 * 3600


def test_an_absurd_last_duration_is_named_and_not_kept():
    reader, _ = read_numbers(record("a.mkv", tenths(20), last_length=10**5, x264="bframes=0"))
    assert reader.duration == pytest.approx(2) and "claims to last" in reader.warnings[0]


def test_many_long_gaps_end_at_the_limit():
    times = tenths(20) + [n * 36_000 for n in range(1, 20)]
    reader, _ = read_numbers(record("a.mkv", times, options={"live": "1"}))  # with no length
    assert reader.duration < 72 * 3600 and "limit of 72 hours" in reader.warnings[0]


@pytest.mark.parametrize("name", ["a.mkv", "a.flv"])
def test_a_header_past_the_limit_is_refused_unless_an_end_is_given(name):
    record(name, [*tenths(20), 82 * 3600])
    with pytest.raises(PlaylensError, match=r"header says 82:00:00.*limit of 72 hours"):
        read_numbers(name)
    assert len(read_numbers(name, end=1)[1]) == 10


def test_a_clock_that_starts_past_the_limit_is_no_length():
    reader, frames = read_numbers(record("a.mkv", tenths(20, start=82 * 3600)))
    assert (len(frames), reader.warnings) == (20, [])


def test_a_restarted_clock_does_not_hide_the_hang_before_it():
    parts = record("a.ts", tenths(30), sound=20), record("b.ts", tenths(30), sound=3)
    Path("joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    reader, frames = read_numbers("joined.ts")
    assert (frames[30][0], reader.duration) == pytest.approx((20, 23), abs=0.4)


def test_a_recording_that_grows_while_it_is_read_is_not_whole():
    whole = record("a.ts", tenths(30)).read_bytes()
    save_frames("frames", ["1.png", "2.png"])
    growth = {
        "a.ts": lambda: Path("a.ts").write_bytes(whole * 2),
        "frames": lambda: save_frames("frames", ["3.png"]),
    }
    for name, grow in growth.items():
        reader = Reader(Path(name), ReadOptions())
        frames = reader.frames("")
        next(frames)
        grow()
        list(frames)
        assert "still being written" in reader.warnings[0]


def test_a_recorder_that_is_outrun_is_waited_for(monkeypatch):
    monkeypatch.setattr(contents, "SETTLE", 600)
    whole = record("a.ts", tenths(30)).read_bytes()
    monkeypatch.setattr(contents.time, "sleep", lambda _: Path("a.ts").write_bytes(whole * 2))
    assert "still being written" in read_numbers("a.ts")[0].warnings[0]
    monkeypatch.setattr(contents.time, "sleep", lambda _: pytest.fail("nothing to wait for"))
    os.utime(record("a.ts", tenths(30)), (0, 0))
    assert read_numbers("a.ts")[0].warnings == []
    assert read_numbers(record("closed.mp4", tenths(30)))[0].warnings == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": 1e16}, "limit"),
        ({"start": 10**400}, "start"),
        ({"end": 1e300}, "limit"),
        ({"start": float("nan")}, "start is nan"),
        ({"start": "5"}, "start"),
        ({"start": None}, "start"),
        ({"end": [1]}, "end"),
        ({"fps": True}, "fps"),
        ({"crop": 1}, "crop"),
        ({"crop": "0011"}, "crop"),
        ({"crop": []}, "not a region"),
        ({"ignore": None}, "ignore"),
        ({"ignore": [0, 0, 1, 0.5]}, "ignore.0"),
        ({"ignore": [[0, 0, None, 1]]}, "ignore.0.2"),
        ({"ignore": [(0, 0, 1, 1)]}, "nothing of the picture"),
        ({"ignore": [(0, 0, 0.5, 1), (0.501, 0, 1, 1)]}, "nothing of the picture"),
        ({"ignore": [(0, 0, 0.6, 1)], "crop": (0.1, 0, 0.5, 1)}, "nothing of the crop"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(PlaylensError, match=message):
        ReadOptions(**options)
