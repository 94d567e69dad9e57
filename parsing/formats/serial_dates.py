"""Turns a spreadsheet's day numbers, such as 46083, into dates where a column has lost its format."""

import re
from datetime import date, timedelta

from parsing.formats.headers import Cells
from parsing.values.dates import parse_date

# The header ends in such a word. "Tag" and "Depends on" head identifiers.
_DATED = re.compile(
    r"(?i)(?:(?<!to[ _-])(?<![^\W_])date(?:time)?|datum|buchungstag|wertstellung|f(?:ä|ae)lligkeit"
    r"|^valuta|^posted|\w am|(?:fällig|zahlbar|gültig) (?:ab|bis)"
    r"|(?:booked|created|delivered|due|invoiced|issued|ordered|paid|posted|received|sent) on)\W*$"
    r"|^date of \w+$"
)
_OF_FIGURES = re.compile(
    r"(?i)betrag|saldo|summe|stand\b|wert\b|umsatz|preis|menge"
    r"|amount|balance|total|value(?! date)|price|sales"
)
_MAYBE_DATED = re.compile(r"(?i)due|fällig")
# Perhaps with a time of day, but not with cents.
_SERIAL = re.compile(r"(\d\d)[., ]?(\d{3})(?:[.,](?:\d|\d{3,}))?")
_EPOCH = date(1899, 12, 30)
_FIRST, _LAST = date(2000, 1, 1), date(2045, 12, 31)
_LONGEST_TERM = timedelta(days=400)


def write_out_dates(header: Cells, body: list[Cells]) -> None:
    """A column that has any other number is left as it is. "Due" alone may head amounts."""
    dated = [at for at, label in enumerate(header) if _DATED.search(label) and not _OF_FIGURES.search(label)]
    found = {at: days for at in dated if (days := _days(body, at))}
    issued = next(iter(found.values()), {})
    for at, label in enumerate(header):
        days = _days(body, at) if issued and _MAYBE_DATED.fullmatch(label) else {}
        if days and all(
            timedelta() <= day - issued.get(row, date.min) <= _LONGEST_TERM for row, day in days.items()
        ):
            found[at] = days
    for at, days in found.items():
        for row, day in days.items():
            body[row][at] = day.isoformat()


def _days(body: list[Cells], at: int) -> dict[int, date]:
    """By row. Empty unless every cell with a digit is a day number or a date."""
    days = {
        row: _EPOCH + timedelta(days=int(found[1] + found[2]))
        for row, cells in enumerate(body)
        if (found := _SERIAL.fullmatch(cells[at]))
    }
    if not days or not all(_FIRST <= day <= _LAST for day in days.values()):
        return {}
    others = {
        cells[at] for row, cells in enumerate(body) if row not in days and re.search("[1-9]", cells[at])
    }
    return days if all(map(parse_date, others)) else {}
