"""Writes an ONNX file. The few protobuf messages that takes do not justify the `onnx` package's size."""

import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

ELEMENT_TYPES = {"float32": 1, "int8": 3, "int32": 6, "int64": 7}
FUSED = "com.microsoft"
# Weights that start at a multiple of this are mapped into memory, so that processes share them.
ALIGNMENT = 65536


def _varint(number: int) -> bytes:
    number &= 2**64 - 1
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _message(*fields: tuple[int, int | float | str | bytes]) -> bytes:
    parts = []
    for number, value in fields:
        if isinstance(value, int):
            parts.append(_varint(number << 3) + _varint(value))
        elif isinstance(value, float):
            parts.append(_varint(number << 3 | 5) + struct.pack("<f", value))
        else:
            data = value.encode() if isinstance(value, str) else value
            parts.append(_varint(number << 3 | 2) + _varint(len(data)) + data)
    return b"".join(parts)


def _attribute(name: str, value: int | float) -> bytes:
    if isinstance(value, float):
        return _message((1, name), (2, value), (20, 1))
    return _message((1, name), (3, value), (20, 2))


def _port(name: str, element_type: str) -> bytes:
    return _message((1, name), (2, _message((1, _message((1, ELEMENT_TYPES[element_type]))))))


class Graph:
    """Large constants go to `weights`, a file in the graph's folder."""

    def __init__(self, weights: BinaryIO) -> None:
        self._weights = weights
        self._fields: list[tuple[int, bytes]] = []

    def input(self, name: str, element_type: str) -> str:
        self._fields.append((11, _port(name, element_type)))
        return name

    def constant(self, values: Any) -> str:
        array, name = np.asarray(values), f"v{len(self._fields)}"
        tensor = _message(
            *((1, size) for size in array.shape), (2, ELEMENT_TYPES[array.dtype.name]), (8, name)
        )
        if array.nbytes < ALIGNMENT:
            tensor += _message((9, array.tobytes()))
        else:
            self._weights.write(bytes(-self._weights.tell() % ALIGNMENT))
            where = {
                "location": Path(self._weights.name).name,
                "offset": self._weights.tell(),
                "length": array.nbytes,
            }
            self._weights.write(np.ascontiguousarray(array).data)
            tensor += _message(*((13, _message((1, k), (2, str(v)))) for k, v in where.items()), (14, 1))
        self._fields.append((5, tensor))
        return name

    def node(self, operator: str, inputs: Sequence[str], domain: str = "", **attributes: int | float) -> str:
        name = f"v{len(self._fields)}"
        settings = ((5, _attribute(*pair)) for pair in attributes.items())
        node = _message(*((1, given) for given in inputs), (2, name), (4, operator), *settings, (7, domain))
        self._fields.append((1, node))
        return name

    def model(self, output: str) -> bytes:
        graph = _message(*self._fields, (2, "encoder"), (12, _port(output, "float32")))
        return _message((1, 8), (7, graph), (8, _message((2, 17))), (8, _message((1, FUSED), (2, 1))))
