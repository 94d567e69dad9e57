"""The job that parses and indexes one file of an import, and what follows when an import ends."""

from host.limited import ChildDied, MemoryLimit, TimeLimit, run_limited
from jobs.models import Job, Queue, Run
from jobs.registry import RunKind, run_kinds
from jobs.slots import release_connection
from jobs.work import Work, job
from knowledge.contents import local_file, lock_content
from knowledge.imports import (
    IMPORT,
    READ,
    READ_MEMORY_BYTES,
    READ_SECONDS,
    CollectionData,
    Failure,
    finish_reading,
)
from knowledge.metadata.values import record_file_metadata
from knowledge.models import Content, ParsedForm
from knowledge.search.backfill import embed_after
from knowledge.search.keyword_index import index_new_content
from knowledge.table_suppliers import refresh_supplied_tables
from parsing.child_process import Parsed
from parsing.errors import Unreadable


def _parse(content: Content, name: str) -> Parsed | Failure:
    try:
        with local_file(content) as path:
            outcome: Parsed = run_limited(
                "parsing.child_process:parse",
                path,
                name,
                seconds=READ_SECONDS,
                memory_bytes=READ_MEMORY_BYTES,
            )
            return outcome
    except Unreadable as unreadable:
        return Failure(unreadable.code, unreadable.detail)
    except TimeLimit:
        return Failure("time")
    except MemoryLimit:
        return Failure("memory")


def _record(run: Run, read: Job, outcome: Parsed | Failure | None) -> None:
    content = lock_content(read.args["content"])
    if content is None:
        return
    if content.state == Content.State.IMPORTING and isinstance(outcome, Parsed):
        ParsedForm.objects.create(content=content, packed=outcome.packed, folded_text=outcome.folded_text)
        content.state, content.media_type = Content.State.READY, outcome.media_type
        content.pages, content.characters = outcome.pages, outcome.characters
        content.save()
        record_file_metadata(content)
        index_new_content(run, content)
    finish_reading(run, read, content, outcome if isinstance(outcome, Failure) else None)


def _gave_up(run: Run, read: Job, reason: str) -> None:
    _record(run, read, Failure("interrupted", reason))


@job(READ, Queue.CPU, failed=_gave_up)
def read(work: Work) -> None:
    content = Content.objects.filter(pk=work.args["content"], state=Content.State.IMPORTING).first()
    outcome = None
    if content:
        document = content.first_holder()
        release_connection()
        try:
            outcome = _parse(content, document.name if document else "")
        except ChildDied:
            # One crash may be a fault of the machine; a second is blamed on the file.
            if work.job.fault != ChildDied.__name__:
                raise
            outcome = Failure("damaged")
    with work.commit() as run:
        _record(run, work.job, outcome)


def _import_ended(run: Run) -> None:
    embed_after(run)
    refresh_supplied_tables()


# Detached, since stopping an answer must not leave its attachments unread.
run_kinds[IMPORT] = RunKind(CollectionData, ended=_import_ended, detached=True)
