"""SigLIP: pictures and phrases in one space. The two towers load separately."""

import json
from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np
from PIL import Image

from playlens.base import progress
from playlens.base.files import DATA
from playlens.base.types import Array, Picture, unit
from playlens.perception import loading
from playlens.perception.remembering import cached_vectors

TOKENS = 64  # the model was trained on lower-case text padded to this length
TEXT_BATCH = 16


class Siglip:
    def __init__(self, name: str) -> None:
        self.name = name
        self.fingerprint = loading.fingerprint(name)

    @cached_property
    def _vision(self) -> Any:
        from transformers import SiglipVisionModel

        return loading.load_network(self.name, SiglipVisionModel)

    def encode_pictures(self, pictures: Sequence[Picture], remember: bool = False) -> Array:
        """`remember` caches each picture's vector; a recording's are cached together instead."""
        if not remember:
            return self._encode_pictures(pictures)
        contents = [str(picture.shape).encode() + picture.tobytes() for picture in pictures]
        return cached_vectors(pictures, contents, self.fingerprint, self._encode_pictures)

    def _encode_pictures(self, pictures: Sequence[Picture]) -> Array:
        import torch

        size = (self._vision.config.image_size,) * 2
        squares = [Image.fromarray(p).resize(size, Image.Resampling.BILINEAR) for p in pictures]
        pixels = torch.from_numpy(np.array(squares)).to(loading.device()).permute(0, 3, 1, 2)
        with torch.inference_mode():
            output = self._vision(pixel_values=(pixels / 127.5 - 1).to(loading.precision()))
        return unit(output.pooler_output.float().cpu().numpy())

    def encode_texts(self, texts: Sequence[str]) -> Array:
        return cached_vectors(texts, texts, self.fingerprint, self._encode_texts)

    def _encode_texts(self, texts: list[str]) -> Array:
        import torch
        from transformers import AutoTokenizer, SiglipTextModel

        # Not kept: it is three times the size of the vision tower, and its answers are cached.
        network = loading.load_network(self.name, SiglipTextModel)
        tokenizer = loading.load(self.name, _checked_tokenizer, loader_class=AutoTokenizer)
        rows, owners = [], []
        for owner, text in enumerate(texts):
            *words, end = tokenizer(text.lower())["input_ids"]
            for first in range(0, max(len(words), 1), TOKENS - 1):  # long text is read in parts
                part = [*words[first : first + TOKENS - 1], end]
                rows.append(part + [tokenizer.pad_token_id] * (TOKENS - len(part)))
                owners.append(owner)
        batches = torch.tensor(rows, device=loading.device()).split(TEXT_BATCH)
        with torch.inference_mode():
            outputs = [network(b).pooler_output for b in progress.track(batches, "Reading phrases")]
        parts = unit(torch.cat(outputs).float().cpu().numpy())
        vectors = np.zeros((len(texts), parts.shape[1]), np.float32)
        np.add.at(vectors, owners, parts)
        return unit(vectors)

    def typical_frame(self) -> Array | None:
        """The mean vector of many games' frames, if it was measured for these weights."""
        known = json.loads((DATA / "typical_frame.json").read_text())
        return (
            np.array(known["vector"], np.float32) if known["weights"] == self.fingerprint else None
        )


def _checked_tokenizer(name: str, loader_class: Any, **options: Any) -> Any:
    tokenizer = loader_class.from_pretrained(name, **options)
    if len(tokenizer) < 1000:  # with its files missing, transformers makes an empty one
        raise FileNotFoundError("tokenizer.json is missing")
    return tokenizer


@cache
def image_encoder(name: str) -> Siglip:
    """One for each process, however many recordings it is given."""
    return Siglip(name)
