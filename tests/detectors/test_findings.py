import pytest

from playlens.detectors.checks.detector import Episode
from playlens.detectors.normal.detector import named_by_stills
from playlens.detectors.normal.settings import NormalSettings
from playlens.detectors.protocol import Finding, merged


def finding(start, end, kind, score=2):
    return Finding(start, end, start, score, kind, kind, None)


def outline(findings):
    return sorted((own.start, own.end, own.kind, own.score) for own in findings)


def test_one_fault_seen_twice_is_one_finding_in_the_checks_words():
    pieces = [finding(6, 7, "missing_texture"), finding(7.5, 9, "missing_texture")]
    found = merged(pieces, [finding(5.9, 9.1, "colour", score=8)])
    assert outline(found) == [(5.9, 9.1, "missing_texture", 8)]


def test_another_fault_inside_a_long_one_stays_apart():
    found = merged([finding(0, 60, "missing_texture")], [finding(30, 33, "frozen")])
    assert outline(found) == [(0, 60, "missing_texture", 2), (30, 33, "frozen", 2)]


@pytest.mark.parametrize(
    ("kind", "still_until", "named"),
    [("hall_of_mirrors", 6, "frozen"), ("hall_of_mirrors", 3, None), ("texture", 6, None)],
)
def test_stale_looks_during_a_still_are_a_freeze(kind, still_until, named):
    still = Episode("frozen", 2, still_until, 2.5, still_until - 2, 10, None, True, None)
    finding = Finding(1.8, 6.1, 3, 2, kind, "", None)
    assert named_by_stills(finding, [still], NormalSettings()).kind == (named or kind)
