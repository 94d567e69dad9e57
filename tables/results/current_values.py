"""Works out a table's current values from readings, edits and formulas, and stores them."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone
from pydantic_core import to_json

from extraction import models
from extraction.checks.verdict import is_problem, verdict_of
from extraction.models import Entry, Extraction
from extraction.plan import Plan
from extraction.records import Note, Reading, Record, unverified
from knowledge.models import Document
from tables.results.amendments import amend
from tables.results.current_models import CurrentDocument, CurrentRow, CurrentTotal, Loan
from tables.results.families import Tie, ties_in
from tables.results.formulas import changes_daily, compute_table
from tables.results.models import Edit, EditQuerySet, Table
from tables.results.overlay import apply_edits
from tables.results.readings import BATCH, entries_with_readings, outcome_of, records_in
from tables.results.remarks.facts import add_standing, as_data, invoice_of, marks_of
from tables.results.row_values import (
    RowValues,
    changes_of,
    number_columns,
)
from tables.results.table import Amendment, DocumentOutcome, ResultTable, Row
from tenants.isolation import current_tenant_id
from tenants.long_work import working_through

DOCUMENTS_AT_ONCE = 500
MOST_UNVERIFIED = 1000
# The code that the stored values depend on.
_SOURCES = "alignment anchors current_values judging formulas labels outlines overlay placement repeats"
_SOURCES += " amendments families company_names current_updates locales remarks/facts plain_values"
_SOURCES += " row_values sums table"
# PostgreSQL refuses COPY under row-level security.
_INSERT = """
INSERT INTO results_currentrow (tenant_id, document_id, position, flags, part, assignee, units, amounts, rank,
    sorts, words, plain, starts, part_of, changes)
SELECT %s, * FROM json_to_recordset(%s) AS given(document bigint, position bigint, flags int, part int,
    assignee bigint, units text, amounts numeric[], rank text, sorts text, words text, plain text,
    starts int[], part_of jsonb, changes jsonb)
"""
_ADD_UP = """
INSERT INTO results_currenttotal (tenant_id, document_id, flags, assignee, units, rows, counts, amounts)
SELECT %s, file, total.* FROM unnest(%s::bigint[]) file CROSS JOIN LATERAL (
    SELECT flags, assignee, units, count(*), ARRAY[{}]::int[], ARRAY[{}]::numeric[]
    FROM results_currentrow WHERE document_id = file GROUP BY 1, 2, 3
) total
"""


@cache
def _code_version() -> bytes:
    here = Path(__file__).parent
    files = [*(here / f"{name}.py" for name in _SOURCES.split()), *sorted(here.glob("../formulas/*.py"))]
    files += [here / "amendments.py", here.parents[1] / "extraction/document/contract_terms.py"]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).digest()


def version_of(plan: Plan) -> str:
    day = timezone.localdate() if changes_daily(plan.columns) else ""
    return hashlib.sha256(_code_version() + f"{plan.model_dump_json()}{day}".encode()).hexdigest()[:16]


def lenders_key(editors: Collection[int], document_id: int) -> str:
    return ",".join(map(str, sorted(each for each in editors if each != document_id)))


def editors_of(
    edits: EditQuerySet, documents: QuerySet[Document], known: Mapping[int, int]
) -> dict[int, set[int]]:
    """By content, those of the `documents` whose edits apply. `known` has the contents of some."""
    pairs = list(edits.order_by().values_list("document_id", "content_id").distinct())
    present = dict(known)
    if others := {document_id for document_id, _content in pairs} - present.keys():
        present |= dict(documents.filter(pk__in=others).values_list("pk", "content_id"))
    editors = defaultdict(set)
    for document_id, content_id in pairs:
        if document_id in present:
            editors[content_id].add(document_id)
            editors[present[document_id]].add(document_id)
    return editors


def store_entries(table: Table, extraction: Extraction, lenders: Mapping[int, str]) -> None:
    """Stores those of the entries that are missing or out of date, each with the edits of its `lenders`."""
    finished = Entry.objects.filter(pk__in=lenders).exclude(state=Entry.State.WAITING).order_by("pk")
    batch, rows = {}, 0
    for entry_id, count in finished.values_list("pk", "row_count"):
        batch[entry_id], rows = lenders[entry_id], rows + count
        if rows >= 2 * BATCH or len(batch) >= DOCUMENTS_AT_ONCE:
            with working_through(rows):
                _store_batch(table, extraction, batch)
            batch, rows = {}, 0
    if batch:
        _store_batch(table, extraction, batch)


def _ids_in(lenders: str) -> set[int]:
    amending = {tie.document_id for tie in ties_in(lenders) if tie.document_id}
    return {int(each) for each in lenders.partition(";")[0].split(",") if each} | amending


def _amendments(table: Table, plan: Plan, ties: list[Tie]) -> dict[tuple[int, int], Row]:
    """By entry and part, with their corrections."""
    documents = [outcome_of(*each) for each in entries_with_readings({tie.entry_id for tie in ties})]
    ids = [document.document_id for document in documents]
    paths = dict(Document.objects.filter(pk__in=ids).values_list("pk", "path"))
    edits = Edit.objects.filter(table=table, document__in=ids, kind=Edit.Kind.CORRECT).order_by("pk")
    rows: dict[tuple[int, int], Row] = {}
    bare = Plan(unit=plan.unit, record=plan.record, columns=plan.columns)
    for document in documents:
        document.path, document.records = paths.get(document.document_id, ""), list(document.records)
        own = ResultTable(plan.columns, [document])
        apply_edits(
            own, bare, edits.filter(document=document.document_id).for_contents({document.content_id})
        )
        rows |= {(document.entry_id, row.part): row for row in own.rows}
    return rows


def _drop_outlived(stored: Iterable[CurrentDocument]) -> None:
    """Values that were taken from an amendment's earlier version."""
    used = {each.pk: {tie.entry_id for tie in ties_in(each.lenders)} - {0} for each in stored}
    if ids := set().union(*used.values()):
        gone = ids - set(Entry.objects.filter(pk__in=ids).values_list("pk", flat=True))
        CurrentDocument.objects.filter(pk__in=[pk for pk, own in used.items() if own & gone]).delete()


@transaction.atomic
def _store_batch(table: Table, extraction: Extraction, lenders: dict[int, str]) -> None:
    own = Entry.objects.filter(pk__in=lenders).values_list("document_id", flat=True)
    involved = set(own).union(*map(_ids_in, lenders.values()))
    with connection.cursor() as cursor:
        # A deletion then either waits and removes what is stored here, or has ended.
        sql = "SELECT id FROM knowledge_document WHERE id = ANY(%s) ORDER BY id FOR KEY SHARE"
        cursor.execute(sql, [list(involved)])
        present = {pk for (pk,) in cursor.fetchall()}
    # Changes hold this lock too, so none can slip between reading the edits and storing their result.
    if not Table.objects.filter(pk=table.pk).select_for_update(no_key=True).exists():
        return
    version = version_of(extraction.plan)
    found = CurrentDocument.objects.filter(entry__in=lenders)
    _drop_outlived(each for each in found if each.lenders != lenders[each.entry_id])
    stored = {each.entry_id: each for each in found if each.lenders == lenders[each.entry_id]}
    wanted = [pk for pk in lenders if pk not in stored or stored[pk].version != version]
    entries = list(entries_with_readings(wanted))
    outdated = [stored[pk] for pk in wanted if pk in stored]
    CurrentRow.objects.filter(document__in=outdated).delete()
    new = CurrentDocument.objects.bulk_create(
        CurrentDocument(extraction=extraction, entry_id=entry["pk"], lenders=lenders[entry["pk"]])
        for entry, _reading in entries
        if entry["pk"] not in stored
    )
    Loan.objects.bulk_create(
        Loan(borrower=each, lender_id=lender) for each in new for lender in _ids_in(each.lenders) & present
    )
    stored |= {each.entry_id: each for each in new}
    edits: dict[int | None, list[Edit]] = defaultdict(list)
    of_table = Edit.objects.filter(table=table, document__in=involved).order_by("pk")
    for edit in of_table.for_contents({entry["content_id"] for entry, _reading in entries}):
        for content_id in {edit.content_id, edit.present_content_id}:
            edits[content_id].append(edit)
    records = defaultdict(list)
    short = [entry["pk"] for entry, _reading in entries if entry["row_count"] <= BATCH]
    for entry_id, _number, record in records_in(models.Row.objects.filter(entry__in=short)):
        records[entry_id].append(record)
    writer = Writer(extraction.plan)
    if ties := [tie for pk in wanted for tie in ties_in(lenders[pk]) if tie.document_id in present]:
        writer.amendments = _amendments(table, extraction.plan, ties)
    for entry, reading in entries:
        current, document = stored[entry["pk"]], outcome_of(entry, reading)
        editors = _ids_in(current.lenders) | {document.document_id}
        held = [edit for edit in edits[document.content_id] if edit.document_id in editors]
        if entry["row_count"] <= BATCH:
            document.records = records[entry["pk"]]
        elif held or has_credit_note(document):
            document.records = list(document.records)
        writer.add_document(current, document, reading, held)
        current.version = version
    writer.finish([stored[entry["pk"]] for entry, _reading in entries])
    CurrentDocument.objects.bulk_create(
        [stored[entry["pk"]] for entry, _reading in entries],
        update_conflicts=True,
        unique_fields=["pk"],
        update_fields=["version", "last_edit", "unplaced", "outcome", "notes", "invoices", "marks", "nested"],
    )


def has_credit_note(document: DocumentOutcome) -> bool:
    """Its sign can depend on all its rows."""
    return any(identity.credit_note for identity in (document.identity, *document.parts.values()))


def _has_problem(reading: Reading | None) -> bool:
    """One that concerns all its rows. An unverified value concerns only its own."""
    notes = reading.notes if reading else []
    return (
        not reading
        or reading.partial
        or any(is_problem(each) and each.code != "unverified" for each in notes)
    )


def rows_table(plan: Plan, rows: list[Row], documents: Iterable[DocumentOutcome] = ()) -> ResultTable:
    table = ResultTable(plan.columns, list(documents))
    table.rows = rows
    return table


class Writer:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.values = plan, RowValues(plan)
        self.waiting: list[dict[str, Any]] = []
        self.amendments: dict[tuple[int, int], Row] = {}

    def add_document(
        self, current: CurrentDocument, document: DocumentOutcome, reading: Reading | None, edits: list[Edit]
    ) -> None:
        doubtful: list[Record] = []
        current.nested, firsts = False, dict[int, Row]()
        for rows in self._rows(document):
            for row in rows:
                current.nested |= bool(row.record.part_of)
                if len(doubtful) < MOST_UNVERIFIED and any(map(unverified, row.record.cells.values())):
                    doubtful.append(row.record.model_copy())
            table = rows_table(self.plan, rows, [document])
            self._amend(rows, ties := ties_in(current.lenders))
            apply_edits(table, self.plan, edits)
            if merged := {tie.to_part for tie in ties if not (tie.document_id or tie.named_by)}:
                table.rows = [row for row in table.rows if row.added or row.part not in merged]
            self.add_rows(current, table, reading)
            for row in table.rows:
                firsts.setdefault(row.part, row)
        invoices = [found for row in firsts.values() if (found := invoice_of(row, self.plan))]
        current.invoices, current.marks = list(map(as_data, invoices)) or None, marks_of(invoices)
        if reading and (named := {tie.to_part for tie in ties_in(current.lenders) if tie.named_by}):
            notes = [Note(code="named_elsewhere", part=part) for part in sorted(named)]
            reading = reading.model_copy(update={"notes": reading.notes + notes})
        verdict = verdict_of(reading, doubtful)
        current.outcome = verdict.check
        current.notes = [note.model_dump(exclude_defaults=True) for note in verdict.notes] or None
        current.last_edit, current.unplaced = edits[-1].pk if edits else 0, document.unplaced or None

    def _amend(self, rows: list[Row], ties: list[Tie]) -> None:
        for tie in ties:
            if tie.named_by:
                for row in (row for row in rows if row.part == tie.to_part):
                    row.doubted, row.record.match = True, "uncertain"
                    row.named_by.append(tie.named_by)
            elif own := self.amendments.get((tie.entry_id, tie.part)):
                by = Amendment(tie.entry_id, tie.document_id, tie.part, own.document.path, bool(tie.pending))
                for row in (row for row in rows if row.part == tie.to_part):
                    amend(row, by, own, self.plan)

    def _rows(self, document: DocumentOutcome) -> Iterator[list[Row]]:
        """All at once if they are in memory."""
        count = len(document.records)
        size = count + 1 if isinstance(document.records, list) else BATCH
        for first in range(0, count + 1, size):
            records = enumerate(document.records[first : first + size], first)
            yield [Row(document, str(number), record, dict(record.cells)) for number, record in records]

    def add_rows(self, current: CurrentDocument, table: ResultTable, reading: Reading | None) -> None:
        to_review = _has_problem(reading)
        compute_table(table)
        for row in table.rows:
            values = self.values.of(row, to_review=to_review)
            values["document"], values["changes"] = current.pk, changes_of(row)
            self.waiting.append(values)
            if len(self.waiting) >= BATCH:
                self.flush()

    def flush(self) -> None:
        if self.waiting:
            with connection.cursor() as cursor:
                cursor.execute(_INSERT, [current_tenant_id(), to_json(self.waiting).decode()])
            self.waiting = []

    def finish(self, stored: list[CurrentDocument]) -> None:
        """Adds up their rows again. The caller saves their `invoices`."""
        self.flush()
        add_standing(stored)
        documents = [each.pk for each in stored]
        CurrentTotal.objects.filter(document__in=documents).delete()
        places = range(1, len(number_columns(self.plan)) + 1)
        totals = (", ".join(f"{name}(amounts[{place}])" for place in places) for name in ("count", "sum"))
        with connection.cursor() as cursor:
            cursor.execute(_ADD_UP.format(*totals), [current_tenant_id(), documents])
