"""Reads a filter into a tree, or says which part of it is wrong."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from django.utils.translation import gettext as _

from knowledge.metadata.comparable import Scalar, comparable, is_scalar
from knowledge.metadata.facts import NUMBERS, TEXTS
from knowledge.metadata.values import LONGEST_VALUE, key_of
from parsing.values.dates import parse_period
from tenants.errors import Refusal
from tenants.storable import one_line

COMPARISONS = ("$eq", "$ne", "$gt", "$gte", "$lt", "$lte")
MOST_DEPTH = 10
MOST_CONDITIONS = 100
MOST_CHARACTERS = 50_000
_LIKE_A_DATE = re.compile(r"\d{1,4}([-./])\d\d?\1\d{2,4}(?:[T ]\d.*)?")


@dataclass(frozen=True)
class FilterCondition:
    key: str
    # "eq", "gt", "gte", "lt" or "lte".
    comparison: str
    # None, with "eq": the key is missing.
    value: Scalar | None
    # Where the filter has it, for messages.
    place: str = field(default="filter", compare=False)


@dataclass(frozen=True)
class ConditionGroup:
    # "all", "any" or "none" of the parts must hold.
    needs: str
    parts: list["ConditionGroup | FilterCondition"]


class WrongFilter(Refusal):
    def __init__(self, place: str, problem: str) -> None:
        super().__init__(
            _("The filter is wrong at %(place)s: %(problem)s") % {"place": place, "problem": problem}
        )
        self.problem = problem


def parse_filter(given: object) -> ConditionGroup | FilterCondition:
    """Takes an object or its JSON. An empty one holds for every document."""
    if isinstance(given, str):
        given = _from_json(given)
    return (
        ConditionGroup("all", [])
        if given is None or given == {}
        else _FilterParser().filter(given, "filter", 1)
    )


def _from_json(text: str) -> Any:
    if len(text) > MOST_CHARACTERS:
        raise Refusal(_("A filter may have at most %(most)d characters.") % {"most": MOST_CHARACTERS})
    try:
        return json.loads(text.strip() or "{}", object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        message = _("The filter is no valid JSON at character %(number)d, near “%(text)s”.")
        near = one_line(error.doc[max(error.pos - 10, 0) : error.pos + 20])
        raise Refusal(message % {"number": error.pos + 1, "text": near}) from None
    except RecursionError:
        raise WrongFilter("filter", _too_deep()) from None
    except ValueError:
        raise WrongFilter("filter", _no_value()) from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Rejects duplicate keys: JSON parsers keep the last, which would silently drop a condition."""
    found = {}
    for name, value in pairs:
        if name in found:
            raise WrongFilter(_at("…", name), _("This occurs twice in one object. Join the two with $and."))
        found[name] = value
    return found


def _all_of(parts: list[ConditionGroup | FilterCondition]) -> ConditionGroup | FilterCondition:
    return parts[0] if len(parts) == 1 else ConditionGroup("all", parts)


def _at(place: str, name: object) -> str:
    return f"{place}.{one_line(str(name))[:60]}"


def _too_deep() -> str:
    return _("A filter may be nested at most %(most)d deep.") % {"most": MOST_DEPTH}


def _no_value() -> str:
    message = _("Expected a number, true, false, null or a text of up to %(most)d characters.")
    return message % {"most": LONGEST_VALUE}


class _FilterParser:
    def __init__(self) -> None:
        self.conditions = 0

    def filter(self, given: object, place: str, depth: int) -> ConditionGroup | FilterCondition:
        if depth > MOST_DEPTH:
            raise WrongFilter(place, _too_deep())
        if not isinstance(given, Mapping) or not given:
            raise WrongFilter(place, _('Expected an object with a condition, such as {"type": "pdf"}.'))
        return _all_of(
            [self._part(str(name), value, _at(place, name), depth) for name, value in given.items()]
        )

    def _part(self, name: str, given: object, place: str, depth: int) -> ConditionGroup | FilterCondition:
        if name == "$not" and not isinstance(given, list):
            return ConditionGroup("none", [self.filter(given, place, depth + 1)])
        if needs := {"$and": "all", "$or": "any", "$not": "none"}.get(name):
            if not isinstance(given, list) or not given:
                raise WrongFilter(
                    place, _('Expected a list of filters, such as [{"type": "pdf"}, {"pages": 1}].')
                )
            return ConditionGroup(
                needs, [self.filter(one, f"{place}[{at}]", depth + 1) for at, one in enumerate(given)]
            )
        if name in COMPARISONS:
            raise WrongFilter(place, _('A comparison belongs under its key, as in {"pages": {"$gt": 2}}.'))
        if name.startswith("$") or not key_of(name):
            raise WrongFilter(place, _("Expected a key, $and, $or or $not."))
        if isinstance(given, Mapping):
            return self._comparisons(key_of(name), given, place, depth)
        return self._condition(key_of(name), "$eq", given, place)

    def _comparisons(
        self, key: str, given: object, place: str, depth: int
    ) -> ConditionGroup | FilterCondition:
        if depth > MOST_DEPTH:
            raise WrongFilter(place, _too_deep())
        expected = _("Expected one of %(names)s.") % {"names": ", ".join([*COMPARISONS, "$not"])}
        if not isinstance(given, Mapping) or not given:
            raise WrongFilter(place, expected)
        parts: list[ConditionGroup | FilterCondition] = []
        for name, value in given.items():
            if name == "$not":
                parts.append(
                    ConditionGroup("none", [self._comparisons(key, value, _at(place, name), depth + 1)])
                )
            elif name in COMPARISONS:
                parts.append(self._condition(key, name, value, _at(place, name)))
            else:
                hint = _("For one of several values, use $or.") if name in ("$in", "$nin") else ""
                raise WrongFilter(_at(place, name), f"{expected} {hint}".strip())
        return _all_of(parts)

    def _condition(self, key: str, operator: str, value: Any, place: str) -> ConditionGroup | FilterCondition:
        self.conditions += 1
        if self.conditions > MOST_CONDITIONS:
            raise WrongFilter(
                place, _("A filter may have at most %(most)d conditions.") % {"most": MOST_CONDITIONS}
            )
        if problem := _problem(key, value, ordered=operator not in ("$eq", "$ne")):
            raise WrongFilter(place, problem)
        if operator == "$ne":
            return ConditionGroup("none", [FilterCondition(key, "eq", value, place)])
        return FilterCondition(key, operator[1:], value, place)


def _problem(key: str, value: Any, *, ordered: bool) -> str | None:
    if isinstance(value, list):
        return _("For one of several values, use $or.")
    if ordered and (value is None or isinstance(value, bool)):
        return _("Only numbers, dates and texts have an order.")
    if value is None:
        return None
    if not is_scalar(value) or len(str(value)) > LONGEST_VALUE:
        return _no_value()
    read = comparable(value)
    if key in NUMBERS and read.number is None:
        return _("“%(text)s” is no number.") % {"text": read.text[:60]}
    understood = key in TEXTS or read.day or read.number is not None or parse_period(read.text)
    if ordered and not understood and _LIKE_A_DATE.fullmatch(one_line(value)):
        return _("“%(text)s” is no date. Write it like 2025-03-14 or 14.03.2025.") % {"text": read.text[:60]}
    return None
