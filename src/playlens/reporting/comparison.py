"""Two groups of results side by side. The recording is the unit, so noise shows as noise."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from playlens.base.types import Array
from playlens.reporting.pacing import pacing
from playlens.results.result import Result

CONFIDENCE = 0.95
LEAST_SHARE_SPREAD = 2.0  # points; recordings that agree more closely do so by luck or by replay
FEWEST_RECORDINGS = 1.25  # as `Sample.size` counts: the longest is 8 times all the others
# Degrees of freedom that knowing a count's least variance is worth. By simulation, more gives
# too many false calls where recordings differ widely.
COUNT_FREEDOM = 2


@dataclass(frozen=True)
class Sample:
    """One side: each recording's amount, and its exposure."""

    amounts: Array
    hours: Array

    @property
    def values(self) -> Array:
        return self.amounts / self.hours

    @property
    def overall(self) -> float:
        return float(self.amounts.sum() / self.hours.sum())

    @property
    def size(self) -> float:
        """How many recordings of equal length it is worth (Kish's effective sample size)."""
        return float(self.hours.sum() ** 2 / np.square(self.hours).sum())

    @property
    def variance(self) -> float:
        """Of `overall`, from how the recordings scatter (the sandwich estimate, HC2)."""
        total = self.hours.sum()
        residuals = self.amounts - self.overall * self.hours
        return float((residuals**2 / (1 - self.hours / total)).sum() / total**2)


@dataclass(frozen=True)
class Effect:
    """`chance` is the p-value, and `pooled` the value over both sides."""

    pooled: float
    chance: float = 1.0
    interval: tuple[float, float] | None = None


def effect(old: Sample, new: Sample, counts: bool) -> Effect:
    """A t-test whose variance is never less than counting alone would give.

    Without `counts`, the amounts give percentages.
    """
    from scipy.special import stdtr, stdtrit

    sides = old, new
    pooled = sum(s.amounts.sum() for s in sides) / (hours := sum(s.hours.sum() for s in sides))
    if (size := min(old.size, new.size)) < FEWEST_RECORDINGS:
        return Effect(float(pooled))
    if counts:  # Poisson's; seeing none doesn't show that the rate is nought
        least = sum(max(pooled, 1 / hours) / side.hours.sum() for side in sides)
    else:
        least = sum(LEAST_SHARE_SPREAD**2 / side.size for side in sides)
    error = math.sqrt(max(old.variance + new.variance, least))
    freedom = 2 * (size - 1) + COUNT_FREEDOM * counts
    difference = new.overall - old.overall
    reach = float(stdtrit(freedom, (1 + CONFIDENCE) / 2)) * error
    lowest, highest = (-math.inf, math.inf) if counts else (-100.0, 100.0)
    interval = max(difference - reach, lowest), min(difference + reach, highest)
    return Effect(float(pooled), float(2 * stdtr(freedom, -abs(difference) / error)), interval)


SHARE, RATE = "% of time", "an hour"
# "Within noise" promises that no change this large was missed.
SHARE_THAT_MATTERS = 10.0  # points
RATE_THAT_MATTERS = 2 / 3  # of the rate over both sides: a doubling or a halving

ROUGHLY = 0.12  # the share by which a change may miss being a doubling

Key = tuple[str, str, str]  # its family, its name and its unit


@dataclass(frozen=True)
class Change:
    """One measure. `old` and `new` hold its value in each recording.

    Attributes:
        verdict: "up" or "down"; "same"; "within noise" if a change of 10 points of the time, or a
            doubled or halved rate, is ruled out; "perhaps up" or "perhaps down" if the interval
            excludes no change, as one among so many may by chance; else "too few to tell"; and
            "too few recordings" if a side has only one.
        overall: The old and the new value over all the footage, so a brief run counts for little.
        interval: The 95% confidence interval of `difference`, where there is one.
    """

    measure: str
    unit: str
    old: list[float]
    new: list[float]
    verdict: str
    overall: tuple[float, float] | None = None
    interval: tuple[float, float] | None = None

    @property
    def difference(self) -> float:
        old, new = self.overall or (np.mean(self.old), np.mean(self.new))
        return float(new - old)


def columns(change: Change) -> dict[str, str]:
    """As the terminal and the page show it."""
    old, new = change.overall or (np.mean(change.old), np.mean(change.new))
    return {
        "old": f"{old:.1f}",
        "new": f"{new:.1f}",
        "95% interval": "{:+.1f} to {:+.1f}".format(*change.interval) if change.interval else "",
        "change": f"{change.difference:+.1f}",
    }


def looked_for(result: Result, all_modes: Collection[str]) -> list[str]:
    """A result that doesn't list its modes is taken to have looked for all, if it found any."""
    listed = (result.settings.get("modes") or {}).get("names")
    return result.mode_names if listed or not result.modes else list(all_modes)


def _amounts(
    result: Result, modes: Collection[str], moves: Sequence[tuple[str, str]]
) -> dict[Key, float]:
    """Only what was looked for: a recording that was not checked has no rate, not a rate of 0."""
    paced, own = pacing(result), looked_for(result, modes)
    # Divided by hours, these give the units.
    amounts = {("shares", m, SHARE): 100 * paced.seconds.get(m, 0) / 3600 for m in own}
    for move in moves:
        if set(move) <= set(own):
            amounts["transitions", " → ".join(move), RATE] = paced.transitions[move]
    if result.anomalies is not None:
        amounts["anomalies", "anomalies", RATE] = len(result.anomalies)
    return amounts


def changes(old: Sequence[Result], new: Sequence[Result]) -> list[Change]:
    modes = dict.fromkeys(mode for result in (*old, *new) for mode in result.mode_names)
    moves = sorted({move for result in (*old, *new) for move in pacing(result).transitions})
    sides: list[dict[Key, list[tuple[float, float]]]] = [{}, {}]
    for side, results in zip(sides, (old, new), strict=True):
        for result in results:
            for key, amount in _amounts(result, modes, moves).items():
                side.setdefault(key, []).append((amount, result.seconds / 3600))
    samples = {
        key: (Sample(*np.transpose(own)), Sample(*np.transpose(sides[1][key])))
        for key, own in sides[0].items()
        if key in sides[1]
    }
    effects = {key: effect(*pair, counts=key[2] == RATE) for key, pair in samples.items()}
    moved = {
        key: own
        for key, own in effects.items()
        if np.ptp(np.concatenate([side.values for side in samples[key]])) > 1e-9
    }
    if is_same_footage(old, new):  # then chance has no part in it
        return [_exact(key, *pair) for key, pair in samples.items()]
    called = _called({key: own.chance for key, own in moved.items() if own.interval})
    verdicts = {k: _verdict(own, k[2], k in called, *samples[k]) for k, own in moved.items()}
    return [
        Change(
            key[1], key[2], before.values.tolist(), after.values.tolist(),
            verdicts.get(key, "same"),
            (before.overall, after.overall), effects[key].interval,
        )
        for key, (before, after) in samples.items()
    ]  # fmt: skip


def is_same_footage(old: Sequence[Result], new: Sequence[Result]) -> bool:
    sides = [sorted((own.sha256, own.start, own.duration) for own in side) for side in (old, new)]
    return sides[0] == sides[1] and all(own.sha256 for own in old)


def _exact(key: Key, old: Sample, new: Sample) -> Change:
    difference = round(new.overall - old.overall, 1)
    verdict = "same" if not difference else "up" if difference > 0 else "down"
    return Change(
        *key[1:], old.values.tolist(), new.values.tolist(), verdict, (old.overall, new.overall)
    )


def in_words(change: Change) -> str:
    """Of one that moved."""
    old, new = change.overall or (0, 0)
    if not (old and new):
        return f"{change.measure} {'appeared' if new else 'vanished'}"
    for ratio, word in ((0.5, "halved"), (2, "doubled"), (3, "tripled")):
        if abs(new / old / ratio - 1) < ROUGHLY:
            return f"{change.measure} {word}"
    return f"{change.measure} went from {old:.1f} to {new:.1f} {change.unit}"


def _called(chances: dict[Key, float]) -> set[Key]:
    """Benjamini and Hochberg's rule, weighted so that many transitions can't drown the rest."""
    families = Counter(key[0] for key in chances)
    weighted = {key: p * families[key[0]] * len(families) for key, p in chances.items()}
    ranked = sorted(weighted, key=weighted.__getitem__)
    passing = [n for n, key in enumerate(ranked, 1) if weighted[key] < n * (1 - CONFIDENCE)]
    return {key for key in ranked[: max(passing, default=0)] if chances[key] < 1 - CONFIDENCE}


def _verdict(own: Effect, unit: str, called: bool, old: Sample, new: Sample) -> str:
    if own.interval is None:
        return (
            "too few recordings" if min(len(old.hours), len(new.hours)) < 2 else "too few to tell"
        )
    if called:
        return "up" if new.overall > old.overall else "down"
    matters = SHARE_THAT_MATTERS if unit == SHARE else RATE_THAT_MATTERS * own.pooled
    if max(map(abs, own.interval)) < matters:
        return "within noise"
    low, high = own.interval
    return "perhaps up" if low > 0 else "perhaps down" if high < 0 else "too few to tell"
