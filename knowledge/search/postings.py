"""Writes the postings of chunks: for each term, the chunks that hold it."""

import struct
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db import connection

from knowledge.search.models import NUMBER_BITS, Chunk
from knowledge.search.terms import count_terms
from tenants.isolation import current_tenant_id

# An entry is a chunk's id, its number of words and the term's count, so that ranking needs no other table.
ENTRY = [("chunk", "<i8"), ("words", "<u2"), ("count", "u1")]
_HEAD = struct.Struct("<qH")
_COUNTS = [f"{count:02x}" for count in range(256)]
# A row's entries must fit into a B-tree's index tuple of 2,700 bytes.
CHUNKS_PER_ROW = 200
# Long strings reach the database several times faster than arrays.
_INSERT = """INSERT INTO search_posting (tenant_id, content_id, first_chunk, term, entries)
SELECT %s, run.first_chunk >> %s, run.first_chunk, given.term, decode(given.entries, 'hex')
FROM unnest(%s::bigint[], string_to_array(%s, '\n'), string_to_array(%s, '\n'))
    run(first_chunk, terms, entries),
    unnest(string_to_array(run.terms, ' '), string_to_array(run.entries, ' ')) given(term, entries)"""


@dataclass(frozen=True)
class Postings:
    """Of one run of chunks."""

    first_chunk: int
    words: int
    terms: str
    entries: str


def postings_of(chunks: Sequence[Chunk], language: str) -> list[Postings]:
    starts = range(0, len(chunks), CHUNKS_PER_ROW)
    return [_postings(chunks[start : start + CHUNKS_PER_ROW], language) for start in starts]


def _postings(chunks: Sequence[Chunk], language: str) -> Postings:
    entries: defaultdict[str, str] = defaultdict(str)
    total = 0
    for chunk in chunks:
        counts, words = count_terms(with_heading(chunk.heading, chunk.text), language)
        total += words
        head = _HEAD.pack(chunk.pk, min(words, 0xFFFF)).hex()
        for term, count in counts.items():
            entries[term] += head + _COUNTS[count if count < 256 else 255]
    terms = sorted(entries)
    return Postings(chunks[0].pk, total, " ".join(terms), " ".join(map(entries.__getitem__, terms)))


def with_heading(heading: str, text: str) -> str:
    """Adds the chunk's heading to its indexed text."""
    title = heading.rpartition(" > ")[2]
    return text if title in text else f"{title}\n{text}"


def write_postings(runs: Sequence[Postings]) -> None:
    if runs := [run for run in runs if run.terms]:
        terms, entries = "\n".join(run.terms for run in runs), "\n".join(run.entries for run in runs)
        firsts = [run.first_chunk for run in runs]
        with connection.cursor() as cursor:
            cursor.execute(_INSERT, [current_tenant_id(), NUMBER_BITS, firsts, terms, entries])
