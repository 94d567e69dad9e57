"""Finds terms in a corpus: in the tenant's segments, and in the term lists that none of them holds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from knowledge.search import merging
from knowledge.search.arrays import Ids, among, as_array, binary_rows, spans
from knowledge.search.corpus import Corpus
from knowledge.search.models import NUMBER_BITS
from knowledge.search.segments import Layout, head_of, lists_in
from knowledge.search.term_tables import Occurrences, TermTable, Wanted

# Term lists are read this many chunks at a time, so that memory stays flat before they are merged.
CHUNKS_PER_QUERY = 4000
_LOOSE = """SELECT first_chunk, chunks FROM search_termlist
WHERE content_id = ANY(%s::bigint[]) AND coalesce(segment_id, 0) <> ALL(%s::bigint[]) ORDER BY 1"""
_LISTS = """SELECT first_chunk, words, textsend(terms), sizes, entries FROM search_termlist
WHERE first_chunk = ANY(%s::bigint[]) ORDER BY 1"""
# One statement, so that a segment which it returns had all its blocks. `OFFSET 0` forces one index scan
# for each range, whatever the planner estimates.
_BLOCKS = """SELECT segment.id, blocks.* FROM search_segment segment, LATERAL (
    SELECT string_agg(textsend(terms), ''), string_agg(sizes, ''), string_agg(entries, '')
    FROM unnest(%s::bigint[], %s::bigint[]) wanted(low, high), LATERAL (
        SELECT * FROM search_segmentblock WHERE segment_id = segment.id AND head BETWEEN low AND high OFFSET 0
    ) block
) blocks WHERE segment.id = ANY(%s::bigint[]) AND state <> 'dropped'"""


@dataclass(frozen=True)
class Found:
    """Places count through the chunks that were looked at, of which the corpus may have only some."""

    chunks: Ids
    words: NDArray[np.uint16]
    inside: NDArray[np.bool_]
    occurrences: dict[Wanted, Occurrences]


def find_terms(wanted: Sequence[Wanted], corpus: Corpus) -> Found:
    layouts = _worth_reading(corpus)
    lists, ids = lists_in(layouts), [layout.segment_id for layout in layouts]
    whole = np.sort(lists["first_chunk"][lists["whole"]] >> NUMBER_BITS)
    # Before the blocks: a list that changes its segment meanwhile drops the old one, which is then noticed.
    loose = binary_rows(_LOOSE, as_array(corpus.contents[~among(corpus.contents, whole)]), ids)
    blocks = _blocks(wanted, ids)
    if len(blocks) < len(layouts):
        left = [layout for layout in layouts if layout.segment_id in blocks]
        return find_terms(wanted, replace(corpus, layouts=left))
    words = [layout.words for layout in layouts]
    parts: dict[Wanted, list[Occurrences]] = {one: [] for one in wanted}

    def look_up(rows: list[Any], own: list[NDArray[np.uint16]], first_place: int) -> None:
        if rows:
            table = TermTable(rows, list(accumulate(map(len, own[:-1]), initial=first_place)))
            for one, found in parts.items():
                found.append(table.find(one))

    look_up([blocks[pk] for pk in ids], words, 0)
    firsts, sizes = [lists["first_chunk"]], [lists["chunks"].astype(np.int64)]
    for rows in _batches(loose):
        own = [np.frombuffer(row[1], "<u2") for row in rows]
        look_up([row[2:] for row in rows], own, sum(map(len, words)))
        firsts.append(np.array([row[0] for row in rows]))
        sizes.append(np.array(list(map(len, own))))
        words.append(np.concatenate(own))
    first, size = np.concatenate(firsts), np.concatenate(sizes)
    return Found(
        chunks=spans(first, size),
        words=np.concatenate([np.empty(0, np.uint16), *words]),
        inside=np.repeat(among(first >> NUMBER_BITS, corpus.contents), size),
        occurrences={one: Occurrences.joined(found) for one, found in parts.items()},
    )


def _worth_reading(corpus: Corpus) -> list[Layout]:
    if corpus.chunks < merging.FEWEST_CHUNKS or not corpus.layouts:
        return []
    inside = among(lists_in(corpus.layouts)["first_chunk"] >> NUMBER_BITS, corpus.contents)
    starts = list(accumulate((len(layout.lists) for layout in corpus.layouts[:-1]), initial=0))
    needed = np.logical_or.reduceat(inside, starts)
    return [layout for layout, used in zip(corpus.layouts, needed, strict=True) if used]


def _blocks(wanted: Sequence[Wanted], segment_ids: list[int]) -> dict[int, list[bytes]]:
    """A segment that has been dropped meanwhile is left out."""
    ranges = sorted({(head_of(text), head_of(text, b"\xff" if prefix else b"\0")) for text, prefix in wanted})
    rows = binary_rows(_BLOCKS, *map(list, zip(*ranges, strict=True)), segment_ids) if segment_ids else []
    return {pk: [column or b"" for column in columns] for pk, *columns in rows}


def _batches(loose: list[tuple[int, int]]) -> Iterator[list[Any]]:
    firsts, sizes = np.array(loose, dtype=np.int64).reshape(-1, 2).T
    for batch in np.split(firsts, np.flatnonzero(np.diff(np.cumsum(sizes) // CHUNKS_PER_QUERY)) + 1):
        if len(batch) and (rows := binary_rows(_LISTS, as_array(batch))):
            yield rows
