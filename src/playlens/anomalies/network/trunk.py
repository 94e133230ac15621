"""A vector for each cell of a picture, from the first layers of an ImageNet ResNet-18."""

from collections.abc import Callable, Mapping

import numpy as np

from playlens.anomalies.grid import CELL
from playlens.base.graphs import Graph, Value
from playlens.base.types import Array

# Each residual block, with its stride. The last one ends at a stride of 16: a cell.
BLOCKS = {"layer1.0": 1, "layer1.1": 1, "layer2.0": 2, "layer2.1": 1, "layer3.0": 2}
READ_OUT = ("layer1.1", "layer2.1", "layer3.0")
IMAGENET_MEAN, IMAGENET_SPREAD = np.array([(123.7, 116.3, 103.5), (58.4, 57.1, 57.4)], np.float32)
CHANNELS_FIRST, CHANNELS_LAST = [0, 3, 1, 2], [0, 2, 3, 1]


def trunk(weights: Mapping[str, Array]) -> Callable[[Array], Array]:
    """From uint8 (count, height, width, 3) to (count, rows, columns, 448).

    `weights` are the convolutions', with batch normalisation folded in.
    """

    def convolve(values: Value, name: str, stride: int) -> Value:
        weight, bias = weights[f"{name}.weight"], weights[f"{name}.bias"]
        return values.Conv(weight, bias, strides=[stride] * 2, pads=[weight.shape[-1] // 2] * 4)

    scaled = (Graph().input(np.uint8, None, None, None, 3) - IMAGENET_MEAN) / IMAGENET_SPREAD
    values = convolve(scaled.Transpose(perm=CHANNELS_FIRST), "conv1", 2).Relu()
    values, step, cells = values.MaxPool(kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4), 4, []
    for block, stride in BLOCKS.items():
        inner = convolve(values, f"{block}.conv1", stride).Relu()
        if stride > 1:
            values, step = convolve(values, f"{block}.downsample.0", stride), step * stride
        values = (convolve(inner, f"{block}.conv2", 1) + values).Relu()
        if block in READ_OUT:
            side = [CELL // step] * 2
            cells.append(values.AveragePool(kernel_shape=side, strides=side))
    # The root keeps a few strong responses from making up all of a distance.
    return cells[0].Concat(*cells[1:], axis=1).Sqrt().Transpose(perm=CHANNELS_LAST).compiled()
