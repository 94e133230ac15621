"""The normal model, and its file: one safetensors file with a JSON header."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import safetensors.numpy
from pydantic import BaseModel, ConfigDict
from safetensors import SafetensorError, safe_open

from playlens.base.arrays import Arrays, prefixed, under
from playlens.base.devices import load_torch
from playlens.base.errors import PlaylensError
from playlens.base.files import check_format, reading, write_file
from playlens.base.types import Array, Region
from playlens.detectors.normal.allowances import Allowances, Dismissals
from playlens.detectors.normal.default import DefaultScorer
from playlens.detectors.normal.gallery import Gallery
from playlens.detectors.normal.good_places import GoodPlaces
from playlens.detectors.normal.scorer import Scorer
from playlens.detectors.normal.thresholds import Thresholds, pick
from playlens.detectors.protocol import GoodLog
from playlens.perception.networks import WEIGHTS
from playlens.results.migrations import migrate_normal_model

FORMAT = 3
METADATA_KEY = "playlens normal model"
SIGNALS_NAMED = 5  # in one warning
UNPLACED = (
    "the normal model has no places, so faults that last throughout may pass; learning it again "
    "would add them"
)


class Header(BaseModel):
    model_config = ConfigDict(frozen=True)

    detector: Literal["default", "vae", "vae-paper"]
    rate: float  # frames a second
    seconds: float
    seed: int
    false_alarms_per_hour: float
    crop: Region | None
    ignore: list[Region]
    false_alarm_interval: tuple[float, float] | None = None
    budget: float | None = None  # false alarms an hour
    search: dict[str, float] | None = None  # as `Learned` has it
    fills: list[float] = [1]  # of the good recordings' frames, as `Shape` has it
    lacks: list[str] = []  # signals that came after it was learned
    log: GoodLog = GoodLog([], {})
    longest_silence: float | None = None  # seconds; None if any good recording has no sound


@dataclass(frozen=True)
class NormalModel:
    """What is known of one game.

    Attributes:
        archive: What `learn --extend` needs of footage that is no longer at hand: its
            `held_out` signals. Empty for a VAE.
        checksum: That of the file that it came from.
    """

    header: Header
    scorer: Scorer
    thresholds: Thresholds
    archive: Arrays
    gallery: Gallery
    dismissals: Dismissals
    allowances: Allowances
    places: GoodPlaces | None = None
    checksum: str = ""

    def unwatched(self) -> set[str]:
        """The signals that can raise no alarm."""
        limits = zip(self.scorer.signals, self.thresholds.limits, strict=True)
        return {name for name, own in limits if np.isinf(own).all()}

    def warnings(self) -> list[str]:
        unplaced = [UNPLACED] * (self.header.detector == "default" and not self.places)
        if not (lacks := list(dict.fromkeys(name.split("/")[0] for name in self.header.lacks))):
            return unplaced
        more = f" and {len(lacks) - SIGNALS_NAMED} more" if len(lacks) > SIGNALS_NAMED else ""
        return [
            f"the normal model is older than these signals, which were not checked: "
            f"{', '.join(lacks[:SIGNALS_NAMED])}{more}; learning it again would do better",
            *unplaced,
        ]


def save_normal(model: NormalModel, path: Path) -> None:
    arrays = (
        model.scorer.arrays()
        | prefixed("thresholds", model.thresholds.arrays())
        | prefixed("archive", model.archive)
        | prefixed("gallery", vars(model.gallery))
        | prefixed("dismissals", vars(model.dismissals))
        | prefixed("allowances", model.allowances.arrays())
        | prefixed("places", model.places.arrays() if model.places else {})
    )
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    header = model.header.model_dump(mode="json")
    header |= {"format": FORMAT, "signals": list(model.scorer.signals)}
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
        return _model(*migrate_normal_model(stored, arrays, WEIGHTS), checksum)
    except (
        SafetensorError, OSError, AttributeError, KeyError, TypeError, ValueError, RecursionError,
    ) as error:  # fmt: skip
        raise PlaylensError(
            f"{path}: is damaged or is not a normal model; make it again with `playlens learn`"
        ) from error


def _model(stored: dict[str, Any], arrays: Arrays, checksum: str) -> NormalModel:
    """With a column for each of today's signals, whichever the file has, in whatever order."""
    kind: type[Scorer] = DefaultScorer
    if stored["detector"] != "default":
        load_torch("a VAE")
        from playlens.detectors.vae.detector import VaeScorer

        kind = VaeScorer
    places = {name: column for column, name in enumerate(stored["signals"])}
    columns = np.array([places.get(name, -1) for name in kind.signals])
    lacks = [name for name in kind.signals if name not in places or name in stored.get("lacks", [])]
    thresholds = Thresholds.from_arrays(under("thresholds", arrays)).reordered(columns)
    dismissals = under("dismissals", arrays)
    dismissals["allowed"] = pick(dismissals["allowed"], columns, 0, axis=1)
    if archive := under("archive", arrays):
        archive = {"held_out": pick(archive["held_out"], columns, np.nan, axis=1)}
    return NormalModel(
        Header.model_validate(stored | {"lacks": lacks}),
        kind.from_arrays(arrays),
        thresholds,
        archive,
        Gallery(**under("gallery", arrays)),
        Dismissals(**dismissals),
        Allowances.from_arrays(under("allowances", arrays)),
        GoodPlaces.from_arrays(known) if (known := under("places", arrays)) else None,
        checksum,
    )


def _checksum(header: dict[str, Any], arrays: Mapping[str, Array]) -> str:
    digest = hashlib.sha256(json.dumps(header, sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(f"{name}{arrays[name].shape}{arrays[name].dtype}".encode())
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()
