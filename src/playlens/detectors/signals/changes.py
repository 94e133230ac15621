"""The faults of time that the shipped change network knows. `network/` computes them."""

import numpy as np
from scipy.ndimage import percentile_filter

from playlens.base.types import Array
from playlens.detectors.signals.faults import REASONS, STALE, STAY, rank_of
from playlens.detectors.signals.signal import Signal

SHORTEST, LONGEST = 8, 80  # ticks for which a switched look may last
FAINTEST = 3  # log-odds with their headroom; any quick turn of the camera reaches this
PLAINER = 0.35  # the say of the plainer of two switches, beside the other's
# Log-odds for each e-fold of a length beyond the usual ticks, over which more pairs meet by chance.
LENGTH_COST, USUAL_LENGTH = 0.5, 30


def between_switches(sizes: Array) -> Array:
    """For each tick between two switches, how much plainer than FAINTEST those are.

    A lone one is a cut. The pairs are those with the highest odds in all, so that the calm between
    two faults isn't one.
    """
    from scipy.signal import find_peaks  # most of a second, which modes alone need not spend

    ticks, _ = find_peaks(np.nan_to_num(sizes), FAINTEST, distance=SHORTEST // 2)
    totals, pairs = [0.0], list[tuple[int, float] | None]()  # the best, up to each switch
    for last in ticks:
        totals.append(totals[-1])
        pairs.append(None)
        for number in range(*np.searchsorted(ticks, (last - LONGEST, last - SHORTEST + 1))):
            fainter, plainer = sorted(sizes[[ticks[number], last]].tolist())
            chance = LENGTH_COST * np.log(max(1, (last - ticks[number]) / USUAL_LENGTH))
            size = fainter + PLAINER * (plainer - fainter) - chance
            if (total := totals[number] + np.exp(size)) > totals[-1]:
                totals[-1], pairs[-1] = total, (number, size)
    course, number = np.zeros_like(sizes), len(ticks) - 1
    while number >= 0:
        if pair := pairs[number]:
            course[ticks[pair[0]] : ticks[number]], number = max(0, pair[1] - FAINTEST), pair[0]
        number -= 1
    return course


def over_own_level(values: Array) -> Array:
    """A starved encoder leaves blocks stale all through a recording."""
    level = percentile_filter(np.nan_to_num(values, nan=np.inf), 30, STAY, mode="reflect")
    return values - np.where(np.isinf(level), np.nan, level)


# By the network's outputs, in their order. Softplus of the log-odds with their headroom.
_SIGNALS = {
    # It needs no idea of what is right, so it also sees a wall that is gone or drawn too late.
    "switch": Signal(
        "misdrawn", 1, 0, 5, "part of the scene changes its look at once, and back", least=1.5,
        course=between_switches, windows=(1,), trained=True, absolute=True, bridges=True,
    ),
} | {
    kind: Signal(kind, 2.2, 0.4, rank_of(kind), reason, least=2, windows=(1, 2), trained=True)
    for kind, reason in (
        ("tearing", "picture is torn along a line"),
        *((kind, REASONS[kind]) for kind in ("hall_of_mirrors", "flicker", "z_fighting")),
    )
}  # fmt: skip
_SIGNALS[STALE] = _SIGNALS[STALE]._replace(course=over_own_level, absolute=True)
CHANGE_OUTPUTS = list(_SIGNALS)
CHANGES = {f"change_{name}": signal for name, signal in _SIGNALS.items()}
