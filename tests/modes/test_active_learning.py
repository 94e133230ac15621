import numpy as np

from playlens.modes.active_learning import representatives, screen_times
from playlens.modes.pictures import Pictures


def test_calm_moments_that_last_are_asked_about_and_not_the_change_between_them():
    times = np.array([0.0, 3, 6, 9, 10, 11, 14, 17])
    places = np.array([0, 0.1, 0.2, 4, 7, 10, 10.1, 10.2])
    pictures = Pictures(places[:, None], np.zeros((8, 1)))
    stays = screen_times(pictures, times, np.arange(8), 20)
    assert stays.seconds.tolist() == [3, 3, 3, 1, 1, 3, 3, 3]
    assert (stays.moments > times).tolist() == (stays.seconds == 3).tolist()
    first, second = representatives(pictures, stays.seconds, stays.change_rates, 2)
    assert first in (0, 1) and second in (6, 7)
