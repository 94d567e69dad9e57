"""Pairs requested columns with printed headers by their meaning, where an embedding model is at hand."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import permutations

from extraction.plan import Column
from extraction.rules.layouts import PrintedColumn
from providers.embeddings.types import Embedder

# Called on first need, as loading the model takes longer than reading most documents.
GetEmbedder = Callable[[], Embedder | None]
Fits = Callable[[Column, PrintedColumn], bool]

# With the default model, synonyms and translations lie above this, and unrelated short words reach 0.6.
_ALIKE, _LEAD = 0.65, 0.1
_IN_ORDER = 0.05
_MOST_REORDERED = 6


class Meanings:
    def __init__(self, get_embedder: GetEmbedder | None) -> None:
        self._get_embedder = get_embedder
        self._known: dict[tuple[tuple[str, ...], tuple[str, ...]], list[list[float]]] = {}

    @cached_property
    def _embedder(self) -> Embedder | None:
        return self._get_embedder() if self._get_embedder else None

    def _nearness(self, columns: Sequence[Column], printed: Sequence[PrintedColumn]) -> list[list[float]]:
        """For each column and header: by its name or its description, whichever is nearer."""
        if not columns or not printed or self._embedder is None:
            return [[0.0] * len(printed) for _ in columns]
        names = [column.name.replace("_", " ") for column in columns]
        asked = (*names, *(one.description or name for one, name in zip(columns, names, strict=True)))
        key = (asked, tuple(one.header for one in printed))
        if key not in self._known:
            scores = self._embedder.embed(asked, query=True) @ self._embedder.embed(key[1]).T
            self._known[key] = scores.reshape(2, len(columns), -1).max(axis=0).tolist()
        return self._known[key]

    def clear_pairs(
        self, columns: Sequence[Column], printed: Sequence[PrintedColumn], fits: Fits
    ) -> dict[int, PrintedColumn]:
        """By the column's index: the headers that are near it, where neither of the two has a close rival."""
        scores = [
            [score * fits(column, one) for one, score in zip(printed, row, strict=True)]
            for column, row in zip(columns, self._nearness(columns, printed), strict=True)
        ]
        return {
            at: printed[index]
            for at, row in enumerate(scores)
            for index, score in enumerate(row)
            if score >= _ALIKE
            and sum(rival > score - _LEAD for rival in (*row, *(other[index] for other in scores))) == 2
        }

    def best_order(
        self, columns: Sequence[Column], printed: Sequence[PrintedColumn], fits: Fits
    ) -> list[PrintedColumn]:
        """For as many headers as columns. Without a model, only the printed order is tried."""
        scores, count = self._nearness(columns, printed), len(columns)
        may_reorder = count <= _MOST_REORDERED and any(map(any, scores))
        fitting = [[fits(column, one) for one in printed] for column in columns]
        orders = permutations(range(count)) if may_reorder else [tuple(range(count))]
        best = max(
            (order for order in orders if all(fitting[at][index] for at, index in enumerate(order))),
            key=lambda order: sum(scores[at][i] + _IN_ORDER * (at == i) for at, i in enumerate(order)),
            default=(),
        )
        return [printed[index] for index in best]
