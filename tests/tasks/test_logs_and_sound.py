"""What lies beside the picture."""

from pathlib import Path

import av
import numpy as np
import pytest

import playlens
from playlens.footage.logs import pattern_of
from playlens.footage.sound import RATE, loudness
from tests.helpers import game, write_video
from tests.nights import check, record, stain

HEADER = "playlens record: game\n"


def with_tone(video, silent=(0, 0)):
    """Adds a sound track to a video file."""
    mute = Path(video).rename(Path(video).with_suffix(".mute"))
    with av.open(mute) as source, av.open(video, "w") as output:
        picture = output.add_stream_from_template(source.streams.video[0])
        sound = output.add_stream("aac", RATE, layout="mono")
        times = np.arange(0, source.duration / av.time_base, 1 / RATE, dtype=np.float32)
        tone = 0.3 * np.sin(2000 * times) * ((times < silent[0]) | (times >= silent[1]))
        frame = av.AudioFrame.from_ndarray(tone[None].astype("f"), "fltp", "mono")
        frame.sample_rate, frame.pts = RATE, 0
        for packet in (own for own in source.demux() if own.size):
            packet.stream = picture
            output.mux(packet)
        output.mux([*sound.encode(frame), *sound.encode()])
    mute.unlink()
    return video


def test_numbers_and_addresses_make_no_line_new():
    lines = "Error at 0x7ffe12ab, pos (-1.5, 2e-3) #12", "Error  at 0x55d0, pos (30.25, 4) #9001"
    assert pattern_of(lines[0]) == pattern_of(lines[1]) != pattern_of("Error at the door")


def test_new_error_lines_go_on_the_nearest_finding_or_on_the_recording():
    record("good/a.mp4", 1), record("a.mp4", 1, stain(0.5, 1.5), stain(3.5, 4.5, left=70))
    Path("good/a.log").write_text("ERROR: locale 3 is unknown\n")
    lines = "ERROR: locale 47 is unknown", "all is well", "\x1b[31mFailed to load crate.png\x1b[0m"
    Path("a.log").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    [result] = check("a.mp4", "out", baseline="good").results
    assert result.log == ["Failed to load crate.png"] and result.complete
    assert "crate.png" in Path("out/a/report.html").read_text()

    stamped = "".join(f"[    3.300] {line}\n" for line in lines)
    Path("a.log").write_text(f"{HEADER}{stamped}[    5.000]! exit status 0\n")
    [result] = check("a.mp4", "out", baseline="good").results
    by_time = sorted(result.anomalies, key=lambda own: own.start)
    assert [own.log for own in by_time] == [[], ["Failed to load crate.png"]] and not result.log

    Path("a.log").write_text("Error", "utf-16")
    assert "UTF-16" in check("a.mp4", "out").results[0].warnings[0]


@pytest.mark.parametrize(
    ("ending", "good", "kinds", "passed"),
    [
        ("stopped", "stopped", [], True),
        ("exit status 0", "stopped", [], True),
        ("exit status -11", "stopped", ["crashed"], False),
        ("exit status 0 too soon", "stopped", ["crashed"], False),
        ("exit status 0 too soon", "exit status 0 too soon", [], True),
        ("exit status -11", "exit status -11", [], True),
        ("exit status 1", "exit status -11", ["crashed"], False),
        ("", "stopped", [], False),
    ],
)
def test_how_the_game_ended(ending, good, kinds, passed):
    for folder, how in (("good", good), ("runs", ending)):
        record(f"{folder}/a.mp4", 1, seconds=2)
        Path(folder, "a.log").write_text(f"{HEADER}[    2.000]! {how}\n")
    done = check("runs", "out", baseline="good")
    assert ([own.kind for own in done.groups], done.passed) == (kinds, passed)


def test_silence_is_found_where_the_baseline_has_sound_and_clips_keep_theirs():
    with_tone(record("good/a.mp4", 1, seconds=8), silent=(0, 2))

    def found(**options):
        return check("a.mp4", "out", baseline="good", **options).results[0].anomalies

    with_tone(record("a.mp4", 1, stain(5, 6), seconds=8), silent=(0, 2))
    assert [own.kind for own in found()] == ["missing_texture"]
    assert loudness(Path("out/a/anomaly-1.mp4"), 2).min() > 0.1
    with_tone(record("a.mp4", 1, seconds=8), silent=(4, 7))
    [silence] = found()
    assert silence.kind == "silent" and (silence.start, silence.end) == pytest.approx(
        (4, 7), abs=0.3
    )
    record("a.mp4", 1, seconds=8)
    assert "no sound track" in found()[0].reason and not found(other_capture=True)


def test_a_normal_model_knows_its_footages_sound_and_errors():
    for name, seed, silent in (("good", 0, (0, 0)), ("mute", 1, (0, 9))):
        with_tone(write_video(f"{name}.mp4", game(9, seed), 30), silent)
    (
        Path("good.log").write_text("error 1: usual\n"),
        Path("mute.log").write_text("error 2: usual\nno device: error\n"),
    )
    model = playlens.learn("good.mp4").path
    [result] = playlens.analyze("mute.mp4", no_modes=True, normal=model).results
    assert "silent" in [own.kind for own in result.anomalies] and result.log == ["no device: error"]
