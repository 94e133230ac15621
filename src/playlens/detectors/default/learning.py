"""Learning the default detector. Each part of the footage is judged by what the rest taught."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import numpy as np

from playlens.base import progress
from playlens.base.errors import PlaylensError
from playlens.base.threads import in_parallel
from playlens.base.types import Array, Picture, Span, runs
from playlens.detectors.alarms.budget import FalseAlarms
from playlens.detectors.alarms.calibration import FALSE_ALARMS, calibrate
from playlens.detectors.alarms.events import find_events
from playlens.detectors.alarms.thresholds import Thresholds
from playlens.detectors.default.block_store import MAX_BLOCKS, Block, BlockStore
from playlens.detectors.default.critic import Critic, cell_features, surrogate_rows
from playlens.detectors.default.detector import Archive, DefaultDetector
from playlens.detectors.default.extraction import FeatureExtractor
from playlens.detectors.default.features import Features
from playlens.detectors.default.hud import Hud
from playlens.detectors.default.memory import Memory
from playlens.detectors.default.scoring import Knowledge
from playlens.detectors.extractor import BLOCK
from playlens.detectors.grid import TICK, ticks_within, working_size
from playlens.detectors.network.faults import FaultNetwork, choose_reference
from playlens.detectors.protocols import Interruption, Learned
from playlens.detectors.signals.catalogue import SIGNALS
from playlens.detectors.signals.faults import NEW_PLACE

Part = TypeVar("Part")

FOLDS = 4  # each costs a critic; with fewer, the rest is too unlike the whole
FEWEST_SURROGATES = 40  # ten for each fold
SUSPECT_SHARE = 0.03  # whatever is commoner than this is part of the game
# Cells that the critic learns from: in all, and at most from one block.
USUAL_CELLS, HARD_CELLS, FAULTY_CELLS = 60_000, 40_000, 50_000
CELLS_A_BLOCK = 1200
ARCHIVED_CELLS = 20_000  # of each sort, for `--extend`; they are most of a model's size
SUSPECT_EDGE = 2  # ticks in which a fault is partly there
REFERENCE_CELLS = 4800  # the network compares each cell that it sees with all of these
HUD_FRAMES = 300  # of a fold
EAGER_TICKS = 2400  # a surrogate is made at every tick until there are enough, then more rarely


class DefaultLearner:
    """`budget` is in false alarms an hour. An `earlier` detector keeps its own network, or none."""

    def __init__(
        self, seed: int, earlier: DefaultDetector | None = None, budget: float = FALSE_ALARMS
    ) -> None:
        self._seed, self._budget = seed, budget
        self._network = earlier.knowledge.network if earlier else FaultNetwork.shipped()
        self._rng = np.random.default_rng(seed)
        self._earlier = earlier
        self._size = earlier.size if earlier else None
        self._blocks = BlockStore(self._rng)
        self._names: list[str] = []
        self._ticks_seen = self._surrogates = 0

    def add(self, name: str, frames: Iterable[tuple[float, Picture]], rate: float) -> None:
        self._names.append(name)
        extractor, start = None, 0.0
        ticks: list[Features] = []
        faulty: list[Array] = []
        for time, picture in frames:
            if extractor is None:
                self._size = self._size or working_size(picture)
                extractor, start = FeatureExtractor(self._size, rate, self._network), time
            for tick in extractor.push(time, picture):
                ticks.append(tick)
                self._ticks_seen += 1
                chance = max(0.2, EAGER_TICKS / self._ticks_seen)
                if len(extractor.pictures) >= 3 and self._rng.random() < chance:
                    faulty.append(
                        surrogate_rows(list(extractor.pictures), extractor.flow, self._rng)
                    )
                if len(ticks) == BLOCK:
                    self._store(start, ticks, faulty)
                    ticks, faulty, start = [], [], start + BLOCK * TICK
        if extractor is not None:
            self._store(start, ticks + extractor.finish(), faulty)

    def _store(self, start: float, ticks: list[Features], faulty: list[Array]) -> None:
        self._surrogates += len(faulty)
        width = cell_features(ticks[0].cells, ticks[0].maps).shape[-1]
        rows = np.concatenate([np.zeros((0, width), np.float16), *faulty])
        self._blocks.add(len(self._names) - 1, start, Features.join(ticks), rows)

    def finish(self, interruptions: Sequence[Interruption] = ()) -> Learned:
        try:
            folds = self._blocks.folds(FOLDS)
            if len(folds) < 2 or self._surrogates < FEWEST_SURROGATES:
                raise PlaylensError(f"{self._names[0]}: too few frames to learn from; give more")
            return self._learn(folds, interruptions)
        finally:
            self._blocks.close()

    def _learn(self, folds: list[list[Block]], interruptions: Sequence[Interruption]) -> Learned:
        earlier = [self._earlier] if self._earlier else []
        memories = [
            Memory.of(self._blocks.features(fold))
            for fold in progress.track(folds, "Learning the look")
        ]
        memories += [detector.knowledge.memory for detector in earlier]
        critics, good, faulty = self._train_critics(folds)
        greys, cells = zip(*(self._sights(fold, interruptions) for fold in folds), strict=True)
        held_out = []
        for number, fold in enumerate(progress.track(folds, "Calibrating")):
            rest = self._knowledge(
                _without(memories, number),
                [critics[number]],
                _without(greys, number),
                _without(cells, number),
            )
            scored = [rest.signals(ticks)[0] for ticks in self._blocks.features(fold)]
            held_out.append(np.concatenate(scored).astype(np.float16))
            # They have limits of their own, and would blind every signal to their like.
            held_out[-1][np.concatenate([self._during(b, interruptions) for b in fold])] = np.nan
        held_out += [detector.archive.held_out for detector in earlier]
        thresholds = calibrate(np.concatenate(held_out), list(SIGNALS.values()), self._budget)
        suspect = _suspects(np.concatenate(held_out), thresholds)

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
        archive = Archive(good, faulty, np.concatenate(held_out)[: MAX_BLOCKS * BLOCK])
        knowledge = self._knowledge(memories, critics, greys, cells)
        counted = _count_false_alarms(held_out, self._budget)
        false_alarms = FalseAlarms(counted, len(suspect) * TICK / 3600, self._budget)
        return Learned(DefaultDetector(knowledge, thresholds, archive), false_alarms, suspects)

    def _sights(
        self, fold: list[Block], interruptions: Sequence[Interruption]
    ) -> tuple[Array, Array]:
        """Some of its grey frames, for the HUD, and of its cells as the network sees them."""
        greys, cells = [], []
        for block, ticks in zip(fold, self._blocks.features(fold), strict=True):
            play = ticks.greys[~self._during(block, interruptions)]
            greys.append(play[:: 1 + len(fold) * BLOCK // HUD_FRAMES].copy())
            views = ticks.views[..., : self._network.dimensions if self._network else 0]
            rows = views.reshape(views[..., :1].size, views.shape[-1])
            cells.append(self._rng.permutation(rows)[: 1 + 2 * REFERENCE_CELLS // len(fold)])
        return np.concatenate(greys), np.concatenate(cells)

    def _knowledge(
        self,
        memories: Sequence[Memory],
        critics: list[Critic],
        greys: Sequence[Array],
        cells: Sequence[Array],
    ) -> Knowledge:
        if not self._network:
            return Knowledge(Memory.merge(memories), critics)
        hud, known = Hud.of(np.concatenate(greys)), self._earlier and self._earlier.knowledge
        if known and known.hud and known.reference is not None:
            hud, cells = known.hud.plus(hud), [*cells, known.reference]
        reference = choose_reference(np.concatenate(cells), REFERENCE_CELLS, self._rng)
        return Knowledge(Memory.merge(memories), critics, hud, self._network, reference)

    def _train_critics(self, folds: list[list[Block]]) -> tuple[list[Critic], Array, Array]:
        """One critic for each fold, which it has not seen; and some cells they learned from."""
        blocks = sum(map(len, folds))

        def gather(total: int, pick: Callable[[Block, int], Array]) -> list[Array]:
            count = min(CELLS_A_BLOCK, total // blocks)
            return [
                np.concatenate([pick(b, count).astype(np.float16) for b in fold]) for fold in folds
            ]

        def any_of(rows: Array, count: int) -> Array:
            return rows[self._rng.permutation(len(rows))[:count]]

        good = gather(USUAL_CELLS, lambda block, count: any_of(self._cells(block), count))
        faulty = gather(
            FAULTY_CELLS, lambda block, count: any_of(self._blocks.load(block)[1], count)
        )
        # A random sample misses the game's rare sights, which are the ones that look like faults.
        novice = Critic.train(good, faulty, self._seed, epochs=4)

        def hardest(block: Block, count: int) -> Array:
            cells = self._cells(block)
            return cells[np.argsort(-novice.log_odds(cells))[:count]]

        good = [
            np.concatenate(pair) for pair in zip(good, gather(HARD_CELLS, hardest), strict=True)
        ]
        if self._earlier:
            good.append(self._earlier.archive.good_cells)
            faulty.append(self._earlier.archive.faulty_cells)

        def train(number: int) -> Critic:
            return Critic.train(
                _without(good, number), _without(faulty, number), self._seed + number
            )

        trained = in_parallel(train, range(len(folds)))
        critics = [next(trained) for _ in progress.track(folds, "Training the critic")]
        return (
            critics,
            any_of(np.concatenate(good), 2 * ARCHIVED_CELLS),
            any_of(np.concatenate(faulty), ARCHIVED_CELLS),
        )

    def _cells(self, block: Block) -> Array:
        ticks, _ = self._blocks.load(block)
        features = cell_features(ticks.cells, ticks.maps)
        return features.reshape(-1, features.shape[-1])

    def _during(self, block: Block, interruptions: Sequence[Interruption]) -> Array:
        own = [
            (i.start, i.end) for i in interruptions if i.recording == self._names[block.recording]
        ]
        return ticks_within(own, block.start, block.length)


def _without(parts: Sequence[Part], index: int) -> list[Part]:
    return [*parts[:index], *parts[index + 1 :]]


def _suspects(values: Array, thresholds: Thresholds) -> Array:
    """The ticks of the training footage's own alarms, worst first, while they stay rare."""
    suspect = np.zeros(len(values), bool)
    events, _ = find_events(values, None, thresholds, SIGNALS)
    for event in sorted(events, key=lambda event: -event.score):
        if (
            event.kind != NEW_PLACE.kind
            and suspect.sum() + event.last - event.first <= SUSPECT_SHARE * len(values)
        ):
            suspect[max(0, event.first - SUSPECT_EDGE) : event.last + SUSPECT_EDGE] = True
    return suspect


def _count_false_alarms(held_out: list[Array], budget: float) -> int:
    """Each fold against thresholds from the others, so no footage vouches for itself."""
    count = 0
    for number, values in enumerate(held_out):
        thresholds = calibrate(
            np.concatenate(_without(held_out, number)), list(SIGNALS.values()), budget
        )
        events, _ = find_events(values, None, thresholds, SIGNALS)
        count += sum(event.kind != NEW_PLACE.kind for event in events)
    return count
