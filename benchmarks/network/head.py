"""From each cell's vector, its nearest good cell and its motion, to the odds of each fault."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from playlens.anomalies.network.heads import CELLS_A_VOTE

WIDTH = 64  # channels; the faults that it was trained on are too few for more


class Head(nn.Module):
    def __init__(self, dimensions: int, motions: int, kinds: int, dropout: float = 0) -> None:
        super().__init__()
        self.look = nn.Linear(dimensions, WIDTH)
        self.contrast = nn.Linear(2 * dimensions + 1, WIDTH, bias=False)
        self.motion = nn.Linear(motions, WIDTH, bias=False)
        self.near = nn.Conv2d(WIDTH, WIDTH, 3, padding=1, padding_mode="replicate", groups=2)
        self.whole = nn.Linear(2 * WIDTH, WIDTH)
        self.mix = nn.Linear(WIDTH, WIDTH)
        self.odds = nn.Linear(WIDTH, kinds)
        self.dropout = nn.Dropout1d(dropout)

    def forward(self, cells: Tensor, nearest: Tensor, motion: Tensor) -> Tensor:
        """Each is (count, rows, columns, channels), and so are the log-odds against no fault."""
        offset = cells - nearest
        distance = offset.square().mean(dim=3, keepdim=True).sqrt()
        contrast = self._thinned(torch.cat([offset, offset.abs()], dim=3))
        own = functional.gelu(
            self.look(self._thinned(cells))
            + self.contrast(torch.cat([contrast, 4 * distance], dim=3))
            + self.motion(motion)
        )
        own = own + functional.gelu(self.near(own.permute(0, 3, 1, 2)).permute(0, 2, 3, 1))
        flat = own.flatten(1, 2)
        whole = self.whole(torch.cat([flat.mean(dim=1), flat.amax(dim=1)], dim=1))
        return self.odds(functional.gelu(self.mix(own) + whole[:, None, None]))

    def _thinned(self, values: Tensor) -> Tensor:
        """A channel is dropped in all cells at once, or their neighbours would stand in."""
        return values * self.dropout(torch.ones_like(values[:, 0, 0, :, None]))[:, None, None, :, 0]


def pooled(log_odds: Tensor) -> Tensor:
    """As `heads.pooled`, with gradients."""
    cells = log_odds.flatten(1, 2)
    return cells.logsumexp(dim=1) - torch.tensor(cells.shape[1] / CELLS_A_VOTE).log()
