"""Builds an ONNX graph with 8-bit weights from a BERT or RoBERTa encoder that comes only as safetensors."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from providers.embeddings.onnx_graph import FUSED, Graph

ARCHITECTURES = ("bert", "roberta", "xlm-roberta")
STORED_TYPES = {"F32": "<f4", "F16": "<f2"}


def can_build(config: dict[str, Any]) -> bool:
    return (
        config.get("model_type") in ARCHITECTURES
        and config.get("hidden_act", "gelu") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
    )


class Weights:
    """Reads rows of a safetensors file on demand, so that the whole model is never in memory."""

    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            length = int.from_bytes(file.read(8), "little")
            header = json.loads(file.read(min(length, 10**8)))
        self._path, self._start = path, 8 + length
        self._entries = {name.removeprefix("bert.").removeprefix("roberta."): header[name] for name in header}

    def rows(self, name: str) -> int:
        return int(self._entries[name]["shape"][0])

    def read(self, name: str, start: int = 0, count: int | None = None) -> Any:
        entry = self._entries[name]
        kind, (rows, *rest) = np.dtype(STORED_TYPES[entry["dtype"]]), entry["shape"]
        width, count = int(np.prod(rest)), min(count or rows, rows - start)
        offset = self._start + entry["data_offsets"][0] + start * width * kind.itemsize
        values = np.fromfile(self._path, kind, count * width, offset=offset)
        return values.reshape(count, *rest).astype(np.float32)


def _quantised(matrix: Any, largest: int) -> tuple[Any, Any]:
    """The matrix as integers up to `largest`, and the scale of each row."""
    scale = np.maximum(np.abs(matrix).max(axis=1), 1e-12) / largest
    return np.round(matrix / scale[:, None]).astype(np.int8), scale.astype(np.float32)


def build(config: dict[str, Any], safetensors: Path, target: Path) -> None:
    """Write a graph that takes the token ids of one text. `target` appears only when it is complete."""
    draft = target.with_suffix(".part")
    with target.with_suffix(".weights").open("wb") as file:
        encoder = _Encoder(Graph(file), Weights(safetensors), config)
        state = encoder.embeddings()
        for number in range(config["num_hidden_layers"]):
            state = encoder.layer(state, f"encoder.layer.{number}")
        draft.write_bytes(encoder.graph.serialise(state))
    draft.rename(target)


class _Encoder:
    def __init__(self, graph: Graph, weights: Weights, config: dict[str, Any]) -> None:
        self.graph, self.weights, self.config = graph, weights, config

    def embeddings(self) -> str:
        graph, name = self.graph, "embeddings.word_embeddings.weight"
        tokens, positions = graph.integer_input("input_ids"), graph.integer_input("position_ids")
        starts = range(0, self.weights.rows(name), 8192)
        tables, scales = zip(
            *(_quantised(self.weights.read(name, at, 8192), 127) for at in starts), strict=True
        )
        words = graph.node(
            "Cast", [graph.node("Gather", [graph.constant(np.concatenate(tables)), tokens])], to=1
        )
        scale = graph.node("Gather", [graph.constant(np.concatenate(scales)[:, None]), tokens])
        # RoBERTa counts positions from behind its padding token.
        first = 0 if self.config["model_type"] == "bert" else self.config.get("pad_token_id", 1) + 1
        places = self.weights.read("embeddings.position_embeddings.weight", first)
        places += self.weights.read("embeddings.token_type_embeddings.weight")[0]
        placed = graph.node("Gather", [graph.constant(places), positions])
        return self._normalised(graph.node("Mul", [words, scale]), placed, "embeddings")

    def layer(self, state: str, name: str) -> str:
        parts = [self._dense(state, f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        heads = self.graph.node(
            "MultiHeadAttention", parts, FUSED, num_heads=self.config["num_attention_heads"]
        )
        attended = self._dense(heads, f"{name}.attention.output.dense")
        state = self._normalised(attended, state, f"{name}.attention.output")
        wide = self.graph.node("Gelu", [self._dense(state, f"{name}.intermediate.dense")], FUSED)
        return self._normalised(self._dense(wide, f"{name}.output.dense"), state, f"{name}.output")

    def _dense(self, state: str, name: str) -> str:
        # Seven bits: with eight, the sums overflow on processors that have AVX2 but no VNNI.
        matrix, scale = _quantised(self.weights.read(f"{name}.weight"), 63)
        stored = [self.graph.constant(matrix.T.copy()), self.graph.constant(scale)]
        bias = self.graph.constant(self.weights.read(f"{name}.bias"))
        return self.graph.node("DynamicQuantizeMatMul", [state, *stored, "", bias], FUSED)

    def _normalised(self, state: str, skipped: str, name: str) -> str:
        stored = [
            self.graph.constant(self.weights.read(f"{name}.LayerNorm.{part}")) for part in ("weight", "bias")
        ]
        epsilon = float(self.config.get("layer_norm_eps", 1e-12))
        return self.graph.node("SkipLayerNormalization", [state, skipped, *stored], FUSED, epsilon=epsilon)
