"""Values that JSON can carry and that programs tend to forget. None of them is an address or a path."""

import copy
import random
from collections.abc import Iterator
from typing import Any


def _nested(depth: int) -> Any:
    return [_nested(depth - 1)] if depth else []


TEXTS = [
    "a\x00b",
    "a\ud800",
    "",
    " ",
    "a" * 300,
    "ß" * 3000,
    "²",
    "٣",
    "9" * 5000,
    "a\r\nb",
    "%(x)s{0}\\",
    "'\"",
]
TEXTS += ["0001-01-01", "9999-12-31", "NaN", "1e999999", "İ" * 100]
NUMBERS = [-1, 0, 2**31, 2**63, -(2**63) - 1, 10**400, 1.5, 1e308, float("inf"), float("nan")]
SHAPES = [None, True, [], {}, [None], [[]], [{}], {"a\x00": 1}, {"a": "\udfff"}, {"a": 10**400}, _nested(200)]
VALUES: list[Any] = [*TEXTS, *NUMBERS, *SHAPES]


def _slots(value: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _slots(value[key])


def spoiled(value: Any, chance: random.Random) -> Any:
    """A copy in which one part is awkward, more often than not with the type that it had."""
    holder = [copy.deepcopy(value)]
    parent, key = chance.choice(list(_slots(holder)))
    alike: list[Any] = {str: TEXTS, int: NUMBERS, float: NUMBERS}.get(type(parent[key]), VALUES)  # type: ignore[assignment]
    parent[key] = chance.choice(alike if chance.random() < 0.6 else VALUES)
    return holder[0]
