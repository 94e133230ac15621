"""What alignment would otherwise smooth over: hangs, leaps, another pace, and loose ends."""

import numpy as np
from scipy.ndimage import binary_dilation, maximum_filter1d, median_filter

from playlens.base.pictures import UNLIKE
from playlens.base.times import clock
from playlens.base.types import Array, merged_runs, runs
from playlens.detectors.baseline.alignment import TICK
from playlens.detectors.baseline.pair import Pair
from playlens.detectors.baseline.store import FrameStore, play_seconds
from playlens.detectors.protocol import Finding

NEW_PICTURE = 0.25  # of the largest step nearby; a repeated frame differs by its encoder's noise


def _longest_drop(pair: Pair) -> float:
    steps = (
        np.median(np.diff(own.times, append=own.end)) for own in (pair.recording, pair.baseline)
    )
    return max(pair.settings.longest_drop, pair.settings.dropped_frames * float(max(steps)))


def _shared(pair: Pair) -> tuple[Array, Array, Array]:
    """Times, positions in the baseline, and whether that waits there."""
    ticks = slice(pair.shared.start, pair.shared.stop)
    return pair.alignment.times[ticks], pair.alignment.positions[ticks], pair.waiting[ticks]


def _held(pair: Pair) -> Array:
    """For each step from one shared tick to the next: whether it is part of a stall."""
    _, positions, waiting = _shared(pair)
    span, held = int(_longest_drop(pair) / TICK), np.zeros(len(positions) - 1, bool)
    for first in np.flatnonzero(positions[span:] - positions[:-span] < 0.7 * TICK):
        held[first : first + span] |= not waiting[first + 1 : first + span + 1].any()
    return held


def hangs_and_leaps(pair: Pair) -> list[Finding]:
    (times, positions, _), limit = _shared(pair), _longest_drop(pair)
    held, found = _held(pair), _long_waits(pair)
    for first, stop in runs(held):
        if (seconds := (stop - first) * TICK) > limit:
            reason = f"play stops for {seconds:.1f} s where the baseline goes on"
            found.append(_finding(times[first], times[stop], seconds / limit, "frozen", reason))
    catching_up = binary_dilation(held, iterations=2) if held.any() else held
    for tick in np.flatnonzero((np.diff(positions) > limit) & ~catching_up):
        left, landed = positions[tick : tick + 2]
        if (lost := play_seconds(pair.waits, left, landed) - TICK) > limit:
            reason = f"the baseline's {clock(left)} to {clock(landed)} is left out"
            found.append(_finding(times[tick], times[tick + 1], lost / limit, "skipped", reason))
    return found


def _long_waits(pair: Pair) -> list[Finding]:
    times, found = pair.alignment.times, []
    numbers = np.where(pair.alignment.distances < UNLIKE, pair.wait_numbers, -1)
    counts = np.bincount(numbers[numbers >= 0], minlength=len(pair.waits))
    for number in np.flatnonzero(counts * TICK > pair.settings.wait_slack):
        seconds, theirs = counts[number] * TICK, pair.waits[number].end - pair.waits[number].start
        if seconds > (allowed := pair.settings.longer_wait * theirs + pair.settings.wait_slack):
            during = times[numbers == number]
            reason = f"it waits for {seconds:.1f} s where the baseline waits for {theirs:.1f} s"
            found.append(
                _finding(during[0], during[-1] + TICK, seconds / allowed, "frozen", reason)
            )
    return found


def other_pace(pair: Pair) -> list[Finding]:
    """From the steps between moments of play, leaving out stalls, leaps and loading screens."""
    times, positions, waiting = _shared(pair)
    ticks = slice(pair.shared.start, pair.shared.stop)
    begins_wait = np.diff(pair.wait_numbers[ticks], prepend=pair.wait_numbers[ticks][0]) != 0
    moments = np.flatnonzero((~waiting | begins_wait) & pair.alignment.in_step[ticks])
    ours, theirs = np.diff(times[moments]), np.diff(positions[moments])
    plain = (ours < 1.5 * TICK) & (theirs < _longest_drop(pair)) & ~_held(pair)[moments[:-1]]
    by_turns = waiting.mean() > 0.5 > np.sum(plain) / max(len(plain), 1)  # its waits are its play
    kept = np.ones_like(plain) if by_turns else plain
    if kept.sum() < pair.settings.pace_ticks / 2:
        return []
    ours, theirs, starts = ours[kept], theirs[kept], times[moments[:-1]][kept]
    window = np.ones(min(pair.settings.pace_ticks, len(ours) // 3))
    speeds = np.convolve(theirs, window, "same") / np.convolve(ours, window, "same")
    speeds, found = median_filter(speeds, 2 * len(window) + 1, mode="reflect"), []
    for sign in (-1, 1):
        for first, stop in merged_runs(sign * (speeds - 1) > pair.settings.other_pace, len(window)):
            took, usual = ours[first:stop].sum(), theirs[first:stop].sum()
            whole = stop - first >= pair.settings.whole_run * len(ours)
            if abs(took - usual) > pair.settings.least_slip and (whole or not by_turns):
                reason = f"play runs at {usual / took:.2f} times the baseline's speed"
                span = starts[first], starts[stop - 1] + ours[stop - 1]
                score = max(abs(usual / took - 1) / pair.settings.other_pace, 1)
                found.append(_lasting(pair, span, whole, score, "pace", reason))
    return found


def fewer_pictures(pair: Pair) -> list[Finding]:
    """Frames that repeat where the baseline's don't. A file with fewer frames is no sign of it."""
    times, positions, waiting = _shared(pair)
    second = round(1 / TICK)
    frames, ours, _ = _pictures(pair.recording, times[::second])
    _, theirs, motion = _pictures(pair.baseline, positions[::second])
    expected = np.minimum(theirs, frames)
    in_step = (
        pair.alignment.in_step[pair.shared.start : pair.shared.stop]
        & ~waiting
        & ~np.append(_held(pair), False)
    )
    playing = in_step[: second * len(ours)].reshape(-1, second).mean(axis=1) > 0.5
    seconds = np.flatnonzero(
        playing & (motion > pair.settings.lively_levels) & (expected > pair.settings.dropped_frames)
    )
    shares, found = ours[seconds] / expected[seconds], []
    for first, stop in merged_runs(shares < pair.settings.fewer_pictures, 1):
        whole, own = stop - first >= pair.settings.whole_run * len(seconds), seconds[first:stop]
        if stop - first >= pair.settings.fewer_seconds:
            shown, usual = np.median(ours[own]), np.median(expected[own])
            reason = (
                f"it shows {shown:.0f} new pictures a second where the baseline shows {usual:.0f}"
            )
            span = times[second * own[0]], times[second * (own[-1] + 1)]
            score = max(pair.settings.fewer_pictures * usual / max(shown, 1), 1)
            found.append(_lasting(pair, span, whole, score, "stutter", reason))
    return found


def _pictures(store: FrameStore, edges: Array) -> tuple[Array, Array, Array]:
    """Between each two times: the frames, those that are new pictures, and their usual step."""
    nearby = maximum_filter1d(
        store.steps, 2 * round(0.25 * len(store) / (store.end - store.start)) + 1
    )
    new = store.steps > NEW_PICTURE * nearby
    totals = np.cumsum([np.ones(len(store)), new, new * store.steps], axis=1)
    frames, pictures, motion = np.diff(totals[:, store.on_screen(edges)], axis=1)
    return frames, pictures, motion / np.maximum(pictures, 1)


def late_start(pair: Pair) -> list[Finding]:
    times, first = pair.alignment.times, pair.shared[0]
    ours = play_seconds(pair.own_waits, pair.recording.start, times[first])
    theirs = play_seconds(pair.waits, pair.baseline.start, pair.alignment.positions[first])
    if (lead := max(ours, theirs)) <= pair.settings.loose_ends:
        return []
    late = "the baseline" if ours > theirs else "the recording"
    reason = f"{late} lacks the first {lead:.1f} s of the other's play"
    return [
        _finding(
            times[0], times[first] + TICK, lead / pair.settings.loose_ends, "started_late", reason
        )
    ]


def early_end(pair: Pair) -> list[Finding]:
    last, end = pair.shared[-1], pair.recording.end
    time, position = pair.alignment.times[last], pair.alignment.positions[last]
    if (
        missing := play_seconds(pair.waits, position + TICK, pair.baseline.end)
    ) > pair.settings.loose_ends:
        reason = f"ends {pair.baseline.end - position:.1f} s before the baseline does"
        start = max(pair.recording.start, time - 1 + TICK)  # its last second, to have a clip
        return [
            Finding(
                start, end, time, missing / pair.settings.loose_ends, "ended_early", reason, None
            )
        ]
    if (extra := play_seconds(pair.own_waits, time + TICK, end)) > pair.settings.loose_ends:
        reason = f"the baseline ends here; the last {end - time:.1f} s were not compared"
        return [
            Finding(time, end, time, extra / pair.settings.loose_ends, "ended_early", reason, None)
        ]
    return []


def _finding(start: float, end: float, score: float, kind: str, reason: str) -> Finding:
    return Finding(start, end, (start + end) / 2, score, kind, reason, None)


def _lasting(
    pair: Pair, span: tuple[float, float], whole: bool, score: float, kind: str, reason: str
) -> Finding:
    start, end = (pair.recording.start, pair.recording.end) if whole else span
    return Finding(start, end, sum(span) / 2, score, kind, reason, None, whole)
