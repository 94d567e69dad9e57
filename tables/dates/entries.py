"""The days in a date column, each with words that say what it is about."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from django.utils.translation import gettext as _

from extraction.pipeline.visible_rows import Findings
from extraction.plan import Column, Plan
from tables.columns.actions import existing
from tables.results.current_table import CurrentTable, fetch
from tables.results.labels import cell_state, value_text
from tables.results.locales import browser_formats
from tables.results.readings import BATCH
from tables.results.row_order import rows_of, span_params
from tables.results.row_values import REJECTED
from tables.results.selection import Selection
from tables.results.sort_filter import Arrangement, part_sql
from tables.results.table import Row, typed
from tenants.errors import Refusal

_LONGEST_NAME = 120


@dataclass(frozen=True)
class DatedRow:
    row: Row
    day: date
    # Tells the rows of one document apart.
    place: str
    name: str


def date_column(plan: Plan, name: str) -> Column:
    if (column := existing(plan, name)).type != "date":
        raise Refusal(_("“%(name)s” is not a column of dates.") % {"name": column.name})
    return column


def _first_rows(found: Selection, index: int) -> Iterator[Row]:
    """One for each document and value of the column, so that a long invoice is not loaded for its date."""
    sql = f"""
    SELECT document_id, min(position) FROM {rows_of(found.table)} WHERE flags & {REJECTED} = 0
    GROUP BY document_id, part, {part_sql("sorts", index)}
    """
    firsts = set(fetch(sql, span_params(found.spans)))
    places = [place for batch in found.batches() for place in batch if place in firsts]
    for first in range(0, len(places), BATCH):
        yield from found.table.rows(places[first : first + BATCH])


def dated_rows(findings: Findings, column: Column, between: str = "..") -> Iterator[DatedRow]:
    """Earliest first, without rejected rows and copies. A document's own date comes once."""
    index, formats, seen = str(findings.plan.columns.index(column)), browser_formats(), set()
    texts = [each for each in findings.plan.columns if each.type == "text"]
    texts = [each for each in texts if each.per_document or not column.per_document][:2]
    found = Selection(CurrentTable(findings), Arrangement(index, filters={index: between}), formats)
    for row in _first_rows(found, int(index)) if column.per_document else found.rows():
        day, place = typed(row.cell(column), column), f"p{row.part}" if column.per_document else row.place
        if not isinstance(day, date) or row.rejected or row.document.copy_of:
            continue
        if (key := (row.document.document_id, place, day)) not in seen:
            seen.add(key)
            values = (value_text(row.cell(each), each, formats) for each in texts)
            name = " ".join(" · ".join(filter(None, values)).split())[:_LONGEST_NAME] or row.document.name
            is_doubtful = row.uncertain or cell_state(row, column) in ("unverified", "conflict")
            yield DatedRow(row, day, place, f"{name} ({_('unverified')})" if is_doubtful else name)
