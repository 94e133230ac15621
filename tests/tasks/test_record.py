"""`record`, on real processes and the real Godot scene."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

import playlens
from playlens.footage.logs import read_log
from tests.nights import check

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.skipif(not shutil.which("Xvfb"), reason="needs Xvfb")
needs_godot = pytest.mark.skipif(not shutil.which("godot3-runner"), reason="needs godot3-runner")
# A window that changes its colour, and a helper process that would outlive it.
WINDOW = """
import os, subprocess, sys, time
from Xlib import display
screen = (connection := display.Display()).screen()
window = screen.root.create_window(30, 20, 160, 90, 0, screen.root_depth, background_pixel=0x808080)
window.map()
helper = subprocess.Popen(["sleep", "60"] if sys.argv[2:] else ["true"])
print("pids", os.getpid(), helper.pid, flush=True)
for step in range(int(sys.argv[1])):
    window.change_attributes(background_pixel=0x804000 + step % 50 * 4)
    window.clear_area(), connection.sync(), time.sleep(0.03)
print("Error: out of steps", file=sys.stderr, flush=True)
os.abort()
"""


@pytest.fixture(autouse=True)
def no_display(monkeypatch, tmp_path):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def have_ended(log):
    stats = [
        Path(f"/proc/{pid}/stat")
        for pid in re.search(r"pids (\d+) (\d+)", log.read_text()).groups()
    ]
    return all(not own.exists() or ") Z" in own.read_text() for own in stats)


def test_a_crash_is_a_finding_with_its_last_words_and_nothing_is_left_running():
    done = playlens.record([sys.executable, "-c", WINDOW, "40", "helper"], "runs/a.mp4")
    until(lambda: have_ended(done.log))
    [crash] = check("runs").results[0].anomalies
    assert (done.status, crash.kind, crash.log) == (-6, "crashed", ["Error: out of steps"])


def test_a_game_is_stopped_in_time_and_one_that_never_starts_fails(cli):
    done = playlens.record([sys.executable, "-c", WINDOW, "9999"], "a.mp4", seconds=1.5)
    assert done.status is None and have_ended(done.log) and check("a.mp4").passed
    assert cli("record", "-o", "a.mp4", "--", "true").status == 0
    assert [own.kind for own in check("a.mp4").groups] == ["crashed"]
    Path("b.mp4").write_text("someone's work")
    assert (
        "is not a recording that playlens wrote" in cli("record", "-o", "b.mp4", "true").errors[0]
    )
    assert "can't be started" in cli("record", "-o", "c.mp4", "no-such-game").errors[0]


def test_a_killed_recording_plays_and_does_not_pass():
    command = [
        "-m",
        "playlens",
        "record",
        "-o",
        "a.mp4",
        "--",
        sys.executable,
        "-c",
        WINDOW,
        "9999",
    ]
    with subprocess.Popen([sys.executable, *command]) as recorder:
        until(lambda: Path("a.mp4").exists() and Path("a.mp4").read_bytes().count(b"moof") > 1)
        recorder.kill()
    until(lambda: have_ended(Path("a.log")))
    done = check("a.mp4")
    assert done.results[0].duration >= 1 and not done.passed
    assert read_log(Path("a.mp4")).ending is None


@needs_godot
def test_a_studios_week_with_the_commands_of_the_manual(cli, monkeypatch):
    page = (ROOT / "docs" / "nightly.md").read_text("utf-8")
    record, analyze = re.findall(r"^\$ playlens (.*)", page, re.MULTILINE)
    record = record.replace("benchmarks/", f"{shlex.quote(str(ROOT))}/benchmarks/")
    # Reading each frame back, as RAW does, keeps this Godot from crashing as it quits.
    for name, value in {"SECS": "5", "RAW": os.devnull, "LP_NUM_THREADS": "1"}.items():
        monkeypatch.setenv(name, value)

    def night(build, *changes):
        """The gate's exit status, and the faults that are new."""
        monkeypatch.setenv("CHANGES", ",".join(changes))
        assert cli(*shlex.split(record.replace("good/", "tonight/"))).status == 0
        status = cli(*shlex.split(analyze.replace("101", build))).status
        return status, [own.id for own in playlens.history("history") if own.state == "new"]

    assert cli(*shlex.split(record)).status == 0
    assert night("101") == (0, [])
    status, [paint] = night("102", "art")
    assert status == 1 and cli("decide", "history", paint, "--as", "intended").status == 0
    status, [prop] = night("103", "art", "noprop")
    assert status == 1 and cli("decide", "history", prop, "--as", "bug").status == 0
    status, more = night("104", "art", "noprop", "wrongtex", "text")
    assert (status, len(more)) == (1, 2) and playlens.decide("history", more, "bug")
    assert night("105", "art", "wrongtex", "text") == (0, [])
    assert night("106", "art", "wrongtex", "text", "noprop") == (1, [])
    assert {
        own.id: (own.state, own.last_good, own.first_seen, own.fixed_in)
        for own in playlens.history("history")
    } == {
        paint: ("intended", "101", "102", None),
        prop: ("regressed", "102", "103", "105"),
    } | dict.fromkeys(more, ("bug", "103", "104", None))
    assert "back in `106`" in cli("export", "out").out
    assert night("107", "notex")[0] == 1
    said = cli("export", "out").out
    assert "first in `107`" in said and "crate_albedo.png" in said and "set_locale" not in said
