"""What an export is written from: a table's shape and sums, and one pass over its rows and documents."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache

from extraction.plan import Column
from tables.results.remarks.records import Remark
from tables.results.sums import Share, Shares, Sums, addends, additive_columns, sums_of
from tables.results.table import DocumentOutcome, ResultTable, Row


@dataclass
class Listing:
    columns: list[Column]
    # Rejected ones included. `kept` counts the others.
    rows: Iterable[Row]
    kept: int
    documents: Iterable[DocumentOutcome]
    sums: Sums
    summed: list[Column]
    # What a row adds to a summed column's certain sum; None if it holds no number.
    counts_for: Callable[[Row, Column], Decimal | None]
    # The columns with a currency, and whether a row has several.
    money: list[Column]
    mixed_currencies: bool
    has_match: bool
    several_collections: bool
    with_review: bool = False
    request: str = ""
    remarks: list[str] = field(default_factory=list)
    usage: dict[str, int] = field(default_factory=dict)
    # By a document's key, how many rows it keeps. Needed where `rows` are not all of them.
    kept_by_document: Mapping[Hashable, int] | None = None
    invoice_remarks: Sequence[Remark] = ()


def counted_value(share: Share, counted: bool) -> Decimal | None:
    return (
        share.value
        if share.value is None or (counted and share.certain and not share.elsewhere)
        else Decimal(0)
    )


def listing_of(
    table: ResultTable, rows: Sequence[Row] | None = None, *, with_review: bool = False
) -> Listing:
    """Of a table in memory, or some of its rows."""
    chosen, shares = table.rows if rows is None else rows, Shares()
    by_name = {column.name: column for column in table.columns}
    counted = cache(lambda name: {row for row, _share in addends(by_name[name], chosen)})
    money = [column for column in table.columns if any(row.cell(column).currency for row in table.rows)]
    return Listing(
        table.columns,
        chosen,
        sum(not row.rejected for row in chosen),
        table.documents,
        sums_of(table, chosen),
        additive_columns(table),
        lambda row, column: counted_value(shares.of(row, column), row in counted(column.name)),
        money,
        any(len(currencies_in(row, money)) > 1 for row in table.rows),
        table.has_match,
        table.several_collections,
        with_review,
        table.request,
        table.remarks,
        table.usage,
        Counter(row.document.key for row in table.kept_rows),
        table.invoice_remarks,
    )


def currencies_in(row: Row, columns: list[Column]) -> set[str]:
    return {currency for column in columns if (currency := row.cell(column).currency)}
