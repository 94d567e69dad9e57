"""Finds rows of fields, apart by semicolons or tabs, that were pasted into a text or a mail."""

import csv
from collections.abc import Iterator
from itertools import groupby

from knowledge.formats.layout.figures import is_figure

Rows = list[list[str]]

_LONGEST_LABEL = 60
_LONGEST_LINE = 100_000
_HEADER_WITHIN = 3


def separated_tables(lines: list[str]) -> Iterator[tuple[int, Rows]]:
    """Each table's first line, and its rows, one for each line."""
    start = 0
    for separator, group in groupby(lines, key=_separator):
        block = list(group)
        if separator and len(block) > 1:
            rows = [next(csv.reader([line], delimiter=separator)) for line in block]
            tables = (
                at for at in range(min(_HEADER_WITHIN, len(rows) - 1)) if _is_table(rows[at:], separator)
            )
            if (first := next(tables, None)) is not None:
                yield start + first, rows[first:]
        start += len(block)


def _separator(line: str) -> str:
    if len(line) > _LONGEST_LINE:
        return ""
    return "\t" if "\t" in line else ";" if ";" in line else ""


def _is_table(rows: Rows, separator: str) -> bool:
    """Prose, lists and code have semicolons too, and tabs may only line things up."""
    header = [cell.strip() for cell in rows[0]]
    labels = header if header[-1] else header[:-1]
    if len(labels) < 2 or not all(map(_is_label, labels)):
        return False
    body = [cells for cells in rows[1:] if len(cells) == len(header)]
    if len(body) < 0.7 * (len(rows) - 1):
        return False
    if separator == "\t" and any(len(cells) > len(header) for cells in rows):
        return False
    columns = zip(*body, strict=True)
    has_figures = any(
        2 * sum(is_figure(c.strip()) for c in column if c.strip()) > len(body) for column in columns
    )
    tight = not any(cell.startswith(" ") for cell in rows[0][1:])
    return (has_figures and len(body) + len(labels) > 3) or (tight and len(body) > 1 and len(labels) > 2)


def _is_label(cell: str) -> bool:
    if not 0 < len(cell) <= _LONGEST_LABEL or len(cell.split()) > 6:
        return False
    return not is_figure(cell) and not cell.endswith(":") and "=" not in cell
