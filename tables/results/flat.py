"""A table as one plain grid for spreadsheets: the user's columns, then where each row comes from."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from extraction.plan import Column
from tables.results.labels import file_text, match_text, row_remarks
from tables.results.locales import Formats
from tables.results.table import ResultTable, Row, Typed, typed


@dataclass(frozen=True)
class ExportField:
    title: str
    value: Callable[[Row], Typed]
    # None for what the table adds to the user's columns.
    column: Column | None = None


def fields_of(table: ResultTable, formats: Formats) -> list[ExportField]:
    fields = [_own_field(column) for column in table.columns]
    added = _currency_fields(table)
    if table.has_match:
        added.append(ExportField(_("Match"), match_text))
    if table.several_collections:
        added.append(ExportField(_("Collection"), lambda row: row.document.collection))
    added += [
        ExportField(_("Path"), lambda row: row.document.path),
        ExportField(_("File"), lambda row: file_text(row.document)),
        ExportField(_("Page"), lambda row: page_of(row, table.columns)),
        ExportField(
            pgettext("table", "Remarks"), lambda row: " ".join(row_remarks(row, table.columns, formats))
        ),
    ]
    for extra in added:
        taken = {field.title.casefold() for field in fields}
        titles = (extra.title, *(f"{extra.title} ({number})" for number in range(2, len(taken) + 3)))
        fields.append(
            ExportField(next(title for title in titles if title.casefold() not in taken), extra.value)
        )
    return fields


def _own_field(column: Column) -> ExportField:
    def value(row: Row) -> Typed:
        cell = row.cell(column)
        return _("redacted") if cell.redacted and cell.value is None else typed(cell, column)

    return ExportField(column.name, value, column)


def _currency_fields(table: ResultTable) -> list[ExportField]:
    """One for the row, or one for each amount where a row mixes currencies."""
    money = [column for column in table.columns if any(row.cell(column).currency for row in table.rows)]

    def currencies(row: Row, columns: list[Column]) -> set[str]:
        return {currency for column in columns if (currency := row.cell(column).currency)}

    def field(title: str, columns: list[Column]) -> ExportField:
        return ExportField(title, lambda row: "".join(currencies(row, columns)))

    if any(len(currencies(row, money)) > 1 for row in table.rows):
        return [field(f"{_('Currency')} ({column.name})", [column]) for column in money]
    return [field(_("Currency"), money)] if money else []


def page_of(row: Row, columns: list[Column]) -> Decimal | None:
    """The page of the row itself, not that of the document's date or number."""
    cells = (row.cell(column) for column in sorted(columns, key=lambda column: column.per_document))
    pages = (page for cell in cells for page in (cell.page, *(quote.page for quote in cell.quotes)))
    return next((Decimal(page) for page in pages if page), None)
