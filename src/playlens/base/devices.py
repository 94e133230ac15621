"""PyTorch, which the plain install lacks, and the device that it runs models on."""

import importlib
import logging
import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from types import ModuleType
from typing import Any

from playlens.base.errors import PlaylensError, first_line
from playlens.base.threads import cores


def load_torch(purpose: str) -> ModuleType:
    with _needed_for(purpose):
        return _within_its_cores()


def require_torch(purpose: str) -> None:
    """Before a download that is of no use without it. An import would take seconds."""
    with _needed_for(purpose):
        version("torch")


@contextmanager
def _needed_for(purpose: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise PlaylensError(
            f"PyTorch is needed for {purpose} ({first_line(error)}); in the playlens folder, "
            'run: pip install ".[torch]"'
        ) from error


@cache
def _within_its_cores() -> ModuleType:
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # on a busy machine, spinning stalls it
    torch = importlib.import_module("torch")
    torch.set_num_threads(min(torch.get_num_threads(), cores()))
    return torch


_mps_lock = threading.RLock()


@cache
def device() -> str:
    chosen = os.environ.get("PLAYLENS_DEVICE")
    if chosen == "cpu" or not (chosen or _may_have_gpu()):
        return "cpu"
    torch = load_torch("a GPU")
    if chosen:
        if problem := _problem_with(chosen):
            raise PlaylensError(f"PLAYLENS_DEVICE is {chosen!r}: {problem}; use cpu, cuda or mps")
        return chosen
    if not torch.cuda.is_available():
        return "mps" if torch.backends.mps.is_available() else "cpu"
    if problem := _problem_with("cuda"):
        logging.getLogger("playlens").warning(
            f"torch {torch.__version__} can't use this graphics card ({problem}), so the CPU is "
            "used; install a build of torch for the card, or set PLAYLENS_DEVICE=cpu"
        )
    return "cpu" if problem else "cuda"


def _may_have_gpu() -> bool:
    """Asked without importing torch, which takes seconds."""
    try:
        return not version("torch").endswith("+cpu")
    except PackageNotFoundError:
        return False


def _problem_with(name: str) -> str | None:
    """A card that is too old for this torch counts as available, and fails at its first kernel."""
    import torch

    try:
        torch.ones(1, device=name).add(1).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        return first_line(error)
    return None


def precision() -> Any:
    import torch

    return torch.float32 if device() == "cpu" else torch.float16


def turn() -> AbstractContextManager[object]:
    """Held while a model loads or runs. On MPS all models share one command buffer, and a second
    thread that writes to it ends the process."""
    return _mps_lock if device().startswith("mps") else nullcontext()
