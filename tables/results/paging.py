"""Pages of a table's rows as they are sorted and filtered, with sums and the progress of the review."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from extraction.pipeline.visible_rows import Findings
from tables.results.current_table import CurrentTable
from tables.results.locales import Formats
from tables.results.row_values import CELL_STATES, READ_UNCERTAIN, REJECTED, place_at
from tables.results.selection import Selection
from tables.results.sort_filter import KINDS, Arrangement, is_kind
from tables.results.sums import Sums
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
    # Whether some were read as uncertain.
    has_match: bool
    several_collections: bool
    # On the order of the rows.
    remarks: list[str]
    # How many decisions find no row or column.
    unplaced: int
    # How many remarks there are on its invoices, and how many of them are open.
    invoice_remarks: int
    open_remarks: int


def page_of(
    findings: Findings,
    arrangement: Arrangement,
    formats: Formats,
    *,
    offset: int,
    limit: int,
    cut: int | None = None,
) -> RowPage:
    """Refuses a comparison without a number or date. `cut` is the limit if the rows exceed the other."""
    found = Selection(CurrentTable(findings, live=True), arrangement, formats)
    return RowPage(
        found.table.rows(found.places(offset, cut if cut and found.count() > limit else limit)),
        found.count(),
        found.sums,
        found.count(REJECTED),
        _progress(found),
        {state for state, flag in CELL_STATES.items() if found.flags & flag},
        bool(found.flags & READ_UNCERTAIN),
        found.several_collections,
        found.remarks,
        len(found.table.unplaced),
        len(found.table.remarks),
        sum(remark.state == "open" for remark in found.table.remarks),
    )


def keys_of(findings: Findings, arrangement: Arrangement, formats: Formats) -> list[str]:
    table = CurrentTable(findings)
    return [
        f"{table.by_stored[file].entry_id}-{place_at(position)}"
        for places in Selection(table, arrangement, formats).batches()
        for file, position in places
    ]


def progress_of(findings: Findings, member: Member | None = None) -> Progress:
    return _progress(Selection(CurrentTable(findings)))


class RowCounts(NamedTuple):
    """As in `Progress`."""

    rows: int
    rejected: int
    uncertain: int


def row_counts(findings: Findings) -> RowCounts:
    """Unlike the whole progress, they need no comparison of all invoices."""
    found = Selection(CurrentTable(findings)).rows_by_flags()
    of_kinds = (sum(rows for flags, rows in found if is_kind(kind, flags)) for kind in RowCounts._fields[1:])
    return RowCounts(sum(rows for _flags, rows in found), *of_kinds)


def _progress(found: Selection) -> Progress:
    counts = {
        kind: sum(
            group.rows
            for group in found.groups
            if is_kind(kind, group.flags) and (group.mine or kind != "mine")
        )
        for kind in KINDS.keys() - {"certain"}
    }
    return Progress(rows=sum(group.rows for group in found.groups), **counts)


def iter_rows(
    findings: Findings, arrangement: Arrangement | None = None, formats: Formats | None = None
) -> Iterator[Row]:
    """In flat memory, rejected ones included."""
    return Selection(CurrentTable(findings), arrangement, formats).rows()
