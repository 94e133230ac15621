"""The shipped graphs beside the modules that they were exported from."""

import numpy as np
import pytest
import torch

from benchmarks.network import export, modules
from playlens.base.arrays import under
from playlens.detectors.normal.network import FaultNetwork, pooled
from playlens.perception.networks import GRAPHS, exported_network

NAMES = ["trunk", "head", "changes"]


@pytest.mark.parametrize("name", NAMES)
def test_a_graph_gives_its_modules_answers_at_any_size(name):
    torch.manual_seed(0)
    module, inputs = export.networks()[name]
    weights = under(name, FaultNetwork.shipped().weights)
    module.load_state_dict({key: torch.tensor(own) for key, own in weights.items()})
    network = exported_network(name, weights)
    upright = [own[:1].transpose(1, 2).repeat(1, 2, 1, 1) for own in inputs]
    for given in (inputs, upright):
        wanted = module(*given).detach().numpy()
        found = network(*(own.numpy() for own in given))
        assert found.shape == wanted.shape
        assert np.abs(found - wanted).max() < 1e-3, "run `python -m benchmarks.network.export`"


@pytest.mark.parametrize("name", NAMES)
def test_a_graph_holds_no_weights_and_no_stack_traces(name):
    content = (GRAPHS / f"{name}.onnx").read_bytes()
    assert len(content) < 20_000 and b".py" not in content


def test_cells_are_pooled_as_in_training():
    log_odds = np.random.default_rng(0).standard_normal((2, 5, 7, 3), "f4")
    wanted = modules.pooled(torch.tensor(log_odds)).numpy()
    assert pooled(log_odds) == pytest.approx(wanted, abs=1e-4)
