"""Small videos and a toy game, made on the spot."""

import zlib
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from playlens.base.types import unit
from playlens.results.result import Result

RED, GREEN, BLUE, GREY = (200, 30, 30), (30, 200, 30), (30, 30, 200), (120, 120, 120)
COLOUR_MODES = """
[modes.threat]
actions = ["attack", "run away"]
looks = ["red", "a red room"]
examples = ["a troll attacks you", "the wolf bites you"]
[modes.explore]
actions = ["go", "run"]
looks = ["green", "a green room"]
examples = ["a path leads north", "hills and a river"]
[modes.barter]
actions = ["buy"]
looks = ["blue"]
examples = ["the merchant names a price", "buy it with coins"]
[none]
looks = ["grey"]
examples = ["game saved", "unknown command"]
"""


def flat(colour, size=(96, 64)):
    return np.full((size[1], size[0], 3), colour, np.uint8)


def write_video(path, pictures, fps=10, codec="libx264", times=None, setup=None, **container):
    with av.open(path, "w", **container) as output:
        stream = output.add_stream(codec, fps, {"crf": "18"} if codec == "libx264" else {})
        stream.codec_context.time_base = Fraction(1, 1000 if times else fps)
        for index, picture in enumerate(pictures):
            if index == 0:
                stream.codec_context.height, stream.codec_context.width = picture.shape[:2]
                formats = {"mjpeg": "yuvj420p", "gif": "rgb8"}
                stream.codec_context.pix_fmt = formats.get(codec, "yuv420p")
                if setup:
                    setup(stream)
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
            frame.pts = round(times[index] * 1000) if times else index
            frame.time_base = stream.codec_context.time_base
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    return path


def green_then_red(path, seconds=3, **options):
    return write_video(path, [flat(GREEN)] * 10 * seconds + [flat(RED)] * 10 * seconds, **options)


def game(seconds, seed, faults=()):
    """Discs drift over a textured field, above a HUD, at 30 frames a second."""
    rng = np.random.default_rng(seed)
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(96, 128, 1)), (0, 0), 3)
    field = ((50, 90, 60) + 40 * noise[..., None]).astype(np.uint8)
    places, headings = rng.random((14, 2)) * (128, 80), rng.random(14) * 2 * np.pi
    shown = field
    for index in range(round(seconds * 30)):
        fault = next((kind for start, end, kind in faults if start <= index / 30 < end), None)
        headings += rng.normal(0, 2 if fault == "jitter" else 0.03, 14)
        places = (places + 1.3 * np.column_stack([np.cos(headings), np.sin(headings)])) % (128, 80)
        picture = field.copy()
        for centre in (places * 16).astype(int).tolist():
            cv2.circle(picture, centre, 40, (240, 220, 160), -1, cv2.LINE_AA, 4)
        if fault != "no hud":
            picture[80:] = 40
            cv2.putText(picture, "HP 100 | 42", (4, 93), cv2.FONT_HERSHEY_SIMPLEX, 0.4, (250,) * 3)
        if fault == "magenta":
            picture[16:48, 80:112] = 255, 0, 255
        shown = shown if fault == "frozen" else picture * (fault != "black")
        yield shown


def scenery(seed, size=(160, 96)):
    """Shapes on a grey ground, so that the fake image model tells no two places apart."""
    rng, picture = np.random.default_rng(seed), flat(GREY, size)
    for _ in range(size[0] * size[1] // 250):
        centre, axes = (rng.random(2) * size).astype(int), rng.integers(3, 24, 2)
        colour = rng.integers(30, 210, 3).tolist()
        cv2.ellipse(picture, centre.tolist(), axes.tolist(), rng.random() * 180, 0, 360, colour, -1)
    return picture


def walk(offsets):
    """The views of one long wall, at these pixels along it."""
    wall = scenery(0, (3200, 96))
    return [np.ascontiguousarray(wall[:, at : at + 160]) for at in offsets]


def with_bar(picture, shown=True):
    """An enemy's health bar, at the top."""
    if shown:
        picture[3:15, 55:105], picture[5:13, 57:95] = 250, RED
    return picture


def make_result(modes=(), anomalies=None, duration=100.0, source="run.mp4", **fields):
    return Result.model_validate(
        {
            "source": source,
            "duration": duration,
            "complete": True,
            "warnings": [],
            "settings": {},
            "modes": [{"mode": mode, "start": start, "end": end} for mode, start, end in modes],
            "anomalies": anomalies
            and [
                {"start": start, "end": end, "score": 2, "reason": reason, "region": (0, 0, 1, 1)}
                for start, end, reason in anomalies
            ],
            **fields,
        }
    )


class FakeImages:
    """Knows four colours, in pictures and in words."""

    name = fingerprint = "fake"

    def __init__(self):
        self.pictures_seen = 0

    def encode_pictures(self, pictures, remember=False, exact=False):
        self.pictures_seen += len(pictures)
        return self._vectors([picture.mean(axis=(0, 1)) for picture in pictures])

    def encode_texts(self, texts):
        words = {"red": RED, "green": GREEN, "blue": BLUE}
        return self._vectors(
            [next((words[w] for w in text.split() if w in words), GREY) for text in texts]
        )

    def typical_frame(self):
        return self._vectors([RED, GREEN, BLUE, GREY]).mean(axis=0)

    @staticmethod
    def _vectors(colours):
        anchors = np.array([RED, GREEN, BLUE, GREY, (200, 200, 30), (200, 30, 200)])
        distances = np.linalg.norm(np.array(colours, float)[:, None] - anchors, axis=2)
        return unit(np.exp(-distances / 50)).astype(np.float32)


class FakeSentences:
    """A bag of words."""

    def encode_texts(self, texts):
        vectors = np.zeros((len(texts), 512), np.float32)
        for row, text in zip(vectors, texts, strict=True):
            for word in text.lower().replace(".", " ").split():
                row[zlib.crc32(word.encode()) % 512] += len(word) > 2
        return unit(vectors)


def press_save(page, path):
    """Playwright can't follow Firefox's downloads, so there the file is taken from its link."""
    if page.context.browser.browser_type.name == "firefox":
        page.evaluate("""() => {
            window.saved = null;
            URL.createObjectURL = (blob) => blob.text().then((text) => (window.saved = text));
            HTMLAnchorElement.prototype.click = () => {};
        }""")
        page.click("#save")
        Path(path).write_text(page.wait_for_function("window.saved").json_value())
    else:
        with page.expect_download() as download:
            page.click("#save")
        download.value.save_as(path)
    return path
