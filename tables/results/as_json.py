"""A result table in its public JSON form."""

from collections import Counter
from typing import Any

from extraction.plan import Column
from extraction.records import Cell
from parsing.values.numbers import as_text
from tables.results.provenance import word_layout
from tables.results.sums import sums_of
from tables.results.table import Change, DocumentOutcome, ResultTable, Row

Json = dict[str, Any]


def as_json(table: ResultTable, rows: list[Row] | None = None) -> Json:
    """The whole table, or some of its rows. Rejected rows are listed separately from `rows`."""
    rows = table.rows if rows is None else rows
    counts = Counter(row.document for row in table.kept_rows)
    result: Json = {
        "columns": [{"name": column.name, "type": column.type} for column in table.columns],
        "rows": [_row(row, table.columns) for row in rows if not row.rejected],
        "documents": [_document(document, counts[document], table.columns) for document in table.documents],
        "usage": table.usage,
        "sums": [
            {
                "column": total.column.name,
                "currency": total.currency or None,
                "value": as_text(total.certain),
                "uncertain": None if total.uncertain is None else as_text(total.uncertain),
            }
            for total in sums_of(table, rows).sums
        ],
        "remarks": table.remarks,
    }
    if rejected := [_row(row, table.columns) for row in rows if row.rejected]:
        result["rejected_rows"] = rejected
    return result


def _present(**values: Any) -> Json:
    return {key: value for key, value in values.items() if value}


def _change(change: Change | None) -> Json:
    return {"by": change.by, "at": change.at.isoformat(timespec="seconds")} if change else {}


def _document(document: DocumentOutcome, rows: int, columns: list[Column]) -> Json:
    return {
        "path": document.path,
        "status": document.status,
        "rows": rows,
        "partial": document.partial,
        "reason": document.reason,
        "check": document.check,
        "proofs": document.proofs,
        **_present(
            collection=document.collection,
            method=document.method,
            notes=document.notes,
            kind=document.identity_of(0).kind,
            credit_note=document.identity_of(0).credit_note,
            parts=[
                {"part": part, **identity.model_dump(include={"kind", "seller", "number", "date"})}
                for part, identity in sorted(document.parts.items())
            ],
            layouts=[
                {
                    "page": layout.page,
                    "rows": layout.rows,
                    "columns": word_layout(layout, columns),
                }
                for layout in document.layouts
            ],
            identical_to=document.copy_of and document.copy_of.path,
            same_number_as=[other.path for other in document.namesakes],
        ),
    }


def _row(row: Row, columns: list[Column]) -> Json:
    cells = {column.name: _cell(row.cell(column)) for column in columns}
    for column in columns:
        if change := row.corrected.get(column.name):
            cells[column.name]["corrected"] = {**_change(change), "original": _cell(row.original(column))}
    return {
        "path": row.document.path,
        "match": "yes" if row.confirmed else row.record.match,
        "cells": cells,
        **_present(
            part=row.part,
            collection=row.document.collection,
            partial=row.document.partial,
            identical_to=row.document.copy_of and row.document.copy_of.path,
            confirmed=_change(row.confirmed),
            rejected=_change(row.rejected),
            added=_change(row.added),
        ),
    }


def _cell(cell: Cell) -> Json:
    result: Json = {
        "value": cell.value,
        "text": cell.text,
        "page": cell.page,
        "basis": cell.basis,
        "verified": cell.verified,
    }
    if cell.quotes or cell.basis == "derived":
        result["quotes"] = [
            {"text": quote.text, "page": quote.page, "verified": quote.start is not None}
            for quote in cell.quotes
        ]
    return result | _present(
        header=cell.header,
        currency=cell.currency,
        redacted=cell.redacted,
        conflicts=[_cell(other) for other in cell.conflicts],
    )
