"""Every signal of the default scorer, by name.

A normal model stores its thresholds under these names. So signals may be added and reordered
freely, but one that comes to measure something else needs a new name.
"""

from playlens.detectors.normal.signals.agents import Agents, Spawns
from playlens.detectors.normal.signals.flow import FLOW_MAPS
from playlens.detectors.normal.signals.learned import CHANGES, FAULTS, HUD, LEARNED_MAPS, NEW_LEVEL
from playlens.detectors.normal.signals.signal import VAGUE, Signal, SignalGroup
from playlens.detectors.normal.signals.whole_frame import Appearance, Camera, FramePacing

GROUPS: list[type[SignalGroup]] = [FramePacing, Camera, Appearance, Agents, Spawns]
MEASURES = {name: signal for group in GROUPS for name, signal in group.signals.items()}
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
        joint_noise=signal.joint_noise if cells is None else 0,  # whole maps only
    )
    for name, signal in MAPS.items()
    for patch, (cells, share) in PATCHES.items()
}

# In Mahalanobis units. It is made from the others over time, so it comes last; its column is empty.
# Model files call it "blend".
JOINT = Signal("unusual", 3, 0.15, VAGUE + 1, "several small, lasting differences", least=8)
NETWORK = FAULTS | {"new_place": NEW_LEVEL}
SIGNALS = MEASURES | POOLED_MAPS | HUD | NETWORK | CHANGES | {"blend": JOINT}
