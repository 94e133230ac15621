"""Comparing a recording with its baselines: the same replay, from a good build."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from playlens.anomalies.checks.episodes import STILLS, Episode
from playlens.anomalies.findings import Finding, merged
from playlens.anomalies.replay.comparison import SURE, Comparison
from playlens.anomalies.replay.store import FrameStore
from playlens.base import progress
from playlens.base.arrays import Arrays
from playlens.base.errors import PlaylensError, first_line
from playlens.base.streams import Pacer
from playlens.base.threads import single_threaded
from playlens.base.types import SMALL_PIXELS, Array
from playlens.footage.discovery import content_digest
from playlens.footage.frame_folder import is_screenshot
from playlens.footage.frames import Frame, Source
from playlens.footage.options import ReadOptions
from playlens.footage.reader import Reader
from playlens.pipeline.baseline_names import Match
from playlens.pipeline.core import StageSpec
from playlens.pipeline.registration import Registration
from playlens.results.result import Anomaly

MOST_RATE = 60  # frames a second that are kept; nearer frames differ by next to nothing
EPISODE_SAMPLES = 8  # moments inside it; its edges may fall between two ticks
MOST_BLIND = 0.1  # the share of the time that differing baselines may leave unchecked
UNSEEN = ("started_late", "ended_early", "diverged")  # kinds that leave some play uncompared
MOST_SIDE_BY_SIDES = 50  # the worst anomalies


@dataclass(frozen=True)
class Counterpart:
    """Where a baseline shows an anomaly's moment.

    Attributes:
        times, positions: Seconds in the recording, and those that match them in the baseline.
        still: The two frames' times that were compared at the peak.
        scores: How much they differ, in thresholds; None if they weren't compared.
    """

    baseline: Path
    options: ReadOptions
    times: Array
    positions: Array
    still: tuple[float, float]
    scores: Array | None


def baseline_settings(match: Match, sensitivity: float) -> dict[str, Any]:
    files = []
    for path in match.baselines:
        try:
            files.append({"path": str(path.resolve()), "sha256": content_digest(path)})
        except PlaylensError:  # reading it says why, and the result is then incomplete
            files.append({"path": str(path), "sha256": ""})
    return {"files": files, "sensitivity": sensitivity, "problems": match.problems}


class _StoreStage:
    """Its frames are too many to cache, so it gives no arrays."""

    def __init__(self, store: FrameStore, source: Source) -> None:
        self._store, self._step = store, 1 / source.rate
        self._pacer = Pacer(MOST_RATE) if source.rate > 1.1 * MOST_RATE else None

    def push(self, frame: Frame) -> None:
        if not self._pacer or self._pacer.admits(frame.time):
            self._store.add(frame.time, frame.picture(SMALL_PIXELS), self._step)

    def finish(self) -> Arrays:
        return {}


class Replay:
    """One recording's comparison. `stage` takes its frames in the pass that analyses it.

    Attributes:
        gaps: Why finding nothing would not mean that nothing changed.
        notes: Other warnings.
    """

    def __init__(self, match: Match, fit: Registration, stores: ExitStack) -> None:
        self._match, self._options, self._stores = match, fit.options, stores
        self._framings = fit.baselines
        self._recording = stores.enter_context(FrameStore())
        self._comparison: Comparison | None = None
        self._paths: list[Path] = []
        self._findings: list[Finding] = []
        self.stage = StageSpec(None, partial(_StoreStage, self._recording), MOST_RATE)
        self.gaps = [f"a baseline could not be read: {problem}" for problem in match.problems]
        self.notes: list[str] = []

    def compare(self, sensitivity: float, end: float) -> None:
        """`end` is the recording's, in seconds."""
        if not self._match.baselines:
            lack = "is its own baseline" if self._match.named_itself else "has no baseline"
            name = self._match.recording.stem
            self._fail(
                end, "no_baseline", f"{lack}; put a good build's, named {name}, with the others"
            )
            return
        with single_threaded():
            if not len(self._recording):  # every stage was in the cache, so no frame came
                self._read(self._match.recording, self._options, self._recording)
            baselines = self._read_baselines()
            if not baselines:
                return
            with progress.stage(f"Comparing {self._match.recording.name}", None):
                self._comparison = done = Comparison(
                    self._recording, baselines, sensitivity, is_screenshot(self._match.recording)
                )
        self._findings = done.findings(not self._options.start, end < self._options.stop)
        self.gaps += [
            f"not compared whole: {own.reason}" for own in self._findings if own.kind in UNSEEN
        ]
        if unrelated := [str(self._paths[number]) for number in done.unrelated]:
            self._fail(end, "unrelated", f"is not the same replay as {', '.join(unrelated)}")
        self._warn(done)

    def _read(self, path: Path, options: ReadOptions, store: FrameStore) -> list[str]:
        reader = Reader(path, options)
        stage = _StoreStage(store, reader)
        for frame in reader.frames("Reading"):
            stage.push(frame)
        return reader.warnings

    def _read_baselines(self) -> list[FrameStore]:
        baselines = []
        for path in self._match.baselines:
            store = self._stores.enter_context(FrameStore(self._recording.size))
            try:
                damage = self._read(path, self._framings.get(path, ReadOptions()), store)
            except PlaylensError as error:
                self.gaps.append(f"not compared with its baseline {error}")
                continue
            self.gaps += [f"its baseline {path} was {problem}" for problem in damage]
            self._paths.append(path)
            baselines.append(store)
        return baselines

    def _fail(self, end: float, kind: str, reason: str) -> None:
        """It is a gap as well, so that calling the finding known doesn't make a pass of it."""
        start = self._options.start
        self._findings.append(Finding(start, end, (start + end) / 2, SURE, kind, reason, None))
        self.gaps.append(f"not compared: it {reason}")

    def _warn(self, done: Comparison) -> None:
        if (blind := done.blind.mean()) > MOST_BLIND:
            self.gaps.append(
                f"its baselines differ from each other over most of the picture for {blind:.0%} of "
                "the time, so that little was checked there; give baselines from one build"
            )
        self.notes += [
            f"its baseline {self._paths[number]} follows only part of it; record that one again"
            for number in done.strays()
        ]

    def shares(self, episode: Episode) -> bool:
        """Whether a baseline has this fault of the checks too, for about as long."""
        if not (done := self._comparison):
            return False
        moments = np.linspace(episode.start, episode.end, EPISODE_SAMPLES + 2)[1:-1]
        if any(
            own.kind == "frozen" and own.start < episode.peak < own.end for own in self._findings
        ):
            return False
        shows = done.shows_too if episode.kind in STILLS else done.matched.__getitem__
        return all(shows(done.tick_at(moment)) for moment in moments)

    def merged_with(self, faults: Sequence[Finding], others: Sequence[Finding]) -> list[Finding]:
        """Worst first. What says that the two can't be compared hides no fault in its stretch."""
        faulty = [own for own in self._findings if own.kind in ("changed", "frozen")]
        apart = [own for own in self._findings if own not in faulty]
        findings = merged(merged(faults, faulty), others) + apart
        return sorted(findings, key=lambda finding: -finding.score)

    def counterparts(self, anomalies: Sequence[Anomaly]) -> list[Counterpart]:
        """For the worst of the anomalies, in their order."""
        if not (done := self._comparison):
            return []
        found = []
        for anomaly in anomalies[:MOST_SIDE_BY_SIDES]:
            tick, unrelated = done.tick_at(anomaly.peak), anomaly.kind == "unrelated"
            pair = (done.pairs_at(tick) or done.pairs or done.all_pairs)[0]
            pair = done.all_pairs[done.unrelated[0]] if unrelated else pair
            alignment = pair.alignment
            still = (
                float(pair.recording.times[alignment.frames[tick]]),
                float(pair.baseline.times[alignment.baseline_frames[tick]]),
            )
            path = self._paths[done.all_pairs.index(pair)]
            scores = None if unrelated else done.scores(tick)
            found.append(
                Counterpart(
                    path, self._framings[path], alignment.times, alignment.positions, still, scores
                )
            )
        return found


@contextmanager
def replaying(match: Match, fit: Registration) -> Iterator[Replay]:
    try:
        with ExitStack() as stores:
            yield Replay(match, fit, stores)
    except OSError as error:
        raise PlaylensError(
            f"{match.recording}: its frames can't be kept in {tempfile.gettempdir()} for the "
            f"comparison ({first_line(error)}); make room there, or set TMPDIR"
        ) from error
