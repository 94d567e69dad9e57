"""Builds the postings of chunks: for each term, the chunks that hold it.

In a row, `terms` has each term followed by a space, and `sizes` the number of each term's entries. An entry
is a chunk's place in its term list or segment, and the term's count there. `words` has the length of each
chunk. Sizes, places and lengths take two bytes, little-endian, and a count one.
"""

import struct
from collections import defaultdict
from collections.abc import Sequence

from knowledge.search.models import NUMBER_BITS, Chunk, TermList
from knowledge.search.terms import count_terms

ENTRY = [("place", "<u2"), ("count", "u1")]
CHUNKS_PER_LIST = 1000
_ENTRY = struct.Struct("<HB")


def postings_of(chunks: Sequence[Chunk], language: str) -> tuple[list[TermList], int]:
    """The term lists of consecutive chunks, and the number of their words."""
    starts = range(0, len(chunks), CHUNKS_PER_LIST)
    made = [_term_list(chunks[start : start + CHUNKS_PER_LIST], language) for start in starts]
    return [one for one, _ in made], sum(words for _, words in made)


def _term_list(chunks: Sequence[Chunk], language: str) -> tuple[TermList, int]:
    entries: defaultdict[str, bytes] = defaultdict(bytes)
    lengths, pack = [], _ENTRY.pack
    for place, chunk in enumerate(chunks):
        counts, words = count_terms(with_heading(chunk.heading, chunk.text), language)
        lengths.append(min(words, 0xFFFF))
        once = pack(place, 1)
        for term, count in counts.items():
            entries[term] += once if count == 1 else pack(place, min(count, 0xFF))
    return TermList(
        first_chunk=chunks[0].pk,
        content_id=chunks[0].pk >> NUMBER_BITS,
        chunks=len(chunks),
        words=_numbers(lengths),
        terms=" ".join([*entries, ""]),
        sizes=_numbers([size // _ENTRY.size for size in map(len, entries.values())]),
        entries=b"".join(entries.values()),
    ), sum(lengths)


def _numbers(values: list[int]) -> bytes:
    return struct.pack(f"<{len(values)}H", *values)


def with_heading(heading: str, text: str) -> str:
    """Adds the chunk's heading to its indexed text."""
    title = heading.rpartition(" > ")[2]
    return text if title in text else f"{title}\n{text}"
