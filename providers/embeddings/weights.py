"""An encoder's weights as floating point, by their names in PyTorch. Long ones can be read in parts."""

import json
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import onnx

STORED_TYPES = {"F32": "<f4", "F16": "<f2"}
_QUANTISED = "_quantized"


class Weights(Protocol):
    """Both methods raise KeyError for a name that the file lacks."""

    def rows(self, name: str) -> int: ...

    def read(self, name: str, start: int = 0, count: int | None = None) -> Any: ...


def _plain(name: str) -> str:
    return name.removeprefix("bert.").removeprefix("roberta.")


class SafetensorsWeights:
    """Reads on demand, so that the whole model is never in memory."""

    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            length = int.from_bytes(file.read(8), "little")
            header = json.loads(file.read(min(length, 10**8)))
        self._path, self._start = path, 8 + length
        self._entries = {_plain(name): header[name] for name in header}

    def rows(self, name: str) -> int:
        return int(self._entries[name]["shape"][0])

    def read(self, name: str, start: int = 0, count: int | None = None) -> Any:
        entry = self._entries[name]
        kind, (rows, *rest) = np.dtype(STORED_TYPES[entry["dtype"]]), entry["shape"]
        width, count = int(np.prod(rest)), min(count or rows, rows - start)
        offset = self._start + entry["data_offsets"][0] + start * width * kind.itemsize
        values = np.fromfile(self._path, kind, count * width, offset=offset)
        return values.reshape(count, *rest).astype(np.float32)


class QuantisedOnnxWeights:
    """Of a graph that PyTorch has exported and onnxruntime has quantised, as the hub's 8-bit files are."""

    def __init__(self, path: Path) -> None:
        graph = onnx.load(path).graph
        self._stored = {_plain(one.name): onnx.numpy_helper.to_array(one) for one in graph.initializer}
        # A matrix is stored transposed and without its name, which its node has instead.
        self._matrices = {
            _plain(node.name.strip("/").rpartition("/")[0].replace("/", ".")) + ".weight": node.input[1]
            for node in graph.node
            if node.op_type == "MatMulInteger"
        }

    def rows(self, name: str) -> int:
        return len(self._stored[name if name in self._stored else name + _QUANTISED])

    def read(self, name: str, start: int = 0, count: int | None = None) -> Any:
        rows = slice(start, count and start + count)
        if name in self._stored:
            return self._stored[name][rows].astype(np.float32)
        if name in self._matrices:
            return self._restored(self._matrices[name].removesuffix(_QUANTISED), slice(None)).T[rows]
        return self._restored(name, rows)

    def _restored(self, name: str, rows: slice) -> Any:
        steps = self._stored[name + _QUANTISED][rows].astype(np.float32)
        return (steps - self._stored[f"{name}_zero_point"]) * self._stored[f"{name}_scale"]
