"""`evaluate`: how well playlens does on the user's own labelled data."""

from typing import Literal, overload

from playlens.base.errors import PlaylensError
from playlens.base.types import PathLike, Paths
from playlens.footage.options import ReadOptions
from playlens.modes.methods import DEFAULT_METHOD
from playlens.perception.loading import Models
from playlens.pipeline.analyser import Analyser, Plan
from playlens.tasks.evaluate_anomalies import AnomalyEvaluation, evaluate_anomalies
from playlens.tasks.evaluate_modes import ModeEvaluation, evaluate_modes


@overload
def evaluate(
    what: Literal["modes"], labelled: Paths, *, modes: PathLike | None = ..., method: str = ...,
    reading: ReadOptions | None = ..., models: Models | None = ..., label_fps: float | None = ...,
) -> ModeEvaluation: ...  # fmt: skip
@overload
def evaluate(
    what: Literal["anomalies"], labelled: Paths, *, normal: PathLike | None = ...,
    checks: bool = ..., sensitivity: float = ..., reading: ReadOptions | None = ...,
) -> AnomalyEvaluation: ...  # fmt: skip
def evaluate(
    what: str,
    labelled: Paths,
    *,
    modes: PathLike | None = None,
    method: str = DEFAULT_METHOD,
    normal: PathLike | None = None,
    checks: bool = False,
    sensitivity: float = 1.0,
    reading: ReadOptions | None = None,
    models: Models | None = None,
    label_fps: float | None = None,
) -> ModeEvaluation | AnomalyEvaluation:
    """Score a method on labelled modes, or a normal model or the checks on labelled anomalies.

    Args:
        what: "modes" takes anything that `teach` does. "anomalies" takes videos that have
            `NAME.csv` (start,end,kind) beside them; a header alone marks a clean one.
    """
    if what not in ("modes", "anomalies") or (what == "anomalies") != bool(normal or checks):
        raise PlaylensError("evaluate either 'modes', or 'anomalies' with --normal or --checks")
    plan = Plan.of(
        modes=modes, no_modes=what == "anomalies", normal=normal, checks=checks, method=method,
        sensitivity=sensitivity, reading=reading, models=models,
    )  # fmt: skip
    if what == "modes":
        return evaluate_modes(labelled, plan, label_fps)
    return evaluate_anomalies(labelled, Analyser(plan))
