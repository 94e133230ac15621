"""Pictures to text: a caption, tags, or the words on the screen."""

from collections.abc import Sequence
from functools import cached_property
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any

import numpy as np
from PIL import Image

from playlens.base import devices
from playlens.base.devices import load_torch, require_torch
from playlens.base.errors import import_extra
from playlens.base.files import DATA
from playlens.base.threads import cores
from playlens.base.types import Array, Picture
from playlens.perception import loading
from playlens.perception.caching import cached_description
from playlens.perception.fingerprints import fingerprint
from playlens.perception.model_files import require_tokenizer
from playlens.perception.networks import runtime
from playlens.perception.protocols import TextEncoder

CAPTION_PROMPT = "Describe what is happening in this picture in one sentence."
CAPTION_TOKENS = 40  # room for one sentence; each costs a pass through the model
TAG_COUNT = 10  # words, as in the paper
OCR_SIDE = 960  # pixels; the detector's time grows with the area, and menus are legible at this
OCR_CONFIDENCE = 0.8  # from 0 to 1; over the library's 0.5, so that textures pass less for words


class Captioner:
    """SmolVLM, in the place of the paper's CaptionBot."""

    def __init__(self, name: str) -> None:
        require_torch("captions")
        self.name = name
        self._key = fingerprint(name) + CAPTION_PROMPT
        require_tokenizer(name)

    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        load_torch("captions")
        from transformers import AutoModelForImageTextToText, AutoProcessor

        processor = loading.load(
            self.name, AutoProcessor.from_pretrained, ["tokenizer_config.json"]
        )
        return processor, loading.load_network(self.name, AutoModelForImageTextToText)

    def describe(self, picture: Picture) -> str:
        return cached_description(picture, self._key, self._caption_in_turn)

    def _caption_in_turn(self, picture: Picture) -> str:
        with devices.turn():
            return self._caption(picture)

    def _caption(self, picture: Picture) -> str:
        processor, network = self._parts
        content = [{"type": "image"}, {"type": "text", "text": CAPTION_PROMPT}]
        prompt = processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        # Tiling the picture would cost a dozen times as much.
        inputs = processor(
            text=prompt, images=[Image.fromarray(picture)], do_image_splitting=False,
            return_tensors="pt",
        ).to(devices.device(), devices.precision())  # fmt: skip
        tokens = network.generate(
            **inputs, max_new_tokens=CAPTION_TOKENS, do_sample=False,
            stop_strings=["."], tokenizer=processor.tokenizer,
        )  # fmt: skip
        answer = tokens[0, inputs["input_ids"].shape[1] :]
        return str(processor.decode(answer, skip_special_tokens=True)).strip()


class Tagger:
    """The likeliest words of a game vocabulary, in the place of the paper's Clarifai."""

    def __init__(self, encoder: TextEncoder, typical_frame: Array | None) -> None:
        self._words = (DATA / "tags.txt").read_text().replace("\n", " ").strip(" ,").split(", ")
        self._vectors = encoder.encode_texts([f"a video game showing {w}" for w in self._words])
        # Without this, words that suit any game would head every list.
        self._usual = 0 if typical_frame is None else self._vectors @ typical_frame

    def tags(self, vectors: Array) -> Sequence[str]:
        ranks = np.argsort(self._usual - vectors @ self._vectors.T, axis=1)[:, :TAG_COUNT]
        return [" ".join(self._words[index] for index in row) for row in ranks]


def can_read_screens() -> bool:
    return find_spec("rapidocr") is not None


class ScreenReader:
    """RapidOCR, whose wheel holds its models."""

    def __init__(self) -> None:
        runtime()
        self._library = import_extra("rapidocr", "ocr")
        self.name = f"rapidocr {version('rapidocr')}"

    @cached_property
    def _engine(self) -> Any:
        settings = {
            "Global.log_level": "critical",
            "Global.use_cls": False,  # screens are upright
            "Global.text_score": OCR_CONFIDENCE,
            "EngineConfig.onnxruntime.intra_op_num_threads": cores(),
            "Det.limit_type": "max",
            "Det.limit_side_len": OCR_SIDE,
        }
        return self._library.RapidOCR(params=settings)

    def describe(self, picture: Picture) -> str:
        return cached_description(picture, self.name, self._read)

    def read_line(self, picture: Picture) -> str:
        """Of a picture that is one line of text."""
        read = self._engine(Image.fromarray(picture), use_det=False)
        pairs = zip(read.txts or (), read.scores or (), strict=False)
        return " ".join(text for text, score in pairs if score > OCR_CONFIDENCE).strip()

    def _read(self, picture: Picture) -> str:
        return " ".join(self._engine(Image.fromarray(picture), use_det=True).txts or ())
