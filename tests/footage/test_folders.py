"""Finding recordings, and reading frames by their numbers."""

import shutil
from pathlib import Path

import av
import numpy as np
import pytest

import playlens
from playlens import PlaylensError
from playlens.footage.discovery import content_digest, find_recordings
from playlens.footage.images import read_image
from tests.footage.making import read_numbers, record, save_frames, tenths


def touch(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()


def found(folder):
    failures = []
    return sorted(path.as_posix() for path in find_recordings(folder, failures)), failures


def test_recordings_are_found_at_any_depth_and_stills_are_not():
    touch("r/a.mp4", "r/a.jpg", "r/shot1.png", "r/shot2.png", "r/x/y/b.mkv", "r/.trash/c.mp4")
    touch("r/crashed/f.0001.png", "r/art/logo.png", "r/Screenshots/1.png", "r/Screenshots/2.png")
    touch(*(f"r/x/f{n}.png" for n in range(20)), "other/d.mp4")
    touch(*(f"r/many/run{n}.{suffix}" for n in range(12) for suffix in ("mp4", "jpg")))
    Path("r/x/loop").symlink_to("..")
    Path("r/up").symlink_to("..")
    many = [f"r/many/run{n}.mp4" for n in range(12)]
    assert found("r") == (sorted(["r/a.mp4", "r/crashed", "r/x", "r/x/y/b.mkv", *many]), [])
    assert found("r/art") == (["r/art"], [])


def test_dead_links_and_unreadable_folders_are_failures(monkeypatch):
    touch("r/a.mp4", "r/locked/b.mp4")
    Path("r/dead.mp4").symlink_to("gone.mp4")
    Path("r/self").symlink_to("self")
    listing = Path.iterdir

    def refuse(folder):  # root may read anything, so no file mode would do
        if folder.name == "locked":
            raise PermissionError(13, "Permission denied")
        return listing(folder)

    monkeypatch.setattr(Path, "iterdir", refuse)
    recordings, failures = found("r")
    assert recordings == ["r/a.mp4"]
    assert [Path(line.partition(":")[0]).name for line in failures] == [
        "dead.mp4",
        "self",
        "locked",
    ]


def test_our_output_is_skipped_but_not_videos_that_lie_in_it(toy):
    touch("r/harness/preview.mp4", "r/harness/result.json", "r/harness/report.html")
    playlens.analyze(toy.faulty, "r/out", no_modes=True, normal=toy.normal)
    assert Path("r/out/faulty/anomaly-1.mp4").exists()
    touch("r/out/footage/a.mp4", "r/out/faulty/mine.mp4")
    wanted = ["r/harness/preview.mp4", "r/out/faulty/mine.mp4", "r/out/footage/a.mp4"]
    assert found("r") == (wanted, [])


@pytest.mark.parametrize(
    "names",
    [
        [f"shot.{n:04}.png" for n in range(-12, 8)],
        [f"shot{n:04}.png" for n in range(-12, 8)],
        [f"{n}.png" for n in range(-20, 0)],
        [f"shot-{n}.png" for n in range(20)],
        [f"take2_{n:03}_640x360.png" for n in range(0, 200, 10)],
        [f"{round(1000 * n / 30)}ms.png" for n in range(20)],
        [f"f{n}_{'idle' if n % 3 else 'run'}.png" for n in range(20)],
        [f"2024-05-01 12-{30 + n // 10}-{50 + n % 10}.png" for n in range(20)],
        [f"{letter}.png" for letter in "abcdefghijklmnopqrst"],
    ],
    ids=lambda names: names[0],
)
def test_names_give_the_order(names):
    save_frames("f", names)
    reader, frames = read_numbers("f", fps=10)
    assert (frames, reader.warnings) == ([(n / 10, n) for n in range(20)], [])


@pytest.mark.parametrize(("step", "holes"), [(1, "5 to 9, 12"), (10, "50 to 90, 120")])
def test_missing_frames_keep_their_time_and_are_named(step, holes):
    kept = [0, 1, 2, 3, 4, 10, 11, 13]
    save_frames("f", [*(f"s.{n * step:04}.png" for n in kept), "thumbnail.png"])
    reader, frames = read_numbers("f", fps=1)
    assert frames == list(zip(kept, range(8), strict=True)) and reader.duration == 14
    assert f"missing (numbers {holes})" in reader.warnings[0]
    assert read_numbers("f", fps=1, start=5, end=9)[1] == [(5, 4), (8, 4)]


@pytest.mark.parametrize(
    "patterns",
    [
        ("s.Depth.#.png", "s.Final.#.png"),
        ("s.#.depth.png", "s.#.final.png"),
        ("cam1_#.png", "cam2_#.png"),
        ("s#.jpg", "s#.png"),
    ],
)
def test_two_sequences_are_refused_by_name(patterns):
    save_frames("f", [pattern.replace("#", str(n)) for pattern in patterns for n in range(5)])
    with pytest.raises(PlaylensError, match=", ".join(patterns)):
        read_numbers("f")


def test_an_absurd_frame_number_is_refused():
    save_frames("f", ["1.png", "2.png", "3.png", "99999999999.png"])
    with pytest.raises(PlaylensError, match="over 72 hours"):
        read_numbers("f")


def test_renumbering_frames_changes_the_digest():
    save_frames("f", ["1.png", "2.png", "3.png"])
    before = content_digest(Path("f"))
    Path("f/3.png").rename("f/9.png")
    assert content_digest(Path("f")) != before


@pytest.mark.parametrize("depth", ["half", "float"])
def test_exr_light_becomes_display_levels(depth):
    light = np.array([[0.2195, 0.0278, 4.0], [-1, 0.0005, 0.586]], np.float32)
    encoder = av.CodecContext.create("exr", "w")
    encoder.width, encoder.height, encoder.pix_fmt = 16, 16, "gbrpf32le"
    encoder.options = {"format": depth}
    frame = av.VideoFrame.from_ndarray(light.repeat(128, 0).reshape(16, 16, 3), "gbrpf32le")
    Path("a.exr").write_bytes(bytes(encoder.encode(frame)[0]))
    picture = read_image(Path("a.exr")).astype(int)
    assert np.abs(picture[[0, -1], 0] - [[128, 50, 255], [0, 8, 200]]).max() <= 1
    Path("a.exr").write_bytes(b"broken")
    with pytest.raises(PlaylensError, match="can't be read as an image"):
        read_image(Path("a.exr"))


PIECED = {
    "steam": ("clip/video/fg_0/session.mpd", {"seg_duration": "1"}),
    "steam by duration": (
        "clip/video/bg_0/session.mpd",
        {"seg_duration": "1", "use_timeline": "0"},
    ),
    "dash list": ("clip/a.mpd", {"seg_duration": "1", "use_template": "0"}),
    "dash and hls": ("clip/a.mpd", {"seg_duration": "1", "hls_playlist": "1"}),
    "hls": ("clip/a.m3u8", {"hls_time": "1", "master_pl_name": "master.m3u8"}),
    "hls mp4": ("clip/a.m3u8", {"hls_time": "1", "hls_segment_type": "fmp4"}),
}


def pieced(kind, sound=4):
    manifest, options = PIECED[kind]
    save_frames("clip", ["thumbnail.jpg"])
    Path(manifest).parent.mkdir(parents=True, exist_ok=True)
    record(manifest, tenths(40), sound, options=options)
    pieces = [p for p in Path("clip").rglob("*") if p.suffix in (".ts", ".m4s")]
    return Path(manifest), sorted(
        p for p in pieces if not p.match("*stream1*") and "init" not in p.name
    )


@pytest.mark.parametrize("kind", PIECED)
def test_pieces_are_read_as_their_video(kind):
    manifest, pieces = pieced(kind)
    assert found(".") == (["clip"], [])
    for path in ("clip", manifest):
        reader, frames = read_numbers(path)
        assert (frames, reader.warnings) == ([(n / 10, n) for n in range(40)], [])
    assert read_numbers("clip", start=2.5)[1] == frames[25:]
    before = content_digest(Path("clip"))
    shutil.copy(pieces[0], pieces[2])
    assert content_digest(Path("clip")) != before


@pytest.mark.parametrize("kind", PIECED)
@pytest.mark.parametrize("lost", [0, 1, -1])
def test_a_missing_piece_is_noticed(kind, lost):
    pieced(kind)[1][lost].unlink()
    reader, frames = read_numbers("clip")
    assert len(frames) == 30 and "missing" in reader.warnings[0]
    assert lost != 1 or frames[10] == (2, 20)


@pytest.mark.parametrize("kind", ["steam", "dash and hls", "hls"])
def test_sound_that_goes_on_beside_pieces_is_a_hang(kind):
    pieced(kind, sound=20)
    reader, frames = read_numbers("clip")
    assert frames[-1] == (pytest.approx(20, abs=0.4), 39) and reader.warnings == []


def test_manifests_that_cannot_be_followed_say_why():
    manifest, pieces = pieced("hls mp4")
    text = manifest.read_text()
    manifest.write_text(text.replace("#EXT-X-ENDLIST", ""))
    assert "still being written" in read_numbers("clip")[0].warnings[0]
    manifest.write_text(text.replace(pieces[1].name, "https://example.invalid/1.m4s"))
    assert "on the network" in found("clip")[1][0]
    manifest.unlink()
    assert found("clip")[0] == [] and "no .mpd or .m3u8" in found("clip")[1][0]


@pytest.mark.parametrize("tail", [b"\0" * 3, b"\xff\xfe junk", b"/>\n</Period>\n</MPD>\n"])
def test_bytes_after_the_end_of_a_manifest_are_left(tail):
    manifest, _ = pieced("steam")
    manifest.write_bytes(manifest.read_bytes() + tail)
    reader, frames = read_numbers("clip")
    assert (found("."), len(frames), reader.warnings) == ((["clip"], []), 40, [])


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.m3u8", {"hls_time": "1", "hls_list_size": "2"}),
        ("a.m3u8", {"hls_time": "1", "hls_list_size": "2", "hls_segment_type": "fmp4"}),
        ("a.mpd", {"seg_duration": "1", "window_size": "2"}),
        ("a.mpd", {"seg_duration": "1", "window_size": "2", "use_template": "0"}),
    ],
)
def test_a_manifest_that_has_lost_its_first_pieces_is_not_whole(name, options):
    reader, frames = read_numbers(record(name, tenths(40), options=options))
    assert frames[0] == (0, 20) and "earlier pieces are missing" in reader.warnings[0]


def test_a_whole_playlist_may_count_from_any_number():
    options = {"hls_time": "1", "hls_playlist_type": "vod", "start_number": "7"}
    reader, frames = read_numbers(record("a.m3u8", tenths(40), options=options))
    assert (len(frames), reader.warnings) == (40, [])


def two_sections(clock, between, width=96):
    """Two recordings of 2 s under one playlist, the second with a clock that starts at `clock`."""
    for name, start, own_width in (("a", 0, 96), ("b", clock, width)):
        options = {"hls_time": "1", "hls_segment_type": "fmp4"}
        options["hls_fmp4_init_filename"] = f"{name}.mp4"
        x264 = "keyint=10:scenecut=0:bframes=0"
        record(f"{name}.m3u8", tenths(20, start), x264=x264, width=own_width, options=options)
    lines = ["#EXTM3U", '#EXT-X-MAP:URI="a.mp4"', "a0.m4s", "a1.m4s", between, "b0.m4s", "b1.m4s"]
    Path("both.m3u8").write_text("\n".join([*lines, "#EXT-X-ENDLIST"]))
    return "both.m3u8"


@pytest.mark.parametrize(
    ("between", "width", "clock", "begins"),
    [
        ('#EXT-X-DISCONTINUITY\n#EXT-X-MAP:URI="b.mp4"', 192, 0, 2),
        ('#EXT-X-MAP:URI="b.mp4"', 192, 2, 2),
        ('#EXT-X-MAP:URI="b.mp4"', 192, 30, 30),
        ("#EXT-X-DISCONTINUITY", 96, 0, 2),
    ],
    ids=["both change", "the header changes", "it does after a hole", "the clock restarts"],
)
def test_a_playlist_is_read_on_past_a_new_header_or_clock(between, width, clock, begins):
    playlist = two_sections(clock, between, width)
    reader, frames = read_numbers(playlist)
    assert [number for _, number in frames] == 2 * list(range(20)) and reader.warnings == []
    assert (frames[20][0], reader.duration) == pytest.approx((begins, begins + 2), abs=0.01)
    assert read_numbers(playlist, start=begins + 1)[1] == frames[30:]


def test_a_section_that_cannot_be_read_costs_only_itself():
    playlist = two_sections(2, '#EXT-X-MAP:URI="b.mp4"')
    Path("b.mp4").write_bytes(b"junk")
    reader, frames = read_numbers(playlist)
    assert len(frames) == 20 and "from b.mp4 on can't be read" in reader.warnings[0]


def test_a_multilayer_exr_is_refused_with_its_layers():
    encoder = av.CodecContext.create("exr", "w")
    encoder.width, encoder.height, encoder.pix_fmt = 16, 16, "gbrpf32le"
    plain = bytes(encoder.encode(av.VideoFrame(16, 16, "gbrpf32le"))[0])
    head, mark, rest = plain.partition(b"channels\0chlist\0")
    size, entry = int.from_bytes(rest[:4], "little"), rest[6:22]
    names = [b"View.Combined.B", b"View.Combined.G", b"View.Combined.R", b"View.Depth.Z"]
    listed = b"".join(name + b"\0" + entry for name in names) + b"\0"
    Path("a.exr").write_bytes(
        head + mark + len(listed).to_bytes(4, "little") + listed + rest[4 + size :]
    )
    with pytest.raises(PlaylensError, match=r"multilayer EXR \(View.Combined, View.Depth\)"):
        read_image(Path("a.exr"))


def test_sections_within_one_file_are_refused():
    ranges = [
        f'#EXT-X-MAP:URI="a.mp4",BYTERANGE="9@{n}"\n#EXT-X-BYTERANGE:9\na.mp4' for n in (0, 18)
    ]
    Path("a.m3u8").write_text("\n".join(["#EXTM3U", *ranges]))
    with pytest.raises(PlaylensError, match="changes within one file"):
        read_numbers("a.m3u8")
