"""Which frame of a baseline shows each moment of a recording."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from playlens.base.pictures import UNLIKE, layouts, paired_distances
from playlens.base.types import Array
from playlens.detectors.baseline.store import FrameStore

HINDSIGHT = 300  # rows that are seen before the path through an earlier one is settled


class Row(NamedTuple):
    """What it costs to put one moment at each position from `first` on. `first` never falls."""

    first: int
    costs: Array


def cheapest_path(rows: Iterable[Row], pace: int, slip: float, jump: float) -> Array:
    """A position for each row. The path starts and ends anywhere, and never goes back.

    Args:
        pace: The positions that it advances from row to row at no cost.
        slip: The cost of each position more or less than that.
        jump: The most that a step forwards costs, however far.
    """
    path: list[int] = []
    totals: list[Row] = []
    for row in rows:
        reached = _reach(totals[-1], row, pace, slip, jump) if totals else 0
        totals.append(Row(row.first, row.costs + reached))
        if len(totals) == 2 * HINDSIGHT:
            path += _trace_back(totals, pace, slip, jump)[:HINDSIGHT]
            del totals[:HINDSIGHT]
    return np.maximum.accumulate(path + _trace_back(totals, pace, slip, jump))


def _reach(before: Row, row: Row, pace: int, slip: float, jump: float) -> Array:
    """The least total with which each position of `row` can be reached."""
    shift = row.first - before.first
    totals = np.full(shift + len(row.costs), np.inf)
    known = before.costs[: len(totals)]
    totals[: len(known)] = known - known.min()
    best = np.minimum.accumulate(totals) + jump
    ramp = slip * np.arange(len(totals))
    hurried = np.minimum.accumulate(totals - ramp) + ramp
    np.minimum(best[pace:], hurried[:-pace], out=best[pace:])
    for step in range(min(pace, len(totals))):
        held = totals[: len(totals) - step] + slip * (pace - step)
        np.minimum(best[step:], held, out=best[step:])
    return best[shift:]


def _trace_back(totals: list[Row], pace: int, slip: float, jump: float) -> list[int]:
    path = [totals[-1].first + int(totals[-1].costs.argmin())]
    for first, costs in totals[-2::-1]:
        earlier = costs[: path[-1] - first + 1]
        steps = path[-1] - first - np.arange(len(earlier))
        path.append(first + int((earlier + np.minimum(slip * abs(steps - pace), jump)).argmin()))
    return path[::-1]


TICK = 0.1  # seconds between the moments that are compared
KEY_STEP = 0.5  # seconds of the baseline between the moments that every run is compared at
PACE = 6  # positions in the baseline a tick, so that each frame at 60 a second has one
PROBE_STEP, MOST_PROBES = 0.5, 1000  # seconds and moments: the rough path's table is at most 4 MB
MARGIN = 5.0  # seconds on each side of the rough path in which the exact one is sought
CHUNK = 1024  # frames whose layouts are in memory at once
BLOCK = 50  # ticks that share one product of matrices
SAME = 0.01  # a distance that an encoder's noise gives
# Costs are logarithms of distances, so that they suit a still camera as well as a wild one.
SLIP = 2.5  # for each second gained or lost: a tick that fits 30% better is worth holding for
JUMP = 5.0  # for any leap forwards, as over a longer load; two ticks that fit well repay it
REACH = 0.3  # seconds around the path in which a tick may find a better frame
MOTION_TICKS = 4  # over which two recordings' changes are compared
STILL_MOTION = 0.04  # a squared distance; a spinner or an encoder changes a layout by less
NEARER = 0.8  # of the distance to the next frame
OUT_OF_STEP = 0.5  # the share of their changes in which the two differ; 1 for unrelated play


@dataclass(frozen=True)
class Alignment:
    """Each array has one value a tick.

    Attributes:
        times: Seconds in the recording.
        positions: Seconds in the baseline. They never fall.
        frames, baseline_frames: The two frames to compare.
        distances: Between their layouts.
        in_step: The two look alike and also move alike, which a shared backdrop doesn't give.
    """

    times: Array
    positions: Array
    frames: Array
    baseline_frames: Array
    distances: Array
    in_step: Array


def align(recording: FrameStore, baseline: FrameStore) -> Alignment:
    """A rough path through the whole of both, then an exact one beside it."""
    ticks = max(1, math.ceil((recording.end - recording.start) / TICK - 0.01))
    times = recording.start + TICK * np.arange(ticks)
    rows = _exact_rows(recording, baseline, times, *_rough_band(recording, baseline, times))
    step = TICK / PACE
    positions = baseline.start + step * cheapest_path(rows, PACE, SLIP * step, JUMP)
    pairs = [
        _pairs(recording, baseline, times[at : at + BLOCK], positions[at : at + BLOCK])
        for at in range(0, ticks, BLOCK)
    ]
    frames, partners, distances = (np.concatenate(part) for part in zip(*pairs, strict=True))
    in_step = (distances < UNLIKE) & _move_alike(recording, baseline, frames, partners)
    # In a fast turn, a moment between two frames is unlike both, yet less so than they are.
    in_step |= distances < NEARER * _strides(baseline, partners)
    return Alignment(times, positions, frames, partners, distances, in_step)


def _costs(distances: Array) -> Array:
    """Whatever is unlike costs the same, so that the path keeps its pace through it."""
    return np.log(distances.clip(0, UNLIKE) + SAME)


def _distances(ours: Array, baseline: FrameStore, first: int, stop: int) -> Array:
    parts = [
        ours @ layouts(baseline.thumbnails(at, min(at + CHUNK, stop))).T
        for at in range(first, stop, CHUNK)
    ]
    return 1 - np.concatenate(parts, axis=1)


def _rough_band(recording: FrameStore, baseline: FrameStore, times: Array) -> tuple[Array, Array]:
    """The earliest and the latest second of the baseline that each tick may show."""
    longest = max(store.end - store.start for store in (recording, baseline))
    step = max(PROBE_STEP, longest / MOST_PROBES)
    probes = np.arange(recording.start, recording.end, step)
    ours = layouts(recording.thumbnails_of(recording.on_screen(probes)))
    edges = baseline.on_screen(np.arange(baseline.start, baseline.end + step, step))
    # A stretch is as near as its nearest frame, so that fast play matches at any offset.
    table = np.empty((len(probes), len(edges) - 1), np.float32)
    for column, (first, last) in enumerate(zip(edges, edges[1:], strict=False)):  # noqa: RUF007
        table[:, column] = _distances(ours, baseline, first, last + 1).min(axis=1)
    rows = (Row(0, _costs(row) * step / TICK) for row in table)
    path = baseline.start + step * cheapest_path(rows, 1, SLIP * step, JUMP)
    probe = ((times - recording.start) / step).astype(int)
    before, after = (path[(probe + shift).clip(0, len(path) - 1)] for shift in (-1, 2))
    return before - step - MARGIN, after + 2 * step + MARGIN


def _exact_rows(
    recording: FrameStore, baseline: FrameStore, times: Array, earliest: Array, latest: Array
) -> Iterator[Row]:
    step = TICK / PACE
    last = int((baseline.end - baseline.start) / step)
    lows, highs = (
        ((t - baseline.start) / step).astype(int).clip(0, last) for t in (earliest, latest)
    )
    for at in range(0, len(times), BLOCK):
        block = slice(at, at + BLOCK)
        low, high = int(lows[block][0]), int(highs[block][-1])
        shown = baseline.on_screen(baseline.start + step * np.arange(low, high + 1))
        ours = layouts(recording.thumbnails_of(recording.on_screen(times[block])))
        for costs in _costs(_distances(ours, baseline, shown[0], shown[-1] + 1)):
            yield Row(low, costs[shown - shown[0]].astype(float))


def _pairs(
    recording: FrameStore, baseline: FrameStore, times: Array, positions: Array
) -> tuple[Array, Array, Array]:
    """For each tick: one of its frames, the baseline's that is most like it, and their distance."""
    starts = recording.on_screen(times)
    stops = np.maximum(recording.on_screen(times + TICK), starts + 1)
    ours = layouts(recording.thumbnails(starts[0], stops[-1]))
    firsts, lasts = (baseline.on_screen(positions + shift) for shift in (-REACH, TICK + REACH))
    table = _distances(ours, baseline, firsts[0], lasts[-1] + 1)
    rng = np.random.default_rng(starts[0])
    chosen = []
    for time, position, start, stop, first, last in zip(
        times, positions, starts, stops, firsts, lasts, strict=True
    ):
        near = table[start - starts[0] : stop - starts[0], first - firsts[0] : last + 1 - firsts[0]]
        expected = recording.times[start:stop, None] - time + position
        astray = abs(baseline.times[first : last + 1] - expected).clip(max=REACH)
        partners = ((near + SAME / 10) * (1 + astray)).argmin(axis=1)
        distances = near[np.arange(len(near)), partners]
        # Any frame of the tick, or a fault in every other frame could keep out of sight.
        own = rng.integers(len(near))
        # At another rate, some frames fall between two of the baseline's and others on one.
        best = distances.argmin()
        if 2 * distances[best] + SAME < distances[own] < np.median(near[best]):
            own = best
        # The same frame in every run, so that their findings can be compared.
        keys = baseline.on_screen(KEY_STEP * np.round(baseline.times[first + partners] / KEY_STEP))
        own = next(iter(np.flatnonzero(first + partners == keys)), own)
        chosen.append((start + own, first + partners[own], max(0, distances[own])))
    frames, baseline_frames, apart = zip(*chosen, strict=True)
    return np.array(frames), np.array(baseline_frames), np.array(apart)


def _strides(baseline: FrameStore, frames: Array) -> Array:
    """The distance from each frame to the further of those beside it."""
    parts = []
    for at in range(0, len(frames), CHUNK):
        own = frames[at : at + CHUNK]
        here, *beside = (layouts(baseline.thumbnails_of(f)) for f in (own, *baseline.beside(own)))
        parts.append(np.maximum(*(paired_distances(here, other) for other in beside)))
    return np.concatenate(parts)


def _move_alike(
    recording: FrameStore, baseline: FrameStore, frames: Array, partners: Array
) -> Array:
    """Whether the two changed alike, either up to each tick or from it."""
    alike = np.zeros(len(frames), bool)
    lag = min(MOTION_TICKS, len(frames) // 2)
    for at in range(0, len(frames) - lag, CHUNK):
        block = slice(at, at + CHUNK + lag)
        ours = layouts(recording.thumbnails_of(frames[block]))
        theirs = layouts(baseline.thumbnails_of(partners[block]))
        count = len(ours) - lag
        moved = sum(2 * paired_distances(own[lag:], own[:count]) for own in (ours, theirs))
        apart = ours - theirs
        differing = np.square(apart[lag:] - apart[:count]).sum(axis=1)
        agrees = differing < OUT_OF_STEP * (moved + STILL_MOTION)
        alike[at : at + count] |= agrees
        alike[at + lag : at + lag + count] |= agrees
    return alike
