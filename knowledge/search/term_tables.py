"""Rows of postings as arrays, in which terms are looked up."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from knowledge.search.arrays import Ids, spans
from knowledge.search.postings import ENTRY
from knowledge.search.terms import REST

# No prefix that a query asks for is shorter, so these bytes of all terms are compared first.
HEAD_BYTES = 4
_MASKS = np.array([0, 0xFF, 0xFFFF, 0xFFFFFF, -1], dtype=np.int32)


class Wanted(NamedTuple):
    """A term, or the terms that are compounds beginning with it."""

    text: bytes
    prefix: bool = False


class Occurrences(NamedTuple):
    places: Ids
    counts: NDArray[np.uint8]

    @classmethod
    def joined(cls, parts: Sequence["Occurrences"]) -> "Occurrences":
        parts = [cls(np.empty(0, np.int64), np.empty(0, np.uint8)), *parts]
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class TermTable:
    def __init__(self, rows: Sequence[Sequence[bytes]], first_places: Sequence[int]) -> None:
        """Each row has `terms`, `sizes` and `entries`, and counts its chunks from its first place."""
        terms, sizes, entries = zip(*rows, strict=True)
        text = b"".join([*terms, bytes(HEAD_BYTES)])
        self._text = np.frombuffer(text, np.uint8)
        ends = np.flatnonzero(self._text == ord(" "))
        self._lengths = np.diff(ends, prepend=-1) - 1
        self._starts = ends - self._lengths
        at_each_byte: NDArray[Any] = np.ndarray(len(text) - HEAD_BYTES + 1, "<i4", text, strides=(1,))
        self._heads = at_each_byte[self._starts] & _MASKS.take(self._lengths, mode="clip")
        self._sizes = np.frombuffer(b"".join(sizes), "<u2").astype(np.int64)
        self._ends = np.cumsum(self._sizes)
        self._entries = np.frombuffer(b"".join(entries), ENTRY)
        self._first_places = np.repeat(first_places, [len(own) // 2 for own in sizes])

    def find(self, wanted: Wanted) -> Occurrences:
        text = wanted.text
        terms = np.flatnonzero(
            self._heads == int.from_bytes(text[:HEAD_BYTES].ljust(HEAD_BYTES, b"\0"), "little", signed=True)
        )
        lengths = self._lengths[terms]
        terms = terms[lengths >= len(text) + REST if wanted.prefix else lengths == len(text)]
        for offset in range(HEAD_BYTES, len(text)):
            if len(terms):
                terms = terms[self._text[self._starts[terms] + offset] == text[offset]]
        sizes = self._sizes[terms]
        found = spans(self._ends[terms] - sizes, sizes)
        places = np.repeat(self._first_places[terms], sizes) + self._entries["place"][found]
        return Occurrences(places, self._entries["count"][found])
