"""The jobs that read documents: one for a short document, one for each window of a long one."""

import time
from dataclasses import dataclass

from django.utils.translation import gettext as _

from agents.scopes import scope_of
from extraction.document.identity import identify
from extraction.document.nesting import with_parents
from extraction.llm import reader as with_model
from extraction.llm.reader import Options, Window, WindowResult
from extraction.models import Entry, KeptReading, WindowRead
from extraction.pipeline.faults import RunOver, sorting_faults
from extraction.pipeline.outcomes import Outcome, hold_waiting, record_outcomes, storable
from extraction.pipeline.readers import Reader, StoredLayouts, plan_to_read
from extraction.pipeline.visible_rows import readable
from extraction.plan import Plan
from extraction.records import Reading
from extraction.rules.reader import read_document as read_without_model
from extraction.run_data import ExtractionData
from extraction.settings import settings_of
from jobs.models import Job, Queue, Run
from jobs.runs import add_job, add_jobs
from jobs.slots import release_connection
from jobs.work import Work, job
from knowledge.contents import parsed
from knowledge.scope import Scope
from parsing.document import Block, Page, ParsedDocument
from providers.choice import model_for
from providers.types import Model, Task
from tenants.errors import Refusal

READ_BUILTIN = "extraction.read_builtin"
READ = "extraction.read"
READ_WINDOW = "extraction.read_window"
ASSEMBLE = "extraction.assemble"
REUSE = "extraction.reuse"


@dataclass(frozen=True)
class _Task:
    entry: Entry
    reader: Reader
    document: ParsedDocument
    plan: Plan
    options: Options


def compile_patterns() -> None:
    """Read a tiny document, so that a worker's first job finds the regular expressions compiled."""
    text = "Sender Ltd\n1 January 2000\nTotal 1.00 EUR"
    identify(
        ParsedDocument("text/plain", text, [Page(1, 0, len(text))], [Block("paragraph", 0, len(text), 1)])
    )


def _out_of_reach() -> str:
    return _("The document was replaced, or is no longer available to you.")


def _scope(work: Work) -> Scope:
    try:
        return scope_of(work.run)
    except Refusal as refusal:
        raise RunOver(str(refusal)) from None


def _task(work: Work, reader: Reader) -> _Task | None:
    """None if the document needs no more reading."""
    entries = Entry.objects.select_related("extraction", "document__content")
    entry = next(iter(entries.filter(pk=work.args["entry"])), None)
    if entry is None or not _scope(work).holds(entry.document_id, entry.content_id):
        raise Refusal(_out_of_reach())
    if entry.state != Entry.State.WAITING:
        return None
    plan = plan_to_read(entry.extraction.plan, recheck=entry.recheck)
    return _Task(entry, reader, parsed(entry.document), plan, reader.options(in_full=entry.in_full))


def _model(work: Work) -> tuple[Model, Reader]:
    settings = settings_of(work.run)
    model = model_for(Task.EXTRACTION, work=work, endpoint_id=settings.extraction_model)
    if model is None:
        raise RunOver(_("No model is set. An admin can set one up."))
    return model, Reader(settings, model.fingerprint, model.context_tokens)


def _out_of_time(work: Work) -> bool:
    """Once the answer's minutes are over no further document is begun, though one is always read."""
    progress = ExtractionData.of(work.run).progress
    if not (progress.deadline and progress.done and time.time() > progress.deadline):
        return False
    with work.commit() as run:
        ExtractionData.of(run).progress.timed_out = True
    return True


def _finish(work: Work, task: _Task, reading: Reading, *, windows: bool = False) -> None:
    entry = task.entry
    key = task.reader.key(entry.extraction.plan, recheck=entry.recheck, in_full=entry.in_full)
    outcome = Outcome(entry, storable(with_parents(reading, task.document)), key=key)
    with work.commit() as run:
        record_outcomes(run=run, outcomes=[outcome])
        if windows:
            entry.windows.all().delete()


def _failed(run: Run, failed: Job, reason: str) -> None:
    entries = Entry.objects.filter(pk__in=failed.args.get("entries") or [failed.args["entry"]])
    record_outcomes(run=run, outcomes=[Outcome(entry, reason=reason) for entry in entries])
    WindowRead.objects.filter(entry__in=entries).delete()


@job(READ_BUILTIN, Queue.CPU, failed=_failed, awaited=True)
def read_builtin(work: Work) -> None:
    with sorting_faults(work):
        if not _out_of_time(work) and (task := _task(work, Reader(settings_of(work.run)))):
            release_connection()
            _finish(work, task, read_without_model(task.document, task.plan))


@job(READ, Queue.MODEL, failed=_failed)
def read(work: Work) -> None:
    with sorting_faults(work):
        model, reader = _model(work)
        if _out_of_time(work) or not (task := _task(work, reader)):
            return
        release_connection()
        windows = with_model.cut(task.document, task.plan, task.options)
        if len(windows) == 1:
            reading = with_model.read_document(task.document, task.plan, model, task.options, StoredLayouts())
            return _finish(work, task, reading)
        # A stopped run may have read some of these very windows.
        earlier = [kept.window for kept in task.entry.windows.order_by("pk")[: len(windows)]]
        if earlier != [storable(window) for window in windows]:
            task.entry.windows.all().delete()
        _add_windows(work, task.entry, [] if task.entry.windows.exists() else windows)


def _add_windows(work: Work, entry: Entry, windows: list[Window]) -> None:
    with work.commit() as run:
        if hold_waiting([entry]):
            WindowRead.objects.bulk_create(WindowRead(entry=entry, window=storable(w)) for w in windows)
            unread = entry.windows.filter(result__isnull=True).order_by("pk").values_list("pk", flat=True)
            add_jobs(run, READ_WINDOW, [{"entry": entry.pk, "window": pk} for pk in unread])
            _assemble_once_read(run, entry)


def _assemble_once_read(run: Run, entry: Entry) -> None:
    if not entry.windows.filter(result__isnull=True).exists():
        add_job(run, ASSEMBLE, entry=entry.pk, **ExtractionData.of(run).progress.reader)


@job(READ_WINDOW, Queue.MODEL, failed=_failed)
def read_window(work: Work) -> None:
    with sorting_faults(work):
        model, reader = _model(work)
        task = _task(work, reader)
        kept = WindowRead.objects.filter(pk=work.args["window"]).first()
        if task is None or kept is None:
            return
        release_connection()
        window = Window.model_validate(kept.window)
        result = with_model.read_window(
            task.document, task.plan, window, model, task.options, StoredLayouts()
        )
        stored = storable(result)
        with work.commit() as run:
            ExtractionData.of(run).progress.strikes = []
            if WindowRead.objects.filter(pk=kept.pk).update(result=stored):
                _assemble_once_read(run, task.entry)


@job(ASSEMBLE, Queue.CPU, failed=_failed, awaited=True)
def assemble(work: Work) -> None:
    with sorting_faults(work):
        task = _task(work, Reader(settings_of(work.run), work.args["name"], work.args["context_tokens"]))
        if task is None:
            return
        kept = list(task.entry.windows.order_by("pk"))
        release_connection()
        windows = [Window.model_validate(each.window) for each in kept]
        results = [WindowResult.model_validate(each.result) for each in kept]
        if more := with_model.second_read(task.document, task.plan, windows, results):
            return _add_windows(work, task.entry, more)
        reading = with_model.assemble(task.document, task.plan, windows, results)
        _finish(work, task, reading, windows=True)


@job(REUSE, Queue.CPU, failed=_failed, awaited=True)
def reuse(work: Work) -> None:
    """Documents whose readings are kept, many to a job."""
    with sorting_faults(work):
        entries = Entry.objects.filter(pk__in=work.args["entries"]).order_by("position")
        reachable = set(readable(entries, _scope(work)).values_list("pk", flat=True))
        kept = KeptReading.objects.filter(key=work.args["key"], content__in=entries.values("content_id"))
        readings = dict(kept.values_list("content_id", "reading_data"))
        outcomes = [
            Outcome(entry, readings[entry.content_id])
            if entry.pk in reachable and entry.content_id in readings
            else Outcome(entry, reason=_out_of_reach())
            for entry in entries
        ]
        with work.commit() as run:
            record_outcomes(run=run, outcomes=outcomes)
