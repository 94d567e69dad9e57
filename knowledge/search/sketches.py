"""Binary-quantised vectors (one bit per dimension), used to pick candidates for exact comparison."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from knowledge.search.arrays import Ids, among, spans
from knowledge.search.models import NUMBER_BITS
from knowledge.search.scores import Ranking
from providers.embeddings.types import Vectors

# Windows at a time, so that the intermediate arrays stay in the processor's cache.
_BLOCK = 1 << 15
_SAMPLE = 17
_BITS_OF_BYTE = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(np.float32) * 2 - 1


def _record(dimensions: int) -> np.dtype[Any]:
    return np.dtype([("chunk", "<i8"), ("bits", "<u8", (math.ceil(dimensions / 64),))])


def _bits(vectors: Vectors) -> NDArray[np.uint64]:
    signs = np.pad(vectors > 0, ((0, 0), (0, -vectors.shape[1] % 64)))
    return np.packbits(signs, axis=1).view("<u8")


def pack(chunks: Iterable[int], vectors: Vectors) -> bytes:
    """For each window, its chunk's id and the signs of its vector, padded to a multiple of 64."""
    records = np.empty(len(vectors), dtype=_record(vectors.shape[1]))
    records["chunk"], records["bits"] = list(chunks), _bits(vectors)
    return records.tobytes()


@dataclass(frozen=True)
class Sketches:
    """Windows in the order of their chunks."""

    chunks: Ids
    # A row for each 64 dimensions, a column for each window.
    bits: NDArray[np.uint64]
    # The distinct contents, and the number of windows of each.
    contents: Ids
    sizes: Ids

    @classmethod
    def _sorted(cls, chunks: Ids, bits: NDArray[np.uint64]) -> "Sketches":
        order = np.argsort(chunks, kind="stable")
        chunks = chunks[order]
        starts = np.flatnonzero(np.diff(chunks >> NUMBER_BITS, prepend=-1))
        sizes = np.diff(starts, append=len(chunks))
        return cls(chunks, bits.take(order, axis=1), chunks[starts] >> NUMBER_BITS, sizes)

    @classmethod
    def unpack(cls, packed: Iterable[bytes], dimensions: int) -> "Sketches":
        records = np.frombuffer(b"".join(packed), dtype=_record(dimensions))
        return cls._sorted(records["chunk"], records["bits"].T)

    def joined(self, other: "Sketches") -> "Sketches":
        return self._sorted(np.concatenate([self.chunks, other.chunks]), np.hstack([self.bits, other.bits]))

    def estimate(self, vector: Vectors, contents: Ids, count: int, also: Ids) -> Ranking:
        """Rough cosines for the chunks of the contents' `count` nearest windows, and for those in `also`."""
        wanted = among(self.contents, contents)
        first = np.searchsorted(self.chunks, also)
        sizes = np.searchsorted(self.chunks, also, "right") - first
        theirs = spans(first, sizes)
        theirs = theirs[among(self.chunks[theirs] >> NUMBER_BITS, contents)]
        places = np.concatenate([self._nearest(vector, wanted, count), theirs])
        # The query keeps its precision here, which halves the error of comparing bits with bits.
        by_byte = np.pad(vector, (0, -len(vector) % 64)).reshape(-1, 8) @ _BITS_OF_BYTE.T
        as_bytes = np.ascontiguousarray(self.bits[:, places].T).view(np.uint8)
        products = np.zeros(len(places))
        for table, column in zip(by_byte, as_bytes.T, strict=True):
            products += table.take(column)
        return Ranking.of_highest(self.chunks[places], products * math.sqrt(math.pi / 2 / len(vector)))

    def _nearest(self, vector: Vectors, wanted: NDArray[np.bool_], count: int) -> Ids:
        inside = np.repeat(wanted, self.sizes)
        windows = int(self.sizes[wanted].sum())
        if windows <= count:
            return np.flatnonzero(inside)
        if windows < len(inside) // 4:
            places = np.flatnonzero(inside)
            return places[_smallest(_distances(self.bits.take(places, axis=1), vector), count)]
        distances = _distances(self.bits, vector)
        if windows < len(inside):
            distances[~inside] = len(vector) + 1
        return _smallest(distances, count)


def _distances(bits: NDArray[np.uint64], vector: Vectors) -> NDArray[np.uint16]:
    asked = _bits(vector[None])[0]
    distances = np.zeros(bits.shape[1], dtype=np.uint16)
    for start in range(0, len(distances), _BLOCK):
        for row, word in zip(bits, asked, strict=True):
            distances[start : start + _BLOCK] += np.bitwise_count(row[start : start + _BLOCK] ^ word)
    return distances


def _smallest(distances: NDArray[np.uint16], count: int) -> Ids:
    """The indexes of the smallest values. Estimates the cut-off from a sample, and counts all values only if
    that fails."""
    for step in (_SAMPLE, 1):
        expected = np.cumsum(np.bincount(distances[::step])) * step
        places = np.flatnonzero(distances <= int(np.searchsorted(expected, count * 1.25)))
        if len(places) >= count:
            break
    return places[np.argsort(distances[places], kind="stable")[:count]]
