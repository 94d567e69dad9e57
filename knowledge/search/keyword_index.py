"""Makes a content searchable by keywords: a short one at once, a long one in jobs."""

import json
from collections.abc import Iterator
from itertools import islice

from django.db import connection

from jobs.models import Job, Queue, Run
from jobs.runs import add_job
from jobs.work import Work, job
from knowledge.contents import parsed_content
from knowledge.models import Content
from knowledge.search.chunker import cut
from knowledge.search.coverage import collections_holding
from knowledge.search.languages import stemming_language
from knowledge.search.models import NUMBER_BITS, Chunk, IndexedContent, first_chunk_id
from knowledge.search.postings import Postings, postings_of, write_postings

INDEX = "search.index"
VERSION = 1
# Contents up to this size are indexed in the commit that marks them ready, under the import's lock.
AT_ONCE_CHARACTERS = 300_000
CHUNKS_PER_JOB = 1000
# Raw SQL: `bulk_create` takes as long to build its statement as all the rest of indexing.
_INSERT = """INSERT INTO search_chunk (tenant_id, content_id, id, page, start, "end", heading, text)
SELECT %s, %s, (c->>0)::bigint, (c->>1)::int, (c->>2)::int, (c->>3)::int, c->>4, c->>5
FROM jsonb_array_elements(%s::jsonb) c"""


def index_new_content(run: Run, content: Content) -> None:
    if not collections_holding(content.pk):
        return
    if content.characters > AT_ONCE_CHARACTERS:
        add_job(run, INDEX, content=content.pk)
    else:
        entry, pieces = _cut_up(content)
        _write_chunks(entry, iter(chunks := list(pieces)))
        _post(entry, len(chunks), postings_of(chunks, entry.language))


def _cut_up(content: Content) -> tuple[IndexedContent, Iterator[Chunk]]:
    form, first = parsed_content(content), first_chunk_id(content.pk)
    pieces = cut(form)[: 1 << NUMBER_BITS]
    chunks = (
        Chunk(
            id=first + number,
            page=piece.page,
            start=piece.start,
            end=piece.end,
            heading=piece.heading,
            text=piece.text_in(form.text),
        )
        for number, piece in enumerate(pieces)
    )
    language = stemming_language(form.text[:20_000].split())
    entry = IndexedContent(content_id=content.pk, version=VERSION, language=language, chunks=len(pieces))
    return entry, chunks


def _write_chunks(entry: IndexedContent, chunks: Iterator[Chunk]) -> None:
    entry.save(force_insert=True)
    with connection.cursor() as cursor:
        while batch := [(c.id, c.page, c.start, c.end, c.heading, c.text) for c in islice(chunks, 1000)]:
            cursor.execute(_INSERT, [entry.tenant_id, entry.pk, json.dumps(batch, ensure_ascii=False)])


def _post(entry: IndexedContent, chunks: int, runs: list[Postings]) -> None:
    write_postings(entry.pk, runs)
    entry.posted += chunks
    entry.words += sum(run.words for run in runs)
    entry.save(update_fields=["posted", "words"])


def lock_for_indexing(content_id: int) -> bool:
    """Keeps the content from being deleted or indexed by another until the commit. False if it is gone."""
    return Content.objects.select_for_update(no_key=True).filter(pk=content_id).exists()


def _left_for_later(run: Run, failed: Job, reason: str) -> None:
    """Lets the import continue. A later search reports the document as not indexed, and triggers a retry."""


@job(INDEX, Queue.CPU, failed=_left_for_later)
def index(work: Work) -> None:
    """One step: all the chunks of a content, or the postings of the next of them."""
    content_id = work.args["content"]
    stored = IndexedContent.objects.filter(pk=content_id)
    if (entry := stored.first()) is None:
        if content := Content.objects.filter(pk=content_id, state=Content.State.READY).first():
            cut_up = _cut_up(content)
            with work.commit() as run:
                if lock_for_indexing(content_id) and not stored.exists():
                    _write_chunks(*cut_up)
                add_job(run, INDEX, content=content_id)
        return
    first = first_chunk_id(content_id) + entry.posted
    following = Chunk.objects.filter(content_id=content_id, pk__range=(first, first + CHUNKS_PER_JOB - 1))
    chunks = list(following.order_by("pk"))
    runs = postings_of(chunks, entry.language)
    with work.commit() as run:
        if lock_for_indexing(content_id) and stored.filter(posted=entry.posted).exists():
            _post(entry, len(chunks), runs)
        if chunks and entry.posted < entry.chunks:
            add_job(run, INDEX, content=content_id)
