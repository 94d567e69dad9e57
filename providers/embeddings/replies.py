"""Reads an embedding server's reply."""

import base64
import math
import struct
from typing import Any


class EmbeddingReply:
    def __init__(self, expected: int) -> None:
        self.expected = expected
        self.vectors: list[list[float]] = []
        self.input_tokens: int | None = None

    def add(self, reply: dict[str, Any]) -> None:
        """Raises `ValueError` unless there is one usable vector for each text."""
        numbered = {entry.get("index") or 0: entry for entry in reply["data"]}
        # Some servers number nothing, or give every entry the same number.
        entries = reply["data"] if len(numbered) == 1 else [numbered[at] for at in range(len(reply["data"]))]
        vectors = [_vector(entry["embedding"]) for entry in entries]
        if len(vectors) != self.expected or len({len(vector) for vector in vectors}) != 1:
            raise ValueError("The vectors do not fit the texts.")
        tokens = (reply.get("usage") or {}).get("prompt_tokens")
        self.vectors = vectors
        self.input_tokens = tokens if isinstance(tokens, int) and 0 < tokens < 2**31 else None


def _vector(sent: Any) -> list[float]:
    if isinstance(sent, str):
        data = base64.b64decode(sent)
        sent = struct.unpack_from(f"<{len(data) // 4}f", data)
    if not 0 < math.hypot(*sent) < 1e18:
        raise ValueError("The vector has no direction.")
    return list(sent)
