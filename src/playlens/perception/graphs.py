"""Writing an ONNX graph from plain arrays, for SigLIP's towers."""

from collections.abc import Callable, Container
from dataclasses import dataclass
from typing import Any

import numpy as np

from playlens.base.types import Array
from playlens.perception.networks import Network, compile_model

MICROSOFT = "com.microsoft"  # the domain of the runtime's own operators
OPSETS = {"": 20, MICROSOFT: 1}
IR_VERSION = 9  # the oldest that has those, so that the oldest runtime takes it
FLOAT = 1  # ONNX's number for float32
LARGE = 4096  # bytes; a larger constant is handed over beside the graph, which spares two copies


@dataclass(frozen=True)
class Value:
    """What a node gives. Any ONNX operator is a method: `value.Softmax(axis=1)`."""

    graph: "Graph"
    name: str

    def __getattr__(self, operator: str) -> Callable[..., "Value"]:
        if not operator[0].isupper():
            raise AttributeError(operator)
        return lambda *others, **attributes: self.graph.node(operator, self, *others, **attributes)

    def __add__(self, other: "Operand") -> "Value":
        return self.Add(other)

    def __sub__(self, other: "Operand") -> "Value":
        return self.Sub(other)

    def __mul__(self, other: "Operand") -> "Value":
        return self.Mul(other)

    def __truediv__(self, other: "Operand") -> "Value":
        return self.Div(other)

    def linear(self, weight: Array, bias: Array | None = None) -> "Value":
        """Along the last axis. `weight` is (outputs, inputs), as PyTorch keeps it."""
        return self.MatMul(weight.T) if bias is None else self.MatMul(weight.T) + bias

    def split(self, parts: int) -> list["Value"]:
        """Along the last axis."""
        return self.graph.nodes(parts, "Split", self, axis=-1, num_outputs=parts)

    def compiled(self, threads: int = 1) -> Network:
        """A function from the graph's inputs to this, which many threads may call at once."""
        return self.graph.compiled(self, threads)


# A list holds whole numbers, such as axes or a shape. None leaves an optional input out.
Operand = Value | Array | float | list[int] | None


class Graph:
    def __init__(self) -> None:
        self._inputs: list[Any] = []
        self._nodes: list[Any] = []
        self._constants: dict[str, Array] = {}

    def input(self, kind: type, *shape: int | None) -> Value:
        """As floats, whatever `kind` the caller's arrays are."""
        from onnx import helper

        name, number = f"input{len(self._inputs)}", helper.np_dtype_to_tensor_dtype(np.dtype(kind))
        self._inputs.append(helper.make_tensor_value_info(name, number, shape))
        return Value(self, name) if kind is np.float32 else Value(self, name).Cast(to=FLOAT)

    def node(self, operator: str, *operands: Operand, **attributes: Any) -> Value:
        return self.nodes(1, operator, *operands, **attributes)[0]

    def nodes(
        self, count: int, operator: str, *operands: Operand, **attributes: Any
    ) -> list[Value]:
        """An operator with several outputs."""
        from onnx import helper

        outputs = [f"value{len(self._nodes)}.{number}" for number in range(count)]
        inputs = list(map(self._name, operands))
        self._nodes.append(helper.make_node(operator, inputs, outputs, **attributes))
        return [Value(self, name) for name in outputs]

    def _name(self, operand: Operand) -> str:
        if operand is None or isinstance(operand, Value):
            return operand.name if operand else ""
        array, name = np.asarray(operand), f"constant{len(self._constants)}"
        kind = np.float32 if array.dtype.kind == "f" else array.dtype
        self._constants[name] = np.asarray(array, kind, order="C")
        return name

    def compiled(self, output: Value, threads: int) -> Network:
        large = {name: own for name, own in self._constants.items() if own.nbytes > LARGE}
        return compile_model(self.model(output, large).SerializeToString(), threads, large)

    def model(self, output: Value, left_out: Container[str] = ()) -> Any:
        """The ONNX model, which only names the constants that are `left_out`."""
        from onnx import TensorProto, helper, numpy_helper

        def constant(name: str, array: Array) -> Any:
            if name not in left_out:
                return numpy_helper.from_array(array, name)
            return TensorProto(
                name=name,
                dims=array.shape,
                data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
                data_location=TensorProto.EXTERNAL,
                external_data=[{"key": "location", "value": "memory"}],
            )

        outputs = [helper.make_tensor_value_info(output.name, FLOAT, None)]
        constants = [constant(*named) for named in self._constants.items()]
        graph = helper.make_graph(self._nodes, "network", self._inputs, outputs, constants)
        opsets = [helper.make_opsetid(*own) for own in OPSETS.items()]
        return helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
