"""`compare`: what moved between two builds, or two groups of players."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from playlens.base.errors import PlaylensError
from playlens.base.files import prepare_file, write_file
from playlens.base.types import PathLike
from playlens.reporting.comparison import (
    SHARE,
    Change,
    changes,
    in_words,
    is_same_footage,
    looked_for,
)
from playlens.reporting.pages import comparison_page, is_comparison_page
from playlens.results.result import Result, require_results

# Results that differ in these settings were not measured with the same ruler.
RULERS = {
    "playlens version": ("playlens",),
    "mode set": ("modes", "definition"),
    "method": ("modes", "method"),
    "image model": ("modes", "image_model"),
    "sample rate": ("modes", "sample_rate"),
    "normal model": ("anomalies", "checksum"),
    "sensitivity": ("anomalies", "sensitivity"),
    "checks": ("checks",),
    "baseline": ("baseline", "sensitivity"),
    "crop": ("reading", "crop"),
    "ignored regions": ("reading", "ignore"),
}
CHANGES_NAMED = 4
LONGEST_VALUE = 20  # characters; a longer one is a digest or a table, which tells a reader nothing


@dataclass(frozen=True)
class Comparison:
    changes: list[Change]
    warnings: list[str]
    page: Path


def compare(old: PathLike, new: PathLike, output: PathLike = "comparison.html") -> Comparison:
    """Mode shares, transitions and anomaly rates of two folders that `analyze` wrote."""
    before, after = (list(require_results(folder).values()) for folder in (old, new))
    if not (moved := changes(before, after)):
        raise PlaylensError(f"{old} and {new} measure nothing in common; analyse both alike")
    warnings = [
        *_unlike_settings(before, after),
        *_one_sided(before, after, old),
        *_one_sided(after, before, new),
        *(f"{own.source} was read only in part" for own in before + after if not own.complete),
    ]
    if is_same_footage(before, after):
        largest = sorted(moved, key=lambda own: (own.unit != SHARE, -abs(own.difference)))
        said = [in_words(own) for own in largest if own.verdict != "same"][:CHANGES_NAMED]
        warnings.insert(0, f"both sides are the same footage; {', '.join(said) or 'nothing moved'}")
    prepare_file(Path(output), "a comparison", is_comparison_page)
    write_file(Path(output), comparison_page(str(old), str(new), moved, warnings))
    return Comparison(moved, warnings, Path(output))


def _setting(result: Result, keys: Sequence[str]) -> str:
    value: object = result.settings
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return json.dumps(value, sort_keys=True).strip('"') if value else "none"


def _unlike_settings(old: Sequence[Result], new: Sequence[Result]) -> list[str]:
    unlike = []
    for name, keys in RULERS.items():
        sides = [sorted({_setting(result, keys) for result in side}) for side in (old, new)]
        if len({*sides[0], *sides[1]}) > 1:
            before, after = (" and ".join(side) for side in sides)
            brief = max(len(before), len(after)) <= LONGEST_VALUE
            unlike.append(f"{name} ({before} against {after})" if brief else name)
    said = f"the results were analysed with different settings: {', '.join(unlike)}"
    return [f"{said}; a change may come from these and not from the game"] if unlike else []


def _one_sided(own: Sequence[Result], others: Sequence[Result], folder: PathLike) -> list[str]:
    modes = dict.fromkeys(mode for result in own for mode in result.mode_names)
    shared = {mode for result in others for mode in looked_for(result, modes)}
    alone = [f"mode {mode!r}" for mode in modes if mode not in shared]
    checked = [any(result.anomalies is not None for result in side) for side in (own, others)]
    alone += ["anomalies"] * (checked == [True, False])
    return [f"not compared, as only {folder} looked for them: {', '.join(alone)}"] if alone else []
