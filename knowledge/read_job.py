"""The job that parses and indexes files of an import, and what follows when an import ends."""

import json
from collections.abc import Mapping

from django.db import connection

from host.limited import ChildDied, MemoryLimit, TimeLimit, run_limited
from jobs.models import Job, Queue, Run
from jobs.registry import RunKind, run_kinds
from jobs.runs import add_jobs
from jobs.slots import release_connection
from jobs.work import Work, job
from knowledge.contents import holders_of, local_file, lock_contents
from knowledge.imports import (
    IMPORT,
    READ,
    READ_MEMORY_BYTES,
    READ_SECONDS,
    CollectionData,
    Failure,
    files_of,
    finish_reading,
    job_for,
)
from knowledge.metadata.values import record_file_metadata
from knowledge.models import Content, ParsedForm
from knowledge.search.backfill import after_indexing
from knowledge.search.coverage import searched_contents
from knowledge.search.keyword_index import AT_ONCE_CHARACTERS, INDEX, ShortIndex, write_indexes
from knowledge.table_suppliers import refresh_supplied_tables
from parsing.child_process import Parsed
from parsing.errors import Unreadable
from parsing.serialization import unpack

# `bulk_update` takes longer to build its statement than the files take to read.
_MARK_READY = """
UPDATE knowledge_content content
SET state = 'ready', media_type = new->>1, pages = (new->>2)::int, characters = (new->>3)::int
FROM jsonb_array_elements(%s::jsonb) new WHERE content.id = (new->>0)::bigint AND content.id = ANY(%s)
"""
# None for a content that needs no reading any more.
Outcomes = Mapping[int, Parsed | Failure | None]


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


def _store(run: Run, parsed: Mapping[int, Parsed], indexes: Mapping[int, ShortIndex]) -> None:
    ParsedForm.objects.bulk_create(
        ParsedForm(content_id=pk, packed=one.packed, folded_text=one.folded_text)
        for pk, one in parsed.items()
    )
    facts = [(pk, one.media_type, one.pages, one.characters) for pk, one in parsed.items()]
    with connection.cursor() as cursor:
        cursor.execute(_MARK_READY, [json.dumps(facts), list(parsed)])
    record_file_metadata({pk: one.metadata for pk, one in parsed.items()})
    write_indexes([indexes[pk] for pk in parsed if pk in indexes])
    if others := [pk for pk in parsed if pk not in indexes]:
        add_jobs(run, INDEX, ({"content": pk} for pk in sorted(searched_contents(others))))


def _record(run: Run, read: Job, outcomes: Outcomes, indexes: Mapping[int, ShortIndex]) -> None:
    contents, parsed = lock_contents(list(outcomes)), {}
    for pk, content in contents.items():
        if content.state == Content.State.IMPORTING and isinstance(outcome := outcomes[pk], Parsed):
            content.state, parsed[pk] = Content.State.READY, outcome
    if parsed:
        _store(run, parsed, indexes)
    failures = {pk: outcome for pk, outcome in outcomes.items() if isinstance(outcome, Failure)}
    finish_reading(run, read, list(contents.values()), failures)


def _gave_up(run: Run, read: Job, reason: str) -> None:
    _record(run, read, dict.fromkeys(files_of(read), Failure("interrupted", reason)), {})


def _names(content_ids: list[int]) -> dict[int, str]:
    """That of a document which uses the content or, failing that, awaits it."""
    holders = list(holders_of(content_ids).reverse().only("path", "content", "incoming"))
    awaited = {document.incoming_id or 0: document.name for document in holders}
    return awaited | {document.content_id: document.name for document in holders}


@job(READ, Queue.CPU, failed=_gave_up)
def read(work: Work) -> None:
    files = files_of(work.job)
    contents = Content.objects.filter(state=Content.State.IMPORTING).in_bulk(files)
    names, searched = _names(list(files)), searched_contents(list(files))
    release_connection()
    outcomes: dict[int, Parsed | Failure | None] = {}
    indexes: dict[int, ShortIndex] = {}

    def read_one(pk: int) -> None:
        try:
            outcome = _parse(contents[pk], names.get(pk, "")) if pk in contents else None
        except ChildDied:
            # One crash may be a fault of the machine; a second is blamed on the file.
            if work.job.fault != ChildDied.__name__:
                raise
            outcome = Failure("damaged")
        if isinstance(outcome, Parsed) and pk in searched and outcome.characters <= AT_ONCE_CHARACTERS:
            indexes[pk] = ShortIndex.of(pk, unpack(outcome.packed, words=False))
        outcomes[pk] = outcome

    left = work.through(list(files), read_one)
    with work.commit() as run:
        _record(run, work.job, outcomes, indexes)
        add_jobs(run, READ, (job_for({pk: files[pk] for pk in batch}) for batch in left))


def _import_ended(run: Run) -> None:
    after_indexing(run)
    refresh_supplied_tables()


# Detached, since stopping an answer must not leave its attachments unread.
run_kinds[IMPORT] = RunKind(CollectionData, ended=_import_ended, detached=True)
