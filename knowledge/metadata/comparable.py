"""Reads a metadata value, or a filter's, as text and where possible as a number or a date."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal

from django.utils import timezone

from parsing.values.convention import GERMAN
from parsing.values.dates import find_dates
from parsing.values.numbers import as_text, read_in_any_language
from parsing.values.text_search import fold
from tenants.storable import one_line

Scalar = str | int | float | bool
LARGEST_NUMBER = 10**24
_TIME = re.compile(r"(?:T|,? )(\d\d?):(\d\d(?::\d\d(?:\.\d+)?)?)(?: Uhr)? ?(Z|[+-]\d\d:?\d\d)?", re.ASCII)


@dataclass(frozen=True)
class Comparable:
    text: str
    number: Decimal | None = None
    day: date | None = None
    moment: datetime | None = None
    currency: str = ""


def is_scalar(value: object) -> bool:
    return isinstance(value, str) or (isinstance(value, int | float) and abs(value) < LARGEST_NUMBER)


def spelled(value: Scalar) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return one_line(value) if isinstance(value, str) else as_text(Decimal(str(value)))


def comparable(value: Scalar) -> Comparable:
    """Parsing is locale-independent, so a filter means the same for everyone."""
    text = spelled(value)
    if not isinstance(value, str | bool):
        return Comparable(text, number=Decimal(text))
    if when := _when(text):
        return Comparable(fold(text), day=when[0], moment=when[1])
    found = read_in_any_language(text)
    return (
        Comparable(fold(text), found.value, currency=found.currency or "")
        if found
        else Comparable(fold(text))
    )


def _when(text: str) -> tuple[date, datetime | None] | None:
    found = find_dates(text, GERMAN) if len(text) < 60 else []
    if not found or found[0].start:
        return None
    day, rest = found[0].value, text[found[0].end :]
    if not rest:
        return day, None
    if not (time := _TIME.fullmatch(rest)):
        return None
    try:
        moment = datetime.fromisoformat(f"{day}T{time[1]:0>2}:{time[2]}{time[3] or ''}")
    except ValueError:
        return None
    # PostgreSQL takes fewer offsets than Python.
    return day, moment.replace(tzinfo=moment.tzinfo or timezone.get_default_timezone()).astimezone(UTC)
