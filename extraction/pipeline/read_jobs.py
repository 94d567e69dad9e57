"""The jobs that read documents: one for several short ones, or one for each window of a long one."""

import time
from typing import Any

from django.utils.translation import gettext as _

from extraction.document.parts import DocumentPart
from extraction.llm.reader import Assignment, WindowResult
from extraction.models import Entry, KeptReading, WindowRead
from extraction.pipeline.faults import RunOver, entry_ids, sorting_faults
from extraction.pipeline.outcomes import Outcome, lock_waiting, record_outcomes, storable
from extraction.pipeline.readers import Reader
from extraction.pipeline.reading_json import ReadingJson
from extraction.pipeline.reading_tasks import ReadingTask, entries_of, needs_reading, out_of_reach, task_for
from extraction.pipeline.rule_batches import RuleBatch
from extraction.plan import Plan
from extraction.records import Reading
from extraction.rules.column_values import identify
from extraction.rules.part_readings import joined, passed_over, read_parts
from extraction.run_data import ReadingData
from extraction.settings import settings_of
from jobs.models import Job, Queue, Run
from jobs.runs import add_job, add_jobs
from jobs.slots import release_connection
from jobs.work import Work, job
from parsing.document import Block, Page, ParsedDocument
from providers.choice import model_for
from providers.types import Model, Task
from tenants.errors import Refusal

READ_BUILTIN = "extraction.read_builtin"
SETTLE = "extraction.settle"
READ = "extraction.read"
READ_WINDOW = "extraction.read_window"
ASSEMBLE = "extraction.assemble"
REUSE = "extraction.reuse"


def compile_patterns() -> None:
    """Read a tiny document, so that a worker's first job finds the regular expressions compiled."""
    text = "Sender Ltd\n1 January 2000\nTotal 1.00 EUR"
    identify(
        ParsedDocument("text/plain", text, [Page(1, 0, len(text))], [Block("paragraph", 0, len(text), 1)])
    )


def _task(work: Work, reader: Reader) -> ReadingTask | None:
    """None if the document needs no more reading."""
    reachable, _others = entries_of(work)
    if not reachable:
        raise Refusal(out_of_reach(work.run))
    return task_for(reachable[0], reader)


def _model(work: Work) -> tuple[Model, Reader]:
    settings = settings_of(work.run)
    model = model_for(Task.EXTRACTION, work=work, endpoint_id=settings.extraction_model)
    if model is None:
        raise RunOver(_("No model is set. An admin can set one up."))
    return model, Reader(settings, model.fingerprint, model.context_tokens)


def _out_of_time(work: Work) -> bool:
    """Once the answer's minutes are over no further document is begun, though one is always read."""
    progress = ReadingData.of(work.run).progress
    if not (progress.deadline and progress.done and time.time() > progress.deadline):
        return False
    with work.commit() as run:
        ReadingData.of(run).progress.timed_out = True
    return True


def _finish(work: Work, task: ReadingTask, reading: Reading, *, windows: bool = False) -> None:
    outcome = task.outcome(reading)
    with work.commit() as run:
        record_outcomes(run=run, outcomes=[outcome])
        if windows:
            task.entry.windows.all().delete()


def _failed(run: Run, failed: Job, reason: str) -> None:
    entries = Entry.objects.filter(pk__in=entry_ids(failed))
    record_outcomes(run=run, outcomes=[Outcome(entry, reason=reason) for entry in entries])
    WindowRead.objects.filter(entry__in=entries).delete()


@job(READ_BUILTIN, Queue.CPU, failed=_failed, awaited=True)
def read_builtin(work: Work) -> None:
    with sorting_faults(work):
        if _out_of_time(work):
            return
        entries, others = entries_of(work)
        outcomes = [Outcome(entry, reason=out_of_reach(work.run)) for entry in others]
        entries = list(filter(needs_reading, entries))
        batch = RuleBatch(work, entries, Reader(settings_of(work.run)))
        release_connection()
        left = work.through(entries, lambda entry: outcomes.append(batch.read(entry)))
        with work.commit() as run:
            record_outcomes(run=run, outcomes=outcomes)
            add_jobs(run, READ_BUILTIN, ({"entries": [entry.pk for entry in own]} for own in left))


def _left_to_the_model(run: Run, failed: Job, reason: str) -> None:
    add_jobs(run, READ, ({"entry": pk} for pk in entry_ids(failed)))


@job(SETTLE, Queue.CPU, failed=_left_to_the_model, awaited=True)
def settle(work: Work) -> None:
    """Ends the documents that the rules prove many at a time. Only the others get a job for the model."""
    with sorting_faults(work):
        if _out_of_time(work):
            return
        entries = [entry for entry in entries_of(work)[0] if entry.state == Entry.State.WAITING]
        batch = RuleBatch(
            work, entries, Reader(settings_of(work.run), **ReadingData.of(work.run).progress.reader)
        )
        release_connection()
        outcomes: list[Outcome | None] = []
        left = work.through(entries, lambda entry: outcomes.append(batch.settle(entry)))
        settled, later = list(filter(None, outcomes)), [[entry.pk for entry in own] for own in left]
        placed = {outcome.entry.pk for outcome in settled}.union(*later)
        with work.commit() as run:
            record_outcomes(run=run, outcomes=settled)
            add_jobs(run, READ, ({"entry": pk} for pk in entry_ids(work.job) if pk not in placed))
            add_jobs(run, SETTLE, ({"entries": own} for own in later))


@job(READ, Queue.MODEL, failed=_failed)
def read(work: Work) -> None:
    with sorting_faults(work):
        model, reader = _model(work)
        if _out_of_time(work) or not (task := _task(work, reader)):
            return
        if task.basis and not task.basis.records:
            # A further column gives no further rows.
            return _finish(work, task, task.basis)
        release_connection()
        parts, plan = task.parts, task.plan
        prepared = {part: task.prepare(part, model) for part in parts if not passed_over(part, plan)}
        if sum(window.ask for own in prepared.values() for window in own) <= 1:
            by_document = {id(part.document): own for part, own in prepared.items()}

            def finish(document: ParsedDocument, plan: Plan) -> Reading:
                steps = task.model_reader(document, plan)
                read_all = steps.read_once if task.has_its_rows else steps.finish
                return read_all(by_document[id(document)], model, task.options)

            return _finish(work, task, read_parts(parts, plan, finish))
        windows = [_stored(window, part) for part, own in prepared.items() for window in own]
        # A stopped run may have read some of these very windows.
        earlier = [kept.window for kept in task.entry.windows.order_by("pk")[: len(windows)]]
        if earlier != windows:
            task.entry.windows.all().delete()
        _add_windows(work, task.entry, [] if task.entry.windows.exists() else windows)


def _stored(window: Assignment, part: DocumentPart) -> dict[str, Any]:
    """A window counts from the start of its part, which is known by its offset in the file."""
    return storable(window) | ({"part": part.offset} if part.offset else {})


def _parts(task: ReadingTask, windows: list[WindowRead]) -> dict[DocumentPart, list[WindowRead]]:
    """Each part with those of the windows that lie in it."""
    parts = task.parts
    found = {part: [each for each in windows if each.window.get("part", 0) == part.offset] for part in parts}
    within = sum(each.window["end"] <= len(part.document.text) for part in parts for each in found[part])
    # An earlier release cut its windows from the whole file.
    return found if within == len(windows) else {DocumentPart(task.document): windows}


def _add_windows(work: Work, entry: Entry, windows: list[dict[str, Any]]) -> None:
    with work.commit() as run:
        if lock_waiting([entry]):
            WindowRead.objects.bulk_create(WindowRead(entry=entry, window=w) for w in windows)
            unread = entry.windows.filter(result__isnull=True).order_by("pk").values_list("pk", flat=True)
            add_jobs(run, READ_WINDOW, [{"entry": entry.pk, "window": pk} for pk in unread])
            _assemble_once_read(run, entry)


def _assemble_once_read(run: Run, entry: Entry) -> None:
    if not entry.windows.filter(result__isnull=True).exists():
        add_job(run, ASSEMBLE, entry=entry.pk, **ReadingData.of(run).progress.reader)


@job(READ_WINDOW, Queue.MODEL, failed=_failed)
def read_window(work: Work) -> None:
    with sorting_faults(work):
        model, reader = _model(work)
        task = _task(work, reader)
        kept = WindowRead.objects.filter(pk=work.args["window"]).first()
        if task is None or kept is None:
            return
        # Without the rows that were copied in them, which would be the whole list for each window.
        places = task.entry.windows.values_list("pk", "window__part", "window__end")
        windows = [WindowRead(pk=pk, window={"part": part or 0, "end": end}) for pk, part, end in places]
        release_connection()
        part = next((part for part, own in _parts(task, windows).items() if kept in own), None)
        if part is None:
            return
        window = Assignment.model_validate(kept.window)
        result = task.model_reader(part.document, task.plan).read(window, model, task.options)
        stored = storable(result)
        with work.commit() as run:
            ReadingData.of(run).progress.strikes = []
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
        readings, more = {}, []
        for part, own in _parts(task, kept).items():
            windows = [Assignment.model_validate(each.window) for each in own]
            results = [WindowResult.model_validate(each.result) for each in own]
            if not own and (reading := passed_over(part, task.plan)):
                readings[part] = reading
                continue
            steps = task.model_reader(part.document, task.plan)
            if not task.has_its_rows and (again := steps.second_read(windows, results)):
                more += [_stored(window, part) for window in again]
            else:
                readings[part] = steps.assemble(windows, results)
        if more:
            return _add_windows(work, task.entry, more)
        _finish(work, task, joined(readings, task.plan), windows=True)


@job(REUSE, Queue.CPU, failed=_failed, awaited=True)
def reuse(work: Work) -> None:
    """Documents whose readings are kept, many to a job."""
    with sorting_faults(work):
        entries, others = entries_of(work)
        kept = KeptReading.objects.filter(key=work.args["key"], content__in=[e.content_id for e in entries])
        found = kept.values_list("content", "reading_data", "packed_records")
        readings = {pk: ReadingJson.from_data(data, packed) for pk, data, packed in found}
        reason = out_of_reach(work.run)
        outcomes = [Outcome(entry, readings.get(entry.content_id), reason) for entry in entries]
        outcomes += [Outcome(entry, reason=reason) for entry in others]
        with work.commit() as run:
            record_outcomes(run=run, outcomes=outcomes)
