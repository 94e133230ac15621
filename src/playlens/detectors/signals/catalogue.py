"""Every signal of the default detector, by name.

A normal model stores its thresholds under these names. So signals may be added and reordered
freely, but one that comes to measure something else needs a new name.
"""

from playlens.detectors.signals.agents import Agents
from playlens.detectors.signals.camera import Camera
from playlens.detectors.signals.changes import CHANGES
from playlens.detectors.signals.comings import Comings
from playlens.detectors.signals.delivery import Delivery
from playlens.detectors.signals.faults import FAULTS, NEW_PLACE
from playlens.detectors.signals.flow import FLOW_MAPS
from playlens.detectors.signals.learned import HUD, LEARNED_MAPS
from playlens.detectors.signals.look import Look
from playlens.detectors.signals.signal import VAGUE, Family, Signal
from playlens.detectors.signals.tear import Tear

FAMILIES: list[type[Family]] = [Delivery, Camera, Tear, Look, Agents, Comings]
MEASURES = {name: signal for family in FAMILIES for name, signal in family.signals.items()}
MAPS = FLOW_MAPS | LEARNED_MAPS  # these have a value for each cell

# Each map gives its highest mean over a patch of this many rows and columns, and a share of its
# floor: a mean over more cells is steadier.
PATCHES: dict[str, tuple[tuple[int, int] | None, float]] = {
    "spot": ((1, 1), 1.6),
    "patch": ((2, 2), 1.25),
    "area": ((4, 4), 0.9),
    "strip": ((1, 8), 0.9),
    "whole": (None, 0.7),
}
POOLED_MAPS = {
    f"{name}/{patch}": signal._replace(
        floor=signal.floor * share,
        least=signal.least * share,
        blend_noise=signal.blend_noise if cells is None else 0,  # the blend takes whole maps only
    )
    for name, signal in MAPS.items()
    for patch, (cells, share) in PATCHES.items()
}

# In Mahalanobis units. It is made from the others over time, so it comes last; its column is empty.
BLEND = Signal("unusual", 3, 0.15, VAGUE + 1, "several small, lasting differences", least=8)
NETWORK = FAULTS | {"new_place": NEW_PLACE}
SIGNALS = MEASURES | POOLED_MAPS | HUD | NETWORK | CHANGES | {"blend": BLEND}
