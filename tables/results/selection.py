"""The rows of a table that pass a filter: their counts, sums and order, all worked out in the database."""

from collections.abc import Collection, Iterator
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple

from extraction.plan import Column
from tables.results import row_values as stored
from tables.results.current_table import CurrentTable, File, Place, Span, array, fetch
from tables.results.locales import Formats, browser_formats
from tables.results.readings import BATCH
from tables.results.row_order import are_whole, own_order, rows_of, span_params, top_rows, totals_of
from tables.results.row_values import currency_in, is_additive, number_columns, share_from
from tables.results.sort_filter import (
    Arrangement,
    Filter,
    file_order,
    flags_sql,
    order_sql,
    part_sql,
    repeated_sql,
    viewer_id,
    warned_parts,
)
from tables.results.sums import Share, Sums, add_up, counting
from tables.results.table import Row


class Group(NamedTuple):
    """Rows that agree in all that counts and sums depend on."""

    # Whether the rules of summing must see its rows one by one.
    apart: bool
    mine: bool
    flags: int
    units: list[str]
    rows: int
    # For each column of numbers: how many of the rows hold one, and their sum.
    counts: tuple[int, ...]
    amounts: tuple[Decimal | None, ...]


class Selection:
    def __init__(
        self, table: CurrentTable, arrangement: Arrangement | None = None, formats: Formats | None = None
    ) -> None:
        """Refuses a comparison that holds no number or date."""
        self.table, self.arrangement = table, arrangement or Arrangement()
        self.numbers = number_columns(table.plan)
        self._filter = Filter(table, self.arrangement, formats or browser_formats())
        self._rows = rows_of(table)
        self.spans, self.remarks = top_rows(table)

    def _fetch(self, sql: str, spans: list[Span], **more: Any) -> list[tuple[Any, ...]]:
        return fetch(sql, span_params(spans) | self._filter.params | more) if spans else []

    @cached_property
    def apart(self) -> set[File]:
        """The files whose rows may repeat or include other rows."""
        originals = self.table.originals
        return {file for file in self.table.files if file.nested} | originals.keys() | set(originals.values())

    def _grouped(self, condition: str, *, by_row: bool = False) -> list[Group]:
        source, count, filled = totals_of(self.table), "sum(rows)", "sum(counts[{}])"
        # The totals do not tell a file's parts apart.
        by_row |= any(part for _file, part in warned_parts(self.table))
        if by_row or not (self.table.totals_in and are_whole(self.spans)):
            source, count, filled = self._rows, "count(*)", "count(amounts[{}])"
        places = range(1, len(self.numbers) + 1)
        totals = [count, *(each.format(place) for each in (filled, "sum(amounts[{}])") for place in places)]
        sql = f"""
        SELECT document_id = ANY(%(apart)s::bigint[]), assignee IS NOT DISTINCT FROM {viewer_id(self.table)},
            {flags_sql(self.table)}, units, {", ".join(totals)}
        FROM {source} WHERE {condition} GROUP BY 3, 4, 1, 2
        """
        found = self._fetch(
            sql, self.spans, apart=array(file.stored for file in (*self.apart, *self.table.uncounted))
        )
        middle = 5 + len(self.numbers)
        return [
            Group(row[0], row[1], row[2], row[3].split(stored.SEPARATOR), row[4], row[5:middle], row[middle:])
            for row in found
        ]

    def rows_by_flags(self) -> list[tuple[Any, ...]]:
        """How many of all rows have each set of stored flags."""
        whole = self.table.totals_in and are_whole(self.spans)
        source, count = (totals_of(self.table), "sum(rows)") if whole else (self._rows, "count(*)")
        return self._fetch(f"SELECT flags, {count} FROM {source} GROUP BY 1", self.spans)

    @cached_property
    def groups(self) -> list[Group]:
        """Of all rows, also those that the filter leaves out."""
        return self._grouped("true")

    @cached_property
    def _passing(self) -> list[Group]:
        wanted = self._filter
        return self.groups if wanted.sql == "true" else self._grouped(wanted.sql, by_row=wanted.tests_cells)

    @cached_property
    def flags(self) -> int:
        """Those that any row has."""
        flags = 0
        for group in self.groups:
            flags |= group.flags
        return flags

    def count(self, flags: int = -1) -> int:
        """The rows that pass the filter and have any of the flags."""
        return sum(group.rows for group in self._passing if group.flags & flags)

    @property
    def has_match(self) -> bool:
        return bool(self.flags & (stored.READ_UNCERTAIN | stored.REJECTED))

    @property
    def several_collections(self) -> bool:
        return len({file.collection_id for file in self.table.files}) > 1

    def _columns_with(self, test: Any) -> list[Column]:
        return [
            column
            for index, column in enumerate(self.numbers)
            if any(test(group.units[index]) for group in self.groups)
        ]

    @cached_property
    def summed(self) -> list[Column]:
        return self._columns_with(is_additive)

    @cached_property
    def money(self) -> list[Column]:
        return self._columns_with(currency_in)

    @cached_property
    def _summing(self) -> tuple[Sums, dict[str, list[Share]]]:
        result, counted = Sums(), {}
        for column in self.summed:
            shares = self._one_by_one(column) + (self._by_document if column.per_document else self._by_part)(
                column
            )
            counted[column.name] = counting(result, column, shares)
            add_up(
                result, column, counted[column.name] + ([] if column.per_document else self._merged(column))
            )
        return result, counted

    @property
    def sums(self) -> Sums:
        return self._summing[0]

    def counted(self, column: Column) -> set[tuple[int, Any]]:
        """Entry and position of each row that counts: for a document's value or a file that is `apart`."""
        return {(share.document.entry_id, share.place) for share in self._summing[1][column.name]}

    def _merged(self, column: Column) -> list[Share]:
        index, shares = self.numbers.index(column), []
        for group in self._passing:
            if not (group.apart or group.flags & stored.REJECTED):
                filled, unit = group.counts[index], group.units[index]
                shares.append(share_from(group.flags, unit, group.amounts[index], filled))
                shares.append(share_from(group.flags, unit, None, group.rows - filled))
        return shares

    def _shares(
        self, column: Column, fields: str, spans: list[Span], rest: str, amount: str = "{}"
    ) -> list[Share]:
        index, table = self.numbers.index(column), self.table
        sql = f"""
        SELECT flags & {stored.UNCERTAIN | stored.CREDIT_NOTE}, {part_sql("units", index)},
            {amount.format(f"amounts[{index + 1}]")}, document_id, part, {fields}
        FROM {self._rows} WHERE flags & {stored.REJECTED} = 0 AND {self._filter.sql} {rest}
        """
        shares, uncounted = [], table.uncounted
        for flags, unit, value, pk, part, rows, position, *nesting in self._fetch(sql, spans):
            file = table.by_stored[pk]
            place = (file, table.originals.get(file, file), position, part)
            share = share_from(flags, unit, value, rows, *place, *nesting)
            elsewhere = file in uncounted and column.name in uncounted[file].get(part, ())
            shares.append(share._replace(elsewhere=True) if elsewhere else share)
        return shares

    def _one_by_one(self, column: Column) -> list[Share]:
        spans = [span for span in self.spans if span.file in self.apart] if self.apart else []
        fields = f"1, position, starts[{self.numbers.index(column) + 1}], coalesce(part_of, '[]')::json"
        return self._shares(column, fields, spans, "ORDER BY turn, position")

    def _by_document(self, column: Column) -> list[Share]:
        spans = [span for span in self.spans if span.file not in self.apart]
        return self._shares(column, "count(*), min(position)", spans, "GROUP BY 1, 2, 3, 4, 5 ORDER BY 7")

    def _by_part(self, column: Column) -> list[Share]:
        """Of the files with an invoice for which another counts."""
        files = self.table.uncounted.keys() - self.apart
        rest = f"GROUP BY 1, 2, 4, 5, amounts[{self.numbers.index(column) + 1}] IS NULL"
        spans = [span for span in self.spans if span.file in files] if files else []
        return self._shares(column, "count(*), min(position)", spans, rest, "sum({})")

    def kept_by_file(self, files: Collection[File]) -> dict[int, int]:
        """By entry, how many of its rows are not rejected."""
        sql = f"SELECT document_id, count(*) FROM {self._rows} WHERE flags & {stored.REJECTED} = 0 GROUP BY 1"
        found = self._fetch(sql, [span for span in self.spans if span.file in files])
        return {self.table.by_stored[pk].entry_id: count for pk, count in found}

    def counted_rows(self, *flags: int) -> dict[int, int]:
        """Rows that are neither rejected nor repeat others: all by 0, and by each flag those with it."""
        table, sql = self.table, f"SELECT flags, -count(*) FROM {self._rows} WHERE {{}} GROUP BY 1"
        copies = self._fetch(
            sql.format("true"), [span for span in self.spans if span.file in table.originals]
        )
        repeating = table.repeats.keys() - table.originals.keys()
        copies += self._fetch(
            sql.format(repeated_sql(table)), [span for span in self.spans if span.file in repeating]
        )
        found = [(group.flags, group.rows) for group in self.groups] + copies
        return {
            flag: sum(rows for own, rows in found if own & (flag | stored.REJECTED) == flag)
            for flag in (0, *flags)
        }

    def _ordered(self) -> tuple[str, list[Span]]:
        arrangement, spans = self.arrangement, self.spans
        order = order_sql(self.table, arrangement)
        if arrangement.sort == "file":
            spans = sorted(spans, key=lambda span: file_order(span.file), reverse=arrangement.descending)
        else:
            order += own_order(self.table, by_likeness=bool(self.flags & stored.ALIKE))
        return (
            f"FROM {self._rows} WHERE {self._filter.sql} ORDER BY {', '.join([*order, 'turn', 'position'])}",
            spans,
        )

    def places(self, offset: int, limit: int) -> list[Place]:
        rest, spans = self._ordered()
        sql = f"SELECT document_id, position {rest} OFFSET %(offset)s LIMIT %(limit)s"
        return self._fetch(sql, spans, offset=offset, limit=limit) if limit and offset < self.count() else []

    def batches(self) -> Iterator[list[Place]]:
        """All places. Half a million take 8 MB, since they are held as text until their turn."""
        rest, spans = self._ordered()
        sql = f"""
        SELECT string_agg(document_id || ' ' || position, ',' ORDER BY number)
        FROM (SELECT *, row_number() OVER () AS number FROM (SELECT document_id, position {rest}) sorted) each
        GROUP BY (number - 1) / {BATCH} ORDER BY (number - 1) / {BATCH}
        """
        for (text,) in self._fetch(sql, spans):
            yield [(int(file), int(position)) for file, position in map(str.split, text.split(","))]

    def rows(self) -> Iterator[Row]:
        """In flat memory, rejected ones included."""
        for places in self.batches():
            yield from self.table.rows(places)
