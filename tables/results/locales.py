"""How the user's locale writes numbers and dates."""

import os
import re
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import lru_cache

from babel import Locale, UnknownLocaleError
from babel.numbers import get_decimal_symbol, get_group_symbol
from django.conf import settings
from django.utils.translation import get_language


@dataclass(frozen=True)
class Formats:
    tag: str
    decimal: str
    group: str
    # Such as "{d:02}.{m:02}.{y:04}".
    date_pattern: str
    # What Excel expects between the fields of a CSV file.
    separator: str

    @property
    def day_first(self) -> bool:
        return self.date_pattern.index("{d") < self.date_pattern.index("{m")

    def number(self, value: Decimal, *, grouped: bool = True, places: int = 0) -> str:
        """With all its digits, and at least `places` after the decimal mark."""
        whole, _point, fraction = format(value or abs(value), ",f" if grouped else "f").partition(".")
        whole = whole.replace(",", self.group)
        return whole + self.decimal + fraction.ljust(places, "0") if fraction or places else whole

    def date(self, value: date) -> str:
        return self.date_pattern.format(d=value.day, m=value.month, y=value.year)


@lru_cache(maxsize=256)
def formats_of(tag: str) -> Formats | None:
    """For a tag such as "de-CH" or "de_CH.UTF-8". None if no such locale is known."""
    match = re.match(r"([a-z]{2,3})(?:[-_]([a-z]{2}))?(?![a-z])", tag.lower())
    if not match:
        return None
    language, region = match[1], (match[2] or "").upper()
    try:
        locale = Locale.parse(f"{language}_{region}" if region else language)
    except (UnknownLocaleError, ValueError):
        return formats_of(language) if region else None
    decimal = "," if get_decimal_symbol(locale) == "," else "."
    short = locale.date_formats["short"].pattern
    order = sorted("dmy", key=short.lower().find)
    mark = next((sign for sign in short if sign in "./-"), "-")
    pattern = mark.join("{y:04}" if part == "y" else f"{{{part}:02}}" for part in order)
    separator = ";" if decimal == "," or region in ("CH", "LI") else ","
    return Formats(
        "-".join(filter(None, (language, region))), decimal, get_group_symbol(locale), pattern, separator
    )


def _first_known(*tags: str) -> Formats:
    return next(found for tag in (*tags, get_language() or "", "en") if (found := formats_of(tag)))


def browser_formats(accept_language: str = "") -> Formats:
    """The page's language in the browser's region; or the browser's own locale, if we lack its language."""
    tags = [tag.partition(";")[0].strip().lower() for tag in accept_language[:200].split(",")]
    language = (get_language() or "en")[:2]
    if tags[0][:2] not in dict(settings.LANGUAGES) and formats_of(tags[0]):
        return _first_known(tags[0])
    return _first_known(*(tag for tag in tags if tag[:2] == language))


def terminal_language() -> str:
    """The shell's language if it is one of ours, else English."""
    language = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")[:2]
    return language if language in dict(settings.LANGUAGES) else "en"


def terminal_formats() -> Formats:
    """The shell's locale or, where it has none, that of the active language."""
    return _first_known(next(filter(None, map(os.environ.get, ("LC_ALL", "LC_NUMERIC", "LANG"))), ""))
