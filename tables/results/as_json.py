"""A result table in its public JSON form."""

from collections import Counter
from typing import Any

from extraction.plan import Column
from extraction.records import Cell
from parsing.values.numbers import as_text
from tables.results.provenance import word_layout
from tables.results.reasons import reason_text
from tables.results.sums import sums_of
from tables.results.table import Change, DocumentOutcome, ResultTable, Row

Json = dict[str, Any]


def as_json(table: ResultTable, rows: list[Row] | None = None, *, with_keys: bool = False) -> Json:
    """The whole table, or some of its rows. Rejected rows are listed separately from `rows`.

    `with_keys` adds what the routes for edits need.
    """
    rows = table.rows if rows is None else rows
    counts = Counter(row.document for row in table.kept_rows)
    result: Json = {
        "columns": [
            {"name": column.name, "type": column.type}
            | _present(choices=column.choices, formula=column.formula)
            for column in table.columns
        ],
        "rows": [row_as_json(row, table.columns, with_keys=with_keys) for row in rows if not row.rejected],
        "documents": [
            _document(document, counts[document], table.columns)
            | _present(key=with_keys and document.entry_id)
            for document in table.documents
        ],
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
    if rejected := [row_as_json(row, table.columns, with_keys=with_keys) for row in rows if row.rejected]:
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
            unplaced_edits=document.unplaced,
            same_number_as=[other.path for other in document.namesakes],
        ),
    }


def _review(row: Row) -> Json:
    verdict = None if row.reopened else row.verdict
    review: Json = {"state": row.state, "by": None, **_change(verdict)}
    if row.reopened:
        values = {name: cell.value for name, cell in row.reopened.items()}
        review["checked"] = {**_change(row.verdict), "values": values}
    return review | _present(reason=verdict and verdict.reason, assignee=row.assignee and row.assignee.email)


def row_as_json(row: Row, columns: list[Column], *, with_keys: bool) -> Json:
    cells = {column.name: _cell(row.cell(column)) for column in columns}
    for column in columns:
        if column.formula:
            cells[column.name]["formula"] = column.formula
        if change := row.corrected.get(column.name):
            cells[column.name]["corrected"] = {**_change(change), "original": _cell(row.original(column))}
        if earlier := row.outdated.get(column.name):
            cells[column.name]["earlier_correction"] = {"value": earlier.value}
        if count := row.comments.get(column.name):
            cells[column.name]["comments"] = count
    return {
        **({"key": row.key, "stamp": row.stamp} if with_keys else {}),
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
            review=(with_keys or row.edit_ids) and _review(row),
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
        reason=reason_text(cell),
    )
