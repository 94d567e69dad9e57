"""The values that formulas work with, and what keeps a formula from having one."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction
from math import floor
from typing import Literal

from extraction.records import Note
from parsing.values.dates import add_months
from parsing.values.text_search import fold

Kind = Literal["number", "date", "text", "boolean", "period"]


class NoValue(Exception):
    """This row has no result. `tables.results.reasons` words the code."""

    def __init__(self, code: str, subject: str = "", steps: list[Note] | None = None) -> None:
        self.code, self.subject, self.steps = code, subject, steps


class Explained(date):
    """A day with the steps that led to it. Arithmetic on it gives one without."""

    steps: list[Note] | None = None

    @classmethod
    def of(cls, day: date, steps: list[Note]) -> "Explained":
        explained = cls(day.year, day.month, day.day)
        explained.steps = steps
        return explained


@dataclass(frozen=True, slots=True)
class Number:
    # A fraction, so that dividing loses nothing before the result is rounded.
    value: Fraction
    # As in `Cell`.
    currency: str | None = None
    additive: bool = False
    # The decimal places that a result of it is shown with at least.
    places: int = 0

    def whole(self) -> int:
        if self.value.denominator != 1:
            raise NoValue("not_whole")
        return int(self.value)

    def rounded(self, places: int) -> "Number":
        """Halves go away from zero, as in commerce."""
        step = Fraction(10) ** -places
        size = floor(abs(self.value) / step + Fraction(1, 2)) * step
        return replace(self, value=size if self.value >= 0 else -size, places=max(places, 0))

    def decimal(self) -> Decimal:
        """Of a number that has been rounded."""
        return Decimal(f"{int(self.value * 10**self.places)}e-{self.places}")


@dataclass(frozen=True, slots=True)
class Period:
    days: int = 0
    months: int = 0

    def after(self, day: date, sign: int = 1) -> date:
        return add_months(day, sign * self.months) + timedelta(days=sign * self.days)


Value = Number | date | str | bool | Period


def shared_currency(*numbers: Number) -> str | None:
    """A plain number, or an amount whose currency is not printed, goes with any currency."""
    named = sorted({number.currency for number in numbers if number.currency})
    if len(named) > 1:
        raise NoValue("currencies", ", ".join(named))
    return named[0] if named else "" if any(number.currency == "" for number in numbers) else None


def sort_keys(*values: Value) -> list[Fraction | int | str]:
    """For comparing values of one kind. Case and the spelling of umlauts do not count."""
    shared_currency(*(value for value in values if isinstance(value, Number)))
    return [
        value.value
        if isinstance(value, Number)
        else value.toordinal()
        if isinstance(value, date)
        else fold(str(value))
        for value in values
    ]
