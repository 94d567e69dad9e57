"""A table as one plain grid for spreadsheets: the user's columns, then where each row comes from."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial

from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from extraction.plan import Column
from tables.results.labels import document_remarks, file_text, match_text, own_remarks, signature
from tables.results.listing import Listing, currencies_in
from tables.results.locales import Formats
from tables.results.plain_values import page_of
from tables.results.table import Row, Typed, typed


@dataclass(frozen=True)
class ExportField:
    title: str
    value: Callable[[Row], Typed]
    # None for what the table adds to the user's columns.
    column: Column | None = None
    is_file: bool = False


def fields_of(table: Listing, formats: Formats, *, counted: bool = True) -> list[ExportField]:
    """`counted` adds, beside each summed column, what the row counts for."""
    fields = []
    for column in table.columns:
        fields.append(_own_field(column))
        if counted and column in table.summed:
            title = _("%(column)s (counted)") % {"column": column.name}
            fields.append(ExportField(title, partial(_counted, table, column)))
    fields += _currency_fields(table)
    if table.has_match:
        fields.append(ExportField(_("Match"), match_text))
    if table.with_review:
        fields += _review_fields(formats)
    if table.several_collections:
        fields.append(ExportField(_("Collection"), lambda row: row.document.collection))
    fields += [
        ExportField(_("Path"), lambda row: row.document.path),
        ExportField(_("File"), lambda row: file_text(row.document), is_file=True),
        ExportField(_("Page"), lambda row: page_of(row, table.columns)),
        _remarks_field(table.columns, formats),
    ]
    taken = {column.name.casefold() for column in table.columns}
    for index, extra in enumerate(fields):
        if extra.column is None:
            titles = (extra.title, *(f"{extra.title} ({number})" for number in range(2, len(taken) + 3)))
            fields[index] = replace(
                extra, title=next(each for each in titles if each.casefold() not in taken)
            )
            taken.add(fields[index].title.casefold())
    return fields


def _remarks_field(columns: list[Column], formats: Formats) -> ExportField:
    # Wording them takes longer than all the rest of a row.
    of_document = lru_cache(maxsize=256)(document_remarks)

    def value(row: Row) -> Typed:
        return " ".join(of_document(row.document, row.record.part) + own_remarks(row, columns, formats))

    return ExportField(pgettext("table", "Remarks"), value)


def _counted(table: Listing, column: Column, row: Row) -> Typed:
    return table.counts_for(row, column)


def _review_fields(formats: Formats) -> list[ExportField]:
    """Rejected rows are not exported."""
    names = {"open": pgettext("export", "open"), "checked": pgettext("export", "checked")}

    def checker(row: Row) -> Typed:
        return signature(row.confirmed, formats) if row.confirmed and row.state == "checked" else None

    return [
        ExportField(pgettext("export", "Review"), lambda row: names[row.state]),
        ExportField(pgettext("export", "Checked by"), checker),
    ]


def _own_field(column: Column) -> ExportField:
    def value(row: Row) -> Typed:
        cell = row.cell(column)
        return _("redacted") if cell.redacted and cell.value is None else typed(cell, column)

    return ExportField(column.name, value, column)


def _currency_fields(table: Listing) -> list[ExportField]:
    """One for the row, or one for each amount where a row mixes currencies."""

    def field(title: str, columns: list[Column]) -> ExportField:
        return ExportField(title, lambda row: "".join(currencies_in(row, columns)))

    if table.mixed_currencies:
        return [field(f"{_('Currency')} ({column.name})", [column]) for column in table.money]
    return [field(_("Currency"), table.money)] if table.money else []
