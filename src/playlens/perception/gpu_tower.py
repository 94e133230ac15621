"""SigLIP's picture tower on a GPU, as transformers runs it."""

from collections.abc import Mapping
from typing import Any

import torch
from transformers import SiglipVisionConfig, SiglipVisionModel

from playlens.base import devices
from playlens.base.types import Array
from playlens.perception.towers import Tower
from playlens.perception.weights import Weights


def vision(weights: Weights, config: Mapping[str, Any]) -> Tower:
    network = SiglipVisionModel(SiglipVisionConfig(**config))
    # Whether its own names start so depends on the version of transformers.
    names = {
        name: f"vision_model.{name.removeprefix('vision_model.')}" for name in network.state_dict()
    }
    network.load_state_dict({name: torch.tensor(weights[own]) for name, own in names.items()})
    with devices.turn():
        network.to(devices.device(), devices.precision()).eval()

    @torch.inference_mode()
    def run(pictures: Array) -> Array:
        with devices.turn():
            pixels = torch.from_numpy(pictures).to(devices.device()).permute(0, 3, 1, 2) / 127.5 - 1
            return network(pixels.to(devices.precision())).pooler_output.float().cpu().numpy()

    return run
