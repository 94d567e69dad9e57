"""Arrays of ids and scores, and how they get to and from the database."""

from typing import Any

import numpy as np
from django.db import connection
from numpy.typing import NDArray

Ids = NDArray[np.int64]
Scores = NDArray[np.float64]


def among(values: Ids, members: Ids) -> NDArray[np.bool_]:
    """Which of the values are in the sorted members."""
    if not len(members) or not len(values):
        return np.zeros(len(values), dtype=bool)
    if members[-1] - members[0] < 20_000_000:
        return np.isin(values, members, kind="table")
    found: NDArray[np.bool_] = members[np.searchsorted(members, values).clip(max=len(members) - 1)] == values
    return found


def distinct(ids: Ids) -> Ids:
    """In ascending order. Many times as fast as `np.unique`, which hashes."""
    ids = np.sort(ids)
    return ids[np.diff(ids, prepend=-1) != 0]


def spans(starts: Ids, sizes: Ids) -> Ids:
    """The ranges with these starts and sizes, one after another."""
    return np.repeat(starts - np.cumsum(sizes) + sizes, sizes) + np.arange(sizes.sum())


def as_array(ids: Ids) -> str:
    """For a parameter that is cast to `bigint[]`."""
    return "{" + ",".join(map(str, ids.tolist())) + "}"


def binary_rows(query: str, *params: Any) -> list[Any]:
    with connection.binary_cursor() as cursor:  # type: ignore[attr-defined]
        cursor.execute(query, params)
        return list(cursor.fetchall())
