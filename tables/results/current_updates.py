"""Stores again those current values that a change has touched: a table's, some documents', or single rows."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from django.db.models import Q, QuerySet

from extraction import models
from extraction.document.agreements import is_of_contracts
from extraction.models import Entry, Extraction
from extraction.plan import Plan
from knowledge.models import Document
from tables.results.current_models import CurrentDocument, CurrentRow, Loan
from tables.results.current_values import (
    DOCUMENTS_AT_ONCE,
    Writer,
    editors_of,
    has_credit_note,
    lenders_key,
    rows_table,
    store_entries,
    version_of,
)
from tables.results.families import family_keys, papers_of
from tables.results.models import Edit, EditQuerySet, Table
from tables.results.outlines import own_columns
from tables.results.overlay import apply_to_row
from tables.results.readings import BATCH, entries_with_readings, outcome_of, records_in
from tables.results.row_values import (
    FURTHER,
    place_at,
    positions_by_entry,
)
from tables.results.table import DocumentOutcome, Row

# Up to this many rows, a change stores its whole document again.
SHORT_DOCUMENT = 50


def _of_table(table: Table) -> list[int]:
    """The ids of the extractions that show its edits."""
    chain = Q(pk=table.chain_id) | Q(origin=table.chain_id) if table.chain_id else Q(pk__in=[])
    extractions = Extraction.objects.filter(chain | Q(pk=table.extraction_id or 0)).values_list(
        "pk", flat=True
    )
    return list(extractions)


def update_all(table: Table) -> None:
    """The chat's answers catch up when they are next shown."""
    CurrentDocument.objects.filter(extraction__in=_of_table(table)).update(version="")
    if table.extraction_id:
        _update(table, Entry.objects.filter(extraction=table.extraction_id, superseded=False))


def keep_for_empty_column(extraction: Extraction, plan: Plan) -> None:
    """Lets stored values serve a new `plan` as they are, if it only ends in one more column without values.

    A field that is missing at the end of a row's lists counts as empty. Those of numbers must be there.
    """
    before = extraction.plan
    if plan.model_copy(update={"columns": plan.columns[:-1]}) != before or plan.columns[-1].type == "number":
        return
    if plan.row_conditions or plan.rank or is_of_contracts(plan):
        return
    # An edit may name a column that was removed, and so find this one.
    unedited = CurrentDocument.objects.filter(extraction=extraction, last_edit=0)
    unedited.filter(version=version_of(before)).update(version=version_of(plan))


def update_entries(table: Table, entry_ids: Collection[int], keys: Collection[str]) -> None:
    """Whole entries, and single rows of others. Identical files catch up when they are next shown."""
    whole, places = set(entry_ids), positions_by_entry(keys)
    if not (whole or places):
        return
    entries = Entry.objects.filter(pk__in=whole | places.keys())
    found = list(entries.values_list("pk", "content_id", "document_id", "row_count"))
    done = [
        pk
        for entry_id, _content, _document, count in found
        if count > SHORT_DOCUMENT and entry_id not in whole
        for pk in _update_rows(table, entry_id, places[entry_id])
    ]
    alike = Entry.objects.filter(content__in={each[1] for each in found}).values_list("pk", "extraction_id")
    extractions = _of_table(table)
    touched = [pk for pk, extraction_id in alike if extraction_id in extractions]
    loans = Loan.objects.filter(lender__in={each[2] for each in found}, borrower__extraction__in=extractions)
    CurrentDocument.objects.filter(entry__in=touched).exclude(pk__in=done).update(version="")
    if borrowers := set(loans.values_list("borrower_id", flat=True)) - set(done):
        CurrentDocument.objects.filter(pk__in=borrowers).update(version="")
    _update(table, entries)


def _update(table: Table, entries: QuerySet[Entry]) -> None:
    """For a viewer who may read all documents. Any other gets theirs on first use."""
    found = list(entries.values_list("pk", "extraction_id", "document_id", "content_id"))
    edits = Edit.objects.filter(table=table)
    if len(found) <= DOCUMENTS_AT_ONCE:
        edits = edits.around({each[3] for each in found})
    editors = editors_of(edits, Document.objects.all(), {each[2]: each[3] for each in found})
    for extraction in Extraction.objects.filter(pk__in={each[1] for each in found}):
        lenders = {
            pk: lenders_key(editors.get(content_id, ()), document_id)
            for pk, extraction_id, document_id, content_id in found
            if extraction_id == extraction.pk
        }
        families = family_keys(papers_of(table, extraction, Document.objects.all()))
        store_entries(table, extraction, {pk: key + families.get(pk, "") for pk, key in lenders.items()})


def only_row_of(entry_id: int, edit: Edit) -> str | None:
    """The key of the row that shows the edit, unless several or none do."""
    stored = list(CurrentDocument.objects.filter(entry_id=entry_id).values_list("pk", flat=True))
    rows = CurrentRow.objects.filter(document__in=stored, changes__edit_ids__contains=[edit.pk])
    found = list(rows.values_list("position", flat=True).distinct()[:2])
    return f"{entry_id}-{place_at(found[0])}" if len(found) == 1 else None


def _update_rows(table: Table, entry_id: int, positions: list[int]) -> Iterator[int]:
    """Stores single rows again without loading the others. Gives each `CurrentDocument` that allows it."""
    for entry, reading in entries_with_readings([entry_id]):
        document = outcome_of(entry, reading)
        for current in CurrentDocument.objects.filter(entry_id=entry_id).select_related("extraction"):
            plan = current.extraction.plan
            edits = Edit.objects.filter(table=table).for_contents({document.content_id}).order_by("pk")
            if current.version != version_of(plan) or not _stand_alone(document, plan, positions, edits):
                continue
            writer, new = Writer(plan), defaultdict(list)
            for edit in edits.filter(pk__gt=current.last_edit, document=document.document_id):
                current.last_edit = edit.pk
                new[FURTHER + (edit.added_row_id or edit.pk) if edit.number is None else edit.number].append(
                    edit
                )
            for first in range(0, len(positions), BATCH):
                rows = _edited_again(current, document, positions[first : first + BATCH], edits, new)
                writer.add_rows(current, rows_table(plan, rows), reading)
            writer.finish([current])
            current.save(update_fields=["last_edit", "invoices"])
            yield current.pk


def _stand_alone(document: DocumentOutcome, plan: Plan, positions: list[int], edits: EditQuerySet) -> bool:
    """Whether the rows can be worked out without the document's others."""
    if has_credit_note(document) or is_of_contracts(plan) or plan.unit == "document":
        return False
    if not (further := [position - FURTHER for position in positions if position >= FURTHER]):
        return True
    added = edits.filter(pk__in=further, kind=Edit.Kind.ADD, content=document.content_id)
    of_all_rows = edits.filter(kind=Edit.Kind.CORRECT).exclude(
        column__in=[each.name for each in own_columns(plan)]
    )
    return added.count() == len(further) and not of_all_rows.exists()


def _edited_again(
    current: CurrentDocument,
    document: DocumentOutcome,
    positions: list[int],
    edits: EditQuerySet,
    new: Mapping[int, list[Edit]],
) -> list[Row]:
    stored = CurrentRow.objects.filter(document=current, position__in=positions)
    before = {position: ids or [] for position, ids in stored.values_list("position", "changes__edit_ids")}
    stored.delete()
    earlier = edits.in_bulk([pk for ids in before.values() for pk in ids])
    read = models.Row.objects.filter(
        entry=document.entry_id, number__in=[each for each in positions if each < FURTHER]
    )
    records = {number: record for _entry, number, record in records_in(read)}
    rows = []
    for position in positions:
        record = records.get(position)
        row = Row(document, str(position), record, dict(record.cells)) if record else None
        own = [*(earlier[pk] for pk in before.get(position, []) if pk in earlier), *new.get(position, [])]
        rows += apply_to_row(document, row, current.extraction.plan, own)
    return rows
