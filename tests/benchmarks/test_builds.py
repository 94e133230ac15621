"""The builds benchmark's scoring, on made-up masks and findings. No game is run."""

import re

import numpy as np
import pytest

from benchmarks.builds.attribution import Finding, attribute
from benchmarks.builds.masks import Mask, differences
from benchmarks.builds.plan import PROJECT, SCENES, Scene
from benchmarks.builds.scoring import Group, Pair, Verdict, groups_per_change, mixed_groups

WHOLE = (0, 0, 1, 1)
BOXES = {
    "barrel": (0.1, 0.5, 0.2, 0.7),
    "crate": (0.25, 0.5, 0.4, 0.7),
    "digit": (0.9, 0.9, 0.91, 0.93),
    "sun": (0, 0.3, 1, 1),
}


def mask_of(box, extent="local", frames=slice(None)):
    left, top, right, bottom = (round(edge * 200) for edge in box)
    before = np.full((20, 200, 200, 3), 100, np.uint8)
    after = before + 3  # too faint to count
    after[frames, top:bottom, left:right, 2] = 80
    return Mask(differences(before, after), extent)


def build(changes, **boxes):
    masks = {c: mask_of(BOXES[c], "whole_picture" if c == "sun" else "local") for c in changes}
    findings = [Finding(id_, [(1.0, *box)]) for id_, box in boxes.items()]
    return attribute("+".join(changes), findings, masks)


def well_found(*changes):
    return build(changes, **{change: BOXES[change] for change in changes})


def group(of, *findings, known=False):
    return Group("/".join(findings), [(of.name, finding) for finding in findings], known)


def test_a_change_counts_if_it_is_large_enough_for_a_second():
    assert mask_of(BOXES["barrel"], frames=slice(10)).noticeable
    assert not mask_of(BOXES["barrel"], frames=slice(9)).noticeable
    assert not mask_of(BOXES["digit"]).noticeable


def test_a_finding_must_be_at_the_right_place_and_time():
    masks = {"barrel": mask_of(BOXES["barrel"], frames=slice(10))}
    findings = [
        Finding("right", [(0.5, *BOXES["barrel"]), (0.6, *BOXES["barrel"])]),
        Finding("late", [(1.5, *BOXES["barrel"])]),
        Finding("beside", [(0.5, *BOXES["crate"])]),
        Finding("everywhere", [(0.5, *WHOLE)]),
    ]
    shown = attribute("build", findings, masks).shown
    assert [finding for finding, changes in shown.items() if changes] == ["right"]


def test_the_box_of_a_label_finds_its_digit():
    assert build(["digit"], label=(0.8, 0.89, 0.95, 0.94)).found == {"digit"}


def test_the_sun_and_an_object_under_it_do_not_stand_for_each_other():
    assert well_found("sun", "barrel").shown == {"sun": {"sun"}, "barrel": {"barrel"}}
    assert build(["sun", "barrel"], only=WHOLE).found == {"sun"}
    assert build(["sun", "barrel"], one=BOXES["barrel"], floor=BOXES["crate"]).found == {"barrel"}


def test_a_finding_mixes_changes_only_as_the_sole_cover_of_both():
    both = (0.1, 0.5, 0.4, 0.7)
    assert build(["barrel", "crate"], both=both).shown["both"] == {"barrel", "crate"}
    assert build(["barrel", "crate"], both=both, own=BOXES["barrel"]).shown["both"] == {"crate"}


def test_mixed_and_split_groups():
    two = build(["barrel", "crate"], a=BOXES["barrel"], b=BOXES["barrel"], c=BOXES["crate"])
    verdict = Verdict([group(two, "a"), group(two, "b", "c")])
    assert mixed_groups(verdict, {two.name: two}) == [{"barrel", "crate"}]
    assert groups_per_change(verdict, {two.name: two}) == {"barrel": 2, "crate": 1}


@pytest.mark.parametrize("right", [True, False])
def test_what_a_known_fault_does_to_the_next_build(right):
    first, second = well_found("barrel", "digit"), well_found("barrel", "crate")
    earlier = Verdict([group(first, "barrel"), group(first, "digit")])
    groups = [group(second, "barrel", known=right), group(second, "crate", known=not right)]
    gone = ["digit"] if right else ["digit", "barrel"]
    pair = Pair(first, earlier, second, Verdict(groups, gone))
    expected = (set(), set(), []) if right else ({"crate"}, {"barrel"}, [{"barrel"}])
    assert (pair.hidden, pair.new_again, pair.wrongly_gone) == expected


def test_a_missed_change_is_not_hidden_but_lets_its_build_pass():
    first, second = well_found("barrel"), build(["barrel", "crate"], barrel=BOXES["barrel"])
    earlier = Verdict([group(first, "barrel")])
    pair = Pair(first, earlier, second, Verdict([group(second, "barrel", known=True)]))
    assert not pair.hidden
    assert pair.wrongly_passes
    again = Pair(first, earlier, first, Verdict([group(first, "barrel", known=True)]))
    assert not again.wrongly_passes


@pytest.mark.parametrize("name", SCENES)
def test_the_plan_has_the_changes_that_the_scene_knows(name):
    known = re.findall(r'has\("(\w+)"\)', (PROJECT / f"{name}.gd").read_text("utf-8"))
    scene = Scene.named(name)
    assert {change for clip in scene.builds() for change in clip.changes} == set(known)
    assert sum(clip.seconds for clip in scene.unchanged()) * len(SCENES) == 30 * 60
