"""What the benchmarks share: steps that survive an interruption, labels, and Markdown tables."""

import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import safetensors.numpy

import playlens
from playlens.base.files import write_file
from playlens.base.types import Array, Span
from playlens.labels.tables import read_table


def remembered(path: Path, compute: Callable[[], Any]) -> Any:
    """The JSON that `compute` gives, kept in `path`, so that a rerun resumes."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_file(path, json.dumps(compute()))
    return json.loads(path.read_text())


def remembered_arrays(path: Path, compute: Callable[[], dict[str, Array]]) -> dict[str, Array]:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_file(path, safetensors.numpy.save(compute()))
    return safetensors.numpy.load_file(path)


def taught_on(labelled: Path, work: Path) -> Path:
    """The mode set from a labelled recording or folder, kept in `work`."""
    if not (path := work / f"{labelled.stem}.modes").exists():
        playlens.teach(labelled, path)
    return path


def true_spans(video: Path) -> list[Span]:
    """From the table beside it, labelled with their modes if it has any."""
    return [
        row.span(row["modes"]) for row in read_table(video.with_suffix(".csv"), ("start", "end"))
    ]


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("| " + " | ".join(cells) + " |", flush=True)
    print()
