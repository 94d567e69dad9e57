"""What each operator takes, gives and does."""

import operator
from collections.abc import Callable
from dataclasses import replace
from datetime import date
from fractions import Fraction
from functools import partial
from typing import Any

from tables.formulas.values import Kind, NoValue, Number, Period, Value, shared_currency, sort_keys


def _add(left: Number, right: Number, sign: int = 1) -> Number:
    return Number(
        left.value + sign * right.value,
        shared_currency(left, right),
        left.additive or right.additive,
        max(left.places, right.places),
    )


def _multiply(left: Number, right: Number) -> Number:
    currency = shared_currency(left, right)
    # A quantity's or a rate's places say nothing about those of an amount.
    places = max(one.places for one in (left, right) if currency is None or one.currency is not None)
    return Number(left.value * right.value, currency, left.additive != right.additive, places)


def _divide(left: Number, right: Number) -> Number:
    if not right.value:
        raise NoValue("division_by_zero")
    shared_currency(left, right)
    additive = left.additive and not right.additive
    if right.currency is not None:
        return Number(left.value / right.value, additive=additive)
    return replace(left, value=left.value / right.value, additive=additive)


def _move(day: date, by: Number | Period, sign: int = 1) -> date:
    return (Period(days=by.whole()) if isinstance(by, Number) else by).after(day, sign)


def _compare(test: Callable[[Any, Any], bool], left: Value, right: Value) -> bool:
    return test(*sort_keys(left, right))


def _period(number: Number, days: int = 0, months: int = 0) -> Period:
    return Period(number.whole() * days, number.whole() * months)


_EQUALITIES = {"=": operator.eq, "<>": operator.ne}
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}

# By the sign and the kinds of its operands: the kind of the result, and how it is worked out.
OPERATORS: dict[tuple[str, ...], tuple[Kind, Callable[..., Value]]] = {
    ("+", "number", "number"): ("number", _add),
    ("-", "number", "number"): ("number", partial(_add, sign=-1)),
    ("*", "number", "number"): ("number", _multiply),
    ("/", "number", "number"): ("number", _divide),
    ("-", "number"): ("number", lambda number: replace(number, value=-number.value)),
    ("+", "number"): ("number", lambda number: number),
    ("%", "number"): ("number", lambda number: Number(number.value / 100)),
    ("-", "date", "date"): ("number", lambda later, earlier: Number(Fraction((later - earlier).days))),
    **{("+", "date", by): ("date", _move) for by in ("number", "period")},
    **{("-", "date", by): ("date", partial(_move, sign=-1)) for by in ("number", "period")},
    ("days", "number"): ("period", partial(_period, days=1)),
    ("weeks", "number"): ("period", partial(_period, days=7)),
    ("months", "number"): ("period", partial(_period, months=1)),
    ("years", "number"): ("period", partial(_period, months=12)),
    **{
        (sign, kind, kind): ("boolean", partial(_compare, test))
        for sign, test in (_EQUALITIES | _ORDERS).items()
        for kind in ("number", "date", *(("text", "boolean") if sign in _EQUALITIES else ()))
    },
}
