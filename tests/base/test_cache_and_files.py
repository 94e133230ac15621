import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import diskcache
import numpy as np
import pytest

from playlens.base import cache
from playlens.base.files import sparing, staged
from playlens.base.streams import Pacer, Reservoir
from playlens.base.times import clock


@pytest.fixture(autouse=True)
def own_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("PLAYLENS_CACHE", str(tmp_path / "cache"))


def test_cache_stays_within_its_limit_and_keeps_the_newest(monkeypatch):
    monkeypatch.setenv("PLAYLENS_CACHE_MB", "1")
    for number in range(40):
        cache.put(str(number), bytes(40_000))
        assert cache.size() <= 1e6
    assert cache.get("39") and not cache.get("0")


def test_a_damaged_entry_is_a_miss():
    cache.put("a", bytes(100_000))
    [path] = cache.folder().rglob("*.val")
    path.write_bytes(path.read_bytes()[:-1])
    assert cache.get("a") is None


def test_a_pickle_in_the_cache_is_never_loaded():
    class Trap:
        def __reduce__(self):
            return Path.touch, (Path("ran"),)

    with diskcache.Cache(cache.folder()) as shared:
        shared["a"] = Trap()
    assert cache.get("a") is None and not Path("ran").exists()


def test_other_code_has_other_keys(monkeypatch, tmp_path):
    monkeypatch.setattr(cache, "SOURCE", tmp_path)
    monkeypatch.setattr(cache, "code_digest", cache.code_digest.__wrapped__)
    keys = []
    for code in ("a = 1", "a = 2", "a = 1"):
        (tmp_path / "module.py").write_text(code)
        keys.append(cache.key("question"))
    assert keys[0] == keys[2] != keys[1]


def test_writers_at_once_never_show_half_an_entry():
    def write_and_read(number):
        cache.put("shared", bytes([number]) * 200_000)
        return cache.get("shared")

    with ThreadPoolExecutor(4) as pool:
        assert all(len(set(entry)) == 1 for entry in pool.map(write_and_read, range(40)))


def test_writers_at_once_lose_no_entry(caplog):
    names = [str(number) for number in range(200)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda name: cache.put(name, name.encode()), names))
    assert [cache.get(name) for name in names] == [name.encode() for name in names]
    assert caplog.text == ""


def test_clearing_spares_the_users_own_files(cli, tmp_path):
    cache.put("a", b"answer")
    (tmp_path / "cache" / "notes.txt").write_text("mine")
    assert "0.0 MB" in cli("cache", "--clear").out
    assert cache.get("a") is None and (tmp_path / "cache" / "notes.txt").exists()


def test_an_unusable_cache_costs_only_time(tmp_path, caplog):
    (tmp_path / "cache").write_text("a file where the folder should be")
    assert cache.each(["x"], ["x"], lambda missing: [b"computed"]) == [b"computed"]
    assert caplog.text.count("the cache can't be used") == 1


@pytest.mark.parametrize("root", ["~/x", "$HOME/x"])
def test_the_folder_that_is_cleared_is_the_one_that_is_used(cli, monkeypatch, tmp_path, root):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    monkeypatch.setenv("PLAYLENS_CACHE", root)
    cache.put("a", bytes(10**6))
    assert f"{tmp_path / 'x' / 'entries'}: 1.0 MB" in cli("cache").out
    cli("cache", "--clear")
    assert cache.get("a") is None


@pytest.mark.parametrize(
    "harm",
    [
        lambda index: b"x" * len(index),
        lambda index: index[:4096].ljust(len(index), b"x"),
        lambda index: index.replace(b"CREATE TABLE", b"CREATE T\xffBLE"),
        lambda index: index.replace(b"disk_pickle", b"disk_tickle"),
    ],
    ids=["all", "pages", "schema", "settings"],
)
def test_a_corrupt_cache_is_started_again(caplog, harm):
    cache.put("a", b"answer")
    index = cache.folder() / "cache.db"
    index.write_bytes(harm(index.read_bytes()))
    assert cache.each(["a"], ["a"], lambda missing: [b"again"]) == [b"again"]
    assert cache.get("a") == b"again" and "the cache was corrupt" in caplog.text


def test_the_cache_needs_no_shared_memory_even_if_it_was_made_with_it():
    diskcache.Cache(cache.folder()).close()
    cache.put("a", b"answer")
    with closing(sqlite3.connect(cache.folder() / "cache.db")) as index:
        assert index.execute("PRAGMA journal_mode").fetchone() != ("wal",)
    assert cache.get("a") == b"answer"


def test_a_failed_stage_leaves_the_earlier_files():
    with staged(Path("out"), "a") as stage:
        (stage / "a").write_text("first")
    with pytest.raises(KeyboardInterrupt), staged(Path("out"), "a") as stage:
        (stage / "a").write_text("second")
        raise KeyboardInterrupt
    assert Path("out/a").read_text() == "first"
    assert [path.name for path in Path().iterdir()] == ["out"]


def test_pacer_halves_a_rate_despite_rounded_timestamps():
    pacer = Pacer(30)
    assert [n for n in range(600) if pacer.admits(round(n / 60, 3))] == list(range(0, 600, 2))


def test_reservoir_samples_the_whole_stream():
    reservoir, kept = Reservoir(100, np.random.default_rng(0)), {}
    for item in range(10_000):
        kept[reservoir.slot()] = item
    del kept[None]
    assert len(kept) == 100 and 4000 < np.mean(list(kept.values())) < 6000


def test_clock_carries_when_it_rounds():
    assert [clock(t) for t in (7.26, 59.97, 3600)] == ["0:07.3", "1:00.0", "1:00:00.0"]


def test_what_was_made_from_some_inputs_goes_beside_an_earlier_file():
    (model := Path("game.normal")).write_text("whole")
    assert sparing(model, [], []) == model
    assert sparing(model, ["a failure"], []) == Path("game.partial.normal")
