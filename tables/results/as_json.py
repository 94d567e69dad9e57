"""A result table in its public JSON form."""

import zlib
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from typing import IO, Any

from pydantic_core import from_json, to_json

from extraction.plan import Column
from extraction.records import Cell
from parsing.values.numbers import as_text
from tables.results.listing import Listing, listing_of
from tables.results.provenance import word_layout
from tables.results.reasons import reason_text, steps_text
from tables.results.remarks.wording import remark_as_json
from tables.results.sums import Sum
from tables.results.table import Change, DocumentOutcome, ResultTable, Row

Json = dict[str, Any]


def as_json(table: ResultTable, rows: list[Row] | None = None, *, with_keys: bool = False) -> Json:
    """The whole table, or some of its rows. Rejected rows are listed separately from `rows`.

    `with_keys` adds what the routes for edits need.
    """
    return listed_json(listing_of(table, rows), with_keys=with_keys)


def listed_json(table: Listing, *, with_keys: bool = False) -> Json:
    return joined_parts(_parts(table, with_keys))


def joined_parts(parts: Iterable[tuple[str, Any]]) -> Json:
    return {name: list(value) if isinstance(value, Iterator) else value for name, value in parts}


def write_json(table: Listing, file: IO[bytes], *, with_keys: bool = False) -> None:
    """The same as `as_json`, row by row."""
    write_parts(_parts(table, with_keys), file)


def write_parts(parts: Iterable[tuple[str, Any]], file: IO[bytes]) -> None:
    """An object with these keys and values. An iterator is written item by item."""
    for index, (name, value) in enumerate(parts):
        file.write(f'{"," if index else "{"}\n "{name}": '.encode())
        if isinstance(value, Iterator):
            file.write(b"[")
            for number, item in enumerate(value):
                file.write(b"," * bool(number) + (b"\n" + to_json(item, indent=1)).replace(b"\n", b"\n  "))
            file.write(b"\n ]")
        else:
            file.write(to_json(value, indent=1).replace(b"\n", b"\n "))
    file.write(b"\n}\n")


def _parts(table: Listing, with_keys: bool) -> Iterator[tuple[str, Any]]:
    """Each value must be used up before the next."""
    seen, rejected = Counter[Hashable](), []
    counts = seen if table.kept_by_document is None else table.kept_by_document

    def rows() -> Iterator[Json]:
        for row in table.rows:
            data = row_as_json(row, table.columns, with_keys=with_keys)
            if row.rejected:
                # Packed, it takes a fraction of the memory.
                rejected.append(zlib.compress(to_json(data), 1))
            else:
                seen[row.document.key] += 1
                yield data

    yield "columns", list(map(_column, table.columns))
    yield "rows", rows()
    documents = (
        _document(each, counts[each.key], table.columns) | _present(key=with_keys and each.entry_id)
        for each in table.documents
    )
    yield "documents", documents
    yield "usage", table.usage
    yield "sums", list(map(_sum, table.sums.sums))
    yield "remarks", table.remarks
    if table.invoice_remarks:
        yield "invoice_remarks", map(remark_as_json, table.invoice_remarks)
    if rejected:
        yield "rejected_rows", (from_json(zlib.decompress(each)) for each in rejected)


def _column(column: Column) -> Json:
    named = {"name": column.name, "type": column.type}
    return named | _present(choices=column.choices, formula=column.formula)


def _sum(total: Sum) -> Json:
    return {
        "column": total.column.name,
        "currency": total.currency or None,
        "value": as_text(total.certain),
        "uncertain": None if total.uncertain is None else as_text(total.uncertain),
    }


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
            same_number_as=document.namesakes,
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
        if amended := row.amended.get(column.name):
            later = [{"path": each.by.path, **_cell(each.cell)} for each in amended]
            cells[column.name]["amended"] = [
                {"path": row.document.path, **_cell(row.original(column))},
                *later,
            ]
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
            amendments=[
                {"path": each.path, "in_force": not each.pending} | _present(key=with_keys and each.key)
                for each in row.amendments
            ],
            collection=row.document.collection,
            partial=row.document.partial,
            identical_to=row.document.copy_of and row.document.copy_of.path,
            repeats=(original := row.document.repeats.get(row.part)) and original.file.path,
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
        steps=steps_text(cell),
    )
