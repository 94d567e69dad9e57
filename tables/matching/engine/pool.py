"""The items that are still free, and the groups so far. All kinds of matching work on one."""

from collections import defaultdict
from collections.abc import Iterable

from tables.matching.engine.items import Decision, Group, Item, Reason


class Pool:
    def __init__(self, left: Iterable[Item], right: Iterable[Item], splits: Iterable[Decision] = ()) -> None:
        """It holds no copies."""
        # Dictionaries as ordered sets.
        self.left, self.right = dict.fromkeys(left), dict.fromkeys(right)
        self.groups: list[Group] = []
        self.notes: dict[Item, Reason] = {}
        self._apart: dict[str, set[str]] = defaultdict(set)
        for split in splits:
            for key in split.left:
                self._apart[key] |= split.right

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
