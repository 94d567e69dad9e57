"""The currency and scale that a table gives to a number: by its row, its column's header or its caption."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from parsing.values.currencies import CURRENCY, CURRENCY_LABEL, SIGNS, currency_in
from parsing.values.grammar import JOINED_CURRENCY, SCALE_LETTER, SCALE_PREFIX, SCALE_WORD, power_of
from parsing.values.numbers import read_number

_THOUSAND = r"(?:['’]000s?|000s|1[.,'’ ]?000)(?!\d|[.,]\d)"
_UNIT = re.compile(
    rf"(?:\b(?i:in|en) )?(?<![^\W_])(?:"
    rf"(?P<first>{SCALE_WORD}|{SCALE_PREFIX})(?: ?(?:of |d'|de )?{JOINED_CURRENCY})?"
    rf"|(?<=\b[iIeE]n ){_THOUSAND}(?: ?{CURRENCY})?|(?<=\()(?:{_THOUSAND} ?{CURRENCY}|['’]?000s?(?=\)))"
    rf"|{CURRENCY} ?\(?(?:(?P<last>{SCALE_WORD}|{SCALE_LETTER}(?=\)|$))|['’]?000s?\b)\)?)"
)
_PLAIN_CURRENCY = re.compile(rf"(?:\b(?:in|en) )?{CURRENCY}")
# "Price per thousand" is not in thousands.
_PER = re.compile(r"(?i)(?:\b(?:per|pro|je|par|für|for|ab|bis|über|over)|/) ?\Z")
_CURRENCY_HEADER = re.compile(rf"(?i){CURRENCY_LABEL}|^(?:unit|einheit|valuta)?$")
_LONGEST_CAPTION = 120


@dataclass(frozen=True, slots=True)
class Unit:
    currency: str | None = None
    # Of ten: 3 for "in TEUR".
    power: int = 0


@lru_cache(maxsize=4096)
def unit_of(label: str, usual: str | None = None) -> Unit:
    """What a header such as "Betrag in TEUR" or "Sales ($m)" says. A bare "$" is the `usual` dollar."""
    found = _UNIT.search(label)
    if not found or _PER.search(label, 0, found.start()):
        return Unit(currency_in(label, usual))
    # Further words make it a name, as in "Million Dollar Club".
    if re.match(r" [A-Z][a-z]", label[found.end() :]) and not found.start() and found[0][:3].lower() != "in ":
        return Unit()
    scale = found["first"] or found["last"]
    currency = currency_in(label[found.end("first") :], usual) if found["first"] else None
    return Unit(currency or currency_in(label, usual), power_of(scale) if scale else 3)


def is_scale(text: str, start: int) -> bool:
    """Whether the number at `start` is the scale in a label, as in "Betrag in 1.000 €"."""
    return _UNIT.match(text, start) is not None


def without_unit(label: str) -> str:
    return _PLAIN_CURRENCY.sub(" ", _UNIT.sub(" ", label) if unit_of(label).power else label)


@lru_cache(maxsize=256)
def unit_of_caption(text: str, usual: str | None = None) -> Unit:
    """What a line above a table, such as "Alle Angaben in TEUR", says of its amounts."""
    for line in reversed(text.splitlines()[-3:]):
        found = _UNIT.search(line) if len(line) <= _LONGEST_CAPTION else None
        # A scale after a number is that number's own.
        if found and (found[0][:3].lower() in ("in ", "en ") or line[: found.start()].endswith("(")):
            return unit_of(line, usual)
    return Unit()


@lru_cache(maxsize=4096)
def _may_head_currencies(header: str) -> bool:
    return bool(_CURRENCY_HEADER.search(header))


def currency_of_cell(text: str, header: str, usual: str | None = None) -> str | None:
    """The currency that a cell of a currency column names. Under "Name", "CAD" is none."""
    sign, header = text.strip(), header.strip()
    if not 0 < len(sign) < 9 or not _may_head_currencies(header):
        return None
    if known := next((one for one in (sign, sign.upper().rstrip("."), sign.title()) if one in SIGNS), None):
        return currency_in(known, usual)
    is_code = re.fullmatch("[A-Za-z]{3}", sign) and re.search(f"(?i){CURRENCY_LABEL}", header)
    return sign.upper() if is_code else None


def unit_in_row(header: Sequence[str], cells: Sequence[str], column: int, usual: str | None = None) -> Unit:
    """For an amount that names no currency itself: its row's currency, else its column's."""
    labels = [*header, *[""] * (len(cells) - len(header))]
    own = unit_of(labels[column], usual)
    named = {at: code for at, cell in enumerate(cells) if (code := currency_of_cell(cell, labels[at], usual))}
    if not named:
        return own

    def is_bare_amount(at: int) -> bool:
        number = read_number(cells[at]) if 0 <= at < len(cells) else None
        return bool(number and number.places == 2 and not unit_of(labels[at]).currency)

    # Beside "Amount" and "Currency", "Amount in EUR" is the converted one.
    if own.currency and any(map(is_bare_amount, range(len(cells)))):
        return own
    leads = is_bare_amount(max(named) + 1) and not is_bare_amount(min(named) - 1)
    nearest = min(named, key=lambda at: (abs(at - column), (at > column) == leads))
    return Unit(named[nearest], own.power)
