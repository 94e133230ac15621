"""SigLIP's two networks. For the CPU they are graphs that are made straight from their weights.

They are not exported, because an export loses either speed or accuracy (`benchmarks.runtimes`). In
floats it takes 1.7 times as long as `integer_linear`'s graph. Through the runtime's own quantiser
it is as fast, but its vectors have a cosine of 0.68 with the true ones, against 0.995 here. An
export also fits one size of model, and to export a user's own would take PyTorch.

A test holds them to the answers of transformers.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from playlens.base import devices
from playlens.base.threads import cores, in_parallel
from playlens.base.types import Array
from playlens.perception.graphs import MICROSOFT, Graph, Value
from playlens.perception.weights import Weights

Tower = Callable[[Array], Array]

# What transformers takes where config.json is silent.
DEFAULTS = {
    "num_attention_heads": 12, "num_hidden_layers": 12, "layer_norm_eps": 1e-6, "image_size": 224,
}  # fmt: skip
# Without VNNI, two products are added in 16 bits, which full-range weights would overflow.
WEIGHT_LEVELS = 63  # steps on each side of zero


def integer_linear(tokens: Value, weight: Array, bias: Array) -> Value:
    """In 8-bit integers. The runtime has one scale for all tokens, so they are first made alike in
    size: a few of SigLIP's are thirty times the others, which that scale would round away."""
    steps = np.abs(weight).max(axis=1).clip(1e-12) / WEIGHT_LEVELS
    levels = np.rint(weight / steps[:, None]).astype(np.int8).T
    sizes = tokens.Abs().ReduceMax([-1]) + 1e-12
    return (tokens / sizes).DynamicQuantizeMatMul(levels, steps, domain=MICROSOFT) * sizes + bias


class Parts:
    """Makes layers from the weights whose names start with `prefix`."""

    def __init__(
        self, weights: Weights, config: Mapping[str, Any], prefix: str, rounded: bool
    ) -> None:
        self._weights, self._prefix = weights, prefix
        self.config = {**DEFAULTS, **config}
        self.layer = integer_linear if rounded else Value.linear

    def __getitem__(self, name: str) -> Array:
        return self._weights[f"{self._prefix}.{name}"]

    def norm(self, tokens: Value, name: str) -> Value:
        scale, bias = self[f"{name}.weight"], self[f"{name}.bias"]
        return tokens.LayerNormalization(scale, bias, epsilon=self.config["layer_norm_eps"])

    def linear(self, tokens: Value, *names: str) -> Value:
        """Several names give one layer with their outputs side by side."""
        weight, bias = (
            np.concatenate([self[f"{name}.{kind}"] for name in names])
            for kind in ("weight", "bias")
        )
        return self.layer(tokens, weight, bias)

    def perceptron(self, tokens: Value, name: str, norm_name: str) -> Value:
        wide = self.linear(self.norm(tokens, norm_name), f"{name}.fc1")
        return tokens + self.linear(wide.Gelu(approximate="tanh"), f"{name}.fc2")

    def attend(self, queries: Value, keys: Value, values: Value) -> Value:
        heads = [0, 0, self.config["num_attention_heads"], -1]
        width = len(self["encoder.layers.0.layer_norm1.bias"]) / heads[2]
        queries, values = (
            own.Reshape(heads).Transpose(perm=[0, 2, 1, 3]) for own in (queries, values)
        )
        scores = queries.MatMul(keys.Reshape(heads).Transpose(perm=[0, 2, 3, 1])) * width**-0.5
        return (
            scores.Softmax(axis=-1).MatMul(values).Transpose(perm=[0, 2, 1, 3]).Reshape([0, 0, -1])
        )

    def encoder(self, tokens: Value) -> Value:
        for number in range(self.config["num_hidden_layers"]):
            name = f"encoder.layers.{number}"
            roles = [f"{name}.self_attn.{role}_proj" for role in "qkv"]
            mixed = self.attend(
                *self.linear(self.norm(tokens, f"{name}.layer_norm1"), *roles).split(3)
            )
            tokens += self.linear(mixed, f"{name}.self_attn.out_proj")
            tokens = self.perceptron(tokens, f"{name}.mlp", f"{name}.layer_norm2")
        return tokens


def vision_graph(weights: Weights, config: Mapping[str, Any], exact: bool) -> Value:
    """From one uint8 picture, (1, side, side, 3), to its vector."""
    parts, graph = Parts(weights, config, "vision_model", rounded=not exact), Graph()
    kernel, bias = (parts[f"embeddings.patch_embedding.{name}"] for name in ("weight", "bias"))
    width, side = len(kernel), parts.config["image_size"]
    pixels = (graph.input(np.uint8, 1, side, side, 3) / 127.5 - 1.0).Transpose(perm=[0, 3, 1, 2])
    patches = pixels.Conv(kernel, bias, strides=kernel.shape[2:]).Reshape([0, 0, -1])
    tokens = patches.Transpose(perm=[0, 2, 1]) + parts["embeddings.position_embedding.weight"]
    tokens = parts.norm(parts.encoder(tokens), "post_layernorm")
    weight, offset = (parts[f"head.attention.in_proj_{name}"] for name in ("weight", "bias"))
    query = graph.node("Identity", parts["head.probe"] @ weight[:width].T + offset[:width])
    pooled = parts.attend(query, *parts.layer(tokens, weight[width:], offset[width:]).split(2))
    parts.layer = Value.linear  # the head sees one token, so rounding it would gain no time
    pooled = parts.linear(pooled, "head.attention.out_proj")
    return parts.perceptron(pooled, "head.mlp", "head.layernorm").Flatten()


def vision(weights: Weights, config: Mapping[str, Any], exact: bool = False) -> Tower:
    """Each core takes a picture of its own, so no answer depends on the rest of its batch."""
    network = vision_graph(weights, config, exact).compiled()
    return lambda pictures: np.concatenate(list(in_parallel(network, pictures[:, None])))


def text(weights: Weights, config: Mapping[str, Any]) -> Tower:
    """From (texts, tokens) to a vector each."""
    parts = Parts(weights, config, "text_model", rounded=False)
    places = parts["embeddings.position_embedding.weight"]
    tokens = parts.encoder(Graph().input(np.float32, None, *places.shape) + places)
    last = parts.norm(tokens.Slice([-1], [len(places)], [1]), "final_layer_norm")
    network = parts.linear(last, "head").Flatten().compiled(cores())
    return lambda rows: network(weights.rows("text_model.embeddings.token_embedding.weight", rows))


def gpu_vision(weights: Weights, config: Mapping[str, Any]) -> Tower:
    """On a GPU, as transformers runs it."""
    import torch
    from transformers import SiglipVisionConfig, SiglipVisionModel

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
