"""What a search returns."""

from dataclasses import dataclass, field
from typing import Any, Literal

Mode = Literal["hybrid", "keyword", "similarity"]
MODES: tuple[Mode, ...] = ("hybrid", "keyword", "similarity")


@dataclass(frozen=True)
class Hit:
    """`start` and `end` are a span of the parsed text. `text` is that span, after its table's header."""

    chunk_id: int
    document_id: int
    content_id: int
    collection_id: int
    path: str
    page: int
    start: int
    end: int
    heading: str
    text: str
    score: float = 0.0
    metadata: dict[str, Any] = field(default_factory=dict)
    # Spans of `text`.
    highlights: list[tuple[int, int]] = field(default_factory=list)
    # Id and path of the other documents in the scope that are the very same file.
    copies: list[tuple[int, str]] = field(default_factory=list)


@dataclass(frozen=True)
class SearchResult:
    hits: list[Hit]
    # The mode that was used, which is "keyword" if there was nothing to compare meanings with.
    mode: Mode
    notice: str = ""
