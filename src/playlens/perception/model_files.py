"""Finding a model's files by name or folder, and failing in one line when that goes wrong."""

import contextlib
import json
import logging
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from playlens.base.errors import PlaylensError, first_line

# Commits of the default models, so that an upload by their makers changes nobody's results.
REVISIONS = {
    "google/siglip2-base-patch16-224": "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    "sentence-transformers/all-mpnet-base-v2": "e8c3b32edf5434bc2275fc9bab85f82640a19130",
    "HuggingFaceTB/SmolVLM-256M-Instruct": "d039ab0d4b9311b617e8ffec1d06c8464364aeb3",
}
WEIGHTS_FILE = "model.safetensors"
SHARDS_FILE = "model.safetensors.index.json"
TOKENIZER_FILES = (
    "tokenizer.json", "vocab.txt", "vocab.json", "tokenizer.model", "spiece.model",
    "sentencepiece.bpe.model",
)  # fmt: skip


@contextlib.contextmanager
def explained(name: str) -> Iterator[None]:
    from huggingface_hub.utils import logging as hub_logging

    hub_log = hub_logging.get_logger("huggingface_hub")
    level = hub_log.level
    hub_log.setLevel(logging.CRITICAL)  # it logs every retry
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except PlaylensError:
        raise
    except Exception as error:  # the loaders raise many unrelated types for one bad file
        if Path(name).is_dir():
            remedy = "copy the whole model into that folder again"
        elif at_hand(name, WEIGHTS_FILE) or at_hand(name, SHARDS_FILE):
            remedy = f"check the network, or delete {hub_folder(name)} to download it again"
        else:
            remedy = "check its name and the network, or give a folder that holds the model"
        cause = first_line(error).partition(". ")[0][:200]
        raise PlaylensError(f"{name}: the model can't be loaded ({cause}); {remedy}") from error
    finally:
        hub_log.setLevel(level)


def hub_folder(name: str) -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE) / f"models--{name.replace('/', '--')}"


def at_hand(name: str, file: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    if Path(name).is_dir():
        return Path(name, file) if Path(name, file).is_file() else None
    try:
        found = try_to_load_from_cache(name, file, revision=REVISIONS.get(name))
    except ValueError:  # not a valid name
        return None
    return Path(found) if isinstance(found, str) else None


def model_file(name: str, *choices: str) -> Path:
    """The first of `choices` that the model has. Once downloaded, it needs no network."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError

    for file in choices:
        if found := at_hand(name, file):
            return found
    for file in () if Path(name).is_dir() else choices:
        with contextlib.suppress(RemoteEntryNotFoundError):
            return Path(hf_hub_download(name, file, revision=REVISIONS.get(name)))
    raise FileNotFoundError(f"{choices[0]} is missing")


def weight_files(name: str) -> list[Path]:
    if Path(name).is_dir() and (found := sorted(Path(name).glob("*.safetensors"))):
        return found
    first = model_file(name, WEIGHTS_FILE, SHARDS_FILE)
    if first.name == WEIGHTS_FILE:
        return [first]
    shards = json.loads(first.read_bytes())["weight_map"].values()
    return [model_file(name, shard) for shard in sorted(set(shards))]


def read_config(name: str) -> dict[str, Any]:
    with explained(name):
        return dict(json.loads(model_file(name, "config.json").read_bytes()))


def require_tokenizer(name: str) -> None:
    """Without one, transformers makes an empty one, and reads every word as unknown."""
    with explained(name):
        model_file(name, *TOKENIZER_FILES)
