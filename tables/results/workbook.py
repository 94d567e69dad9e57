"""A table as an XLSX workbook: typed rows, sums, every cell's source, coverage and changes."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from typing import IO

from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from extraction.plan import Column
from tables.results import labels
from tables.results.flat import fields_of
from tables.results.listing import Listing
from tables.results.locales import Formats
from tables.results.table import DocumentOutcome, Row
from tables.results.xlsx import Book, Line, Link

# The path of a document's file, relative to the workbook; empty for no link.
Linker = Callable[[DocumentOutcome], str]


def write_xlsx(table: Listing, formats: Formats, file: IO[bytes], *, link: Linker | None = None) -> None:
    book = Book(file)
    add_sheets(book, table, formats, link=link)
    book.close()


def add_sheets(book: Book, table: Listing, formats: Formats, *, link: Linker | None = None) -> None:
    """All in one pass over the rows."""
    fields, states = fields_of(table, formats), labels.state_names()
    file_at = [field.is_file for field in fields].index(True)
    rows = book.sheet(pgettext("sheet", "Rows"), [field.title for field in fields])
    if table.sums.sums:
        titles = [_("Column"), _("Currency"), _("Sum"), _("Uncertain rows, not included")]
        sums = book.sheet(pgettext("sheet", "Sums"), titles)
        for total in table.sums.sums:
            sums.add([total.column.name, total.currency, total.certain, total.uncertain])
        sums.close(labels.sum_remarks(table.sums))
    titles = [_("Row"), _("Path"), _("Column"), _("Value"), _("Printed as"), _("Printed header")]
    titles += [_("Page"), _("Basis"), _("Verified"), _("Quotes")]
    sources = book.sheet(pgettext("sheet", "Sources"), titles, direct=True)
    titles = [_("Path"), _("Collection"), _("Outcome"), pgettext("sheet", "Rows"), _("Partly read")]
    titles += [_("How it was read"), pgettext("table", "Remarks"), pgettext("noun", "Check"), _("Proofs")]
    coverage = book.sheet(pgettext("sheet", "Coverage"), titles)
    titles = [
        _("Row"),
        _("Path"),
        pgettext("noun", "Change"),
        _("Column"),
        _("Original"),
        _("Value"),
        _("By"),
    ]
    changes = book.sheet(pgettext("sheet", "Changes"), [*titles, pgettext("export", "Reason")])
    number, counts, any_changed = 1, Counter[Hashable](), False
    for row in table.rows:
        if not row.rejected:
            number += 1
            counts[row.document.key] += 1
            line: Line = [field.value(row) for field in fields]
            if link and (target := link(row.document)):
                line = [*line[:file_at], Link(str(line[file_at]), target), *line[file_at + 1 :]]
            rows.add(line)
            for line in _sources(row, number, table.columns, states, formats):
                sources.add(line)
        if row.changed:
            any_changed = True
            for line in _changes(row, None if row.rejected else number, table.columns, formats):
                changes.add(line)
    for document in table.documents:
        coverage.add(_coverage(document, counts[document.key]))
    request = [_("Request: %(request)s") % {"request": table.request}] if table.request else []
    coverage.close(request + table.remarks)
    for sheet in (rows, sources, *[changes] * any_changed):
        sheet.close()


def _sources(
    row: Row, number: int, columns: list[Column], states: dict[str, str], formats: Formats
) -> Iterator[Line]:
    for column in columns:
        state, own = states[labels.cell_state(row, column)], row.cell(column)
        path = row.amended[column.name][-1].by.path if column.name in row.amended else row.document.path
        for cell in (own, *own.conflicts):
            yield [
                number,
                path,
                column.name,
                labels.value_text(cell, column, formats),
                cell.text,
                cell.header,
                cell.page or next((quote.page for quote in cell.quotes if quote.page), None),
                state,
                None if cell.value is None else cell.verified,
                " […] ".join([quote.text for quote in cell.quotes]) if cell.quotes else None,
            ]


def _coverage(document: DocumentOutcome, rows: int) -> Line:
    remarks = [document.reason or "", *document.notes, *labels.document_remarks(document)]
    return [
        document.path,
        document.collection,
        labels.status_text(document),
        rows,
        document.partial,
        labels.method_text(document),
        " ".join(filter(None, remarks)),
        labels.check_text(document),
        " ".join(document.proofs),
    ]


def _changes(row: Row, number: int | None, columns: list[Column], formats: Formats) -> Iterator[Line]:
    place = (number, row.document.path)
    for kind, change in (
        (_("added"), row.added),
        (_("confirmed"), row.confirmed),
        (_("rejected"), row.rejected),
    ):
        if change:
            values = " | ".join(labels.value_text(row.cell(each), each, formats) for each in columns)
            yield [*place, kind, None, None, values, labels.signature(change, formats), change.reason]
    for column in columns:
        if change := row.corrected.get(column.name):
            old, new = (
                labels.value_text(c, column, formats) for c in (row.original(column), row.cell(column))
            )
            yield [*place, _("corrected"), column.name, old, new, labels.signature(change, formats)]
