"""The day on which an invoice is due in full, and the cash discount for paying earlier."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from decimal import Decimal
from functools import cache
from itertools import pairwise

from extraction.document.cells import Source, Span, derived, once_per_source
from extraction.document.fields import labelled
from extraction.records import Cell
from extraction.vocabulary import pattern, phrases
from parsing.values.dates import find_dates


def _words(name: str) -> str:
    return pattern("payment_terms", name)


_PAYS = f"{_words('pay')}|{_words('in_full')}"
_DISCOUNT = rf"{_words('discount')}|\d ?%"
_IN_FULL = _words("in_full")
_OTHER_START = _words("other_start")
_OTHER_MATTER = _words("other_matter")
_AT_ONCE = _words("at_once")
_UNTIL = rf"{_words('until')}[ :]*$"
_PERIOD = (
    rf"(?<![\d.,])(?P<count>\d{{1,3}}) ?(?:{_words('days')}|(?P<weeks>{_words('weeks')}))"
    r"|\bnet ?(?P<net>\d{1,3})\b(?![.,]\d| ?%)"
)
_CLAUSE_END = rf"[;,](?= )|(?<=[^\W\d]{{4}})\.(?= )|(?<=\d{{4}})\.(?= )|{_words('or')}"
_RATE = r"(?<![\d.,])(\d(?:[.,]\d{1,2})?) ?%"
# "2/10 net 30"
_SHORT_TERMS = r"(?<![\d./])(\d(?:\.\d)?) ?%?/(\d\d?),? ?n(?:et)? ?/?\d"
_LONGEST_LINE = 400


@cache
def _compiled(source: str) -> re.Pattern[str]:
    """On first use, since compiling all of these would add a tenth of a second to every command."""
    return re.compile(source, re.IGNORECASE)


@once_per_source
def _clauses(source: Source) -> list[Span]:
    """Those of the lines on payment."""
    found: list[Span] = []
    text, before = source.text, False
    for start, end in source.lines:
        pays = end - start <= _LONGEST_LINE and bool(_compiled(_PAYS).search(text, start, end))
        # The terms may stand under their label, or wrap.
        if pays or (before and end - start <= _LONGEST_LINE):
            cuts = [start, *(match.end() for match in _compiled(_CLAUSE_END).finditer(text, start, end)), end]
            found += [each for each in pairwise(cuts) if not _compiled(_OTHER_MATTER).search(text, *each)]
        before = pays and not re.search(r"\d|\.$", text[start:end])
    return found


def _without_discount(text: str, start: int, end: int) -> Iterator[Span]:
    if not _compiled(_DISCOUNT).search(_compiled(_IN_FULL).sub("", text[start:end])):
        yield start, end
    elif in_full := _compiled(_IN_FULL).search(text, start, end):
        # "10 Tage 2 % Skonto 30 Tage netto", and the other way round.
        offers = list(_compiled(_DISCOUNT).finditer(text, start, in_full.start()))
        yield (offers[-1].end(), end) if offers else (start, in_full.end())
    elif net := re.compile(r"(?i)\bnet ?\d").search(text, start, end):
        yield net.start(), end


def due_date(source: Source, issued: Cell) -> Cell:
    """A printed date goes before one that is counted from the date of issue."""
    text = source.text
    clauses = [part for clause in _clauses(source) for part in _without_discount(text, *clause)]
    dates = [
        source.printed(found.value.isoformat(), found.start, found.end)
        for start, end in clauses
        for found in find_dates(text, source.convention, start, end)
        if _compiled(_UNTIL).search(text, start, found.start)
    ]
    for cell in labelled(source, phrases("roles", "due_date"), "date"):
        line = source.lines[source.line_at(cell.start or 0)]
        if not re.search(_words("discount"), text[slice(*line)], re.IGNORECASE) or any(
            start <= (cell.start or 0) < end for start, end in clauses
        ):
            dates.insert(0, cell)
            break
    if dates:
        others = {str(cell.value): cell for cell in dates[1:] if cell.value != dates[0].value}
        return dates[0].model_copy(update={"conflicts": list(others.values())[:5]})
    if not isinstance(issued.value, str):
        return Cell()
    periods = [(days, clause) for clause in clauses if (days := _days(text, clause)) is not None]
    if not periods:
        return Cell()
    days, (start, end) = max(periods)
    start += len(text[start:end]) - len(text[start:end].lstrip(" |"))
    day = date.fromisoformat(issued.value) + timedelta(days)
    return derived(day.isoformat(), source.printed(None, start, end), issued)


def _days(text: str, clause: Span) -> int | None:
    """None also where the period begins on a day that the invoice does not know, such as that of receipt."""
    if period := _compiled(_PERIOD).search(text, *clause):
        days = int(period["count"] or period["net"]) * (7 if period["weeks"] else 1)
        return None if _compiled(_OTHER_START).search(text, period.end(), clause[1]) else days
    return 0 if _compiled(_AT_ONCE).search(text, *clause) else None


def cash_discount(source: Source, issued: Cell) -> tuple[Decimal | None, date | None]:
    """The first rate in percent, and its last day. The rate is 0 for terms without one, else unknown."""
    text, clauses = source.text, _clauses(source)

    def after(days: int | None) -> date | None:
        known = days is not None and isinstance(issued.value, str)
        return date.fromisoformat(str(issued.value)) + timedelta(days or 0) if known else None

    for start, end in clauses:
        if short := _compiled(_SHORT_TERMS).search(text, *source.lines[source.line_at(start)]):
            return Decimal(short[1]), after(int(short[2]))
        rate = _compiled(_RATE).search(text, start, end)
        if rate and _compiled(_words("discount")).search(_compiled(_IN_FULL).sub("", text[start:end])):
            rest = next(_without_discount(text, start, end), None)
            offer = (start, end) if not rest else (start, rest[0]) if rest[0] > start else (rest[1], end)
            dates = find_dates(text, source.convention, *offer)
            return Decimal(rate[1].replace(",", ".")), dates[0].value if dates else after(_days(text, offer))
    terms = " ".join(text[slice(*clause)] for clause in clauses)
    rest_of_terms, stated = _compiled(_IN_FULL).subn("", terms)
    return Decimal(0) if stated and not _compiled(_words("discount")).search(rest_of_terms) else None, None
