"""The rows of the table. Each gives a score for every test moment; above zero is abnormal."""

import numpy as np
from sklearn.covariance import EmpiricalCovariance

from benchmarks.alife.data import CLIP_STEPS, Runs
from playlens.alife.picture import FPS, draw
from playlens.anomalies import vae_network
from playlens.anomalies.events import find_events
from playlens.anomalies.learning import DefaultLearner
from playlens.base.types import Array

Scores = dict[str, list[float]]

POLLUTION = 0.01
COLOUR_QUANTILE = 0.95
CONTEXT_STEPS = 45  # on each side of a moment: what the default detector's longest window spans


def tests(sets: dict[str, Array]) -> dict[str, Array]:
    return {n: own for n, own in sets.items() if n.startswith(("test", "matched")) and len(own)}


def _training(images: dict[str, Array], polluted: bool) -> Array:
    count = round(POLLUTION * len(images["train L"])) if polluted else 0
    return np.concatenate([images["train L"][count:], images["train F"][:count]])


def paper_vae(images: dict[str, Array], polluted: bool, seed: int) -> Scores:
    training, rng = _training(images, polluted), np.random.default_rng(seed)
    network, _ = vae_network.train(training, images["validation L"], vae_network.PAPER, seed)
    limit, _ = vae_network.surrogate_threshold(network, training, images["threshold L"], rng)
    return {name: (network.errors(own) - limit).tolist() for name, own in tests(images).items()}


def mean_colour(images: dict[str, Array], polluted: bool, seed: int) -> Scores:
    model = EmpiricalCovariance().fit(_training(images, polluted).mean(axis=(1, 2)))
    distances = {
        name: model.mahalanobis(own.mean(axis=(1, 2))) for name, own in images.items() if len(own)
    }
    limit = np.quantile(distances["threshold L"], COLOUR_QUANTILE)
    return {name: (own - limit).tolist() for name, own in tests(distances).items()}


def default_detector(runs: Runs, sets: dict[str, Array], polluted: bool, seed: int) -> Scores:
    """As `learn` and `analyze` run it, at sensitivity 1, on frames that skip the video codec."""
    learner = DefaultLearner(seed)
    clips = [scenes for _, scenes in runs.scenes(sets["clips L"], 0, CLIP_STEPS - 1)]
    if polluted:
        steps = round(POLLUTION * CLIP_STEPS * len(clips))
        clips[len(clips) // 2 : 0] = [own for _, own in runs.scenes(sets["clips F"], 0, steps - 1)]
    for number, scenes in enumerate(clips):
        learner.add(str(number), ((step / FPS, draw(s)) for step, s in enumerate(scenes)), FPS)
    detector = learner.finish().detector
    moments = tests(sets)
    scores = np.zeros(sum(map(len, moments.values())))
    middle = CONTEXT_STEPS * 10 // FPS
    for index, scenes in runs.scenes(
        np.concatenate(list(moments.values())), CONTEXT_STEPS, CONTEXT_STEPS
    ):
        sensor = detector.sensor(FPS)
        for step, scene in enumerate(scenes):
            sensor.push(step / FPS, draw(scene), False)
        values = np.concatenate([values for values, _ in sensor.read(final=True)])
        events, curve = find_events(values, None, detector.thresholds, detector.signals)
        reported = any(event.first <= middle < event.last for event in events)
        scores[index] = curve[min(middle, len(curve) - 1)] - (0 if reported else 1)
    parts = np.split(scores, np.cumsum([len(own) for own in moments.values()]))
    return {name: part.tolist() for name, part in zip(moments, parts, strict=False)}
