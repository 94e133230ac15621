"""A recording's sampled pictures, for `label` to choose from and `teach` to spread answers over."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from playlens.base.types import Array
from playlens.footage.contents import content_digest
from playlens.footage.reader import Reader
from playlens.modes.pictures import Pictures
from playlens.pipeline.analyser import Analyser, Plan
from playlens.pipeline.core import read_through
from playlens.pipeline.mode_model import pictures_of
from playlens.pipeline.mode_stage import encodings_of

# Seconds. Within these, `analyze` would take too few samples to choose from. Other recordings are
# sampled as it samples them, so that the two share their cache.
SHORT_RECORDING = 16, 240
SHORT_RATE = 1.0  # samples a second


@dataclass(frozen=True)
class SampledRecording:
    """`sample_times` and `sample_rows` say when each of `pictures` was on screen."""

    reader: Reader
    pictures: Pictures
    sample_times: Array
    sample_rows: Array
    cuts: Array  # the seconds at which shots begin
    end: float
    warnings: list[str]

    @property
    def path(self) -> Path:
        return self.reader.path

    @property
    def times(self) -> Array:
        """When each picture was first seen."""
        return self.sample_times[np.unique(self.sample_rows, return_index=True)[1]]


def sample_recording(
    path: Path, plan: Plan, closely: bool, whole_frames: bool = True
) -> SampledRecording:
    reader = Reader(path, plan.reading)
    is_short = SHORT_RECORDING[0] < (reader.expected_seconds or 0) < SHORT_RECORDING[1]
    rate = SHORT_RATE if closely and is_short else None
    # Without modes, so that no vector is an estimate.
    untaught = replace(plan, modes=None, sample_rate=rate, whole_frames=whole_frames, teaching=True)
    stages = [own for own in Analyser(untaught).stages if own.name == "modes"]
    coverage, arrays = read_through(path, content_digest(path), plan.reading, stages)
    seen = arrays["modes"]
    return SampledRecording(
        reader,
        pictures_of(encodings_of(seen)),
        seen["times"],
        seen["rows"],
        seen["times"][seen["cuts"]],
        coverage.duration,
        [f"{path}: {damage}" for damage in coverage.damage],
    )
