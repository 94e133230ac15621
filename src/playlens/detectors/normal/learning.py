"""Learning the default scorer. Each part of the footage is judged by what the rest taught."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import safetensors.numpy

from playlens.base import progress
from playlens.base.errors import PlaylensError, first_line
from playlens.base.streams import Reservoir
from playlens.base.types import Array, Picture, Span, runs
from playlens.detectors.normal.calibration import FalseAlarms, calibrate
from playlens.detectors.normal.default import DefaultScorer
from playlens.detectors.normal.events import Event, find_events
from playlens.detectors.normal.features import FeatureExtractor, Features, view_time
from playlens.detectors.normal.good_places import PlaceLearner
from playlens.detectors.normal.grid import TICK, ticks_within, working_size
from playlens.detectors.normal.hud import Hud
from playlens.detectors.normal.memory import Memory
from playlens.detectors.normal.model import NormalModel
from playlens.detectors.normal.network import FaultNetwork, choose_reference
from playlens.detectors.normal.scorer import BLOCK, Interruption, Learned
from playlens.detectors.normal.settings import NormalSettings
from playlens.detectors.normal.signals.agents import Agents
from playlens.detectors.normal.signals.catalogue import SIGNALS
from playlens.detectors.normal.signals.learned import NEW_LEVEL
from playlens.detectors.normal.thresholds import Thresholds

MAX_BLOCKS = 720  # an hour, or up to 2 GB; of longer footage, an even sample


@dataclass(frozen=True, order=True)
class Block:
    recording: int
    start: float  # seconds
    length: int  # ticks
    slot: int


class BlockStore:
    """The features of the footage, on disk: it is decoded once, and memory stays bounded."""

    def __init__(self, rng: np.random.Generator) -> None:
        # With no name, SQLite uses a temporary file that goes with the process, however that ends.
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE blocks (slot INTEGER PRIMARY KEY, arrays BLOB)")
        self._reservoir = Reservoir(MAX_BLOCKS, rng)
        self._blocks: dict[int, Block] = {}

    def add(self, recording: int, start: float, ticks: Features) -> None:
        if (slot := self._reservoir.slot()) is None:
            return
        packed = safetensors.numpy.save(
            {k: np.ascontiguousarray(v) for k, v in vars(ticks).items()}
        )
        try:
            with self._database:
                self._database.execute("REPLACE INTO blocks VALUES (?, ?)", (slot, packed))
        except sqlite3.OperationalError as error:
            raise PlaylensError(
                f"temporary files can't be written ({first_line(error)}); free 2 GB for them"
            ) from error
        self._blocks[slot] = Block(recording, start, len(ticks), slot)

    def features(self, blocks: Sequence[Block]) -> Iterator[Features]:
        for block in blocks:
            [[packed]] = self._database.execute(
                "SELECT arrays FROM blocks WHERE slot=?", [block.slot]
            )
            yield Features(**safetensors.numpy.load(packed))

    def folds(self, count: int) -> list[list[Block]]:
        """Whole recordings where there are enough, and consecutive stretches otherwise."""
        blocks = sorted(self._blocks.values())
        count = min(count, len(blocks))
        by_block = np.arange(len(blocks)) * count // len(blocks)
        recordings = np.array([block.recording for block in blocks])
        by_recording = np.array([int(np.median(by_block[recordings == own])) for own in recordings])
        chosen = by_recording if len(set(by_recording)) == count else by_block
        return [
            [blocks[index] for index in np.flatnonzero(chosen == fold)] for fold in range(count)
        ]

    def close(self) -> None:
        self._database.close()


Part = TypeVar("Part")

FEWEST_FRAMES = 5  # that the signals of motion need
REFERENCE_CELLS = 4800  # the network compares each cell that it sees with all of these
HUD_FRAMES = 300  # of a fold
NOISY = "how NPCs move is not checked, since they can't be told from this game's scenery"


class DefaultLearner:
    """`budget` is in false alarms an hour. An `earlier` model keeps its own network."""

    def __init__(
        self,
        seed: int,
        settings: NormalSettings,
        earlier: NormalModel | None = None,
        budget: float | None = None,
    ) -> None:
        self._settings, self._earlier = settings, earlier
        self._budget = budget or settings.false_alarms_per_hour
        known = earlier.scorer if earlier else None
        self._known = known if isinstance(known, DefaultScorer) else None
        self._network = self._known.network if self._known else FaultNetwork.shipped()
        self._size = self._known.size if self._known else None
        self._rng = np.random.default_rng(seed)
        self._blocks = BlockStore(self._rng)
        self._places = PlaceLearner(earlier.places if earlier else None, settings.places)
        self._names: list[str] = []
        self._frames = 0

    def add(self, name: str, frames: Iterable[tuple[float, Picture]], rate: float) -> None:
        self._names.append(name)
        self._places.begin_recording(name)
        extractor, start = None, 0.0
        ticks: list[Features] = []
        for time, picture in frames:
            if extractor is None:
                self._size = self._size or working_size(picture)
                extractor, start = FeatureExtractor(self._size, rate, self._network), time
            self._frames += 1
            described = list(extractor.pictures)[-2:]
            for tick in extractor.push(time, picture):
                self._places.add(view_time(start, len(ticks) + 1, rate), tick, described[0])
                ticks.append(tick)
                if len(ticks) == BLOCK:
                    self._blocks.add(len(self._names) - 1, start, Features.join(ticks))
                    ticks, start = [], start + BLOCK * TICK
        if extractor is not None:
            self._blocks.add(len(self._names) - 1, start, Features.join(ticks + extractor.finish()))

    def finish(self, interruptions: Sequence[Interruption] = ()) -> Learned:
        try:
            folds = self._blocks.folds(self._settings.folds)
            if len(folds) < 2 or self._frames < FEWEST_FRAMES:
                raise PlaylensError(f"{self._names[0]}: too few frames to learn from; give more")
            return self._learn(folds, interruptions)
        finally:
            self._blocks.close()

    def _learn(self, folds: list[list[Block]], interruptions: Sequence[Interruption]) -> Learned:
        memories = [
            Memory.of(self._blocks.features(fold))
            for fold in progress.track(folds, "Learning the look")
        ]
        memories += [self._known.memory] if self._known else []
        greys, cells = zip(*(self._samples(fold, interruptions) for fold in folds), strict=True)
        held_out = []
        for number, fold in enumerate(progress.track(folds, "Calibrating")):
            rest = self._scorer(
                _without(memories, number),
                _without(greys, number),
                _without(cells, number),
            )
            scored = [rest.score([ticks])[0] for ticks in self._blocks.features(fold)]
            held_out.append(np.concatenate(scored).astype(np.float16))
            # They have limits of their own, and would blind every signal to their like.
            held_out[-1][np.concatenate([self._during(b, interruptions) for b in fold])] = np.nan
        held_out += [self._earlier.archive["held_out"]] if self._earlier else []
        # Thresholds from the new footage alone would raise alarms in the earlier levels.
        unwatched = list(self._earlier.header.lacks) if self._earlier else []
        if noisy := self._agents_are_noise(np.concatenate(held_out)):
            unwatched += Agents.signals
        for values in held_out:
            values[:, np.isin(list(SIGNALS), unwatched)] = np.nan
        thresholds = self._calibrate(held_out)
        suspect = self._suspects(np.concatenate(held_out), thresholds)

        suspects, first = [], 0
        blanks = [interruption for interruption in interruptions if interruption.blank]
        for number, fold in enumerate(folds):
            marks = []
            for block in fold:
                marks.append(suspect[first : (first := first + block.length)])
                name = self._names[block.recording]
                suspects += [
                    Span(block.start + a * TICK, block.start + b * TICK, name)
                    for a, b in runs(marks[-1])
                ]
                marks[-1] = marks[-1] | self._during(block, blanks)
            if 0 < np.concatenate(marks).mean() < 1:  # a fault must not become a known look
                pairs = zip(self._blocks.features(fold), marks, strict=True)
                memories[number] = Memory.of(
                    ticks[~mark] for ticks, mark in pairs if not mark.all()
                )
        archive = {"held_out": np.concatenate(held_out)[: MAX_BLOCKS * BLOCK]}
        scorer = self._scorer(memories, greys, cells)
        places = self._places.finish()
        counted = self._count_false_alarms(held_out)
        counted += places.false_alarms(self._settings.places) if places else 0
        false_alarms = FalseAlarms(counted, len(suspect) * TICK / 3600, self._budget)
        return Learned(scorer, thresholds, false_alarms, archive, suspects, [NOISY] * noisy, places)

    def _agents_are_noise(self, held_out: Array) -> bool:
        if self._earlier and self._earlier.unwatched() >= set(Agents.signals):
            return True
        return Agents.are_noise(dict(zip(SIGNALS, held_out.T, strict=True)))

    def _calibrate(self, held_out: list[Array]) -> Thresholds:
        signals = list(SIGNALS.values())
        return calibrate(np.concatenate(held_out), signals, self._settings, self._budget)

    def _alarms(self, values: Array, thresholds: Thresholds) -> list[Event]:
        events, _ = find_events(values, None, thresholds, SIGNALS, self._settings)
        return [event for event in events if event.kind != NEW_LEVEL.kind]

    def _suspects(self, values: Array, thresholds: Thresholds) -> Array:
        """The ticks of the training footage's own alarms, worst first, while they stay rare."""
        suspect, edge = np.zeros(len(values), bool), self._settings.edge_ticks
        most = self._settings.suspect_share * len(values)
        for event in sorted(self._alarms(values, thresholds), key=lambda event: -event.score):
            if suspect.sum() + event.last - event.first <= most:
                suspect[max(0, event.first - edge) : event.last + edge] = True
        return suspect

    def _count_false_alarms(self, held_out: list[Array]) -> int:
        """Each fold against thresholds from the others, so no footage vouches for itself.

        In a night, other visits would contradict the weak ones.
        """
        return sum(
            not self._settings.is_weak(event.kind, event.score, (event.last - event.first) * TICK)
            for number, values in enumerate(held_out)
            for event in self._alarms(values, self._calibrate(_without(held_out, number)))
        )

    def _samples(
        self, fold: list[Block], interruptions: Sequence[Interruption]
    ) -> tuple[Array, Array]:
        """Some of its grey frames, for the HUD, and of its cells as the network sees them."""
        greys, cells = [], []
        for block, ticks in zip(fold, self._blocks.features(fold), strict=True):
            play = ticks.greys[~self._during(block, interruptions)]
            greys.append(play[:: 1 + len(fold) * BLOCK // HUD_FRAMES].copy())
            views = ticks.views[..., : self._network.dimensions]
            rows = views.reshape(views[..., :1].size, views.shape[-1])
            cells.append(self._rng.permutation(rows)[: 1 + 2 * REFERENCE_CELLS // len(fold)])
        return np.concatenate(greys), np.concatenate(cells)

    def _scorer(
        self,
        memories: Sequence[Memory],
        greys: Sequence[Array],
        cells: Sequence[Array],
    ) -> DefaultScorer:
        hud = Hud.of(np.concatenate(greys))
        if self._known:
            hud, cells = self._known.hud.plus(hud), [*cells, self._known.reference]
        reference = choose_reference(np.concatenate(cells), REFERENCE_CELLS, self._rng)
        return DefaultScorer(Memory.merge(memories), hud, self._network, reference)

    def _during(self, block: Block, interruptions: Sequence[Interruption]) -> Array:
        own = [
            (i.start, i.end) for i in interruptions if i.recording == self._names[block.recording]
        ]
        return ticks_within(own, block.start, block.length)


def _without(parts: Sequence[Part], index: int) -> list[Part]:
    return [*parts[:index], *parts[index + 1 :]]
