"""Judges a condition against values, as far as code can: yes, no or unknown."""

import re
from collections.abc import Iterable, Mapping
from datetime import date
from decimal import Decimal
from typing import Literal

from extraction.plan import Condition
from extraction.records import Cell, Value
from parsing.values.dates import parse_date, parse_period
from parsing.values.numbers import parse_number
from parsing.values.text_search import fold, holds_term

Verdict = Literal["yes", "no", "unknown"]

COMPARISONS = ("eq", "ne", "gt", "gte", "lt", "lte")
TRUTHS = {"true": True, "yes": True, "ja": True, "false": False, "no": False, "nein": False}


def judge(condition: Condition, value: Value, *, currency: str | None = None) -> Verdict:
    """Judge one cell's value or, for `contains`, `lacks` and `about`, any text.

    A missing value is unknown. `about` is yes where the words occur and otherwise unknown, never no.
    An amount in another currency than the condition's is unknown, as code knows no exchange rates.
    """
    if value is None or not condition.values:
        return "unknown"
    if condition.operator not in COMPARISONS:
        return _judge_words(condition, " ".join(value) if isinstance(value, list) else str(value))
    if condition.currency and currency and condition.currency != currency:
        return "unknown"
    operator = "eq" if condition.operator == "ne" else condition.operator
    items: list[str | bool] = [*value] if isinstance(value, list) else [value]
    verdict = any_of(_compare(operator, item, wanted) for item in items for wanted in condition.values)
    return opposite(verdict) if condition.operator == "ne" else verdict


def judge_row(condition: Condition, cells: Mapping[str, Cell], row_text: str = "") -> Verdict:
    """Judge against the cell that the condition's subject names; words without one, against the row."""
    cell = next((cell for name, cell in cells.items() if fold(name) == fold(condition.subject)), None)
    if cell is not None:
        return judge(condition, cell.value, currency=cell.currency)
    if condition.operator in COMPARISONS:
        return "unknown"
    return judge(condition, row_text or " ".join(map(_words_in, cells.values())))


def _words_in(cell: Cell) -> str:
    """A cell that a person typed has a value, but no printed text."""
    value = " ".join(cell.value) if isinstance(cell.value, list) else cell.value
    return cell.text or (value if isinstance(value, str) else "")


def all_of(verdicts: Iterable[Verdict]) -> Verdict:
    seen = set(verdicts)
    return "no" if "no" in seen else "unknown" if "unknown" in seen else "yes"


def any_of(verdicts: Iterable[Verdict]) -> Verdict:
    seen = set(verdicts)
    return "yes" if "yes" in seen else "no" if seen == {"no"} else "unknown"


def opposite(verdict: Verdict) -> Verdict:
    return "yes" if verdict == "no" else "no" if verdict == "yes" else "unknown"


def _judge_words(condition: Condition, text: str) -> Verdict:
    held = any(holds_term(text, term, whole=condition.whole_words) for term in condition.values)
    if condition.operator == "about":
        return "yes" if held != condition.negated else "unknown"
    return "yes" if held == (condition.operator == "contains") else "no"


def _period(text: str) -> tuple[date, date] | None:
    """The first and last day of a year, a month or a day."""
    day = parse_date(text)
    return (day, day) if day else parse_period(text.strip())


def _compare(operator: str, value: str | bool, wanted: str) -> Verdict:
    if isinstance(value, bool):
        truth = TRUTHS.get(fold(wanted))
        return "unknown" if truth is None or operator != "eq" else "yes" if truth == value else "no"
    if re.fullmatch(r"\d{4}-\d\d-\d\d", value):
        # "--03" is March of any year.
        day, period = parse_date(value), _period(re.sub("^-(?=-)", value[:4], wanted))
        return _order(operator, day < period[0], day > period[1]) if day and period else "unknown"
    if re.fullmatch(r"-?\d+(?:\.\d+)?", value) and (limit := parse_number(wanted)) is not None:
        return _order(operator, Decimal(value) < limit, Decimal(value) > limit)
    if operator != "eq" or not value.strip():
        return "unknown"
    # "Acme" is "Acme GmbH". A value that is only a part of the wanted words may be a short form of them.
    if holds_term(value, wanted, whole=True):
        return "yes"
    return "unknown" if holds_term(wanted, value, whole=True) or holds_term(value, wanted) else "no"


def _order(operator: str, below: bool, above: bool) -> Verdict:
    holds = {"eq": not (below or above), "gt": above, "gte": not below, "lt": below, "lte": not above}
    return "yes" if holds[operator] else "no"
