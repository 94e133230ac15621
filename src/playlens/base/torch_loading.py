"""PyTorch, which the plain install lacks, and which most runs don't need."""

import importlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from types import ModuleType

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
