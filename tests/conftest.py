from types import SimpleNamespace

import pytest
from hypothesis import settings

import playlens
from playlens.cli.app import main
from playlens.perception import describers, image_encoders, loading, sentences
from tests.helpers import COLOUR_MODES, FakeImages, FakeSentences, game, write_video

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

FAULTS = [
    (3, 5, "frozen"),
    (9, 10, "magenta"),
    (14, 16, "no hud"),
    (20, 20.5, "black"),
    (25, 28, "jitter"),
]


@pytest.fixture(scope="session", autouse=True)
def shared_cache(tmp_path_factory):
    """Never the user's cache. Shared, so that the real model reads its phrases once."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PLAYLENS_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def fakes(monkeypatch, tmp_path):
    """Tiny encoders in place of the real ones, and `colours.toml`, a mode set that they know."""
    images = FakeImages()
    monkeypatch.setenv("PLAYLENS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(image_encoders, "image_encoder", lambda name: images)
    monkeypatch.setattr(sentences, "text_encoder", lambda name: FakeSentences())
    monkeypatch.setattr(loading, "describe", lambda name: {"name": name, "weights": "fake"})
    monkeypatch.setattr(describers, "find_spec", lambda name: None)
    (tmp_path / "colours.toml").write_text(COLOUR_MODES)
    return images


@pytest.fixture
def cli(capsys):
    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        errors = [line for line in err.splitlines() if line.startswith("error:")]
        return SimpleNamespace(status=stop.value.code, out=out, err=err, errors=errors)

    return run


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    """The toy game: good footage, its normal model, a clean run and a faulty one."""
    folder = tmp_path_factory.mktemp("toy")
    (folder / "good").mkdir()
    for seed in range(4):
        write_video(folder / "good" / f"{seed}.mp4", game(15, seed), 30)
    (folder / "faulty.csv").write_text(
        "start,end,kind\n" + "".join(f"{a},{b},{k}\n" for a, b, k in FAULTS)
    )
    (folder / "clean.csv").write_text("start,end,kind\n")
    return SimpleNamespace(
        good=folder / "good",
        normal=playlens.learn(folder / "good", folder / "toy.normal").path,
        clean=write_video(folder / "clean.mp4", game(10, 10), 30),
        faulty=write_video(folder / "faulty.mp4", game(30, 11, FAULTS), 30),
        faults=FAULTS,
    )
