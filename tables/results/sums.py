"""Exact sums of the additive columns, per currency."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal, localcontext

from extraction.plan import Column
from extraction.roles import MONEY, role_of
from tables.results.table import DocumentOutcome, ResultTable, Row, typed

# Far more digits than any sum of values that `typed` lets through.
_PRECISION = 200


@dataclass
class Sum:
    column: Column
    # None for what is no money, and "" for money whose currency is not printed.
    currency: str | None
    certain: Decimal = Decimal(0)
    # Of uncertain rows and unverified values; None if there are none.
    uncertain: Decimal | None = None


@dataclass
class Sums:
    """The sums, with the counts needed to explain them."""

    sums: list[Sum] = field(default_factory=list)
    copies: int = 0
    # Rows that are left out because a row that is counted includes them.
    parts: int = 0
    credit_notes: bool = False
    once_per_document: list[str] = field(default_factory=list)
    # Cells of summed columns that hold no number, those that are unverified, and those in conflict.
    gaps: int = 0
    unverified: int = 0
    conflicting: int = 0


def additive_columns(table: ResultTable) -> list[Column]:
    return [
        column
        for column in table.columns
        if column.type == "number" and any(row.original(column).additive for row in table.rows)
    ]


def sums_of(table: ResultTable, rows: Iterable[Row]) -> Sums:
    """The sums over some of the table's rows. Rejected rows never count."""
    result = Sums()
    counted = counted_rows(result, rows)
    with localcontext(prec=_PRECISION):
        for column in additive_columns(table):
            _add_column(result, column, counted)
    return result


def counted_rows(result: Sums, rows: Iterable[Row]) -> list[Row]:
    """Without rejected rows and those of identical files."""
    counted: dict[tuple[DocumentOutcome, str], Row] = {}
    for row in rows:
        if not row.rejected:
            key = (row.document.copy_of or row.document, row.place)
            result.copies += key in counted
            counted.setdefault(key, row)
    return list(counted.values())


def addends(result: Sums, column: Column, rows: list[Row]) -> Iterator[tuple[Row, Decimal]]:
    """What each row adds to the column's sum. Counts of exceptions are recorded in `result`."""
    if column.per_document:
        # A document's value is certain as soon as one of its rows is.
        one_each: dict[tuple[DocumentOutcome, int], Row] = {}
        for row in sorted(rows, key=lambda row: (row.cell(column).value is None, row.uncertain)):
            one_each.setdefault((row.document.copy_of or row.document, row.part), row)
        if len(one_each) < len(rows):
            result.once_per_document.append(column.name)
        rows = list(one_each.values())
    elif any(row.record.part_of for row in rows):
        outer = _without_parts(rows, column)
        result.parts = max(result.parts, len(rows) - len(outer))
        rows = outer
    signs: dict[tuple[DocumentOutcome, int], int] = defaultdict(int)
    for row in rows:
        cell = row.cell(column)
        value = typed(cell, column)
        if not isinstance(value, Decimal):
            result.gaps += 1
            continue
        if row.identity.credit_note:
            result.credit_notes = True
            part = row.document, row.part
            signs[part] = signs[part] or _credit_sign(*part, column)
            value = _credited(value, row, column, signs[part])
        result.unverified += row.is_unverified(column)
        result.conflicting += bool(cell.conflicts) and not row.entered(column)
        yield row, value


def _without_parts(rows: list[Row], column: Column) -> list[Row]:
    """Drops rows that another includes, unless that one is filtered out, rejected or has no value."""
    # By document, and by whether the rows are uncertain: where the values that count are printed.
    starts: dict[tuple[DocumentOutcome, bool], list[int]] = defaultdict(list)
    for row in rows:
        start = row.original(column).start
        if start is not None and isinstance(typed(row.cell(column), column), Decimal):
            insort(starts[row.document, row.uncertain], start)

    def is_included(row: Row) -> bool:
        return any(
            bisect_left(counted, start) < bisect_left(counted, end)
            for counted in (starts[row.document, False], starts[row.document, row.uncertain])
            for start, end in row.record.part_of
        )

    return [row for row in rows if not is_included(row)]


def _add_column(result: Sums, column: Column, rows: list[Row]) -> None:
    sums: dict[str | None, Sum] = {}
    for row, value in addends(result, column, rows):
        currency = row.cell(column).currency
        total = sums.setdefault(currency, Sum(column, currency))
        if row.uncertain or row.is_unverified(column):
            total.uncertain = (total.uncertain or 0) + value
        else:
            total.certain += value
    result.sums += sorted(sums.values(), key=lambda total: (not total.currency, total.currency or ""))


def _credit_sign(document: DocumentOutcome, part: int, column: Column) -> int:
    """Some credit notes print their amounts negative already. A discount line has the other sign."""
    negative = document.identity_of(part).lines_negative
    # A filter may have kept only the discount, so the rows tell the sign only where nothing else does.
    if negative is not None and not column.per_document and role_of(column.name) in MONEY:
        return 1 if negative else -1
    values = (
        typed(record.cells[column.name], column)
        for record in document.records
        if record.part == part and column.name in record.cells
    )
    return 1 if sum(value for value in values if isinstance(value, Decimal)) < 0 else -1


def _credited(value: Decimal, row: Row, column: Column, sign: int) -> Decimal:
    if not row.entered(column):
        return value * sign
    # People type a credit with or without its minus, so the value that it replaces gives the direction.
    before = None if row.added else typed(row.original(column), column)
    return abs(value) if isinstance(before, Decimal) and before * sign > 0 else -abs(value)
