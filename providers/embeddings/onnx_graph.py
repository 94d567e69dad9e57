"""Builds an ONNX graph node by node, and writes its weights to a separate file as they come."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

from onnx import GraphProto, TensorProto, external_data_helper, helper, numpy_helper

# The domain of onnxruntime's fused operators.
FUSED = "com.microsoft"
# Weights that start at a multiple of this are mapped into memory, so that processes share them.
ALIGNMENT = 65536


class Graph:
    """Each method returns the name of the value that it adds. `weights` is a file in the graph's folder."""

    def __init__(self, weights: BinaryIO) -> None:
        self._weights = weights
        self._graph = GraphProto(name="encoder")

    def integer_input(self, name: str) -> str:
        self._graph.input.append(helper.make_tensor_value_info(name, TensorProto.INT64, None))
        return name

    def constant(self, values: Any) -> str:
        name, file = f"constant{len(self._graph.initializer)}", self._weights
        if values.nbytes < ALIGNMENT:
            tensor = numpy_helper.from_array(values, name)
        else:
            kind = helper.np_dtype_to_tensor_dtype(values.dtype)
            tensor = TensorProto(name=name, dims=values.shape, data_type=kind, raw_data=b"")
            file.write(bytes(-file.tell() % ALIGNMENT))
            external_data_helper.set_external_data(tensor, Path(file.name).name, file.tell(), values.nbytes)
            tensor.ClearField("raw_data")
            values.tofile(file)
        self._graph.initializer.append(tensor)
        return name

    def node(self, operator: str, inputs: Sequence[str], domain: str = "", **attributes: Any) -> str:
        name = f"node{len(self._graph.node)}"
        self._graph.node.append(helper.make_node(operator, inputs, [name], domain=domain, **attributes))
        return name

    def serialise(self, output: str) -> bytes:
        self._graph.output.append(helper.make_tensor_value_info(output, TensorProto.FLOAT, None))
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)]
        return helper.make_model(self._graph, ir_version=8, opset_imports=versions).SerializeToString()
