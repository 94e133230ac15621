"""What a night's visits share and the good visits lack, and the reverse, cell by cell."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import uniform_filter1d

from playlens.base.threads import in_parallel
from playlens.base.types import Array
from playlens.places.keyframes import Keyframes
from playlens.places.matching import Match, match, visits


@dataclass(frozen=True)
class PlaceSettings:
    """A contrast is a difference of two distances between cells, in `unit`s."""

    unit: float = 6  # about the distance between two views of one thing
    visits: int = 4  # of each side, that a frame is compared with
    good_witnesses: int = 3  # the good visits that must show a thing for tonight's to lack it
    misfit: float = 0.72  # up to which two frames surely show the same place
    # Up to this they are still compared. A view that is only alike shows the same surfaces, and
    # without such views a fast game has too few.
    loose_misfit: float = 0.85
    level_frames: int = 75  # about 30 s...
    level_share: float = 0.35  # ...with under this much of the usual sure fits are another level
    view_share: float = 0.25  # the quantile of a frame's contrasts that its viewpoint accounts for
    spread: float = 0.6  # the say of a cell's neighbours; a lone cell is a digit or a spark

    lost_gain: float = 1.3  # clean nights lack less than they add, as surprises are added
    like_cells: int = 16  # of each run, that bear a look out: four cells for about 2 s
    witnesses: int = 3  # the runs with the likest cells, of which two must bear it out
    pinned_cells: float = 1  # within which a look stays on the screen, if it moves with the camera
    third_share: float = 0.3  # the say of the third, which may not have come there
    agreement: float = 0.5  # the say of the other side's contrast where it agrees; against, it is 1
    unknown_side: float = -0.1  # its contrast where nothing could be said of it
    least_threshold: float = 0.25
    room: float = 1.1  # times the highest contrast of good runs that were held out as nights
    unrest_slack: float = 0.05  # by which the typical cell's contrast may be over the good runs'...
    unrest_gain: float = 2.5  # ...beyond which the threshold rises so many times as much
    least_light: float = 0.05  # the logarithm by which the whole picture's light or colour differs
    alone: float = 1.35  # times the threshold, where all visits are one recording's
    faint: float = 0.6  # of the threshold, from which a cell belongs to a fault that was found
    reach: float = 2  # times a look's own scatter, within which a cell is one of its kind
    shared_blobs: float = 0.3  # of the patches that a look lies in, if it is another's side
    same_change: float = 0.6  # a cosine
    close_view: float = 1.3  # times the anchor's distance, within which a view is of the same spot


class Contrast(NamedTuple):
    """Of a night's frames. Cells that nothing could be said of are NaN.

    Attributes:
        new: (frames, cells): how much nearer each is to tonight's other visits than to good ones.
        lost: The same, with the sides changed, for the cells of each frame's anchor.
        shown: For each of those, the cell of the frame that lies in its place.
        good: (frames, views): the good keyframes of its place, or -1. The first is its anchor.
        sure: Likewise: whether the two fit together beyond doubt.
        places: (frames, views, cells): where its cells lie in those; -1 if out of view.
        unlike: (frames, cells): the distance to the good visits alone.
        witnessed: (frames,): it was compared with another visit tonight too.
    """

    new: Array
    lost: Array
    shown: Array
    good: Array
    sure: Array
    places: Array
    unlike: Array
    witnessed: Array


def contrast(
    night: Keyframes,
    good: Keyframes,
    settings: PlaceSettings,
    usual_share: float = 0,
    hidden: Array | None = None,
) -> Contrast:
    """
    Args:
        usual_share: Of a good run's frames, that surely show a place which other good runs do.
        hidden: The cells of tonight's frames that were blanked.
    """

    def compared(frame: Array, among: Keyframes, found: Array) -> tuple[Array, Match]:
        """Each visit's distances, (visits, cells), and the frames' matches."""
        done = match(frame, among.vectors(found.ravel()), among.grid)
        done.apart[(found.ravel() < 0) | (done.misfit > settings.loose_misfit)] = np.nan
        return np.fmin.reduce(done.apart.reshape(*found.shape, -1), axis=1), done

    count, cells = len(night), int(np.prod(night.grid))
    in_good = visits(night, good, settings.visits)
    in_night = visits(night, night, settings.visits, others=True)
    new, lost, unlike = np.full((3, count, cells), np.nan, np.float32)
    views, shown = np.full((count, in_good[0].size), -1), np.zeros((count, cells), np.int16)
    places, witnessed = np.full((*views.shape, cells), -1, np.int16), np.zeros(count, bool)
    sure = np.zeros(views.shape, bool)

    def find_new(number: int) -> None:
        theirs, done = compared(frame := night.vectors(number), good, in_good[number])
        if not len(fitting := np.flatnonzero(np.isfinite(done.apart).any(axis=1))):
            return
        sure[number, : len(fitting)] = done.misfit[fitting] <= settings.misfit
        views[number, : len(fitting)] = in_good[number].ravel()[fitting]
        places[number, : len(fitting)] = np.where(np.isnan(done.apart), -1, done.places)[fitting]
        ours, _ = compared(frame, night, in_night[number])
        unlike[number], witnessed[number] = np.fmin.reduce(theirs), np.isfinite(ours).any()
        new[number] = unlike[number] - np.fmin.reduce(ours)
        shown[number] = match(good.vectors(views[number, 0]), frame[None], night.grid).places[0]

    list(in_parallel(find_new, range(count)))
    # Some frames of any level fit those of another, by their HUD and their horizon.
    for run in np.unique(night.runs):
        own = np.flatnonzero(night.runs == run)
        share = uniform_filter1d(sure[own].any(axis=1).astype(float), settings.level_frames)
        foreign = own[share < settings.level_share * usual_share]
        sure[foreign] = False
        views[foreign], witnessed[foreign] = -1, False
        new[foreign] = unlike[foreign] = np.nan

    anchors = np.unique(views[views[:, 0] >= 0, 0])
    in_night = visits(good[anchors], night, settings.visits)
    in_good = visits(good[anchors], good, settings.good_witnesses, others=True)

    def find_lost(number: int) -> None:
        anchor = anchors[number]
        ours, _ = compared(frame := good.vectors(anchor), night, in_night[number])
        theirs, _ = compared(frame, good, in_good[number])
        # There are more good visits, so their nearest would always be nearer than tonight's.
        usual = np.nansum(theirs, axis=0) / np.isfinite(theirs).sum(axis=0).clip(min=1)
        enough = (np.isfinite(ours).sum(axis=0) > 1) & np.isfinite(theirs).any(axis=0)
        lost[views[:, 0] == anchor] = np.where(enough, np.fmin.reduce(ours) - usual, np.nan)

    list(in_parallel(find_lost, range(len(anchors))))
    if hidden is not None:
        new[:, hidden.ravel()] = lost[hidden.ravel()[shown] | hidden.ravel()] = np.nan
    new, lost = (_local(own / settings.unit, night.grid, settings) for own in (new, lost))
    return Contrast(
        new,
        settings.lost_gain * lost,
        shown,
        views,
        sure,
        places,
        unlike / settings.unit,
        witnessed,
    )


def _local(contrasts: Array, grid: tuple[int, int], settings: PlaceSettings) -> Array:
    """Less what two runs share by standing in the same spot, and averaged with the neighbours."""
    for own in contrasts:
        if len(known := np.sort(own[np.isfinite(own)])):
            own -= max(0, known[int(settings.view_share * len(known))])
            around = cv2.blur(np.nan_to_num(own).reshape(grid), (3, 3)).ravel()
            own += settings.spread * (around - own)
    return contrasts


class Look(NamedTuple):
    """Cells, as frame * cells + cell, that look alike and stand out in more than one run."""

    contrast: float
    cells: Array
    runs: Array


MOST_SEEDS = 200


def shared_looks(
    contrasts: Array, seen: Keyframes, seeds: Array, least: float, settings: PlaceSettings
) -> list[Look]:
    """For each seed, the contrast of the cells that are most like it, in the second of three runs.

    A surprise of play has its like in other runs too, but there those don't stand out.
    """
    count, size = settings.like_cells, contrasts.shape[1]
    vectors = np.array([seen.vectors(seed // size)[seed % size] for seed in seeds])
    runs, members, gaps = [], [], []
    for run in np.unique(seen.runs):
        frames = np.flatnonzero(seen.runs == run)
        known = np.isfinite(contrasts[frames]).ravel()
        if known.sum() <= count:
            continue
        cells = (frames[:, None] * size + np.arange(size)).ravel()[known]
        others = seen.vectors(frames).reshape(len(known), -1)[known]
        squares = (others**2).sum(axis=1) - 2 * vectors @ others.T
        nearest = np.argpartition(squares, count, axis=1)[:, :count]
        runs.append(run)
        members.append(cells[nearest])
        gaps.append(np.take_along_axis(squares, nearest, axis=1).mean(axis=1))
    looks = []
    for number in range(len(seeds) * (len(runs) > 1)):
        likest = np.argsort([own[number] for own in gaps])[: settings.witnesses]
        means = np.array([contrasts.flat[members[own][number]].mean() for own in likest])
        if (second := np.sort(means)[-2]) > least:
            height = second - settings.third_share * (second - max(0, means.min()))
            bearing = likest[means >= least]
            cells = np.concatenate([members[own][number] for own in bearing])
            looks.append(
                Look(float(height), cells[contrasts.flat[cells] > least], np.take(runs, bearing))
            )
    return sorted(looks, key=lambda look: -look.contrast)


def seeds_of(contrasts: Array, least: float) -> Array:
    """The cell that stands out most in each frame, of the frames in which any does."""
    known = np.nan_to_num(contrasts, nan=-np.inf)
    frames = np.argsort(-known.max(axis=1), kind="stable")[:MOST_SEEDS]
    seeds = frames * known.shape[1] + known[frames].argmax(axis=1)
    return seeds[known.flat[seeds] > least]
