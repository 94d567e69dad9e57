"""Gives a day that is printed without a year, as on statements, the year of the document's period."""

import re
from bisect import bisect_right
from datetime import date, timedelta
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from extraction.document.cells import Source
from extraction.document.own_date import own_date
from extraction.document.units import table_row_at
from extraction.records import Cell
from parsing.values.dates import MONTH_NAME, MONTHS, find_dates, parse_period
from parsing.values.text_search import fold

_NAMED_DAY = rf"""(?P<day>[0-3]?\d)(?:st|nd|rd|th)?[-. ]{{0,2}}(?P<month>{MONTH_NAME})\b\.?
    | (?P<month_first>{MONTH_NAME})\.?[- ]?(?P<day_last>[0-3]?\d)(?!\d|[.,]\d)"""
NAMED_DAY = re.compile(rf"(?<![\w.,])(?:{_NAMED_DAY})", re.IGNORECASE | re.VERBOSE)
SHORT_DATE = re.compile(
    rf"(?:(?P<first>[0-3]?\d)(?P<mark>[./-])(?P<second>[0-3]?\d)(?:\.|(?![,/-]))(?!\d) | {_NAMED_DAY})",
    re.IGNORECASE | re.VERBOSE,
)
_UNTIL = re.compile(r"(?i)\s*(?:[-–—]|bis(?: zum)?|to|through|thru|until|au|t/m|tot)\s*")
_MONTH_OF_YEAR = re.compile(rf"(?i)\b({MONTH_NAME})\.? ((?:19|20)\d\d)\b")
_YEAR = re.compile(r"(?<![\w.,-])20\d\d(?![\w-]|[.,]\d)")
# A card payment is listed with the day of the purchase, which may lie before the period.
_SLACK = timedelta(days=10)
_LONGEST_LABELLED_LINE = 10
_YEAR_LESS_A_MONTH = timedelta(days=334)


class Period(NamedTuple):
    first: date
    last: date
    start: int
    end: int

    def distance(self, day: date) -> timedelta:
        return max(self.first - day, day - self.last, timedelta(0))


class Calendar:
    def __init__(self, source: Source) -> None:
        self.source = source

    def cell(self, start: int, end: int, header: str | None = None) -> Cell:
        """The date with which a stretch begins. It quotes the words that gave its year."""
        match = SHORT_DATE.match(self.source.text, start, end)
        if not match or not self._periods:
            return Cell()
        month, day = self._month_and_day(match)
        above = bisect_right(self._periods, start, key=lambda period: period.start) - 1
        choices = [
            (max(period.distance(found), _SLACK), rank, period.distance(found), found, period)
            for rank, period in enumerate((self._periods[max(above, 0)], self._periods[0]))
            for year in range(period.first.year - 1, period.last.year + 2)
            if (found := _date(year, month, day))
        ]
        if not choices:
            return Cell()
        *_, found, period = min(choices)
        cell = self.source.printed(found.isoformat(), *match.span(), header)
        cell.quotes += [self.source.quote(period.start, period.end)]
        return cell

    def _month_and_day(self, match: re.Match[str]) -> tuple[int, int]:
        if name := match["month"] or match["month_first"]:
            return MONTHS.get(fold(name), 0), int(match["day"] or match["day_last"])
        first, second = int(match["first"]), int(match["second"])
        day_first = first > 12 or (second <= 12 and (match["mark"] == "." or self._day_first))
        return (second, first) if day_first else (first, second)

    @cached_property
    def _openings(self) -> list[re.Match[str]]:
        text = self.source.text
        starts = (start + 2 * text.startswith("| ", start) for start, _ in self.source.lines)
        return [match for start in starts if (match := SHORT_DATE.match(text, start))]

    @cached_property
    def _day_first(self) -> bool:
        pairs = [(int(match["first"]), int(match["second"])) for match in self._openings if match["first"]]
        lead = sum((first > 12) - (second > 12) for first, second in pairs)
        return lead > 0 if lead else self.source.convention.day_first

    @cached_property
    def _periods(self) -> list[Period]:
        """The printed periods, else the year up to the document's date, else a month or year it names."""
        source = self.source
        dates = [one for one in find_dates(source.text, source.convention) if not self._in_entry(one.start)]
        periods = [
            Period(first.value, last.value, first.start, last.end)
            for first, last in pairwise(dates)
            if _UNTIL.fullmatch(source.text, first.end, last.start)
            and timedelta(0) <= last.value - first.value <= timedelta(days=366)
        ]
        if periods:
            return periods
        if dates:
            own = own_date(source).start
            last = next((one for one in dates if one.start == own), None) or max(dates, key=lambda d: d.value)
            start, end = source.lines[source.line_at(last.start)]
            # A date in a sentence need not close the period, but is near it.
            in_prose = last.start != own or len(source.text[start:end].split()) > _LONGEST_LABELLED_LINE
            first = last.value if in_prose else last.value - _YEAR_LESS_A_MONTH
            return [Period(first, last.value, last.start, last.end)]
        for named in _MONTH_OF_YEAR.finditer(source.text):
            month = parse_period(f"{MONTHS.get(fold(named[1]))}/{named[2]}")
            if month and not self._in_entry(named.start()):
                return [Period(*month, *named.span())]
        years = {one[0]: one for one in _YEAR.finditer(source.text) if not self._in_entry(one.start())}
        # Over New Year, one printed year does not tell which of the two it is.
        if len(years) != 1 or {1, 12} <= {self._month_and_day(match)[0] for match in self._openings}:
            return []
        return [Period(date(int(y), 1, 1), date(int(y), 12, 31), *one.span()) for y, one in years.items()]

    def _in_entry(self, offset: int) -> bool:
        """A booking's text may name any period, such as the year that an insurance covers."""
        source = self.source
        place = table_row_at(source.doc, offset)
        cells = [(cell.start, cell.end) for cell in place[1].cells] if place else []
        return any(
            (match := SHORT_DATE.match(source.text, *span))
            and match.end() <= offset
            and not find_dates(source.text, source.convention, span[0], match.end() + 6)
            for span in cells[:2] or source.segments(source.line_at(offset))[:1]
        )


def _date(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None
