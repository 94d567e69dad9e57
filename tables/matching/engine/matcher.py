"""Runs a match, lays people's decisions over it, and accounts for the sums of both sides."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cached_property, partial
from typing import NamedTuple

from tables.matching.engine import any_columns, order_lines
from tables.matching.engine.books import Books
from tables.matching.engine.items import Decision, Group, Item, Kind, Limits, Outcome, because
from tables.matching.engine.payments import match_payments
from tables.matching.engine.pool import Pool


class _Method(NamedTuple):
    run: Callable[[Pool], None]
    compare: Callable[[list[Item], list[Item]], Group]
    # An item is matched anew only against those that share a tie with it.
    ties: Callable[[Item], list[object]]


def _method(kind: Kind, left: list[Item], right: list[Item], limits: Limits) -> _Method:
    if kind == "payments":
        books = Books(left, right, limits)
        return _Method(partial(match_payments, books=books), books.settle, books.ties)
    if kind == "order-lines":
        run = partial(order_lines.match_order_lines, limits=limits)
        return _Method(run, partial(order_lines.compare, limits=limits), order_lines.ties_among(right))
    run = partial(any_columns.match_columns, limits=limits)
    return _Method(run, partial(any_columns.compare, limits=limits), lambda item: [""])


class Matching:
    """The rule's own result, worked out once. A decision changes only the groups around its rows."""

    def __init__(self, kind: Kind, left: Sequence[Item], right: Sequence[Item], limits: Limits) -> None:
        """Keys are unique within a side, which also holds each copy's original."""
        currencies = {item.currency for item in (*left, *right)} - {""}
        if len(currencies) == 1:
            # With only one currency in sight, an amount that names none is in that one.
            (only,) = currencies
            left, right = ([i if i.currency else replace(i, currency=only) for i in s] for s in (left, right))
        self.by_key = [{item.key: item for item in side} for side in (left, right)]
        self._place = {item: index for side in (left, right) for index, item in enumerate(side)}
        self._copies: dict[Item, list[Item]] = defaultdict(list)
        for side in self.by_key:
            for item in (each for each in side.values() if each.copy_of):
                self._copies[side[item.copy_of]].append(item)
        left, right = ([item for item in side if not item.copy_of] for side in (left, right))
        self._method, self._first = _method(kind, left, right, limits), Pool(left, right)
        self._method.run(self._first)
        self._whole = {group: self._with_copies(_doubted(group)) for group in self._first.groups}

    @cached_property
    def _group_of(self) -> dict[Item, Group]:
        return _by_item(self._first.groups)

    @cached_property
    def _open_by_tie(self) -> dict[object, list[Item]]:
        """The items that are in no agreeing group."""
        first, index = self._first, defaultdict(list)
        for item in (*first.left, *first.right, *_by_item(g for g in first.groups if g.status != "matched")):
            for tie in self._method.ties(item):
                index[tie].append(item)
        return dict(index)

    def outcome(self, decisions: Sequence[Decision] = ()) -> Outcome:
        """Decisions come oldest first."""
        first, splits = self._first, [each for each in decisions if not each.together]
        joined = self._joined([each for each in decisions if each.together])
        taken = _by_item(joined).keys()
        broken = {self._group_of[item] for item in taken if item in self._group_of}
        broken.update(group for split in splits for group in self._split_by(split))
        again = self._match_again(_by_item(broken).keys() - taken, taken, splits)
        moved = {*taken, *_by_item(again.groups), *again.left, *again.right}
        gone = {self._group_of[item] for item in moved if item in self._group_of}
        groups = [whole for group, whole in self._whole.items() if group not in gone]
        groups += map(self._with_copies, [*joined, *map(_doubted, again.groups)])
        groups.sort(key=lambda group: self._place[(group.left or group.right)[0]])
        left, right = (
            self._in_order([*(item for item in lone if item not in moved), *anew])
            for lone, anew in ((first.left, again.left), (first.right, again.right))
        )
        notes = {item: note for item in left + right if (note := first.notes.get(item))}
        notes |= {item: because("copy") for item in left + right if item.copy_of}
        return Outcome(groups, left, right, notes)

    def _items_in(self, decision: Decision) -> Iterator[list[Item]]:
        for side, keys in zip(self.by_key, (decision.left, decision.right), strict=True):
            yield [side[key] for key in sorted(keys) if key in side and not side[key].copy_of]

    def _joined(self, decisions: list[Decision]) -> list[Group]:
        """People's matches, newest first, wherever all their items are present and free."""
        groups, taken = [], set[Item]()
        for decision in reversed(decisions):
            left, right = self._items_in(decision)
            whole = len(left) + len(right) == len(decision.left) + len(decision.right)
            one_currency = len({item.currency for item in left + right} - {""}) <= 1
            if whole and one_currency and taken.isdisjoint(left + right):
                group = self._method.compare(left, right)
                groups.append(replace(group, decision=decision, reasons=[because("decided"), *group.reasons]))
                taken.update(left + right)
        return groups

    def _split_by(self, split: Decision) -> set[Group]:
        left, right = (
            {self._group_of[item] for item in items if item in self._group_of}
            for items in self._items_in(split)
        )
        return left & right

    def _match_again(self, freed: set[Item], taken: Collection[Item], splits: list[Decision]) -> Pool:
        """The new places of the freed items, and of those whose groups they change."""
        ties = {tie for item in freed for tie in self._method.ties(item)}
        near = {item for tie in ties for item in self._open_by_tie.get(tie, ())}
        near.update(_by_item({self._group_of[item] for item in near if item in self._group_of}))
        pool = self._pool_of([item for item in freed | near if item not in taken], splits)
        if freed:
            self._method.run(pool)
        new_group_of, changed, waiting = _by_item(pool.groups), set(freed), list(freed)
        seen = set[Group]()
        while waiting:
            item = waiting.pop()
            for group in (self._group_of.get(item), new_group_of.get(item)):
                if group and group not in seen:
                    seen.add(group)
                    waiting += (more := [one for one in group.left + group.right if one not in taken])
                    changed.update(more)
        result = self._pool_of(changed)
        for group in (each for each in pool.groups if each in seen):
            # Among so few items, a rival may be out of sight.
            earlier, *others = {self._group_of.get(item) for item in group.left + group.right}
            if others or earlier is None or earlier.status == "suggested":
                group.status = "suggested"
            result.take(group)
        return result

    def _pool_of(self, items: Iterable[Item], splits: Iterable[Decision] = ()) -> Pool:
        ordered = sorted(items, key=self._place.__getitem__)
        left, right = ([item for item in ordered if side.get(item.key) is item] for side in self.by_key)
        return Pool(left, right, splits)

    def _in_order(self, items: list[Item]) -> list[Item]:
        """Each with its copies after it."""
        ordered = sorted(items, key=self._place.__getitem__) if len(items) > 1 else items
        return [each for item in ordered for each in (item, *self._copies.get(item, ()))]

    def _with_copies(self, group: Group) -> Group:
        left, right = self._in_order(group.left), self._in_order(group.right)
        if (left, right) == (group.left, group.right):
            return group
        has_copy = len(left) + len(right) > len(group.left) + len(group.right)
        return replace(
            group, left=left, right=right, reasons=group.reasons + [because("with_copy")] * has_copy
        )


def _doubted(group: Group) -> Group:
    if group.status == "suggested" or not any(item.uncertain for item in (*group.left, *group.right)):
        return group
    return replace(group, status="suggested", reasons=[*group.reasons, because("uncertain_row")])


def _by_item(groups: Iterable[Group]) -> dict[Item, Group]:
    return {item: group for group in groups for items in (group.left, group.right) for item in items}


def match(
    kind: Kind,
    left: Sequence[Item],
    right: Sequence[Item],
    limits: Limits | None = None,
    decisions: Sequence[Decision] = (),
) -> Outcome:
    return Matching(kind, left, right, limits or Limits()).outcome(decisions)


def account_for(outcome: Outcome) -> dict[tuple[str, str, str], Decimal]:
    """By currency, side ("left" or "right") and status or "unmatched". A side's add up to its whole sum."""
    sums: dict[tuple[str, str, str], Decimal] = defaultdict(Decimal)
    places = [(group.status, group.left, group.right) for group in outcome.groups]
    for status, left, right in [*places, ("unmatched", outcome.left_only, outcome.right_only)]:
        for side, items in (("left", left), ("right", right)):
            for item in items:
                sums[item.currency, side, status] += item.amount if item.amount and not item.copy_of else 0
    return dict(sums)
