"""Finds a row again after the same file was read anew, perhaps with other columns or fewer rows."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from extraction.records import Record

Span = tuple[int, int]


def _span(record: Record, name: str) -> Span | None:
    spans = record.cells[name].spans if name in record.cells else []
    return spans[0] if spans else None


def _evidence(old: Record, new: Record, columns: list[str]) -> tuple[list[bool], list[bool]]:
    """For the shared columns: whether their source spans overlap, and whether their values are equal."""
    places, values = [], []
    for name in columns:
        if name in old.cells and name in new.cells:
            before, now = _span(old, name), _span(new, name)
            if before and now:
                places.append(before[0] < now[1] and now[0] < before[1])
            values.append(old.cells[name].value == new.cells[name].value)
    return places, values


def match_score(old: Record, new: Record, columns: list[str]) -> tuple[int, int, bool] | None:
    """None for a different row. Source spans tell two identical lines apart."""
    places, values = _evidence(old, new, columns)
    same_start = old.start == new.start
    by_value = all(values) if values else same_start
    # One shared span is not enough: all rows under a heading may cite it.
    same = all(places) or (any(places) and same_start) if places else by_value
    return (sum(places), sum(values), same_start) if same else None


class _ColumnIndex:
    """One column's records by span and by value, so that finding many rows does not take quadratic time."""

    def __init__(self, records: Sequence[Record], name: str) -> None:
        spans = [(_span(record, name), index) for index, record in enumerate(records)]
        self.placed = sorted((*span, index) for span, index in spans if span)
        self.without_span = [index for span, index in spans if not span]
        self.longest = max((end - start for start, end, _index in self.placed), default=0)
        self.by_value: dict[str, list[int]] = defaultdict(list)
        for index, record in enumerate(records):
            if name in record.cells:
                self.by_value[repr(record.cells[name].value)].append(index)

    def near(self, span: Span) -> range:
        """The positions in `placed` that may overlap the span."""
        first = bisect_right(self.placed, (span[0] - self.longest,))
        return range(first, bisect_left(self.placed, (span[1],)))


class Anchors:
    """The records of one reading. `columns` are the row's own, without those of the whole document."""

    def __init__(self, records: Sequence[Record], columns: list[str]) -> None:
        self.records, self.columns = records, columns

    @cached_property
    def by_start(self) -> dict[int, list[int]]:
        found = defaultdict(list)
        for index, record in enumerate(self.records):
            found[record.start].append(index)
        return found

    @cached_property
    def _indexes(self) -> dict[str, _ColumnIndex]:
        return {name: _ColumnIndex(self.records, name) for name in self.columns}

    def candidates(self, old: Record) -> list[int]:
        """The indexes of the records most like the old one; several only if nothing tells them apart."""
        return self._best(old, self.by_start.get(old.start, [])) or self._best(old, self._plausible(old))

    def _best(self, old: Record, indexes: Iterable[int]) -> list[int]:
        scores = {at: score for at in indexes if (score := match_score(old, self.records[at], self.columns))}
        best = max(scores.values(), default=None)
        return sorted(index for index, score in scores.items() if score == best)

    def _plausible(self, old: Record) -> set[int]:
        """The records that agree with the old one in its rarest value, or lie at its rarest span."""
        shared = {
            name: index for name, index in self._indexes.items() if name in old.cells and index.by_value
        }
        by_value = (index.by_value.get(repr(old.cells[name].value), []) for name, index in shared.items())
        alike: list[list[int]] = [*by_value] or [[]]
        rarest = min(alike, key=len)
        found = set(rarest)
        near = [(index, index.near(span)) for name, index in shared.items() if (span := _span(old, name))]
        if near := [(index, positions) for index, positions in near if index.placed]:
            index, positions = min(near, key=lambda pair: len(pair[1]) + len(pair[0].without_span))
            found.update(index.without_span, (index.placed[at][2] for at in positions))
        return found

    def in_same_place(self, old: Record, index: int) -> bool:
        new = self.records[index]
        return bool(old.start and old.start == new.start) or any(_evidence(old, new, self.columns)[0])

    def comparable(self, old: Record) -> bool:
        """Whether both readings give spans."""
        return any(_span(old, name) and index.placed for name, index in self._indexes.items())

    def surely_missing(self, old: Record) -> bool:
        """Whether the old row has a source span, and all records have spans elsewhere."""
        spans = {name: span for name in self.columns if (span := _span(old, name))}
        if not spans or (old.start and old.start in self.by_start):
            return False
        for name, span in spans.items():
            index = self._indexes[name]
            if any(index.placed[at][1] > span[0] for at in index.near(span)):
                return False
        doubtful = min((self._indexes[name].without_span for name in spans), key=len)
        return all(_evidence(old, self.records[at], self.columns)[0] for at in doubtful)
