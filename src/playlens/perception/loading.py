"""Finding a model by name or folder, and failing in one line when that goes wrong."""

import hashlib
import logging
import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from playlens.base.errors import PlaylensError, first_line

Loaded = TypeVar("Loaded")

WEIGHTS_FILE = "model.safetensors"
FINGERPRINT_BYTES = 2**20


@dataclass(frozen=True)
class Models:
    """Each is a Hugging Face name, or a folder that holds a downloaded model."""

    image: str = "google/siglip2-base-patch16-224"
    text: str = "sentence-transformers/all-mpnet-base-v2"
    caption: str = "HuggingFaceTB/SmolVLM-256M-Instruct"

    def absolute(self) -> "Models":
        return Models(*(str(Path(n).resolve()) if Path(n).is_dir() else n for n in astuple(self)))


@cache
def device() -> str:
    import torch

    if chosen := os.environ.get("PLAYLENS_DEVICE"):
        try:
            torch.empty(1, device=chosen)
        except (RuntimeError, AssertionError) as error:
            raise PlaylensError(
                f"PLAYLENS_DEVICE is {chosen!r}: {first_line(error)}; use cpu, cuda or mps"
            ) from error
        return chosen
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def precision() -> Any:
    import torch

    return torch.float32 if device() == "cpu" else torch.float16


@contextmanager
def explained(name: str) -> Iterator[None]:
    from huggingface_hub import constants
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
        elif _downloaded(name):
            folder = Path(constants.HF_HUB_CACHE) / f"models--{name.replace('/', '--')}"
            remedy = f"check the network, or delete {folder} to download it again"
        else:
            remedy = "check its name and the network, or give a folder that holds the model"
        cause = first_line(error).partition(". ")[0][:200]
        raise PlaylensError(f"{name}: the model can't be loaded ({cause}); {remedy}") from error
    finally:
        hub_log.setLevel(level)


def _downloaded(name: str, file: str = WEIGHTS_FILE) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        found = try_to_load_from_cache(name, file)
    except ValueError:  # not a valid name
        return None
    return Path(found) if isinstance(found, str) else None


def model_file(name: str, file: str) -> Path:
    """Once it is downloaded, it is used without asking the network."""
    from huggingface_hub import hf_hub_download

    if not Path(name).is_dir():
        return _downloaded(name, file) or Path(hf_hub_download(name, file))
    if not Path(name, file).exists():
        raise FileNotFoundError(f"{file} is missing")
    return Path(name, file)


def _weights(name: str) -> list[Path]:
    return sorted(Path(name).glob("*.safetensors")) or [model_file(name, WEIGHTS_FILE)]


def tensors(name: str) -> dict[str, Any]:
    """They are mapped from the disk, so only those that are used take time and memory."""
    from safetensors.torch import load_file

    return {key: tensor for path in _weights(name) for key, tensor in load_file(path).items()}


def fingerprint(name: str) -> str:
    """The same for the same weights, wherever they lie. Downloads them, but doesn't load them."""
    from safetensors import safe_open

    digest = hashlib.sha256()
    with explained(name):
        for path in _weights(name):
            safe_open(path, "numpy")  # refuses a cut or damaged file
            size = path.stat().st_size
            with path.open("rb") as file:
                for offset in (size // 4, size // 2, size * 3 // 4):
                    file.seek(offset)
                    digest.update(file.read(FINGERPRINT_BYTES))
    return digest.hexdigest()[:16]


def describe(name: str) -> dict[str, str | None]:
    """For a result's settings. A folder has no revision."""
    weights = fingerprint(name)
    cached = None if Path(name).is_dir() else _downloaded(name)
    return {"name": name, "revision": cached.parent.name if cached else None, "weights": weights}


def load(name: str, loader: Callable[..., Loaded], **options: Any) -> Loaded:
    """Once a model is downloaded, it is used without asking the network."""
    from huggingface_hub.utils import are_progress_bars_disabled, enable_progress_bars  # type: ignore[attr-defined]
    from transformers.utils import logging as transformers_log

    # Loading is not worth a report or a bar. Downloads are.
    transformers_log.set_verbosity_error()
    show_downloads = not are_progress_bars_disabled()
    with explained(name):
        transformers_log.disable_progress_bar()
        if show_downloads:
            enable_progress_bars()
        _weights(name)
        try:
            return loader(name, local_files_only=True, **options)
        except (OSError, ValueError, TypeError, AttributeError):
            return loader(name, **options)


def load_network(name: str, kind: Any) -> Any:
    """A transformers model on the best device. Missing weights would otherwise be left random."""
    from transformers import AutoConfig

    load(name, AutoConfig.from_pretrained)  # without its file, a default would stand in silently
    network, report = load(
        name,
        kind.from_pretrained,
        dtype=precision(),
        use_safetensors=True,
        output_loading_info=True,
    )
    if report["missing_keys"]:
        raise PlaylensError(f"{name}: lacks the weights of a {kind.__name__}; give another model")
    return network.to(device()).eval()
