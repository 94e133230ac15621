"""Adding examples to a mode set."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from pydantic import ValidationError

from playlens.base.errors import PlaylensError, first_problem
from playlens.base.types import Array, Span
from playlens.modes.modeset import NONE, ModeSet, Taught, mode_name

FRAME_SPACING = 0.5  # seconds; nearer frames teach the same thing twice


class PictureExample(NamedTuple):
    vector: Array
    modes: list[str]
    source: str


def split_modes(label: str) -> list[str]:
    return sorted({mode_name(name) for name in label.split(";")} - {"", NONE})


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
    table = mode_set.model_dump()
    for text, names in texts:
        for name in names or [NONE]:
            mode = table[NONE] if name == NONE else table["modes"].setdefault(name, {})
            mode.setdefault("taught_texts", []).append(text)
    if pictures:
        if old := mode_set.taught:
            pictures = [*map(PictureExample, old.vectors(), old.labels, old.sources), *pictures]
        table["taught"] = {
            "model": image_model["name"],
            "weights": image_model["weights"],
            "labels": [example.modes for example in pictures],
            "sources": [example.source for example in pictures],
            "packed_vectors": Taught.pack(np.stack([example.vector for example in pictures])),
        }
        for name in dict.fromkeys(name for example in pictures for name in example.modes):
            table["modes"].setdefault(name, {})
    try:
        return ModeSet.model_validate(table)
    except ValidationError as error:
        raise PlaylensError(
            f"the labels make no valid mode set ({first_problem(error)})"
        ) from error
