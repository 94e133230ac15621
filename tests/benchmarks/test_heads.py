"""The networks as they train, beside the graphs that playlens runs from the same weights."""

import numpy as np
import pytest
import torch

from benchmarks.network import changes, head
from playlens.anomalies.network import heads
from playlens.anomalies.network.faults import FaultNetwork
from playlens.anomalies.network.motion import CHANNELS
from playlens.anomalies.network.steps import PLANES
from playlens.anomalies.signals.changes import CHANGE_OUTPUTS
from playlens.anomalies.signals.faults import REASONS
from playlens.base.arrays import under

SHIPPED = FaultNetwork.shipped()


def as_trained(module, weights, *inputs):
    module.load_state_dict({name: torch.tensor(own) for name, own in weights.items()})
    return module.eval()(*(torch.tensor(own).float() for own in inputs)).detach()


def test_the_fault_head():
    rng, weights, size = (
        np.random.default_rng(0),
        under("head", SHIPPED.weights),
        SHIPPED.dimensions,
    )
    inputs = [rng.standard_normal((2, 5, 7, own), "f4") for own in (size, size, CHANNELS)]
    wanted = as_trained(head.Head(size, CHANNELS, len(REASONS)), weights, *inputs)
    found = heads.fault_head(weights)(*inputs)
    assert found == pytest.approx(wanted.numpy(), abs=1e-3)
    assert heads.pooled(found) == pytest.approx(head.pooled(wanted).numpy(), abs=1e-3)


def test_the_change_network():
    planes = np.random.default_rng(0).integers(-60, 60, (2, 40, 56, PLANES), np.int8)
    weights = under("changes", SHIPPED.weights)
    wanted = as_trained(changes.ChangeNetwork(len(CHANGE_OUTPUTS)), weights, planes)
    assert heads.change_network(weights)(planes) == pytest.approx(wanted.numpy(), abs=1e-3)
