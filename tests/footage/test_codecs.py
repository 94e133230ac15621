"""What decoders and colour conversion do that their defaults hide."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from PIL import Image

from playlens import PlaylensError, ReadOptions
from playlens.base.types import SMALL_PIXELS
from playlens.footage.encoding import VideoWriter
from playlens.footage.filters import Converter
from playlens.footage.images import read_image
from playlens.footage.reader import Reader
from tests.helpers import GREEN, RED, flat, game, write_video


def first_colour(path):
    return next(Reader(Path(path), ReadOptions()).between(0, 1)).picture(10**4).mean(axis=(0, 1))


def test_av1_loses_no_frame_after_a_seek():
    # Run as root, this encoder makes its thread a real-time one, which would starve other tests.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(write_video, "a.mp4", game(3, 0), 30, "libsvtav1").result()
    times = [frame.time for frame in Reader(Path("a.mp4"), ReadOptions(start=1)).frames("")]
    assert times == pytest.approx([n / 30 for n in range(30, 90)])


def test_b_frames_in_display_order_are_not_optional():
    """Quick Sync's stream: slices of type B with no reordering. A mock, as x265 can't write one."""
    from types import SimpleNamespace as Mock

    from playlens.footage.video import Video

    class Packets(list):
        damaged = False

    def decode(packet):
        return [Mock(pts=packet.pts, pict_type=av.video.frame.PictureType.B, is_corrupt=False)]

    stream = Mock(time_base=1 / 30, codec_context=Mock(), decode=decode)
    packets = Packets(Mock(pts=pts, is_corrupt=False) for pts in (1, 2, 3, 5, 4))
    kinds = [frame.pict_type.name for frame in Video._decoded(packets, stream)]
    assert kinds == ["P", "P", "P", "P", "B"]


@pytest.mark.parametrize("options", [{}, {"live": "1"}])
def test_webm_with_alpha_is_whole(options):
    noise = np.random.default_rng(0).integers(0, 255, (10, 64, 96, 4), np.uint8)
    with av.open("a.webm", "w", options=options) as output:
        stream = output.add_stream("libvpx-vp9", 10, width=96, height=64, pix_fmt="yuva420p")
        for picture in noise:
            output.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgba")))
        output.mux(stream.encode())
    reader = Reader(Path("a.webm"), ReadOptions())
    assert (len(list(reader.frames(""))), reader.warnings) == (10, [])


@pytest.mark.parametrize(("size", "matrix"), [((1280, 720), "itu709"), ((720, 576), "itu601")])
def test_untagged_video_gets_the_matrix_of_its_size(size, matrix):
    frame = av.VideoFrame.from_ndarray(flat(GREEN, size))
    frame = frame.reformat(format="yuv420p", dst_colorspace=matrix)
    frame.colorspace = 2
    assert Converter(frame, 1).convert(frame, 10**4)[9, 9].tolist() == pytest.approx(GREEN, abs=3)


def test_our_own_hd_video_keeps_its_colours():
    writer = VideoWriter(10, quality=18)
    writer.write(0, flat(GREEN, (1280, 720)))
    Path("a.mp4").write_bytes(writer.finish())
    assert first_colour("a.mp4") == pytest.approx(GREEN, abs=3)


@pytest.mark.parametrize(
    ("transfer", "signal", "level"),
    # BT.2408 puts reference white at 58% (PQ) and 75% (HLG), and an 18% grey card at 38% of both.
    [(16, 0.58, 255), (18, 0.75, 255), (16, 0.38, 108), (18, 0.38, 108)],
)
def test_hdr_reference_levels(transfer, signal, level):
    frame = av.VideoFrame(64, 64, "yuv420p10le")
    for plane, value in zip(frame.planes, (round(64 + 876 * signal), 512, 512), strict=True):
        plane.update(np.full(plane.buffer_size // 2, value, np.uint16).tobytes())
    frame.color_trc, frame.color_primaries, frame.colorspace, frame.color_range = transfer, 9, 9, 1
    assert Converter(frame, 1).convert(frame, 10**4).mean() == pytest.approx(level, abs=3)


def test_avif_is_read():
    Image.fromarray(flat(RED)).save("a.avif")
    assert read_image(Path("a.avif"))[9, 9].tolist() == pytest.approx(RED, abs=3)


def test_ignoring_all_between_the_bars_is_refused():
    write_video("a.mp4", [np.pad(flat(RED), [(16, 16), (0, 0), (0, 0)])] * 20)
    with pytest.raises(PlaylensError, match="nothing but its black bars"):
        Reader(Path("a.mp4"), ReadOptions(ignore=[(0, 0.15, 1, 0.85)]))


@pytest.mark.parametrize("size", [(1920, 1080), (3840, 2160), (1366, 768), (1080, 1920)])
@pytest.mark.parametrize(("matrix", "levels"), [(2, 0), (1, 2), (6, 1)])
def test_halving_a_large_frame_first_gives_the_same_picture(size, matrix, levels):
    blobs = np.random.default_rng(0).integers(0, 256, (18, 32, 3), np.uint8)
    picture = cv2.resize(blobs, size, interpolation=cv2.INTER_CUBIC)
    frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
    pictures = []
    for layout in ("yuv420p", "nv12"):  # the second is left to FFmpeg
        own = frame.reformat(format="yuv420p").reformat(format=layout)
        own.colorspace, own.color_range = matrix, levels
        pictures.append(Converter(own, 1).convert(own, SMALL_PIXELS))
    assert cv2.absdiff(*pictures).mean() < 1
