"""What an export is written from: a table's shape and sums, and one pass over its rows and documents."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cache

from extraction.pipeline.visible_rows import Findings
from extraction.plan import Column
from tables.results import row_values as stored
from tables.results.current_table import CurrentTable
from tables.results.loader import summary_remarks, table_remarks, usage_in
from tables.results.locales import Formats
from tables.results.selection import Selection
from tables.results.sort_filter import Arrangement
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


def _counts_for(share: Share, counted: bool) -> Decimal | None:
    return share.value if share.value is None or (counted and share.certain) else Decimal(0)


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
        lambda row, column: _counts_for(shares.of(row, column), row in counted(column.name)),
        money,
        any(len(currencies_in(row, money)) > 1 for row in table.rows),
        table.has_match,
        table.several_collections,
        with_review,
        table.request,
        table.remarks,
        table.usage,
        Counter(row.document.key for row in table.kept_rows),
    )


def currencies_in(row: Row, columns: list[Column]) -> set[str]:
    return {currency for column in columns if (currency := row.cell(column).currency)}


def current_listing(
    findings: Findings, arrangement: Arrangement | None = None, formats: Formats | None = None
) -> Listing:
    """Of the viewer's current rows, which are loaded as they are written."""
    return _listing(Selection(CurrentTable(findings), arrangement, formats))


def listing_page(found: Selection, offset: int, limit: int) -> Listing:
    """With the documents of its rows. The first page also has the documents without any."""
    table, places = found.table, found.places(offset, limit)
    files = {table.by_stored[pk] for pk, _position in places}
    kept = found.kept_by_file(files if offset else set(table.files))
    documents = table.documents(
        [file for file in table.files if file in files or not (offset or file.entry_id in kept)]
    )
    rows = table.rows(places, documents)
    return replace(
        _listing(found),
        rows=rows,
        kept=sum(not row.rejected for row in rows),
        documents=documents.values(),
        kept_by_document={each.key: kept.get(each.entry_id, 0) for each in documents.values()},
    )


def _listing(found: Selection) -> Listing:
    table, findings, shares = found.table, found.table.findings, Shares()
    counted = {column.name: found.counted(column) for column in found.summed}
    apart = {file.entry_id for file in found.apart}

    def counts_for(row: Row, column: Column) -> Decimal | None:
        entry_id = row.document.entry_id
        alone = not column.per_document and entry_id not in apart
        counts = alone or (entry_id, stored.position_of(row.place)) in counted[column.name]
        return _counts_for(shares.of(row, column), counts)

    return Listing(
        table.plan.columns,
        found.rows(),
        found.count() - found.count(stored.REJECTED),
        table.iter_documents(),
        found.sums,
        found.summed,
        counts_for,
        found.money,
        bool(found.flags & stored.MIXED_CURRENCIES),
        found.has_match,
        found.several_collections,
        findings.answer is None,
        findings.extraction.request,
        summary_remarks(findings) + table_remarks(found),
        usage_in(findings),
    )
