"""A table for the terminal."""

import io
from typing import IO, Literal

from django.utils.translation import gettext as _
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from extraction.plan import Column
from host.terminal import plain_line
from tables.results import labels
from tables.results.locales import Formats, terminal_formats
from tables.results.markup import is_numeric
from tables.results.remarks.wording import with_decision
from tables.results.sums import sums_of
from tables.results.table import ResultTable, Row

MARKS = {"derived": "ƒ", "absent": "∅", "unverified": "?", "conflict": "≠", "entered": "✎"}
WIDEST_PADDED = 80


def print_table(table: ResultTable, file: IO[str], formats: Formats | None = None) -> None:
    """The rows and their sums. The summary is the caller's."""
    if not table.kept_rows:
        return
    formats = formats or terminal_formats()
    right = {index for index, column in enumerate(table.columns) if is_numeric(column)}
    print_grid(grid_of(table, formats), right, file)
    for line in footnotes(table, formats):
        print(line, file=file)


def print_grid(lines: list[list[str]], right: set[int], file: IO[str]) -> None:
    """`right` are the indexes of the columns that are aligned to the right."""
    (_print_fitted if file.isatty() else _print_unwrapped)(lines, right, file)


def footnotes(table: ResultTable, formats: Formats) -> list[str]:
    """What the marks mean, the sums, the identical files, and the remarks on invoices."""
    used = {labels.cell_state(row, column) for row in table.rows for column in table.columns}
    names = labels.state_names()
    lines = ["   ".join(f"{mark} {names[state]}" for state, mark in MARKS.items() if state in used)]
    sums = sums_of(table, table.rows)
    for total in sums.sums:
        words = {"column": total.column.name, "sum": labels.sum_text(total, total.certain, formats)}
        line = _("Sum of %(column)s: %(sum)s") % words
        if total.uncertain is not None:
            apart = _("uncertain rows: %(sum)s") % {"sum": labels.sum_text(total, total.uncertain, formats)}
            line += f" ({apart})"
        lines.append(line)
    lines.append(" ".join(labels.sum_remarks(sums)))
    for document in table.documents:
        if document.records and document.copy_of:
            lines.append(f"{document.path}: {' '.join(labels.document_remarks(document))}")
    lines += map(with_decision, table.invoice_remarks)
    return [plain_line(line) for line in lines if line]


def as_text(table: ResultTable, formats: Formats) -> str:
    text = io.StringIO()
    print_table(table, text, formats)
    return text.getvalue()


def grid_of(table: ResultTable, formats: Formats) -> list[list[str]]:
    """The titles, then the rows."""
    has_match = table.has_match
    lines = [[*(column.name for column in table.columns), *[_("Match")] * has_match, _("File")]]
    for row in table.kept_rows:
        path = "/".join(filter(None, (row.document.folder, labels.file_text(row.document))))
        line = [_cell(row, column, formats) for column in table.columns]
        line += [labels.match_text(row)] if has_match else []
        is_copy = row.document.copy_of or row.part in row.document.repeats
        lines.append([*line, f"{path} {_('(copy)')}" if is_copy else path])
    return [[plain_line(text) for text in line] for line in lines]


def _print_unwrapped(lines: list[list[str]], right: set[int], file: IO[str]) -> None:
    """In a pipe or a file a row stays on one line, for grep."""
    widths = [min(max(map(cell_len, texts)), WIDEST_PADDED) for texts in zip(*lines, strict=True)]
    for line in (lines[0], ["─" * width for width in widths], *lines[1:]):
        padded = []
        for index, text in enumerate(line):
            gap = " " * (widths[index] - cell_len(text))
            padded.append(gap + text if index in right else text + gap)
        print("  ".join(padded).rstrip(), file=file)


def _print_fitted(lines: list[list[str]], right: set[int], file: IO[str]) -> None:
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, title in enumerate(lines[0]):
        justify: Literal["left", "right"] = "right" if index in right else "left"
        grid.add_column(Text(title), justify=justify, overflow="fold")
    for line in lines[1:]:
        grid.add_row(*map(Text, line))
    Console(file=file, highlight=False).print(grid)


def _cell(row: Row, column: Column, formats: Formats) -> str:
    cell = row.cell(column)
    text = " ≠ ".join(labels.value_text(each, column, formats) for each in (cell, *cell.conflicts)) or "–"
    if cell.currency and cell.value is not None:
        text += f"\u00a0{cell.currency}"
    state = labels.cell_state(row, column)
    return f"{MARKS[state]}\u00a0{text}" if state in MARKS and state != "conflict" else text
