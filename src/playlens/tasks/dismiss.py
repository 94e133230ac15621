"""Adding a review's dismissed alarms to a normal model."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from playlens.anomalies.alarms.thresholds import WINDOWS
from playlens.anomalies.checks.episodes import CHECKS
from playlens.anomalies.grid import TICK
from playlens.anomalies.normal.detection import heights_to_excuse
from playlens.anomalies.normal.model import NormalModel
from playlens.base.errors import PlaylensError
from playlens.base.pictures import thumbnail
from playlens.base.streams import Pacer
from playlens.base.times import clock
from playlens.base.types import SMALL_PIXELS
from playlens.footage.reader import Reader
from playlens.pipeline.registration import register
from playlens.pipeline.stages import CheckStage, SignalStage
from playlens.tasks.reviews import Reviewed, all_reviewed

CONTEXT = max(WINDOWS) * TICK  # seconds on each side, which the longest window reaches


def with_dismissals(model: NormalModel, path: Path, failures: list[str]) -> NormalModel:
    for reviewed in all_reviewed(path, lambda review: review.dismissed, failures):
        model = _with_recording(model, reviewed, path)
    return model


def _with_recording(model: NormalModel, reviewed: Reviewed, path: Path) -> NormalModel:
    fit = register(reviewed.recording, reviewed.reading, model)
    reader = Reader(reviewed.recording, options := fit.options)
    for alarm in reviewed.review.dismissed:
        scoring, checks = SignalStage(model, reader, fit.tone), CheckStage(reader)
        looks, pacer, held = [], Pacer(1 / TICK), None
        for held in reader.between(max(options.start, alarm.start - CONTEXT), alarm.end + CONTEXT):
            scoring.push(held)
            checks.push(held)
            if alarm.start <= held.time <= alarm.end and pacer.admits(held.time):
                looks.append(thumbnail(held.picture(SMALL_PIXELS)))
        if not (held and (signals := scoring.finish())):
            raise PlaylensError(
                f"{path}: {reader.path} ends before {clock(alarm.start)}; is it the same file?"
            )
        excused = [
            e
            for e in checks.episodes()
            if e.start < alarm.end and alarm.start < e.end and e.amount > CHECKS[e.kind].limit
        ]
        seen = np.stack(looks or [thumbnail(held.picture(SMALL_PIXELS))])
        dismissals = model.dismissals.plus(
            fit.tone.apply(seen.reshape(len(seen), -1, 3)).reshape(seen.shape)
            if fit.tone
            else seen,
            heights_to_excuse(model, signals, alarm.start, alarm.end),
        )
        allowances = model.allowances.plus_dismissed(excused)
        model = replace(model, dismissals=dismissals, allowances=allowances)
    return model
