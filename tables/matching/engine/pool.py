"""The items that are still free, and the groups so far. All kinds of matching work on one."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from tables.matching.engine.items import Decision, Group, Item, Outcome, Reason, because


class Pool:
    def __init__(self, left: Sequence[Item], right: Sequence[Item], decisions: Sequence[Decision]) -> None:
        currencies = {item.currency for item in (*left, *right)} - {""}
        if len(currencies) == 1:
            # With only one currency in sight, an amount that names none is in that one.
            (only,) = currencies
            left, right = ([i if i.currency else replace(i, currency=only) for i in s] for s in (left, right))
        self._sides = left, right
        self._copies: dict[Item, list[Item]] = defaultdict(list)
        self._by_key = [self._without_copies(side) for side in self._sides]
        # Dictionaries as ordered sets.
        self.left, self.right = (dict.fromkeys(side.values()) for side in self._by_key)
        self.groups: list[Group] = []
        self.notes: dict[Item, Reason] = {}
        self._decisions = decisions
        self._apart: dict[str, set[str]] = defaultdict(set)
        for decision in decisions:
            for key in () if decision.together else decision.left:
                self._apart[key] |= decision.right

    def _without_copies(self, side: Sequence[Item]) -> dict[str, Item]:
        originals = {item.key: item for item in side if not item.copy_of}
        for item in side:
            if item.copy_of:
                self._copies[originals[item.copy_of]].append(item)
        return originals

    def take_decided(self, compare: Callable[[list[Item], list[Item]], Group]) -> None:
        """People's matches, newest first, wherever all their items are present and free."""
        for decision in reversed(self._decisions):
            left, right = (
                [side[key] for key in sorted(keys) if key in side]
                for side, keys in zip(self._by_key, (decision.left, decision.right), strict=True)
            )
            whole = len(left) + len(right) == len(decision.left) + len(decision.right)
            one_currency = len({item.currency for item in left + right} - {""}) <= 1
            if decision.together and whole and one_currency and self.free(left, right):
                group = compare(left, right)
                group.decision, group.reasons = decision, [because("decided"), *group.reasons]
                self.take(group)

    def free(self, left: Iterable[Item], right: Iterable[Item]) -> bool:
        return all(item in self.left for item in left) and all(item in self.right for item in right)

    def may_pair(self, left: Item, right: Item) -> bool:
        return left.currency == right.currency and not self.split(left, right)

    def split(self, left: Item, right: Item) -> bool:
        """Whether a person said that the two do not belong together."""
        return right.key in self._apart.get(left.key, ())

    def take(self, group: Group) -> None:
        self.groups.append(group)
        self._remove(group.left, group.right)

    def extend(self, group: Group, left: list[Item], right: list[Item]) -> None:
        group.left, group.right = group.left + left, group.right + right
        self._remove(left, right)

    def _remove(self, left: list[Item], right: list[Item]) -> None:
        for item in left:
            del self.left[item]
        for item in right:
            del self.right[item]

    def outcome(self) -> Outcome:
        place = {item: index for side in self._sides for index, item in enumerate(side)}

        def whole(items: Iterable[Item]) -> list[Item]:
            ordered = sorted(items, key=place.__getitem__)
            return [each for item in ordered for each in (item, *self._copies.get(item, ()))]

        for group in self.groups:
            count = len(group.left) + len(group.right)
            group.left, group.right = whole(group.left), whole(group.right)
            if len(group.left) + len(group.right) > count:
                group.reasons.append(because("with_copy"))
        self.groups.sort(key=lambda group: place[(group.left or group.right)[0]])
        left, right = whole(self.left), whole(self.right)
        notes = {item: note for item in left + right if (note := self.notes.get(item))}
        notes |= {item: because("copy") for item in left + right if item.copy_of}
        return Outcome(self.groups, left, right, notes)


def connected(pairs: Iterable[tuple[Item, Item]]) -> list[tuple[list[Item], list[Item]]]:
    """The left and right items of each set that the pairs link."""
    partners: tuple[dict[Item, list[Item]], ...] = defaultdict(list), defaultdict(list)
    for left, right in pairs:
        partners[0][left].append(right)
        partners[1][right].append(left)
    found, seen = [], set[Item]()
    for first in partners[0]:
        if first in seen:
            continue
        sides: tuple[list[Item], list[Item]] = [], []
        waiting = [(0, first)]
        while waiting:
            side, item = waiting.pop()
            if item not in seen:
                seen.add(item)
                sides[side].append(item)
                waiting += [(1 - side, other) for other in partners[side][item]]
        found.append(sides)
    return found
