"""Hardware decoding gives way to the processor. A stand-in plays the device."""

import itertools
from functools import partial
from pathlib import Path
from types import SimpleNamespace as Mock

import av
import pytest
from av.codec.hwaccel import HWAccel

from playlens.base.errors import PlaylensError
from playlens.footage import hardware, video
from playlens.footage.options import ReadOptions
from playlens.footage.packets import DAMAGED
from playlens.footage.reader import Reader
from playlens.footage.video import Video
from tests.helpers import flat, write_video


def test_a_device_that_cannot_be_opened_is_passed_over(monkeypatch):
    monkeypatch.setattr(hardware, "DEVICES", ("no such kind", "cuda"))
    monkeypatch.setattr(hardware, "HWAccel", partial(HWAccel, device="999"))
    assert hardware._working.__wrapped__("h264") is None


@pytest.mark.parametrize(
    "lasts", [None, 0, 7, 99], ids=["no start", "no frame", "gives up", "works"]
)
def test_every_frame_comes_once_whatever_the_device_does(monkeypatch, lasts):
    path = write_video("hd.mp4", [flat(10 * n, (1280, 720)) for n in range(20)])
    frames, decoders = Video._frames, []

    def with_device(self, start, shortcuts, decoder):
        decoders.append(decoder)
        if decoder and lasts is None:
            raise PlaylensError("the device is busy")
        yield from itertools.islice(
            frames(self, start, shortcuts, None), lasts if decoder else None
        )
        self.problems += [DAMAGED] * bool(decoder and lasts < 20)

    monkeypatch.setattr(Video, "_frames", with_device)
    monkeypatch.setattr(hardware, "decoder_for", lambda codec: "device")
    reader = Reader(Path(path), ReadOptions())
    seen = [(round(f.time * 10), round(f.picture(100).mean() / 10)) for f in reader.frames("")]
    assert seen == [(n, n) for n in range(20)] and not reader.warnings
    assert decoders == ["device", None][: 1 if lasts == 99 else 2]


def test_a_profile_that_the_device_lacks_is_decoded_on_every_core(monkeypatch):
    path = write_video("hd.mp4", [flat(10 * n, (1280, 720)) for n in range(20)])
    opening, timed, threads, refusals = Video._open, Video._timed, [], []

    def refuse(packet):
        refusals.append(packet)
        raise av.InvalidDataError(1, "no such profile")

    def on_device(self, container, stream, skip_before):
        """As FFmpeg does it: it decodes in software if it may, with the threads that it has."""
        if not self.device or self.device.allow_software_fallback:
            threads.append(stream.codec_context.thread_count)
        else:
            stream = Mock(index=0, time_base=1, codec_context=Mock(is_hwaccel=True), decode=refuse)
        return timed(self, container, stream, skip_before)

    def open_with(self, decoder=None):
        self.device = decoder
        return opening(self)

    monkeypatch.delenv("PLAYLENS_DEVICE", raising=False)
    monkeypatch.setattr(
        hardware, "av", Mock(CodecContext=Mock(create=lambda *_: Mock(is_hwaccel=True)))
    )
    monkeypatch.setattr(hardware, "hwdevices_available", lambda: hardware.DEVICES)
    monkeypatch.setattr(hardware, "_working", hardware._working.__wrapped__)
    monkeypatch.setattr(video, "cores", lambda: 4)
    monkeypatch.setattr(Video, "_open", open_with)
    monkeypatch.setattr(Video, "_timed", on_device)
    reader = Reader(Path(path), ReadOptions())
    assert (len(list(reader.frames(""))), reader.warnings) == (20, [])
    assert (threads, len(refusals)) == ([5], 1)
