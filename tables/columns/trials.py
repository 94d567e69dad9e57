"""Tries a column on a few rows, and leaves the table as it is."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from extraction.models import Entry
from extraction.pipeline.column_merge import merged
from extraction.pipeline.column_plans import is_own, whole_reading
from extraction.pipeline.readers import Reader
from extraction.pipeline.reading_tasks import ReadingTask
from extraction.pipeline.visible_rows import Findings, readable
from extraction.plan import Column, Plan
from extraction.records import Cell, Reading
from extraction.rules.part_readings import read_parts
from extraction.rules.reader import read_document as read_without_model
from jobs.models import Job, Queue, Run
from jobs.registry import RunData, RunKind, run_kinds
from jobs.runs import OPEN_STATES, add_jobs, starting, stop_run
from jobs.slots import release_connection
from jobs.work import Work, job
from knowledge.contents import parsed
from knowledge.scope import not_available
from parsing.document import ParsedDocument
from providers.choice import model_errors_as_job_errors, model_for
from providers.embeddings.choice import embedder_for
from providers.types import Model, Task
from tables.columns.actions import changed_plan, existing
from tables.columns.models import TrialResult
from tables.following.places import following_of
from tables.following.runs import settings_of, slots_for
from tables.results.access import open_table
from tables.results.formulas import compute
from tables.results.loader import rows_by_key
from tables.results.models import Role, Table
from tables.results.table import Row
from tenants.audit import audit
from tenants.errors import Refusal
from tenants.models import Member
from tenants.storable import storable_json

TRIAL, TRY_BY_RULES, TRY_WITH_MODEL = "column_trial", "column_trial.rules", "column_trial.model"
ROWS = 5
_LIFETIME = timedelta(days=1)


class TrialData(RunData):
    table: int
    # With the column as it is tried.
    plan: Plan
    column: str
    # Its name in the table; empty for a new one.
    earlier: str = ""
    keys: list[str]


@dataclass(frozen=True)
class TriedRow:
    row: Row
    # None while it is being read, or if that has failed.
    cell: Cell | None
    reason: str = ""


@dataclass(frozen=True)
class Trial:
    run: Run
    plan: Plan
    column: Column
    earlier: str
    rows: list[TriedRow]


def _sample(findings: Findings) -> dict[int, list[int]]:
    """Rows by their entry. Documents from all over the table show more layouts than its first ones."""
    entries = list(findings.entries().filter(state=Entry.State.ROWS).values_list("pk", "row_count"))
    step = max(1, len(entries) / ROWS)
    spread = [entries[int(at * step)] for at in range(min(ROWS, len(entries)))]
    places = [(pk, number) for number in range(ROWS) for pk, count in spread if number < count][:ROWS]
    return {pk: [number for own, number in places if own == pk] for pk, _count in spread}


@transaction.atomic
def try_column(*, actor: Member, table: Table, name: str | None, given: Mapping[str, Any]) -> Run:
    """Starts reading the column as `change_column` or, without a name, `add_column` would make it."""
    findings = open_table(actor, table.pk, needs=Role.EDITOR).findings
    plan, column = changed_plan(findings.plan, name, given)
    if not (sample := _sample(findings)):
        raise Refusal(_("The table has no rows to try the column on yet."))
    trials = Run.objects.filter(kind=TRIAL)
    for earlier in trials.filter(member=actor, state__in=OPEN_STATES):
        stop_run(earlier)
    TrialResult.objects.filter(run__created_at__lt=timezone.now() - _LIFETIME).delete()
    following = following_of(table=table)
    data = TrialData(
        table=table.pk,
        plan=plan,
        column=column.name,
        earlier="" if name is None else existing(findings.plan, name).name,
        keys=[f"{entry}-{number}" for entry, numbers in sample.items() for number in numbers],
    )
    with starting(TRIAL, member=actor, data=data, **slots_for(following)) as run:
        if not column.formula:
            kind = TRY_WITH_MODEL if Reader.chosen(settings_of(following)).is_model else TRY_BY_RULES
            add_jobs(run, kind, ({"entry": entry, "rows": numbers} for entry, numbers in sample.items()))
    audit(actor, "table.column_tried", table=table.pk)
    return run


def trial_of(member: Member, table: Table, run_id: UUID) -> Trial:
    """As far as it has come, in the rows that the member may still read."""
    findings = open_table(member, table.pk, needs=Role.EDITOR).findings
    run = Run.objects.filter(pk=run_id, kind=TRIAL, member=member).first()
    if run is None or (data := TrialData.of(run)).table != table.pk:
        raise not_available(run_id)
    column = existing(data.plan, data.column)
    results = {result.entry_id: result for result in TrialResult.objects.filter(run=run)}

    def tried(row: Row) -> TriedRow:
        if column.formula:
            return TriedRow(row, compute(data.plan.columns, row.cells, row.corrected)[column.name])
        result = results.get(row.document.entry_id, TrialResult(reason=run.error))
        cell = result.cells.get(row.place)
        return TriedRow(row, None if cell is None else Cell.model_validate(cell), result.reason)

    return Trial(run, data.plan, column, data.earlier, list(map(tried, rows_by_key(findings, data.keys))))


def _failed(run: Run, failed: Job, reason: str) -> None:
    _save(run, failed.args["entry"], reason=reason)


def _save(run: Run, entry_id: int, **fields: Any) -> None:
    for entry in Entry.objects.select_for_update(no_key=True).filter(pk=entry_id).only("pk"):
        TrialResult.objects.create(run=run, entry=entry, **fields)


@job(TRY_BY_RULES, Queue.CPU, failed=_failed, awaited=True)
@job(TRY_WITH_MODEL, Queue.MODEL, failed=_failed)
def read_sample(work: Work) -> None:
    data, member = TrialData.of(work.run), work.run.member
    if member is None:
        raise not_available(data.table)
    findings = open_table(member, data.table, needs=Role.EDITOR).findings
    entry = readable(findings.extraction.entries.filter(pk=work.args["entry"]), findings.scope).first()
    if entry is None or entry.state != Entry.State.ROWS:
        raise Refusal(_("The document was replaced, or is no longer available to you."))
    old = whole_reading(entry)
    del old.records[len(work.args["rows"]) :]
    entry.extraction = findings.extraction
    entry.extraction.plan, entry.unread_columns = data.plan, [data.column]
    settings, document = settings_of(following_of(table_id=data.table)), parsed(entry.document)
    with model_errors_as_job_errors():
        uses_model = work.job.kind == TRY_WITH_MODEL
        model = (
            model_for(Task.EXTRACTION, work=work, endpoint_id=settings.extraction_model)
            if uses_model
            else None
        )
        release_connection()
        if model:
            task = ReadingTask(
                entry, Reader(settings, model.fingerprint, model.context_tokens), document, old
            )
            new = _with_model(task, old, model)
        else:
            task = ReadingTask(entry, Reader(settings), document, None)
            embedder = partial(embedder_for, None, work=work)
            new = read_parts(task.parts, task.plan, partial(read_without_model, embedder=embedder))
    records = merged(old, new, [data.column], data.plan).records
    cells = [record.cells[data.column].model_dump(exclude_defaults=True) for record in records]
    with work.commit() as run:
        _save(run, entry.pk, cells=storable_json(dict(enumerate(cells))))


def _with_model(task: ReadingTask, old: Reading, model: Model) -> Reading:
    """Of a long list, only the windows with the rows are read."""
    parts = {id(part.document): part for part in task.parts}
    in_rows = is_own(existing(task.plan, task.entry.unread_columns[0]), task.plan)

    def read(document: ParsedDocument, plan: Plan) -> Reading:
        part = parts[id(document)]
        windows = task.prepare(part, model)
        if in_rows:
            windows = [
                one for one in windows if any(one.own.holds(r.start - part.offset) for r in old.records)
            ]
        return task.model_reader(document, plan).read_once(windows, model, task.options)

    return read_parts(task.parts, task.plan, read)


run_kinds[TRIAL] = RunKind(TrialData)
