"""Loads a dataset's file in a child process, and stores its tables."""

import tempfile
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver

from host.limited import ChildDied, MemoryLimit, TimeLimit, run_limited
from jobs.models import Job, Queue, Run
from jobs.runs import add_jobs
from jobs.slots import release_connection
from jobs.work import Work, job
from knowledge.contents import local_file, lock_contents
from knowledge.datasets.loader.outcome import (
    LOADER_VERSION,
    Loaded,
    NoTable,
    SheetLayout,
    counterpart,
    sheet_and_number,
)
from knowledge.datasets.models import Load, Sheet
from knowledge.datasets.transforms import check_transforms, transforms_reading
from knowledge.imports import LOAD, READ_MEMORY_BYTES, READ_SECONDS, Failure, finish_reading
from knowledge.models import Content, Document
from knowledge.storage import store_file
from parsing.errors import Unreadable

CHECK = "datasets.check_transforms"


def layouts_of(document: Document) -> dict[str, SheetLayout]:
    loads = Load.objects.filter(sheet__document=document)
    labels = {load.sheet_id: dict(load.head).get(load.header_row, []) for load in loads}
    return {
        sheet.name: SheetLayout(sheet.header_row, sheet.types, labels.get(sheet.pk, []))
        for sheet in document.sheets.all()
    }


def read_tables(
    content: Content, name: str, layouts: dict[str, SheetLayout], folder: str, *, seconds: int = READ_SECONDS
) -> list[Loaded] | Failure:
    target = "knowledge.datasets.loader.sheets:load"
    try:
        with local_file(content) as path:
            tables: list[Loaded] = run_limited(
                target, path, name, folder, layouts, seconds=seconds, memory_bytes=READ_MEMORY_BYTES
            )
    except NoTable:
        return Failure("no_table")
    except Unreadable as unreadable:
        return Failure(unreadable.code, unreadable.detail)
    except (TimeLimit, MemoryLimit) as limit:
        return Failure("time" if isinstance(limit, TimeLimit) else "memory")
    return tables


def store_tables(document: Document, content: Content, tables: list[Loaded], arrived_at: datetime) -> None:
    """Needs a transaction. A sheet that the file no longer has keeps its settings and its appended rows."""
    sheets = {sheet.name: sheet for sheet in document.sheets.all()}
    loads, names = Load.objects.filter(sheet__document=document), [table.sheet for table in tables]
    # A table keeps its name when its workbook gains or loses a sheet.
    by_sheet = {
        sheet_and_number(name)[0]: was for name, was in loads.values_list("sheet__name", "one_of_several")
    }
    several = len({sheet_and_number(name)[0] for name in names}) > 1
    loads.delete()
    for table in tables:
        earlier = counterpart(table.sheet, names, list(sheets))
        sheet = sheets.get(earlier) or Sheet(document=document, arrived_at=arrived_at)
        sheet.name = table.sheet
        if sheet.header_row:
            gone = any(note["code"] == "header_gone" for note in table.notes)
            sheet.header_row = None if gone else table.header_row
        sheet.save(update_fields=["name", "header_row"] if sheet.pk else None)
        with Path(table.path).open("rb") as file:
            stored = store_file(file)
        Load.objects.create(
            sheet=sheet,
            content=content,
            loader_version=LOADER_VERSION,
            file=stored,
            one_of_several=by_sheet.get(sheet_and_number(earlier)[0], several),
            header_row=table.header_row,
            rows=table.rows,
            columns=table.columns,
            notes=table.notes,
            head=table.head,
        )


@receiver(post_delete, sender=Load)
def _remove_file(instance: Load, **_others: Any) -> None:
    """A signal handler, since a `Load` is usually deleted by cascade from its content or document."""
    transaction.on_commit(partial(default_storage.delete, instance.file))


def _record(run: Run, task: Job, outcome: list[Loaded] | Failure) -> None:
    content = lock_contents([task.args["content"]]).get(task.args["content"])
    if content is None or (document := content.first_holder()) is None:
        return
    if content.state == Content.State.IMPORTING and not isinstance(outcome, Failure):
        store_tables(document, content, outcome, run.created_at)
        content.state = Content.State.READY
        content.save(update_fields=["state"])
        if transforms_reading(document):
            add_jobs(run, CHECK, [{"document": document.pk}])
    finish_reading(run, task, [content], {content.pk: outcome} if isinstance(outcome, Failure) else {})


def _gave_up(run: Run, task: Job, reason: str) -> None:
    _record(run, task, Failure("interrupted", reason))


@job(LOAD, Queue.CPU, failed=_gave_up)
def load(work: Work) -> None:
    content = Content.objects.filter(pk=work.args["content"], state=Content.State.IMPORTING).first()
    outcome: list[Loaded] | Failure = Failure("interrupted")
    with tempfile.TemporaryDirectory(prefix="auslese-load-") as folder:
        if content and (document := content.first_holder()):
            layouts = layouts_of(document)
            release_connection()
            try:
                outcome = read_tables(content, document.name, layouts, folder)
            except ChildDied:
                if work.job.fault != ChildDied.__name__:  # It gets a second try, as a document does.
                    raise
                outcome = Failure("damaged")
        with work.commit() as run:
            _record(run, work.job, outcome)


@job(CHECK, Queue.CPU)
def check(work: Work) -> None:
    document = Document.objects.filter(pk=work.args["document"]).first()
    findings = check_transforms(document) if document else []
    with work.commit():
        for finding in findings:
            finding.record()
