"""Maps that compare each cell with the training footage. `default/` computes them.

Their held-out peaks come from a part of that footage, so they overstate what the whole model will
see, and a narrow margin is enough.
"""

from playlens.detectors.signals.signal import STEADY, TIGHT, Signal

# Colour is in nats of surprise, texture and place in cell-descriptor units, damage in log-odds.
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
        blend_noise=STEADY,
    ),
    "texture": Signal(
        "texture", 0.3, 0.4, 4, "a texture that good footage doesn't have", novelty=True
    ),
    "place": Signal(
        "hud", 0.5, 0.6, 4, "the HUD or the layout of the screen is wrong", novelty=True
    ),
    "damage": Signal("misdrawn", 1.0, 0.2, 5, "part of the picture looks wrongly drawn", least=8),
}
