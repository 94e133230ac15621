"""One recording, shared between processes."""

from pathlib import Path

import av
import numpy as np
import pytest

import playlens
from playlens.pipeline import parts
from playlens.tasks import analyze
from tests.helpers import GREEN, RED, flat, game, write_video


@pytest.fixture
def split(monkeypatch):
    """Short parts, read in this process. It holds the parts that were read."""
    read, run_jobs = [], analyze.run_jobs

    def here(work, jobs, processes, scheduler):
        read.extend(job for job in jobs if isinstance(job, parts.Part))
        return run_jobs(work, jobs, 1, None)

    monkeypatch.setattr(parts, "SHORTEST", 5)
    monkeypatch.setattr(analyze, "run_jobs", here)
    return read


def both_ways(video, jobs, **options):
    return [playlens.analyze(video, f"out{n}", jobs=n, **options).results[0] for n in (1, jobs)]


def found(result):
    return sorted((own.start, own.end, own.kind) for own in result.anomalies)


def preview_times(jobs):
    with av.open(next(Path(f"out{jobs}").rglob("preview.mp4"))) as video:
        return np.array([frame.time for frame in video.decode(video=0)])


def test_faults_across_the_joins_are_found_as_in_one_pass(toy, split):
    whole, shared = both_ways(toy.faulty, 3, no_modes=True, normal=toy.normal)
    assert [part.start for part in split] == [0, 10, 20]  # where one fault ends and one begins
    assert len(found(whole)) == 5 and shared.complete and shared.duration == whole.duration
    for one, other in zip(found(whole), found(shared), strict=True):
        assert other == pytest.approx(one, abs=0.11)
    assert preview_times(3) == pytest.approx(preview_times(1), abs=0.01)


@pytest.mark.parametrize("repeated", [True, False], ids=["repeated frames", "no frames"])
def test_a_hang_that_no_part_sees_enough_of_still_fails(split, repeated):
    frames = list(enumerate(game(24, 0, [(5, 16, "frozen")])))
    frames = [(n, own) for n, own in frames if repeated or not 150 <= n < 480]
    video = write_video(
        "run.mp4", [own for _, own in frames], 30, times=[n / 30 for n, _ in frames]
    )
    whole, shared = both_ways(video, 3, no_modes=True, checks=True)
    assert len(split) == 3 and found(shared) == found(whole) and len(found(whole)) == 1


def test_modes_and_search_cover_every_part(fakes, split):
    video = write_video("run.mp4", [flat(GREEN)] * 130 + [flat(RED)] * 70)
    for result in both_ways(video, 2, modes="colours.toml"):
        spans = [(own.mode, round(own.end)) for own in result.modes]
        assert spans == [("explore", 13), ("threat", 20)]
    assert len(split) == 2 and playlens.search("red", "out2", weak=True)[0].time >= 13


def test_damage_is_reported_as_in_one_pass(split):
    video = Path(write_video("run.mkv", game(20, 0), 30))
    video.write_bytes(video.read_bytes()[: video.stat().st_size * 3 // 4])
    whole, shared = both_ways(video, 2, no_modes=True, checks=True)
    assert split and not shared.complete and shared.warnings == whole.warnings


def test_real_processes_read_the_parts(monkeypatch):
    monkeypatch.setattr(parts, "SHORTEST", 5)
    monkeypatch.setattr("playlens.pipeline.analyser.read_through", None)  # not in the workers
    video = write_video("run.mp4", game(14, 0, [(1, 12.5, "black")]), 30)
    [result] = playlens.analyze(video, no_modes=True, checks=True, jobs=2).results
    assert found(result) == [(1, 12.5, "black")]


def test_a_long_night_gets_a_process_for_each_core_and_a_short_one_none(monkeypatch, cli):
    asked, run_jobs = [], analyze.run_jobs

    def here(work, jobs, processes, scheduler):
        asked.append((processes, {job.processes for job in jobs}))
        return run_jobs(work, jobs, 1, None)

    monkeypatch.setattr(analyze, "run_jobs", here)
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    long = [write_video(f"{n}.mp4", [flat(GREEN), flat(RED)] * 40, 1) for n in "ab"]
    for videos in (long, [*long, "--end", 20], long[:1], [*long, "--jobs", 1]):
        assert cli("analyze", *videos, "--no-modes", "--checks").status == 0
    assert asked == [(3, {1}), (1, {1}), (1, {1}), (1, {1})]
