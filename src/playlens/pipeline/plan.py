"""What to look for, and with what."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from playlens.base.errors import PlaylensError
from playlens.base.types import PathLike, Paths, as_paths
from playlens.footage.options import ReadOptions
from playlens.modes.methods import DEFAULT_METHOD
from playlens.perception.loading import Models
from playlens.pipeline.baseline_names import Match, match_baselines


@dataclass(frozen=True)
class Plan:
    """What to do with each recording. It is small, and travels to other processes."""

    modes: Path | None = None
    no_modes: bool = False
    normal: Path | None = None
    checks: bool = False
    other_capture: bool = False
    method: str = DEFAULT_METHOD
    sensitivity: float = 1.0
    sample_rate: float | None = None
    reading: ReadOptions = field(default_factory=ReadOptions)
    models: Models = field(default_factory=Models)
    baselines: tuple[Path, ...] = ()  # as given: recordings, or folders of them
    matches: tuple[Match, ...] = ()
    whole_frames: bool = False  # untaught modes too see the panels around the play area

    def __post_init__(self) -> None:
        if self.no_modes and self.modes:
            raise PlaylensError("--modes and --no-modes contradict each other; give one")
        if self.no_modes and not self.finds_anomalies:
            raise PlaylensError(
                "--no-modes leaves nothing to do; add --normal, --baseline or --checks, or drop it"
            )
        if self.sample_rate is not None and not 0.01 <= self.sample_rate <= 10:
            raise PlaylensError(f"sample rate is {self.sample_rate}; give 0.01 to 10 a second")
        if not 0.1 <= self.sensitivity <= 10:
            raise PlaylensError(
                f"sensitivity is {self.sensitivity}; give 0.1 to 10, where 1 is the default"
            )

    @property
    def finds_anomalies(self) -> bool:
        return bool(self.normal or self.checks or self.baselines)

    def matched_with(self, recordings: Iterable[Path], screenshots: bool) -> "Plan":
        """With the baselines of each of the run's recordings."""
        if not self.baselines:
            return self
        return replace(self, matches=match_baselines(recordings, self.baselines, screenshots))

    def match_of(self, recording: Path) -> Match:
        return next((own for own in self.matches if own.recording == recording), Match(recording))

    @staticmethod
    def of(
        *,
        modes: PathLike | None = None,
        normal: PathLike | None = None,
        reading: ReadOptions | None = None,
        models: Models | None = None,
        baseline: Paths | None = None,
        **rest: Any,
    ) -> "Plan":
        """With absolute paths, since a worker may have another working directory."""
        baselines = tuple(
            path.absolute() for path in as_paths(() if baseline is None else baseline)
        )
        usual_method = rest.get("method", DEFAULT_METHOD) == DEFAULT_METHOD
        if baselines and usual_method and not modes and rest.get("sample_rate") is None:
            rest["no_modes"] = True  # a comparison needs no model, so none is downloaded unasked
        return Plan(
            baselines=baselines,
            modes=Path(modes).absolute() if modes else None,
            normal=Path(normal).absolute() if normal else None,
            reading=reading or ReadOptions(),
            models=(models or Models()).absolute(),
            **rest,
        )
