"""From a step between two frames to the odds, in each cell, that it shows a fault of time."""

import torch
from torch import Tensor, nn

from playlens.anomalies.network.heads import SPREAD
from playlens.anomalies.network.steps import PLANES

WIDTHS = 16, 32, 48  # channels at a half, a quarter and an eighth of a step's size


def _layer(inputs: int, outputs: int, side: int = 3, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, side, stride, (side - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class ChangeNetwork(nn.Module):
    """Small enough to see every frame, and to be trained from nothing."""

    def __init__(self, kinds: int) -> None:
        super().__init__()
        fine, middle, coarse = WIDTHS
        self.down = nn.Sequential(
            _layer(PLANES, fine, 2, 2),
            _layer(fine, middle, 3, 2),
            _layer(middle, middle),
            _layer(middle, coarse, 3, 2),
        )
        self.near = _layer(coarse, coarse)
        self.whole = nn.Linear(2 * coarse, coarse)
        self.mix = _layer(coarse, coarse)
        self.odds = nn.Linear(coarse, kinds)

    def forward(self, planes: Tensor) -> Tensor:
        """From (count, height, width, PLANES) to (count, rows, columns, kinds)."""
        cells = self.down(planes.permute(0, 3, 1, 2) / SPREAD)
        cells = cells + self.near(cells)
        whole = self.whole(torch.cat([cells.mean(dim=(2, 3)), cells.amax(dim=(2, 3))], dim=1))
        return self.odds(self.mix(cells + whole[..., None, None]).permute(0, 2, 3, 1))
