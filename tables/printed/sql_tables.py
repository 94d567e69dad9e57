"""A collection's printed tables for SQL, joined from only the documents that the caller may read."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from django.utils.translation import gettext as _

from knowledge.datasets.notes import note_message
from knowledge.models import Collection
from knowledge.scope import Scope
from knowledge.sql_tables import Column, Part, Table, distinct_names, joined_columns
from knowledge.table_suppliers import TableSupplier, table_suppliers
from parsing.values.text_search import fold
from tables.printed.coverage import Coverage, CoveredDocument, coverage_of, with_data
from tables.printed.models import PrintedTables
from tables.printed.refresh import catch_up
from tables.queries.rows import MOST_NAMED, currencies_note, naming

LONGEST_NAME = 48
# A document with the place and the outline of one of its layouts.
Printed = tuple[CoveredDocument, int, dict[str, Any]]


def tables_from_documents(scope: Scope, collection: Collection) -> Iterator[Table]:
    for option in PrintedTables.objects.filter(collection=collection):
        yield from _printed(coverage_of(option, scope))


def _printed(coverage: Coverage) -> Iterator[Table]:
    layouts: dict[str, list[Printed]] = {}
    for source in coverage.done:
        for at, outline in enumerate(source.outline["layouts"]):
            layouts.setdefault(outline["key"], []).append((source, at, outline))
    notes, named = coverage.notes(), coverage.named
    for _key, printed in sorted(layouts.items()):
        own = _joined([outline for _source, _at, outline in printed])
        names = distinct_names([*(column.name for column in own), "currency", "source", "page"])[len(own) :]
        columns = [*own, Column(names[0]), Column(names[1]), Column(names[2], "integer")]
        currencies = {code for *_place, outline in printed for code in _currencies(outline) if code}
        yield Table(
            columns,
            partial(_printed_parts, printed),
            name=_name(own, labelled=printed[0][2]["labelled"]),
            notes=[*notes, *_printed_notes(printed, own, names[0])],
            currency=names[0] if len(currencies) > 1 else "",
            documents=[*named, *(source.document_id for source, _at, _outline in printed)],
            row_count=sum(outline["rows"] for _source, _at, outline in printed),
        )


def _joined(outlines: list[dict[str, Any]]) -> list[Column]:
    """Uses the first document's headings. A column that a document leaves empty does not affect the type."""
    columns = []
    for same in zip(*(outline["columns"] for outline in outlines), strict=True):
        name = same[0][0]
        typed = ([Column(name, type, places)] for _name, type, places in same if type)
        columns += joined_columns(typed) or [Column(name)]
    return columns


def _name(columns: list[Column], *, labelled: bool) -> str:
    words = re.findall(r"[^\W_]+", fold(" ".join(column.name for column in columns))) if labelled else []
    name = "_".join(words)[:LONGEST_NAME].rstrip("_") or f"without_header_{len(columns)}"
    return name if name[0].isalpha() else f"table_{name}"


def _printed_notes(printed: list[Printed], columns: list[Column], currency: str) -> list[str]:
    unsure = [source.path for source, _at, outline in printed if not outline["sure"]]
    notes = naming(_("Documents in which rows or columns may be cut wrongly (%(count)s): %(names)s."), unsure)
    doubts = [
        f"{source.path}: {note_message(note)}" for source, _at, each in printed for note in each["notes"]
    ]
    notes += doubts[:MOST_NAMED]
    for at, column in enumerate(columns):
        types = [(source.path, outline["columns"][at][1]) for source, _at, outline in printed]
        if column.type == "text" and any(type not in ("text", None) for _path, type in types):
            note = _(
                "“%(column)s” is text, because the documents differ in its type. TRY_CAST gives the others."
            )
            notes.append(note % {"column": column.name})
    if any(column.type == "number" for column in columns):
        notes += currencies_note(
            (code for *_place, outline in printed for code in _currencies(outline)), currency
        )
    return notes


def _currencies(outline: dict[str, Any]) -> list[str | None]:
    by_row = outline.get("row_currencies")
    return list(by_row["codes"].values()) if by_row else [outline["currency"]]


def _currency(outline: dict[str, Any], cells: list[Any]) -> str | None:
    by_row = outline.get("row_currencies")
    code: str | None = (by_row and by_row["codes"].get(cells[by_row["column"]])) or outline["currency"]
    return code


def _printed_parts(printed: list[Printed]) -> Iterator[Part]:
    places = {source.document_id: (at, outline) for source, at, outline in printed}
    for source, data in with_data([source for source, _at, _outline in printed]):
        at, outline = places[source.document_id]
        rows = [[*cells, _currency(outline, cells), source.path, page] for *cells, page in data[at]]
        yield Part(source.document_id, rows)


table_suppliers.append(TableSupplier(tables_from_documents, refresh=catch_up))
