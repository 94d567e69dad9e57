"""Pages of a table's rows as they are sorted and filtered, with sums and the progress of the review."""

from collections.abc import Iterator
from dataclasses import dataclass

from extraction.pipeline.visible_rows import Findings
from tables.results.labels import cell_state
from tables.results.loader import table_of
from tables.results.locales import Formats
from tables.results.sort_filter import Arrangement, arranged
from tables.results.sums import Sums, sums_of
from tables.results.table import Row
from tenants.models import Member


@dataclass(frozen=True)
class Progress:
    """Counts of all the viewer's rows, whatever the filter."""

    rows: int
    checked: int
    rejected: int
    open: int
    # Open rows that need a look.
    look: int
    new: int
    # Open rows that are assigned to the viewer.
    mine: int
    # Neither certain nor rejected; with an unverified or conflicting cell; changed by hand.
    uncertain: int
    doubtful: int
    changed: int


@dataclass(frozen=True)
class RowPage:
    rows: list[Row]
    # Of the rows that pass the filter.
    total: int
    sums: Sums
    rejected: int
    # Of all the viewer's rows. Taking these from here saves a second pass over the table.
    progress: Progress
    cell_states: set[str]
    has_match: bool
    several_collections: bool
    # On the order of the rows.
    remarks: list[str]


def page_of(
    findings: Findings, arrangement: Arrangement, formats: Formats, *, offset: int, limit: int
) -> RowPage:
    """Refuses a comparison that holds no number or date."""
    table = table_of(findings, for_page=True)
    rows = arranged(table, arrangement, formats)
    return RowPage(
        rows[offset : offset + limit],
        len(rows),
        sums_of(table, rows),
        sum(bool(row.rejected) for row in rows),
        progress_of(findings),
        {cell_state(row, column) for row in table.rows for column in table.columns},
        table.has_match,
        table.several_collections,
        table.rank_remarks,
    )


def keys_of(findings: Findings, arrangement: Arrangement, formats: Formats) -> list[str]:
    return [row.key for row in arranged(table_of(findings), arrangement, formats)]


def progress_of(findings: Findings, member: Member | None = None) -> Progress:
    table = table_of(findings)
    rows, checked = table.kept_rows, sum(bool(row.confirmed) for row in table.rows)
    uncertain = sum(not row.is_certain(table.columns) for row in rows)
    doubtful = sum(any(cell_state(r, c) in ("unverified", "conflict") for c in table.columns) for r in rows)
    counts = (len(table.rows), checked, len(table.rows) - len(rows), len(rows) - checked, uncertain, 0, 0)
    return Progress(*counts, uncertain, doubtful, sum(row.changed for row in table.rows))


def iter_rows(findings: Findings) -> Iterator[Row]:
    """In the table's order, rejected ones included."""
    return iter(table_of(findings).rows)
