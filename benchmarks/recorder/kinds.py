"""The kinds of fault, and the third of them that is never used for tuning."""

import numpy as np

from benchmarks.recorder import flock, render_faults

RENDER_KINDS = list(render_faults.FAULTS)
NPC_KINDS = flock.FAULTS
GROUPS = {
    **{name: [fault.__name__ for fault in group] for name, group in render_faults.GROUPS.items()},
    "NPCs": NPC_KINDS,
}
# Faults of these kinds are in the evaluation data, which the detector was developed on.
ALREADY_SEEN = {
    "black_screen", "frozen", "missing_texture", "hud_missing", "untextured_sprite", "z_fighting",
    "placeholder_texture", "light_flicker", "stuck", "jitter", "too_fast",
}  # fmt: skip


def _draw_set_aside() -> frozenset[str]:
    """Drawn by lot from each group, so that nobody picks the easy ones."""
    rng = np.random.default_rng(0)
    drawn: list[str] = []
    for kinds in GROUPS.values():
        unseen = [kind for kind in kinds if kind not in ALREADY_SEEN]
        drawn += rng.choice(unseen, round(len(kinds) / 3 + 0.2), replace=False).tolist()
    return frozenset(drawn)


SET_ASIDE = _draw_set_aside()
