"""Numbers as printed: "1.200,50", "1'200.50", "1 200,50", "12,-", "(500)", "45,1-", "1,5 Mio. €"."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache

from parsing.values.convention import ENGLISH, Convention
from parsing.values.currencies import CURRENCY, currency_in
from parsing.values.grammar import (
    EXACT_PARTS,
    GAP,
    JOINED_CURRENCY,
    MINUS,
    NARROW_GAP,
    NO_CENTS,
    SCALE_LETTER,
    SCALE_PREFIX,
    SCALE_WORD,
    WORD_END,
    exact_digits,
    loose_digits,
    power_of,
)

Span = tuple[int, int]

MOST_DIGITS = 24
# How far before its digits a number's sign, currency and scale may begin.
_REACH = 20
_NARROW, _SPACED = re.compile(loose_digits(NARROW_GAP)), re.compile(loose_digits(GAP))
_UNGROUPED = re.compile(r"[0-9]{1,15}(?:[.,][0-9]{1,2})?")
_MINUS_MARK = re.compile(r"[-−–/]")
_SIGN_BEFORE = re.compile(
    rf"(?:(?<![\w.,%)-]){MINUS}(?:{CURRENCY}{GAP}?)?|{CURRENCY}{GAP}?{MINUS}{GAP}?"
    rf"|(?:^|(?<=[|:] )|(?<=\n)){MINUS}{GAP}(?:{CURRENCY}{GAP}?)?|(?<!\S)\./\. ?)\Z"
)
_SIGN_AFTER = re.compile(rf"(?:{GAP}?(?:{CURRENCY}|%))?(?:{MINUS}(?![\w-])| ?CR\b| {MINUS}(?= ?(?:\||\Z)))")
_OPENING = re.compile(rf"\( ?(?:{CURRENCY}{GAP}?)?\Z")
_CLOSING = re.compile(rf"(?:{GAP}?(?:{CURRENCY}|%))? ?\)")
_CURRENCY_BEFORE = re.compile(rf"{CURRENCY}{GAP}?[-−–(+]? ?\Z")
_CURRENCY_AFTER = re.compile(rf"[-−–)]?{GAP}?{CURRENCY}")
_SCALE_AFTER = re.compile(
    rf"(?P<sign>[-−–)](?={GAP}|[kKmMB]{WORD_END}))?(?:{GAP}?(?P<word>{SCALE_WORD}|{SCALE_PREFIX})"
    rf"(?:{GAP}?(?P<currency>{JOINED_CURRENCY}))?|(?P<letter>{GAP}?{SCALE_LETTER}|{GAP}T(?={GAP}{CURRENCY})))"
)
_SCALE_BEFORE = re.compile(
    rf"(?<![^\W_])(?<!\d{GAP})(?:(?P<word>{SCALE_WORD}|{SCALE_PREFIX}){GAP}?(?P<currency>{JOINED_CURRENCY}))"
    rf"{GAP}?[-−–(]?\Z"
)
# A quick test for the two searches before a number, which fail after a digit or a cell's border.
_UNIT_END = re.compile(rf"[^\s\d|:]{GAP}?[-−–(+]? ?\Z")
_PRICE_FOLLOWS = re.compile(rf"{GAP}?\d")
_FIELD_START = re.compile(rf"(?:\||\t|  |: ) ?(?:{CURRENCY}{GAP}?)?(?:\( ?)?(?:{CURRENCY}{GAP}?)?\Z")
_FIELD_END = re.compile(r" ?(?:\||\t|  |\n|\Z)")
# As in "five hundred dollars ($500)".
_SPELLED_OUT = re.compile(r"(?i:dollars?|euros?|pounds?|francs?|franken) \Z")
_CURRENCY = re.compile(CURRENCY)
_UNIT = re.compile(r"[^\d]{0,24}(?:(?<=m)[23])?")
_EXACT_PARTS = re.compile(EXACT_PARTS)
_EXACT_DIGITS = {mark: re.compile(exact_digits(mark, padded=True)) for mark in ",."}
_BESIDE = re.compile(rf"(?:\+{GAP}?)?(?:{CURRENCY}{GAP}?\+?)?1|(?:\+{GAP}?)?1{GAP}?(?:{CURRENCY}|%)")


@dataclass(frozen=True, slots=True)
class FoundNumber:
    """The span covers the digits, the sign and the scale, not a plain currency or unit after them."""

    value: Decimal
    start: int
    end: int
    currency: str | None = None
    percent: bool = False
    # The power of ten that a scale such as "Mio." has put into the value.
    power: int = 0

    @property
    def unscaled(self) -> Decimal:
        return self.value.scaleb(-self.power)

    def moved(self, offset: int) -> "FoundNumber":
        start, end = self.start + offset, self.end + offset
        return FoundNumber(self.value, start, end, self.currency, self.percent, self.power)

    @property
    def places(self) -> int:
        return max(0, -int(self.value.as_tuple().exponent))


def as_text(value: Decimal) -> str:
    """The decimal string that cells hold: no exponent, no grouping, no negative zero."""
    return format(value if value else abs(value), "f")


def scaled(value: Decimal, power: int) -> Decimal:
    """The value times a power of ten, with all its digits."""
    sign, digits, exponent = value.as_tuple()
    return Decimal(format(Decimal((sign, digits, int(exponent) + power)), "f"))


def _magnitude(digits: str, convention: Convention) -> Decimal | None:
    if _UNGROUPED.fullmatch(digits):
        return Decimal(digits.replace(",", "."))
    if dashed := re.fullmatch(r"(.*\d)([.,])[-−–—]+", digits):
        digits = f"{dashed[1]}{dashed[2]}00"
    parts = re.split(r"(\D)", digits.replace("’", "'"))
    groups, marks = parts[::2], parts[1::2]
    fraction = ""
    if marks and marks[-1] in ".," and marks.count(marks[-1]) == 1:
        could_group = len(marks) == 1 and len(groups[1]) == 3 and re.fullmatch(r"[1-9]\d{0,2}", groups[0])
        if not could_group or marks[-1] == convention.decimal:
            fraction = "." + groups.pop()
            marks.pop()
    if marks:
        # In India, groups before the last have two digits.
        sizes = {len(group) for group in groups[1:-1]}
        regular = sizes <= {3} or (sizes == {2} and marks[0] == ",")
        if len(set(marks)) > 1 or not regular or len(groups[-1]) != 3 or not 0 < len(groups[0]) <= 3:
            return None
    whole = "".join(groups)
    return Decimal((whole or "0") + fraction) if len(whole) + len(fraction) <= MOST_DIGITS else None


def _is_scale(letter: str, number: FoundNumber, *, has_currency: bool, alone: bool) -> bool:
    if not has_currency:
        return alone and letter == "k"
    # After cents and a gap, a letter may be a till's tax mark: "$4.99 B".
    return not letter[0].isspace() or number.places != 2 or (alone and letter[1:] != "B")


def _with_unit(text: str, number: FoundNumber, usual: str | None, alone: bool) -> tuple[FoundNumber, int]:
    """Adds currency and scale to bare digits. Also gives the place at which a closing sign may stand."""
    start, end, lead = number.start, number.end, max(0, number.start - _REACH)
    may_have_unit = _UNIT_END.search(text, max(lead, start - 4), start)
    before = may_have_unit and _CURRENCY_BEFORE.search(text, lead, start)
    if scale := _SCALE_AFTER.match(text, end):
        after = _CURRENCY_AFTER.match(text, scale.end())
        # In "2m € 5,00", the currency is the next number's.
        after = None if after and _PRICE_FOLLOWS.match(text, after.end()) else after
        sign = scale["currency"] or (found[0] if (found := after or before) else "")
        if scale["word"] or _is_scale(scale["letter"], number, has_currency=bool(sign), alone=alone):
            power = power_of(scale["word"] or scale["letter"])
            value, currency = scaled(number.value, power), currency_in(sign, usual)
            whole = FoundNumber(value, start, scale.end(), currency, power=power)
            return whole, end if scale["sign"] else scale.end()
    if may_have_unit and (scale := _SCALE_BEFORE.search(text, lead, start)):
        power, currency = power_of(scale["word"]), currency_in(scale["currency"], usual)
        return FoundNumber(scaled(number.value, power), scale.start(), end, currency, power=power), end
    named = _CURRENCY_AFTER.match(text, end) or before
    currency = currency_in(named[0], usual) if named else None
    percent = text[end : end + 3].lstrip("-−–)").lstrip().startswith("%")
    return FoundNumber(number.value, start, end, currency, percent), end


def _negative_span(text: str, digits: int, number: FoundNumber, tail: int, alone: bool) -> Span | None:
    """The number's span with its sign, if it has one.

    Brackets and a hyphen at the end have other uses in a sentence. They are a sign for an amount of
    money, and for any number that fills a cell or field.
    """
    lead = max(0, digits - _REACH)
    before = text[lead:digits]
    for place in {digits, number.start} if _MINUS_MARK.search(before) else ():
        if minus := _SIGN_BEFORE.search(text, lead, place):
            return min(minus.start(), number.start), number.end
    if number.start < digits and re.fullmatch(MINUS, before[-1]):
        return number.start, number.end
    minus = _SIGN_AFTER.match(text, tail)
    opening = None
    if "(" in before:
        opening = _OPENING.search(text, lead, digits) or _OPENING.search(text, lead, number.start)
    closing = minus or (_CLOSING.match(text, tail) if opening else None)
    if not closing:
        return None
    start = min(opening.start(), number.start) if opening and not minus else number.start
    end = max(closing.end(), number.end)
    ends_field = bool(_FIELD_END.match(text, end))
    if alone or (ends_field and _FIELD_START.search(text, lead, number.start)):
        return start, end
    is_money = not number.percent and (bool(number.currency) or number.places == 2)
    if minus:
        return (start, end) if is_money or (ends_field and number.places) else None
    is_remark = (number.power and tail == number.end) or (
        text[start + 1 : digits].strip() and _SPELLED_OUT.search(text, max(0, start - _REACH), start)
    )
    return (start, end) if is_money and not is_remark else None


def _found(
    text: str, match: re.Match[str], convention: Convention, alone: bool = False
) -> FoundNumber | None:
    value = _magnitude(match[0], convention)
    if value is None:
        return None
    start, end = match.span()
    number = FoundNumber(value, start, end)
    # Most numbers fill a table's cell, and so have no sign or unit to look for.
    if end - start == len(text) or (text[start - 2 : start] == "| " and text[end : end + 2] == " |"):
        return number
    number, tail = _with_unit(text, number, convention.currency, alone)
    if span := _negative_span(text, match.start(), number, tail, alone):
        return replace(number, value=-number.value, start=span[0], end=span[1])
    return number


def find_numbers(
    text: str, convention: Convention = ENGLISH, start: int = 0, end: int | None = None
) -> list[FoundNumber]:
    """Every number in `text[start:end]`. "26.10.2022" and "1.2.3" are none."""
    pattern = _SPACED if convention.spaced else _NARROW
    matches = pattern.finditer(text, start, len(text) if end is None else end)
    return [found for match in matches if (found := _found(text, match, convention))]


def read_number(text: str, convention: Convention = ENGLISH) -> FoundNumber | None:
    """The number of a cell or field that is one number, with at most a currency or a short unit."""
    match = _SPACED.search(text)
    if not match or match.start() > 16 or not (found := _found(text, match, convention, alone=True)):
        return None
    if found.end - found.start == len(text):
        return found
    if any(map(str.isalpha, _CURRENCY.sub("", text[found.end :]))):
        # The hyphen in "10- bis" is no sign.
        found = _found(text, match, convention) or found
    before = _CURRENCY.sub("", text[: found.start])
    if not re.fullmatch(r"[\s(+*~@x×]*", before) or not _UNIT.fullmatch(text[found.end :].rstrip()):
        return None
    return found


def parse_number(text: str, convention: Convention = ENGLISH) -> Decimal | None:
    found = read_number(text.strip(), convention)
    return found.value if found else None


@lru_cache(maxsize=1024)
def read_form(before: str, after: str) -> FoundNumber | None:
    """What 1 means between these two texts. None if they hold more than a sign, a scale and a unit."""
    text = f"{before}1{after}"
    found = read_number(text)
    if not found or re.search(r"CR|\./\.", text) or len(_CURRENCY.findall(text)) + text.count("%") > 1:
        return None
    return found if _BESIDE.fullmatch(f"{text[: found.start]}1{text[found.end :]}") else None


def read_exactly(text: str, mark: str) -> FoundNumber | None:
    """All of `text` as one number with the decimal mark `mark`, and any sign, scale, currency or %."""
    parts = _EXACT_PARTS.match(text) if len(text) < 100 else None
    if (
        not parts
        or not _EXACT_DIGITS[mark].fullmatch(parts[2])
        or not (form := read_form(parts[1], parts[3]))
    ):
        return None
    digits = re.sub(rf"[^-+\deE{mark}]", "", re.sub(NO_CENTS, "", parts[2])).replace(",", ".")
    value = scaled(Decimal(digits).copy_sign(form.value), form.power)
    if sum(map(str.isdigit, as_text(value))) > MOST_DIGITS:
        return None
    return replace(form, value=value, start=0, end=len(text))


def read_in_any_language(text: str) -> FoundNumber | None:
    """For a value without a document or a locale: "1.200" and "1,200" are both twelve hundred."""
    readings = [found for mark in ",." if (found := read_exactly(text, mark))]
    return max(readings, key=lambda found: abs(found.value), default=None)


def locate_number(
    text: str, value: Decimal, convention: Convention = ENGLISH, start: int = 0, end: int | None = None
) -> list[FoundNumber]:
    """Where a known value is printed, whether or not the spaces near it group thousands.

    The digits alone find a number with a scale too: 1.5 finds "1,5 Mio.", with its full value.
    """
    stop = len(text) if end is None else end
    significant = as_text(value).replace(".", "").strip("-0")
    places = {
        found.end: found
        for pattern in (_NARROW, _SPACED)
        for match in pattern.finditer(text, start, stop)
        if re.sub(r"\D", "", match[0]).strip("0") == significant
        and (found := _found(text, match, convention))
        and value in (found.value, found.unscaled)
    }
    return [places[place] for place in sorted(places)]
