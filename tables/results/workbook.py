"""A table as an XLSX workbook: typed rows, sums, every cell's source, coverage and changes."""

import io
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from decimal import Decimal
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import pgettext
from xlsxwriter import Workbook

from agents.downloads import for_a_cell
from tables.results import labels
from tables.results.flat import fields_of
from tables.results.locales import Formats
from tables.results.sums import sums_of
from tables.results.table import ResultTable, Typed

# Excel's limits.
MOST_ROWS = 1_048_576
MOST_CHARACTERS = 32_767
MOST_DIGITS = 15
FIRST_DAY = date(1900, 3, 1)
WIDEST_COLUMN = 60
Line = Sequence[Typed]


def as_xlsx(table: ResultTable, formats: Formats) -> bytes:
    file = io.BytesIO()
    with Workbook(file, {"in_memory": True}) as book:
        sheets = _Sheets(book)
        fields = fields_of(table, formats)
        rows = ([field.value(row) for field in fields] for row in table.kept_rows)
        sheets.add(pgettext("sheet", "Rows"), [field.title for field in fields], rows)
        sums = sums_of(table, table.rows)
        if sums.sums:
            sheets.add(
                pgettext("sheet", "Sums"),
                [_("Column"), _("Currency"), _("Sum"), _("Uncertain rows, not included")],
                ([total.column.name, total.currency, total.certain, total.uncertain] for total in sums.sums),
                after=labels.sum_remarks(sums),
            )
        titles = [_("Row"), _("Path"), _("Column"), _("Value"), _("Printed as"), _("Printed header")]
        titles += [_("Page"), _("Basis"), _("Verified"), _("Quotes")]
        sheets.add(pgettext("sheet", "Sources"), titles, _sources(table, formats))
        titles = [_("Path"), _("Collection"), _("Outcome"), pgettext("sheet", "Rows"), _("Partly read")]
        titles += [_("How it was read"), pgettext("table", "Remarks"), pgettext("noun", "Check"), _("Proofs")]
        request = [_("Request: %(request)s") % {"request": table.request}] if table.request else []
        sheets.add(pgettext("sheet", "Coverage"), titles, _coverage(table), after=request + table.remarks)
        if any(row.changed for row in table.rows):
            titles = [
                _("Row"),
                _("Path"),
                pgettext("noun", "Change"),
                _("Column"),
                _("Original"),
                _("Value"),
                _("By"),
            ]
            sheets.add(pgettext("sheet", "Changes"), titles, _changes(table, formats))
    return file.getvalue()


def _sources(table: ResultTable, formats: Formats) -> Iterator[Line]:
    states = labels.state_names()
    for number, row in enumerate(table.kept_rows, 2):
        for column in table.columns:
            state = states[labels.cell_state(row, column)]
            for cell in (row.cell(column), *row.cell(column).conflicts):
                pages = [cell.page, *(quote.page for quote in cell.quotes)]
                yield [
                    Decimal(number),
                    row.document.path,
                    column.name,
                    labels.value_text(cell, column, formats),
                    cell.text,
                    cell.header,
                    next((Decimal(page) for page in pages if page), None),
                    state,
                    None if cell.value is None else cell.verified,
                    " […] ".join(quote.text for quote in cell.quotes),
                ]


def _coverage(table: ResultTable) -> Iterator[Line]:
    counts = Counter(row.document for row in table.kept_rows)
    for document in table.documents:
        remarks = [document.reason or "", *document.notes, *labels.document_remarks(document)]
        yield [
            document.path,
            document.collection,
            labels.status_text(document),
            Decimal(counts[document]),
            document.partial,
            labels.method_text(document),
            " ".join(filter(None, remarks)),
            labels.check_text(document),
            " ".join(document.proofs),
        ]


def _changes(table: ResultTable, formats: Formats) -> Iterator[Line]:
    numbers = {row: Decimal(number) for number, row in enumerate(table.kept_rows, 2)}
    kinds = (_("added"), _("confirmed"), _("rejected"))
    for row in table.rows:
        place: list[Typed] = [numbers.get(row), row.document.path]
        for kind, change in zip(kinds, (row.added, row.confirmed, row.rejected), strict=True):
            if change:
                values = " | ".join(labels.value_text(row.cell(c), c, formats) for c in table.columns)
                yield [*place, kind, None, None, values, labels.signature(change, formats)]
        for column in table.columns:
            if change := row.corrected.get(column.name):
                old, new = (
                    labels.value_text(c, column, formats) for c in (row.original(column), row.cell(column))
                )
                yield [*place, _("corrected"), column.name, old, new, labels.signature(change, formats)]


class _Sheets:
    """Writes every value with the method of its type, so that no text is taken for a formula or a link."""

    def __init__(self, book: Any) -> None:
        self.book = book
        self.heading = book.add_format({"bold": True, "bottom": 1, "bg_color": "#EEF1F4", "num_format": "@"})
        # Format 14 is the viewer's local short date. The quote prefix keeps text as text when edited.
        self.day = book.add_format({"num_format": 14})
        self.text = book.add_format({"quote_prefix": True})
        self.numbers: dict[int, Any] = {}

    def add(self, name: str, titles: list[str], lines: Iterable[Line], *, after: Sequence[str] = ()) -> None:
        lines = list(lines)
        room = MOST_ROWS - 2 - len(after)
        for part, start in enumerate(range(0, max(len(lines), 1), room), 1):
            self._sheet(name if part == 1 else f"{name} {part}", titles, lines[start : start + room], after)

    def _sheet(self, name: str, titles: list[str], lines: list[Line], after: Sequence[str]) -> None:
        sheet = self.book.add_worksheet(name)
        widths = [len(title) + 3 for title in titles]
        for column, title in enumerate(titles):
            sheet.write_string(0, column, _storable(title), self.heading)
        for row, line in enumerate(lines, 1):
            for column, value in enumerate(line):
                if value is not None and value != "":
                    self._write(sheet, row, column, value)
                    widths[column] = max(widths[column], len(str(value)) + 2)
        for column, width in enumerate(widths):
            sheet.set_column(column, column, min(width + 1, WIDEST_COLUMN))
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(lines), len(titles) - 1)
        for row, sentence in enumerate(after, len(lines) + 2):
            self._write(sheet, row, 0, sentence)

    def _write(self, sheet: Any, row: int, column: int, value: Typed) -> None:
        if isinstance(value, bool):
            sheet.write_boolean(row, column, value)
        elif isinstance(value, Decimal) and len(str(value).replace(".", "").strip("-0")) <= MOST_DIGITS:
            sheet.write_number(row, column, value, self._number_format(value))
        elif isinstance(value, date) and value >= FIRST_DAY:
            sheet.write_datetime(row, column, value, self.day)
        else:
            sheet.write_string(row, column, _storable(str(value)), self.text)

    def _number_format(self, value: Decimal) -> Any:
        places = max(0, -int(value.as_tuple().exponent))
        if places not in self.numbers:
            self.numbers[places] = self.book.add_format(
                {"num_format": f"#,##0.{'0' * places}" if places else "0"}
            )
        return self.numbers[places]


def _storable(text: str) -> str:
    return for_a_cell(text if len(text) < MOST_CHARACTERS else text[: MOST_CHARACTERS - 1] + "…")
