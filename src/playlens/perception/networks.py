"""Running ONNX models on the CPU, and the small networks that ship as graphs without weights.

`python -m benchmarks.network.export` writes those graphs from the PyTorch modules that are trained.
Their weights come at load, because each normal model holds its own copy.
"""

import os
from collections.abc import Callable, Mapping
from types import ModuleType

import numpy as np

from playlens.base.files import DATA
from playlens.base.types import Array

GRAPHS = DATA / "graphs"
WEIGHTS = DATA / "faults.safetensors"  # of the trunk, the fault head and the change network

Network = Callable[..., Array]  # from a model's inputs to its output; threads may share one


def runtime() -> ModuleType:
    """ONNX Runtime, with its reports to its makers turned off."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


def compile_model(model: bytes, threads: int = 1, external: Mapping[str, Array] = {}) -> Network:
    """`external` are the constants that the ONNX `model` only names."""
    onnxruntime = runtime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    # On a busy machine, a thread that spins keeps the one that it waits for off the core.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(own) for own in external.values()]
    options.add_external_initializers(list(external), values)
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    names = [own.name for own in session.get_inputs()]
    return lambda *arrays: session.run(None, dict(zip(names, arrays, strict=True)))[0]


def exported_network(name: str, weights: Mapping[str, Array]) -> Network:
    """A shipped graph, with `weights` named as in its PyTorch module's `state_dict`."""
    constants = {name: own.astype(np.float32) for name, own in weights.items() if own.ndim}
    return compile_model((GRAPHS / f"{name}.onnx").read_bytes(), external=constants)
