import pytest

from playlens.footage.frames import picture_area
from tests.helpers import GREY, flat


@pytest.mark.parametrize(("top", "bottom", "kept"), [(10, 10, (0.1, 0.9)), (30, 10, (0, 1))])
def test_bars_come_in_equal_pairs(top, bottom, kept):
    picture = flat(GREY, (160, 100))
    picture[:top] = picture[-bottom:] = 0
    assert picture_area([picture])[1::2] == pytest.approx(kept)
