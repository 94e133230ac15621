"""PyTorch, which the light install lacks, and which most runs don't need."""

import importlib
import os
from functools import cache
from types import ModuleType

from playlens.base.errors import PlaylensError, first_line
from playlens.base.threads import cores


def load_torch(purpose: str) -> ModuleType:
    try:
        return _within_its_cores()
    except ImportError as error:
        raise PlaylensError(
            f"PyTorch is needed for {purpose} ({first_line(error)}); in the playlens folder, "
            "run: pip install ."
        ) from error


@cache
def _within_its_cores() -> ModuleType:
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # on a busy machine, spinning stalls it
    torch = importlib.import_module("torch")
    torch.set_num_threads(min(torch.get_num_threads(), cores()))
    return torch
