"""Work out the date or number that a model describes, and check that its operands stand in the source."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal, DecimalException

from parsing.values.dates import add_months, end_of_month
from parsing.values.text_search import words_of

REFERENCE = re.compile(r"\{(\w+)\}")
_DATE_FORMULA = re.compile(
    r"(\d{4}-\d\d-\d\d)((?:\s*[-+]\s*\d{1,5}\s*[a-z]+|\s*,?\s*end of (?:month|quarter|year))*)"
)
_STEP = re.compile(r"([-+])\s*(\d+)\s*([a-z]+?)s?\b|end of (\w+)")
_TOKEN = re.compile(r"\d+(?:\.\d+)?|\S")
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
_DAYS_IN = {"day": 1, "week": 7}

_SMALL = (
    "one first a an ein eine einem einen einer eines erste ersten un une een",
    "two second zwei zweite zweiten deux twee",
    "three third drei dritte dritten trois drie",
    "four fourth vier vierte vierten quatre",
    "five fifth fuenf fuenfte fuenften cinq vijf",
    "six sixth sechs sechste sechsten zes",
    "seven seventh sieben siebte siebten sept zeven",
    "eight eighth acht achte achten huit",
    "nine ninth neun neunte neunten neuf negen",
    "ten tenth zehn zehnte zehnten dix tien",
    "eleven eleventh elf onze",
    "twelve twelfth zwoelf douze twaalf",
    "thirteen dreizehn treize",
    "fourteen vierzehn quatorze veertien",
    "fifteen fifteenth fuenfzehn quinze",
    "sixteen sechzehn seize",
    "seventeen siebzehn",
    "eighteen achtzehn",
    "nineteen neunzehn",
)
_TENS = (
    "twenty twentieth zwanzig vingt twintig",
    "thirty thirtieth dreissig trente dertig",
    "forty vierzig quarante",
    "fifty fuenfzig cinquante",
    "sixty sechzig soixante zestig",
    "seventy siebzig",
    "eighty achtzig",
    "ninety neunzig negentig",
    "hundred hundert einhundert cent honderd",
)
_NUMBER_WORDS = {word: n for n, words in enumerate(_SMALL, 1) for word in words.split()} | {
    word: 10 * n for n, words in enumerate(_TENS, 2) for word in words.split()
}


@dataclass
class Calculation:
    value: date | Decimal
    # What went in, to be looked for in the source.
    dates: list[date] = field(default_factory=list)
    numbers: list[Decimal] = field(default_factory=list)


def calculate(formula: str, known: Mapping[str, str] | None = None) -> Calculation | None:
    """ "2020-03-01 + 3 years - 1 day" or "2 * 19.90"; `{key}` stands for a value in `known`.

    None if it is no such formula.
    """
    filled = REFERENCE.sub(lambda match: (known or {}).get(match[1], "?"), formula).strip().lower()
    if len(filled) > 200:
        return None
    try:
        if match := _DATE_FORMULA.fullmatch(filled):
            return _date(date.fromisoformat(match[1]), match[2])
        return None if re.search(r"\d{4}-\d\d-\d\d", filled) else _number(filled)
    except (ValueError, KeyError, IndexError, OverflowError, DecimalException):
        return None


def _date(start: date, steps: str) -> Calculation:
    day, numbers = start, []
    for sign, digits, unit, period in _STEP.findall(steps):
        if period:
            day = end_of_month(add_months(day, -day.month % _MONTHS_IN[period]))
            continue
        count = int(sign + digits)
        if unit in _DAYS_IN:
            day += timedelta(days=count * _DAYS_IN[unit])
        else:
            day = add_months(day, count * _MONTHS_IN[unit])
        # "The day before" is printed without a number.
        if (digits, unit) != ("1", "day"):
            numbers.append(Decimal(digits))
    return Calculation(day, [start], numbers)


def _number(formula: str) -> Calculation:
    tokens = _TOKEN.findall(formula.replace("×", "*"))[::-1]
    operands: list[Decimal] = []

    def take(*wanted: str) -> str | None:
        return tokens.pop() if tokens and tokens[-1] in wanted else None

    def factor() -> Decimal:
        if take("-"):
            return -factor()
        if take("("):
            value = total()
            if not take(")"):
                raise ValueError(formula)
            return value
        operands.append(Decimal(tokens.pop()))
        return operands[-1] / 100 if take("%") else operands[-1]

    def product() -> Decimal:
        value = factor()
        while operator := take("*", "/"):
            value = value * factor() if operator == "*" else value / factor()
        return value

    def total() -> Decimal:
        value = product()
        while operator := take("+", "-"):
            value = value + product() if operator == "+" else value - product()
        return value

    value = total()
    if tokens:
        raise ValueError(formula)
    if len(operands) == 1:
        return Calculation(operands[0].copy_sign(value), numbers=operands)
    places = max(-int(operand.as_tuple().exponent) for operand in operands)
    if places or value != value.to_integral_value():
        places = max(2, places)
    value = value.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP)
    # Percentages and changes of unit bring numbers that no document prints.
    constants = {1, 7, 12, 100, 1000, 10**6, 10**9}
    return Calculation(value, numbers=[n for n in operands if n not in constants] or operands[:1])


def numbers_in_words(text: str) -> set[int]:
    """The numbers that a text spells out, as terms and periods are: "thirty-six", "vierundzwanzig"."""
    numbers: set[int] = set()
    running = 0
    for word in words_of(text):
        unit, joined, ten = word.partition("und")
        value = _NUMBER_WORDS.get(word)
        if value is None and joined and unit in _NUMBER_WORDS and ten in _NUMBER_WORDS:
            value = _NUMBER_WORDS[unit] + _NUMBER_WORDS[ten]
        if value is None and (adjective := re.match(r"(\w+?)(?:jaehrig|monatig|woechig|taegig)", word)):
            value = _NUMBER_WORDS.get(adjective[1])
        if value is None:
            running = running if word == "and" else 0
            continue
        if value == 100:
            running = 100 * (running if 0 < running < 10 else 1)
        else:
            running = running + value if running % 10 == 0 and value < running else value
        numbers |= {value, running}
    return numbers
