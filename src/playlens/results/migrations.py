"""Files of older formats, turned into today's structure as they are loaded.

Each function takes and gives plain dictionaries and arrays. Whatever is malformed passes through,
for the loader's validation to name.
"""

import base64
from typing import Any

import numpy as np
import safetensors.numpy

# Bytes for each taught picture in a mode set of format 2.
_LAYOUT_BYTES, _SKETCH_BYTES = 1296, 1792


def migrate_mode_set(table: dict[str, Any]) -> dict[str, Any]:
    """Format 1 kept only the vector, modes and source of each taught picture.

    The pictures are gone, so their layouts and sketches are zeros, which stand for "unknown".
    """
    lowered = {key.lower(): value for key, value in table.items()}
    if not isinstance(stored := lowered.get("taught"), dict):
        return table
    taught = {key.lower(): value for key, value in stored.items()}
    if "details" in taught or not isinstance(labels := taught.get("labels"), list):
        return table

    def zeros(width: int) -> str:
        rows = np.zeros((len(labels), width), np.uint8)
        return base64.b64encode(safetensors.numpy.save({"vectors": rows})).decode()

    details = {
        "recipe": {"layout": 0, "sentences": 0},  # format 1 went by the vectors alone
        # One each, or a mode with few stretches would fall back on its phrases, as it never did.
        "stretches": list(range(len(labels))),
        "inferred": [False] * len(labels),
        "reaches": [0] * len(labels),
        "packed_layouts": zeros(_LAYOUT_BYTES),
        "packed_sketches": zeros(_SKETCH_BYTES),
    }
    return lowered | {"format": 2, "taught": taught | {"details": details}}
