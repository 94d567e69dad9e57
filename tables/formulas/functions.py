"""The functions that a formula can call. To add one, declare it here and list it in the reference."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date
from fractions import Fraction
from math import ceil, floor

from babel.numbers import is_currency
from django.utils import timezone

from parsing.values import dates
from parsing.values.text_search import fold
from tables.formulas.deadlines import Contract, Lazy
from tables.formulas.values import Kind, NoValue, Number, Value, shared_currency, sort_keys

MOST_PLACES = 10


@dataclass(frozen=True)
class Function:
    english: str
    german: str
    run: Callable[..., Value]
    # Kinds. All that are "same" must be of one kind, which a result that is "same" then has too.
    takes: tuple[str, ...]
    gives: str
    # How many of the last values may be left out, and whether the last one may be repeated.
    optional: int = 0
    repeats: bool = False
    # Its values come as functions to call, so that one which is not needed may be empty.
    lazy: bool = False
    # Its result changes with the day.
    daily: bool = False
    # It says how many places its result has.
    rounds: bool = False

    def accepts(self, count: int) -> bool:
        return len(self.takes) - self.optional <= count and (self.repeats or count <= len(self.takes))

    def result(self, kinds: list[Kind]) -> str | None:
        """None if it does not take values of these kinds."""
        wanted = self.takes + self.takes[-1:] * len(kinds)
        same = next((kind for kind, one in zip(kinds, wanted, strict=False) if one == "same"), "")
        if any(kind != (same if one == "same" else one) for kind, one in zip(kinds, wanted, strict=False)):
            return None
        return same if self.gives == "same" else self.gives


# By both folded names.
FUNCTIONS: dict[str, Function] = {}
Run = Callable[..., Value]


def function(
    english: str, german: str, takes: str, gives: str, optional: int = 0, **traits: bool
) -> Callable[[Run], Run]:
    def declare(run: Run) -> Run:
        declared = Function(english, german, run, tuple(takes.split()), gives, optional, **traits)
        FUNCTIONS.update({fold(english): declared, fold(german): declared})
        return run

    return declare


def _places(given: Number | None) -> int:
    places = given.whole() if given else 0
    if abs(places) > MOST_PLACES:
        raise NoValue("out_of_range")
    return places


def _to_step(number: Number, given: Number | None, whole: Callable[[Fraction], int]) -> Number:
    step = Fraction(10) ** -_places(given)
    size = whole(abs(number.value) / step) * step
    return replace(number, value=size if number.value >= 0 else -size).rounded(_places(given))


@function("round", "runden", "number number", "number", optional=1, rounds=True)
def _round(number: Number, places: Number | None = None) -> Number:
    return number.rounded(_places(places))


@function("roundup", "aufrunden", "number number", "number", optional=1, rounds=True)
def _round_up(number: Number, places: Number | None = None) -> Number:
    return _to_step(number, places, ceil)


@function("rounddown", "abrunden", "number number", "number", optional=1, rounds=True)
def _round_down(number: Number, places: Number | None = None) -> Number:
    return _to_step(number, places, floor)


@function("abs", "abs", "number", "number")
def _absolute(number: Number) -> Number:
    return replace(number, value=abs(number.value))


def _extreme(values: tuple[Value, ...], pick: Callable[..., object]) -> Value:
    keys = sort_keys(*values)
    value = values[keys.index(pick(keys))]  # type: ignore[arg-type]
    if numbers := [one for one in values if isinstance(one, Number)]:
        assert isinstance(value, Number)
        return replace(value, currency=shared_currency(*numbers), additive=any(n.additive for n in numbers))
    return value


@function("min", "min", "same same", "same", repeats=True)
def _least(*values: Value) -> Value:
    return _extreme(values, min)


@function("max", "max", "same same", "same", repeats=True)
def _greatest(*values: Value) -> Value:
    return _extreme(values, max)


@function("convert", "umrechnen", "number number text", "number")
def _convert(amount: Number, rate: Number, currency: str) -> Number:
    if not is_currency(currency.upper()):
        raise NoValue("no_currency", currency)
    return Number(amount.value * rate.value, currency.upper(), amount.additive)


def _like(value: Value, other: Lazy) -> Value:
    """The 0 in `if(…; [Net]; 0)` is an amount in the currency of the net, so that the column has one sum."""
    if isinstance(value, Number) and value.currency is None:
        try:
            model = other()
        except NoValue:
            return value
        assert isinstance(model, Number)
        return replace(value, currency=model.currency, additive=value.additive or model.additive)
    return value


@function("if", "wenn", "boolean same same", "same", optional=1, lazy=True)
def _if(test: Lazy, then: Lazy, otherwise: Lazy | None = None) -> Value:
    if test():
        return _like(then(), otherwise) if otherwise else then()
    if otherwise is None:
        raise NoValue("not_applicable")
    return _like(otherwise(), then)


@function("and", "und", "boolean boolean", "boolean", repeats=True, lazy=True)
def _and(*tests: Lazy) -> bool:
    return all(test() for test in tests)


@function("or", "oder", "boolean boolean", "boolean", repeats=True, lazy=True)
def _or(*tests: Lazy) -> bool:
    return any(test() for test in tests)


@function("not", "nicht", "boolean", "boolean")
def _not(test: bool) -> bool:
    return not test


@function("ifempty", "wennleer", "same same", "same", lazy=True)
def _if_empty(value: Lazy, otherwise: Lazy) -> Value:
    """A value that is there and cannot be read is not empty."""
    try:
        return value()
    except NoValue as missing:
        if missing.code not in ("empty", "not_applicable"):
            raise
    return otherwise()


def today() -> date:
    return timezone.localdate(timezone=timezone.get_default_timezone())


function("today", "heute", "", "date", daily=True)(today)


@function("term_end", "laufzeitende", "date text text", "date", lazy=True, daily=True)
def _term_end(start: Lazy, term: Lazy, renewal: Lazy) -> date:
    return Contract(start, term, renewal, today()).term_end()


@function("notice_deadline", "kündigungstermin", "date text text text", "date", lazy=True, daily=True)
def _notice_deadline(start: Lazy, term: Lazy, renewal: Lazy, notice: Lazy) -> date:
    return Contract(start, term, renewal, today()).notice_deadline(notice)


@function("earliest_end", "frühestes_ende", "date text text text", "date", lazy=True, daily=True)
def _earliest_end(start: Lazy, term: Lazy, renewal: Lazy, notice: Lazy) -> date:
    return Contract(start, term, renewal, today()).earliest_end(notice)


@function("days_between", "tage_zwischen", "date date", "number")
def _days_between(start: date, end: date) -> Number:
    return Number(Fraction((end - start).days))


@function("months_between", "monate_zwischen", "date date", "number")
def _months_between(start: date, end: date) -> Number:
    first, last = sorted((start, end))
    months = (last.year - first.year) * 12 + last.month - first.month
    months -= dates.add_months(first, months) > last
    return Number(Fraction(months if start <= end else -months))


@function("end_of_month", "monatsende", "date", "date")
def _end_of_month(day: date) -> date:
    return dates.end_of_month(day)


@function("year", "jahr", "date", "number")
def _year(day: date) -> Number:
    return Number(Fraction(day.year))


@function("month", "monat", "date", "number")
def _month(day: date) -> Number:
    return Number(Fraction(day.month))
