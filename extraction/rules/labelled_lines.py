"""Finds line items that are written as labelled values, one block or one line per item."""

import re
from collections.abc import Iterator

from extraction.document.cells import Source, Span
from extraction.roles import LINE_AMOUNTS, NUMBERS, meaning_of
from extraction.rules.line_tables import Line

_LABEL = re.compile(r"(?m)(?:^[-*• \t]*|(?<=[,;|] )|(?<=  ))\**([^\W\d_][^:\n,;|*\d]{0,30}?)\**: ?\**[ \t]*")
_OF_LINE = LINE_AMOUNTS | {"description", "quantity", "unit", "unit_price", "vat_rate", "article_number"}
_LONGEST_DOCUMENT = 300_000


def labelled_lines(source: Source) -> list[Line]:
    """As in "Description: SSD", "Quantity: 4", "Amount: 520.00". A repeated label opens the next."""
    lines: list[Line] = []
    for header, (start, end), begin in _pairs(source):
        role, _, exact = meaning_of(header)
        of_line = role if exact and role in _OF_LINE else None
        last = lines[-1] if lines else None
        if not last or of_line in last.cells or "\n\n" in source.text[last.end : begin]:
            lines.append(last := Line(begin, end))
        cell = source.cell(start, end, "number" if of_line in NUMBERS else "text", header)
        if of_line and cell.basis != "empty":
            last.cells[of_line] = cell
        last.columns.append((header, (start, end)))
        last.end = end
    items = [
        line
        for line in lines
        if "description" in line.cells and line.cells.keys() & (LINE_AMOUNTS | {"unit_price"})
    ]
    # A customer's "Name" and a "Total" are no item.
    return (
        items
        if len(items) > 1 or any(line.cells.keys() & {"quantity", "unit_price"} for line in items)
        else []
    )


def _pairs(source: Source) -> Iterator[tuple[str, Span, int]]:
    """Each label with its value, and where the label begins."""
    text = source.text
    labels = list(_LABEL.finditer(text)) if len(text) <= _LONGEST_DOCUMENT else []
    for label, following in zip(labels, [*labels[1:], None], strict=False):
        value = text[label.end() : following.start() if following else len(text)].partition("\n")[0]
        if value := value.rstrip(" ,;|*"):
            yield label[1], (label.end(), label.end() + len(value)), label.start(1)
