"""Feeds a table's stored rows to the SQL engine, as they count in the table's own sums."""

import json
from collections.abc import Hashable, Iterator
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple

from knowledge.sql_tables import Part
from tables.queries.rows import currency_of
from tables.results import row_values as stored
from tables.results.current_table import File, Span, fetch
from tables.results.labels import row_remarks
from tables.results.locales import browser_formats
from tables.results.plain_values import BEFORE_ORIGIN, BETWEEN, UNFIT, as_item, item_of
from tables.results.readings import BATCH
from tables.results.row_order import rows_of, span_params
from tables.results.selection import Selection
from tables.results.sort_filter import repeated_sql

ROWS_AT_ONCE = 20_000
_OWN_REMARKS = (
    stored.EXPLAINED | stored.CORRECTED | stored.ADDED | stored.DOUBTFUL | stored.CELL_STATES["redacted"]
)
_SELECT = f"""
SELECT document_id, position, flags, part, units, plain,
    CASE WHEN flags & {stored.CREDIT_NOTE} <> 0 THEN amounts END,
    CASE WHEN flags & {_OWN_REMARKS} <> 0 OR changes ?| ARRAY['outdated', 'reopened', 'amendments']
        THEN document_id || '-' || position
        ELSE (changes -> 'confirmed' ->> 'by') || left(changes -> 'confirmed' ->> 'at', 16) END
FROM {{}} WHERE flags & %(left_out)s = 0 AND NOT {{}} ORDER BY turn, position
"""


class _Stored(NamedTuple):
    document: int
    position: int
    flags: int
    part: int
    units: str
    plain: str
    # Only of a credit note, whose signs may differ from the printed ones.
    amounts: list[Any] | None
    # Equal for rows on which people and readers have left the same remarks.
    marks: str | None


def _batches(spans: list[Span]) -> Iterator[list[Span]]:
    first, rows = 0, 0
    for stop, span in enumerate(spans, 1):
        rows += min(span.file.row_count, span.last - span.first + 1)
        if rows >= ROWS_AT_ONCE or stop == len(spans):
            yield spans[first:stop]
            first, rows = stop, 0


class Feed:
    def __init__(self, selection: Selection, remarked: set[File], *, certain: bool) -> None:
        """`remarked` files have remarks. `certain` omits uncertain rows and unverified numbers."""
        self._selection, self._table, self._certain = selection, selection.table, certain
        self._remarked = {file.stored for file in remarked}
        self._remarks: dict[Hashable, str] = {}
        columns = self._table.plan.columns
        self._width = len(columns)
        self._numbers = [columns.index(column) for column in selection.numbers]
        self._typed = [at for at, column in enumerate(columns) if column.type != "text"]
        # Each summed column's place among all and among the numbers, and the rows that count in it.
        self._summed = [
            (columns.index(each), selection.numbers.index(each), each.per_document, selection.counted(each))
            for each in selection.summed
        ]
        self._names = {columns.index(each): each.name for each in selection.summed}
        self._per_document = any(each.per_document for each in selection.summed)
        self._currency = cache(lambda units: as_item(currency_of(units.split(stored.SEPARATOR))))
        self._taken: set[tuple[File, int]] = set()

    def parts(self) -> Iterator[Part]:
        left_out = stored.REJECTED | stored.UNCERTAIN * self._certain
        sql = _SELECT.format(rows_of(self._table), repeated_sql(self._table))
        for spans in _batches(self._selection.spans):
            rows = list(map(_Stored._make, fetch(sql, span_params(spans) | {"left_out": left_out})))
            self._word_remarks(rows)
            for document, own in groupby(rows, lambda row: row.document):
                yield from self._parts_of(self._table.by_stored[document], own)

    def _remarks_key(self, row: _Stored) -> Hashable:
        document = row.document in self._remarked and row.document
        return document, row.part, row.flags & stored.CREDIT_NOTE, row.marks

    def _word_remarks(self, rows: list[_Stored]) -> None:
        """Loads one row for all that have the same."""
        examples = {self._remarks_key(row): row for row in rows}
        keys = {
            (row.document, row.position): key for key, row in examples.items() if key not in self._remarks
        }
        files = {file.entry_id: file.stored for file in self._table.files} if keys else {}
        places, formats = list(keys), browser_formats()
        for first in range(0, len(places), BATCH):
            for row in self._table.rows(places[first : first + BATCH]):
                words = " ".join([*row_remarks(row, self._table.plan.columns, formats), *row.document.notes])
                key = keys[files[row.document.entry_id], stored.position_of(row.place)]
                self._remarks[key] = item_of(words or None, "text")

    def _parts_of(self, file: File, rows: Iterator[_Stored]) -> Iterator[Part]:
        path, apart, lines = item_of(file.path, "text"), file in self._selection.apart, list[str]()
        original, uncounted = self._table.originals.get(file, file), self._table.uncounted.get(file, {})
        for row in rows:
            if apart:
                if (original, row.position) in self._taken:
                    continue
                self._taken.add((original, row.position))
            own, _mark, origin = row.plain.partition(BEFORE_ORIGIN)
            unsure, items = row.flags & stored.UNSURE, own.split(BETWEEN)
            # A new column that has yet to be read.
            items += ["null"] * (self._width - len(items))
            if apart or unsure or row.amounts or self._per_document:
                self._count(items, row, file, apart)
            if row.part in uncounted:
                for at, name in self._names.items():
                    items[at] = "null" if name in uncounted[row.part] else items[at]
            match, part = '"uncertain"' if unsure else '"yes"', f'"{row.part}"' if row.part else "null"
            remarks = self._remarks.get(self._remarks_key(row), "null")
            currency = self._currency(row.units)
            line = f"[{','.join(items)},{currency},{match},{path},{origin},{remarks},{part}]\n"
            if UNFIT in own and any(items[at] == UNFIT for at in self._typed):
                # Given as values, it is counted in a note.
                yield Part(file.document_id, [json.loads(line)], lines="".join(lines))
                lines = []
            else:
                lines.append(line)
        yield Part(file.document_id, lines="".join(lines))

    def _count(self, items: list[str], row: _Stored, file: File, apart: bool) -> None:
        """Puts what the row counts for in place of its numbers."""
        for at, index, per_document, counted in self._summed:
            if items[at] == UNFIT:
                continue
            if (apart or per_document) and (file.entry_id, row.position) not in counted:
                items[at] = "null"
            elif row.amounts:
                items[at] = item_of(row.amounts[index], "number")
        if self._certain and row.flags & stored.UNSURE:
            for at, unit in zip(self._numbers, row.units.split(stored.SEPARATOR), strict=False):
                if stored.share_from(row.flags, unit, None).unverified:
                    items[at] = "null"
