from contextlib import ExitStack

import cv2
import numpy as np
import pytest

from playlens.base.threads import single_threaded
from playlens.detectors.baseline.comparison import ReplayComparison
from playlens.detectors.tone import LUMA, MISREAD
from tests.replays import load, marked, play, stored, stretch

GOOD = stretch(0, 8)


def compare(pictures, *baselines, rate=20, sensitivity=1):
    with ExitStack() as stack, single_threaded():
        recording = stack.enter_context(stored(pictures, rate))
        stores = [stack.enter_context(stored(own)) for own in baselines or [GOOD]]
        done = ReplayComparison(recording, stores, sensitivity)
        done.found = sorted(
            done.findings(), key=lambda finding: (finding.start, finding.kind == "changed")
        )
        return done


def told(done):
    return [(own.kind, round(own.start), round(own.end)) for own in done.found]


def each(change, pictures):
    return [np.clip(change(picture.astype(float)), 0, 255).astype(np.uint8) for picture in pictures]


def sparks(pictures, seed):
    """An emitter with a seed of its own, and a counter."""
    rng, pictures = np.random.default_rng(seed), [picture.copy() for picture in pictures]
    for picture in pictures:
        for x, y in rng.normal((40, 45), 5, (8, 2)).astype(int).tolist():
            cv2.circle(picture, (x, y), 1, (255, 255, 120), -1)
        cv2.putText(picture, str(rng.integers(100, 999)), (130, 88), 0, 0.35, (255,) * 3)
    return pictures


NOISE = np.random.default_rng(0)
CAPTURES = {
    "matrix": lambda p: p @ (np.eye(3) + MISREAD).T,
    "range": lambda p: 16 + p * 219 / 255,
    "noise": lambda p: p + NOISE.normal(0, 2.5, p.shape),
    "softer": lambda p: cv2.resize(cv2.resize(p, (120, 68), interpolation=3), (160, 90)),
    "trimmed": lambda p: cv2.resize(p[1:, :-2], (160, 90)),
}


@pytest.mark.parametrize("capture", CAPTURES)
def test_a_small_fault_is_found_in_another_capture_and_nothing_else(capture):
    done = compare(each(CAPTURES[capture], marked(GOOD[14:], 3, 4)))
    assert told(done) == [("changed", 3, 4)]
    left, top, right, bottom = done.found[0].region
    assert 0.5 < left < 103 / 160 < right < 0.78 and 0.05 < top < 22 / 90 < bottom < 0.45


@pytest.mark.parametrize("still_camera", [False, True])
def test_frames_that_fall_between_the_baselines_are_compared_too(still_camera):
    between = marked(stretch(0.025, 5, still_camera=still_camera), 2, 3)
    done = compare(between, stretch(0, 5, still_camera=still_camera))
    assert told(done) == [("changed", 2, 3)]


def test_a_fault_that_is_always_there_is_not_taken_for_noise_and_hides_no_other():
    pictures = marked(stretch(0, 12), 5, 6)
    for picture in pictures:
        picture[78:] = 30
    assert told(compare(pictures, stretch(0, 12))) == [("changed", 0, 12), ("changed", 5, 6)]


@pytest.mark.parametrize(
    ("change", "kind", "words"),
    [
        (lambda p: p / 2, "lighting", "51% darker"),
        (lambda p: 0.93 * p, "lighting", "8% darker"),
        (lambda p: 255 * (p / 255) ** 0.75, "lighting", "gamma of 0.75"),
        (lambda p: 255 * (p / 255) ** 2.2, "lighting", "gamma of 2.2"),
        (lambda p: p * (1.2, 1, 1), "colour", "% more red"),
        (lambda p: p[..., ::-1], "colour", "blue shows as red"),
        (lambda p: 0.75 * p + 0.25 * p @ LUMA[:, None], "colour", "% less colourful"),
        (lambda p: cv2.GaussianBlur(p, (0, 0), 1.5), "detail", "blurred"),
    ],
)
def test_a_change_throughout_is_one_finding_and_hides_no_other(change, kind, words):
    done = compare(each(change, marked(GOOD[:60], 1, 2, colour=(250, 20, 20))), GOOD[:60])
    assert told(done) == [(kind, 0, 3), ("changed", 1, 2)]
    assert words in done.found[0].reason and done.found[0].throughout


def test_a_tone_that_comes_on_the_way_is_not_the_captures():
    done = compare(GOOD[:40] + each(CAPTURES["range"], GOOD[40:]))
    assert told(done) == [("lighting", 2, 8)] and not done.found[0].throughout


@pytest.mark.parametrize(
    ("pictures", "kind", "words"),
    [
        (stretch(0, 8, 40), "pace", "0.50 times"),
        (stretch(0, 8, 10), "pace", "1.99 times"),
        (GOOD[:1] + [GOOD[int(n)] for n in np.arange(1, 160, 0.87)], "pace", "0.87 times"),
        ([picture for picture in GOOD[::4] for _ in range(4)], "stutter", "5 new pictures"),
        ([picture for picture in GOOD[::2] for _ in range(2)], "stutter", "10 new pictures"),
    ],
)
def test_another_pace_is_one_finding(pictures, kind, words):
    [found] = compare(pictures).found
    assert (found.kind, found.throughout) == (kind, True) and words in found.reason


def test_a_slow_stretch_is_found_where_it_is():
    good = stretch(0, 14)
    [found] = compare(good[:100] + stretch(5, 8, 40) + good[160:], good).found
    assert (found.kind, found.throughout) == ("pace", False)
    assert (found.start, found.end) == pytest.approx((5, 11), abs=1.2)


@pytest.mark.parametrize("rate", [5, 12, 30, 60])
def test_another_recording_rate_is_no_fault(rate):
    shown = [GOOD[int(20 * moment + 1e-6)] for moment in np.arange(0, 7.9, 1 / rate)]
    assert told(compare(shown, rate=rate)) == []


def test_a_turn_based_game_at_half_speed_is_found():
    def turns(frames):
        return [picture for picture in stretch(0, 32, rate=0.5) for _ in range(frames)]

    assert [own.kind for own in compare(turns(20), turns(10)).found] == ["pace"]


def test_a_short_wait_excuses_no_long_one():
    def run(length):
        return stretch(0, 2) + load(length) + stretch(20, 22)

    assert told(compare(run(12), run(1))) == [("frozen", 2, 14)]


def test_a_black_screen_that_the_baseline_flashed_lacks_no_labels():
    labelled = [cv2.putText(p.copy(), "AMMO 30", (90, 84), 0, 0.22, (255,) * 3) for p in GOOD]

    def run(frames):
        return labelled[:62] + [0 * GOOD[0]] * frames + labelled[62:]

    assert told(compare(run(240), run(5))) == [("frozen", 3, 15)]


def test_unseeded_rain_leaves_the_picture_checked():
    def rain(pictures, seed):
        rng, pictures = np.random.default_rng(seed), [picture.copy() for picture in pictures]
        for picture in pictures:
            for x, y in rng.integers((160, 90), size=(4, 2)).tolist():
                picture[y : y + 6, x] = picture[y : y + 6, x] // 2 + 110
        return pictures

    done = compare(rain(GOOD, 0), rain(GOOD, 1), rain(GOOD, 2))
    assert (told(done), done.blind.any()) == ([], False)
    hatched = each(lambda p: p + 60 * (np.indices((90, 160, 1))[1] % 16 < 1), GOOD)
    assert compare(marked(GOOD, 0, 8), GOOD, hatched).blind.mean() > 0.5


def test_a_passing_change_of_light_is_found():
    assert told(compare(GOOD[:60] + each(lambda p: 0.9 * p, GOOD[60:80]) + GOOD[80:])) == [
        ("changed", 3, 4)
    ]


@pytest.mark.parametrize("side", [6, 160])
def test_a_texture_that_is_blurred_is_found(side):
    grain = np.random.default_rng(0).normal(0, 25, (90, 160, 1))
    good = each(lambda p: p + grain, GOOD[:60])
    pictures = [picture.copy() for picture in good]
    for picture, smooth in zip(pictures[20:40], GOOD[20:40], strict=True):
        picture[:side, :side] = smooth[:side, :side]
    assert told(compare(pictures, good)) == [("changed", 1, 2)]


def test_a_fault_in_every_other_frame_is_found():
    pictures = list(GOOD)
    pictures[41:100:2] = marked(GOOD, 0, 8)[41:100:2]
    assert [own.kind for own in compare(pictures).found] == ["changed"]


def test_sensitivity_finds_a_fainter_fault():
    faint = [picture.copy() for picture in GOOD[:60]]
    for picture in faint[20:40]:
        picture[80:86, 100:106] += 5
    assert told(compare(faint, GOOD[:60])) == []
    assert told(compare(faint, GOOD[:60], sensitivity=3)) == [("changed", 1, 2)]


def test_what_differs_among_baselines_is_ignored_there_alone():
    tonight, one, other = (sparks(GOOD[:100], seed) for seed in range(3))
    assert told(compare(marked(tonight, 2, 3), one, other)) == [("changed", 2, 3)]


def test_one_baseline_tells_sparks_from_their_absence():
    def lit(seed):
        return [np.vstack([a[:78], b[78:]]) for a, b in zip(sparks(GOOD, seed), GOOD, strict=True)]

    assert told(compare(lit(0), lit(1))) == []
    assert told(compare(GOOD, lit(1))) != [] != told(compare(lit(0), GOOD))


def test_a_baseline_without_the_moment_does_not_excuse_what_another_shows():
    def swaying(offset):
        def rolled(moment):
            turn = cv2.getRotationMatrix2D((80, 45), 25 * np.sin(9 * moment), 1)
            return cv2.warpAffine(play(6 * moment), turn, (160, 90), borderMode=cv2.BORDER_REFLECT)

        return [rolled(moment) for moment in offset + np.arange(80) / 20]

    faint = marked(swaying(0), 2, 3, colour=(150, 150, 150))
    assert told(compare(faint, swaying(0), swaying(0.025))) == [("changed", 2, 3)]


def test_fine_print_and_the_few_bright_parts_of_a_dark_game_follow_its_gamma():
    def screen(picture, gamma):
        whole = np.zeros((360, 640, 3), np.uint8)
        whole[:200, :300] = cv2.resize(picture, (300, 200)) // 5
        whole[230::4, :500], whole[8:24, 500:], whole[26:40, 500:] = (
            150,
            (90, 250, 90),
            (0, 80, 250),
        )
        curve = (255 * np.linspace(0, 1, 256) ** gamma).astype(np.uint8)
        return cv2.resize(cv2.LUT(whole, curve), (160, 90), interpolation=cv2.INTER_AREA)

    good, darker = ([screen(picture, gamma) for picture in GOOD[:60]] for gamma in (1, 1.18))
    assert told(compare(marked(darker, 1, 2), good)) == [("lighting", 0, 3), ("changed", 1, 2)]


def test_a_baseline_that_strays_blinds_nothing():
    strays = GOOD[:40] + stretch(2, 8, level=1)
    assert told(compare(marked(GOOD, 5, 6), strays, GOOD)) == [("changed", 5, 6)]
    assert told(compare(GOOD[:100], strays[:100], GOOD)) == [("ended_early", 4, 5)]


@pytest.mark.parametrize(("ours", "theirs"), [(4, 1), (1, 4)])
def test_loading_may_take_longer(ours, theirs):
    def run(length):
        return load(length) + stretch(0, 2) + load(length) + stretch(20, 23)

    start = 2 * ours + 3
    assert told(compare(marked(run(ours), start, start + 1), run(theirs))) == [
        ("changed", start, start + 1)
    ]


def test_a_few_lost_frames_are_no_fault():
    assert told(compare(GOOD[:40] + [GOOD[39]] * 5 + GOOD[45:100] + GOOD[105:])) == []


@pytest.mark.parametrize(
    ("pictures", "expected"),
    [
        (GOOD[:60] + [GOOD[60]] * 40 + GOOD[60:], ("frozen", 3, 5)),
        (GOOD[:60] + [GOOD[60]] * 40 + GOOD[100:], ("frozen", 3, 5)),
        (GOOD[:60] + [GOOD[60]] * 100, ("frozen", 3, 8)),
        (GOOD[:60] + [0 * GOOD[0]] * 40 + GOOD[100:], ("changed", 3, 5)),
        (GOOD[:56] + [GOOD[56]] * 12 + GOOD[56:], ("frozen", 3, 3)),
        (GOOD[:56] + [GOOD[56]] * 12 + GOOD[68:], ("frozen", 3, 3)),
        (GOOD[:60] + GOOD[100:], ("skipped", 3, 3)),
        (GOOD[:80], ("ended_early", 3, 4)),
        (stretch(0, 12), ("ended_early", 8, 12)),
        (GOOD[60:], ("started_late", 0, 0)),
        (GOOD[:60] + stretch(3, 8, level=1), ("diverged", 3, 8)),
        (GOOD[:60] + stretch(3, 5, level=1), ("diverged", 3, 5)),
    ],
    ids=["hang", "catch up", "hang for good", "black", "stall", "hitch",
         "leap", "early end", "short baseline",
         "late start", "other play", "other short play"],
)  # fmt: skip
def test_a_fault_in_time_is_one_finding(pictures, expected):
    assert told(compare(pictures)) == [expected]


def test_a_fault_before_play_parts_is_still_found():
    good = stretch(0, 9, still_camera=True)
    parted = marked(good[:100], 1, 2) + stretch(5, 9, level=1, still_camera=True)
    assert told(compare(parted, good)) == [("changed", 1, 2), ("diverged", 5, 9)]


def test_a_turn_based_game_that_ends_early_is_found():
    turns = [picture for picture in stretch(0, 16, rate=0.5) for _ in range(20)]
    assert told(compare(turns, turns)) == []
    assert [own.kind for own in compare(turns[:80], turns).found] == ["ended_early"]


@pytest.mark.parametrize("still_camera", [False, True])
def test_other_play_is_unrelated_even_with_the_same_backdrop(still_camera):
    good, other = (stretch(0, 6, level=level, still_camera=still_camera) for level in (0, 1))
    assert compare(other, good).unrelated == [0]
    beside_a_good_one = compare(good, other, good)
    assert beside_a_good_one.unrelated + beside_a_good_one.strays() == [0]
