"""Signals that take learning: from this game's good footage, or from other games' faults."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import percentile_filter

from playlens.base.types import Array
from playlens.detectors.normal.signals.signal import STEADY, TIGHT, Signal

# Held-out peaks of these maps come from a part of the footage, so they overstate what the whole
# model will see, and a narrow margin is enough.
# Colour is in nats of surprise, texture and place in cell-descriptor units.
HUD = {  # shares of what stays in one place on the screen
    "hud": Signal("hud_missing", 0.15, TIGHT, 0, "the HUD is gone", least=0.55),
    "hud_part": Signal("hud_missing", 0.15, TIGHT, 2, "part of the HUD is gone", least=0.55),
}
LEARNED_MAPS = {
    "colour": Signal(
        "colour",
        1.3,
        TIGHT,
        1,
        "colours that good footage doesn't have",
        novelty=True,
        joint_noise=STEADY,
    ),
    "texture": Signal(
        "texture", 0.3, 0.4, 4, "a texture that good footage doesn't have", novelty=True
    ),
    "place": Signal(
        "hud", 0.5, 0.6, 4, "the HUD or the layout of the screen is wrong", novelty=True
    ),
}


NETWORK_STRIDE = (
    4  # ticks between two pictures that the network sees; it takes most of the detector's time
)
HEADROOM = 4  # log-odds that are added: below minus this, how sure it is of no fault says nothing
LEVEL_TICKS = 200  # several times the length of a fault


def held(values: Array) -> Array:
    """Each value stands for the ticks around it, which the network skips."""
    padded = np.pad(values, (NETWORK_STRIDE // 2 - 1, NETWORK_STRIDE // 2), constant_values=np.nan)
    return np.fmax.reduce(sliding_window_view(padded, NETWORK_STRIDE), axis=1)


def running_percentile(values: Array, percent: int) -> Array:
    """Over LEVEL_TICKS; NaN where too few of them were measured."""
    known = np.nan_to_num(values, nan=np.inf)
    level = percentile_filter(known, percent, LEVEL_TICKS, mode="reflect")
    return np.where(np.isinf(level), np.nan, level)


def lasting(values: Array) -> Array:
    """What holds for most of a stay in one level, as no run of separate faults does."""
    if len(values) < LEVEL_TICKS // 2:
        return values * np.nan
    return running_percentile(held(values), 25)


# By kind, in the order of the network's outputs.
REASONS = {
    "missing_texture": "a texture is missing: a surface is flat or chequered",
    "corrupt_texture": "a texture is corrupt",
    "blurred_texture": "a texture is blurred or smeared",
    "missing_geometry": "geometry is missing: there is a hole in the world",
    "hall_of_mirrors": "old frames show through where nothing is drawn",
    "stretched_geometry": "geometry is stretched into spikes",
    "wireframe": "geometry is drawn as wireframe",
    "z_fighting": "surfaces fight over depth",
    "flicker": "surfaces flicker in and out",
    "draw_order": "far things are drawn over near ones",
    "transparency": "transparency is lost: sprites or text have solid boxes",
    "lighting": "lighting is lost",
    "colour": "colours are wrong",
}
STALE = "hall_of_mirrors"  # any part that stays put looks like it, a frozen picture's too


def rank_of(kind: str) -> int:
    return 3 if kind == STALE else 1


# Softplus of the log-odds with their headroom.
FAULTS = {
    f"fault_{kind}": Signal(
        kind,
        2.2,
        0.4,
        rank_of(kind),
        reason,
        least=3,
        transform=held,
        windows=(1, 2),
        trained=True,
        absolute=True,
    )
    for kind, reason in REASONS.items()
}

# The log of the cells' mean offset from their nearest good cells. In a known level those offsets
# point every way and cancel; another palette or style shifts them all one way.
NEW_LEVEL = Signal(
    "unfamiliar", 0.2, 0, 5,
    "this doesn't resemble the training footage (another game, level or screen?)",
    transform=lasting, windows=(0,),
)  # fmt: skip


SHORTEST_SWITCH, LONGEST_SWITCH = 8, 80  # ticks for which a switched look may last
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

    ticks, _ = find_peaks(np.nan_to_num(sizes), FAINTEST, distance=SHORTEST_SWITCH // 2)
    totals, pairs = [0.0], list[tuple[int, float] | None]()  # the best, up to each switch
    for last in ticks:
        totals.append(totals[-1])
        pairs.append(None)
        for number in range(
            *np.searchsorted(ticks, (last - LONGEST_SWITCH, last - SHORTEST_SWITCH + 1))
        ):
            fainter, plainer = sorted(sizes[[ticks[number], last]].tolist())
            chance = LENGTH_COST * np.log(max(1, (last - ticks[number]) / USUAL_LENGTH))
            size = fainter + PLAINER * (plainer - fainter) - chance
            if (total := totals[number] + np.exp(size)) > totals[-1]:
                totals[-1], pairs[-1] = total, (number, size)
    series, number = np.zeros_like(sizes), len(ticks) - 1
    while number >= 0:
        if pair := pairs[number]:
            series[ticks[pair[0]] : ticks[number]], number = max(0, pair[1] - FAINTEST), pair[0]
        number -= 1
    return series


def over_own_level(values: Array) -> Array:
    """A starved encoder leaves blocks stale all through a recording."""
    return values - running_percentile(values, 30)


# By the network's outputs, in their order. Softplus of the log-odds with their headroom.
_SIGNALS = {
    # It needs no idea of what is right, so it also sees a wall that is gone or drawn too late.
    "switch": Signal(
        "misdrawn", 1, 0, 5, "part of the scene changes its look at once, and back", least=1.5,
        transform=between_switches, windows=(1,), trained=True, absolute=True, paired=True,
    ),
} | {
    kind: Signal(kind, 2.2, 0.4, rank_of(kind), reason, least=2, windows=(1, 2), trained=True)
    for kind, reason in (
        ("tearing", "picture is torn along a line"),
        *((kind, REASONS[kind]) for kind in ("hall_of_mirrors", "flicker", "z_fighting")),
    )
}  # fmt: skip
_SIGNALS[STALE] = _SIGNALS[STALE]._replace(transform=over_own_level, absolute=True)
CHANGE_OUTPUTS = list(_SIGNALS)
CHANGES = {f"change_{name}": signal for name, signal in _SIGNALS.items()}
