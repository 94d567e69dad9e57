"""A document as a list of lines with cells, whether or not the table finder took them into a table."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from extraction.document.cells import Source, Span, once_per_source
from parsing.values.text_search import fold

LineKind = Literal["data", "header", "section", "carry", "total", "text"]


@dataclass(slots=True, frozen=True)
class Line:
    index: int
    start: int
    end: int
    text: str
    cells: tuple[Span, ...]
    # A table row's kind, or "text".
    kind: LineKind = "text"
    # The header of its table; None outside tables.
    header: tuple[str, ...] | None = None

    def header_of(self, cell: int) -> str | None:
        """`cell` counts from 0."""
        return self.header[cell] if self.header and cell < len(self.header) else None


def digest(words: Sequence[str]) -> str:
    """Stands for a document's words where they must not be stored. Case and spaces do not count."""
    return hashlib.sha256("".join(fold("|".join(words)).split()).encode()).hexdigest()[:16]


header_key = lru_cache(maxsize=256)(digest)


def layout_key(line: Line) -> str:
    """The same for records under the same header or, outside tables, with the same first label and width."""
    if line.header is not None:
        return header_key(line.header)
    label = re.match(r"[^\d:|]{2,40}:", line.text)
    return digest([label[0] if label else "", str(len(line.cells))])


@once_per_source
def lines_of(source: Source) -> list[Line]:
    rows = {
        row.start: (row, header)
        for table in source.doc.tables
        for header in [tuple(table.header)]
        for row in table.rows
    }
    lines: list[Line] = []
    for number, (start, end) in enumerate(source.lines):
        if lines and start < lines[-1].end:
            continue
        if start in rows:
            row, header = rows[start]
            cells = tuple((cell.start, cell.end) for cell in row.cells)
            lines.append(
                Line(len(lines), start, row.end, source.text[start : row.end], cells, row.kind, header)
            )
        else:
            lines.append(Line(len(lines), start, end, source.text[start:end], tuple(source.segments(number))))
    return lines
