"""The small networks in PyTorch. `export` makes the graphs that playlens runs from these."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from playlens.detectors.normal.grid import CELL
from playlens.detectors.normal.network import CELLS_A_VOTE, PLANES

IMAGENET_MEAN, IMAGENET_SPREAD = (123.7, 116.3, 103.5), (58.4, 57.1, 57.4)

WIDTH = 64  # channels; the faults that it was trained on are too few for more

SPREAD = 40.0  # of the bytes that the change network is given
WIDTHS = 16, 32, 48  # channels at a half, a quarter and an eighth of a step's size


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, 1)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, 1, 1)
        shortcut = [nn.Conv2d(inputs, outputs, 1, stride)] if stride > 1 else []
        self.downsample = nn.Sequential(*shortcut)

    def forward(self, values: Tensor) -> Tensor:
        return (self.conv2(self.conv1(values).relu()) + self.downsample(values)).relu()


class Trunk(nn.Module):
    """ResNet-18's first five blocks, with batch normalisation folded in. It is never trained."""

    def __init__(self) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(3, 64, 7, 2, 3)
        self.layer1 = nn.Sequential(_Block(64, 64), _Block(64, 64))
        self.layer2 = nn.Sequential(_Block(64, 128, 2), _Block(128, 128))
        self.layer3 = nn.Sequential(_Block(128, 256, 2))

    def forward(self, pictures: Tensor) -> Tensor:
        """From uint8 (count, height, width, 3) to (count, rows, columns, 448)."""
        scaled = (pictures.float() - torch.tensor(IMAGENET_MEAN)) / torch.tensor(IMAGENET_SPREAD)
        values = functional.max_pool2d(self.conv1(scaled.permute(0, 3, 1, 2)).relu(), 3, 2, 1)
        cells = []
        for layer, stride in ((self.layer1, 4), (self.layer2, 8), (self.layer3, 16)):
            values = layer(values)
            cells.append(functional.avg_pool2d(values, CELL // stride))
        # The root keeps a few strong responses from making up all of a distance.
        return torch.cat(cells, dim=1).sqrt().permute(0, 2, 3, 1)


class Head(nn.Module):
    """From each cell's vector, its nearest good cell and its motion, to each fault's odds."""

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
        if not self.training:
            return values
        return values * self.dropout(torch.ones_like(values[:, 0, 0, :, None]))[:, None, None, :, 0]


def pooled(log_odds: Tensor) -> Tensor:
    """As `faults.pooled`, with gradients."""
    cells = log_odds.flatten(1, 2)
    return cells.logsumexp(dim=1) - torch.tensor(cells.shape[1] / CELLS_A_VOTE).log()


def _layer(inputs: int, outputs: int, side: int = 3, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, side, stride, (side - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class ChangeNetwork(nn.Module):
    """From a step between two frames to the odds, in each cell, that it shows a fault of time.

    Small enough to see every frame, and to be trained from nothing.
    """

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
