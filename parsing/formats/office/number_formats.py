"""A spreadsheet's number as its format shows it, without grouping; dates and times as in ISO 8601."""

import math
import re
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache
from locale import windows_locale
from typing import Literal, NamedTuple
from unicodedata import category

from babel.numbers import get_territory_currencies, is_currency

from parsing.values.grammar import EXACT_PARTS
from parsing.values.numbers import read_form

BUILT_IN = {
    **dict.fromkeys((1, 3, 5, 6, 37, 38, 41, 42), "0"),
    **dict.fromkeys((2, 4, 7, 8, 39, 40, 43, 44), "0.00"),
    **dict.fromkeys((14, 15, 16, 17, *range(27, 37), *range(50, 59)), "yyyy-mm-dd"),
    **dict.fromkeys((18, 19, 20, 21, 45, 47), "h:mm"),
    9: "0%",
    10: "0.00%",
    22: "yyyy-mm-dd h:mm",
    46: "[h]:mm",
}
_SHARED_SIGNS = {
    "$": ("CAD", "AUD", "NZD", "SGD", "HKD", "MXN"),
    **dict.fromkeys(("¥", "￥"), ("CNY",)),
    **dict.fromkeys(("kr", "kr."), ("SEK", "NOK", "DKK", "ISK")),
}
_PARTS = re.compile(EXACT_PARTS)
_PIECE = re.compile(r'"[^"]*"|\\.|[_*].|\[[^\]]*\]|general|.', re.IGNORECASE | re.DOTALL)
_EXACT = Context(prec=400, rounding=ROUND_HALF_UP)


class Stored(str):
    """A number as its cell shows it, with the unrounded value that the cell holds."""

    __slots__ = ("value",)
    value: float

    @classmethod
    def of(cls, text: str, value: float) -> "Stored":
        cell = cls(text)
        cell.value = value
        return cell


class Figure(Stored):
    """A number that is written with a decimal point, whatever the sheet's language."""

    __slots__ = ()


class _Format(NamedTuple):
    kind: Literal["general", "fixed", "date", "moment", "time"]
    before: str = ""
    digits: str = ""
    after: str = ""


def shown(value: float, code: str, *, from_1904: bool = False) -> str:
    if not math.isfinite(value):
        return str(value)
    form = _parsed(code)
    if form.kind in ("date", "moment", "time") and 0 <= value < 2_900_000:
        return _moment(value, form.kind, from_1904)
    number = Decimal(f"{value:.15g}")
    if "%" in form.digits:
        number *= 100
    text = format(abs(number).normalize(), "f")
    if form.kind == "fixed":
        whole, _, places = form.digits.partition(".")
        most, least = len(re.findall("[0#?]", places)), places.count("0")
        number = _EXACT.quantize(number, Decimal(1).scaleb(-most))
        left, _, right = format(abs(number), "f").partition(".")
        right = right.rstrip("0").ljust(least, "0")
        text = left.zfill(whole.count("0")) + (f".{right}" if right else "")
    text = f"{'-' if number < 0 else ''}{form.before}{text}{'%' if '%' in form.digits else ''}{form.after}"
    return Figure.of(" ".join(text.split()), value)


def shown_currency(text: str) -> str:
    """The currency beside a cell's number: its code, or the sign itself if that is not a known one."""
    parts = _PARTS.match(text)
    return _currency_among(parts[1], parts[3]) if parts else ""


@lru_cache(maxsize=1024)
def _currency_among(before: str, after: str) -> str:
    if form := read_form(before, after):
        return form.currency or ""
    sign = f"{before}{after}".strip("-() \u00a0")
    is_symbol = any(category(character) == "Sc" for character in sign) and len(sign) < 4
    return sign if is_symbol or sign in _SHARED_SIGNS or (len(sign) == 3 and is_currency(sign)) else ""


@lru_cache(maxsize=512)
def _parsed(code: str) -> _Format:
    """Only the section for positive numbers counts: red or brackets become a minus sign."""
    before = digits = after = letters = ""
    for piece in _PIECE.findall(code):
        if piece == ";":
            break
        literal = ""
        if piece.lower() == "general":
            digits += "G"
        elif piece in "0#?.,%":
            digits += piece
        elif piece[0] in '"\\':
            literal = piece[1:].removesuffix('"')
        elif piece.startswith("[$"):
            literal = _currency(*piece[2:-1].partition("-")[::2])
        elif re.fullmatch(r"\[?([ymdhse/])\1*\]?", piece, re.IGNORECASE):
            letters += piece.lower()
        elif len(piece) == 1 and piece != "@":
            literal = piece
        before, after = (before, after + literal) if digits else (before + literal, after)
    timed = "h" in letters or "s" in letters
    if "y" in letters or "d" in letters or ("m" in letters and not timed):
        return _Format("moment" if timed else "date")
    if timed:
        return _Format("time")
    if letters or not digits or re.search(r"\d|-", after):  # Exponents, fractions and patterns
        return _Format("general")
    if digits.endswith(","):  # Shown in thousands, which the unit after it then says.
        return _Format("general")
    return _Format("general" if "G" in digits else "fixed", before.lstrip(), digits, after.rstrip())


def _currency(sign: str, place: str) -> str:
    """A sign that several currencies share, as the code that the format's locale gives it."""
    if sign not in _SHARED_SIGNS:
        return sign
    if re.fullmatch("[0-9A-Fa-f]+", place):
        place = windows_locale.get(int(place, 16) & 0xFFFF, "")
    codes = get_territory_currencies(place[-2:].upper())
    return next((f" {code} " for code in codes if code in _SHARED_SIGNS[sign]), sign)


def _moment(days: float, kind: str, from_1904: bool) -> str:
    seconds = round(days * 86400)
    if kind == "time" and days < 10_000:
        return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}".removesuffix(":00")
    # Excel counts a 29 February 1900 that never was.
    epoch = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 31 if days < 60 else 30)
    moment = epoch + timedelta(seconds=seconds)
    if kind == "date" or not seconds % 86400:
        return moment.date().isoformat()
    return moment.isoformat(" ").removesuffix(":00")
