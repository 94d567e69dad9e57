"""Builds an ONNX graph with 8-bit weights from those of a BERT or RoBERTa encoder."""

from pathlib import Path
from typing import Any

import numpy as np

from providers.embeddings.onnx_graph import FUSED, Graph
from providers.embeddings.weights import Weights

ARCHITECTURES = ("bert", "roberta", "xlm-roberta")


def can_build(config: dict[str, Any]) -> bool:
    return (
        config.get("model_type") in ARCHITECTURES
        and config.get("hidden_act", "gelu") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
    )


def _quantised(matrix: Any, largest: int) -> tuple[Any, Any]:
    """The matrix as integers up to `largest`, and the scale of each row."""
    scale = np.maximum(np.abs(matrix).max(axis=1), 1e-12) / largest
    return np.round(matrix / scale[:, None]).astype(np.int8), scale.astype(np.float32)


def build(config: dict[str, Any], weights: Weights, target: Path) -> None:
    """Write a graph that takes the token ids of one text. `target` appears only when it is complete."""
    draft = target.with_suffix(".part")
    with target.with_suffix(".weights").open("wb") as file:
        encoder = _Encoder(Graph(file), weights, config)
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
        heads = self._attention(state, f"{name}.attention.self")
        attended = self._dense(heads, f"{name}.attention.output.dense")
        state = self._normalised(attended, state, f"{name}.attention.output")
        wide = self.graph.node("Gelu", [self._dense(state, f"{name}.intermediate.dense")], FUSED)
        return self._normalised(self._dense(wide, f"{name}.output.dense"), state, f"{name}.output")

    def _attention(self, state: str, name: str) -> str:
        """For short texts, these steps are faster than the fused MultiHeadAttention."""
        graph, width, heads = self.graph, self.config["hidden_size"], self.config["num_attention_heads"]
        apart, joined = (
            graph.constant(np.array(shape)) for shape in ([-1, heads, width // heads], [1, -1, width])
        )

        def by_head(part: str) -> str:
            values = graph.node("Reshape", [self._dense(state, f"{name}.{part}"), apart])
            return graph.node("Transpose", [values], perm=[1, 0, 2])

        scale = (width // heads) ** -0.5
        scores = graph.node("FusedMatMul", [by_head("query"), by_head("key")], FUSED, transB=1, alpha=scale)
        mixed = graph.node("MatMul", [graph.node("Softmax", [scores]), by_head("value")])
        return graph.node("Reshape", [graph.node("Transpose", [mixed], perm=[1, 0, 2]), joined])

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
        # The fused SkipLayerNormalization takes several times as long as these two.
        added = self.graph.node("Add", [state, skipped])
        return self.graph.node("LayerNormalization", [added, *stored], epsilon=epsilon)
