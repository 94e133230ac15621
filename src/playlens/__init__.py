"""playlens watches gameplay and reports what the player faces and what is abnormal.

The names below are the public API. Modules inside the package may change between releases.
"""

from importlib import import_module
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from playlens.base.errors import PlaylensError
    from playlens.base.types import Region, Span
    from playlens.footage.options import ReadOptions
    from playlens.modes.decider import Example
    from playlens.modes.validation import ModeScore, Scores
    from playlens.perception.loading import Models
    from playlens.pipeline.live import Monitor, Update
    from playlens.pipeline.mode_model import Answer, Classifier
    from playlens.reporting.comparison import Change
    from playlens.results.game_map import Place, Visit
    from playlens.results.history import FaultRecord
    from playlens.results.result import Anomaly, ModeSpan, Result, load_result
    from playlens.results.summary import Group
    from playlens.tasks.adapt import Adaptation, adapt
    from playlens.tasks.analyze import Analyzed, analyze
    from playlens.tasks.classify import Classified, classify
    from playlens.tasks.compare import Comparison, compare
    from playlens.tasks.demo import demo
    from playlens.tasks.evaluate import evaluate
    from playlens.tasks.evaluate_anomalies import AnomalyEvaluation, TrueEvent
    from playlens.tasks.evaluate_modes import Mistake, ModeEvaluation
    from playlens.tasks.export import export
    from playlens.tasks.history import decide, history
    from playlens.tasks.label import Labelling, label
    from playlens.tasks.learn import Learning, learn
    from playlens.tasks.map import GameMap, map
    from playlens.tasks.record import Recording, record
    from playlens.tasks.report import report
    from playlens.tasks.search import Hit, search
    from playlens.tasks.simulate import Run, simulate
    from playlens.tasks.teach import Teaching, teach
    from playlens.tasks.watch import watch

__version__ = version("playlens")

__all__ = [
    "Adaptation", "Analyzed", "Anomaly", "AnomalyEvaluation", "Answer", "Change", "Classified",
    "Classifier", "Comparison", "Example", "FaultRecord", "GameMap", "Group", "Hit", "Labelling",
    "Learning", "Mistake", "ModeEvaluation", "ModeScore", "ModeSpan", "Models", "Monitor", "Place",
    "PlaylensError", "ReadOptions", "Recording", "Region", "Result", "Run", "Scores", "Span",
    "Teaching", "TrueEvent", "Update", "Visit", "adapt", "analyze", "classify", "compare", "decide",
    "demo", "evaluate", "export", "history", "label", "learn", "load_result", "map", "record",
    "report", "search", "simulate", "teach", "watch",
]  # fmt: skip

_HOMES = {
    "base.errors": "PlaylensError",
    "base.types": "Region Span",
    "footage.options": "ReadOptions",
    "modes.decider": "Example",
    "modes.validation": "ModeScore Scores",
    "perception.loading": "Models",
    "pipeline.mode_model": "Answer Classifier",
    "pipeline.live": "Monitor Update",
    "reporting.comparison": "Change",
    "results.game_map": "Place Visit",
    "results.history": "FaultRecord",
    "results.result": "Anomaly ModeSpan Result load_result",
    "results.summary": "Group",
    "tasks.adapt": "Adaptation adapt",
    "tasks.analyze": "Analyzed analyze",
    "tasks.classify": "Classified classify",
    "tasks.compare": "Comparison compare",
    "tasks.demo": "demo",
    "tasks.evaluate": "evaluate",
    "tasks.evaluate_anomalies": "AnomalyEvaluation TrueEvent",
    "tasks.evaluate_modes": "Mistake ModeEvaluation",
    "tasks.export": "export",
    "tasks.history": "decide history",
    "tasks.label": "Labelling label",
    "tasks.learn": "Learning learn",
    "tasks.map": "GameMap map",
    "tasks.record": "Recording record",
    "tasks.report": "report",
    "tasks.search": "Hit search",
    "tasks.simulate": "Run simulate",
    "tasks.teach": "Teaching teach",
    "tasks.watch": "watch",
}


def __getattr__(name: str) -> Any:
    # On first use, so that `import playlens` and `playlens --help` are instant.
    for module, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(f"playlens.{module}"), name)
    raise AttributeError(f"module 'playlens' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
