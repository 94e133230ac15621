"""playlens replaces only what it wrote."""

import json
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import playlens
from playlens.base import files
from playlens.detectors.normal.model import load_normal
from playlens.results.review import load_reviews
from playlens.tasks.known import reviewed
from tests.helpers import GREEN, RED, flat, game, green_then_red, write_video

check = partial(playlens.analyze, output="out", no_modes=True, checks=True)
STORED = Path(__file__).parents[1] / "stored"


def everything():
    return {p: p.read_bytes() for p in Path().rglob("*") if p.is_file() and "cache" not in p.parts}


@pytest.fixture
def run():
    Path("run.csv").write_text("start,end,mode\n0,3,explore\n3,6,threat\n")
    return green_then_red("run.mp4")


@pytest.mark.parametrize(
    "command",
    [
        "learn run.mp4 -o other.mp4",
        "learn run.mp4 -o taught.modes",
        "teach run.mp4 -o run.csv",
        "teach run.mp4 -o game.normal",
        "teach run.mp4 -o colours.toml",
        "analyze run.mp4 --no-modes --checks -o site",
        "analyze run.mp4 --no-modes --checks -o tests",
        "compare out out -o site/index.html",
        "compare out out -o out/index.html",
        "simulate --steps 5 -o clips",
    ],
)
def test_another_file_is_never_replaced(fakes, cli, run, command):
    shutil.copy(run, "other.mp4")
    shutil.copy(STORED / "normal-1.safetensors", "game.normal")
    shutil.copy(STORED / "modes-1.toml", "taught.modes")
    for name in ("site/index.html", "tests/junit.xml", "clips/run_0000.mp4"):
        Path(name).parent.mkdir()
        Path(name).write_text("<title>about playlens</title>")
    check(run)
    before = everything()
    done = cli(*command.split())
    assert done.status == 2 and "that playlens wrote" in done.errors[0]
    assert everything() == before


def test_a_users_folder_of_the_recordings_name_is_left_alone(run):
    Path("out/run").mkdir(parents=True)
    Path("out/run/timeline.csv").write_text("mine")
    [report] = check(run).reports
    assert [path.read_text() for path in Path("out/run").iterdir()] == ["mine"]
    assert check(run).reports == [report] and report.exists()


def test_an_edited_table_is_kept(run):
    check(run)
    Path("out/run/timeline.csv").write_text("corrected")
    check(run, reading=playlens.ReadOptions(end=5))
    assert [path.read_text() for path in Path("out/run").glob("*.edited*")] == ["corrected"]


@pytest.mark.parametrize("damage", [lambda b: b[:200], lambda b: b"", lambda b: bytes(len(b))])
def test_a_cut_result_is_redone(run, damage):
    first, stored = check(run), Path("out/run/result.json")
    stored.write_bytes(damage(stored.read_bytes()))
    assert check(run) == first and playlens.load_result(stored) == first.results[0]


def test_a_newer_result_is_not_replaced(run):
    check(run)
    Path("out/run/result.json").write_text('{\n "format": 99}')
    assert check(run).reports[0].parent.name != "run"


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such names")
@pytest.mark.parametrize(("name", "folder"), [("12:30 .mp4", "12_30"), ("aux.mp4", "aux_")])
def test_folder_names_suit_every_system(run, name, folder):
    assert check(Path(run).rename(name)).reports[0].parent.name == folder


def test_a_partial_model_replaces_nothing(cli, toy):
    model = Path(shutil.copy(toy.normal, "game.normal"))
    done = cli("learn", toy.clean, "mistyped.mp4")
    assert done.status == 2 and model.read_bytes() == toy.normal.read_bytes()
    assert load_normal(Path("game.partial.normal")).header.seconds == 10


def test_teaching_a_written_mode_set_in_place_keeps_the_original(fakes, run):
    written = Path("colours.toml").read_text()
    playlens.teach(run, "colours.toml", modes="colours.toml")
    assert Path("colours.untaught.toml").read_text() == written != Path("colours.toml").read_text()


def test_a_review_is_taught_as_it_was_framed(fakes):
    picture = flat(GREEN)
    picture[:, :24] = RED
    review = {"source": write_video("run.mp4", [picture] * 30), "location": "run.mp4"}
    review |= {
        "reading": {"crop": [0, 0, 0.25, 1]},
        "modes": [{"mode": "lava", "start": 0, "end": 3}],
    }
    Path("r.json").write_text(json.dumps(review))
    classifier = playlens.Classifier(playlens.teach("r.json", modes="colours.toml").path)
    [closest] = [e for e in classifier(flat(RED)).closest if e.mode == "lava"][:1]
    assert closest.similarity > 0.99


def test_two_extensions_at_once_lose_nothing(toy):
    shutil.copy(toy.normal, "game.normal")
    for start, end, _ in toy.faults[:2]:
        review = {
            "source": str(toy.faulty),
            "location": "",
            "dismissed": [{"start": start, "end": end}],
        }
        Path(f"{start}.json").write_text(json.dumps(review))
    with ThreadPoolExecutor() as pool:
        list(pool.map(partial(playlens.learn, extend="game.normal"), Path().glob("*.json")))
    assert len(load_normal(Path("game.normal")).dismissals.allowed) == 2


def test_two_analyses_at_once_both_finish(run):
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(check, [run, run])
    assert first == second and not first.failures and not list(Path("out").rglob(".*"))


def test_a_lock_admits_one_at_a_time():
    def count(_):
        with files.locked(path):
            seen = int(path.read_text())
            time.sleep(0.002)
            path.write_text(str(seen + 1))

    (path := Path("counter").absolute()).write_text("0")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count, range(40)))
    assert path.read_text() == "40"


@pytest.mark.skipif(sys.platform == "win32", reason="it has no SIGTERM")
def test_sigterm_leaves_no_files(toy, monkeypatch):
    Path("scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(Path("scratch").absolute()))
    with subprocess.Popen([sys.executable, "-m", "playlens", "learn", toy.good]) as process:
        while not list(Path().glob(".*.lock")):
            assert process.poll() is None
            time.sleep(0.05)
        time.sleep(1)
        process.terminate()
    assert process.returncode == 128 + signal.SIGTERM and everything() == {}


@pytest.mark.parametrize(
    "command", ["analyze run.mp4 --no-modes --checks", "learn run.mp4", "teach run.mp4"]
)
def test_a_name_too_long_is_one_line(cli, run, command):
    done = cli(*command.split(), "-o", "x" * 400)
    assert done.status == 2 and "can't be written" in done.err and len(done.err.splitlines()) == 1


@pytest.mark.parametrize("name", ["deep.json", "deep.toml"])
def test_deep_nesting_is_one_line(cli, name):
    Path(name).write_text("a = " * name.endswith("toml") + "[" * 100_000)
    done = cli("teach", name, *(["--modes", name] if name.endswith("toml") else []))
    assert done.status == 2 and done.err.startswith(f"error: {name}") and len(done.errors) == 1


junk = st.recursive(
    st.none()
    | st.booleans()
    | st.floats()
    | st.integers()
    | st.sampled_from(["", "x" * 5000, "\0", "/"]),
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.dictionaries(
            st.sampled_from(
                ["start", "end", "crop", "ignore", "path", "names", "input", "reading", "modes"]
            ),
            inner,
        )
    ),
    max_leaves=6,
)


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(["result", "review"]), st.data())
def test_any_value_in_a_stored_file_is_read_or_refused(kind, data):
    stored = json.loads((STORED / f"{kind}-1.json").read_text())
    stored[data.draw(st.sampled_from(sorted(stored)))] = data.draw(junk)
    (path := Path("stored.json")).write_text(json.dumps(stored))
    try:
        if kind == "result":
            result = playlens.load_result(path)
            assert result.seconds > 0 and all(
                isinstance(n, str) for n in [result.location, *result.mode_names]
            )
        else:
            assert all(reviewed(review, path).recording.exists() for review in load_reviews(path))
    except playlens.PlaylensError as error:
        assert str(error).startswith("stored.json: ")


def test_anomalies_have_a_kind_a_peak_and_a_lasting_id():
    video = write_video("a.mp4", game(5, 1, [(1, 2, "magenta"), (3, 4, "magenta")]), 30)
    here, there = (
        check(path).results[0].anomalies for path in (video, shutil.copy(video, "b.mp4"))
    )
    assert here == there and len({anomaly.id for anomaly in here}) == 2
    assert all(a.kind == "missing_texture" and a.start <= a.peak <= a.end for a in here)
