"""Dates as printed in German, English, French and Dutch."""

import calendar
import re
from dataclasses import dataclass
from datetime import date

from parsing.values.convention import ENGLISH, Convention
from parsing.values.text_search import any_term_source, fold

_MONTH_NAMES = (
    "januar january janvier januari jänner janv jan",
    "februar february février februari feber févr fév febr feb",
    "märz march mars maart mär mrz mrt mar",
    "april avril avr apr",
    "mai may mei",
    "juni june juin jun",
    "juli july juillet juil jul",
    "august août augustus aug",
    "september septembre sept sep",
    "oktober october octobre okt oct",
    "november novembre nov",
    "dezember december décembre dez dec",
)
MONTHS = {fold(name): number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
MONTH_NAME = any_term_source(MONTHS, western=True)
_ORDINAL = r"(?:st|nd|rd|th|er|e)?"
_YEAR = r"(?:1[89]|2[01])\d\d"
_DATE = re.compile(
    rf"""(?<!\d)(?<!\d[.,/])(?=[\dadfjmnos])(?:
      (?P<y1>{_YEAR})(?P<s1>[-/.])(?P<m1>\d\d?)(?P=s1)(?P<d1>\d\d?)
    | (?:(?<!\d-)|(?=\d\d?[./]))(?P<a>\d\d?)(?P<s2>[-/.])
        (?P<gap>[ ]?)(?P<b>\d\d?)(?P=s2)(?P=gap)(?P<y2>[ ]?{_YEAR}|\d\d)
    | (?P<d3>\d\d?){_ORDINAL}(?:\s+day)?(?:\s+of)?[-./]?\s{{0,3}}(?P<m3>{MONTH_NAME})\.?
        (?:\s?[-/,]?\s{{0,3}}(?P<y3>{_YEAR})|[-/ ]?'?(?P<short>\d\d)(?![:.,]\d|,\s*\d{{4}}))
    | (?<![^\W\d])(?P<m4>{MONTH_NAME})\.?[-\s]{{0,3}}(?P<d4>\d\d?){_ORDINAL}(?:\s?,\s{{0,3}}|[-\s]{{1,3}})
        (?P<y4>{_YEAR})
    )(?!\d|[./]\d)""",
    re.IGNORECASE | re.VERBOSE,
)
_DIGITS = re.compile(r"\d\d")
_PERIOD = re.compile(r"(?:(0?[1-9]|1[0-2])/)?((?:19|2[01])\d\d)|((?:19|2[01])\d\d)-(0[1-9]|1[0-2])", re.ASCII)
# Two-digit years below this belong to the 2000s.
_PIVOT = 70


@dataclass(frozen=True, slots=True)
class FoundDate:
    value: date
    start: int
    end: int


def _date(year: str, month: int, day: int) -> date | None:
    number = int(year)
    if number < 100:
        number += 2000 if number < _PIVOT else 1900
    try:
        return date(number, month, day)
    except ValueError:
        return None


def _value(match: re.Match[str], convention: Convention) -> date | None:
    if match["y1"]:
        return _date(match["y1"], int(match["m1"]), int(match["d1"]))
    if match["y2"]:
        first, second = int(match["a"]), int(match["b"])
        day_first, month_first = _date(match["y2"], second, first), _date(match["y2"], first, second)
        if match["s2"] == ".":
            # "1.2.10" is a clause or a version, and only a full year makes "12.31.2024" a date.
            if len(match["y2"]) == 2:
                return day_first if len(match["a"] + match["b"]) > 2 or convention.language != "en" else None
            return day_first or month_first
        return (day_first or month_first) if convention.day_first else (month_first or day_first)
    month = MONTHS.get(fold(match["m3"] or match["m4"]), 0)
    return _date(match["y3"] or match["short"] or match["y4"], month, int(match["d3"] or match["d4"]))


def find_dates(
    text: str, convention: Convention = ENGLISH, start: int = 0, end: int | None = None
) -> list[FoundDate]:
    """Every full date (day, month and year) in `text[start:end]`."""
    end = len(text) if end is None else end
    matches = _DATE.finditer(text, start, end) if _DIGITS.search(text, start, end) else ()
    return [FoundDate(value, *match.span()) for match in matches if (value := _value(match, convention))]


def parse_date(text: str, convention: Convention = ENGLISH) -> date | None:
    """The date of a cell or field that holds exactly one; "20250131" counts where it stands alone."""
    if compact := re.fullmatch(rf"({_YEAR})(\d\d)(\d\d)", text.strip()):
        return _date(compact[1], int(compact[2]), int(compact[3]))
    found = find_dates(text, convention)
    return found[0].value if len(found) == 1 else None


def parse_period(text: str) -> tuple[date, date] | None:
    """The first and last day of "2025", "2025-03" or "03/2025"."""
    if not (match := _PERIOD.fullmatch(text)):
        return None
    year, month = int(match[2] or match[3]), int(match[1] or match[4] or 0)
    return date(year, month or 1, 1), date(year, month or 12, calendar.monthrange(year, month or 12)[1])


def end_of_month(day: date) -> date:
    return day.replace(day=calendar.monthrange(day.year, day.month)[1])


def add_months(day: date, months: int) -> date:
    """The same day of that month, or its last where it is shorter."""
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    last = end_of_month(date(year, month + 1, 1))
    return last.replace(day=min(day.day, last.day))
