"""The faults that the shipped network knows. `network/` computes them."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import percentile_filter

from playlens.base.types import Array
from playlens.detectors.signals.signal import Signal

EVERY = 4  # ticks between two pictures that the network sees; it takes most of the detector's time
HEADROOM = 4  # log-odds that are added: below minus this, how sure it is of no fault says nothing
STAY = 200  # ticks; several times the length of a fault


def held(values: Array) -> Array:
    """Each picture's verdict stands for EVERY ticks around it, most of which the network skips."""
    padded = np.pad(values, (EVERY // 2 - 1, EVERY // 2), constant_values=np.nan)
    return np.fmax.reduce(sliding_window_view(padded, EVERY), axis=1)


def lasting(values: Array) -> Array:
    """What holds for most of a stay in one place, as no run of separate faults does."""
    if len(values) < STAY // 2:
        return values * np.nan
    course = percentile_filter(np.nan_to_num(held(values), nan=np.inf), 25, STAY, mode="reflect")
    return np.where(np.isinf(course), np.nan, course)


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
        course=held,
        windows=(1, 2),
        trained=True,
        absolute=True,
    )
    for kind, reason in REASONS.items()
}

# The log of the cells' mean offset from their nearest good cells. In a known place those offsets
# point every way and cancel; another palette or style leans them all one way.
NEW_PLACE = Signal(
    "unfamiliar", 0.2, 0, 5,
    "this doesn't resemble the training footage (another game, level or screen?)",
    course=lasting, windows=(0,),
)  # fmt: skip
