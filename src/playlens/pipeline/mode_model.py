"""The pretrained models and a mode set, joined: pictures and texts in, modes out."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from PIL import Image

from playlens.base import progress
from playlens.base.errors import PlaylensError
from playlens.base.threads import in_parallel
from playlens.base.types import LARGE_PIXELS, MEDIUM_PIXELS, Array, PathLike, Picture, unit
from playlens.footage.images import as_picture, shrink
from playlens.modes import rules
from playlens.modes.decider import (
    Decider,
    Example,
    fuse,
    picture_decider,
    text_decider,
    zero_shot_classifier,
)
from playlens.modes.methods import DEFAULT_METHOD, parse_method
from playlens.modes.modeset import ModeSet, load_modes
from playlens.modes.pictures import SPOT_DIMENSIONS, SPOT_GRID, Pictures, layout_of
from playlens.modes.segments import probability
from playlens.modes.signs import WORDS_SAY, with_words
from playlens.modes.teaching import PictureExample
from playlens.modes.zero_shot import ZeroShot
from playlens.perception import image_encoders, loading, sentences
from playlens.perception.describers import Captioner, ScreenReader, Tagger, can_read_screens
from playlens.perception.loading import Models
from playlens.perception.protocols import Describer, ImageEncoder
from playlens.perception.trunk import cells_of, sketch_of

MAX_TEXT_LENGTH = 100_000  # characters; more is a book given by mistake, and not one moment


def split_sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.!?])\s+", text.strip())


@dataclass(frozen=True)
class Answer:
    """The modes of one picture or text, and why.

    Attributes:
        modes: Those that hold, likeliest first; empty for none.
        scores: From 0 to 1 for every mode. A mode holds above 0.5.
        actions: The sensible actions of the modes that hold.
        text: Any caption, tags or on-screen text that was read from the picture.
        closest: The examples most like the input.
    """

    source: str
    modes: list[str]
    scores: dict[str, float]
    actions: list[str]
    text: str
    closest: list[Example]


@dataclass(frozen=True)
class Encoding:
    """What the models made of one input. Unless estimated, it doesn't depend on the modes."""

    vector: Array | None = None  # of the picture
    read: str = ""  # from the picture
    given: str = ""  # by the user
    layout: Array | None = None  # of the picture, for teaching and for taught modes
    sketch: Array | None = None  # likewise
    estimated: bool = False  # the vector is from the sketch, and not from the image model
    words: str = ""  # on a screen whose taught mode was in doubt

    @property
    def text(self) -> str:
        return f"{self.read} {self.given}".strip()

    def example(self, modes: list[str], source: str, stretch: Hashable) -> PictureExample:
        assert self.vector is not None and self.layout is not None and self.sketch is not None
        return PictureExample(self.vector, self.layout, self.sketch, modes, source, stretch)


def pictures_of(encodings: Sequence[Encoding]) -> Pictures:
    vectors = np.array([encoding.vector for encoding in encodings], np.float32)
    layouts, sketches = zip(*((own.layout, own.sketch) for own in encodings), strict=True)
    return Pictures(vectors, np.array(layouts), np.array(sketches))


class ModeModel:
    """Models load on first use, so a run that needs one tower, or none, pays for no more.

    Attributes:
        detailed: Whether pictures get layouts and sketches, which untaught modes need for
            `teaching` alone.
        screen_words: Those that were taught for each mode, if there is a reader for them.
    """

    def __init__(
        self, mode_set: ModeSet, method: str, models: Models | None, teaching: bool = False
    ) -> None:
        self.detailed = teaching or bool(mode_set.taught)
        details = mode_set.taught and mode_set.taught.details
        signs = details and details.signs
        self.reads_spots = teaching or bool(details and signs and details.recipe.layout)
        self.screen_words = signs.words if signs and signs.words and can_read_screens() else {}
        self.mode_set = mode_set
        self.modes = list(mode_set.modes)
        self.method = parse_method(method)
        self._models = models or Models()

    @property
    def pixels(self) -> int:
        return LARGE_PIXELS if self.method.route == "ocr" else MEDIUM_PIXELS

    @cached_property
    def _images(self) -> ImageEncoder:
        encoder, taught = image_encoders.image_encoder(self._models.image), self.mode_set.taught
        if taught and not image_encoders.made_by(encoder, taught.model, taught.weights):
            raise PlaylensError(
                f"the modes were taught with {taught.model}, whose weights differ from those of "
                f"{self._models.image}; give that model with --image-model, or teach them again"
            )
        return encoder

    @cached_property
    def _describer(self) -> Describer | None:
        if self.method.route == "caption":
            return Captioner(self._models.caption)
        return ScreenReader() if self.method.route == "ocr" else None

    @cached_property
    def tagger(self) -> Tagger:
        return Tagger(self._images, self._images.typical_frame())

    @cached_property
    def _picture_decider(self) -> Decider:
        images = self._images
        return picture_decider(
            self.mode_set, self.method.rule, images.encode_texts, images.typical_frame()
        )

    def zero_shot(self) -> ZeroShot:
        images = self._images
        return zero_shot_classifier(self.mode_set, images.encode_texts, images.typical_frame())

    @cached_property
    def _text_decider(self) -> Decider:
        return text_decider(self.mode_set, self.method.rule, self._encode_texts)

    def _encode_texts(self, texts: Sequence[str]) -> Array:
        encode = sentences.text_encoder(self._models.text).encode_texts
        if self.method.rule.startswith("aegim"):
            return encode(texts)
        # A threat in one sentence of five is lost in the vector of the whole, so add theirs.
        pieces = [[text, *split_sentences(text)] for text in texts]
        vectors = encode([piece for own in pieces for piece in own])
        groups = np.split(vectors, np.cumsum([len(own) for own in pieces])[:-1])
        return unit(np.array([rows[0] + unit(rows[1:].mean(axis=0)) for rows in groups]))

    def perception_settings(self) -> dict[str, Any]:
        """The models that look at pictures. Fails now if one is missing, and not mid-run."""
        settings: dict[str, Any] = {"route": self.method.route}
        if self.method.route not in ("caption", "supplied"):
            settings["image_model"] = loading.describe(self._images.name)
        if isinstance(self._describer, Captioner):
            settings["caption_model"] = loading.describe(self._describer.name)
        if isinstance(self._describer, ScreenReader):
            settings["ocr"] = self._describer.name
        return settings

    def decision_settings(self, with_text: bool) -> dict[str, Any]:
        definition = self.mode_set.definition()
        settings: dict[str, Any] = {"names": self.modes, "definition": definition}
        settings |= {"method": str(self.method)} | ({"words": True} if self.screen_words else {})
        if (with_text or self.method.route != "picture") and self.method.rule != "keywords":
            return settings | {"text_model": loading.describe(self._models.text)}
        return settings

    def encode(
        self, pictures: Sequence[Picture], remember: bool = False, exact: bool = False
    ) -> list[Encoding]:
        route = self.method.route
        pictures = [shrink(picture, self.pixels) for picture in pictures]
        encodings = [Encoding()] * len(pictures)
        texts: Sequence[str] = [""] * len(pictures)
        if route not in ("caption", "supplied"):
            cheap = in_parallel(self.cheap_encoding, pictures) if self.detailed else encodings
            vectors = self.vectors(pictures, remember, exact)
            encodings = [replace(p, vector=v) for p, v in zip(cheap, vectors, strict=True)]
            texts = self.tagger.tags(vectors.astype(np.float32)) if route == "tags" else texts
        if self._describer:
            texts = [
                self._describer.describe(p) for p in progress.track(pictures, "Reading pictures")
            ]
        return [replace(own, read=text) for own, text in zip(encodings, texts, strict=True)]

    def cheap_encoding(self, picture: Picture) -> Encoding:
        """All that needs no large model."""
        picture, cells = shrink(picture, MEDIUM_PIXELS), np.zeros((*SPOT_GRID, SPOT_DIMENSIONS))
        if self.reads_spots:
            cells = cells_of(picture, SPOT_GRID, SPOT_DIMENSIONS)
        return Encoding(layout=layout_of(picture, cells), sketch=sketch_of(picture))

    def vectors(self, pictures: Sequence[Picture], remember: bool, exact: bool = False) -> Array:
        """Rounded as they are stored, so that an answer from the cache is the same answer."""
        pictures = [shrink(picture, self.pixels) for picture in pictures]
        return self._images.encode_pictures(pictures, remember, exact).astype(np.float16)

    def keyword_margins(self, texts: Sequence[str]) -> Array:
        return rules.keywords(
            [m.text_examples + m.taught_texts for m in self.mode_set.modes.values()], texts
        )

    def actions(self, modes: Sequence[str]) -> list[str]:
        return list(
            dict.fromkeys(action for mode in modes for action in self.mode_set.modes[mode].actions)
        )

    def text_margins(self, texts: Sequence[str]) -> Array:
        """Text without a letter in it has no mode."""
        margins = np.full((len(texts), len(self.modes)), rules.NEVER)
        if longest := max((len(text) for text in texts if len(text) > MAX_TEXT_LENGTH), default=0):
            raise PlaylensError(
                f"a text of {longest} characters is over the limit of {MAX_TEXT_LENGTH}; split it"
            )
        worded = [index for index, text in enumerate(texts) if any(map(str.isalpha, text))]
        if worded and self.method.rule == "keywords":
            margins[worded] = self.keyword_margins([texts[index] for index in worded])
        elif worded:
            margins[worded] = self._text_decider.margins(
                self._encode_texts([texts[i] for i in worded])
            )
        return margins

    def margins(self, encodings: Sequence[Encoding]) -> Array:
        margins = self.text_margins([own.text for own in encodings])
        seen = {i: own for i, own in enumerate(encodings) if own.vector is not None}
        if seen and self.method.sees_picture:
            decider, pictures = self._picture_decider, pictures_of(list(seen.values()))
            judge = decider.taught
            pictured = judge(pictures) if judge else decider.margins(pictures.vectors)
            said = [
                with_words(row, own.words, self._telling)
                for row, own in zip(pictured, seen.values(), strict=True)
            ]
            margins[list(seen)] = fuse(np.array(said), margins[list(seen)])
        return margins

    @cached_property
    def _telling(self) -> dict[int, list[str]]:
        known = self.screen_words
        return {number: known[mode] for number, mode in enumerate(self.modes) if mode in known}

    @cached_property
    def _screen_reader(self) -> ScreenReader:
        return ScreenReader()

    def read_if_in_doubt(self, pictures: Sequence[Picture], seen: list[Encoding]) -> list[Encoding]:
        """With the words of each screen that may or may not be of a mode that has some."""
        if not self.screen_words:
            return seen
        doubtful = np.abs(self.margins(seen)[:, list(self._telling)]).min(axis=1) < WORDS_SAY
        return [
            replace(own, words=self._screen_reader.describe(picture)) if in_doubt else own
            for picture, own, in_doubt in zip(pictures, seen, doubtful, strict=True)
        ]

    def answers(self, encodings: Sequence[Encoding], sources: Sequence[str]) -> list[Answer]:
        answers = []
        for source, encoding, margins in zip(
            sources, encodings, self.margins(encodings), strict=True
        ):
            held = [self.modes[index] for index in np.argsort(-margins) if margins[index] > 0]
            scores = dict(zip(self.modes, probability(margins).round(4).tolist(), strict=True))
            answers.append(
                Answer(
                    source, held, scores, self.actions(held), encoding.read, self._closest(encoding)
                )
            )
        return answers

    def _closest(self, encoding: Encoding) -> list[Example]:
        if encoding.vector is not None and self.method.sees_picture:
            return self._picture_decider.closest(encoding.vector.astype(np.float32))
        text = encoding.text
        if self.method.rule == "keywords" or not any(map(str.isalpha, text)):
            return []
        return self._text_decider.closest(self._encode_texts([text])[0])


class Classifier:
    """Loads each model once, on first use, and then answers for a frame or a string.

    >>> classifier = Classifier()
    >>> classifier("A troll blocks the bridge and raises its axe.").modes
    ['threat']

    Args:
        modes: A mode file, written by hand or by `teach`; by default the built-in four.
        method: A route, a rule or both, as `--method` takes them.
    """

    def __init__(
        self,
        modes: PathLike | None = None,
        *,
        method: str = DEFAULT_METHOD,
        models: Models | None = None,
    ) -> None:
        self._mode_model = ModeModel(load_modes(modes), method, models)

    def __call__(self, observation: Picture | Image.Image | str, text: str = "") -> Answer:
        """Judge a string, or a uint8 RGB picture of shape (height, width, 3) with any `text`."""
        if isinstance(observation, str):
            encoding = Encoding(given=f"{observation} {text}")
        else:
            [seen] = self._mode_model.encode([as_picture(observation)], exact=True)
            encoding = replace(seen, given=text)
        return self._mode_model.answers([encoding], [""])[0]
