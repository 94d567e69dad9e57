"""The listing of a table in the database. `listing` itself needs none."""

from dataclasses import replace
from decimal import Decimal

from extraction.pipeline.visible_rows import Findings
from extraction.plan import Column
from tables.results import row_values as stored
from tables.results.current_table import CurrentTable
from tables.results.listing import Listing, counted_value
from tables.results.loader import summary_remarks, table_remarks, usage_in
from tables.results.locales import Formats
from tables.results.selection import Selection
from tables.results.sort_filter import Arrangement
from tables.results.sums import Shares
from tables.results.table import Row


def current_listing(
    findings: Findings, arrangement: Arrangement | None = None, formats: Formats | None = None
) -> Listing:
    """Of the viewer's current rows, which are loaded as they are written."""
    return selection_listing(Selection(CurrentTable(findings), arrangement, formats))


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
        selection_listing(found),
        rows=rows,
        kept=sum(not row.rejected for row in rows),
        documents=documents.values(),
        kept_by_document={each.key: kept.get(each.entry_id, 0) for each in documents.values()},
    )


def selection_listing(found: Selection) -> Listing:
    table, findings, shares = found.table, found.table.findings, Shares()
    counted = {column.name: found.counted(column) for column in found.summed}
    apart = {file.entry_id for file in found.apart}

    def counts_for(row: Row, column: Column) -> Decimal | None:
        entry_id = row.document.entry_id
        alone = not column.per_document and entry_id not in apart
        counts = alone or (entry_id, stored.position_of(row.place)) in counted[column.name]
        return counted_value(shares.of(row, column), counts)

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
        invoice_remarks=table.remarks,
    )
