"""Model folders, fingerprints and devices, with a SigLIP of random weights that is made here."""

import copy
import hashlib
import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
import safetensors.numpy
import torch
from tokenizers import Tokenizer, models, pre_tokenizers, processors

import playlens
from playlens import Models, PlaylensError
from playlens.base import devices
from playlens.base.types import unit
from playlens.modes.modeset import load_modes
from playlens.perception import (
    fingerprints,
    image_encoders,
    loading,
    picture_part,
    towers,
)
from playlens.perception.describers import Captioner
from playlens.perception.fingerprints import fingerprint
from playlens.perception.image_encoders import image_encoder, made_by
from playlens.perception.model_files import REVISIONS, WEIGHTS_FILE, model_file
from playlens.perception.sentences import SentenceEncoder, text_encoder
from playlens.perception.siglip import Siglip
from playlens.perception.weights import Weights
from tests.helpers import RED, FakeImages, flat

RELEASE = Path(__file__).parents[1] / "stored" / "release-1"
WORDS = {"<pad>": 0, "</s>": 1, "<unk>": 2, "an": 3, "orc": 4}
SIDE, TOKENS = 32, 16  # like so400m-patch14: patches leave a margin, and texts are short


@pytest.fixture(scope="module")
def network():
    from transformers import SiglipConfig, SiglipModel

    torch.manual_seed(0)
    size = {"hidden_size": 32, "intermediate_size": 48}
    size |= {"num_hidden_layers": 2, "num_attention_heads": 4}
    text = size | {"vocab_size": len(WORDS), "max_position_embeddings": TOKENS}
    vision = size | {"image_size": SIDE, "patch_size": 14}
    return SiglipModel(SiglipConfig(text_config=text, vision_config=vision)).eval()


def save(network, folder, **options):
    network.save_pretrained(folder, **options)
    tokenizer = Tokenizer(models.WordLevel(WORDS, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing(
        "$A </s>", special_tokens=[("</s>", 1)]
    )
    tokenizer.enable_padding(pad_id=0)
    tokenizer.save(f"{folder}/tokenizer.json")
    return str(Path(folder).absolute())


@pytest.fixture
def folder(network):
    return save(network, "tiny")


def retrain_vision(folder):
    """One number changes, and the file keeps its size."""
    weights = safetensors.numpy.load(Path(folder, "model.safetensors").read_bytes())
    weights["vision_model.post_layernorm.bias"][0] += 1
    Path(folder, "model.safetensors").write_bytes(safetensors.numpy.save(weights, {"format": "pt"}))


@pytest.mark.parametrize("shard_size", ["1GB", "50KB"])
def test_a_siglip_of_another_shape_gives_what_transformers_gives(network, shard_size):
    encoder = image_encoder(save(network, "tiny", max_shard_size=shard_size))
    pictures = np.random.default_rng(0).integers(0, 256, (2, SIDE, SIDE, 3), np.uint8)
    with torch.inference_mode():
        seen = network.vision_model(torch.tensor(pictures).permute(0, 3, 1, 2) / 127.5 - 1)
        read = network.text_model(torch.tensor([[3, 4, 1] + [0] * (TOKENS - 3)]))
    found = encoder.encode_pictures(list(pictures), exact=True), encoder.encode_texts(["An orc"])
    for own, theirs in zip(found, (seen, read), strict=True):
        assert own == pytest.approx(unit(theirs.pooler_output.numpy()), abs=1e-4)


def test_shards_are_fetched_by_name(network, monkeypatch):
    folder = save(network, "tiny", max_shard_size="50KB")

    def download(name, file, revision):
        if not Path(folder, file).exists():
            raise errors.RemoteEntryNotFoundError.__new__(errors.RemoteEntryNotFoundError)
        return f"{folder}/{file}"

    errors = huggingface_hub.errors
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    assert fingerprint("someone/tiny") == fingerprint(folder)


def test_other_vision_weights_get_no_cached_vectors(folder):
    before = fingerprint(folder), image_encoder(folder).encode_pictures([flat(RED)], remember=True)
    assert fingerprint(shutil.copytree(folder, "copy")) == before[0]
    retrain_vision(folder)
    assert fingerprint(folder) != before[0]
    after = image_encoder(folder).encode_pictures([flat(RED)], remember=True)
    assert not np.allclose(after, before[1], atol=0.01)


def test_weights_are_read_once_even_by_a_later_process(folder, monkeypatch):
    wanted = hashlib.sha256(Path(folder, "model.safetensors").read_bytes()).hexdigest()[:32]
    assert fingerprint(folder) == wanted
    fingerprints._read_once.cache_clear()
    monkeypatch.setattr(hashlib, "file_digest", None)
    assert fingerprint(folder) == wanted


def test_the_first_release_s_fingerprints_still_match(folder, monkeypatch):
    content = Path(folder, "model.safetensors").read_bytes()
    samples = b"".join(content[len(content) * quarters // 4 :] for quarters in (1, 2, 3))
    sampled, encoder = hashlib.sha256(samples).hexdigest()[:16], image_encoder(folder)
    assert made_by(encoder, "old/place", sampled) and not made_by(encoder, folder, "0" * 16)
    # Where the weights behind the samples are known, the samples are not enough.
    monkeypatch.setattr(fingerprints, "SAMPLED_DEFAULT", ("default", sampled))
    assert not made_by(encoder, "default", sampled)


@pytest.mark.real_model
def test_the_default_model_is_the_one_of_the_first_release():
    taught, encoder = load_modes(RELEASE / "taught.modes").taught, image_encoder(Models().image)
    assert made_by(encoder, taught.model, taught.weights)
    assert made_by(encoder, "a/copy/of/it", taught.weights)
    assert fingerprint(str(model_file(encoder.name, WEIGHTS_FILE).parent)) == encoder.fingerprint
    assert encoder.typical_frame() is not None
    assert loading.describe(encoder.name)["revision"] == REVISIONS[encoder.name]


def test_a_mode_set_keeps_the_definition_that_the_first_release_gave_it():
    released = playlens.load_result(RELEASE / "taught.json").settings["modes"]["definition"]
    assert load_modes(RELEASE / "taught.modes").definition() == released
    assert load_modes(None).definition() != released


@pytest.mark.parametrize("name", astuple(Models()))
def test_default_models_are_asked_for_by_commit(name, folder, monkeypatch):
    asked = []

    def fetch(name, file="", revision=None, **_):
        asked.append(revision)
        return f"{folder}/{file}"

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", fetch)
    loading.load(name, fetch)
    assert asked == [REVISIONS[name]] * 2


@pytest.mark.parametrize("load", [image_encoder, text_encoder, Captioner])
def test_a_folder_without_its_tokenizer_is_refused(folder, load):
    Path(folder, "tokenizer.json").unlink()
    with pytest.raises(PlaylensError, match=r"tokenizer.json is missing.*copy the whole model"):
        load(folder)


def test_half_a_download_is_completed_before_it_is_used(folder, monkeypatch):
    def cached(name, file, revision):
        return f"{folder}/{file}" if Path(folder, file).exists() else None

    def is_offline():
        return loading.load("a/b", lambda _, **how: "local_files_only" in how, ["modules.json"])

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", cached)
    assert not is_offline()
    Path(folder, "modules.json").touch()
    assert is_offline()


def test_other_pooling_gets_no_cached_vectors(folder, monkeypatch):
    Path(folder, "1_Pooling").mkdir()
    for answer in (1, 2):
        Path(folder, "1_Pooling", "config.json").write_text(str(answer))
        monkeypatch.setattr(SentenceEncoder, "_encode", lambda *_, a=answer: np.array([[a]]))
        assert SentenceEncoder(folder).encode_texts(["an orc"]).item() == answer


def test_the_model_type_picks_the_encoder(folder, monkeypatch):
    Path(folder, "config.json").write_text(json.dumps({"model_type": "colours"}))
    with pytest.raises(PlaylensError, match=r"'colours'; give an image model of type 'siglip'"):
        image_encoder(folder)
    monkeypatch.setitem(image_encoders.ENCODERS, "colours", lambda name: FakeImages())
    Path("m.toml").write_text('[modes.hot]\nlooks = ["red"]\n[modes.cold]\nlooks = ["blue"]')
    assert playlens.Classifier("m.toml", models=Models(image=folder))(flat(RED)).modes == ["hot"]


def test_a_card_that_torch_has_no_kernels_for_gives_way_to_the_cpu(monkeypatch, caplog):
    def ones(*_, device):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    monkeypatch.delenv("PLAYLENS_DEVICE", raising=False)
    monkeypatch.setattr(devices, "version", lambda _: "2.9.0+cu128")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", lambda *_, device: torch.zeros(1))
    assert (devices.device.__wrapped__(), caplog.text) == ("cuda", "")
    monkeypatch.setattr(torch, "ones", ones)
    assert devices.device.__wrapped__() == "cpu" and "no kernel image" in caplog.text
    monkeypatch.setenv("PLAYLENS_DEVICE", "cuda")
    with pytest.raises(PlaylensError, match="no kernel image"):
        devices.device.__wrapped__()


@pytest.mark.parametrize(("device", "together"), [("mps", False), ("cuda", True)])
def test_two_threads_take_turns_only_on_mps(monkeypatch, device, together):
    meeting = threading.Barrier(2, timeout=30 if together else 0.3)
    monkeypatch.setattr(devices, "device", lambda: device)

    def meet():
        with devices.turn():
            meeting.wait()

    with ThreadPoolExecutor(2) as pool:
        calls = [pool.submit(meet) for _ in range(2)]
    assert (meeting.broken, any(call.exception() for call in calls)) == (not together,) * 2


def test_the_gpu_s_tower_gives_what_the_cpu_s_gives(network):
    folder = save(copy.deepcopy(network).bfloat16(), "tiny")
    parts = Weights([Path(folder, "model.safetensors")]), network.config.vision_config.to_dict()
    pictures = np.random.default_rng(0).integers(0, 256, (2, SIDE, SIDE, 3), np.uint8)
    exact = unit(towers.vision(*parts, exact=True)(pictures))
    assert unit(towers.gpu_vision(*parts)(pictures)) == pytest.approx(exact, abs=0.01)


@pytest.fixture
def hub(folder, monkeypatch):
    """The tiny model as the default, on a server that keeps a log of the bytes that it sends."""
    content, state = Path(folder, "model.safetensors").read_bytes(), {"ranges": True, "sent": 0}
    state["breaks"] = []  # for the coming requests of weights: a status, or the bytes until a cut
    weights = safetensors.numpy.load(content)
    header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
    names = sorted((n for n in weights if "vision" in n), key=lambda n: header[n]["data_offsets"])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            part = content[first : last + 1]
            fault = state["breaks"].pop(0) if first > 8 and state["breaks"] else None
            if isinstance(fault, HTTPStatus):
                return self.send_error(fault)
            self.send_response(206 if state["ranges"] else 200)
            self.send_header("Content-Length", str(len(part)))
            self.end_headers()
            state["sent"] += self.wfile.write(part[:fault])
            return None

    def download(name, file, revision):
        state[file] = True
        return f"{folder}/{file}"

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        address = f"http://127.0.0.1:{server.server_port}"
        digest = hashlib.sha256(b"".join(weights[name].tobytes() for name in names)).hexdigest()
        monkeypatch.setattr(picture_part, "DIGEST", digest)
        monkeypatch.setattr(huggingface_hub, "hf_hub_url", lambda *_, **__: address)
        monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
        monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: None)
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", "hub")
        monkeypatch.setattr(huggingface_hub.constants, "DOWNLOAD_CHUNK_SIZE", 1000)
        yield state
        server.shutdown()


def test_pictures_need_only_their_part_of_the_default_model(hub, folder):
    encoder, pictures = Siglip(Models().image), [flat(RED)]
    assert (encoder.encode_pictures(pictures) == Siglip(folder).encode_pictures(pictures)).all()
    sent = hub["sent"]
    assert 0 < sent < 0.8 * Path(folder, "model.safetensors").stat().st_size
    assert not {"model.safetensors", "tokenizer.json"} & hub.keys()
    assert Siglip(Models().image).fingerprint == fingerprints.ITS_FINGERPRINT
    assert hub["sent"] == sent
    assert len(encoder.read_texts(["an orc"])) == 1 and hub["model.safetensors"]


def test_a_hub_without_ranges_sends_the_whole_model(hub):
    hub["ranges"] = False
    Siglip(Models().image)
    assert hub["model.safetensors"]


def test_a_damaged_part_is_not_kept(hub, monkeypatch):
    monkeypatch.setattr(picture_part, "DIGEST", "0" * 64)
    with pytest.raises(PlaylensError, match="the download is damaged"):
        Siglip(Models().image)
    assert {path.suffix for path in Path("hub").glob("*/*")} <= {".lock"}


def fetched_part(hub):
    """The file, its content, and the bytes that were sent for it."""
    hub["sent"] = 0
    [path] = picture_part.picture_files(Models().image)
    assert path.parent == Path("hub", "models--google--siglip2-base-patch16-224")
    return path, path.read_bytes(), hub["sent"]


def test_a_broken_connection_is_resumed(hub):
    path, whole, sent = fetched_part(hub)
    path.unlink()
    hub["breaks"] = [5000]
    *again, resent = fetched_part(hub)
    assert again == [path, whole] and resent <= sent and hub["breaks"] == []


def test_the_next_run_goes_on_where_a_download_failed(hub):
    path, whole, sent = fetched_part(hub)
    path.unlink()
    hub["breaks"] = [5000, HTTPStatus.FORBIDDEN]
    with pytest.raises(PlaylensError, match="the network"):
        Siglip(Models().image)
    *again, resent = fetched_part(hub)
    assert again == [path, whole] and resent <= sent - 5000


@pytest.mark.parametrize("kept", [0, 50, -1])
def test_a_cut_part_is_fetched_again(hub, kept):
    path, whole, _ = fetched_part(hub)
    path.write_bytes(whole[:kept])
    assert fetched_part(hub)[1] == whole
