"""A normal model as one safetensors file, in every format that was ever released."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from playlens.base.arrays import Arrays, prefixed, under
from playlens.base.devices import load_torch
from playlens.base.errors import PlaylensError
from playlens.base.files import check_format, reading, write_file
from playlens.base.types import Array
from playlens.detectors.alarms.thresholds import Thresholds, pick
from playlens.detectors.default.detector import DefaultDetector
from playlens.detectors.normal.allowances import Allowances
from playlens.detectors.normal.dismissals import Dismissals
from playlens.detectors.normal.gallery import Gallery
from playlens.detectors.normal.model import Header, NormalModel
from playlens.detectors.protocols import Detector

FORMAT = 2
METADATA_KEY = "playlens normal model"

# Format 1 didn't name its signals. These are its columns, and they never change.
_FORMAT_1_MEASURES = (
    "liveliness", "change", "unevenness", "flashing", "camera_speed", "camera_jerk", "tear",
    "brightness", "contrast", "darkness", "warmth", "greenness", "sharpness", "detail", "crowd",
    "movers", "idlers", "jumping", "spacing", "crowding", "slow_speed", "speed", "fast_speed",
    "turning", "acceleration", "discord",
)  # fmt: skip
_FORMAT_1_MAPS = (
    "shimmer", "popping", "blinking", "shaking", "pinned", "colour", "texture", "place", "damage",
)  # fmt: skip
_FORMAT_1_PATCHES = ("spot", "patch", "area", "strip", "whole")
FORMAT_1_SIGNALS = [
    *_FORMAT_1_MEASURES,
    *(f"{name}/{patch}" for name in _FORMAT_1_MAPS for patch in _FORMAT_1_PATCHES),
    "blend",
]


def save_normal(model: NormalModel, path: Path) -> None:
    arrays = (
        model.detector.arrays()
        | prefixed("thresholds", vars(model.detector.thresholds))
        | prefixed("gallery", vars(model.gallery))
        | prefixed("dismissals", vars(model.dismissals))
        | prefixed("allowances", model.allowances.arrays())
    )
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    header = model.header.model_dump(mode="json")
    header |= {"format": FORMAT, "signals": list(model.detector.signals)}
    metadata = json.dumps(header | {"checksum": _checksum(header, arrays)})
    write_file(path, safetensors.numpy.save(arrays, {METADATA_KEY: metadata}))


def is_normal_model(head: bytes) -> bool:
    """From a file's first bytes, so that a damaged one counts too."""
    return f'"{METADATA_KEY}"'.encode() in head and head[8:9] == b"{"


def load_normal(path: Path) -> NormalModel:
    with reading(path), path.open("rb"):
        pass
    try:
        with safe_open(path, "numpy") as file:
            stored = json.loads(file.metadata()[METADATA_KEY])
            check_format(path, stored["format"], FORMAT)
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if (checksum := stored.pop("checksum")) != _checksum(stored, arrays):
            raise ValueError("wrong checksum")
        if stored["format"] == 1:
            stored["signals"] = FORMAT_1_SIGNALS if stored["detector"] == "default" else ["error"]
            arrays |= prefixed("allowances", Allowances().arrays())
        return _model(stored, arrays, checksum)
    except (
        SafetensorError, OSError, AttributeError, KeyError, TypeError, ValueError, RecursionError,
    ) as error:  # fmt: skip
        raise PlaylensError(
            f"{path}: is damaged or is not a normal model; make it again with `playlens learn`"
        ) from error


def _model(stored: dict[str, Any], arrays: Arrays, checksum: str) -> NormalModel:
    """With a column for each of today's signals, whichever the file has, in whatever order."""
    kind: type[Detector] = DefaultDetector
    if stored["detector"] != "default":
        load_torch("a VAE")
        from playlens.detectors.vae.detector import VaeDetector

        kind = VaeDetector
    places = {name: column for column, name in enumerate(stored["signals"])}
    columns = np.array([places.get(name, -1) for name in kind.signals])
    lacks = [name for name in kind.signals if name not in places or name in stored.get("lacks", [])]
    thresholds = Thresholds(**under("thresholds", arrays)).reordered(columns)
    dismissals = under("dismissals", arrays)
    dismissals["allowed"] = pick(dismissals["allowed"], columns, 0, axis=1)
    return NormalModel(
        Header.model_validate(stored | {"lacks": lacks}),
        kind.from_arrays(arrays, thresholds, columns),
        Gallery(**under("gallery", arrays)),
        Dismissals(**dismissals),
        Allowances.from_arrays(under("allowances", arrays)),
        checksum,
    )


def _checksum(header: dict[str, Any], arrays: Mapping[str, Array]) -> str:
    digest = hashlib.sha256(json.dumps(header, sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(f"{name}{arrays[name].shape}{arrays[name].dtype}".encode())
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()
