import numpy as np
import pytest

from playlens.detectors.normal.hud import Hud


def test_the_layout_is_what_stays_put_and_a_frame_without_it_lacks_it_all():
    bare = np.random.default_rng(0).integers(0, 256, (301, 48, 80), np.uint8)
    greys = bare.copy()
    greys[:, 38:, :30] = 0
    greys[:, 41:46, 3:27:3] = 255  # the most contrast that bytes can have
    hud = Hud.of(greys[1:])
    [layout] = hud.layouts
    assert (layout[41:46, 3:27:3] == 16).all() and not layout[:34].any()
    values, _ = hud.lacking(np.array([greys[0], bare[0]]), np.zeros((6, 10), bool))
    assert values[:, 0] == pytest.approx([0, 1], abs=0.15)
