"""What the pipeline relies on, for every detector in the registry."""

import json
from dataclasses import is_dataclass
from pathlib import Path

import pytest

from playlens.detectors.protocol import Request
from playlens.detectors.registry import DETECTORS
from playlens.pipeline.analyser import Analyser, Plan
from tests.helpers import game, write_video

pytestmark = pytest.mark.parametrize("kind", DETECTORS, ids=lambda kind: kind.__name__)


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("contract")
    faults = {"good": [], "same": [], "faulty": [(1, 2.5, "magenta")]}
    return {n: write_video(folder / f"{n}.mp4", game(4, 5, own), 30) for n, own in faults.items()}


@pytest.fixture
def alone(kind, toy, clips, monkeypatch):
    """Runs that one detector, with everything that any detector may ask for."""
    monkeypatch.setattr("playlens.pipeline.analyser.DETECTORS", [kind])
    plan = Plan(
        no_modes=True, checks=True, normal=toy.normal, baselines=(clips["good"],),
        recordings=(clips["same"], clips["faulty"], Path("cut.mkv").absolute()),
    )  # fmt: skip
    analyser = Analyser(plan)
    return lambda path: analyser.run(path, analyser.settings(path)).result


def test_it_runs_only_when_asked_and_has_a_name_of_its_own(kind):
    assert not kind.is_asked_for(Request())
    assert [own.name for own in DETECTORS].count(kind.name) == 1


def test_its_tunable_values_are_one_dataclass(kind, toy):
    assert is_dataclass(kind(Request(normal=toy.normal)).settings)


def test_it_finds_a_plain_fault_and_keeps_nothing_for_the_next_recording(kind, alone, clips):
    first, clean, again = (alone(clips[name]) for name in ("faulty", "same", "faulty"))
    assert (clean.anomalies, clean.complete) == ([], True)
    assert first == again and kind.name in json.loads(json.dumps(first.settings))
    [found] = first.anomalies
    assert (found.start, found.end) == pytest.approx((1, 2.5), abs=0.5)
    assert found.start <= found.peak <= found.end and found.score > 1 and found.reason
    left, top, right, bottom = found.region
    assert 0 <= left < 0.75 < right <= 1 and 0 <= top < 0.33 < bottom <= 1


def test_what_it_did_not_see_is_no_pass(alone):
    whole = Path(write_video("cut.mkv", game(4, 5), 30)).read_bytes()
    Path("cut.mkv").write_bytes(whole[: len(whole) * 2 // 3])
    assert not alone(Path("cut.mkv").absolute()).complete
