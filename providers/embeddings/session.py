"""Runs an encoder's ONNX graph on the tokens of one text."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime


class Session:
    def __init__(self, graph: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False
        self._session = onnxruntime.InferenceSession(str(graph), options, providers=["CPUExecutionProvider"])
        self._inputs = [port.name for port in self._session.get_inputs()]
        self._output = self._session.get_outputs()[0].name

    def states(self, tokens: Sequence[int]) -> Any:
        """A row for each token, or one vector if the graph pools them itself."""
        ids = np.array([tokens], dtype=np.int64)
        known = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.arange(ids.size, dtype=np.int64)[None],
        }
        return self._session.run([self._output], {name: known[name] for name in self._inputs})[0][0]
