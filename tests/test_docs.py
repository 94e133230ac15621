"""The demo, and then every `sh` and `python` block of the manual, as a newcomer would run them."""

import re
import shlex
from pathlib import Path

import pytest

import playlens
from playlens.base.files import DATA

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"```(sh|python)\n(.*?)```", re.DOTALL)
PAGES = [page for page in sorted(ROOT.glob("docs/*.md")) if BLOCK.search(page.read_text("utf-8"))]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return playlens.demo(tmp_path_factory.mktemp("newcomer") / "playlens-demo")


@pytest.mark.real_model
def test_the_demo_finds_two_modes_and_its_faults(demo):
    assert {span.mode for own in demo.results for span in own.modes} >= {"threat", "explore"}
    [wall] = [group for group in demo.groups if group.sightings[0].spot]
    assert len({finding.source for finding in wall.findings}) == 3
    folder = demo.index.parent
    passing = folder / "footage" / "tonight.mp4"
    scored = playlens.evaluate("anomalies", passing, normal=folder / "freedoom.normal")
    assert scored.found == len(scored.events) == 3
    assert sum(path.stat().st_size for path in (DATA / "demo").rglob("*.*")) <= 4_000_000


@pytest.mark.real_model
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_runs(page, demo, cli, monkeypatch):
    monkeypatch.chdir(demo.index.parent.parent)
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(code, {})
        for line in code.splitlines() if language == "sh" else ():
            program, *arguments = shlex.split(line.partition(" > ")[0])
            run = cli(*arguments)
            assert (program, run.status) == ("playlens", 0) and run.out, run.err


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target, anchor in re.findall(r"\]\(([^):#]+)(?:#([^)]+))?\)", page.read_text("utf-8")):
            content = (page.parent / target).read_bytes().decode(errors="ignore")
            headings = re.findall(r"^#+ (.*)", content.lower(), re.MULTILINE)
            assert not anchor or anchor in [heading.replace(" ", "-") for heading in headings]
