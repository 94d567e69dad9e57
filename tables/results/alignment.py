"""Pairs the rows of two versions of a document by their values and order. A doubtful row gets no partner."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise

# A row's values, or their hashes. An empty cell is "".
Values = tuple[str, ...]
Stretch = tuple[list[int], list[int]]


def align(
    old: Sequence[Values], new: Sequence[Values], types: Sequence[str], *, same_document: bool = False
) -> dict[int, int]:
    """The new index for each old one that has a partner. `types` are those of the columns.

    `same_document` says that both print the same number. Else a row that differs in its date may be next
    month's, in another file of the same name.
    """
    return _Alignment(old, new, types, same_document).run()


def _rising(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The longest run of the sorted pairs that keeps its order. The others are rows that have moved."""
    ends: list[int] = []
    lengths = []
    for _old, new in pairs:
        length = bisect_left(ends, new)
        ends[length : length + 1] = [new]
        lengths.append(length)
    run: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(ends) - len(run) - 1:
            run.append(pair)
    return run[::-1]


class _Alignment:
    def __init__(
        self, old: Sequence[Values], new: Sequence[Values], types: Sequence[str], same_document: bool
    ) -> None:
        self.old, self.new, self.types, self.same_document = old, new, types, same_document
        self.naming = [at for at, kind in enumerate(types) if kind in ("text", "date")]
        self.pairs: dict[int, int] = {}
        self.taken: set[int] = set()

    def run(self) -> dict[int, int]:
        """Rows that are unique on both sides split the rest into stretches, in which more are unique."""
        whole = list(range(len(self.old))), list(range(len(self.new)))
        stretches, rest = [whole], []
        while stretches:
            stretch = stretches.pop()
            found = self._pair_unique(stretch, tuple) + self._pair_unique(stretch, self._name)
            if found:
                stretches += self._between(stretch, _rising(sorted(found)))
            elif not self._pair_in_order(stretch):
                rest.append(stretch)
        for stretch in rest:
            self._pair_twins(stretch)
        # Identical rows that have moved.
        for olds, news in self._groups(whole, tuple):
            if len(olds) == len(news):
                self._pair(*self._free((olds, news)))
        for stretch in rest:
            self._pair_renamed(self._free(stretch))
        return self.pairs

    def _name(self, values: Values) -> Values:
        """What a row is about: all but its figures."""
        return tuple(values[at] for at in self.naming)

    def _free(self, stretch: Stretch) -> Stretch:
        olds, news = stretch
        return [at for at in olds if at not in self.pairs], [at for at in news if at not in self.taken]

    def _pair(self, olds: list[int], news: list[int]) -> None:
        self.pairs.update(zip(olds, news, strict=False))
        self.taken.update(news[: len(olds)])

    def _groups(self, stretch: Stretch, key: Callable[[Values], Values]) -> list[Stretch]:
        groups: dict[Values, Stretch] = defaultdict(lambda: ([], []))
        for side, rows in enumerate((self.old, self.new)):
            for index in stretch[side]:
                if any(value := key(rows[index])):
                    groups[value][side].append(index)
        return list(groups.values())

    def _pair_unique(self, stretch: Stretch, key: Callable[[Values], Values]) -> list[tuple[int, int]]:
        found = []
        for olds, news in self._groups(stretch, key):
            if len(olds) == len(news) == 1 and self._free((olds, news)) == (olds, news):
                self._pair(olds, news)
                found.append((olds[0], news[0]))
        return found

    def _between(self, stretch: Stretch, fixed: list[tuple[int, int]]) -> Iterator[Stretch]:
        olds, news = self._free(stretch)
        for before, after in pairwise([(-1, -1), *fixed, (len(self.old), len(self.new))]):
            old = olds[bisect_left(olds, before[0]) : bisect_left(olds, after[0])]
            new = news[bisect_left(news, before[1]) : bisect_left(news, after[1])]
            if old and new:
                yield old, new

    def _pair_in_order(self, stretch: Stretch) -> bool:
        """As many rows as before, with the same names in the same order."""
        olds, news = stretch
        names = [self._name(self.old[at]) for at in olds]
        if not all(map(any, names)) or names != [self._name(self.new[at]) for at in news]:
            return False
        # A value that has changed its place shows that the order cannot be trusted.
        differing = [
            (self.old[a], self.new[b]) for a, b in zip(*stretch, strict=True) if self.old[a] != self.new[b]
        ]
        if {before for before, _now in differing} & {now for _before, now in differing}:
            return False
        self._pair(olds, news)
        return True

    def _pair_twins(self, stretch: Stretch) -> None:
        """Not if one of them has gone: nothing tells which, and it may be the one that was rejected."""
        for olds, news in self._groups(stretch, tuple):
            if len(olds) <= len(news):
                self._pair(olds, news)

    def _pair_renamed(self, stretch: Stretch) -> None:
        """Rows that keep their place, with one value changed."""
        olds, news = stretch
        if len(olds) != len(news) or not (self.same_document or 2 * len(self.pairs) >= len(self.old)):
            return
        for old, new in zip(olds, news, strict=True):
            before, now = self.old[old], self.new[new]
            changed = [at for at in range(len(self.types)) if before[at] != now[at]]
            agreeing = [at for at in range(len(self.types)) if before[at] and at not in changed]
            if len(olds) > 1 or any(self.types[at] == "text" for at in changed):
                # A quantity or a price that other rows have too says nothing about this one.
                agreeing = [at for at in agreeing if all(side[at][before[at]] == 1 for side in self._counts)]
            if len(changed) == 1 and agreeing:
                self._pair([old], [new])

    @cached_property
    def _counts(self) -> list[list[Counter[str]]]:
        """For both versions, how often each column has each value."""
        return [[Counter(column) for column in zip(*rows, strict=True)] for rows in (self.old, self.new)]
