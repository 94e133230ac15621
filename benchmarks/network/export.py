"""Write the graphs that playlens runs: `python -m benchmarks.network.export`. It needs onnxscript.

Run it after a change to `modules.py`. New weights need no export, since the graphs hold none.
"""

import onnx
import torch
from torch import Tensor, nn

from benchmarks.network.modules import ChangeNetwork, Head, Trunk
from benchmarks.network.pretrained import DIMENSIONS
from playlens.detectors.normal.grid import CELL
from playlens.detectors.normal.network import CHANNELS, PLANES
from playlens.detectors.normal.signals.learned import CHANGE_OUTPUTS, REASONS
from playlens.perception.graphs import IR_VERSION, OPSETS
from playlens.perception.networks import GRAPHS

ROWS, COLUMNS = 5, 7  # cells, of the inputs that are traced


def networks() -> dict[str, tuple[nn.Module, tuple[Tensor, ...]]]:
    """Each module with some inputs, by the prefix of its weights."""
    pictures = torch.randint(256, (2, CELL * ROWS, CELL * COLUMNS, 3), dtype=torch.uint8)
    cells = tuple(
        torch.randn(2, ROWS, COLUMNS, size) for size in (DIMENSIONS, DIMENSIONS, CHANNELS)
    )
    planes = torch.randint(
        -60, 60, (2, CELL // 2 * ROWS, CELL // 2 * COLUMNS, PLANES), dtype=torch.int8
    )
    return {
        "trunk": (Trunk().eval(), (pictures,)),
        "head": (Head(DIMENSIONS, CHANNELS, len(REASONS)).eval(), cells),
        "changes": (ChangeNetwork(len(CHANGE_OUTPUTS)).eval(), (planes,)),
    }


def weightless_graph(module: nn.Module, inputs: tuple[Tensor, ...]) -> onnx.ModelProto:
    """It takes any count, rows and columns, and only names the module's weights."""
    from onnxscript import optimizer

    cell = inputs[0].shape[1] // ROWS
    count, rows, columns = (torch.export.Dim(name, min=2) for name in ("count", "rows", "columns"))
    # The exporter can prove that the layers' sizes agree only for a whole number of cells.
    sizes = [{0: count, 1: cell * rows, 2: cell * columns} for _ in inputs]
    # Optimised only once the weights are out, or they would be folded into other constants.
    program = torch.onnx.export(
        module, inputs, dynamo=True, dynamic_shapes=sizes, opset_version=OPSETS[""], optimize=False
    )
    graph = program.model.graph
    for name in [name for name in graph.initializers if name in module.state_dict()]:
        weight = graph.initializers.pop(name)
        weight.const_value = None
        graph.inputs.append(weight)
    optimizer.optimize(program.model)
    model = program.model_proto
    model.ir_version = IR_VERSION
    del model.graph.value_info[:]
    proto = model.graph
    for weight in [own for own in proto.input if own.name in module.state_dict()]:
        proto.input.remove(weight)
        shape = module.state_dict()[weight.name].shape
        named = proto.initializer.add(
            name=weight.name, dims=shape, data_type=onnx.TensorProto.FLOAT
        )
        named.data_location = onnx.TensorProto.EXTERNAL
        named.external_data.add(key="location", value="given-at-load")
    for part in (model, proto, *proto.node, *proto.input, *proto.output, *proto.initializer):
        del part.metadata_props[:]  # stack traces, with the paths of this machine
    return model


if __name__ == "__main__":
    GRAPHS.mkdir(exist_ok=True)
    for name, (module, inputs) in networks().items():
        (GRAPHS / f"{name}.onnx").write_bytes(weightless_graph(module, inputs).SerializeToString())
