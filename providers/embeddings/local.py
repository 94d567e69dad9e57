"""Runs a prepared embedding model in this process."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from providers.embeddings.preparation import ModelCard
from providers.embeddings.tokens import load_tokenizer
from providers.embeddings.types import Vectors, normalised

# German takes about two tokens a word.
WORDS_PER_TOKEN = 60 / 128
MAX_THREADS = 8


class LocalEmbedder:
    def __init__(self, folder: Path, card: ModelCard) -> None:
        self.key, self.dimensions = card.key, card.dimensions
        self.window_words: int | None = round(card.longest_tokens * WORDS_PER_TOKEN)
        self._card = card
        self._tokens = load_tokenizer(folder / "tokenizer.json", card.longest_tokens)
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False
        self._session = onnxruntime.InferenceSession(
            str(folder / "model.onnx"), options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [port.name for port in self._session.get_inputs()]
        self._output = self._session.get_outputs()[0].name
        self._threads = ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_THREADS), "embedding")

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Vectors:
        """Embeds one text at a time: batches are no faster, and with 8-bit quantisation a vector would depend
        on the rest of its batch."""
        prefix = self._card.query_prefix if query else self._card.passage_prefix
        # A query does not queue behind an import.
        each = map if query else self._threads.map
        rows = list(each(self._vector, [prefix + text for text in texts]))
        return normalised(np.reshape(rows, (len(texts), self.dimensions)))

    def _vector(self, text: str) -> Any:
        ids = np.array([self._tokens(text)], dtype=np.int64)
        known = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.arange(ids.size, dtype=np.int64)[None],
        }
        states = self._session.run([self._output], {name: known[name] for name in self._inputs})[0][0]
        if states.ndim == 1:
            return states
        return states[0].copy() if self._card.first_token_pooling else states.mean(axis=0)
