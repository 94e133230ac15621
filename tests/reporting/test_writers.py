import csv
import html
import io
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from playlens import Result
from playlens.faults.groups import findings_of, triage
from playlens.reporting import pages, writers
from playlens.reporting.index import index_page, verdict
from playlens.reporting.junit import junit_xml
from playlens.reporting.pacing import pacing
from playlens.results.playback import Playback
from playlens.results.stored import as_json
from playlens.results.summary import Entry, Summary
from tests.helpers import make_result

awkward = st.lists(
    st.sampled_from(
        ["</script>", "<b>", "-->", "\n\n", "=1+1", "@", '"', "&amp;", "\x1b", ",", "]]>"]
    )
    | st.text(max_size=3),
    max_size=4,
).map("".join)


def with_text(text):
    return make_result([(text, 1, 3661.5)], [(2, 3, text)], 4000, source=text, warnings=[text])


@given(awkward)
def test_json_reads_back(text):
    assert Result.model_validate(json.loads(as_json(with_text(text)))) == with_text(text)


@given(awkward)
def test_csv_has_the_text_and_no_formula(text):
    for writer, column in ((writers.timeline_csv, "mode"), (writers.anomalies_csv, "reason")):
        [row] = csv.DictReader(io.StringIO(writer(with_text(text)), newline=""))
        assert row[column] in (text, f"'{text}")
        assert not row[column].lstrip().startswith(("=", "+", "-", "@"))


@given(awkward)
def test_vtt_has_one_cue_and_no_markup(text):
    header, _, times, words, end = writers.modes_vtt(with_text(text)).split("\n")
    assert (header, times, end) == ("WEBVTT", "00:00:01.000 --> 01:01:01.500", "")
    assert not re.search("[<>]", words) and html.unescape(words).split() == text.split()


def run_of(results, *failures):
    entries = [Entry.done(name, result) for name, result in results.items()]
    findings = [f for name, result in results.items() for f in findings_of(name, result, {})]
    failed = [Entry.failed(failure) for failure in failures]
    return Summary(recordings=entries + failed, groups=triage(findings, [])[0])


@given(awkward)
def test_junit_parses_and_its_cases_are_unique(text):
    twice = make_result([], [(2, 3, text)] * 2, complete=False)
    results = {"a": twice, "b": make_result(), "c": make_result([], [])}
    stills = {("a", twice.anomalies[0].id): "x.jpg"}
    root = ElementTree.fromstring(junit_xml(run_of(results, text, text), results, stills))
    names = [case.get("name") for case in root.iter("testcase")]
    assert len(set(names)) == len(names) == 9
    assert [root.get(count) for count in ("failures", "errors", "skipped")] == ["3", "2", "1"]
    assert root.findtext(".//system-out") == "[[ATTACHMENT|x.jpg]]"


@given(awkward.filter(lambda text: "\0" not in text))
def test_text_adds_no_tag_to_a_page(text):
    def tags(text):
        results = {"a": with_text(f"x{text}x")}
        report = pages.report_page(results["a"], Path("out"), [], Playback())
        index = index_page(run_of(results, f"x{text}"), results, {}, {})
        return re.findall(r"<[/!]?[\w-]+", report + index)

    assert tags(text) == tags("")


def test_pacing():
    paced = pacing(
        make_result([("a", 0, 10), ("b", 10, 40), ("c", 20, 30), ("a", 50, 70), ("a", 80, 85)])
    )
    assert paced.shares == {"a": 0.35, "b": 0.3, "c": 0.1}
    assert paced.idle_share == pytest.approx(0.35) and paced.longest["a"].start == 50
    assert paced.transitions == {("a", "b"): 1, ("b", "a"): 1, ("c", "a"): 1}


def test_the_index_puts_the_worst_first():
    results = {
        "clean": make_result([], []),
        "bad": make_result([], [(1, 2, "x")]),
        "cut": make_result(complete=False),
    }
    page = index_page(run_of(results, "broken.mp4: empty"), results, {}, {}).partition("<tbody>")[2]
    assert re.findall(r"Failed|\w+(?=/report.html\">)", page) == ["Failed", "cut", "bad", "clean"]


@pytest.mark.parametrize(
    ("result", "tone"),
    [
        (make_result([], []), "good"),
        (make_result(), "warn"),
        (make_result([], [], complete=False), "bad"),
        (make_result([], [(1, 2, "x")]), "bad"),
    ],
)
def test_only_what_was_checked_whole_is_green(result, tone):
    assert verdict(run_of({"a": result, "b": make_result([], [], source="b")}))[0] == tone
