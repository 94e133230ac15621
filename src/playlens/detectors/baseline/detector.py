"""The detector behind `--baseline`: a recording against the same replay from a good build."""

import contextlib
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from playlens.base import progress
from playlens.base.arrays import Arrays
from playlens.base.errors import PlaylensError, collecting, first_line
from playlens.base.streams import Pacer
from playlens.detectors.baseline.comparison import SURE, ReplayComparison
from playlens.detectors.baseline.names import Match, absent_recordings, match_baselines
from playlens.detectors.baseline.settings import ReplaySettings
from playlens.detectors.baseline.store import FrameStore
from playlens.detectors.capture import Samples, Shape
from playlens.detectors.checks.conditions import STILLS
from playlens.detectors.crashes import good_log
from playlens.detectors.protocol import (
    Counterpart,
    Coverage,
    Detector,
    Finding,
    GoodLog,
    Request,
    Verdict,
)
from playlens.detectors.silence import AUDIBLE, silences
from playlens.footage.contents import content_digest
from playlens.footage.frame_folder import is_screenshot
from playlens.footage.frames import Frame, Source
from playlens.footage.logs import log_path, read_log
from playlens.footage.options import ReadOptions
from playlens.footage.reader import Reader
from playlens.footage.sound import STEP, loudness

MOST_RATE = 60  # frames a second that are kept; nearer frames differ by next to nothing
EPISODE_SAMPLES = 8  # moments inside it; its edges may fall between two ticks
UNSEEN = ("started_late", "ended_early", "diverged")  # kinds that leave some play uncompared


class Baseline(Detector):
    name = "baseline"
    key = None  # its frames are too many to cache
    needed_rate = MOST_RATE

    def __init__(self, request: Request, settings: ReplaySettings | None = None) -> None:
        super().__init__(request)
        self.settings = settings or ReplaySettings()
        matches = match_baselines(request.recordings, request.baselines, request.screenshots)
        self._matches = {match.recording: match for match in matches}
        self._stores = contextlib.ExitStack()

    @staticmethod
    def is_asked_for(request: Request) -> bool:
        return bool(request.baselines)

    def describe(self, recording: Path | None) -> dict[str, Any]:
        match, files = self._match_of(recording or Path()), []
        for path in match.baselines:
            try:
                files.append({"path": str(path.resolve()), "sha256": content_digest(path)})
            except PlaylensError:  # reading it says why, and the result is then incomplete
                files.append({"path": str(path), "sha256": ""})
        logs = [content_digest(own) for own in map(log_path, match.baselines) if own.is_file()]
        described = {"sensitivity": self.request.sensitivity, "problems": match.problems}
        return {"files": files} | described | ({"logs": logs} if logs else {})

    def _match_of(self, recording: Path) -> Match:
        return self._matches.get(recording.absolute(), Match(recording))

    def absent(self, inputs: Sequence[Path]) -> list[str]:
        asked = self.request
        found = absent_recordings(inputs, asked.recordings, asked.baselines, asked.screenshots)
        return [
            f"{path}: was not recorded, though the baselines have {found[path]}" for path in found
        ]

    def prepare(self, recording: Path, options: ReadOptions) -> ReadOptions:
        self._match, self._stores = self._match_of(recording), contextlib.ExitStack()
        ours, shapes = Samples(recording, options), list[Shape]()
        # Its times are its own, so --start and --end don't hold for a baseline.
        self._framings = dict.fromkeys(self._match.baselines, replace(options, start=0.0, end=None))
        for baseline, whole in self._framings.items():
            with contextlib.suppress(PlaylensError):  # comparing with it says why
                theirs = Samples(baseline, whole)
                ours.cut_border(theirs.pictures())
                theirs.cut_border(ours.pictures())
                shapes, self._framings[baseline] = shapes + theirs.shapes(), theirs.options
        self._changes, self._warnings = ours.shape_changes(shapes), ours.warnings
        self._options = ours.options
        return ours.options

    def start(self, source: Source) -> None:
        if source.options != self._options:  # another detector cut a border that they all have
            self._framings = dict.fromkeys(
                self._framings, replace(source.options, start=0, end=None)
            )
        self._stop = source.options.stop
        self._recording, self._keep = self._store_for(source, None)

    def push(self, frame: Frame) -> None:
        self._keep(frame)

    def finish(self) -> Arrays:
        return {}

    def close(self) -> None:
        with contextlib.suppress(OSError):  # a full disk has been reported
            self._stores.close()

    def _store_for(
        self, source: Source, size: tuple[int, int] | None
    ) -> tuple[FrameStore, Callable[[Frame], None]]:
        with self._keeping():
            store = self._stores.enter_context(
                FrameStore(size, source if isinstance(source, Reader) else None)
            )
        pacer = Pacer(MOST_RATE) if source.rate > 1.1 * MOST_RATE else None

        def keep(frame: Frame) -> None:
            if not pacer or pacer.admits(frame.time):
                with self._keeping():
                    store.add(frame, 1 / source.rate)

        return store, keep

    @contextlib.contextmanager
    def _keeping(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise PlaylensError(
                f"{self._match.recording}: its frames can't be kept in {tempfile.gettempdir()} for "
                f"the comparison ({first_line(error)}); make room there, or set TMPDIR"
            ) from error

    def _read_baselines(self, unchecked: list[str]) -> dict[Path, FrameStore]:
        baselines = {}
        for path, options in self._framings.items():
            try:
                reader = Reader(path, options)
                store, keep = self._store_for(reader, self._recording.size)
                for frame in reader.frames("Reading"):
                    keep(frame)
            except PlaylensError as error:
                unchecked.append(f"not compared with its baseline {error}")
                continue
            unchecked += [f"its baseline {path} was {problem}" for problem in reader.warnings]
            baselines[path] = store
        return baselines

    def judge(self, arrays: Mapping[str, Arrays], coverage: Coverage) -> Verdict:
        match, start, end = self._match, coverage.start, coverage.duration
        findings = [own.finding(start, end) for own in self._changes]
        unchecked = [f"a baseline could not be read: {problem}" for problem in match.problems]

        def fail(kind: str, reason: str) -> None:
            """It is unchecked as well, so that calling the finding known makes no pass of it."""
            findings.append(
                Finding(start, end, (start + end) / 2, SURE, kind, reason, None, apart=True)
            )
            unchecked.append(f"not compared: it {reason}")

        if not match.baselines:
            lack = "is its own baseline" if match.named_itself else "has no baseline"
            fail("no_baseline", f"{lack}; add a good build's, named {match.recording.stem}")
        if not (baselines := self._read_baselines(unchecked)):
            return Verdict(findings, unchecked)
        paths, screenshot = list(baselines), is_screenshot(match.recording)
        with progress.stage(f"Comparing {match.recording.name}", None), self._keeping():
            done = ReplayComparison(
                self._recording,
                list(baselines.values()),
                self.request.sensitivity,
                screenshot,
                self.settings,
            )
            found = done.findings(not start, end < self._stop)
        if done.pairs:
            first = paths[done.all_pairs.index(done.pairs[0])]
            replay = {"replay": (str(first.resolve()), content_digest(first))}
            found = [
                replace(f, footprint=f.footprint and f.footprint.model_copy(update=replay))
                for f in found
            ]
        findings += [replace(own, apart=own.kind not in ("changed", "frozen")) for own in found]
        unchecked += [f"not compared whole: {own.reason}" for own in found if own.kind in UNSEEN]
        if unrelated := [str(paths[number]) for number in done.unrelated]:
            fail("unrelated", f"is not the same replay as {', '.join(unrelated)}")
        if (blind := done.blind.mean()) > self.settings.most_blind:
            unchecked.append(
                f"its baselines differ from each other over most of the picture for {blind:.0%} of "
                "the time, so that little was checked there; give baselines from one build"
            )
        warnings = self._warnings + [
            f"its baseline {paths[number]} follows only part of it; record that one again"
            for number in done.strays()
        ]
        warnings += [
            f"{own.reason}, and was taken for a build number; baselines of two builds can tell"
            for own in done.stamps
        ]
        findings += self._silences(done, paths, coverage)
        logs = []
        for path in paths:
            with collecting(warnings):
                logs.append(read_log(path))
        good = good_log(logs)
        if done.pairs and all(own.kind != "ended_early" for own in found):
            # It got as far as they did, however fast it played.
            good = GoodLog(good.errors, dict.fromkeys(good.exits, 0))
        return Verdict(
            findings, unchecked, warnings, excuses=partial(_has_too, done, found),
            counterpart=partial(self._counterpart, done, paths), good_logs=[good],
        )  # fmt: skip

    def _silences(
        self, done: ReplayComparison, paths: list[Path], coverage: Coverage
    ) -> list[Finding]:
        """Where every baseline has sound at that point of the replay."""
        times = np.arange(0, coverage.duration, STEP)
        expected = np.full(len(times), bool(done.pairs))
        for pair in done.pairs:
            positions = np.interp(times, pair.alignment.times, pair.alignment.positions)
            theirs = loudness(paths[done.all_pairs.index(pair)], float(positions.max(initial=0)))
            expected &= theirs is not None and theirs[(positions / STEP).astype(int)] > AUDIBLE
        if not expected.any():
            return []
        return silences(loudness(self._match.recording, coverage.duration), expected, coverage)

    def _counterpart(
        self, done: ReplayComparison, paths: list[Path], time: float, kind: str
    ) -> Counterpart:
        tick, unrelated = done.tick_at(time), kind == "unrelated"
        pair = (done.pairs_at(tick) or done.pairs or done.all_pairs)[0]
        pair = done.all_pairs[done.unrelated[0]] if unrelated else pair
        alignment, path = pair.alignment, paths[done.all_pairs.index(pair)]
        still = (
            float(pair.recording.times[alignment.frames[tick]]),
            float(pair.baseline.times[alignment.baseline_frames[tick]]),
        )
        scores = None if unrelated else done.scores(tick)
        return Counterpart(
            path, self._framings[path], alignment.times, alignment.positions, still, scores
        )


def _has_too(done: ReplayComparison, found: Sequence[Finding], fault: Finding) -> bool:
    """Whether a baseline has this fault of the checks too, for about as long."""
    if any(own.kind == "frozen" and own.start < fault.peak < own.end for own in found):
        return False
    moments = np.linspace(fault.start, fault.end, EPISODE_SAMPLES + 2)[1:-1]
    shows = done.shows_too if fault.kind in STILLS else done.matched.__getitem__
    return all(shows(done.tick_at(moment)) for moment in moments)
