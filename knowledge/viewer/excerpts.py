"""A stretch of a document's text with its headings and tables, cut into marked and plain pieces."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

from parsing.document import ParsedDocument

Span = tuple[int, int]
# So many characters are shown on either side of the place.
REACH = 8000


@dataclass(frozen=True)
class TextPiece:
    text: str
    marked: bool = False
    # The viewer scrolls to it.
    current: bool = False


@dataclass(frozen=True)
class ExcerptBlock:
    kind: Literal["heading", "paragraph", "table"]
    pieces: list[TextPiece] = field(default_factory=list)
    # Each row's kind and cells.
    rows: Sequence[tuple[str, list[list[TextPiece]]]] = field(default_factory=list)


@dataclass(frozen=True)
class Excerpt:
    passages: list[ExcerptBlock]
    # Where the excerpts before and after this one are, if there are any.
    earlier: int | None
    later: int | None


def excerpt(form: ParsedDocument, spans: Sequence[Span], at: int) -> Excerpt:
    first, last = max(0, at - REACH), min(len(form.text), at + REACH)

    def pieces(start: int, end: int) -> list[TextPiece]:
        cuts = sorted({start, end, *(cut for span in (*spans, (at,)) for cut in span if start < cut < end)})
        return [
            TextPiece(form.text[left:right], any(a <= left and right <= b for a, b in spans), left == at)
            for left, right in pairwise(cuts)
        ]

    passages = []
    for block in form.blocks:
        start, end = max(block.start, first), min(block.end, last)
        if start >= end:
            continue
        if block.table is None:
            passages.append(ExcerptBlock(block.kind, pieces(start, end)))
            continue
        # The header stays in view of rows that are far below it.
        rows = [
            (row.kind, [pieces(cell.start, cell.end) for cell in row.cells])
            for row in form.tables[block.table].rows
            if (row.start < end and start < row.end)
            or (row.kind == "header" and block.start <= row.start < end)
        ]
        passages.append(ExcerptBlock("table", rows=rows))
    return Excerpt(passages, first if first else None, last if last < len(form.text) else None)
