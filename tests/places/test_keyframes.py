import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from playlens.places.atlas import BATCH, batches
from playlens.places.keyframes import DIMENSIONS, Collector, Keyframes, quantised
from playlens.places.matching import LAPS, match, visits
from playlens.results.patches import Patches


def view(seed, noise=0, shape=(4, 6)):
    cells = np.random.default_rng(seed).normal(size=(*shape, DIMENSIONS))
    return quantised(cells + 0.4 * np.random.default_rng([noise, 1]).normal(size=cells.shape))


def test_a_collector_is_bounded_and_keeps_the_rare_view():
    collector = Collector(40)
    for number in range(600):
        collector.add(
            view(99 if number == 7 else number % 3, number), number / 2, 0, b"%d" % number
        )
    frames, pictures = collector.finish()
    assert len(frames) == 40 and b"7" in pictures
    assert [float(own) / 2 for own in pictures] == frames.times.tolist()


def test_a_picture_that_stands_still_is_kept_every_two_seconds():
    collector = Collector(100)
    for number in range(20):
        collector.add(view(0), number / 2, 0, None)
    assert collector.finish()[0].times.tolist() == [0, 2, 4, 6, 8]


def test_a_visit_is_of_another_run_or_much_later():
    times, runs = np.array([0, 0.4, 5, 20, 0, 0.4]), np.array([0, 0, 1, 1, LAPS, LAPS])
    frames = Keyframes(np.array([view(0, number) for number in range(6)]), times, runs)
    found = visits(frames[:1], frames, 3, others=True)[0]
    assert sorted(map(sorted, found.tolist())) == [[-1, -1], [-1, 3], [4, 5]]


@given(st.integers(-2, 2), st.integers(-5, 5))
def test_a_match_follows_the_camera_and_shows_what_is_gone(down, across):
    world = view(1, shape=(17, 32)) / 12
    good = world[3 + down : 14 + down, 6 + across : 26 + across].copy()
    world[8, 16] = world[0, 0]
    others = np.stack([good, view(2, shape=(11, 20)) / 12]).reshape(2, 220, -1)
    done = match(world[3:14, 6:26].reshape(220, -1), others, (11, 20))
    assert done.misfit[0] < 0.5 < 0.85 < done.misfit[1]
    middle = np.nan_to_num(done.apart[0]).reshape(11, 20)[3:8, 7:13]
    assert np.argwhere(middle > 1).tolist() == [[2, 3]]


@given(st.lists(st.integers(0, 3), min_size=1, max_size=30))
def test_each_run_is_judged_once_among_a_few_of_its_level(levels):
    found = batches([np.arange(5) + 5 * level for level in levels], 20)
    assert sorted(run for own, _ in found for run in own) == list(range(len(levels)))
    for own, borrowed in found:
        assert len({levels[run] for run in own + borrowed}) == 1
        assert min(3, levels.count(levels[own[0]])) <= len(own + borrowed) <= BATCH


@given(st.sets(st.integers(0, 2**32 - 1)), st.integers(1, 12), st.integers(1, 21))
def test_patches_keep_their_cells(ids, rows, columns):
    masks = {own: np.random.default_rng(own).random((rows, columns)) < 0.3 for own in ids}
    again = Patches.model_validate_json(
        Patches.of(masks, (rows, columns)).model_dump_json()
    ).masks()
    assert again.keys() == ids and all((again[own] == masks[own]).all() for own in ids)
