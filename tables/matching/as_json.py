"""A match's result in its public JSON form."""

from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal
from typing import Any

from parsing.values.numbers import as_text
from tables.matching.engine.items import Value
from tables.matching.reasons import in_words
from tables.matching.result import Pairing, Result
from tables.matching.rules import SIDES, SideName, rule_in_words
from tables.results.as_json import Json, row_as_json
from tables.results.locales import Formats

_PAIRINGS_AT_ONCE = 2000
_ALONE = ("left_only", "right_only")


def _value(value: Value) -> Any:
    return (
        as_text(value)
        if isinstance(value, Decimal)
        else value.isoformat()
        if isinstance(value, date)
        else value
    )


def _rows(result: Result, name: SideName, pairings: Sequence[Pairing]) -> dict[str, Json]:
    side, items = result.sides[name], {item.key: item for each in pairings for item in each.items(name)}
    found = {}
    for row in side.rows([result.lines[name][key] for key in items]) if items else ():
        item, data = items[row.key], row_as_json(row, side.columns, with_keys=True)
        data["counts_for"] = _value(Decimal(0) if item.copy_of else item.amount)
        data["currency"] = item.currency or None
        found[item.key] = data
    return found


def _with_rows(result: Result, pairings: list[Pairing]) -> Iterator[tuple[Pairing, list[Json], list[Json]]]:
    """Without rows that were deleted meanwhile."""
    for first in range(0, len(pairings), _PAIRINGS_AT_ONCE):
        batch = pairings[first : first + _PAIRINGS_AT_ONCE]
        rows = {side: _rows(result, side, batch) for side in SIDES}
        for each in batch:
            left, right = ([rows[s][i.key] for i in each.items(s) if i.key in rows[s]] for s in SIDES)
            yield each, left, right


def _groups(result: Result, pairings: Sequence[Pairing], formats: Formats) -> Iterator[Json]:
    for each, left, right in _with_rows(result, [each for each in pairings if each.place not in _ALONE]):
        differences = [
            {"column": result.column_of(one), "left": _value(one.left), "right": _value(one.right)}
            for one in each.differences
        ]
        group: Json = {
            "status": each.place,
            "left": left,
            "right": right,
            "reason": in_words(each.reasons, formats),
            "differences": differences,
        }
        if decision := each.decision:
            at = decision.at.isoformat(timespec="seconds")
            group["decision"] = {"id": decision.pk, "by": decision.by, "at": at}
        yield group


def _lone_rows(result: Result, pairings: list[Pairing], formats: Formats) -> Iterator[Json]:
    for each, left, right in _with_rows(result, pairings):
        yield from (row | {"reason": in_words(each.reasons, formats)} for row in left + right)


def json_parts(result: Result, formats: Formats, pairings: Sequence[Pairing]) -> Iterator[tuple[str, Any]]:
    """Rows are loaded as they are taken. `counts` and `sums` are those of the whole result."""
    yield "groups", _groups(result, pairings, formats)
    for place in _ALONE:
        yield place, _lone_rows(result, [each for each in pairings if each.place == place], formats)
    sums = [
        {
            "side": side,
            "currency": currency or None,
            **{name: as_text(value) for name, value in parts.items()},
        }
        for currency, side, parts in result.account()
    ]
    yield "counts", result.counts
    yield "sums", sums
    yield "pending", result.pending
    yield "rule_in_words", rule_in_words(result.rule, formats)
    yield "remarks", result.remarks()
