import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image

import playlens
from playlens.reporting import pages
from playlens.tasks.workers import run_jobs
from tests.helpers import BLUE, GREEN, GREY, RED, flat, game, green_then_red, write_video

analyze = partial(playlens.analyze, output="out", modes="colours.toml")


def spans(result):
    return [(span.mode, span.start, span.end) for span in result.modes]


def test_the_outputs_of_the_design(fakes, cli):
    run = cli("analyze", green_then_red("run.mp4"), "-o", "out", "--modes", "colours.toml")
    assert run.status == 0 and "explore 50%" in run.out and run.err == ""
    result = json.loads(Path("out/run/result.json").read_text())
    modes, settings = result.pop("modes"), result.pop("settings")
    assert result == {
        "format": 1,
        "source": "run.mp4",
        "duration": 6,
        "complete": True,
        "warnings": [],
        "anomalies": None,
        "stuck": [],
        "log": [],
    }
    assert [(m["mode"], m["start"], m["end"]) for m in modes] == [
        ("explore", 0, 3),
        ("threat", 3, 6),
    ]
    assert settings["modes"]["image_model"]["weights"] == "fake"
    assert (
        Path("out/run/timeline.csv")
        .read_text()
        .startswith("start,end,mode,score\n0.0,3.0,explore,")
    )
    assert "00:00:03.000 --> 00:00:06.000\nthreat" in Path("out/run/modes.vtt").read_text()
    assert "run/report.html" in Path("out/index.html").read_text()


def test_one_bad_file_does_not_stop_the_others(fakes, cli):
    Path("empty.mp4").touch()
    run = cli(
        "analyze", "empty.mp4", "gone.mp4", green_then_red("run.mp4"), "--modes", "colours.toml"
    )
    assert run.status == 2 and len(run.errors) == len(run.err.splitlines()) == 2
    assert Path("playlens-out/run/result.json").exists()
    assert "empty.mp4: the file is empty" in Path("playlens-out/index.html").read_text()


def test_inputs_with_one_name_never_collide(fakes):
    for folder, colour in (("a", RED), ("b", GREEN), ("c", BLUE)):
        Path(folder).mkdir()
        write_video(f"{folder}/run.mp4", [flat(colour)] * 10)
    reports = analyze("a").reports + analyze(["b", "c"]).reports
    assert [playlens.load_result(r.parent).modes[0].mode for r in reports] == [
        "threat",
        "explore",
        "barter",
    ]
    assert analyze(["a", "b", "c"]).reports == reports


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_unicode(fakes, cli):
    name = green_then_red(Path("a.mp4")).rename(os.fsdecode(b"caf\xe9.mp4"))
    assert cli("analyze", name, "--modes", "colours.toml").status == 0
    assert "caf%EF%BF%BD/report.html" in Path("playlens-out/index.html").read_text()


def test_reruns_skip_or_reuse_unless_the_input_changed(fakes):
    report = analyze(green_then_red("run.mp4")).reports[0]
    written, seen = report.stat().st_ino, fakes.pictures_seen
    analyze("run.mp4")
    assert report.stat().st_ino == written
    Path("colours.toml").write_text(Path("colours.toml").read_text().replace("threat", "fight"))
    assert spans(analyze("run.mp4").results[0])[1] == ("fight", 3, 6)
    assert fakes.pictures_seen == seen
    assert spans(analyze(write_video("run.mp4", [flat(BLUE)] * 60)).results[0]) == [
        ("barter", 0, 6)
    ]


def test_an_earlier_result_survives_an_interrupted_run(fakes, monkeypatch):
    analyze(green_then_red("run.mp4"))
    before = {path: path.read_bytes() for path in Path("out/run").rglob("*.*")}

    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(pages, "report_page", interrupt)
    with pytest.raises(KeyboardInterrupt):
        analyze(green_then_red("run.mp4", seconds=2))
    assert {path: path.read_bytes() for path in Path("out/run").rglob("*.*")} == before
    assert "did not finish" in ElementTree.parse("out/junit.xml").findtext(".//error")


def test_subtitles_add_to_the_picture_or_stand_in_for_it(fakes):
    write_video("run.mp4", [flat((75, 160, 75))] * 80)
    Path("run.srt").write_text("1\n00:00:02,000 --> 00:00:05,000\nThe merchant names a price.\n")
    assert spans(analyze("run.mp4", method="supplied").results[0]) == [("barter", 2, 5)]
    assert ("barter", 2, 5) in spans(analyze("run.mp4").results[0])


def test_search_by_words_and_by_example(fakes, cli):
    colours = [GREEN] * 70 + [BLUE] * 70 + [GREY] * 70
    analyze([write_video("a.mp4", map(flat, colours)), green_then_red("b.mp4")])
    Image.fromarray(flat(RED)).save("example.png")
    for query, best in (("a blue room", ("a.mp4", 7)), ("example.png", ("b.mp4", 3))):
        hits = [json.loads(line) for line in cli("search", query, "out", "--json").out.splitlines()]
        assert (hits[0]["source"], hits[0]["time"]) == best
        assert [hit["doubtful"] for hit in hits] == [False] + [True] * (len(hits) - 1)


def test_compare(fakes, cli):
    for build, lengths in (("old", (20, 22, 24)), ("new", (70, 72, 76))):
        clips = [
            write_video(f"{n}.mp4", [flat(RED)] * n + [flat(GREEN)] * (100 - n)) for n in lengths
        ]
        analyze(clips, output=build)
    threat = next(
        line for line in cli("compare", "old", "new").out.splitlines() if "threat" in line
    )
    assert threat.split()[-2:] == ["+50.7", "up"]
    assert "▲ up" in Path("comparison.html").read_text(encoding="utf-8")
    assert "holds no results" in cli("compare", "old", "gone").errors[0]


def test_the_ci_gate(toy, cli):
    gate = partial(cli, "analyze", "--no-modes", "--normal", toy.normal, "-o", "out")
    assert gate(toy.faulty).status == 0
    assert gate(toy.faulty, "--fail-on-anomaly").status == 1
    attached = ElementTree.parse("out/junit.xml").findtext(".//system-out")
    assert Image.open(attached.removeprefix("[[ATTACHMENT|").removesuffix("]]")).size == (128, 96)
    assert gate(toy.clean, "--fail-on-anomaly").status == 0
    assert ElementTree.parse("out/junit.xml").getroot().get("failures") == "0"
    whole = write_video(Path("cut.mkv"), game(8, 10), 30).read_bytes()
    Path("cut.mkv").write_bytes(whole[: len(whole) // 2])
    partial_run = gate("cut.mkv", "--fail-on-anomaly")
    assert partial_run.status == 1 and "read only in part" in partial_run.err


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def batch(toy, monkeypatch):
    """A command for four recordings, with no cache to shorten it, and a check of them."""
    expected = playlens.analyze(toy.faulty, "single", no_modes=True, normal=toy.normal).results[0]
    monkeypatch.setenv("PLAYLENS_CACHE_MB", "0")
    monkeypatch.setenv("PLAYLENS_CACHE", str(Path("cache").resolve()))
    Path("runs").mkdir()
    for number in range(4):
        shutil.copy(toy.faulty, f"runs/{number}.mp4")

    def check():
        assert [playlens.load_result(f"out/{n}").anomalies for n in range(4)] == [
            expected.anomalies
        ] * 4
        assert not list(Path("out").rglob(".*"))

    return [
        sys.executable,
        "-m",
        "playlens",
        "analyze",
        "runs",
        "-o",
        "out",
        "--no-modes",
        "--normal",
        toy.normal,
    ], check


def test_after_a_kill_a_rerun_finishes_the_work(batch):
    command, check = batch
    with subprocess.Popen([*command, "--jobs", "2"]) as first:
        wait_for(lambda: list(Path("out").glob("*/result.json")))
        first.kill()
    subprocess.run([*command, "--jobs", "2"], check=True)
    check()


def test_a_dying_process_loses_only_its_own_job():
    jobs = [signal.SIGCHLD, signal.SIGKILL, signal.SIGWINCH]  # the first and the last do nothing
    outcomes = run_jobs(signal.raise_signal, jobs, 2, None)
    assert [outcomes[job] is None for job in jobs] == [True, False, True]


def test_a_dask_cluster_that_loses_a_worker(batch):
    from distributed import Client

    command, check = batch
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    address, dask = f"tcp://127.0.0.1:{port}", [sys.executable, "-m", "dask"]
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = [*dask, "worker", address, "--nthreads", "1", "--no-nanny", *local]
    commands = [[*dask, "scheduler", "--port", port, *local], worker, worker]
    Path("elsewhere").mkdir()
    cluster = [
        subprocess.Popen(own, cwd="elsewhere", stderr=subprocess.DEVNULL) for own in commands
    ]
    try:
        with Client(address, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
            run = subprocess.Popen([*command, "--scheduler", address])
            cluster.append(run)
            wait_for(lambda: all(client.processing().values()))
        cluster[1].kill()
        assert run.wait(180) == 0
    finally:
        for process in cluster:
            process.kill()
            process.wait()
    check()
