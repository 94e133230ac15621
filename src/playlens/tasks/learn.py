"""`learn`: good footage to a normal model."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from playlens.base.devices import load_torch
from playlens.base.errors import PlaylensError, collecting, import_extra
from playlens.base.files import head, locked, prepare_file, sparing
from playlens.base.pictures import thumbnail
from playlens.base.streams import Pacer
from playlens.base.threads import single_threaded
from playlens.base.times import clock
from playlens.base.types import SMALL_PIXELS, PathLike, Paths, as_paths
from playlens.detectors.checks.detector import Checks, episodes_in
from playlens.detectors.normal.detector import Normal, heights_to_excuse
from playlens.detectors.normal.grid import TICK
from playlens.detectors.normal.learning import DefaultLearner
from playlens.detectors.normal.model import NormalModel, is_normal_model, load_normal, save_normal
from playlens.detectors.normal.scorer import Learner
from playlens.detectors.normal.settings import NormalSettings
from playlens.detectors.normal.thresholds import WINDOWS
from playlens.detectors.protocol import Request
from playlens.footage.discovery import find_recordings
from playlens.footage.options import ReadOptions
from playlens.footage.reader import Reader
from playlens.tasks.good_footage import GoodFootage
from playlens.tasks.known import Reviewed, all_reviewed

CONTEXT = max(WINDOWS) * TICK  # seconds on each side, which the longest window covers


def with_dismissals(model: NormalModel, path: Path, failures: list[str]) -> NormalModel:
    for reviewed in all_reviewed(path, lambda review: review.dismissed, failures):
        model = _with_recording(model, reviewed, path)
    return model


def _with_recording(model: NormalModel, reviewed: Reviewed, path: Path) -> NormalModel:
    scoring, checks = Normal(Request(), model), Checks(Request())
    options = scoring.prepare(reviewed.recording, reviewed.reading)
    reader, tone = Reader(reviewed.recording, options), scoring.tone
    for alarm in reviewed.review.dismissed:
        scoring.start(reader)
        checks.start(reader)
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
            for e in episodes_in(checks.finish())
            if e.start < alarm.end and alarm.start < e.end and e.amount > e.limit
        ]
        seen = np.stack(looks or [thumbnail(held.picture(SMALL_PIXELS))])
        dismissals = model.dismissals.plus(
            tone.apply(seen.reshape(len(seen), -1, 3)).reshape(seen.shape) if tone else seen,
            heights_to_excuse(model, signals, alarm.start, alarm.end, scoring.settings),
        )
        allowances = model.allowances.plus_dismissed(excused, scoring.settings)
        model = replace(model, dismissals=dismissals, allowances=allowances)
    return model


DETECTORS = ("default", "vae", "vae-paper")
MOST_TRIES = 1000  # of a search; each takes about a minute
DECAY = 0.15  # seconds: 0.8 a frame at 30 frames a second


@dataclass(frozen=True)
class Learning:
    """`false_alarms_per_hour` is what to expect on fresh footage of the same levels, and
    `false_alarm_interval` its 95% interval from training footage that was held out.

    `search` has the settings of a searched VAE, its `score`, and the `fixed_score` that it beat.
    If an input failed, a model that was already there is kept, and `path` is beside it.
    """

    path: Path
    seconds: float
    false_alarms_per_hour: float
    dismissed: int
    warnings: list[str]
    failures: list[str]
    false_alarm_interval: tuple[float, float] | None = None
    search: dict[str, float] | None = None


def learn(
    recordings: Paths,
    output: PathLike = "game.normal",
    *,
    detector: str = "default",
    extend: PathLike | None = None,
    seed: int = 0,
    decay: float | None = None,
    threshold: str | None = None,
    false_alarms: float | None = None,
    search: int | None = None,
    reading: ReadOptions | None = None,
) -> Learning:
    """Learn what a game normally looks and moves like, from good footage alone.

    Args:
        recordings: Videos, folders of videos or of frames, and reviews saved from a report.
        detector: "default", "vae", or "vae-paper" for the recipe of Soares and Bulitko as printed.
        extend: A normal model to add the footage, or the reviews' dismissed alarms, to.
        decay: For a VAE, the seconds over which frames are averaged.
        threshold: For a VAE, "quantile" or "surrogate".
        false_alarms: The false alarms an hour to set the thresholds for; by default 3.
        search: For "vae", how many networks and settings to try. It needs the `search` extra.
    """
    output, paths = Path(output), as_paths(recordings)
    reviews = [path for path in paths if path.suffix.lower() == ".json"]
    failures: list[str] = []
    warnings: list[str] = []
    if false_alarms is not None and not 0.01 <= false_alarms <= 600:
        raise PlaylensError(f"false alarms is {false_alarms}; give 0.01 to 600 an hour")
    if false_alarms and paths == reviews:
        raise PlaylensError("--false-alarms takes effect with footage; add some, or drop it")
    if search is not None:
        if detector != "vae" or paths == reviews:
            raise PlaylensError("--search takes footage and --detector vae; add them, or drop it")
        if not 2 <= search <= MOST_TRIES:
            raise PlaylensError(f"search is {search}; give 2 to {MOST_TRIES} networks to try")
        import_extra("optuna", "search")
    prepare_file(output, "a normal model", lambda path: is_normal_model(head(path)))
    with (
        locked(output),
        single_threaded(),
    ):  # from before `extend` is read, since that is often the same file
        model = load_normal(Path(extend)) if extend else None
        options = reading or ReadOptions()
        options = Normal(Request(), model).framing(options) if model else options
        if footage := find_recordings([path for path in paths if path not in reviews], failures):
            settings = NormalSettings()
            learner = _learner(
                detector, settings, model, seed, decay, threshold, false_alarms, search
            )
            good = GoodFootage(learner, options, model, seed, settings)
            good.read(footage, failures)
            model, warnings = good.model(detector), good.warnings
        if model is None:
            hint = "nothing to learn from; give good footage, or a model with --extend"
            raise PlaylensError("\n".join(failures) or hint)
        already = len(model.dismissals.allowed)
        for review in reviews:
            with collecting(failures):
                model = with_dismissals(model, review, failures)
        save_normal(model, output := sparing(output, failures, warnings))
    dismissed = len(model.dismissals.allowed) - already
    header = model.header
    return Learning(
        output,
        header.seconds,
        header.false_alarms_per_hour,
        dismissed,
        warnings,
        failures,
        header.false_alarm_interval,
        header.search,
    )


def _learner(
    detector: str,
    settings: NormalSettings,
    earlier: NormalModel | None,
    seed: int,
    decay: float | None,
    threshold: str | None,
    false_alarms: float | None,
    search: int | None,
) -> Learner:
    if detector not in DETECTORS:
        raise PlaylensError(f"unknown detector {detector!r}; give one of {', '.join(DETECTORS)}")
    if not 0 <= seed < 2**31:
        raise PlaylensError(f"seed is {seed}; give a number from 0 to {2**31 - 1}")
    if earlier and {detector, earlier.header.detector} != {"default"}:
        raise PlaylensError("a VAE can't take more footage; learn it again from all the footage")
    if detector == "default":
        if decay is not None or threshold:
            raise PlaylensError("--decay and --threshold are for a VAE; add --detector vae")
        budget = false_alarms or (earlier.header.budget if earlier else None)
        return DefaultLearner(seed, settings, earlier, budget)
    if false_alarms:
        raise PlaylensError("--false-alarms is for the default detector; a VAE has --threshold")
    if threshold not in (None, "quantile", "surrogate"):
        raise PlaylensError(f"unknown threshold {threshold!r}; give quantile or surrogate")
    if decay is not None and not 0 < decay <= 2:
        raise PlaylensError(f"decay is {decay}; give more than 0 and at most 2 seconds")
    load_torch("a VAE")
    from playlens.detectors.vae.detector import VaeLearner

    as_in_paper = detector == "vae-paper"
    threshold = threshold or ("surrogate" if as_in_paper else "quantile")
    return VaeLearner(seed, settings, as_in_paper, decay or DECAY, threshold, search or 0)
