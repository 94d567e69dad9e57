"""Work out the date or number that a model describes, and check that its operands stand in the source."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal, DecimalException

from parsing.values.dates import add_months, end_of_month

REFERENCE = re.compile(r"\{(\w+)\}")
_DATE_FORMULA = re.compile(
    r"(\d{4}-\d\d-\d\d)((?:\s*[-+]\s*\d{1,5}\s*[a-z]+|\s*,?\s*end of (?:month|quarter|year))*)"
)
_STEP = re.compile(r"([-+])\s*(\d+)\s*([a-z]+?)s?\b|end of (\w+)")
_TOKEN = re.compile(r"\d+(?:\.\d+)?|\S")
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
_DAYS_IN = {"day": 1, "week": 7}


@dataclass
class Calculation:
    value: date | Decimal
    # What went in, to be looked for in the source.
    dates: list[date] = field(default_factory=list)
    numbers: list[Decimal] = field(default_factory=list)


def calculate(formula: str, known: Mapping[str, str] | None = None) -> Calculation | None:
    """ "2020-03-01 + 3 years - 1 day" or "2 * 19.90"; `{key}` stands for a value in `known`.

    None if it is no such formula.
    """
    filled = REFERENCE.sub(lambda match: (known or {}).get(match[1], "?"), formula).strip().lower()
    if len(filled) > 200:
        return None
    try:
        if match := _DATE_FORMULA.fullmatch(filled):
            return _date(date.fromisoformat(match[1]), match[2])
        return None if re.search(r"\d{4}-\d\d-\d\d", filled) else _number(filled)
    except (ValueError, KeyError, IndexError, OverflowError, DecimalException):
        return None


def _date(start: date, steps: str) -> Calculation:
    day, numbers = start, []
    for sign, digits, unit, period in _STEP.findall(steps):
        if period:
            day = end_of_month(add_months(day, -day.month % _MONTHS_IN[period]))
            continue
        count = int(sign + digits)
        if unit in _DAYS_IN:
            day += timedelta(days=count * _DAYS_IN[unit])
        else:
            day = add_months(day, count * _MONTHS_IN[unit])
        # "The day before" is printed without a number.
        if (digits, unit) != ("1", "day"):
            numbers.append(Decimal(digits))
    return Calculation(day, [start], numbers)


def _number(formula: str) -> Calculation:
    tokens = _TOKEN.findall(formula.replace("×", "*"))[::-1]
    operands: list[Decimal] = []

    def take(*wanted: str) -> str | None:
        return tokens.pop() if tokens and tokens[-1] in wanted else None

    def factor() -> Decimal:
        if take("-"):
            return -factor()
        if take("("):
            value = total()
            if not take(")"):
                raise ValueError(formula)
            return value
        operands.append(Decimal(tokens.pop()))
        return operands[-1] / 100 if take("%") else operands[-1]

    def product() -> Decimal:
        value = factor()
        while operator := take("*", "/"):
            value = value * factor() if operator == "*" else value / factor()
        return value

    def total() -> Decimal:
        value = product()
        while operator := take("+", "-"):
            value = value + product() if operator == "+" else value - product()
        return value

    value = total()
    if tokens:
        raise ValueError(formula)
    if len(operands) == 1:
        return Calculation(operands[0].copy_sign(value), numbers=operands)
    places = max(-int(operand.as_tuple().exponent) for operand in operands)
    if places or value != value.to_integral_value():
        places = max(2, places)
    value = value.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP)
    # Percentages and changes of unit bring numbers that no document prints.
    constants = {1, 7, 12, 100, 1000, 10**6, 10**9}
    return Calculation(value, numbers=[n for n in operands if n not in constants] or operands[:1])
