"""Finds the descriptions that are like a given one."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import lru_cache

from tables.matching.engine.identifiers import runs_of
from tables.matching.engine.items import Item

# From here on two descriptions are of the same thing, and from there they may be.
SAME, ALIKE = 0.8, 0.5
# So many that share the rarest words are compared in full.
_COMPARED = 20
_COMMON = 300


@lru_cache(maxsize=100_000)
def words(text: str) -> tuple[str, ...]:
    return tuple(runs_of(text[:300]))


@lru_cache(maxsize=100_000)
def _akin(one: str, other: str) -> bool:
    """Abbreviated, part of a compound, or mistyped."""
    short, long = sorted((one, other), key=len)
    if len(short) < 3 or not short.isalpha() or long in (f"un{short}", f"non{short}", f"{short}less"):
        return False
    return long.startswith(short) or (
        len(short) > 3 and (short in long or SequenceMatcher(None, short, long).ratio() > 0.8)
    )


@lru_cache(maxsize=100_000)
def _figures(own: tuple[str, ...]) -> frozenset[tuple[str, int]]:
    """Numbered, so that "40x40" has two."""
    return frozenset((word, own[:index].count(word)) for index, word in enumerate(own) if word.isdigit())


def _share(own: tuple[str, ...], other: tuple[str, ...]) -> float:
    found = sum(len(w) if w in other else 0.9 * len(w) * any(_akin(w, it) for it in other) for w in own)
    return found / sum(map(len, own))


def likeness(one: str, other: str) -> float:
    """From 0 to 1. Figures name sizes and models, so two that differ in one are never the same thing."""
    first, second = words(one), words(other)
    if not (first and second):
        return 0
    if first == second:
        return 1
    figures = _figures(first), _figures(second)
    if not (figures[0] <= figures[1] or figures[1] <= figures[0]):
        return 0
    low, high = sorted((_share(first, second), _share(second, first)))
    score = min(0.99, (low + 2 * high) / 3)
    # Where each has a word that the other lacks, as "left" and "right", they may be two things.
    sure = (
        figures[0] == figures[1]
        and high >= 0.9
        and not (_has_more(first, second) and _has_more(second, first))
    )
    return score if sure and _same_order(first, second) else min(score, SAME - 0.01)


def _has_more(own: tuple[str, ...], other: tuple[str, ...]) -> bool:
    rest = [word for word in other if word not in own]
    return any(
        not any(_akin(word, it) or it.startswith(word) or word.startswith(it) for it in rest)
        for word in own
        if word not in other and not any(_akin(word, it) for it in other)
    )


def _same_order(own: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """ "M8x10" is not "M10x8"."""
    first, second = (
        [it[at - 1 : at + 2] for at in range(1, len(it)) if it[at] == "x"] for it in (own, other)
    )
    return not any(size[::-1] in second and size not in second for size in first)


class Descriptions:
    def __init__(self, items: Iterable[Item]) -> None:
        self._exact: dict[tuple[str, ...], list[Item]] = defaultdict(list)
        self._by_start: dict[str, list[Item]] = defaultdict(list)
        for item in items:
            self._exact[words(item.text)].append(item)
            for start in dict.fromkeys(word[:4] for word in words(item.text)):
                self._by_start[start].append(item)

    def like(self, text: str) -> list[tuple[float, Item]]:
        """The most alike first."""
        if words(text) and (same := self._exact.get(words(text))):
            return [(1, item) for item in same]
        votes = Counter[Item]()
        for start in dict.fromkeys(word[:4] for word in words(text)):
            if len(items := self._by_start.get(start, [])) <= _COMMON:
                votes.update(items)
        rated = ((likeness(text, item.text), item) for item, _votes in votes.most_common(_COMPARED))
        return sorted((each for each in rated if each[0] >= ALIKE), key=lambda each: -each[0])
