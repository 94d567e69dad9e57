"""The contents that one search covers. Ranking statistics are computed from these alone."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from knowledge.search.selection import SearchableDocuments

Ids = NDArray[np.int64]
Scores = NDArray[np.float64]
_ROW = [("content", ">i8"), ("chunks", ">i4"), ("posted", ">i4"), ("words", ">i4")]
# Ids come as one packed value: converting tens of thousands of rows is slower than the query.
_SELECT = """SELECT d.collection_id,
    string_agg(int8send(i.content_id) || int4send(i.chunks) || int4send(i.posted) || int4send(i.words), ''),
    array_agg(d.content_id) FILTER (WHERE i.content_id IS NULL)
FROM selected d LEFT JOIN search_indexedcontent i ON i.content_id = d.content_id GROUP BY 1"""


@dataclass(frozen=True)
class Corpus:
    # Sorted ids of the contents that have chunks: all of them, and those of each collection.
    contents: Ids
    by_collection: dict[int, Ids]
    chunks: int
    words: int
    # The contents, by collection, that are not or not wholly indexed. Some may not have been read either.
    unindexed: dict[int, list[int]]


def among(values: Ids, members: Ids) -> NDArray[np.bool_]:
    """Which of the values are in the sorted members."""
    if not len(members) or not len(values):
        return np.zeros(len(values), dtype=bool)
    if members[-1] - members[0] < 20_000_000:
        return np.isin(values, members, kind="table")
    found: NDArray[np.bool_] = members[np.searchsorted(members, values).clip(max=len(members) - 1)] == values
    return found


def as_array(ids: Ids) -> str:
    """For a parameter that is cast to `bigint[]`."""
    return "{" + ",".join(map(str, ids.tolist())) + "}"


def corpus_of(selection: SearchableDocuments) -> Corpus:
    by_collection, unindexed = {}, {}
    tables = [np.empty(0, dtype=_ROW)]
    for collection_id, packed, missing in selection.rows(_SELECT):
        rows = np.frombuffer(packed or b"", dtype=_ROW)
        if behind := [*(missing or []), *rows["content"][rows["posted"] < rows["chunks"]].tolist()]:
            unindexed[collection_id] = behind
        if len(rows := rows[rows["chunks"] > 0]):
            by_collection[collection_id] = np.sort(rows["content"].astype(np.int64))
            tables.append(rows)
    rows = np.concatenate(tables)
    contents, first = np.unique(rows["content"].astype(np.int64), return_index=True)
    chunks, words = (int(rows[name][first].sum(dtype=np.int64)) for name in ("posted", "words"))
    return Corpus(contents, by_collection, chunks, words, unindexed)
