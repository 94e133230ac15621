from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

from playlens import PlaylensError, ReadOptions, analyze
from playlens.base.types import MEDIUM_PIXELS
from playlens.footage.discovery import find_recordings
from playlens.footage.images import read_image
from playlens.footage.reader import Reader
from tests.helpers import BLUE, GREEN, GREY, RED, flat, game, green_then_red, write_video


def read(path, **options):
    reader = Reader(Path(path), ReadOptions(**options))
    return reader, [(frame.time, frame.picture(MEDIUM_PIXELS)) for frame in reader.frames("")]


def turns_red_at(frames):
    return next(time for time, picture in frames if picture[..., 0].mean() > 150)


def corners():
    picture = flat(GREY)
    picture[:32, :48], picture[:32, 48:] = RED, BLUE
    return picture


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", {}),
        ("a.mkv", {}),
        ("a.mov", {}),
        ("a.flv", {}),
        ("a.ts", {}),
        ("a.webm", {"codec": "libvpx-vp9"}),
        ("a.avi", {"codec": "mjpeg"}),
        ("b.avi", {}),
        ("a.gif", {"codec": "gif"}),
        ("a.h264", {}),
        ("fragments.mp4", {"options": {"movflags": "frag_keyframe+empty_moov"}}),
        ("streamed.mkv", {"options": {"live": "1"}}),
        ("late.ts", {"times": [3600 + n / 10 for n in range(60)]}),
        ("late.mkv", {"times": [3600 + n / 10 for n in range(60)]}),
        ("late.mp4", {"times": [50 + n / 10 for n in range(60)]}),
        ("d'été: ゲーム 50%d.mp4", {}),
    ],
)
def test_containers_agree(name, options):
    green_then_red(Path(f"plain{Path(name).suffix}"), **options).rename(name)
    reader, frames = read(name)
    assert frames[0][0] == 0
    assert turns_red_at(frames) == pytest.approx(3, abs=0.11)
    assert reader.duration == pytest.approx(6, abs=0.21)
    assert reader.warnings == []


def test_time_comes_from_timestamps():
    times = [0, 1, 2, 3, *(4 + n / 30 for n in range(60))]
    write_video("a.mp4", [flat(GREEN)] * 4 + [flat(RED)] * 60, 30, times=times)
    assert turns_red_at(read("a.mp4")[1]) == pytest.approx(4)


@pytest.mark.parametrize("degrees", [90, 180, 270])
@pytest.mark.parametrize("mirrored", [False, True])
def test_display_matrix_is_applied(degrees, mirrored):
    stored = np.rot90(corners()[:, ::-1] if mirrored else corners(), -degrees // 90)
    write_video(
        "a.mp4",
        [stored.copy()] * 3,
        setup=lambda s: s.set_display_rotation(degrees, hflip=mirrored),
    )
    assert np.abs(read("a.mp4")[1][0][1] - corners().astype(int)).mean() < 6


def test_pixel_aspect_is_applied():
    def anamorphic(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    write_video("a.mp4", [flat(RED, (64, 64))] * 3, setup=anamorphic)
    assert read("a.mp4")[1][0][1].shape == (64, 128, 3)


def test_interlaced_footage_loses_its_combing():
    def top_field_first(stream):
        stream.codec_context.options |= {"x264-params": "tff=1", "flags": "+ilme+ildct"}

    pictures = [flat(GREY) for _ in range(8)]
    for number, picture in enumerate(pictures):
        picture[::2, number * 12 : number * 12 + 6] = 250
        picture[1::2, number * 12 + 6 : number * 12 + 12] = 250
    write_video("a.ts", pictures, setup=top_field_first)
    frames = read("a.ts")[1]
    assert [time for time, _ in frames] == pytest.approx([n / 10 for n in range(8)])
    assert np.abs(np.diff(frames[4][1].astype(int), axis=0)).mean() < 5


@pytest.mark.parametrize(("transfer", "level", "expected"), [(16, 0.58, 255), (1, 0.58, 148)])
def test_tone_mapping_follows_the_tag_and_not_the_depth(transfer, level, expected):
    def ten_bits(stream):  # 58% of the PQ range is 203 nits, the white of SDR
        stream.codec_context.pix_fmt = "yuv420p10le"
        stream.codec_context.color_trc = transfer
        stream.codec_context.color_primaries = 9 if transfer == 16 else 1

    write_video("a.mp4", [flat([round(255 * level)] * 3)] * 2, setup=ten_bits)
    assert read("a.mp4")[1][0][1].mean() == pytest.approx(expected, abs=8)


def test_black_bars_are_trimmed_but_a_dark_sky_is_not():
    write_video("bars.mp4", [np.pad(flat(RED), [(16, 16), (0, 0), (0, 0)])] * 20)
    write_video("night.mp4", [np.pad(flat(RED), [(32, 0), (0, 0), (0, 0)])] * 20)
    write_video("fade.mp4", [flat(0, (96, 96))] * 10 + [flat(RED, (96, 96))] * 10)
    assert [read(f"{name}.mp4")[1][0][1].shape[0] for name in ("bars", "night", "fade")] == [
        64,
        96,
        96,
    ]


def test_joined_streams_change_size_and_restart_their_clock():
    first = write_video(Path("a.ts"), [flat(GREEN)] * 30)
    second = write_video(Path("b.ts"), [flat(RED, (192, 128))] * 30)
    Path("joined.ts").write_bytes(first.read_bytes() + second.read_bytes())
    reader, frames = read("joined.ts")
    assert (turns_red_at(frames), reader.duration) == pytest.approx((3, 6))


def test_the_real_stream_is_picked_and_longer_sound_is_no_damage():
    with av.open("a.mkv", "w") as output:
        sound = output.add_stream("pcm_s16le", 8000, layout="mono")
        cover = output.add_stream("mjpeg", 10, width=320, height=320, pix_fmt="yuvj420p")
        cover.disposition = av.stream.Disposition.attached_pic.value
        video = output.add_stream("libx264", 10, width=96, height=64)
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 40_000), np.int16), "s16", "mono")
        silence.sample_rate, silence.pts = 8000, 0
        output.mux(sound.encode(silence))
        for stream, pictures in ((cover, [flat(BLUE)]), (video, [flat(RED)] * 20)):
            for picture in pictures:
                output.mux(stream.encode(av.VideoFrame.from_ndarray(picture)))
            output.mux(stream.encode())
    reader, frames = read("a.mkv")
    assert (len(frames), turns_red_at(frames), reader.warnings) == (21, 0, [])


@pytest.mark.parametrize("harm", ["cut", "hole"])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mkv", {}),
        ("a.mkv", {"options": {"live": "1"}}),
        ("a.mp4", {"options": {"movflags": "faststart"}}),
        ("a.mp4", {"options": {"movflags": "frag_keyframe+empty_moov"}}),
        ("a.ts", {}),
        ("a.avi", {"codec": "mjpeg"}),
    ],
)
def test_damage_is_never_called_complete(name, options, harm):
    whole = write_video(Path(name), game(6, 0), 30, **options).read_bytes()
    middle, hole = len(whole) * 6 // 10, len(whole) // 10
    Path(name).write_bytes(
        whole[:middle] + (bytes(hole) + whole[middle + hole :]) * (harm == "hole")
    )
    reader, frames = read(name)
    assert len(frames) > 30
    assert f"read only in part, {reader.duration:.1f} s" in reader.warnings[0]


def test_unreadable_files_name_their_cause():
    Path("empty.mp4").touch()
    Path("notes.txt").write_text("not a video\n" * 500)
    Path("junk.mkv").write_bytes(b"junk" * 100)
    Path("crash.mp4").write_bytes(green_then_red(Path("a.mp4")).read_bytes()[:1200])
    write_video("huge.avi", [flat(RED, (8208, 16))], codec="mjpeg")
    causes = {
        "empty.mp4": "is empty",
        "notes.txt": "has no video",
        "junk.mkv": "not a readable video",
        "crash.mp4": "never finalised",
        "huge.avi": "8208x16 is over the 8K limit",
        "gone.mp4": "No such file",
    }
    for name, cause in causes.items():
        with pytest.raises(PlaylensError, match=f"^{name}: .*{cause}.*; "):
            read(name)


@pytest.mark.parametrize("name", ["a.mp4", "a.ts"])
def test_start_and_end_keep_the_recordings_own_times(name):
    reader, frames = read(green_then_red(name), start=2, end=4.5)
    assert (frames[0][0], turns_red_at(frames), reader.duration) == pytest.approx((2, 3, 4.5))
    with pytest.raises(PlaylensError, match="ends before"):
        read(name, start=9)


def test_crop_and_ignore():
    write_video("a.mp4", [corners()])
    picture = read("a.mp4", crop=(0, 0, 1, 0.5), ignore=[(0.5, 0, 1, 1)])[1][0][1]
    assert picture.shape == (32, 96, 3) and picture[:, 48:].max() == 0 and picture[9, 9, 0] > 180


def test_numbered_frames_in_natural_order():
    Path("frames").mkdir()
    for number in range(12):
        Image.fromarray(flat(RED if number >= 10 else GREEN)).save(f"frames/shot{number}.png")
    Path("frames/._shot0.png").write_bytes(b"macOS")
    assert find_recordings(["frames", "./frames"], []) == [Path("frames")]
    reader, frames = read("frames", fps=2)
    assert (turns_red_at(frames), reader.duration, reader.warnings) == (5, 6, [])
    Path("frames/shot3.png").write_bytes(b"broken")
    reader, frames = read("frames", fps=2)
    assert turns_red_at(frames) == 5 and "shot3.png" in reader.warnings[0]


def test_image_forms_give_one_picture():
    image, turned = Image.fromarray(corners()), Image.Exif()
    turned[0x0112] = 6
    image.convert("RGBA").save("alpha.png")
    image.quantize().save("palette.png")
    image.rotate(90, expand=True).save("exif.jpg", exif=turned, quality=95)
    for name in ("alpha.png", "palette.png", "exif.jpg"):
        assert np.abs(read_image(Path(name)) - corners().astype(int)).mean() < 3
    Image.fromarray(np.full((8, 8), 120 * 257, np.uint16)).save("deep.png")
    assert (read_image(Path("deep.png")) == 120).all()


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_title_that_is_not_utf8_does_no_harm(name):
    def titled(stream):
        stream.container.metadata["title"] = stream.metadata["handler_name"] = "cafe du jeu"

    video = write_video(Path(name), game(2, 0, [(0.5, 1.5, "magenta")]), 30, setup=titled)
    assert b"cafe du jeu" in video.read_bytes()
    video.write_bytes(video.read_bytes().replace(b"cafe du jeu", "café du jeu".encode("latin-1")))
    done = analyze(video, checks=True, no_modes=True)
    assert done.failures == [] and done.results[0].complete and done.results[0].anomalies


def test_reading_logs_nothing_and_takes_no_name_for_a_pattern(caplog):
    for name, colour in (("shot%d.png", RED), ("shot1.png", GREEN)):
        Image.fromarray(flat(colour)).save(name)
    assert turns_red_at(read("shot%d.png")[1]) == 0
    assert len(read(green_then_red("a.mp4"))[1]) == 60 and caplog.text == ""
