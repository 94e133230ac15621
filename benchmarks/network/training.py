"""Fitting the head and the change network to the samples of several games."""

from collections.abc import Callable, Collection, Sequence

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from benchmarks.network.clips import GOOD
from benchmarks.network.modules import ChangeNetwork, Head, pooled
from benchmarks.network.samples import NAMES
from benchmarks.network.windows import mixing, shuffled
from playlens.base.arrays import Arrays
from playlens.base.types import Array
from playlens.detectors.normal.signals.learned import CHANGE_OUTPUTS

HEAD_STEPS, CHANGE_STEPS, BATCH = 3000, 14000, 32
GAMES_A_BATCH = 8
EASY = 0.3  # the chance of a good sample that raises no suspicion, beside 1.3 for one that alarms
LEARNING_RATE, WEIGHT_DECAY, DROPOUT = 4e-3, 0.1, 0.15
OTHER_CLIP = 0.4  # the share of samples whose nearest good cells come from other clips only
INSIDE, OUTSIDE = 0.5, 0.03  # shares of a cell that are faulty; a cell between is not taught
QUICK = torch.ops.mkldnn._is_mkldnn_bf16_supported()

Inputs = Callable[[Arrays, Array, Generator], list[Tensor]]


def _loss(log_odds: Tensor, kinds: Tensor, masks: Tensor) -> Tensor:
    """A faulty cell may look fine, so the whole picture is taught too: any fault, and which."""
    faulty, whole = kinds != GOOD, pooled(log_odds)
    of_picture = functional.binary_cross_entropy_with_logits(
        whole.logsumexp(dim=1), faulty * 0.97, pos_weight=torch.tensor(0.6)
    )
    of_kind = functional.cross_entropy(whole, kinds, ignore_index=GOOD, reduction="sum")
    cells, inside, outside = log_odds.logsumexp(dim=3), masks > INSIDE, masks < OUTSIDE
    missed = (functional.softplus(-cells) * inside).sum(dim=(1, 2)) / (inside.sum(dim=(1, 2)) + 4)
    return (
        of_picture
        + 0.5 * of_kind / len(kinds)
        + 0.4 * missed.mean()
        + 1.5 * (functional.softplus(cells) * outside).mean()
    )


def _chances(kinds: Array, barred: Array, suspicion: Array) -> Array:
    """Half are good, the suspicious ones most of all. Rare kinds come oftener than their number."""
    _, which, counts = np.unique(kinds, return_inverse=True, return_counts=True)
    weights, good = counts[which] ** -0.5 * ~barred, kinds == GOOD
    weights[good] = suspicion[good] + EASY
    weights[good] *= weights[~good].sum() / weights[good].sum()
    return weights / weights.sum()


def _fit(
    model: nn.Module, games: Sequence[Arrays], inputs: Inputs, without: Collection[str], steps: int
) -> Arrays:
    rng = np.random.default_rng(0)
    nn.init.constant_(model.odds.bias, -5)
    optimiser = torch.optim.AdamW(
        model.parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, steps, pct_start=0.1)
    numbers = [NAMES.index(name) for name in without]
    barred = [np.isin(game.get("fault", game["kind"]), numbers) for game in games]
    suspicions = [np.full(len(game["kind"]), 0.5) for game in games]
    sizes = np.sqrt([len(own) for own in suspicions])
    for _ in range(steps):
        parts, drawn = [], []
        for index in rng.choice(len(games), GAMES_A_BATCH, p=sizes / sizes.sum()):
            chances = _chances(games[index]["kind"], barred[index], suspicions[index])
            rows = rng.choice(len(chances), BATCH // GAMES_A_BATCH, p=chances)
            drawn.append((index, rows))
            parts.append(inputs(games[index], rows, rng))
        *seen, kinds, masks = map(torch.cat, zip(*parts, strict=True))
        optimiser.zero_grad()
        with torch.autocast("cpu", enabled=QUICK):
            log_odds = model(*seen)
        _loss(log_odds.float(), kinds, masks).backward()
        optimiser.step()
        schedule.step()
        verdicts = pooled(log_odds.detach().float()).logsumexp(dim=1).sigmoid()
        for (index, rows), own in zip(drawn, verdicts.view(len(drawn), -1).numpy(), strict=True):
            suspicions[index][rows] = own
    return {name: own.contiguous().numpy() for name, own in model.state_dict().items()}


def _truth(game: Arrays, rows: Array) -> list[Tensor]:
    return [torch.from_numpy(game[name][rows]) for name in ("kind", "mask")]


def _cells(game: Arrays, rows: Array, rng: Generator) -> list[Tensor]:
    ways = 1 * (rng.random((len(rows), 1, 1, 1)) < OTHER_CLIP)
    places = np.take_along_axis(game["nearest"][rows], ways, axis=3)[..., 0]
    parts = game["cells"][rows], game["bank"][places], game["motion"][rows]
    return [*(torch.from_numpy(part).float() for part in parts), *_truth(game, rows)]


def _planes(game: Arrays, rows: Array, rng: Generator) -> list[Tensor]:
    planes, masks = zip(
        *(shuffled(game["planes"][n], game["mask"][n], rng) for n in rows), strict=True
    )
    seen = torch.from_numpy(np.array(planes)).to(torch.bfloat16 if QUICK else torch.float32)
    mixings = torch.from_numpy(np.array([mixing(rng) for _ in rows])).to(seen.dtype)
    seen = torch.bmm(seen.flatten(1, 2), mixings).view(seen.shape)
    return [seen, torch.from_numpy(game["kind"][rows]), torch.from_numpy(np.array(masks))]


def train_head(
    games: Sequence[Arrays], without: Collection[str] = (), steps: int = HEAD_STEPS
) -> Arrays:
    """`without` are kinds of fault that it must not see."""
    torch.manual_seed(0)
    head = Head(games[0]["cells"].shape[-1], games[0]["motion"].shape[-1], len(NAMES), DROPOUT)
    return _fit(head, games, _cells, without, steps)


def train_changes(
    games: Sequence[Arrays], without: Collection[str] = (), steps: int = CHANGE_STEPS
) -> Arrays:
    torch.manual_seed(0)
    network = ChangeNetwork(len(CHANGE_OUTPUTS)).to(memory_format=torch.channels_last)
    return _fit(network, games, _planes, without, steps)
