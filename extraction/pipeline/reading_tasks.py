"""What a job has to read in one document: all of a plan, or only some columns of rows that it has."""

from dataclasses import dataclass, field
from functools import cached_property

from extraction.document.parts import DocumentPart
from extraction.llm import known_rows
from extraction.llm.proved import UNANSWERED
from extraction.llm.reader import Assignment, ModelReader, Options
from extraction.models import Entry, Extraction
from extraction.pipeline.column_merge import UNTIED, merged
from extraction.pipeline.column_plans import basis_of, is_own, narrowed_plan
from extraction.pipeline.destinations import destination_of
from extraction.pipeline.faults import RunOver, entry_ids
from extraction.pipeline.outcomes import Outcome
from extraction.pipeline.readers import Reader, StoredLayouts, plan_to_read
from extraction.pipeline.reading_json import ReadingJson
from extraction.pipeline.rule_reading import completed
from extraction.plan import Plan
from extraction.records import Reading
from extraction.rules.part_readings import parts_to_read
from extraction.run_data import ReadingData
from jobs.models import Run
from jobs.work import Work
from knowledge.contents import parsed
from parsing.document import ParsedDocument
from providers.types import Model
from tenants.errors import Refusal


@dataclass(frozen=True)
class ReadingTask:
    entry: Entry
    reader: Reader
    document: ParsedDocument
    # With a model, the reading that the entry's unread columns are merged into.
    basis: Reading | None
    _readers: dict[tuple[int, str], ModelReader] = field(default_factory=dict)

    @property
    def whole_plan(self) -> Plan:
        return self.entry.extraction.plan

    @cached_property
    def plan(self) -> Plan:
        """What the reader is given."""
        plan = plan_for(self.entry)
        return narrowed_plan(plan, self.entry.unread_columns) if self.basis else plan

    @cached_property
    def options(self) -> Options:
        return self.reader.options(in_full=self.entry.in_full)

    @cached_property
    def parts(self) -> list[DocumentPart]:
        parts = parts_to_read(self.document, self.plan)
        with_rows = {record.part for record in self.basis.records} if self.basis else set()
        return [part for part in parts if part.number in with_rows] or parts

    @cached_property
    def has_its_rows(self) -> bool:
        """Whether the model is shown the rows instead of finding them again.

        A list that a recipe copied is copied again, since that gives a printed column without a call.
        """
        if self.basis is None or self.plan.unit == "document" or self.basis.method == "xml":
            return False
        wanted = [column for column in self.plan.columns if column.name in self.entry.unread_columns]
        if len(wanted) < len(self.plan.columns) and not any(is_own(column, self.plan) for column in wanted):
            return not self.basis.partial
        return self.basis.method == "model" and known_rows.on_own_lines(self.document, self.basis.records)

    def model_reader(self, document: ParsedDocument, plan: Plan) -> ModelReader:
        """One for each part and kind of record, so that the steps share what the rules have found."""
        if (key := (id(document), plan.record)) not in self._readers:
            self._readers[key] = ModelReader(document, plan)
        return self._readers[key]

    def prepare(self, part: DocumentPart, model: Model) -> list[Assignment]:
        if self.basis and self.has_its_rows:
            wanted = self.entry.unread_columns
            return known_rows.prepare(part, self.plan, self.basis.records, wanted, self.options)
        return self.model_reader(part.document, self.plan).prepare(model, self.options, StoredLayouts())

    def outcome(self, reading: Reading) -> Outcome:
        """Of a model's reading."""
        entry, reading = self.entry, completed(reading, self.document, self.plan)
        if self.basis and entry.state == Entry.State.WAITING:
            reading = merged(self.basis, reading, entry.unread_columns, self.whole_plan)
        has_gaps = any(note.code in (UNTIED, UNANSWERED) for note in reading.notes)
        key = "" if has_gaps else cache_key(entry, self.reader)
        return Outcome(entry, ReadingJson.of(reading), key=key, fresh=True)


def plan_for(entry: Entry) -> Plan:
    return plan_to_read(entry.extraction.plan, recheck=entry.recheck, unjudged=entry.unjudged)


def cache_key(entry: Entry, reader: Reader) -> str:
    """Empty where only further columns are read."""
    if entry.state != Entry.State.WAITING:
        return ""
    plan = entry.extraction.plan
    return reader.key(plan, recheck=entry.recheck, in_full=entry.in_full, unjudged=entry.unjudged)


def needs_reading(entry: Entry) -> bool:
    return entry.state == Entry.State.WAITING or bool(entry.unread_columns)


def out_of_reach(run: Run) -> str:
    return str(destination_of(run).out_of_reach)


def entries_of(work: Work) -> tuple[list[Entry], list[Entry]]:
    """Those of the job's entries that the run may read, and the others."""
    try:
        scope = destination_of(work.run).scope(work.run)
    except Refusal as refusal:
        raise RunOver(str(refusal)) from None
    found = Entry.objects.filter(pk__in=entry_ids(work.job)).select_related("document__content")
    if not (entries := list(found.order_by("position", "pk"))):
        return [], []
    extraction = Extraction.objects.get(pk=entries[0].extraction_id)
    extraction.plan_data = ReadingData.of(work.run).plan or extraction.plan_data
    present = scope.contents_of([entry.document_id for entry in entries])
    reachable: list[Entry] = []
    others: list[Entry] = []
    for entry in entries:
        entry.extraction = extraction
        (reachable if present.get(entry.document_id) == entry.content_id else others).append(entry)
    return reachable, others


def task_for(entry: Entry, reader: Reader) -> ReadingTask | None:
    """None if the document needs no more reading."""
    if not needs_reading(entry):
        return None
    return ReadingTask(entry, reader, parsed(entry.document), basis_of(entry) if reader.is_model else None)
