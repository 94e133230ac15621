"""Which moments are worth a person's answer."""

import warnings
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from playlens.base.types import Array
from playlens.modes.head import SAME_PICTURE, SAME_SCENE
from playlens.modes.pictures import Pictures, distance_to

MOST_CLUSTERED = 5000  # pictures, three hours' worth; more take minutes and move no centre
SURE = 1.5  # log-odds; an answer that leads by less is wrong often enough to ask about
TWINS = 0.05  # of the pictures' spread; nearer ones are one screen, and one answer does for both
LATEST = 1.0  # seconds after a picture appears at which it is asked about


class Stays(NamedTuple):
    """For each picture.

    Attributes:
        moments: When to ask about it: a little after it first appears, if it stays.
        seconds: For which it is on screen, in all.
        unrest: How fast the scene changes around it, in spreads of the pictures a second.
    """

    moments: Array
    seconds: Array
    unrest: Array


def stays_of(pictures: Pictures, times: Array, rows: Array, end: float) -> Stays:
    """Of one recording, from the time and the picture of each of its samples."""
    lasts, first = np.diff(times, append=end).clip(0.1), np.unique(rows, return_index=True)[1]
    steps = np.linalg.norm(np.diff(pictures.points()[rows], axis=0), axis=1) / lasts[:-1].clip(1)
    unrest = np.maximum(np.append(0, steps), np.append(steps, 0))
    # A sample that was followed later than most was calm in the meantime.
    later = ((lasts - np.quantile(lasts, 0.25)) / 2).clip(0, LATEST)
    return Stays((times + later)[first], np.bincount(rows, lasts), unrest[first])


def covering(pictures: Pictures, seconds: Array, unrest: Array, count: int) -> list[int]:
    """Up to `count` pictures, each typical of one k-means cluster, and calm enough to judge."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    if not len(pictures):
        return []
    rows = np.linspace(0, len(pictures) - 1, min(len(pictures), MOST_CLUSTERED)).astype(int)
    points = pictures[rows].points()
    duplicates = warnings.catch_warnings(action="ignore", category=ConvergenceWarning)
    with duplicates, threadpool_limits(1):  # scikit-learn's own threads are OpenMP's
        clusters = KMeans(min(count, len(rows)), n_init=1, random_state=0)
        clusters.fit(points, sample_weight=seconds[rows])
    offsets = np.linalg.norm(points - clusters.cluster_centers_[clusters.labels_], axis=1)
    offsets += unrest[rows]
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
