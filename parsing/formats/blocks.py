"""Paragraphs and nested tables as markup gives them, and how they become a document."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from parsing.builder import Builder
from parsing.formats.grid import write_grid
from parsing.layout.figures import is_number

MAX_SPAN = 200


@dataclass(slots=True)
class Text:
    text: str
    level: int = 0  # of a heading


@dataclass(slots=True)
class Grid:
    """A cell that spans columns is followed by empty ones."""

    rows: list[list[list["Text | Grid"]]] = field(default_factory=list)


Blocks = list[Text | Grid]


def span_of(value: str | None) -> int:
    return min(max(int(value), 1), MAX_SPAN) if value and value.isdecimal() and len(value) < 9 else 1


def text_of(blocks: Blocks) -> str:
    return "\n".join(block.text for block in blocks if isinstance(block, Text)).strip()


def repeated(cell: Blocks) -> Blocks:
    """What a merged cell gives the rows below it. A number is not repeated, or it would be summed twice."""
    text = text_of(cell)
    return [] if is_number(text) else [Text(text)]


def write_blocks(blocks: Iterable[Text | Grid], builder: Builder) -> None:
    for block in blocks:
        if isinstance(block, Grid):
            _write_grid(block, builder)
        elif block.level:
            builder.heading(" ".join(block.text.split()), block.level)
        else:
            builder.paragraph(block.text)


def _write_grid(grid: Grid, builder: Builder) -> None:
    texts = [[text_of(cell) for cell in row] for row in grid.rows]
    if sum(sum(map(bool, row)) > 1 for row in texts) > 1:
        write_grid(texts, builder)
        inner = (block for row in grid.rows for cell in row for block in cell if isinstance(block, Grid))
        write_blocks(inner, builder)
        return
    # The table only arranges the page.
    for row, cells in zip(grid.rows, texts, strict=True):
        blocks = [block for cell in row for block in cell]
        if all(isinstance(b, Text) and not b.level for b in blocks) and "\n" not in "".join(cells):
            builder.paragraph("\t".join(filter(None, cells)))
        else:
            write_blocks(blocks, builder)
