"""A model's weights by name, read as they are asked for."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors import safe_open

from playlens.base.types import Array


class Weights:
    """Each read maps its file anew, so that what was read before doesn't stay in memory."""

    def __init__(self, files: Sequence[Path]) -> None:
        import ml_dtypes  # noqa: F401  # slow; it teaches NumPy the bfloat16 of some models

        self._homes = {name: path for path in files for name in safe_open(path, "numpy").keys()}  # noqa: SIM118

    def __getitem__(self, name: str) -> Array:
        with safe_open(self._homes[name], "numpy") as file:
            return np.asarray(file.get_tensor(name), np.float32)

    def rows(self, name: str, numbers: Array) -> Array:
        """A vocabulary's table is most of a model, and a text needs a few of its rows."""
        wanted, places = np.unique(numbers, return_inverse=True)
        with safe_open(self._homes[name], "numpy") as file:
            table = file.get_slice(name)
            found = np.concatenate([table[row : row + 1] for row in wanted.tolist()])
        return np.asarray(found[places], np.float32)
