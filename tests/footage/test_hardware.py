"""Hardware decoding gives way to the processor. A stand-in plays the device."""

import itertools
from pathlib import Path

import pytest
from av.codec.hwaccel import HWAccel

from playlens.base.errors import PlaylensError
from playlens.footage import hardware
from playlens.footage.options import ReadOptions
from playlens.footage.packets import DAMAGED
from playlens.footage.reader import Reader
from playlens.footage.video import Video
from tests.helpers import flat, write_video


def test_a_device_that_cannot_be_opened_is_passed_over(monkeypatch):
    monkeypatch.setattr(hardware, "DEVICES", ("no such kind", "cuda"))
    monkeypatch.setattr(hardware, "HWAccel", lambda kind: HWAccel(kind, device="999"))
    assert hardware._working.__wrapped__("h264") is None


@pytest.mark.parametrize(
    "lasts", [None, 0, 7, 99], ids=["no start", "no frame", "gives up", "works"]
)
def test_every_frame_comes_once_whatever_the_device_does(monkeypatch, lasts):
    video = write_video("hd.mp4", [flat(10 * n, (1280, 720)) for n in range(20)])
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
    reader = Reader(Path(video), ReadOptions())
    seen = [(round(f.time * 10), round(f.picture(100).mean() / 10)) for f in reader.frames("")]
    assert seen == [(n, n) for n in range(20)] and not reader.warnings
    assert decoders == ["device", None][: 1 if lasts == 99 else 2]
