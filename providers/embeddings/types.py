"""What callers of an embedding model see."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

if TYPE_CHECKING:
    from numpy import float32
    from numpy.typing import NDArray

Vectors: TypeAlias = "NDArray[float32]"


class Embedder(Protocol):
    @property
    def key(self) -> str:
        """Names the vector space: vectors under different keys cannot be compared."""

    @property
    def dimensions(self) -> int: ...

    @property
    def window_words(self) -> int | None:
        """The most words that the model embeds well at once. None: embed whole chunks."""

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Vectors:
        """One row of length 1 for each text, or a `ModelError`."""


def normalised(rows: Any) -> Vectors:
    import numpy as np

    vectors = np.asarray(rows, dtype=np.float32)
    return (vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)).astype(np.float32)
