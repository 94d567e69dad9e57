"""Scores of chunks, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from knowledge.search.arrays import Ids, Scores


@dataclass(frozen=True)
class Ranking:
    """Chunk ids in ascending order, and their scores."""

    chunks: Ids
    scores: Scores

    @classmethod
    def of_highest(cls, chunks: Ids, scores: Scores) -> "Ranking":
        """From chunks in any order. One that occurs several times gets its highest score."""
        order = np.argsort(chunks, kind="stable")
        chunks = chunks[order]
        starts = np.flatnonzero(np.diff(chunks, prepend=-1))
        return cls(chunks[starts], np.maximum.reduceat(scores[order], starts))

    def best(self, count: int) -> Ids:
        """Ties go to the earlier chunk."""
        places = np.arange(len(self.scores))
        if 0 < count < len(places):
            places = places[self.scores >= np.partition(self.scores, -count)[-count]]
        return self.chunks[places[np.argsort(-self.scores[places], kind="stable")[:count]]]

    def scores_of(self, chunks: Ids, otherwise: float = 0.0) -> Scores:
        if not len(self.chunks):
            return np.full(len(chunks), otherwise)
        places = np.searchsorted(self.chunks, chunks).clip(max=len(self.chunks) - 1)
        return np.where(self.chunks[places] == chunks, self.scores[places], otherwise)

    def only(self, chunks: Ids) -> "Ranking":
        chunks = np.sort(chunks)
        return Ranking(chunks, self.scores_of(chunks))


NOTHING = Ranking(np.empty(0, dtype=np.int64), np.empty(0))


def in_one(rankings: Sequence[Ranking]) -> tuple[Ids, Scores]:
    chunks = np.concatenate([ranking.chunks for ranking in (NOTHING, *rankings)])
    return chunks, np.concatenate([ranking.scores for ranking in (NOTHING, *rankings)])
