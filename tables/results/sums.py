"""Exact sums of the additive columns, per currency. All rules of summing are here.

Each row gives a column a `Share`. Rows in memory and stored rows make their shares alike, and SQL only
adds up those that no rule of `counting` can touch.
"""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal, localcontext
from typing import Any, NamedTuple, TypeVar

from extraction.plan import Column
from extraction.roles import MONEY, role_of
from tables.results.table import DocumentOutcome, ResultTable, Row, typed

# Far more digits than any sum of values that `typed` lets through.
_PRECISION = 200
T = TypeVar("T")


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
    # Rows of repeated invoices and down payments, for which another invoice counts.
    elsewhere: int = 0
    credit_notes: bool = False
    once_per_document: list[str] = field(default_factory=list)
    # Cells of summed columns that hold no number, those that are unverified, and those in conflict.
    gaps: int = 0
    unverified: int = 0
    conflicting: int = 0


class Share(NamedTuple):
    """What a row that is not rejected would add to a column's sum if it stood alone."""

    # With a credit note's sign. None where the cell holds no number.
    value: Decimal | None
    currency: str | None
    uncertain: bool
    unverified: bool
    conflicting: bool
    credit_note: bool
    # It may stand for several rows.
    rows: int = 1
    document: Any = None
    # The document that its own repeats, or else its own.
    original: Hashable = None
    place: Hashable = None
    part: int = 0
    # Where the value is printed, and the spans of the rows that include this one.
    start: int | None = None
    part_of: Sequence[Sequence[int]] = ()
    # Another invoice counts for it.
    elsewhere: bool = False

    @property
    def certain(self) -> bool:
        return not (self.uncertain or self.unverified)


class Shares:
    """Makes the shares of rows, and remembers each credit note's sign."""

    def __init__(self) -> None:
        self._signs: dict[tuple[DocumentOutcome, int, str], int] = {}

    def of(self, row: Row, column: Column) -> Share:
        cell, document, part = row.cell(column), row.document, row.record.part
        value, credit_note = typed(cell, column), document.identity_of(part).credit_note
        if not isinstance(value, Decimal):
            value = None
        elif credit_note:
            if (key := (document, part, column.name)) not in self._signs:
                self._signs[key] = _credit_sign(document, part, column)
            value = _credited(value, row, column, self._signs[key])
        conflicting = bool(cell.conflicts) and not row.entered(column)
        traits = (value, cell.currency, row.uncertain, row.is_unverified(column), conflicting, credit_note)
        place = (document, document.copy_of or document, row.place, part)
        elsewhere = column.name in document.uncounted.get(part, ())
        return Share(*traits, 1, *place, row.original(column).start, row.record.part_of, elsewhere)


def additive_columns(table: ResultTable) -> list[Column]:
    return [
        column
        for column in table.columns
        if column.type == "number" and any(row.original(column).additive for row in table.rows)
    ]


def sums_of(table: ResultTable, rows: Iterable[Row]) -> Sums:
    """The sums over some of the table's rows. Rejected rows never count."""
    result, kept, shares = Sums(), [row for row in rows if not row.rejected], Shares()
    for column in additive_columns(table):
        add_up(result, column, counting(result, column, [shares.of(row, column) for row in kept]))
    return result


def addends(column: Column, rows: Iterable[Row]) -> Iterator[tuple[Row, Share]]:
    """The rows that count in the column's sum."""
    kept, shares = {(row.document, row.place): row for row in rows if not row.rejected}, Shares()
    for share in counting(Sums(), column, [shares.of(row, column) for row in kept.values()]):
        yield kept[share.document, str(share.place)], share


def counting(result: Sums, column: Column, shares: list[Share]) -> list[Share]:
    """Those that count beside the others. What is left out is recorded in `result`."""
    result.elsewhere = max(result.elsewhere, sum(share.rows for share in shares if share.elsewhere))
    shares = [share for share in shares if not share.elsewhere]
    unique = _first_of_each(shares, lambda share: (share.original, share.place))
    result.copies = max(result.copies, len(shares) - len(unique))
    if column.per_document:
        # A document's value is certain as soon as one of its rows is.
        best = sorted(unique, key=lambda share: (share.value is None, share.uncertain))
        one_each = _first_of_each(best, lambda share: (share.original, share.part))
        if len(one_each) < sum(share.rows for share in unique):
            result.once_per_document.append(column.name)
        return [share if share.rows == 1 else share._replace(rows=1) for share in one_each]
    outer = _without_parts(unique) if any(share.part_of for share in unique) else unique
    result.parts = max(result.parts, len(unique) - len(outer))
    return outer


def add_up(result: Sums, column: Column, shares: Iterable[Share]) -> None:
    sums: dict[str | None, Sum] = {}
    with localcontext(prec=_PRECISION):
        for share in shares:
            if share.value is None:
                result.gaps += share.rows
                continue
            result.credit_notes |= share.credit_note
            result.unverified += share.unverified * share.rows
            result.conflicting += share.conflicting * share.rows
            total = sums.get(share.currency) or sums.setdefault(share.currency, Sum(column, share.currency))
            if share.certain:
                total.certain += share.value
            else:
                total.uncertain = (total.uncertain or 0) + share.value
    if quantity := sums.get(None):
        quantity.certain = _whole(quantity.certain)
        quantity.uncertain = None if quantity.uncertain is None else _whole(quantity.uncertain)
    result.sums += sorted(sums.values(), key=lambda total: (not total.currency, total.currency or ""))


def _whole(value: Decimal) -> Decimal:
    """One "1.0" among the quantities must not give their sum a decimal place."""
    return Decimal(int(value)) if value == int(value) else value


def _first_of_each(items: Iterable[T], key: Callable[[T], Hashable]) -> list[T]:
    first: dict[Hashable, T] = {}
    for item in items:
        first.setdefault(key(item), item)
    return list(first.values())


def _without_parts(shares: list[Share]) -> list[Share]:
    """Drops rows that another includes, unless that one is filtered out, rejected or has no value."""
    # By document, and by whether the rows are uncertain: where the values that count are printed.
    starts: dict[tuple[Hashable, bool], list[int]] = defaultdict(list)
    for share in shares:
        if share.start is not None and share.value is not None:
            insort(starts[share.original, share.uncertain], share.start)

    def is_included(share: Share) -> bool:
        return any(
            bisect_left(counted, start) < bisect_left(counted, end)
            for counted in (starts[share.original, False], starts[share.original, share.uncertain])
            for start, end in share.part_of
        )

    return [share for share in shares if not is_included(share)]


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
