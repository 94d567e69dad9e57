"""Checks the years that a reader gave to dates which are printed without one. No total bears them out."""

from datetime import date, timedelta
from itertools import pairwise

from extraction.checks.subject import Subject
from extraction.records import Cell
from parsing.values.dates import find_dates

_MARGIN = timedelta(days=62)
# Further ahead of the last printed date, the year before would be nearer to it.
_HALF_YEAR = timedelta(days=183)
_YEAR = timedelta(days=366)
_LEAP = timedelta(days=300)


def check_years(subject: Subject) -> None:
    for column in subject.plan.columns:
        if column.type == "date" and not column.per_document:
            cells = enumerate(subject.column(column.name))
            if days := [(index, day) for index, cell in cells if (day := _completed(subject, cell))]:
                _check_period(subject, days)


def _completed(subject: Subject, cell: Cell) -> date | None:
    """The value, if the cell's text has too few digits to hold a year."""
    text = cell.text or next((quote.text for quote in cell.quotes), "")
    if not isinstance(cell.value, str) or not text or sum(map(str.isdigit, text)) > 4:
        return None
    try:
        return None if find_dates(text, subject.printed.source.convention) else date.fromisoformat(cell.value)
    except ValueError:
        return None


def _check_period(subject: Subject, days: list[tuple[int, date]]) -> None:
    printed = subject.printed
    whole = [
        one.value for one in find_dates(printed.text, printed.source.convention, printed.start, printed.end)
    ]
    # A list that leaps by most of a year has usually crossed New Year without a change of year.
    leaps = any(abs(new - old) > _LEAP for (_, old), (_, new) in pairwise(days))
    subject.inconclusive |= leaps or not whole
    if not whole:
        return
    first, last = min(whole), max(whole)
    subject.inconclusive |= any(max(first - day, day - last) > _MARGIN for _, day in days)
    outside = [
        (i, day) for i, day in days if day - last > _HALF_YEAR or first - day > (_MARGIN if leaps else _YEAR)
    ]
    if outside:
        index, day = outside[0]
        subject.problem("year_unlikely", subject.span(index), [i for i, _ in outside], date=day.isoformat())
