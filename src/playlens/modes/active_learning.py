"""Which moments are worth a person's answer, and the like frames that each answer then labels."""

import warnings
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from playlens.base.types import Array
from playlens.modes.pictures import SAME_GAME, SAME_PICTURE, SAME_SCENE, Pictures, distance_to
from playlens.modes.signs import SAME_PLACE

MOST_CLUSTERED = 5000  # pictures, three hours' worth; more take minutes and move no centre
SURE = 1.5  # log-odds; an answer that leads by less is wrong often enough to ask about
TWINS = 0.05  # of the pictures' spread; nearer ones are one screen, and one answer does for both
LATEST = 1.0  # seconds after a picture appears at which it is asked about

# On two games, 95% or more of the labels that these gave were right.
CLEARLY_NEARER = 0.6  # of the distance to the nearest answer that says otherwise
LONGEST_GAP = 30.0  # seconds between two like answers; in more, something else may have happened
ITSELF = 1e-3  # of the pictures' spread; a frame this near is the answered one
FRAMES_AN_ANSWER = 12  # so that a long, dull stretch doesn't drown the rest


class ScreenTimes(NamedTuple):
    """For each picture.

    Attributes:
        moments: When to ask about it: a little after it first appears, if it stays.
        seconds: For which it is on screen, in all.
        change_rates: How fast the scene changes around it, in spreads of the pictures a second.
    """

    moments: Array
    seconds: Array
    change_rates: Array


def screen_times(pictures: Pictures, times: Array, rows: Array, end: float) -> ScreenTimes:
    """Of one recording, from the time and the picture of each of its samples."""
    lasts, first = np.diff(times, append=end).clip(0.1), np.unique(rows, return_index=True)[1]
    steps = np.linalg.norm(np.diff(pictures.points()[rows], axis=0), axis=1) / lasts[:-1].clip(1)
    change_rates = np.maximum(np.append(0, steps), np.append(steps, 0))
    # A sample that was followed later than most was calm in the meantime.
    later = ((lasts - np.quantile(lasts, 0.25)) / 2).clip(0, LATEST)
    return ScreenTimes((times + later)[first], np.bincount(rows, lasts), change_rates[first])


def representatives(
    pictures: Pictures, seconds: Array, change_rates: Array, count: int, seed: int = 0
) -> list[int]:
    """Up to `count` pictures, each typical of one k-means cluster, and calm enough to judge."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    if not len(pictures) or not count:
        return []
    rows = np.linspace(0, len(pictures) - 1, min(len(pictures), MOST_CLUSTERED)).astype(int)
    points = pictures[rows].points()
    duplicates = warnings.catch_warnings(action="ignore", category=ConvergenceWarning)
    with duplicates, threadpool_limits(1):  # scikit-learn's own threads are OpenMP's
        clusters = KMeans(min(count, len(rows)), n_init=1, random_state=seed)
        clusters.fit(points, sample_weight=seconds[rows])
    offsets = np.linalg.norm(points - clusters.cluster_centers_[clusters.labels_], axis=1)
    offsets += change_rates[rows]
    chosen: list[int] = []
    for cluster in np.unique(clusters.labels_):
        row = int(np.where(clusters.labels_ == cluster, offsets, np.inf).argmin())
        if (np.linalg.norm(points[chosen] - points[row], axis=1) > TWINS).all():
            chosen.append(row)
    return sorted(rows[chosen].tolist())


def doubtful_or_new(vectors: Array, margins: Array, taught: Array) -> Array:
    """`taught` are the vectors that a person labelled, which are never asked about again."""
    distance = distance_to(taught, vectors)
    doubtful = np.abs(margins).min(axis=1) < SURE
    return np.asarray((doubtful & (distance > SAME_PICTURE[0] / 2)) | (distance > SAME_SCENE[1]))


def untaught_screens(vectors: Array, margins: Array, taught: Array) -> Array:
    """Those that got no mode, though no taught picture is like them."""
    return np.asarray((margins.max(axis=1) < 0) & (distance_to(taught, vectors) > SAME_SCENE[1]))


def contrasts(sketches: Array, margins: Array, known: Array, holds: Array, count: int) -> list[int]:
    """For places that are known in one mode alone, the picture there that is least of that mode.

    Args:
        known, holds: The sketches of the answers, and their modes, (answers, modes).
    """
    from sklearn.metrics import euclidean_distances

    reach = SAME_PLACE * np.linalg.norm(known, axis=1)[:, None]
    together = euclidean_distances(known, known) < reach
    there = euclidean_distances(known, sketches) < reach
    found: dict[int, float] = {}
    for answer in np.flatnonzero(holds.any(axis=1) & there.any(axis=1)):
        if (holds[together[answer]] == holds[answer]).all():
            belief = np.where(there[answer], margins[:, holds[answer]].min(axis=1), np.inf)
            if belief.min() < SURE:
                found[int(belief.argmin())] = belief.min()
    return sorted(found, key=found.__getitem__)[:count]


def stretches_of(labels: Array, clock: Array) -> Array:
    """Answers in a row that agree are one stretch. `clock` is in order; see `propagate`."""
    begins = (np.diff(labels, prepend=-1) != 0) | (np.diff(clock, prepend=-np.inf) > LONGEST_GAP)
    return np.asarray(np.cumsum(begins))


def propagate(
    answers: Pictures, labels: Array, answer_clock: Array, frames: Pictures, frame_clock: Array
) -> list[tuple[int, int]]:
    """Pairs of a frame and the answer that it takes its label from.

    Args:
        labels: A number for each answer's modes.
        answer_clock, frame_clock: Seconds, with the recordings laid far apart on one line.
    """
    from sklearn.metrics import euclidean_distances

    points = Pictures.joined([answers, frames]).points()
    distances = euclidean_distances(points[len(answers) :], points[: len(answers)])
    owners, nearest = distances.argmin(axis=1), distances.min(axis=1)
    nearest_other = np.where(labels != labels[owners, None], distances, np.inf).min(axis=1)
    stretches = stretches_of(labels, answer_clock)
    after = np.searchsorted(answer_clock, frame_clock)
    inside = (after > 0) & (after < len(answers))
    before, after = (after - 1).clip(0), after.clip(max=len(answers) - 1)
    between = inside & (stretches[before] == stretches[after]) & (labels[after] == labels[owners])
    unlike = 1 - (frames.vectors * answers.vectors[owners]).sum(axis=1)
    # With no answer to the contrary, being the nearest proves nothing.
    clear = np.isfinite(nearest_other) & (nearest < CLEARLY_NEARER * nearest_other)
    taken = (clear | between) & (unlike < SAME_GAME) & (nearest > ITSELF)
    # One between two answers belongs to their stretch, and is held out with it.
    owners = np.where(between, before, owners)
    pairs = []
    for answer in range(len(answers)):
        own = np.flatnonzero(taken & (owners == answer))
        picks = np.linspace(0, len(own) - 1, min(len(own), FRAMES_AN_ANSWER)).astype(int)
        pairs += [(int(frame), answer) for frame in own[picks]]
    return pairs
