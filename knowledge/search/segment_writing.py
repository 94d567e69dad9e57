"""Arranges term lists as the blocks of a segment, and stores them."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import count, groupby

import numpy as np
from django.db import connection

from knowledge.search.arrays import binary_rows, spans
from knowledge.search.models import Segment
from knowledge.search.postings import ENTRY
from knowledge.search.segments import LIST, head_of

_LISTS = """SELECT first_chunk, list.chunks = whole.chunks, list.words, textsend(terms), sizes, entries
FROM search_termlist list JOIN search_indexedcontent whole USING (content_id)
WHERE first_chunk = ANY(%s::bigint[]) ORDER BY 1"""
_INSERT = """INSERT INTO search_segmentblock (tenant_id, segment_id, head, terms, sizes, entries)
SELECT %s, %s, * FROM unnest(%b::bigint[], %b::text[], %b::bytea[], %b::bytea[])"""


@dataclass(frozen=True)
class NewSegment:
    lists: bytes
    words: bytes
    # The head, terms, sizes and entries of each.
    blocks: list[tuple[int, str, bytes, bytes]]

    def store(self, state: str) -> Segment:
        segment = Segment.objects.create(state=state, lists=self.lists, words=self.words)
        if self.blocks:
            columns = map(list, zip(*self.blocks, strict=True))
            with connection.binary_cursor() as cursor:  # type: ignore[attr-defined]
                cursor.execute(_INSERT, [segment.tenant_id, segment.pk, *columns])
        return segment


def merged(first_chunks: list[int]) -> NewSegment | None:
    """None if one of these lists has been deleted."""
    rows = binary_rows(_LISTS, first_chunks)
    if len(rows) < len(first_chunks):
        return None
    firsts, whole, words, terms, sizes, entries = zip(*rows, strict=True)
    lists = np.empty(len(rows), LIST)
    lists["first_chunk"], lists["whole"] = firsts, whole
    lists["chunks"] = [len(own) // 2 for own in words]
    lists["words"] = [np.frombuffer(own, "<u2").sum() for own in words]
    placed = np.frombuffer(bytearray().join(entries), ENTRY)
    first_places = (np.cumsum(lists["chunks"]) - lists["chunks"]).astype(np.uint16)
    placed["place"] += np.repeat(first_places, [len(own) // placed.itemsize for own in entries])
    size = np.frombuffer(b"".join(sizes), "<u2").astype(np.int64)

    numbers: defaultdict[bytes, int] = defaultdict(count().__next__)
    given = np.concatenate([np.fromiter(map(numbers.__getitem__, own.split()), np.int64) for own in terms])
    ordered = sorted(numbers)
    ranks = np.argsort([numbers[term] for term in ordered])[given]
    # With its position in it, each key is distinct, and the quick unstable sort will do.
    order = np.argsort(ranks << 32 | np.arange(len(ranks)))
    packed = placed.view("V3")[spans((np.cumsum(size) - size)[order], size[order])].tobytes()
    totals = np.bincount(ranks, size).astype("<u2")
    offsets = [0, *np.cumsum(totals.astype(np.int64) * placed.itemsize).tolist()]

    blocks, end = [], 0
    for head, group in groupby(ordered, head_of):
        start, end = end, end + len(own := list(group))
        text = b" ".join([*own, b""]).decode()
        blocks.append((head, text, totals[start:end].tobytes(), packed[offsets[start] : offsets[end]]))
    return NewSegment(lists.tobytes(), b"".join(words), blocks)
