"""Tells what looks like a number, an amount or a date. What they mean is for `parsing.values`."""

import re
from functools import lru_cache

from parsing.values.currencies import CURRENCY
from parsing.values.dates import MONTHS
from parsing.values.grammar import (
    GAP,
    JOINED_CURRENCY,
    NO_CENTS,
    SCALE_LETTER,
    SCALE_PREFIX,
    SCALE_WORD,
    loose_digits,
)
from parsing.values.numbers import read_number
from parsing.values.totals import TOTAL_STEMS

# A sign that names no single currency still shows an amount.
_UNIT = rf"(?:(?:{SCALE_WORD}|{SCALE_PREFIX}){GAP}?{JOINED_CURRENCY}|{CURRENCY}|[A-Z]{{1,2}}[$€£¥₹]|kr\.?)"
_NUMBER = re.compile(
    rf"[-+−–(×<>≤≥]? ?(?P<before>{_UNIT})? ?[-+−–(]? ?(?P<digits>{loose_digits(GAP)})"
    rf"[-−–+)]?(?:{SCALE_LETTER}| ?{SCALE_WORD})? ?(?P<after>{_UNIT})?\)?"
    r"(?P<unit> ?(?:%\)?|[-+*]+|/? ?[^\W\d_]{1,10}[²³23]?\.?(?:\(\w+\))?))?"
)
_DATE = re.compile(
    r"\d{1,2}[./-]\d{1,2}[./-](?:\d{4}|\d\d)|\d\d\.\d\d\.|\d{4}-\d\d-\d\d"
    r"|\d{1,2}\.?[ -][^\W\d]{3,9}\.?[ -]\d{2,4}|[^\W\d]{3,9}\.? \d{1,2} ?, \d{4}"
)
_DAY_OF_MONTH = re.compile(r"\d\d/\d\d|\d\d?\.? ([^\W\d]{3,9})\.?|([^\W\d]{3,9})\.? \d\d?")
_DAY_AND_MONTH = re.compile(r"[0-3]\d\.(?:0[1-9]|1[0-2])")
_CENTS = re.compile(rf"(?:[.,]\d\d|{NO_CENTS})$")
_GROUP_TOTAL = re.compile(TOTAL_STEMS)
_BLANKS = frozenset(["-", "--", "---", "–", "––", "—", "−", "./.", "n/a", "N/A", "n.a.", "k.A.", "k. A."])
_SIGN_ONLY = re.compile(rf"{_UNIT}|%")


@lru_cache(maxsize=8192)
def _as_number(text: str) -> re.Match[str] | None:
    found = _NUMBER.fullmatch(text) if len(text) < 32 else None
    # "118 subtotal" is the label of a group's total, and no quantity with its unit.
    return None if found and found["unit"] and _GROUP_TOTAL.search(found["unit"]) else found


@lru_cache(maxsize=8192)
def is_date(text: str) -> bool:
    if day := len(text) < 16 and _DAY_OF_MONTH.fullmatch(text):
        return not day.lastindex or day[day.lastindex].lower() in MONTHS
    return len(text) < 32 and bool(_DATE.fullmatch(text))


@lru_cache(maxsize=8192)
def is_number(text: str) -> bool:
    """A number, with its sign, currency or unit."""
    return bool(_as_number(text)) and not is_date(text)


@lru_cache(maxsize=8192)
def is_amount(text: str) -> bool:
    found = _as_number(text) if is_number(text) else None
    if not found or "%" in text:
        return False
    return bool(found["before"] or found["after"] or _CENTS.search(found["digits"]))


@lru_cache(maxsize=8192)
def is_figure(text: str) -> bool:
    """A number, a date, or a value that is blacked out."""
    return bool(_as_number(text)) or is_date(text) or (len(text) < 32 and not text.strip("█ "))


def is_day(text: str) -> bool:
    """For a first column, where "05.03" is no amount."""
    return is_date(text) or bool(_DAY_AND_MONTH.fullmatch(text))


def is_blank(text: str) -> bool:
    """A dash or the like, which stands where a row has no figure."""
    return text in _BLANKS


def is_value(text: str) -> bool:
    return text in _BLANKS or is_figure(text)


def is_sign(text: str) -> bool:
    """A currency or per cent sign that stands apart from its number."""
    return bool(_SIGN_ONLY.fullmatch(text))


@lru_cache(maxsize=8192)
def cents(text: str) -> int | None:
    """An amount with two decimals, for telling whether one line is the sum of others."""
    found = read_number(text) if is_amount(text) else None
    return int(found.value * 100) if found and found.places == 2 else None


def digits_of(text: str) -> int:
    """A number without its separators, which suffices to add up a column whose decimals are alike."""
    found = _as_number(text) if is_number(text) else None
    if not found:
        return 0
    return int(re.sub(r"\D", "", found["digits"]) or 0) * (
        -1 if re.search(r"^\W{0,2}[-−–(]|\d-$", text) else 1
    )
