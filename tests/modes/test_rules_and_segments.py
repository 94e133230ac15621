import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from playlens.modes import rules, segments
from playlens.modes.sampling import Sampler
from playlens.modes.validation import score_answers
from tests.helpers import GREEN, RED, flat


@pytest.mark.parametrize("cosine", [False, True])
def test_the_papers_rule_matches_its_pseudocode(cosine):
    rng = np.random.default_rng(0)
    examples, vectors = rng.normal(size=(4, 10, 6)), rng.normal(size=(200, 6))
    centres = examples.mean(axis=1)

    def distance(a, b):
        return (
            1 - a @ b / np.linalg.norm(a) / np.linalg.norm(b) if cosine else np.linalg.norm(a - b)
        )

    expected = [
        [
            distance(v, centres[i]) < distance(v, np.delete(centres, i, 0).mean(axis=0))
            for i in range(4)
        ]
        for v in vectors
    ]
    holds = rules.aegim(list(examples), 1, cosine)(vectors) > 0
    assert holds.tolist() == expected
    assert holds.sum(axis=1).max() > 1


def test_baselines():
    margins = rules.keywords(
        [["the troll attacks"], ["the shop"]], ["A TROLL in a shop", "the end"]
    )
    assert (margins > 0).tolist() == [[True, True], [False, False]]
    assert (rules.constant(["threat", "explore"]) > 0).tolist() == [False, True]


def test_measures():
    truth = np.array([[1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 0, 0]], bool)
    answers = np.array([[1, 0, 0], [1, 0, 0], [0, 1, 0], [1, 0, 0]], bool)
    scores = score_answers(truth, answers, "abc")
    assert (scores.pair_accuracy, scores.exact_match) == (10 / 12, 0.5)
    assert scores.macro_f1 == pytest.approx((0.8 + 2 / 3) / 2)
    assert (scores.modes["a"].precision, scores.modes["a"].balanced_accuracy) == (2 / 3, 0.75)


def straight(times):
    """The positions of samples with no glances between them."""
    return np.column_stack([times, np.arange(len(times))])


def timeline(margins, cuts=(), end=None):
    times, end = np.arange(len(margins), dtype=float), end or len(margins)
    curves = segments.curves(straight(times), np.array(margins, float), np.array(cuts), 0, end)
    return [(mode, round(a, 1), round(b, 1)) for mode, a, b, _ in segments.segments(curves, 0, end)]


def test_one_odd_frame_does_not_flicker():
    assert timeline([[2, -2]] * 5 + [[-1, 1]] + [[2, -2]] * 5) == [(0, 0, 11)]


def test_a_boundary_sits_on_a_cut():
    assert timeline([[3, -3]] * 5 + [[-0.2, 0.2]] * 5, cuts=[5]) == [(0, 0, 5), (1, 5, 10)]


@given(st.integers(30, 120), st.sampled_from([1, 15]))
def test_a_boundary_between_two_samples_lies_where_the_picture_changed(tenths, fade):
    shares = np.clip((np.arange(160) - tenths + fade / 2 + 0.5) / fade, 0, 1)
    sampler, margins, cuts = Sampler(0.5), [], []
    for number, share in enumerate(shares):
        if sample := sampler.push(number / 10, flat((60 + round(100 * share),) * 3)):
            margins.append([3 - 6 * share])
            cuts += [sample.time] * sample.cut
    curves = segments.curves(sampler.positions(), np.array(margins), np.array(cuts), 0, 16)
    [(_, start, end, _)] = segments.segments(curves, 0, 16)
    assert (start, end) == pytest.approx((0, tenths / 10), abs=0.11 if fade == 1 else 0.41)


def test_a_clip_shorter_than_a_segment_has_its_mode():
    assert timeline([[-1, 1]], end=0.3) == [(1, 0, 0.3)]


@given(st.integers(0, 1000), st.integers(1, 80), st.floats(0.05, 1))
def test_segments_are_ordered_apart_long_enough_and_inside(seed, count, tail):
    rng = np.random.default_rng(seed)
    times = np.concatenate([[0], np.cumsum(rng.uniform(0.1, 2, count - 1))])
    end, cuts = times[-1] + tail, times[rng.random(count) < 0.2]
    curves = segments.curves(straight(times), rng.normal(0, 3, (count, 3)), cuts, 0, end)
    found = segments.segments(curves, 0, end)
    for _, start, stop, score in found:
        assert 0 <= start < stop <= end and 0 <= score <= 1
        assert stop - start >= min(segments.SHORTEST, end) - segments.STEP
    for mode in range(3):
        own = [segment for segment in found if segment[0] == mode]
        assert all(a[2] < b[1] for a, b in itertools.pairwise(own))


def test_the_sampler_catches_a_cut_and_reuses_what_it_has_seen():
    sampler = Sampler(1)
    colours = [GREEN] * 25 + [RED] * 25 + [GREEN] * 25
    samples = [s for n, colour in enumerate(colours) if (s := sampler.push(n / 10, flat(colour)))]
    assert [(s.time, s.picture) for s in samples if s.cut] == [(2.5, 1), (5, 0)]
    assert sampler.pictures == 2


def test_a_mode_must_hold_for_a_second():
    curve = np.full((100, 1), -1.0)
    curve[20:28] = curve[50:62] = 1
    assert [own[1:3] for own in segments.segments(curve, 0, 10)] == [pytest.approx((5, 6.2))]
