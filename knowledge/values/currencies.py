"""Currency signs and codes."""

import re
from collections import Counter

_CODES = (
    "EUR USD GBP CHF JPY CNY CAD AUD NZD SEK NOK DKK PLN CZK HUF RON BGN INR MYR SGD HKD ZAR BRL MXN AED "
    "ILS KRW THB IDR"
)
SIGNS = {code: code for code in _CODES.split()} | {
    **dict.fromkeys(["€", "Euro", "Euros", "euro", "euros", "EURO", "EUROS", "Eur", "eur"], "EUR"),
    **dict.fromkeys(["$", "US$", "Dollar", "Dollars", "dollar", "dollars", "usd"], "USD"),
    **dict.fromkeys(["Fr.", "SFr.", "SFr", "sFr.", "Franken", "chf"], "CHF"),
    **dict.fromkeys(["£", "gbp"], "GBP"),
    **dict.fromkeys(["₹", "Rs.", "Rs"], "INR"),
    **dict.fromkeys(["C$", "CA$"], "CAD"),
    **dict.fromkeys(["A$", "AU$"], "AUD"),
    **{"NZ$": "NZD", "S$": "SGD", "HK$": "HKD", "R$": "BRL", "¥": "JPY", "RM": "MYR"},
    **{"zł": "PLN", "Kč": "CZK"},
}


def _source(sign: str) -> str:
    before = r"(?<![^\W\d])" if sign[0].isalpha() else ""
    after = r"(?![^\W\d])" if sign[-1].isalpha() else ""
    return before + re.escape(sign) + after


CURRENCY = "(?:" + "|".join(_source(sign) for sign in sorted(SIGNS, key=len, reverse=True)) + ")"
_FIRST = re.escape("".join(sorted({sign[0] for sign in SIGNS})))
_CURRENCY = re.compile(f"(?=[{_FIRST}]){CURRENCY}")
_DOLLARS = ("USD", "CAD", "AUD", "NZD", "SGD", "HKD", "MXN", "MYR")


def currency_in(text: str, usual: str | None = None) -> str | None:
    """The ISO code of the first currency in a text. A bare "$" is the document's `usual` dollar."""
    match = _CURRENCY.search(text)
    if not match:
        return None
    return usual if match[0] == "$" and usual in _DOLLARS else SIGNS[match[0]]


def main_currency(text: str) -> str | None:
    """The currency that a document uses most, preferring signs that stand beside a number."""
    counts: Counter[str] = Counter()
    for match in _CURRENCY.finditer(text):
        around = text[max(0, match.start() - 2) : match.end() + 2]
        if any(character.isdigit() for character in around):
            counts[match[0]] += 3
        elif match[0] not in ("RM", "Fr.", "Rs", "Rs.", "Franken", "RON"):
            counts[match[0]] += 1
    dollar = next((SIGNS[sign] for sign, _ in counts.most_common() if _is_named_dollar(sign)), "USD")
    codes: Counter[str] = Counter()
    for sign, count in counts.items():
        codes[dollar if sign == "$" else SIGNS[sign]] += count
    return codes.most_common(1)[0][0] if codes else None


def _is_named_dollar(sign: str) -> bool:
    return sign != "$" and SIGNS[sign] in _DOLLARS
