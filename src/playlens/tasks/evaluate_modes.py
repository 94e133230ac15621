"""A method's answers against labelled modes, beside the AEGIM paper's two baselines."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from playlens.base.errors import PlaylensError, collecting
from playlens.base.times import clock
from playlens.base.types import Array, Paths
from playlens.labels.timelines import FrameRates, LabelledVideo
from playlens.modes import rules
from playlens.modes.modeset import load_modes, split_modes
from playlens.modes.segments import STEP, probability
from playlens.modes.teaching import modes_at
from playlens.modes.validation import Scores, score_answers
from playlens.pipeline.analyser import Analyser, Plan
from playlens.pipeline.mode_model import Encoding, ModeModel
from playlens.pipeline.mode_stage import encodings_of
from playlens.tasks.classify import encode_items
from playlens.tasks.examples import reading_for
from playlens.tasks.teach import gather_labelled

MISTAKES = 10  # to list


@dataclass(frozen=True)
class Mistake:
    source: str
    text: str
    labelled: list[str]
    answered: list[str]


@dataclass(frozen=True)
class ModeEvaluation:
    """A video counts as one item every 0.1 s of labelled time. `mistakes` are the surest first."""

    method: str
    items: int
    scores: Scores
    baselines: dict[str, Scores]
    mistakes: list[Mistake]
    warnings: list[str]
    failures: list[str]


@dataclass(frozen=True)
class _Case:
    source: str
    encoding: Encoding
    labelled: list[str]
    scores: Array  # for each mode; it holds above 0.5


def evaluate_modes(labelled: Paths, plan: Plan, label_fps: float | None) -> ModeEvaluation:
    mode_model = ModeModel(load_modes(plan.modes), plan.method, plan.models)
    names, failures = mode_model.modes, list[str]()
    data = gather_labelled(
        labelled, mode_model.mode_set, FrameRates(plan.reading.fps, label_fps), failures
    )
    items, encodings = encode_items(mode_model, data.items, failures)
    cases = [
        _Case(item.source, encoding, split_modes(item.modes), scores)
        for item, encoding, scores in zip(
            items, encodings, probability(mode_model.margins(encodings)), strict=True
        )
    ]
    if data.videos:  # texts alone must not fetch the image model
        analyser = cache(lambda reading: Analyser(replace(plan, reading=reading)))
        analyser(plan.reading)  # a model that is missing is said once
        for video in data.videos:
            with collecting(failures):
                cases += _video_cases(
                    video, analyser(reading_for(video, plan.reading)), data.warnings
                )
    if not cases:
        raise PlaylensError("\n".join(failures) or "the labels hold no examples; add some rows")
    if unknown := sorted({name for case in cases for name in case.labelled} - set(names)):
        data.warnings.append(f"labels not in the mode set are not scored: {', '.join(unknown)}")
    truth = np.array([[name in case.labelled for name in names] for case in cases])
    scores = np.array([case.scores for case in cases])
    baselines = {
        "keywords": _keyword_margins(mode_model, [case.encoding for case in cases]) > 0,
        "constant": np.tile(rules.constant(names) > 0, (len(cases), 1)),
    }
    mistakes: dict[object, Mistake] = {}
    for index in np.argsort(-np.abs(scores - truth).max(axis=1), kind="stable"):
        case, said = cases[index], scores[index] > 0.5
        if len(mistakes) < MISTAKES and (said != truth[index]).any():
            answered = [name for name, holds in zip(names, said, strict=True) if holds]
            text = case.encoding.given or case.encoding.read
            # The moments around one sampled frame share its encoding, and are one mistake.
            mistakes.setdefault(
                id(case.encoding), Mistake(case.source, text, case.labelled, answered)
            )
    return ModeEvaluation(
        str(mode_model.method),
        len(cases),
        score_answers(truth, scores > 0.5, names),
        {name: score_answers(truth, answers, names) for name, answers in baselines.items()},
        list(mistakes.values()),
        data.warnings,
        failures,
    )


def _video_cases(video: LabelledVideo, analyser: Analyser, warnings: list[str]) -> list[_Case]:
    analysis = analyser.run(video.path, analyser.settings(video.path))
    result, seen = analysis.result, analysis.arrays["modes"]
    warnings += [f"{video.path}: {warning}" for warning in result.warnings]
    times = np.arange(result.start + STEP / 2, result.duration, STEP)
    scores = np.zeros((len(times), len(result.mode_names)))
    for span in result.modes:
        during = (times >= span.start) & (times < span.end)
        scores[during, result.mode_names.index(span.mode)] = max(span.score, 0.501)
    encodings = encodings_of(seen)
    rows = seen["rows"][np.maximum(np.searchsorted(seen["times"], times) - 1, 0)]
    return [
        _Case(f"{video.path} at {clock(time)}", encodings[row], labelled, own)
        for time, row, own in zip(times.tolist(), rows, scores, strict=True)
        if (labelled := modes_at(video.spans, time)) is not None
    ]


def _keyword_margins(mode_model: ModeModel, encodings: list[Encoding]) -> Array:
    """A picture that no route put into words is given its tags."""
    texts = [encoding.text for encoding in encodings]
    for index, encoding in enumerate(encodings):
        if encoding.vector is not None and not texts[index]:
            texts[index] = mode_model.tagger.tags(encoding.vector[None].astype(np.float32))[0]
    return mode_model.keyword_margins(texts)
