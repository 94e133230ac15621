"""The fixed part of the network: ResNet-18's first layers, and a projection of what they give."""

from collections.abc import Callable, Sequence

import numpy as np
import safetensors.numpy
from huggingface_hub import hf_hub_download
from sklearn.decomposition import PCA

from playlens.base.arrays import Arrays
from playlens.base.types import Array, Picture
from playlens.detectors.normal.cells import describe_cells

RESNET = "timm/resnet18.a1_in1k"  # Apache-2.0
# The trunk's residual blocks, with their strides.
BLOCKS = {"layer1.0": 1, "layer1.1": 1, "layer2.0": 2, "layer2.1": 1, "layer3.0": 2}
DIMENSIONS = 96
DESCRIPTOR_WEIGHT = 2  # the few cell descriptors, which hold the colours, beside 448 channels
BATCH = 8


def trunk_weights() -> Arrays:
    stored = safetensors.numpy.load_file(hf_hub_download(RESNET, "model.safetensors"))
    norms = {"conv1": "bn1"}
    for block, stride in BLOCKS.items():
        norms |= {f"{block}.conv{n}": f"{block}.bn{n}" for n in (1, 2)}
        norms |= {f"{block}.downsample.0": f"{block}.downsample.1"} if stride > 1 else {}
    weights = {}
    for name, norm in norms.items():
        gain = stored[f"{norm}.weight"] / np.sqrt(stored[f"{norm}.running_var"] + 1e-5)
        weights[f"{name}.weight"] = stored[f"{name}.weight"] * gain[:, None, None, None]
        weights[f"{name}.bias"] = stored[f"{norm}.bias"] - stored[f"{norm}.running_mean"] * gain
    return {name: own.astype(np.float16) for name, own in weights.items()}


def raw_cells(trunk: Callable[[Array], Array], pictures: Sequence[Picture]) -> Array:
    deep = [trunk(np.stack(pictures[n : n + BATCH])) for n in range(0, len(pictures), BATCH)]
    return np.concatenate([np.concatenate(deep), [describe_cells(p) for p in pictures]], axis=3)


def fit_projection(cells: Array) -> Array:
    """Weights with their biases as a last row. Half whitened, so that rare looks count too."""
    rows = cells.reshape(-1, cells.shape[-1])
    scale = 1 / (rows.std(axis=0) + 0.05 * rows.std(axis=0).mean())
    scale[448:] *= DESCRIPTOR_WEIGHT
    pca = PCA(DIMENSIONS, svd_solver="covariance_eigh").fit(rows * scale)
    gain = pca.explained_variance_**-0.25
    gain /= np.sqrt(np.mean(pca.explained_variance_ * gain**2))
    weights = pca.components_.T * gain
    return np.vstack([scale[:, None] * weights, -pca.mean_ @ weights]).astype(np.float32, "C")
