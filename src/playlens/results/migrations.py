"""Files of older formats, turned into today's structure as they are loaded.

Each function gives plain dictionaries and arrays. Whatever is malformed passes through,
for the loader's validation to name.
"""

import base64
import contextlib
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unicodedata import normalize
from xml.etree import ElementTree

import numpy as np
import safetensors.numpy

from playlens.base.arrays import Arrays, pack_json, prefixed
from playlens.base.files import reading
from playlens.base.pictures import THUMBNAIL_VALUES
from playlens.results.stored import RESULT_FILE

# Bytes for each taught picture in a mode set of format 2.
_LAYOUT_BYTES, _SKETCH_BYTES = 1296, 1792

# A normal model of format 1 didn't name its signals. These are its columns.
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
_HUD_PIXELS_A_CELL = 8  # a side

# Release 0.1 stored only a reason. The first of these that it holds gives its kind.
_RELEASED_KINDS = {
    "unfamiliar": ("doesn't resemble",),
    "unusual": ("lasting differences", "VAE"),
    "npc": ("agents",),
    "frozen": ("stopped changing",),
    "black": ("is black",),
    "stutter": ("stutters",),
    "flicker": ("flickers", "pops in", "blinks"),
    "camera": ("camera",),
    "tearing": ("torn",),
    "lighting": ("too bright", "too dark", "contrast", "washed out"),
    "colour": ("colours",),
    "detail": ("grainy", "blurred", "detail"),
    "texture": ("texture",),
    "hud": ("HUD",),
    "misdrawn": ("wrongly drawn",),
    "motion": ("changes", "shakes", "stays put"),
}
_PAGE_DATA = re.compile(rb'<script id="data" type="application/json">(.*?)</script>')


def migrate_normal_model(
    header: dict[str, Any], arrays: Arrays, network: Path
) -> tuple[dict[str, Any], Arrays]:
    """Format 1 had no allowances, HUD or networks, and kept none when it was extended to format 2.

    It gets the weights at `network`, no HUD and one blank good cell. The footage is gone, so the
    signals of those get no thresholds, and the loader lists them as lacking.
    """
    default = header["detector"] == "default"
    if header["format"] == 1:
        header = header | {"signals": FORMAT_1_SIGNALS if default else ["error"]}
        none = {"facts": pack_json([]), "looks": np.zeros((0, THUMBNAIL_VALUES), np.uint8)}
        arrays = arrays | prefixed("allowances", none)
    if default and "reference" not in arrays:
        with reading(network):
            weights = safetensors.numpy.load(network.read_bytes())
        size = np.multiply(arrays["memory.pinned"].shape, _HUD_PIXELS_A_CELL)
        hud = dict.fromkeys(("layouts", "least"), np.zeros((0, *size), np.float32))
        reference = np.zeros((1, weights["projection"].shape[1]), np.float16)
        arrays = arrays | prefixed("network", weights) | prefixed("hud", hud)
        arrays["reference"] = reference
    return header, arrays


def migrate_result(stored: Any, anomaly_id: Callable[[str, str, float, float], str]) -> Any:
    """Release 0.1 stored no `kind`, `peak` or `id` of an anomaly."""

    def completed(anomaly: dict[str, Any], content: str) -> dict[str, Any]:
        start, end, reason = float(anomaly["start"]), float(anomaly["end"]), anomaly["reason"]
        kinds = (k for k, signs in _RELEASED_KINDS.items() if any(s in reason for s in signs))
        kind = anomaly.get("kind") or next(kinds, "unusual")
        peak = round((start + end) / 2, 3)
        return {"kind": kind, "peak": peak, "id": anomaly_id(content, kind, start, end)} | anomaly

    with contextlib.suppress(LookupError, TypeError, AttributeError, ValueError, OverflowError):
        content = stored["settings"].get("input", {}).get("sha256", stored["source"])
        own = [completed(a, content) if isinstance(a, dict) else a for a in stored["anomalies"]]
        return {**stored, "anomalies": own}
    return stored


def playback_from_page(page: Path) -> dict[str, Any]:
    """Release 0.1 kept the score curve and the preview's area in its report alone."""
    if page.exists():
        with contextlib.suppress(ValueError, LookupError, TypeError):
            with reading(page):
                [data] = map(json.loads, _PAGE_DATA.findall(page.read_bytes()))
            return {"area": data["videos"][-1]["area"], "curve": data["curve"]}
    return {}


def entries_from_junit(path: Path) -> list[dict[str, Any]] | None:
    """Release 0.1 kept a run's inputs in its JUnit file alone. None if that can't be read."""
    try:
        suites = ElementTree.parse(path).getroot()
    except (OSError, ElementTree.ParseError):
        return None
    entries = []
    for suite in suites:
        name = suite.get("name", "")
        # The suites had the folders' names. The result there gives the true source and status.
        done = {"source": name, "result": f"{suite.get('id', name)}/{RESULT_FILE}"}
        messages = [error.get("message", "") for error in suite.iter("error")]
        errors = [{"source": text.partition(": ")[0], "error": text} for text in messages]
        entries += [entry | {"status": "failed"} for entry in errors or [done]]
    return entries


def composed_names(table: dict[str, Any]) -> dict[str, Any]:
    """Formats 1 and 2 could be taught one mode under both spellings of `é`."""
    with contextlib.suppress(LookupError, TypeError, AttributeError):
        modes = dict[str, dict[str, Any]]()
        for name, mode in table["modes"].items():
            own = modes.setdefault(normalize("NFC", name), {})
            own |= {key: own[key] + texts if key in own else texts for key, texts in mode.items()}
        table = table | {"modes": modes}
        labels = [[normalize("NFC", name) for name in own] for own in table["taught"]["labels"]]
        return table | {"taught": table["taught"] | {"labels": labels}}
    return table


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
