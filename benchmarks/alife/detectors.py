"""The rows of the table. Each gives a score for every test moment; above zero is abnormal."""

import io
from collections.abc import Iterator, Sequence

import av
import numpy as np
from sklearn.covariance import EmpiricalCovariance
from sklearn.ensemble import ExtraTreesClassifier

from benchmarks.alife.data import CLIP_STEPS, Runs
from playlens.alife.picture import FPS, draw
from playlens.base.types import Array, Picture
from playlens.detectors.normal.events import find_events
from playlens.detectors.normal.grid import TICK
from playlens.detectors.normal.learning import DefaultLearner
from playlens.detectors.normal.scorer import Learned
from playlens.detectors.normal.settings import NormalSettings
from playlens.detectors.vae import network as vae_network
from playlens.detectors.vae.detector import QUANTILE
from playlens.detectors.vae.search import best_network
from playlens.tasks.simulate import world_writer

Scores = dict[str, list[float]]

POLLUTION = 0.01
COLOUR_QUANTILE = 0.95
CONTEXT_STEPS = 99  # on each side of a moment: enough for the default detector's longest window


def tests(sets: dict[str, Array]) -> dict[str, Array]:
    return {name: own for name, own in sets.items() if name.startswith("test") and len(own)}


def _training(images: dict[str, Array], polluted: bool) -> Array:
    count = round(POLLUTION * len(images["train L"])) if polluted else 0
    return np.concatenate([images["train L"][count:], images["train F"][:count]])


def _over(limit: float, network: vae_network.Network, images: dict[str, Array]) -> Scores:
    return {name: (network.errors(own) - limit).tolist() for name, own in tests(images).items()}


def paper_vae(images: dict[str, Array], polluted: bool, seed: int) -> dict[str, Scores]:
    """With the threshold that the surrogates choose, and with the first of its candidates."""
    training, rng = _training(images, polluted), np.random.default_rng(seed)
    network, rule = vae_network.train(training, images["validation L"], vae_network.PAPER, seed)
    limit, accuracy = vae_network.surrogate_threshold(network, training, images["threshold L"], rng)
    first, third = np.quantile(network.errors(training), (0.25, 0.75))
    number = 2 * (limit - third) / (third - first)
    print(f"vae-paper stopped by {rule}; candidate {number:.0f} tells {accuracy:.1%} of surrogates")
    return {
        "vae-paper": _over(limit, network, images),
        "vae-paper at Q3": _over(third, network, images),
    }


def working_vae(images: dict[str, Array], seed: int, tries: int) -> Scores:
    """As `learn --detector vae` trains it, with `--search` if there are any tries."""
    parts = images["train L"], images["validation L"]
    if tries:
        network, found = best_network(*parts, tries, seed)
        print("the search found", found)
    else:
        network, _ = vae_network.train(*parts, vae_network.WORKING, seed)
    held_out = np.concatenate([images["validation L"], images["threshold L"]])
    return _over(np.quantile(network.errors(held_out), QUANTILE), network, images)


def supervised_motion(motions: dict[str, Array]) -> Scores:
    """It is taught all three classes, to show what a test allows."""
    taught = [motions[f"train {state}"] for state in "LFR"]
    model = ExtraTreesClassifier(class_weight="balanced", min_samples_leaf=3, random_state=0)
    model.fit(np.concatenate(taught), np.repeat(range(3), [len(own) for own in taught]))
    return {n: (0.5 - model.predict_proba(own)[:, 0]).tolist() for n, own in tests(motions).items()}


def mean_colour(images: dict[str, Array]) -> Scores:
    model = EmpiricalCovariance().fit(images["train L"].mean(axis=(1, 2)))
    distances = {
        name: model.mahalanobis(own.mean(axis=(1, 2))) for name, own in images.items() if len(own)
    }
    limit = np.quantile(distances["threshold L"], COLOUR_QUANTILE)
    return {name: (own - limit).tolist() for name, own in tests(distances).items()}


def default_detector(
    runs: Runs, sets: dict[str, Array], pollutions: Sequence[bool], seed: int, rabbits_only: bool
) -> list[Scores]:
    """As `learn` and `analyze` run it, at sensitivity 1, on video as `simulate` writes it.

    There are scores for each of `pollutions`, whose detectors share the costly observing.
    """
    detectors = [_learn(runs, sets, polluted, seed, rabbits_only) for polluted in pollutions]
    moments = {name: own[: runs.size.watched_moments] for name, own in tests(sets).items()}
    everything = np.concatenate(list(moments.values()))
    scores = np.zeros((len(detectors), len(everything)))
    for indices, steps, scenes in runs.stretches(everything, CONTEXT_STEPS, rabbits_only):
        extractor = detectors[0].scorer.extractor(FPS)
        seen = [tick for frame in _frames(scenes) for tick in extractor.push(*frame)]
        ticks = [*seen, *extractor.finish()]
        when = np.minimum(steps // round(FPS * TICK), len(ticks) - 1)
        for own, detector in zip(scores, detectors, strict=True):
            values, _ = detector.scorer.score(ticks)
            events, curve = find_events(
                values, None, detector.thresholds, detector.scorer.signals, NormalSettings()
            )
            reported = [any(e.first <= tick < e.last for e in events) for tick in when]
            own[indices] = curve[when] - np.logical_not(reported)
    edges = np.cumsum([len(own) for own in moments.values()])
    return [
        {name: part.tolist() for name, part in zip(moments, np.split(own, edges), strict=False)}
        for own in scores
    ]


def _learn(
    runs: Runs, sets: dict[str, Array], polluted: bool, seed: int, rabbits_only: bool
) -> Learned:
    def clips(name: str, steps: int) -> list[Array]:
        return [scenes for _, scenes in runs.scenes(sets[name], 0, steps - 1, rabbits_only)]

    learner, training = DefaultLearner(seed, NormalSettings()), clips("clips L", CLIP_STEPS)
    if polluted:
        [followers] = clips("clips F", round(POLLUTION * CLIP_STEPS * len(training)))
        training.insert(len(training) // 2, followers)
    for number, scenes in enumerate(training):
        learner.add(str(number), _frames(scenes), FPS)
    return learner.finish()


def _frames(scenes: Array) -> Iterator[tuple[float, Picture]]:
    writer = world_writer()
    for step, scene in enumerate(scenes):
        writer.write(step / FPS, draw(scene))
    with av.open(io.BytesIO(writer.finish())) as video:
        for step, frame in enumerate(video.decode(video=0)):
            yield step / FPS, frame.to_ndarray(format="rgb24")
