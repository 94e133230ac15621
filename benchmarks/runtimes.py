"""Ways to run SigLIP's picture tower on one core: `python -m benchmarks.runtimes`.

PyTorch's own export is measured if onnxscript is installed.
OpenVINO is measured if it is installed; `pip install --no-deps openvino` leaves out its telemetry.
"""

import time
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import cv2
import numpy as np
import onnx
import torch
from transformers import SiglipVisionModel

from benchmarks.common import print_table
from playlens import Models, ReadOptions
from playlens.base.files import DATA
from playlens.base.types import MEDIUM_PIXELS, Array, unit
from playlens.footage.reader import Reader
from playlens.perception import towers
from playlens.perception.graphs import FLOAT, Value
from playlens.perception.networks import compile_model
from playlens.perception.picture_part import picture_files
from playlens.perception.weights import Weights

Tower = Callable[[Array], Array]

PICTURES = 9


def stored_as_bytes(tokens: Value, weight: Array, bias: Array) -> Value:
    """The pattern that OpenVINO turns into 8-bit arithmetic."""
    steps = np.abs(weight).max(axis=1, keepdims=True) / 127
    levels, middle = (
        tokens.graph.node("Cast", own.astype(np.uint8), to=FLOAT)
        for own in (np.rint(weight / steps) + 128, np.full_like(steps, 128))
    )
    return tokens.MatMul(((levels - middle) * steps).Transpose(perm=[1, 0])) + bias


def in_torch(kind: torch.dtype) -> Tower:
    network = SiglipVisionModel.from_pretrained(Models().image, dtype=kind).eval()

    @torch.inference_mode()
    def run(pictures: Array) -> Array:
        pixels = (torch.tensor(pictures).permute(0, 3, 1, 2) / 127.5 - 1).to(kind)
        return network(pixels).pooler_output.float().numpy()

    return run


def exported(folder: Path) -> Iterator[tuple[str, Tower]]:
    """PyTorch's export of the transformers model, as it is and through the runtime's quantiser."""
    from onnxruntime.quantization import quantize_dynamic

    def tower(path: Path) -> Tower:
        network = compile_model(onnx.load(path))
        return lambda pictures: network(pictures.transpose(0, 3, 1, 2) / np.float32(127.5) - 1)

    model = SiglipVisionModel.from_pretrained(Models().image).eval()
    graph = torch.onnx.export(model, (torch.zeros(1, 3, 224, 224),), verbose=False).model_proto
    del graph.graph.output[0], graph.graph.value_info[:]  # all but the pooled vector
    onnx.save(graph, floats := folder / "floats.onnx")
    yield "Exported, float32", tower(floats)
    options = {"per_channel": True, "reduce_range": True, "op_types_to_quantize": ["MatMul"]}
    quantize_dynamic(floats, integers := folder / "integers.onnx", **options)
    yield "Exported, 8 bits", tower(integers)


def in_openvino(weights: Weights, precision: str, exact: bool) -> Tower:
    import openvino

    with mock.patch.object(towers, "integer_linear", stored_as_bytes):
        output = towers.vision_graph(weights, {}, exact)
    core = openvino.Core()
    model = core.read_model(output.graph.model(output).SerializeToString())
    settings = {"INFERENCE_NUM_THREADS": 1, "INFERENCE_PRECISION_HINT": precision}
    network = core.compile_model(model, "CPU", settings | {"DYNAMIC_QUANTIZATION_GROUP_SIZE": 128})
    return lambda pictures: network([pictures])[0].copy()


def runtimes() -> Iterator[tuple[str, Tower]]:
    weights = Weights(picture_files(Models().image))
    yield "PyTorch, float32", in_torch(torch.float32)
    yield "PyTorch, bfloat16", in_torch(torch.bfloat16)
    yield "ONNX Runtime, float32", towers.vision_graph(weights, {}, exact=True).compiled()
    yield "ONNX Runtime, 8 bits", towers.vision_graph(weights, {}, exact=False).compiled()
    if find_spec("onnxscript"):
        with TemporaryDirectory() as folder:
            yield from exported(Path(folder))
    if find_spec("openvino"):
        yield "OpenVINO, bfloat16", in_openvino(weights, "bf16", exact=True)
        yield "OpenVINO, 8 bits", in_openvino(weights, "f32", exact=False)


def main() -> None:
    torch.set_num_threads(1)
    frames = Reader(DATA / "demo" / "tonight.mp4", ReadOptions()).samples(PICTURES, MEDIUM_PIXELS)
    pictures = [cv2.resize(own, (224, 224), interpolation=cv2.INTER_AREA)[None] for own in frames]
    rows, first = [], None
    for name, tower in runtimes():
        vectors, seconds = [], []
        for picture in pictures:
            began = time.process_time()
            vectors.append(unit(tower(picture))[0])
            seconds.append(time.process_time() - began)
        first = first or (np.median(seconds), np.array(vectors))
        cosine = (first[1] * vectors).sum(axis=1).mean()
        rows.append((name, f"{first[0] / np.median(seconds):.1f}", f"{cosine:.4f}"))
    print_table(("Runtime", "Times as fast", "Cosine with float32"), rows)


if __name__ == "__main__":
    main()
