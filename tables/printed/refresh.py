"""The background jobs that copy the printed tables of each content of a collection."""

from typing import Any

from django.db import connection
from django.utils.translation import gettext as _

from host.limited import MemoryLimit, TimeLimit, run_limited
from jobs.models import Job, Queue, Run
from jobs.registry import RunKind, run_kinds
from jobs.runs import add_job, add_jobs, start_soon
from jobs.slots import release_connection
from jobs.work import Work, job
from knowledge.contents import parsed
from knowledge.imports import READ_MEMORY_BYTES, READ_SECONDS
from knowledge.models import Content
from knowledge.scope import Scope
from parsing.document import ParsedDocument
from parsing.values.convention import infer_convention
from tables.printed.models import PrintedCopy, PrintedTables
from tenants.errors import Refusal

# Runs and jobs are stored, so they keep the names of the release that made them.
EARLIER_RUN_KIND = "standing"
CHECK, PLAN, COPY = "printed.check", "standing.plan", "standing.copy"


def catch_up() -> None:
    """Only starts a job, since callers hold locks. The job checks all of the tenant's collections."""
    if PrintedTables.objects.exists():
        start_soon(CHECK)


@job(CHECK, Queue.CPU)
def check(work: Work) -> None:
    with work.commit() as run:
        add_jobs(run, PLAN, ({"definition": pk} for pk in PrintedTables.objects.values_list("pk", flat=True)))


def _fail_unread(run: Run) -> None:
    reason = run.error or _("The reading was stopped.")
    PrintedCopy.objects.filter(run=run, state=PrintedCopy.State.WAITING).update(
        state=PrintedCopy.State.FAILED, reason=reason
    )


# Detached, so that it waits while a tenant is suspended, as an import does.
run_kinds[CHECK] = run_kinds[EARLIER_RUN_KIND] = RunKind(ended=_fail_unread, detached=True)


def _lock(contents: list[int]) -> list[int]:
    """Locks the rows that still exist against deletion until the commit."""
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT id FROM knowledge_content WHERE id = ANY(%s) ORDER BY id FOR KEY SHARE", [contents]
        )
        return [row[0] for row in cursor.fetchall()]


@job(PLAN, Queue.CPU)
def plan(work: Work) -> None:
    with work.commit() as run:
        locked = PrintedTables.objects.select_for_update(no_key=True).filter(pk=work.args["definition"])
        if (definition := locked.first()) is None:
            return
        documents = Scope.for_system(definition.collection).documents()
        definition.results.exclude(content__in=documents.values("content_id")).delete()
        ready = documents.filter(content__state=Content.State.READY)
        missing = ready.exclude(content__in=definition.results.values("content_id"))
        contents = _lock(list(missing.values_list("content_id", flat=True)))
        new = (PrintedCopy(definition=definition, content_id=pk, run=run) for pk in contents)
        made = PrintedCopy.objects.bulk_create(new, batch_size=1000)
        # Queued jobs are stored, so the key keeps the model's former name.
        add_jobs(run, COPY, ({"harvest": each.pk} for each in made))


def _task(work: Work) -> ParsedDocument | None:
    """None if the option was switched off, or the document has left the collection."""
    results = PrintedCopy.objects.select_related("definition__collection")
    if (result := results.filter(pk=work.args["harvest"]).first()) is None:
        return None
    documents = Scope.for_system(result.definition.collection).documents().select_related("content")
    if (document := documents.filter(content_id=result.content_id).first()) is None:
        with work.commit() as run:
            PrintedCopy.objects.filter(pk=result.pk).delete()
            # It may have come back in the meantime.
            add_job(run, PLAN, definition=result.definition_id)
        return None
    form = parsed(document)
    release_connection()
    return form


def _store(work: Work, outline: dict[str, Any], data: Any) -> None:
    with work.commit():
        PrintedCopy.objects.filter(pk=work.args["harvest"]).update(
            state=PrintedCopy.State.DONE, outline=outline, data=data
        )


def _failed(run: Run, failed: Job, reason: str) -> None:
    result = PrintedCopy.objects.filter(pk=failed.args["harvest"])
    result.update(state=PrintedCopy.State.FAILED, reason=reason.replace("\x00", ""))


@job(COPY, Queue.CPU, failed=_failed)
def copy(work: Work) -> None:
    if (document := _task(work)) is None:
        return
    layouts, rows = [], []
    if tables := [table for table in document.tables if table.data_rows]:
        target, convention = "tables.printed.typed_tables:typed_tables", infer_convention(document.text)
        try:
            layouts, rows = run_limited(
                target, tables, convention, seconds=READ_SECONDS, memory_bytes=READ_MEMORY_BYTES
            )
        except (TimeLimit, MemoryLimit):
            raise Refusal(_("Its tables are too large. Put the file into a dataset collection.")) from None
    _store(work, {"layouts": layouts, "partial": bool(document.unread_pages)}, rows)
