"""The background jobs that extract each content of a collection for each definition."""

from functools import partial
from typing import Any

from django.db import connection
from django.utils.translation import gettext as _

from extraction.document.nesting import with_parents
from extraction.llm.reader import read_document as read_with_model
from extraction.pipeline.outcomes import storable
from extraction.pipeline.readers import Reader, StoredLayouts
from extraction.records import Reading
from extraction.rules.part_readings import read_in_parts
from extraction.rules.reader import read_document as read_without_model
from extraction.settings import ExtractionSettings
from host.limited import MemoryLimit, TimeLimit, run_limited
from jobs.models import Job, Queue, Run
from jobs.registry import RunKind, run_kinds
from jobs.runs import add_job, add_jobs, starting
from jobs.slots import release_connection
from jobs.work import Work, job
from knowledge.contents import parsed
from knowledge.imports import READ_MEMORY_BYTES, READ_SECONDS
from knowledge.models import Content
from knowledge.scope import Scope
from parsing.document import ParsedDocument
from parsing.values.convention import infer_convention
from providers.choice import has_model, model_errors_as_job_errors, model_for, no_model
from providers.embeddings.choice import embedder_for
from providers.types import Task
from tables.queries.rows import currency_of
from tables.results.table import DocumentOutcome, ResultTable
from tables.standing.models import ContentResult, Definition
from tenants.errors import Refusal
from tenants.isolation import current_tenant_id

RUN_KIND = "standing"
PLAN, COPY, READ, READ_BUILTIN = (f"standing.{step}" for step in ("plan", "copy", "read", "read_builtin"))
# Shared by all of a tenant's standing tables, so that most workers stay free for answers.
MODEL_CALLS = 4


def catch_up() -> None:
    """Only starts a job, since callers hold locks. The job checks all of the tenant's definitions."""
    if definitions := list(Definition.objects.values_list("pk", flat=True)):
        slots = f"standing:{current_tenant_id()}"
        with starting(RUN_KIND, member=None, slot_key=slots, slot_limit=MODEL_CALLS) as run:
            add_jobs(run, PLAN, ({"definition": pk} for pk in definitions))


def _fail_unread(run: Run) -> None:
    reason = run.error or _("The reading was stopped.")
    ContentResult.objects.filter(run=run, state=ContentResult.State.WAITING).update(
        state=ContentResult.State.FAILED, reason=reason
    )


# Detached, so that it waits while a tenant is suspended, as an import does.
run_kinds[RUN_KIND] = RunKind(ended=_fail_unread, detached=True)


def _lock(contents: list[int]) -> list[int]:
    """Locks the rows that still exist against deletion until the commit."""
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT id FROM knowledge_content WHERE id = ANY(%s) ORDER BY id FOR KEY SHARE", [contents]
        )
        return [row[0] for row in cursor.fetchall()]


@job(PLAN, Queue.CPU)
def plan(work: Work) -> None:
    reader = READ if has_model(Task.EXTRACTION) else READ_BUILTIN
    with work.commit() as run:
        locked = Definition.objects.select_for_update(no_key=True).filter(pk=work.args["definition"])
        if (definition := locked.first()) is None:
            return
        documents = Scope.for_system(definition.collection).documents()
        definition.results.exclude(content__in=documents.values("content_id")).delete()
        ready = documents.filter(content__state=Content.State.READY)
        missing = ready.exclude(content__in=definition.results.values("content_id"))
        contents = _lock(list(missing.values_list("content_id", flat=True)))
        new = (ContentResult(definition=definition, content_id=pk, run=run) for pk in contents)
        made = ContentResult.objects.bulk_create(new, batch_size=1000)
        # Queued jobs are stored, so the key keeps the model's former name.
        add_jobs(run, reader if definition.name else COPY, ({"harvest": each.pk} for each in made))


def _task(work: Work) -> tuple[Definition, ParsedDocument] | None:
    """None if the definition has changed, or the document has left the collection."""
    results = ContentResult.objects.select_related("definition__collection")
    if (result := results.filter(pk=work.args["harvest"]).first()) is None:
        return None
    documents = Scope.for_system(result.definition.collection).documents().select_related("content")
    if (document := documents.filter(content_id=result.content_id).first()) is None:
        with work.commit() as run:
            ContentResult.objects.filter(pk=result.pk).delete()
            # It may have come back in the meantime.
            add_job(run, PLAN, definition=result.definition_id)
        return None
    form = parsed(document)
    release_connection()
    return result.definition, form


def _store(work: Work, outline: dict[str, Any], data: Any) -> None:
    with work.commit():
        ContentResult.objects.filter(pk=work.args["harvest"]).update(
            state=ContentResult.State.DONE, outline=outline, data=data
        )


def _store_reading(work: Work, definition: Definition, reading: Reading) -> None:
    columns = definition.plan.columns
    rows = ResultTable(columns, [DocumentOutcome("", "rows", reading.records)]).rows
    priced = (row for row in rows if any(cell.currency is not None for cell in row.cells.values()))
    outline = {
        "rows": len(rows),
        "uncertain": sum(not row.is_certain(columns) for row in rows),
        "partial": reading.partial,
        "currencies": list({currency_of(row, columns) for row in priced}),
    }
    _store(work, outline, storable(reading))


def _failed(run: Run, failed: Job, reason: str) -> None:
    result = ContentResult.objects.filter(pk=failed.args["harvest"])
    result.update(state=ContentResult.State.FAILED, reason=reason.replace("\x00", ""))


@job(READ_BUILTIN, Queue.CPU, failed=_failed)
def read_builtin(work: Work) -> None:
    if task := _task(work):
        definition, document = task
        reader = partial(read_without_model, embedder=partial(embedder_for, None, work=work))
        reading = read_in_parts(document, definition.plan, reader)
        _store_reading(work, definition, with_parents(reading, document))


@job(READ, Queue.MODEL, failed=_failed)
def read(work: Work) -> None:
    with model_errors_as_job_errors():
        model = model_for(Task.EXTRACTION, work=work)
        if model is None:
            raise no_model()
        if task := _task(work):
            definition, document = task
            options = Reader(
                ExtractionSettings.model_validate({}), model.fingerprint, model.context_tokens
            ).options(in_full=True)
            reader = partial(read_with_model, model=model, options=options, layouts=StoredLayouts())
            reading = read_in_parts(document, definition.plan, reader)
            _store_reading(work, definition, with_parents(reading, document))


@job(COPY, Queue.CPU, failed=_failed)
def copy(work: Work) -> None:
    if (task := _task(work)) is None:
        return
    document, layouts, rows = task[1], [], []
    if tables := [table for table in document.tables if table.data_rows]:
        target, convention = "tables.standing.printed:typed_tables", infer_convention(document.text)
        try:
            layouts, rows = run_limited(
                target, tables, convention, seconds=READ_SECONDS, memory_bytes=READ_MEMORY_BYTES
            )
        except (TimeLimit, MemoryLimit):
            raise Refusal(_("Its tables are too large. Put the file into a dataset collection.")) from None
    _store(work, {"layouts": layouts, "partial": bool(document.unread_pages)}, rows)
