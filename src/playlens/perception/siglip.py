"""SigLIP: pictures and phrases in one space. The two towers load separately."""

import json
import threading
from collections.abc import Sequence
from functools import cache, cached_property, partial

import numpy as np
from PIL import Image
from safetensors import safe_open

from playlens.base import devices, progress
from playlens.base.files import DATA
from playlens.base.types import Array, Picture, unit
from playlens.perception import towers
from playlens.perception.caching import cached_vectors
from playlens.perception.fingerprints import fingerprint
from playlens.perception.model_files import explained, model_file, read_config, weight_files
from playlens.perception.picture_part import is_fetched_in_part, picture_files
from playlens.perception.weights import Weights

TOKENS = 64  # unless the model says otherwise; it was trained on lower-case text padded to so many
ACTIVATION = "gelu_pytorch_tanh"  # of every published SigLIP, and the one that `towers` has
TEXT_BATCH = 16  # phrases; few, so that the progress bar moves
PHRASES_FILE = DATA / "phrases.safetensors"


class Siglip:
    def __init__(self, name: str) -> None:
        self.name = name
        self.fingerprint = fingerprint(name)
        self._loading = threading.Lock()
        self._vision = cache(self._vision_tower)
        config = read_config(name)
        with explained(name):
            self._configs = {k: config.get(f"{k}_config") or {} for k in ("vision", "text")}
            if any(c.get("hidden_act", ACTIVATION) != ACTIVATION for c in self._configs.values()):
                raise ValueError(f"its hidden_act is not {ACTIVATION}")
            if not is_fetched_in_part(name):
                model_file(name, "tokenizer.json")  # so that editing the modes needs no network

    def _vision_tower(self, exact: bool) -> towers.Tower:
        on_cpu = devices.device() == "cpu"
        with explained(self.name):
            weights, config = Weights(picture_files(self.name)), self._configs["vision"]
            if on_cpu:
                return towers.vision(weights, config, exact)
            return towers.gpu_vision(weights, config)

    def encode_pictures(
        self, pictures: Sequence[Picture], remember: bool = False, exact: bool = False
    ) -> Array:
        encode = partial(self._encode_pictures, exact)
        if not remember:
            return encode(pictures)
        contents = [f"{picture.shape}{exact}".encode() + picture.tobytes() for picture in pictures]
        return cached_vectors(pictures, contents, self.fingerprint, encode)

    def _encode_pictures(self, exact: bool, pictures: Sequence[Picture]) -> Array:
        with self._loading:
            tower = self._vision(exact or devices.device() != "cpu")
        size = (self._configs["vision"].get("image_size", towers.DEFAULTS["image_size"]),) * 2
        squares = [Image.fromarray(p).resize(size, Image.Resampling.BILINEAR) for p in pictures]
        return unit(tower(np.array(squares)))

    def encode_texts(self, texts: Sequence[str]) -> Array:
        vectors = dict(self._built_in)
        if new := [text for text in texts if text not in vectors]:
            encoded = cached_vectors(new, new, self.fingerprint, self.read_texts)
            vectors |= zip(new, encoded, strict=True)
        return np.stack([vectors[text] for text in texts])

    @cached_property
    def _built_in(self) -> dict[str, Array]:
        """The built-in modes' phrases come encoded, which spares a first run half a minute."""
        with safe_open(PHRASES_FILE, "numpy") as file:
            if file.metadata()["weights"] != self.fingerprint:
                return {}
            vectors = unit(file.get_tensor("vectors").astype(np.float32))
            return dict(zip(json.loads(file.metadata()["phrases"]), vectors, strict=True))

    def read_texts(self, texts: list[str]) -> Array:
        """Through the text tower, whether or not the answers are known."""
        from tokenizers import Tokenizer

        with explained(self.name):
            tokenizer = Tokenizer.from_file(str(model_file(self.name, "tokenizer.json")))
            # Not kept, since its answers are cached.
            tower = towers.text(Weights(weight_files(self.name)), self._configs["text"])
        padding = tokenizer.padding
        tokenizer.no_padding()
        tokenizer.no_truncation()
        length = self._configs["text"].get("max_position_embeddings", TOKENS)
        rows, owners = [], []
        for owner, text in enumerate(texts):
            *words, end = tokenizer.encode(text.lower()).ids
            for first in range(0, max(len(words), 1), length - 1):  # long text is read in parts
                part = [*words[first : first + length - 1], end]
                rows.append(part + [padding["pad_id"] if padding else end] * (length - len(part)))
                owners.append(owner)
        batches = np.split(np.array(rows), range(TEXT_BATCH, len(rows), TEXT_BATCH))
        outputs = [tower(batch) for batch in progress.track(batches, "Reading phrases")]
        parts = unit(np.concatenate(outputs))
        vectors = np.zeros((len(texts), parts.shape[1]), np.float32)
        np.add.at(vectors, owners, parts)
        return unit(vectors)

    def typical_frame(self) -> Array | None:
        known = json.loads((DATA / "typical_frame.json").read_text())
        return (
            np.array(known["vector"], np.float32) if known["weights"] == self.fingerprint else None
        )
