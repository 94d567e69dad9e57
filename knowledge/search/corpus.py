"""The contents that one search covers. Ranking statistics are computed from these alone."""

from dataclasses import dataclass

import numpy as np

from knowledge.search.arrays import Ids, among, as_array, binary_rows, distinct
from knowledge.search.models import NUMBER_BITS
from knowledge.search.segments import Layout, current_layouts, lists_in
from knowledge.search.selection import SearchableDocuments

# Ids come as one packed value: converting tens of thousands of rows is slower than the query.
_CONTENTS = "SELECT collection_id, string_agg(int8send(content_id), '') FROM selected GROUP BY 1"
_ROW = [("content", ">i8"), ("chunks", ">i4"), ("posted", ">i4"), ("words", ">i4")]
_INDEXED = """SELECT
    string_agg(int8send(content_id) || int4send(chunks) || int4send(posted) || int4send(words), '')
FROM search_indexedcontent WHERE content_id = ANY(%s::bigint[])"""


@dataclass(frozen=True)
class Corpus:
    # Sorted ids of the contents that have chunks: all of them, and those of each collection.
    contents: Ids
    by_collection: dict[int, Ids]
    chunks: int
    words: int
    # The contents, by collection, that are not or not wholly indexed. Some may not have been read either.
    unindexed: dict[int, list[int]]
    # The tenant's segments, and how many of the chunks are in none of them.
    layouts: list[Layout]
    loose_chunks: int


def corpus_of(selection: SearchableDocuments) -> Corpus:
    selected = {
        collection_id: distinct(np.frombuffer(packed, ">i8").astype(np.int64))
        for collection_id, packed in selection.rows(_CONTENTS)
    }
    everything = distinct(np.concatenate([np.empty(0, np.int64), *selected.values()]))
    # The segments know most contents, which saves a join.
    lists = lists_in(layouts := current_layouts())
    owners = lists["first_chunk"] >> NUMBER_BITS
    inside = among(owners, everything)
    whole = inside & lists["whole"]
    known = np.sort(owners[whole])
    [(packed,)] = binary_rows(_INDEXED, as_array(everything[~among(everything, known)]))
    rows = np.frombuffer(packed or b"", _ROW)
    contents = np.sort(np.concatenate([known, rows["content"][rows["chunks"] > 0]]))
    indexed = np.sort(np.concatenate([known, rows["content"][rows["posted"] == rows["chunks"]]]))
    chunks = int(lists["chunks"][whole].sum() + rows["posted"].sum())
    return Corpus(
        contents=contents,
        by_collection={pk: own for pk, ids in selected.items() if len(own := ids[among(ids, contents)])},
        chunks=chunks,
        words=int(lists["words"][whole].sum() + rows["words"].sum()),
        unindexed={pk: rest for pk, ids in selected.items() if (rest := ids[~among(ids, indexed)].tolist())},
        layouts=layouts,
        loose_chunks=chunks - int(lists["chunks"][inside].sum()),
    )
