"""How one document writes numbers and dates, inferred from its own text."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from parsing.values.currencies import CURRENCY, main_currency
from parsing.values.date_order import date_order
from parsing.values.languages import document_language

_SAMPLE = 60_000
_DIGIT_RUN = re.compile(r"(?<![\w.,/-])-?(\d[\d.,'’]*\d)(?![\w/]|[.,-]\d)")
_THOUSANDS = r"(?<![\d.,])[1-9]\d{0,2}([.,])\d{3}(?![.,]?\d)"
_WHOLE_MONEY = re.compile(rf"{_THOUSANDS} ?{CURRENCY}(?!/)|{CURRENCY} ?{_THOUSANDS}(?!/)")


@dataclass(frozen=True, slots=True)
class Convention:
    """Settles only what a value leaves open: "1.200" and "03/04/2025", but never "1.200,00"."""

    decimal: Literal[",", "."] = "."
    day_first: bool = True
    # Whether an ordinary space may group thousands in running text, as in "1 200,00".
    spaced: bool = False
    currency: str | None = None
    language: str = "en"
    # Nothing in the document settles `day_first`.
    order_is_guess: bool = False


ENGLISH = Convention()
GERMAN = Convention(decimal=",", language="de")


def infer_convention(text: str) -> Convention:
    sample = text if len(text) <= _SAMPLE else text[: _SAMPLE // 2] + "\n" + text[-_SAMPLE // 2 :]
    language, currency = document_language(sample), main_currency(sample)
    decimal = _decimal_mark(sample) or ("." if language == "en" or currency == "CHF" else ",")
    spaced = language == "fr" or (
        bool(re.search(r"(?:\| |: |\t)[-+−]?\d{1,3} \d{3}[.,]\d\d\b", sample))
        and not re.search(r"\d[.,']?\d{3}[.,]\d\d\b", sample)
    )
    order = date_order(text, sample, language, currency, decimal)
    return Convention(decimal, order.day_first, spaced, currency, language, order.is_guess)


def _decimal_mark(text: str) -> Literal[",", "."] | None:
    votes: Counter[str] = Counter()
    for run in _DIGIT_RUN.findall(text):
        if match := re.fullmatch(r"\d{1,3}(?:([.,'’])\d{3})+(?!\1)([.,])\d+", run):
            votes[match[2]] += 4
        elif match := re.fullmatch(r"\d+([.,])\d\d", run):
            # Clause numbers, times and short dates use the point in every language.
            votes[match[1]] += 2 if match[1] == "," else 1
    if votes[","] == votes["."]:
        # Money has no three decimals, so "1.200 €" groups thousands.
        for match in _WHOLE_MONEY.finditer(text):
            votes["," if (match[1] or match[2]) == "." else "."] += 1
    if votes[","] == votes["."]:
        return None
    return "," if votes[","] > votes["."] else "."
