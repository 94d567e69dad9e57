"""Matches two tables by the columns that a person picked."""

from collections import defaultdict
from dataclasses import replace
from decimal import Decimal

from tables.matching.engine.descriptions import Descriptions
from tables.matching.engine.identifiers import identifier
from tables.matching.engine.items import ZERO, Difference, Group, Item, Limits, Value, because
from tables.matching.engine.pool import Pool


def _plain(value: Value) -> Value:
    """One table may hold as text what the other holds as a number."""
    if isinstance(value, Decimal) and value >= 0 and value == value.to_integral_value():
        value = str(int(value))
    return identifier(value) or None if isinstance(value, str) else value


def match_columns(pool: Pool, limits: Limits) -> None:
    alike: dict[tuple[object, ...], tuple[list[Item], list[Item]]] = defaultdict(lambda: ([], []))
    for side, items in enumerate((pool.left, pool.right)):
        for item in items:
            if None in (keys := tuple(map(_plain, item.keys))):
                pool.notes[item] = because("empty_key")
            else:
                alike[item.currency, *keys][side].append(item)
    for left, right in alike.values():
        if len(left) > 1 and len(right) > 1:
            left, right = _take_equal(pool, left, right, limits)
        left = [one for one in left if not any(pool.split(one, other) for other in right[:100])]
        if left and right:
            group = compare(left, right, limits=limits)
            group.reasons.insert(0, because("same_keys"))
            if len(left) > 1 and len(right) > 1 and group.status == "differs":
                group.status = "suggested"
            pool.take(group)
    _suggest_similar(pool, limits)


def _take_equal(
    pool: Pool, left: list[Item], right: list[Item], limits: Limits
) -> tuple[list[Item], list[Item]]:
    """Among rows with the same keys, pairs those whose values are equal too. Returns the others."""
    by_values: dict[tuple[Value, ...], list[Item]] = defaultdict(list)
    for item in reversed(right):
        by_values[tuple(map(_plain, item.values))].append(item)
    for item in left if left[0].values else ():
        equal = by_values[tuple(map(_plain, item.values))]
        if equal and not pool.split(item, equal[-1]):
            pool.take(Group("matched", [item], [equal.pop()], [because("same_keys")]))
    return [item for item in left if item in pool.left], [item for item in right if item in pool.right]


def _suggest_similar(pool: Pool, limits: Limits) -> None:
    """Where only keys of text differ, and are alike."""

    def text_of(item: Item) -> str:
        return " ".join(key for key in item.keys if isinstance(key, str))

    def rest_of(item: Item) -> tuple[object, ...]:
        return item.currency, *(key for key in item.keys if not isinstance(key, str))

    originals = {replace(item, text=text_of(item)): item for item in pool.right if item not in pool.notes}
    by_rest = defaultdict(list)
    for item in originals:
        by_rest[rest_of(item)].append(item)
    indexes = {rest: Descriptions(items) for rest, items in by_rest.items()}
    rated = [
        (score, item, originals[other])
        for item in pool.left
        if item not in pool.notes and rest_of(item) in indexes
        for score, other in indexes[rest_of(item)].like(text_of(item))[:3]
    ]
    for _score, left, right in sorted(rated, key=lambda each: -each[0]):
        if pool.free([left], [right]) and not pool.split(left, right):
            group = compare([left], [right], limits=limits)
            group.status, group.reasons = "suggested", [because("similar_keys"), *group.reasons]
            pool.take(group)


def compare(left: list[Item], right: list[Item], *, limits: Limits) -> Group:
    """Numbers are added up on each side. Other values must all be the same."""
    group = Group("matched", left, right, [])
    for index in range(len(left[0].values) if left and right else 0):
        one, other = (_combined([item.values[index] for item in side]) for side in (left, right))
        if _plain(one) == _plain(other):
            continue
        group.differences.append(Difference(index, one, other))
        if isinstance(one, Decimal) and isinstance(other, Decimal) and limits.amount.allows(one, other):
            group.reasons.append(because("within_tolerance", amount=abs(one - other)))
        else:
            group.status = "differs"
    if group.status == "differs":
        group.reasons.append(because("other_values"))
    return group


def _combined(values: list[Value]) -> Value:
    if len(numbers := [value for value in values if isinstance(value, Decimal)]) == len(values):
        return sum(numbers, ZERO)
    distinct = list({_plain(value): value for value in values}.values())
    return distinct[0] if len(distinct) == 1 else "; ".join(str(value or "–") for value in distinct)
