"""Runs a prepared embedding model in this process."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from providers.embeddings.preparation import ModelCard
from providers.embeddings.session import Session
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
        self._session = Session(folder / "model.onnx")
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
        states = self._session.states(self._tokens(text))
        if states.ndim == 1:
            return states
        return states[0].copy() if self._card.first_token_pooling else states.mean(axis=0)
