"""Loading a model by name or folder."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any, TypeVar

from playlens.base import devices
from playlens.base.errors import PlaylensError
from playlens.perception.fingerprints import fingerprint
from playlens.perception.model_files import REVISIONS, at_hand, explained, model_file, weight_files

Loaded = TypeVar("Loaded")


@dataclass(frozen=True)
class Models:
    """Each is a Hugging Face name, or a folder that holds a downloaded model."""

    image: str = "google/siglip2-base-patch16-224"
    text: str = "sentence-transformers/all-mpnet-base-v2"
    caption: str = "HuggingFaceTB/SmolVLM-256M-Instruct"

    def absolute(self) -> "Models":
        return Models(*(str(Path(n).resolve()) if Path(n).is_dir() else n for n in astuple(self)))


def describe(name: str) -> dict[str, str | None]:
    """For a result's settings. A folder has no revision."""
    weights = fingerprint(name)
    revision = None if Path(name).is_dir() else model_file(name, "config.json").parent.name
    return {"name": name, "revision": revision, "weights": weights}


def load(
    name: str, loader: Callable[..., Loaded], parts: Sequence[str] = (), **options: Any
) -> Loaded:
    """Once a model is downloaded, it is used without asking the network.

    `parts` are files that the loader does without in silence, so they must be downloaded too.
    """
    from huggingface_hub.utils import are_progress_bars_disabled, enable_progress_bars  # type: ignore[attr-defined]
    from transformers.utils import logging as transformers_log

    # Loading is not worth a report or a bar. Downloads are.
    transformers_log.set_verbosity_error()
    show_downloads = not are_progress_bars_disabled()
    with explained(name):
        transformers_log.disable_progress_bar()
        if show_downloads:
            enable_progress_bars()
        weight_files(name)
        options["revision"] = REVISIONS.get(name)
        if all(at_hand(name, part) for part in parts):
            with suppress(OSError, ValueError, TypeError, AttributeError):
                return loader(name, local_files_only=True, **options)
        return loader(name, **options)


def load_network(name: str, kind: Any) -> Any:
    """A transformers model on the best device. Missing weights would otherwise be left random."""
    from transformers import AutoConfig

    load(name, AutoConfig.from_pretrained)  # without its file, a default would stand in silently
    network, report = load(
        name,
        kind.from_pretrained,
        dtype=devices.precision(),
        use_safetensors=True,
        output_loading_info=True,
    )
    if report["missing_keys"]:
        raise PlaylensError(f"{name}: lacks the weights of a {kind.__name__}; give another model")
    return network.to(devices.device()).eval()
