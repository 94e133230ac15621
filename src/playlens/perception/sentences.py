"""A sentence-transformers model in the place of the paper's skip-thought, and fine-tuning it."""

from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from playlens.base import devices, progress
from playlens.base.cache import key
from playlens.base.devices import load_torch, require_torch
from playlens.base.types import Array, unit
from playlens.perception import loading
from playlens.perception.caching import cached_vectors
from playlens.perception.fingerprints import fingerprint
from playlens.perception.model_files import explained, require_tokenizer

BATCH = 32  # texts; sentence-transformers' own default
PARTS = "modules.json", "sentence_bert_config.json", "tokenizer_config.json"

TUNING_BATCH = 32  # pairs, so that each has 31 wrong answers
LEARNING_RATE = 2e-5  # the usual one for fine-tuning a BERT-sized encoder
SHARPNESS = 20  # logits for a cosine of 1, as in sentence-transformers' ranking loss
MAX_TOKENS = 96  # a long sentence; training memory grows with it

Pair = tuple[str, str]


def load_sentence_model(name: str) -> Any:
    load_torch("modes of text")
    from sentence_transformers import SentenceTransformer

    require_tokenizer(name)
    options = {"use_safetensors": True}
    return loading.load(
        name, SentenceTransformer, PARTS, device=devices.device(), model_kwargs=options
    )


class SentenceEncoder:
    def __init__(self, name: str) -> None:
        self.name = name
        weights = fingerprint(name)
        require_tokenizer(name)
        with explained(name):  # the same weights give other vectors with other pooling
            settings = [path.read_bytes() for path in sorted(Path(name).rglob("*.json"))]
        self._key = key(weights, name, *settings)

    @cached_property
    def _model(self) -> Any:
        return load_sentence_model(self.name)

    def encode_texts(self, texts: Sequence[str]) -> Array:
        return cached_vectors(texts, texts, self._key, self._encode_in_turn)

    def _encode_in_turn(self, texts: list[str]) -> Array:
        with devices.turn():
            return self._encode(texts)

    def _encode(self, texts: list[str]) -> Array:
        pieces = [(owner, piece) for owner, text in enumerate(texts) for piece in self._fit(text)]
        pieces.sort(key=lambda pair: len(pair[1]))  # so that a batch needs little padding
        batches = [pieces[first : first + BATCH] for first in range(0, len(pieces), BATCH)]
        parts = np.concatenate(
            [
                self._model.encode([piece for _, piece in batch], show_progress_bar=False)
                for batch in progress.track(batches, "Reading texts")
            ]
        )
        vectors = np.zeros((len(texts), parts.shape[1]), np.float32)
        np.add.at(vectors, [owner for owner, _ in pieces], unit(parts))
        return unit(vectors)

    def _fit(self, text: str) -> list[str]:
        """Halve the text until each piece fits the encoder, which would cut it without a word."""
        if (
            len(self._model.tokenizer(text, verbose=False)["input_ids"])
            <= self._model.max_seq_length
        ):
            return [text]
        space = text.find(" ", len(text) // 2, len(text) * 3 // 4)
        middle = space if space > 0 else len(text) // 2
        return self._fit(text[:middle]) + self._fit(text[middle:])


@cache
def _shared(name: str, weights: str) -> SentenceEncoder:
    return SentenceEncoder(name)


def text_encoder(name: str) -> SentenceEncoder:
    """One for each process, unless `adapt` has since rewritten the folder."""
    require_torch("modes of text")
    return _shared(name, fingerprint(name))


def neighbour_accuracy(model: Any, pairs: Sequence[Pair]) -> float:
    """How often a sentence's true follower is the nearest of all the followers."""
    firsts, seconds = zip(*pairs, strict=True)
    asked, offered = (
        model.encode(list(side), normalize_embeddings=True, show_progress_bar=False)
        for side in (firsts, seconds)
    )
    # A follower is often the next pair's first sentence, and must not find itself.
    similarity = np.where(np.equal.outer(firsts, seconds), -1, asked @ offered.T)
    return float(np.mean(np.array(seconds)[similarity.argmax(axis=1)] == seconds))


def fine_tune(model: Any, pairs: Sequence[Pair], steps: int, seed: int) -> None:
    """Skip-thought's idea on a modern encoder: a sentence should pick out the one that follows it.

    The other followers in a batch are the wrong answers.
    """
    import torch
    from torch.nn import functional

    def embed(texts: Sequence[str]) -> Any:
        tokens = model.tokenizer(
            list(texts), padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt"
        )
        return functional.normalize(model(dict(tokens.to(model.device)))["sentence_embedding"])

    rng = np.random.default_rng(seed)
    optimiser = torch.optim.AdamW(model.parameters(), LEARNING_RATE)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        model.train()
        for _ in progress.track(range(steps), "Adapting the encoder"):
            batch = [pairs[index] for index in rng.permutation(len(pairs))[:TUNING_BATCH]]
            firsts, seconds = map(embed, zip(*batch, strict=True))
            answers = torch.arange(len(batch), device=model.device)
            optimiser.zero_grad()
            functional.cross_entropy(SHARPNESS * firsts @ seconds.T, answers).backward()
            optimiser.step()
    model.eval()
