"""Adding examples to a mode set."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from pydantic import ValidationError

from playlens.base.errors import PlaylensError, first_problem
from playlens.base.types import Array, Span
from playlens.modes.modeset import (
    FORMAT,
    NONE,
    HeadRecipe,
    ModeSet,
    Signs,
    Taught,
    packed,
    split_modes,
)
from playlens.modes.pictures import LAYOUT_SIZE, Pictures
from playlens.modes.validation import CAUTIOUS

FRAME_SPACING = 0.5  # seconds; nearer frames teach the same thing twice


class PictureExample(NamedTuple):
    """`modeset.Details` explains `stretch`, `inferred` and `radius`. `jpeg` is not stored."""

    vector: Array
    layout: Array
    sketch: Array
    modes: list[str]
    source: str
    stretch: Hashable
    inferred: bool = False
    radius: float = 0.0
    jpeg: bytes = b""

    def showing(self, pictures: Pictures, row: int, source: str) -> "PictureExample":
        """Another picture with the same label."""
        assert pictures.sketches is not None
        vector, layout, sketch = (
            pictures.vectors[row],
            pictures.layouts[row],
            pictures.sketches[row],
        )
        return self._replace(vector=vector, layout=layout, sketch=sketch, source=source, jpeg=b"")


def modes_at(spans: Sequence[Span], time: float) -> list[str] | None:
    """None where nothing is labelled, which is not the same as "no mode"."""
    labels = [span.label for span in spans if span.start <= time < span.end]
    return split_modes(";".join(labels)) if labels else None


def spread_moments(
    videos: Sequence[Sequence[Span]], limit: int
) -> list[list[tuple[float, list[str]]]]:
    """For each video, times to take frames at and their modes: at most `limit` for a label."""
    by_label: dict[str, list[tuple[int, float]]] = defaultdict(list)
    for video, spans in enumerate(videos):
        for start, end, label in spans:
            count = int(np.clip((end - start) / FRAME_SPACING, 1, limit))
            times = start + (np.arange(count) + 0.5) * (end - start) / count
            by_label[";".join(split_modes(label))] += [(video, time) for time in times.tolist()]
    moments: list[list[tuple[float, list[str]]]] = [[] for _ in videos]
    for candidates in by_label.values():
        for index in np.linspace(0, len(candidates) - 1, min(limit, len(candidates))).round():
            video, time = candidates[int(index)]
            moments[video].append((time, modes_at(videos[video], time) or []))
    return [sorted(own) for own in moments]


def with_examples(
    mode_set: ModeSet,
    pictures: Sequence[PictureExample],
    texts: Sequence[tuple[str, list[str]]],
    image_model: Mapping[str, str],
) -> ModeSet:
    table = mode_set.model_dump(by_alias=True)
    for text, names in texts:
        for name in names or [NONE]:
            mode = table[NONE] if name == NONE else table["modes"].setdefault(name, {})
            mode.setdefault("taught_texts", []).append(text)
    if pictures:
        table["taught"] = _taught_table(mode_set.taught, pictures) | {
            "model": image_model["name"],
            "weights": image_model["weights"],
        }
        table["format"] = FORMAT if table["taught"]["details"]["signs"] else 2
        for name in dict.fromkeys(name for example in pictures for name in example.modes):
            table["modes"].setdefault(name, {})
    try:
        return ModeSet.model_validate(table)
    except ValidationError as error:
        raise PlaylensError(
            f"the labels make no valid mode set ({first_problem(error)})"
        ) from error


def with_details(mode_set: ModeSet, **details: HeadRecipe | Signs) -> ModeSet:
    table = mode_set.model_dump(by_alias=True)
    table["taught"]["details"] |= details
    return ModeSet.model_validate(table)


def _taught_table(old: Taught | None, new: Sequence[PictureExample]) -> dict[str, Any]:
    vectors = [*(old.vectors() if old else ()), *(example.vector for example in new)]
    table: dict[str, Any] = {
        "labels": [*(old.labels if old else ()), *(example.modes for example in new)],
        "sources": [*(old.sources if old else ()), *(example.source for example in new)],
        "packed_vectors": packed(np.array(vectors, np.float16)),
    }
    kept = old.details if old else None
    first = max(kept.stretches) + 1 if kept else 0
    numbers = {own: n for n, own in enumerate(dict.fromkeys(e.stretch for e in new), start=first)}
    signs = kept.signs if kept else Signs()
    layouts = [example.layout[: None if signs else LAYOUT_SIZE] for example in new]
    details = {
        "signs": signs,
        "recipe": CAUTIOUS,
        "stretches": [*(kept.stretches if kept else ()), *(numbers[e.stretch] for e in new)],
        "inferred": [*(kept.inferred if kept else ()), *(e.inferred for e in new)],
        "reaches": [*(kept.radii if kept else ()), *(round(e.radius, 4) for e in new)],
        "packed_layouts": packed(np.array([*(kept.layouts() if kept else ()), *layouts])),
        "packed_sketches": packed(
            np.array([*(kept.sketches() if kept else ()), *(e.sketch for e in new)])
        ),
    }
    return table | {"details": details}
