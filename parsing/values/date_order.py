"""Whether a document writes 03/04/2025 with the day or with the month first."""

import re
from collections import defaultdict
from itertools import groupby, pairwise
from typing import NamedTuple

_SLASHED = re.compile(r"(?<![\d/-])(\d{1,2})([/-])(\d{1,2})\2(\d{4}|\d{2})(?![\d/-])")
_PATTERN = re.compile(r"(?i)\b(?:(dd|tt|jj)[/-]mm|mm[/-](?:dd|tt))[/-](?:yy|jj|aa)")
_US_ADDRESS = re.compile(r"\b[A-Z]{2},? \d{5}(?:-\d{4})?\b|\bU\.?S\.?A\b|United States")
_UK_POSTCODE = re.compile(r"\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}\b")
_DOLLARS = re.compile(r"\$[\s|]*-?[.\d]|\d ?\$|[(S]\$|(?i:usd|dollar)")
_MONTHS = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*"
_MONTH_THEN_DAY = re.compile(rf"\b{_MONTHS} \d{{1,2}}, \d{{4}}")
_DAY_THEN_MONTH = re.compile(rf"\b\d{{1,2}}(?:st|nd|rd|th)? {_MONTHS} \d{{4}}")
_SALES_TAX = re.compile(r"\b(?:GST|VAT|ABN)\b")
# So many dates are in order by chance in one list of 12.
_LIKELY_SORTED = 4
# Both orders are usual where these are paid with.
_EITHER_WAY = ("CAD", "PHP")
# The year, and the two numbers before it.
Day = tuple[int, int, int]


class DateOrder(NamedTuple):
    day_first: bool
    is_guess: bool = False


def date_order(text: str, sample: str, language: str, currency: str | None, decimal: str) -> DateOrder:
    """`sample` is the text, or a part of a long one."""
    day_leads, month_leads = _clear_dates(sample)
    if not (day_leads or month_leads) and len(text) > len(sample) and _SLASHED.search(sample):
        day_leads, month_leads = _clear_dates(text)
    if day_leads != month_leads:
        return DateOrder(day_leads > month_leads, 4 * min(day_leads, month_leads) > day_leads + month_leads)
    if not day_leads and (pattern := _PATTERN.search(sample)):
        return DateOrder(bool(pattern[1]))
    local = _by_country(sample, language, currency, decimal)
    if day_leads:
        return DateOrder(local is not False, is_guess=True)
    return _by_sequence(_longest_column(sample), local)


def _clear_dates(text: str) -> tuple[int, int]:
    pairs = [(int(first), int(second)) for first, _, second, _ in _SLASHED.findall(text)]
    return sum(b <= 12 < a <= 31 for a, b in pairs), sum(a <= 12 < b <= 31 for a, b in pairs)


def _by_country(text: str, language: str, currency: str | None, decimal: str) -> bool | None:
    """Whether the day comes first where the document is from. None if nothing shows where that is."""
    # "LA Fitness" and "Le Pain" make no list French that has decimal points.
    if language == "de" or decimal == "," or currency not in (None, "USD", *_EITHER_WAY):
        return True
    if currency in _EITHER_WAY:
        return None
    signs = bool(_US_ADDRESS.search(text)) + bool(_MONTH_THEN_DAY.search(text))
    if language != "en" and not signs:
        return None
    # Many countries print "$" and put the day first; they levy a GST or VAT, which the US does not.
    if signs < 2 and _SALES_TAX.search(text):
        return True
    # A scan's speck may pass for a lone "$".
    if signs or (currency == "USD" and _DOLLARS.search(text)):
        return False
    return True if _DAY_THEN_MONTH.search(text) or _UK_POSTCODE.search(text) else None


def _longest_column(text: str) -> list[Day]:
    """The dates of a table's column, without those that repeat the one above."""
    columns: dict[int, list[Day]] = defaultdict(list)
    for match in _SLASHED.finditer(text):
        if text.startswith("| ", match.start() - 2):
            cell = text.count("|", text.rfind("\n", 0, match.start()) + 1, match.start())
            columns[cell].append((int(match[4]), int(match[1]), int(match[3])))
    return (
        [day for day, _ in groupby(columns[max(columns, key=lambda at: len(columns[at]))])] if columns else []
    )


def _by_sequence(days: list[Day], local: bool | None) -> DateOrder:
    """A list is mostly sorted by date, and more often covers some days of a month than one day of many."""
    by_day = [(year, second, first) for year, first, second in days]
    in_order = [sorted(one) in (one, one[::-1]) for one in (by_day, days)]
    if in_order[0] != in_order[1]:
        # Against the country it proves nothing: rents that are grouped by payer are sorted the other way.
        if len(days) >= _LIKELY_SORTED and local in (None, in_order[0]):
            return DateOrder(in_order[0])
        if local is None:
            return DateOrder(in_order[0], is_guess=True)
        return DateOrder(local, is_guess=len(days) >= _LIKELY_SORTED)
    months = [sorted({day[:2] for day in one}) for one in (by_day, days)]
    fewer = None if len(set(days)) < 3 or min(map(len, months)) > 1 else len(months[0]) == 1
    if local is None:
        return DateOrder(fewer is not False, is_guess=True)
    steps = {12 * (b[0] - a[0]) + b[1] - a[1] for a, b in pairwise(months[not local])}
    # Rent is paid on the same day of each month or quarter.
    return DateOrder(local, is_guess=fewer not in (None, local) and len(steps) > 1)
