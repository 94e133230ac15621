"""The two trained networks, from their weights. `benchmarks/network` has them as they train."""

from collections.abc import Callable, Mapping

import numpy as np
from scipy.special import logsumexp

from playlens.anomalies.network.steps import PLANES
from playlens.anomalies.network.trunk import CHANNELS_FIRST, CHANNELS_LAST
from playlens.base.graphs import Graph, Value
from playlens.base.types import Array

SPREAD = 40.0  # of the bytes that the change network is given
CELLS_A_VOTE = 10  # a picture's odds are the sum of its cells', over a tenth of their number
DOWN_STRIDES = 2, 2, 1, 2  # of the change network's first layers


def fault_head(weights: Mapping[str, Array]) -> Callable[[Array, Array, Array], Array]:
    """From each cell's vector, its nearest good cell and its motion, to each fault's log-odds.

    All are (count, rows, columns, channels).
    """
    graph = Graph()
    cells, nearest, motion = (graph.input(np.float32, *[None] * 4) for _ in range(3))
    offset = cells - nearest
    distance = (offset * offset).ReduceMean([3]).Sqrt()
    contrast = offset.Concat(offset.Abs(), distance * 4.0, axis=3)
    look, contrast, motion = (
        _linear(values, weights, name)
        for name, values in (("look", cells), ("contrast", contrast), ("motion", motion))
    )
    own = (look + contrast + motion).Gelu()
    padded = own.Transpose(perm=CHANNELS_FIRST).Pad([0, 0, 1, 1] * 2, mode="edge")
    near = padded.Conv(weights["near.weight"], weights["near.bias"], group=2)
    own += near.Transpose(perm=CHANNELS_LAST).Gelu()
    mixed = (_linear(own, weights, "mix") + _of_whole(own, weights)).Gelu()
    return _linear(mixed, weights, "odds").compiled()


def change_network(weights: Mapping[str, Array]) -> Callable[[Array], Array]:
    """From steps, (count, height, width, PLANES), to log-odds, (count, rows, columns, kinds)."""

    def layer(values: Value, name: str, stride: int = 1) -> Value:
        kernel = weights[f"{name}.0.weight"]
        norm = (
            weights[f"{name}.1.{own}"] for own in ("weight", "bias", "running_mean", "running_var")
        )
        pads = [(kernel.shape[-1] - 1) // 2] * 4
        return values.Conv(kernel, strides=[stride] * 2, pads=pads).BatchNormalization(*norm).Relu()

    cells = Graph().input(np.int8, None, None, None, PLANES).Transpose(perm=CHANNELS_FIRST) / SPREAD
    for number, stride in enumerate(DOWN_STRIDES):
        cells = layer(cells, f"down.{number}", stride)
    cells += layer(cells, "near")
    whole = _of_whole(cells.Transpose(perm=CHANNELS_LAST), weights).Transpose(perm=CHANNELS_FIRST)
    mixed = layer(cells + whole, "mix").Transpose(perm=CHANNELS_LAST)
    return _linear(mixed, weights, "odds").compiled()


def pooled(log_odds: Array) -> Array:
    """For the whole picture, (count, kinds): more cells count for more, but a few are enough."""
    votes = log_odds[0, ..., 0].size / CELLS_A_VOTE
    return np.asarray(logsumexp(log_odds, axis=(1, 2)) - np.log(votes), np.float32)


def _linear(values: Value, weights: Mapping[str, Array], name: str) -> Value:
    return values.linear(weights[f"{name}.weight"], weights.get(f"{name}.bias"))


def _of_whole(cells: Value, weights: Mapping[str, Array]) -> Value:
    return _linear(
        cells.ReduceMean([1, 2]).Concat(cells.ReduceMax([1, 2]), axis=3), weights, "whole"
    )
