"""A document as a list of lines with cells, whether or not the table finder took them into a table."""

from dataclasses import dataclass
from typing import Literal

from extraction.document.cells import Source, Span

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
