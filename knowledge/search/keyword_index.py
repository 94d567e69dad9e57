"""Makes a content searchable by keywords: a short one at once, a long one in jobs."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from django.db import connection

from jobs.models import Job, Queue, Run
from jobs.runs import add_job
from jobs.work import Work, job
from knowledge.contents import parsed_content
from knowledge.models import Content
from knowledge.search.chunker import cut
from knowledge.search.languages import stemming_language
from knowledge.search.models import NUMBER_BITS, Chunk, IndexedContent, TermList, first_chunk_id
from knowledge.search.postings import postings_of
from parsing.document import ParsedDocument
from tenants.isolation import current_tenant_id

INDEX = "search.index"
VERSION = 1
# Contents up to this size are indexed in the commit that marks them ready, under the import's lock.
AT_ONCE_CHARACTERS = 300_000
CHUNKS_PER_JOB = 1000
# Raw SQL: `bulk_create` takes as long to build its statement as all the rest of indexing.
_INSERT = """INSERT INTO search_chunk (tenant_id, content_id, id, page, start, "end", heading, text)
SELECT %s, (c->>0)::bigint >> %s, (c->>0)::bigint, (c->>1)::int, (c->>2)::int, (c->>3)::int, c->>4, c->>5
FROM jsonb_array_elements(%s::jsonb) c"""


@dataclass(frozen=True)
class ShortIndex:
    """All the rows of a short content, worked out before any lock is taken."""

    entry: IndexedContent
    chunks: list[Chunk]
    lists: list[TermList]

    @classmethod
    def of(cls, content_id: int, form: ParsedDocument) -> "ShortIndex":
        entry, pieces = _cut_up(content_id, form)
        lists, entry.words = postings_of(chunks := list(pieces), entry.language)
        entry.posted = len(chunks)
        return cls(entry, chunks, lists)


def write_indexes(indexes: Sequence[ShortIndex]) -> None:
    """For locked contents."""
    _write_chunks([index.entry for index in indexes], (c for index in indexes for c in index.chunks))
    TermList.objects.bulk_create(one for index in indexes for one in index.lists)


def _cut_up(content_id: int, form: ParsedDocument) -> tuple[IndexedContent, Iterator[Chunk]]:
    first = first_chunk_id(content_id)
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
    entry = IndexedContent(content_id=content_id, version=VERSION, language=language, chunks=len(pieces))
    return entry, chunks


def _write_chunks(entries: Iterable[IndexedContent], chunks: Iterator[Chunk]) -> None:
    IndexedContent.objects.bulk_create(entries)
    with connection.cursor() as cursor:
        while batch := [(c.id, c.page, c.start, c.end, c.heading, c.text) for c in islice(chunks, 1000)]:
            cursor.execute(_INSERT, [current_tenant_id(), NUMBER_BITS, json.dumps(batch, ensure_ascii=False)])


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
            new, pieces = _cut_up(content_id, parsed_content(content))
            with work.commit() as run:
                if lock_for_indexing(content_id) and not stored.exists():
                    _write_chunks([new], pieces)
                add_job(run, INDEX, content=content_id)
        return
    first = first_chunk_id(content_id) + entry.posted
    following = Chunk.objects.filter(content_id=content_id, pk__range=(first, first + CHUNKS_PER_JOB - 1))
    chunks = list(following.order_by("pk"))
    lists, words = postings_of(chunks, entry.language)
    with work.commit() as run:
        if lock_for_indexing(content_id) and stored.filter(posted=entry.posted).exists():
            TermList.objects.bulk_create(lists)
            entry.posted += len(chunks)
            entry.words += words
            entry.save(update_fields=["posted", "words"])
        if chunks and entry.posted < entry.chunks:
            add_job(run, INDEX, content=content_id)
