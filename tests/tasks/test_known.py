import json
import os
import shutil
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import pytest

import playlens
from playlens.tasks import analyze
from tests.helpers import write_video
from tests.nights import DESERT, LIME, RATE, check, record, stain, walk

EVERYWHERE = [stain(left=left, top=top) for left in (0, 32, 64, 96) for top in (8, 32)]


@pytest.fixture
def gate(cli):
    """After a first night, into `first`, with one missing texture."""
    check(record("monday.mp4", 1, stain()), "first")
    return partial(cli, "analyze", "--no-modes", "--fail-on-anomaly", "-o", "out")


def summary(folder="out"):
    return json.loads(Path(folder, "summary.json").read_text())


@pytest.mark.parametrize(
    ("seed", "stains", "options", "status"),
    [
        pytest.param(1, [stain(2.2, 3.3)], {}, 0, id="a replay"),
        pytest.param(2, [stain(1, 2, left=70, top=30)], {}, 0, id="from another side"),
        pytest.param(2, [stain(chequered=True)], {}, 1, id="another pattern"),
        pytest.param(2, [stain()], {"ground": DESERT}, 1, id="another level"),
        pytest.param(1, [stain(left=90, top=44)], {}, 1, id="another surface in the same view"),
        pytest.param(1, [stain(0.5, 4.5)], {}, 1, id="far longer"),
        pytest.param(1, [stain(), stain(2.4, 2.7, LIME, 80)], {}, 1, id="a second fault within it"),
        pytest.param(1, EVERYWHERE, {}, 1, id="far larger"),
    ],
)  # fmt: skip
def test_only_the_same_fault_passes(gate, seed, stains, options, status):
    run = gate(record("tuesday.mp4", seed, *stains, **options), "--known", "first/summary.json")
    [group], [earlier] = summary()["groups"], summary("first")["groups"]
    assert (run.status, group["known"], group["id"] == earlier["id"]) == (status, *[not status] * 2)
    assert [fault["id"] for fault in summary()["gone"] + summary()["unseen"]] == [
        earlier["id"]
    ] * status
    assert ElementTree.parse("out/junit.xml").getroot().get("failures") == str(status)


def test_new_faults_come_first_and_the_pages_say_which_are_known(gate):
    record("tuesday.mp4", 2, stain(1, 2), stain(3.5, 4.5, chequered=True))
    run = gate("tuesday.mp4", "--known", "first")
    assert run.status == 1 and "Faults: 1 new, 1 known" in run.out
    assert [group["known"] for group in summary()["groups"]] == [False, True]
    before = {path: path.read_bytes() for path in Path("out").rglob("*.*")}
    for page in ("out/index.html", "out/tuesday/report.html"):
        assert before[Path(page)].count(b'" data-state="known">') == 1
    shutil.rmtree("first")
    playlens.report("out")
    assert {path: path.read_bytes() for path in Path("out").rglob("*.*")} == before


def test_a_hang_is_known_only_where_it_hung(cli):
    def hang(seed):
        frames = list(walk(seed, seconds=2))
        return write_video(f"{seed}.mp4", frames + frames[-1:] * 11 * RATE, RATE)

    check(hang(1), "first")
    write_video("a.mkv", [*walk(1, seconds=1.9), *list(walk(1))[19:20] * 120], RATE)
    done = check(["a.mkv", hang(2)], "out", known="first")
    assert {g.findings[0].source: g.known for g in done.groups} == {"a.mkv": True, "2.mp4": False}


def test_a_finding_too_long_to_look_through_is_known_only_in_its_own_footage():
    first, second = (record(f"{n}.mp4", n, stain(2, 36), seconds=38) for n in (1, 2))
    check(first, "first")
    done = check([first, second], "out", known="first")
    assert {g.findings[0].source: g.known for g in done.groups} == {"1.mp4": True, "2.mp4": False}


def test_a_partly_read_recording_is_never_known(gate):
    whole = write_video(Path("cut.mkv"), walk(1, [stain()], seconds=12), RATE).read_bytes()
    assert gate("cut.mkv", "--known", "first").status == 0
    Path("cut.mkv").write_bytes(whole[: len(whole) * 3 // 4])
    assert gate("cut.mkv", "--known", "first").status == 1
    assert [group["known"] for group in summary()["groups"]] == [False]


def test_the_folders_own_summary_serves_night_after_night(gate, monkeypatch):
    nightly = partial(gate, "--known", "out/summary.json")
    assert [nightly("monday.mp4").status for _ in range(2)] == [1, 1]  # a retry is no new night

    # Neither a bad option, a lost input nor a run that is cut short forgets what was known.
    assert nightly("monday.mp4", "--start", "x").status == nightly("lost.mp4").status == 2
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(analyze, "run_jobs", lambda *arguments: 1 / 0)
        check("monday.mp4", "out")
    assert not summary()["groups"] and summary()["recordings"][0]["status"] == "failed"
    assert nightly("monday.mp4").status == 1
    assert [nightly(record("tuesday.mp4", 2, stain(1, 2))).status for _ in range(2)] == [0, 0]
    assert summary()["groups"][0]["sightings"] == summary("first")["groups"][0]["sightings"]

    assert nightly(record("mended.mp4", 1)).status == 0
    assert "no longer occur" in Path("out/index.html").read_text("utf-8")
    assert nightly("monday.mp4").status == 1  # it has come back


def test_a_hitch_excuses_no_hang_for_good():
    frames = list(walk(1, seconds=4))
    check(write_video("a.mp4", frames[:20] + frames[20:21] * 110 + frames[20:], RATE), "first")
    again = write_video("b.mp4", frames[:20] + frames[20:21] * 120 + frames[20:], RATE)
    for_good = write_video("c.mp4", frames[:20] + frames[20:21] * 120, RATE)
    done = check([again, for_good], "out", known="first")
    assert {g.findings[0].source: g.known for g in done.groups} == {"b.mp4": True, "c.mp4": False}


@pytest.mark.parametrize("dies_at", ["playlens.css", "index.html", "junit.xml", "summary.json"])
def test_a_run_that_dies_while_writing_makes_no_fault_known(gate, monkeypatch, dies_at):
    replaced = Path.replace

    def replace(path, target):
        if (
            Path(target).name == dies_at
            and Path(target).parent.name == "out"
            and Path("out/monday").exists()
        ):
            raise KeyboardInterrupt
        return replaced(path, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", replace)
        check("monday.mp4", "out")
    assert gate(record("tuesday.mp4", 2, stain(1, 2)), "--known", "out").status == 1


def test_a_full_disk_leaves_no_verdict_and_loses_no_fault(gate, monkeypatch):
    def refuse(path, mode="r", **options):
        if "w" in mode:
            raise OSError(28, "No space left on device")
        return opened(path, mode, **options)

    gate("monday.mp4")
    tuesday, opened = record("tuesday.mp4", 2, stain(1, 2)), Path.open
    assert gate(tuesday, "--known", "out").status == 0
    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", refuse)
        assert "No space" in gate(tuesday, "--known", "out").errors[0]
    assert not any(Path("out", n).exists() for n in ("junit.xml", "summary.json", "index.html"))
    assert gate(tuesday, "--known", "out/summary.json").status == 0


@pytest.mark.parametrize(
    ("spoil", "said"),
    [(lambda text: text[:300], "is damaged"), (lambda text: text.replace("1", "9", 1), "upgrade")],
)
def test_a_summary_that_cannot_be_read_is_kept(gate, spoil, said):
    gate("monday.mp4")
    (path := Path("out/summary.json")).write_text(spoiled := spoil(path.read_text()))
    run = gate(record("mended.mp4", 1), "--known", path)
    assert run.status == 2 and said in run.errors[0] and path.read_text() == spoiled
    assert ElementTree.parse("out/junit.xml").getroot().get("errors") == "1"
    assert gate("mended.mp4").status == 2 * (said == "upgrade")
    assert spoiled in [own.read_text() for own in Path("out").glob("summary*.json")]


def test_a_released_review_is_known_unless_its_video_is_newer(gate):
    location = str(Path("monday.mp4").resolve())
    review = {"format": 1, "source": "monday.mp4", "location": location}
    Path("old.json").write_text(json.dumps(review | {"confirmed": [{"start": 2, "end": 3}]}))
    record("tuesday.mp4", 1, stain(2.1, 3.1))
    assert gate("monday.mp4", "tuesday.mp4", "--known", "old.json").status == 0
    assert summary()["groups"][0]["kind"] == "missing_texture"
    record("monday.mp4", 5, stain(chequered=True))
    os.utime("old.json", (0, 1e9))
    run = gate("monday.mp4", "--known", "old.json")
    assert run.status == 1 and "monday.mp4 is newer" in run.err


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "can't be read"),
        ("[" * 100_000, "not JSON"),
        ("[]", "not a playlens summary or review"),
        ('{"format": 9, "recordings": [], "groups": []}', "upgrade playlens"),
        ('{"format": 3, "recordings": []}', "upgrade playlens"),
        ('{"recordings": [], "groups": [{"id": 1}]}', "groups.0.id"),
        ('{"source": "a", "location": "a", "confirmed": [{"start": 1}]}', "confirmed.0.end"),
    ],
    ids=range(7),
)  # fmt: skip
def test_a_bad_known_file_is_one_line_and_no_pass(cli, content, cause):
    check(record("run.mp4", 1, seconds=2), "out")
    if content:
        Path("known.json").write_text(content)
    run = cli("analyze", "run.mp4", "--no-modes", "--checks", "-o", "out", "--known", "known.json")
    assert run.status == 2 and len(run.errors) == 1 and cause in run.errors[0]
    assert summary()["recordings"][0]["status"] == "failed"
