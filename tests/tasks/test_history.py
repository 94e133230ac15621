"""Faults across builds: the history, `decide` and `export`."""

import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import playlens
from playlens.reporting.markdown import text
from tests.nights import LIME, check, record, stain

PROP, PAINT = stain(1, 2), stain(3, 4, LIME, left=70, top=30)


def night(build, *stains, name="a", **options):
    if not Path(f"good/{name}.mp4").exists():
        record(f"good/{name}.mp4", ord(name))
    video = record(f"runs/{build}/{name}.mp4", ord(name), *stains)
    options["other_capture"] = True  # a stain adds much detail to so smooth a level
    return check(video, f"out/{build}-{name}", baseline="good", history="h", build=build, **options)


def story(fault):
    [own] = [own for own in playlens.history("h") if own.id == fault]
    return own.state, own.last_good, own.first_seen, own.fixed_in


def test_a_fault_is_followed_to_its_fix_and_back(cli):
    assert night("1").passed
    fault = night("2", PROP).groups[0].id
    again = night("3", PROP)
    assert not again.passed and [(g.id, g.known) for g in again.groups] == [(fault, False)]
    assert cli("decide", "h", fault, "--as", "bug", "--note", "crate").status == 0
    assert night("4", PROP).passed
    assert night("5", name="b").passed and story(fault) == ("bug", "1", "2", None)  # another level
    assert night("6").passed and story(fault) == ("fixed", "1", "2", "6")

    assert night("4", PROP).passed and night("3b", PROP, before="4").passed  # older builds, late
    assert story(fault) == ("fixed", "1", "2", "6")
    for build in "78":
        assert [(g.id, g.known) for g in night(build, PROP).groups] == [(fault, False)]
    [listed] = json.loads(cli("history", "h", "--json").out)
    assert listed | {"reason": "", "kind": ""} == {
        "id": fault, "state": "regressed", "last_good": "1", "first_seen": "2", "last_seen": "8",
        "fixed_in": "6", "back_in": "7", "note": "crate", "ticket": None, "reason": "", "kind": "",
    }  # fmt: skip
    assert "back after a fix" in Path("out/8-a/index.html").read_text()
    assert playlens.report("out/8-a").groups[0].id == fault
    playlens.decide("h", fault, "bug")
    assert night("9", PROP).passed


def test_a_hang_or_a_placeholder_is_not_fixed_by_another_recording():
    record("runs/a.mp4", 1, PROP), record("runs/b.mp4", 2)
    fault = check("runs", "out", history="h", build="1").groups[0].id
    check("runs/b.mp4", "out", history="h", build="2")
    assert story(fault)[0] == "new"
    check(record("runs/a.mp4", 1), "out", history="h", build="3")
    assert story(fault) == ("fixed", None, "1", "3")


def test_accepting_one_change_leaves_the_other_and_a_review_can_decide():
    paint = night("1", PAINT).groups[0].id
    playlens.decide("h", paint, "intended")
    both = night("2", PAINT, PROP)
    assert [own.known for own in both.groups] == [False, True]
    [found] = [own for own in both.results[0].anomalies if own.id == both.groups[0].findings[0].id]
    decision = {"start": found.start, "end": found.end, "group": both.groups[0].id}
    Path("r.json").write_text(json.dumps({"source": "a", "location": "a", "confirmed": [decision]}))
    assert [own.state for own in playlens.decide("h", "r.json")] == ["bug"]
    assert night("3", PAINT, PROP).passed


def test_runs_at_once_and_branches_add_up():
    night("1", name="a"), night("1", name="b")
    shutil.copytree("h", "trunk")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: night("2", PROP, name=name), "ab"))
    assert [(own.first_seen, own.last_good) for own in playlens.history("h")] == [("2", "1")] * 2
    shutil.move("h", "branch"), shutil.move("trunk", "h")
    night("3", PAINT)
    for path in Path("branch").rglob("*.json"):  # no file was changed by both, so git would merge
        ours = Path("h", *path.parts[1:])
        assert not ours.exists() or ours.read_bytes() == path.read_bytes()
    shutil.copytree("branch", "h", dirs_exist_ok=True)
    assert [own.first_seen for own in playlens.history("h")] == ["2", "2", "3"]


def test_a_run_that_was_killed_while_filing_leaves_a_history_that_works():
    fault = night("1", PROP).groups[0].id
    shutil.rmtree("h/builds")
    Path("h/faults/.0123.partial").write_text("{")
    assert playlens.history("h") == []
    assert night("1", PROP).groups[0].id == fault and story(fault)[:3] == ("new", None, "1")


def test_bad_input_is_named_and_changes_nothing(cli):
    fault = night("10", PROP).groups[0].id
    assert "newer than 10" in night("9").warnings[0]
    analyze = ("analyze", "runs/9", "--checks", "--no-modes")
    for arguments, message in (
        (("decide", "h", fault, "nothing", "--as", "bug"), "has no fault nothing"),
        (("decide", "h", fault), "--as bug"),
        (("decide", "h", fault, "--as", "bug", "--ticket", "javascript:x"), "is no ticket"),
        (("history", "runs"), "is no history"),
        ((*analyze, "--build", "1"), "add --history"),
        ((*analyze, "--history", "h", "--build", "1", "--before", "77"), "has no other build 77"),
        ((*analyze, "--history", "h", "--known", "out/9-a"), "either --history or --known"),
    ):
        assert message in cli(*arguments).errors[0]
    assert not Path("h/decisions").exists()
    Path(f"h/faults/{fault}.json").write_text("<<<<<<< HEAD\n")
    assert "merge conflict" in cli(*analyze, "--history", "h").errors[0]
    Path("h/history.json").write_text('{"format": 2}')
    assert "upgrade playlens" in cli("history", "h").errors[0]


def test_the_export_has_builds_log_lines_and_links_that_lead_somewhere(cli):
    night("1")
    Path("runs/@all #2").mkdir()
    Path("runs/@all #2/a.log").write_text("ERROR: no <b>crate.png</b>\n")
    fault = night("@all #2", PROP).groups[0].id
    playlens.decide("h", fault, "undecided", note="ask @ann", ticket="https://bugs.test/a b")
    said = cli("export", "out/@all #2-a", "--base-url", "https://ci.test/7/").out
    assert said.startswith("## ❌ 1 new fault in build `@all #2`")
    assert "last good `1`, first in `@all #2`" in said and "<https://bugs.test/a%20b>" in said
    assert "`ERROR: no <b>crate.png</b>`" in said and "@" not in re.sub("`[^`]*`", "", said)
    links = dict(re.findall(r"\[(\w+)\]\(https://ci.test/7/([^)#]+)", said))
    assert links.keys() == {"Before", "After", "Clip", "Report"}
    assert all(Path("out/@all #2-a", name).exists() for name in links.values())


@pytest.mark.parametrize(
    "words", ["@a", "#1", "a `b` c", "<i>", "[a](b)", "www.a.test", "*a*", "a\n# b", "GH-1", ":x:"]
)
def test_text_that_markdown_would_act_on_becomes_code(words):
    assert re.fullmatch(r"(`+)[^\n]*\1", text(words))
    assert text("a prop is gone, 2.5 s in") == "a prop is gone, 2.5 s in"
