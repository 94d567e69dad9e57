"""A quick embedder without a model: texts are alike as far as they share words."""

import json
import re
import zlib
from types import SimpleNamespace

import numpy as np

from providers.embeddings import choice
from providers.embeddings.types import normalised
from tests.support.model_server import Answer


class FakeEmbedder:
    """`synonyms` maps a word to the one that it counts as: {"notice": "frist"}. `calls` has the batches."""

    def __init__(self, key="fake", dimensions=64, window_words=60, synonyms=None):
        self.key, self.dimensions, self.window_words = key, dimensions, window_words
        self.synonyms = synonyms or {}
        self.calls = []

    def embed(self, texts, *, query=False):
        self.calls.append(list(texts))
        rows = np.full((len(texts), self.dimensions), 0.001)
        for row, text in zip(rows, texts, strict=True):
            for word in re.findall(r"\w+", text.lower()):
                seed = zlib.crc32(self.synonyms.get(word, word).encode())
                row += np.random.default_rng(seed).standard_normal(self.dimensions)
        return normalised(rows)


def use_embedder(monkeypatch, embedder=None):
    """Makes it the local model, however a module imported `embedder_for`."""
    embedder = embedder or FakeEmbedder()
    monkeypatch.setattr(choice, "default_name", lambda: embedder.key)
    monkeypatch.setattr(choice, "default_loader", lambda: SimpleNamespace(get=lambda wait: embedder))
    return embedder


def vectors_from(embedder):
    """For `ModelServer(respond=…)`: answers as an embedding endpoint, with the entries in reverse order."""

    def respond(request):
        vectors = embedder.embed(request.body["input"]).tolist()
        data = [{"index": index, "embedding": vector} for index, vector in enumerate(vectors)]
        return Answer(raw=json.dumps({"data": data[::-1], "usage": {"prompt_tokens": 10 * len(data)}}))

    return respond
