"""A match's result in its public JSON form."""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from typing import Any

from parsing.values.numbers import as_text
from tables.matching.engine.items import Item, Value
from tables.matching.reasons import in_words
from tables.matching.result import Pairing, Result
from tables.matching.rules import SIDES, SideName, rule_in_words
from tables.results.as_json import Json, row_as_json
from tables.results.locales import Formats

_ROWS_AT_ONCE = 5000


def _value(value: Value) -> Any:
    return (
        as_text(value)
        if isinstance(value, Decimal)
        else value.isoformat()
        if isinstance(value, date)
        else value
    )


def _rows(result: Result, name: SideName, items: list[Item]) -> dict[str, Json]:
    side, lines, found = result.sides[name], result.lines[name], {}
    for first in range(0, len(items), _ROWS_AT_ONCE):
        batch = {item.key: item for item in items[first : first + _ROWS_AT_ONCE]}
        for row in side.rows([lines[key] for key in batch]):
            item = batch[row.key]
            counted = Decimal(0) if item.copy_of else item.amount
            found[row.key] = row_as_json(row, side.columns, with_keys=True) | {
                "counts_for": _value(counted),
                "currency": item.currency or None,
            }
    return found


def result_as_json(result: Result, formats: Formats, pairings: Sequence[Pairing] | None = None) -> Json:
    """All of it, or some of its pairings. `counts` and `sums` are always those of all."""
    pairings = result.pairings if pairings is None else pairings
    rows = {side: _rows(result, side, [i for each in pairings for i in each.items(side)]) for side in SIDES}
    data: Json = {"groups": [], "left_only": [], "right_only": []}
    for each in pairings:
        left, right = ([rows[s][i.key] for i in each.items(s) if i.key in rows[s]] for s in SIDES)
        reason = in_words(each.reasons, formats)
        if each.place in data:
            data[each.place] += [row | {"reason": reason} for row in left + right]
            continue
        differences = [
            {"column": result.column_of(one), "left": _value(one.left), "right": _value(one.right)}
            for one in each.differences
        ]
        group: dict[str, Any] = {
            "status": each.place,
            "left": left,
            "right": right,
            "reason": reason,
            "differences": differences,
        }
        if decision := each.decision:
            group["decision"] = {
                "id": decision.pk,
                "by": decision.by,
                "at": decision.at.isoformat(timespec="seconds"),
            }
        data["groups"].append(group)
    sums = [
        {
            "side": side,
            "currency": currency or None,
            **{name: as_text(value) for name, value in parts.items()},
        }
        for currency, side, parts in result.account()
    ]
    return data | {
        "counts": result.counts,
        "sums": sums,
        "pending": result.pending,
        "rule_in_words": rule_in_words(result.rule, formats),
        "remarks": result.remarks(),
    }
