"""Every signal that the default detector watches, and what an alarm on it means.

A normal model stores thresholds in this order, so a change here needs a new format version.
"""

from typing import NamedTuple


class Meaning(NamedTuple):
    """An alarm starts beyond the highest peak of good footage, by the larger of two margins.

    Attributes:
        floor: A margin in the signal's own units: less is no fault, however steady the game.
        caution: A margin as a share of that peak's height.
        high, low: The reason given for each side; None leaves a side unwatched.
        rank: Of several signals, the lowest rank explains the event.
        novelty: Whether it measures unlikeness to the training footage.
    """

    floor: float
    high: str | None
    low: str | None = None
    rank: int = 5
    caution: float = 0.6
    novelty: bool = False


MEASURES = {
    "liveliness": Meaning(0.5, None, "picture stopped changing", rank=0),
    "change": Meaning(0.3, "picture changes far more than usual", "picture barely changes"),
    "unevenness": Meaning(0.3, "picture stutters: frames repeat or arrive unevenly", rank=2),
    "flashing": Meaning(0.1, "brightness flickers", rank=1),
    "camera_speed": Meaning(0.4, "camera moves far faster than usual"),
    "camera_jerk": Meaning(0.5, "camera shakes", rank=2),
    "tear": Meaning(0.15, "picture is torn along a line"),
    "brightness": Meaning(0.03, "picture is far too bright", "picture is far too dark", rank=2),
    "contrast": Meaning(0.05, "contrast is far too high", "picture is blank or washed out"),
    "darkness": Meaning(0.3, "picture is black", rank=0, caution=0),
    "warmth": Meaning(0.02, "colours are shifted to red", "colours are shifted to blue"),
    "greenness": Meaning(0.02, "colours are shifted to green", "colours are shifted from green"),
    "sharpness": Meaning(0.1, "picture is noisy or grainy", "picture is blurred"),
    "detail": Meaning(0.08, "far more detail than usual", "far less detail than usual"),
    "crowd": Meaning(0.3, "more agents or objects than usual", "agents or objects have vanished", rank=3),
    "movers": Meaning(0.3, "more agents move than usual", "fewer agents move than usual"),
    "idlers": Meaning(1.2, "agents stand still", rank=2),
    "jumping": Meaning(0.15, "agents jump about or blink", rank=3),
    "spacing": Meaning(0.1, "agents keep far apart", "agents bunch far closer than usual", rank=3),
    "crowding": Meaning(0.2, "agents pile up", rank=3),
    "slow_speed": Meaning(0.1, None, "some agents move far slower than usual", rank=3),
    "speed": Meaning(0.1, "agents move far too fast", "agents move far too slowly", rank=3),
    "fast_speed": Meaning(0.1, "some agents move far faster than usual", rank=3),
    "turning": Meaning(0.2, "agents turn far more than usual", "agents turn far less than usual", rank=2),
    "acceleration": Meaning(0.2, "agents move jerkily", rank=3),
    "discord": Meaning(0.2, "agents don't move with their neighbours", "agents move in lockstep"),
}  # fmt: skip

# Maps hold a value for each cell. These need only the frames.
OBSERVED_MAPS = {
    "shimmer": Meaning(0.7, "a surface shimmers or flickers", rank=4),
    "popping": Meaning(0.3, "something pops in and out"),
    "blinking": Meaning(0.7, "something blinks from frame to frame", rank=4),
    "shaking": Meaning(0.3, "part of the picture shakes"),
    "pinned": Meaning(0.7, "part of the picture stays put while the rest moves"),
}
# Beside those, the critic reads these, which raise no alarm themselves.
FLOW_MAPS = (*OBSERVED_MAPS, "speed", "change_before", "change_after", "change_across")
# These compare the frames with the training footage.
LEARNED_MAPS = {
    "colour": Meaning(1.0, "colours that the good footage doesn't have", rank=1, novelty=True),
    "texture": Meaning(0.3, "a texture or shape that the good footage doesn't have", rank=4, novelty=True),
    "place": Meaning(0.3, "part of the screen, such as the HUD, is missing or changed", rank=4, novelty=True),
    "damage": Meaning(2.0, "part of the picture looks wrongly drawn"),
}  # fmt: skip
MAPS = OBSERVED_MAPS | LEARNED_MAPS

# Each map gives its highest mean over a patch of this many rows and columns; None is all.
PATCHES = {"spot": (1, 1), "patch": (2, 2), "area": (4, 4), "strip": (1, 8), "whole": None}

SIGNALS = MEASURES | {f"{name}/{patch}": MAPS[name] for name in MAPS for patch in PATCHES}
