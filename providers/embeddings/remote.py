"""Embeds through an OpenAI-compatible endpoint, in batches that the server accepts."""

from collections.abc import Sequence

from providers.client import Client
from providers.embeddings.types import Vectors, normalised
from providers.types import ModelError, PromptTooLong, Unavailable

# The smallest limit among the common servers.
BATCH_TEXTS = 32
SHORTEST_SPLIT = 200

_dimensions: dict[str, int] = {}


class RemoteEmbedder:
    window_words: int | None = None

    def __init__(self, client: Client) -> None:
        self.key = f"endpoint:{client.fingerprint}"
        self._client = client

    @property
    def dimensions(self) -> int:
        """Costs one call, unless this process has had a vector from the endpoint."""
        if self.key not in _dimensions:
            self.embed(["a"])
        return _dimensions[self.key]

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Vectors:
        import numpy as np

        if not texts:
            return np.zeros((0, self.dimensions), np.float32)
        # Servers refuse an empty text.
        texts = [text if text.strip() else "-" for text in texts]
        step = "embed_query" if query else "embed"
        batches = [
            self._batch(texts[at : at + BATCH_TEXTS], step) for at in range(0, len(texts), BATCH_TEXTS)
        ]
        return _joined(batches)

    def _batch(self, texts: Sequence[str], step: str) -> Vectors:
        try:
            vectors = normalised(self._client.embeddings(texts, step=step))
        except ModelError as error:
            too_long = isinstance(error, PromptTooLong)
            if len(texts) > 1 and (too_long or error.code == "refused"):
                middle = len(texts) // 2
                return _joined([self._batch(texts[:middle], step), self._batch(texts[middle:], step)])
            if not too_long or len(texts[0]) < SHORTEST_SPLIT:
                raise
            # The mean of both halves, so that the end of a long text still counts.
            middle = len(texts[0]) // 2
            return normalised(self._batch([texts[0][:middle], texts[0][middle:]], step).sum(0, keepdims=True))
        _dimensions[self.key] = vectors.shape[1]
        return vectors


def _joined(batches: list[Vectors]) -> Vectors:
    import numpy as np

    if len({batch.shape[1] for batch in batches}) > 1:
        raise Unavailable("garbled")
    return np.concatenate(batches)
