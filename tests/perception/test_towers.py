"""Our SigLIP towers beside those of transformers, and the integers beside floats."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import playlens
from playlens.base.files import DATA
from playlens.base.types import unit
from playlens.footage.reader import Reader
from playlens.perception import towers
from playlens.perception.graphs import Graph
from playlens.perception.image_encoders import image_encoder
from playlens.perception.model_files import REVISIONS

NAME = playlens.Models().image
PIN = {"revision": REVISIONS[NAME]}


@settings(max_examples=15)
@given(st.integers(0, 1000), st.sampled_from([1e-3, 1, 1e3]))
def test_integers_are_close_to_floats_whatever_the_size_of_other_tokens(seed, neighbour_size):
    rng = np.random.default_rng(seed)
    weight, bias, tokens = (rng.standard_normal(shape, "f4") for shape in [(96, 64), 96, (9, 64)])
    tokens[0], tokens[1], tokens[5:] = 0, np.abs(tokens[1]), tokens[5:] * neighbour_size
    layer = towers.integer_linear(Graph().input(np.float32, 9, 64), weight, bias).compiled()
    exact = tokens @ weight.T + bias
    errors, sizes = np.linalg.norm([layer(tokens) - exact, exact], axis=2)
    assert (errors < 0.04 * sizes).all()


@pytest.mark.real_model
def test_pictures_get_the_vectors_that_transformers_gives():
    from transformers import SiglipVisionModel

    frames = Reader(next((DATA / "demo").rglob("*.mp4")), playlens.ReadOptions()).between(0, 3)
    pictures = [Image.fromarray(frame.picture(10**6)).resize((224, 224)) for frame in frames]
    squares = np.array(pictures[:: len(pictures) // 2])
    with torch.inference_mode():
        pixels = torch.tensor(squares).permute(0, 3, 1, 2) / 127.5 - 1
        wanted = unit(SiglipVisionModel.from_pretrained(NAME, **PIN)(pixels).pooler_output.numpy())
    exact = image_encoder(NAME).encode_pictures(list(squares), exact=True)
    assert (exact * wanted).sum(axis=1).min() > 0.9999
    usual = image_encoder(NAME).encode_pictures(list(squares))
    assert (usual * wanted).sum(axis=1).min() > 0.98
    alone = image_encoder(NAME).encode_pictures([squares[1]])
    assert alone[0] @ usual[1] > 0.999


@pytest.mark.real_model
def test_phrases_get_the_vectors_that_transformers_gives():
    from transformers import AutoTokenizer, SiglipTextModel

    texts = ["a boss fight", "A Café by the sea"]  # the first is shipped, already encoded
    rows = AutoTokenizer.from_pretrained(NAME, **PIN)(
        [text.lower() for text in texts], padding="max_length", max_length=64, return_tensors="pt"
    )
    with torch.inference_mode():
        wanted = SiglipTextModel.from_pretrained(NAME, **PIN)(
            rows["input_ids"]
        ).pooler_output.numpy()
    found = image_encoder(NAME).encode_texts(texts)
    assert (found * unit(wanted)).sum(axis=1).min() > 0.9999


@pytest.mark.real_model
def test_the_built_in_modes_need_no_text_tower(monkeypatch, tmp_path):
    monkeypatch.setenv("PLAYLENS_CACHE", str(tmp_path))
    stale = "run `python -m benchmarks.phrases`"
    monkeypatch.setattr(towers, "text", lambda *_: pytest.fail(stale))
    assert len(playlens.Classifier()(np.zeros((90, 160, 3), np.uint8)).scores) == 4
