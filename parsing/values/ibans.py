"""Finds IBANs however they are grouped, and tests their length and check digits."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_COUNTRIES = {
    15: "NO",
    16: "BE",
    18: "DK FI FO GL NL",
    19: "MK SI",
    20: "AT BA EE KZ LT LU XK",
    21: "CH HR LI LV",
    22: "BG BH CR DE GB GE IE ME RS VA",
    23: "AE GI IL",
    24: "AD CZ ES MD PK RO SA SE SK TN",
    25: "PT",
    26: "IS TR",
    27: "FR GR IT MC SM",
    28: "AL AZ BY CY HU LB PL",
    29: "BR EG QA UA",
    30: "JO KW MU",
    31: "MT",
}
_LENGTHS = {country: length for length, countries in _COUNTRIES.items() for country in countries.split()}
_START = re.compile(r"(?<![^\W_])([A-Z]{2}) ?[0-9]{2}|(?<=IBAN)([A-Z]{2})[0-9]{2}")
_GROUP = re.compile(r"[\s.-]{0,2}([A-Z0-9]+)(?![^\W_])")
_LABEL = re.compile(r"(?i)IBAN(?:[ -]?(?:Nr|No|number|code))?[\s.:|*]*$")
_PRINTED = re.compile(r"[A-Z]{2} ?[0-9]{2}(?: ?[A-Z]{4}(?= ?[0-9]))?(?: ?[A-Z]?[0-9][A-Z0-9]*){1,9}")
_MASKED = re.compile(r"(?i)xx|[*•…▇█]|\.\.")


class FoundIban(NamedTuple):
    value: str
    start: int


def compact(text: str) -> str:
    return re.sub(r"[^A-Z0-9]", "", text.upper())


def grouped(iban: str) -> str:
    return " ".join(iban[at : at + 4] for at in range(0, len(iban), 4))


def is_valid(iban: str) -> bool:
    """Of the compact form. A country that is not listed may have any length."""
    if not re.fullmatch(r"[A-Z]{2}[0-9]{2}[A-Z0-9]{11,30}", iban):
        return False
    digits = "".join(str(int(sign, 36)) for sign in iban[4:] + iban[:4])
    return len(iban) == _LENGTHS.get(iban[:2], len(iban)) and int(digits) % 97 == 1


def find_ibans(text: str) -> Iterator[FoundIban]:
    """The valid ones, and whatever else is labelled as one and not masked."""
    for start in _START.finditer(text):
        at, value, length = start.start(), "", _LENGTHS.get(start[1] or start[2], 0)
        end = at
        while len(value) < length and (group := _GROUP.match(text, end, at + 80)):
            value, end = value + group[1], group.end()
        if is_valid(value):
            yield FoundIban(value, at)
        elif _LABEL.search(text, max(0, at - 24), at) and (printed := _PRINTED.match(text, at, at + 50)):
            value = compact(printed[0])
            if len(value) >= 12 and not _MASKED.search(text, at, printed.end() + 3):
                yield FoundIban(value, at)
