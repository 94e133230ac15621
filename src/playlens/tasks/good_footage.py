"""Reading good footage into a learner, and making a normal model of what it learned."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from playlens.base.errors import PlaylensError, collecting
from playlens.base.times import clock
from playlens.base.types import SMALL_PIXELS, Picture
from playlens.detectors.capture import fill_of
from playlens.detectors.checks.detector import Checks, Episode, episodes_in
from playlens.detectors.crashes import good_log
from playlens.detectors.normal.allowances import Allowances, Dismissals
from playlens.detectors.normal.calibration import PROMISED
from playlens.detectors.normal.gallery import GalleryBuilder
from playlens.detectors.normal.model import Header, NormalModel
from playlens.detectors.normal.scorer import Interruption, Learner
from playlens.detectors.normal.settings import NormalSettings
from playlens.detectors.protocol import Request
from playlens.detectors.rates import paced_rate, pacing, prevailing_rate, rate_warnings
from playlens.detectors.silence import longest_silence
from playlens.footage.logs import Log, read_log
from playlens.footage.options import ReadOptions
from playlens.footage.reader import Reader
from playlens.footage.sound import loudness

LEAST_SECONDS = 8  # of play; two blocks, so that one can be held out
ENOUGH_SECONDS = 180
NAMED = 5  # moments in one warning
WHOLLY = 0.95  # of a recording


@dataclass(frozen=True)
class _Recording:
    name: str
    seconds: float
    episodes: list[Episode]

    def play_seconds(self, pause: float) -> float:
        black = sum(e.amount for e in self.episodes if e.condition == "black")
        still = sum(max(0, e.amount - pause) for e in self.episodes if e.condition == "frozen")
        return max(0, self.seconds - black - still)

    @property
    def is_black(self) -> bool:
        return (
            sum(e.amount for e in self.episodes if e.condition == "black") > WHOLLY * self.seconds
        )


class GoodFootage:
    """`earlier` is a model to add to."""

    def __init__(
        self,
        learner: Learner,
        options: ReadOptions,
        earlier: NormalModel | None,
        seed: int,
        settings: NormalSettings,
    ) -> None:
        self.warnings: list[str] = []
        self._settings = settings
        self._learner, self._options, self._earlier, self._seed = learner, options, earlier, seed
        self._gallery = GalleryBuilder(seed, earlier.gallery if earlier else None)
        self._fills: set[float] = set()
        self._logs: list[Log | None] = []
        self._silences = [earlier.header.longest_silence] if earlier else []
        self._recordings: list[_Recording] = []
        self._rate = earlier.header.rate if earlier else 0.0

    def read(self, paths: Sequence[Path], failures: list[str]) -> None:
        readers = []
        for path in paths:
            with collecting(failures):
                readers.append(Reader(path, self._options))
        if readers and not self._rate:
            lengths = [reader.expected_seconds or 1 for reader in readers]
            self._rate = prevailing_rate([reader.rate for reader in readers], lengths)
        for reader in readers:
            with collecting(failures):
                self._read(reader)
        pause = self._settings.pause_seconds
        if (play := sum(own.play_seconds(pause) for own in self._recordings)) < LEAST_SECONDS:
            seconds = sum(own.seconds for own in self._recordings)
            rest = f" (the rest of its {seconds:.1f} s is black or still)" * (seconds > play + 0.1)
            shortage = (
                f"{paths[0]}: {play:.1f} s is too little footage to learn from{rest}; give "
                f"at least {LEAST_SECONDS} s of play, and better {ENOUGH_SECONDS // 60} minutes"
            )
            raise PlaylensError("\n".join([*failures, shortage] if seconds else failures))

    def _read(self, reader: Reader) -> None:
        checks, wants = Checks(Request()), pacing(reader.rate, self._rate)
        checks.start(reader)

        def pictures() -> Iterator[tuple[float, Picture]]:
            self._gallery.begin_recording()
            for frame in reader.frames("Watching"):
                checks.push(frame)
                if wants(frame.time):
                    self._gallery.push(frame.time, frame.picture(SMALL_PIXELS))
                    yield frame.time, frame.picture(SMALL_PIXELS)

        name = str(reader.path)
        self._learner.add(name, pictures(), paced_rate(reader.rate, self._rate))
        recording = _Recording(
            name, reader.duration - self._options.start, episodes_in(checks.finish())
        )
        self._recordings.append(recording)
        self._fills.add(round(fill_of(reader), 2))
        self._silences.append(longest_silence(loudness(reader.path, reader.duration)))
        with collecting(self.warnings):
            self._logs.append(read_log(reader.path))
        notes = reader.warnings + rate_warnings(reader.rate, self._rate)
        notes += ["is black throughout, and was left out"] * recording.is_black
        self.warnings += [f"{name}: {note}" for note in notes]

    def model(self, detector: str) -> NormalModel:
        earlier, lit = self._earlier, [own for own in self._recordings if not own.is_black]
        seconds = sum(own.seconds for own in lit)
        allowances = (earlier.allowances if earlier else Allowances()).plus_footage(
            [episode for own in lit for episode in own.episodes], seconds, self._settings
        )
        learned = self._learner.finish(list(self._interruptions(allowances)))
        seconds += earlier.header.seconds if earlier else 0
        self.warnings += learned.warnings
        if seconds < ENOUGH_SECONDS:
            self.warnings.append(
                f"{seconds:.0f} s is too little footage to cover a game: expect false alarms and "
                f"missed faults until it has {ENOUGH_SECONDS // 60} minutes or more"
            )
        if suspects := [f"{span.label} at {clock(span.start)}" for span in learned.suspects]:
            self.warnings.append(
                f"left out {len(suspects)} moments that look like faults, such as "
                + ", ".join(suspects[:NAMED])
            )
        if excused := [
            f"{own.name} at {clock(fault.start)} ({fault.reason})"
            for own in lit
            for fault in Checks(Request()).faults(own.episodes)
        ]:
            self.warnings.append(
                "these would fail the checks, and their like will now pass; if they are faults, "
                f"learn again without them: {', '.join(excused[:NAMED])}"
            )
        rate = learned.false_alarms
        if rate.hours_short:
            self.warnings.append(
                f"{rate.budget:g} false alarms an hour is an estimate; to promise at most "
                f"{PROMISED} times that takes {math.ceil(60 * rate.hours_short)} more minutes of "
                "good footage"
            )
        header = Header.model_validate(
            {
                "detector": detector,
                "rate": self._rate,
                "seconds": round(seconds, 1),
                "seed": self._seed,
                "false_alarms_per_hour": round(rate.per_hour, 1),
                "false_alarm_interval": [round(end, 1) for end in rate.interval],
                "budget": rate.budget,
                "search": learned.search,
                "crop": self._options.crop,
                "ignore": self._options.ignore,
                "fills": sorted({*self._fills, *(earlier.header.fills if earlier else [])}),
                "lacks": earlier.header.lacks if earlier else [],
                "log": good_log(self._logs, earlier.header.log if earlier else None),
                "longest_silence": None if None in self._silences else max(self._silences),  # type: ignore[type-var]
            }
        )
        none = Dismissals.none(len(learned.scorer.signals))
        dismissals = earlier.dismissals if earlier else none
        return NormalModel(
            header,
            learned.scorer,
            learned.thresholds,
            learned.archive,
            self._gallery.finish(),
            dismissals,
            allowances,
            learned.places,
        )

    def _interruptions(self, allowances: Allowances) -> Iterator[Interruption]:
        for own in self._recordings:
            known = allowances.interruptions(own.episodes, self._settings)
            for e in own.episodes if own.is_black else known:
                yield Interruption(own.name, e.start, e.end, blank=e.condition == "black")
