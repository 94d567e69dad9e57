"""A table's stored rows as one viewer has them now: which documents and rows, and loading some of them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from django.db import connection
from django.db.models import Max, Min, QuerySet
from pydantic_core import from_json

from agents.run_data import AnswerData
from extraction.models import Entry
from extraction.pipeline.visible_rows import Findings, readable
from extraction.records import Note, Reading
from knowledge.models import Collection as DocumentCollection
from tables.results.access import table_for
from tables.results.current_models import CurrentDocument
from tables.results.current_values import editors_of, lenders_key, rows_table, store_entries, version_of
from tables.results.families import Paper, family_keys, naming_notes, papers_of
from tables.results.formulas import compute_table
from tables.results.models import Edit, RemarkDecision
from tables.results.readings import BATCH, add_check, entries_with_readings, outcome_of
from tables.results.remarks.checks import Checks
from tables.results.remarks.records import Decision, Invoice, Remark
from tables.results.repeats import copies_among, mark_copies
from tables.results.row_values import FURTHER, row_from
from tables.results.table import DocumentOutcome, Row

# A page polls a growing table, and its rows should not move under the reader.
MOST_LIVE_ROWS = 1000
# One invoice may have thousands of repeats.
MOST_REMARKS_PER_ROW = 6
FILES_AT_ONCE = 5000
LAST = 2**62
# A row's `CurrentDocument` and position.
Place = tuple[int, int]
T = TypeVar("T")

_INVOICES = """
SELECT pk, invoices::text FROM unnest(%s::bigint[]) pk
CROSS JOIN LATERAL (SELECT invoices FROM {} WHERE id = pk AND invoices IS NOT NULL OFFSET 0) stored
"""
_ROWS = """
SELECT wanted.document, wanted.position, read.record_data::text, stored.changes
FROM unnest(%s::bigint[], %s::bigint[], %s::bigint[]) WITH ORDINALITY wanted(document, entry, position, turn)
CROSS JOIN LATERAL (
    SELECT changes::text FROM results_currentrow
    WHERE document_id = wanted.document AND position = wanted.position OFFSET 0
) stored
LEFT JOIN LATERAL (
    SELECT record_data FROM extraction_row WHERE entry_id = wanted.entry AND number = wanted.position OFFSET 0
) read ON true
ORDER BY turn
"""


@dataclass(slots=True, eq=False)
class File:
    """A finished entry that the viewer may read."""

    path: str
    entry_id: int
    document_id: int
    content_id: int
    collection_id: int
    status: str
    answer_id: int | None
    superseded: bool
    row_count: int
    # Its `CurrentDocument`, and fields of that.
    stored: int = 0
    nested: bool = False
    unplaced: list[int] | None = None
    check: str = ""


class Span(NamedTuple):
    """Some rows of a file, by their positions."""

    file: File
    first: int = 0
    last: int = LAST


def array(values: Any) -> str:
    """Of integers. The driver takes ten times as long for a list."""
    return "{" + ",".join(map(str, values)) + "}"


def fetch(sql: str, params: Any) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        return list(cursor.fetchall())


class CurrentTable:
    """Make one for each request: it remembers what the viewer could read. Stores whatever is missing."""

    # The database tables of its files and rows, and of each file's totals if it has those.
    files_in, rows_in = "results_currentdocument", "results_currentrow"
    totals_in: str | None = "results_currenttotal"
    _papers: Sequence[Paper] = ()

    def __init__(
        self, findings: Findings, *, only: Collection[int] | None = None, live: bool = False
    ) -> None:
        """`only` narrows it to some entries of any answer. `live` limits the rows of a running answer."""
        self.findings, self.plan, self._only = findings, findings.plan, only
        self._files = self._readable_files()
        if only is not None:
            self.spans = [Span(file) for file in self._files if file.entry_id in only]
        # The top rows of a ranking may be in any answer, or among those held back by the row limit.
        elif findings.so_far or (self.plan.rank and self.plan.rank.count):
            self.spans = [Span(file) for file in self._files if not file.superseded]
        else:
            self.spans = self._of_answer(live)
        self.files = list(dict.fromkeys(span.file for span in self.spans))
        self._find_stored(self.files)
        self.by_stored = {file.stored: file for file in self.files}

    def _entries(self) -> QuerySet[Entry]:
        entries = self.findings.extraction.entries.exclude(state=Entry.State.WAITING)
        if self._only is None:
            return entries
        own = CurrentDocument.objects.filter(entry__in=self._only).values_list("marks", flat=True)
        alike = set(self._only)
        if marks := {mark for each in own for mark in each}:
            stored = CurrentDocument.objects.filter(extraction=self.findings.extraction)
            alike.update(stored.filter(marks__overlap=list(marks)).values_list("entry_id", flat=True))
        contents = list(Entry.objects.filter(pk__in=alike).values_list("content_id", flat=True))
        # By content first: the planner would go through all entries of a new extraction.
        pairs = Entry.objects.filter(content__in=contents).values_list("pk", "extraction_id")
        ids = [pk for pk, extraction_id in pairs if extraction_id == self.findings.extraction.pk]
        return Entry.objects.filter(pk__in=ids).exclude(state=Entry.State.WAITING)

    def _readable_files(self) -> list[File]:
        """In path order."""
        fields = ("document__path", "pk", "document_id", "content_id", "document__collection_id", "state")
        found = readable(self._entries(), self.findings.scope).values_list(
            *fields, "answer_id", "superseded", "row_count"
        )
        return [File(*values) for values in sorted(found)]

    def _of_answer(self, live: bool) -> list[Span]:
        answer, files = self.findings.chat_answer, self._files
        ended = answer.run.ended
        if ended and not answer.facts.get("held_rows") and all(file.answer_id == answer.pk for file in files):
            return [Span(file) for file in files]
        rows, most = self.findings.row_set(), None
        if not ended:
            # The limit on rows is applied when the run ends; until then it holds for the page alone.
            most = AnswerData.of(answer.run).settings.get("rows_per_answer") or (
                MOST_LIVE_ROWS if live else None
            )
        # An answer shows a file's rows without gaps.
        shown: dict[int, tuple[int, int]] = {}
        if most:
            for entry_id, number in rows.order_by("pk").values_list("entry_id", "number")[:most]:
                shown[entry_id] = (shown.get(entry_id, (number,))[0], number)
        else:
            ranges = rows.values_list("entry_id").annotate(first=Min("number"), last=Max("number"))
            shown = {entry_id: (first, last) for entry_id, first, last in ranges}
        spans = []
        for file in files:
            if file.entry_id in shown:
                spans += [Span(file, *shown[file.entry_id]), Span(file, FURTHER)]
            elif file.answer_id == answer.pk and (ended or not file.row_count):
                spans.append(Span(file, FURTHER))
        return spans

    def _find_stored(self, files: list[File]) -> None:
        table, extraction = table_for(self.findings), self.findings.extraction
        edits = Edit.objects.filter(table=table)
        if self._only is not None:
            edits = edits.around({file.content_id for file in files})
        known = {file.document_id: file.content_id for file in self._files}
        editors = editors_of(edits, self.findings.scope.documents(), known)
        lenders = {
            file.entry_id: lenders_key(editors[file.content_id], file.document_id)
            if file.content_id in editors
            else ""
            for file in files
        }
        self._papers = papers_of(table, extraction, self.findings.scope.documents())
        for pk, key in family_keys(self._papers).items():
            if pk in lenders:
                lenders[pk] += key
        if missing := self._without_stored(files, lenders):
            store_entries(table, extraction, {file.entry_id: lenders[file.entry_id] for file in missing})
            # A change may have come since, which the next request will show.
            self._without_stored(missing, lenders, any_version=True)

    def _without_stored(
        self, files: list[File], lenders: dict[int, str], *, any_version: bool = False
    ) -> list[File]:
        """Gives the other files their `CurrentDocument`."""
        by_entry = {file.entry_id: file for file in files}
        stored = CurrentDocument.objects.all()
        stored = (
            stored.filter(entry__in=by_entry)
            if len(files) < 500
            else stored.filter(extraction=self.findings.extraction)
        )
        stored = stored if any_version else stored.filter(version=version_of(self.plan))
        for entry_id, key, pk, nested, unplaced, check in stored.values_list(
            "entry_id", "lenders", "pk", "nested", "unplaced", "outcome"
        ):
            if entry_id in by_entry and key == lenders[entry_id]:
                file = by_entry.pop(entry_id)
                file.stored, file.nested, file.unplaced, file.check = pk, nested, unplaced, check
        return list(by_entry.values())

    @cached_property
    def _comparable(self) -> list[File]:
        """Its own files, and those of the extraction's other answers, which its own may repeat."""
        own = {file.document_id for file in self.files}
        return self.files + [file for file in self._files if not (file.superseded or file.document_id in own)]

    @cached_property
    def originals(self) -> dict[File, File]:
        """For each file that repeats another."""
        files = self._comparable
        return dict(copies_among(files)) if len({file.content_id for file in files}) < len(files) else {}

    def _invoices_in(self, files: list[File]) -> list[Invoice]:
        by_pk = {file.stored: file for file in files if file not in self.originals}
        ids, sql = list(by_pk), _INVOICES.format(self.files_in)
        return [
            Invoice(**data, file=by_pk[pk])
            for first in range(0, len(ids), FILES_AT_ONCE)
            for pk, text in fetch(sql, [array(ids[first : first + FILES_AT_ONCE])])
            for data in from_json(text)
        ]

    def _decided(self) -> QuerySet[RemarkDecision]:
        return table_for(self.findings).remark_decisions.all()

    def _decisions(self) -> dict[tuple[str, tuple[int, ...]], list[Decision]]:
        """Those on each remark whose documents the viewer has. An identical file stands for its twin."""
        ids = {file.document_id: self.originals.get(file, file).document_id for file in self._comparable}
        fields, found = ("subject", "document_id", "other_id", "state", "by", "at"), defaultdict(list)
        for subject, document, other, *decision in self._decided().order_by("pk").values_list(*fields):
            if document in ids and (other is None or other in ids):
                pair = () if other is None else tuple(sorted((ids[document], ids[other])))
                found[subject, pair].append(Decision(*decision))
        return found

    @cached_property
    def _checks(self) -> Checks:
        if not (invoices := self._invoices_in(self.files)) and not self.originals:
            return Checks([], {})
        if others := self._comparable[len(self.files) :]:
            self._find_stored(others)
        return Checks(invoices + self._invoices_in(others), self._decisions())

    @cached_property
    def remarks(self) -> list[Remark]:
        """Those on its own files."""
        own = set(self.files)
        return [each for each in self._checks.remarks if any(invoice.file in own for invoice in each.marked)]

    @cached_property
    def remarked(self) -> dict[File, dict[int, list[Remark]]]:
        """By file and part."""
        found: dict[File, dict[int, list[Remark]]] = {}
        for remark in self.remarks:
            for invoice in remark.marked:
                found.setdefault(invoice.file, {}).setdefault(invoice.part, []).append(remark)
        return found

    def _by_file(self, values: Iterable[tuple[Invoice, T]]) -> dict[File, dict[int, T]]:
        """What holds for a file holds for its identical copies."""
        found: dict[File, dict[int, T]] = defaultdict(dict)
        for invoice, value in values:
            found[invoice.file][invoice.part] = value
        return dict(found) | {copy: found[file] for copy, file in self.originals.items() if file in found}

    @cached_property
    def repeats(self) -> dict[File, dict[int, Invoice]]:
        """By file and part, the invoice that counts in its place."""
        return self._by_file(self._checks.repeats.items())

    @cached_property
    def uncounted(self) -> dict[File, dict[int, frozenset[str]]]:
        """By file and part, the columns in which another invoice counts for it."""
        columns = dict.fromkeys(self._checks.repeats, frozenset(each.name for each in self.plan.columns))
        for remark in self._checks.remarks:
            if remark.columns and remark.applies:
                columns[remark.invoice] = remark.columns | columns.get(remark.invoice, frozenset())
        return self._by_file(columns.items())

    @cached_property
    def _collections(self) -> dict[int, str]:
        ids = {file.collection_id for file in self._comparable}
        return dict(DocumentCollection.objects.filter(pk__in=ids).values_list("pk", "title"))

    @property
    def unplaced(self) -> set[int]:
        """The ids of the edits that find no row or column."""
        return {pk for file in self.files for pk in file.unplaced or []}

    def notes_of(self, files: Collection[File]) -> dict[int, list[Note]]:
        """By entry, where it has any."""
        stored = CurrentDocument.objects.filter(notes__isnull=False)
        if len(files) < BATCH:
            stored = stored.filter(pk__in=[file.stored for file in files])
        else:
            stored = stored.filter(extraction=self.findings.extraction)
        found = stored.values_list("entry_id", "notes")
        return {entry_id: [Note.model_validate(note) for note in notes or ()] for entry_id, notes in found}

    def _outcomes(self, files: Collection[File]) -> Iterator[tuple[File, DocumentOutcome, Reading | None]]:
        by_entry = {file.entry_id: file for file in files}
        for entry, reading in entries_with_readings(by_entry):
            file = by_entry[entry["pk"]]
            yield file, outcome_of(entry, reading, file.path, self.plan.columns), reading

    def documents(self, files: Collection[File]) -> dict[File, DocumentOutcome]:
        """Each knows which others it repeats."""
        related = {self.originals[file] for file in files if file in self.originals}
        by_entry = {file.entry_id: file for file in (*files, *related)}
        notes, outcomes = self.notes_of(by_entry.values()), {}
        naming = naming_notes(self._papers)
        for file, outcome, reading in self._outcomes(by_entry.values()):
            outcomes[file] = outcome
            outcome.unplaced = file.unplaced or []
            outcome.collection = self._collections.get(file.collection_id, "")
            add_check(outcome, reading, notes.get(file.entry_id, []) + naming.get(file.entry_id, []))
            outcome.repeats, outcome.uncounted = self.repeats.get(file, {}), self.uncounted.get(file, {})
            for part, remarks in self.remarked.get(file, {}).items():
                outcome.remarks[part] = sorted(remarks, key=lambda each: not each.needs_look)[
                    :MOST_REMARKS_PER_ROW
                ]
        mark_copies(list(outcomes.values()))
        return {file: outcomes[file] for file in files if file in outcomes}

    def iter_documents(self) -> Iterator[DocumentOutcome]:
        for first in range(0, len(self.files), BATCH // 2):
            yield from self.documents(self.files[first : first + BATCH // 2]).values()

    def rows(
        self, places: Sequence[Place], documents: dict[File, DocumentOutcome] | None = None
    ) -> list[Row]:
        """Omits places that hold no row."""
        files = [self.by_stored[stored] for stored, _position in places]
        documents = self.documents(set(files)) if documents is None else documents
        stored, positions = (array(place[index] for place in places) for index in (0, 1))
        rows = [
            row_from(documents[self.by_stored[pk]], position, record, changes)
            for pk, position, record, changes in fetch(
                _ROWS, [stored, array(f.entry_id for f in files), positions]
            )
            if self.by_stored[pk] in documents and (record or position >= FURTHER)
        ]
        compute_table(rows_table(self.plan, rows))
        return rows
