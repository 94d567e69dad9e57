"""Currency signs and codes."""

import re
from collections import Counter
from collections.abc import Iterator

_CODES = (
    "EUR USD GBP CHF JPY CNY CAD AUD NZD SEK NOK DKK PLN CZK HUF RON BGN INR MYR SGD HKD ZAR BRL MXN AED "
    "ILS KRW THB IDR TRY RUB UAH ISK RSD QAR KWD TWD VND EGP NGN"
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
    **{"zł": "PLN", "Kč": "CZK", "￥": "JPY", "₺": "TRY", "₽": "RUB", "₩": "KRW", "₪": "ILS"},
}


def _any_sign(*, first_is_letter: bool, last_is_letter: bool) -> str:
    signs = (
        one for one in SIGNS if (one[0].isalpha(), one[-1].isalpha()) == (first_is_letter, last_is_letter)
    )
    return "(?:" + "|".join(map(re.escape, sorted(signs, key=len, reverse=True))) + ")"


_FIRST = re.escape("".join(sorted({sign[0] for sign in SIGNS})))
# This is tried at every place near every number, so one look at the first character rules most places out.
CURRENCY = (
    rf"(?:(?=[{_FIRST}])(?:{_any_sign(first_is_letter=False, last_is_letter=False)}"
    rf"|(?<![^\W\d])(?:{_any_sign(first_is_letter=True, last_is_letter=False)}"
    rf"|{_any_sign(first_is_letter=True, last_is_letter=True)}(?![^\W\d]))))"
)
_CURRENCY = re.compile(CURRENCY)
# Also finds the currency in "TEUR".
_MENTION = re.compile(rf"(?=[{_FIRST}])(?:{CURRENCY}|(?<=\b[TkM])(?:EUR|USD|CHF|GBP)\b)")
_DOLLARS = ("USD", "CAD", "AUD", "NZD", "SGD", "HKD", "MXN", "MYR")
# What heads a column of currencies, in any letter case.
CURRENCY_LABEL = r"w(?:ä|ae?)hrung|currenc|devise|monnaie|munt|\b(?:whg|whrg|wkz|währ|ccy|curr?)\b"
_TOTAL = re.compile(r"(?i)summe|gesamt|total|totaal|(?:rechnungs|end|zahl)betrag|zu zahlen|\bdue\b|à payer")
_DECLARES = re.compile(
    rf"(?i)(?:(?:{CURRENCY_LABEL})\w*|betrag|beträge|preise?|amounts?|prices?|netto|brutto|montant|prix"
    r"|bedrag|prijs|wert|\bin|\ben)[ .:|\t/(\[]*\Z"
)
_AFTER_AMOUNT = re.compile(r"(?<![\w.,])(\d[\d.,'’]*)[-–)]{0,2}\s?(?:\w{2,10}\.? (?=[€$£])|[TkKMm])?\Z")
_BEFORE_AMOUNT = re.compile(r"\s?[-−(]?(\d[\d.,'’]*\d|\d|\.\d\d)(?:[kKmM]|bn)?(?![\w.,]\w|\w)")
_FIELD_BORDER = re.compile(r"\||\t|  |\n")
_WORD_FOLLOWS = re.compile(r"[- ]([^\W\d_]{3,})")
_SURE_AMOUNT = re.compile(r"(?:\d[.,]\d\d|\d{3}|\bin) ?\Z")
# These name nothing but money. Others are also software, rooms, people and pallets.
_PLAINLY_MONEY = ("EUR", "USD", "CHF", "GBP")
_ALSO_WORDS = ("CAD", "RM", "RON", "Fr.", "Rs", "Rs.", "Franken", "AED", "ILS", "INR", "TRY", "RUB", "NOK")


def currency_in(text: str, usual: str | None = None) -> str | None:
    """The ISO code of the first currency in a text. A bare "$" is the document's `usual` dollar."""
    match = _CURRENCY.search(text)
    if not match:
        return None
    return usual if match[0] == "$" and usual in _DOLLARS else SIGNS[match[0]]


def main_currency(text: str) -> str | None:
    """The currency of a document's totals, else the one that it declares, else that of most amounts.

    A currency word in a name says nothing, and neither do amounts in several currencies.
    """
    mentions = list(_mentions(text))
    named = Counter(SIGNS[sign] for sign, _ in mentions if sign != "$" and SIGNS[sign] in _DOLLARS)
    dollar = named.most_common(1)[0][0] if named else "USD"
    codes = [(dollar if sign == "$" else SIGNS[sign], place) for sign, place in mentions]
    overall = Counter(code for code, _ in codes)
    for wanted in ("total", "label", "amount"):
        counts = Counter(code for code, place in codes if place == wanted)
        if counts:
            best = max(counts, key=lambda code: (counts[code], overall[code]))
            return best if wanted != "amount" or 3 * counts[best] >= 2 * counts.total() else None
    return next(iter(overall)) if len(overall) == 1 else None


def _mentions(text: str) -> Iterator[tuple[str, str]]:
    """Each sign that means money, with its place: `total`, `label`, `amount` or `alone`."""
    for match in _MENTION.finditer(text):
        sign = match[0]
        before = text[max(0, match.start() - 80) : match.start()].rpartition("\n")[2]
        after = text[match.end() : match.end() + 40]
        left, right = _FIELD_BORDER.split(before)[-1].lstrip(), _FIELD_BORDER.split(after)[0].rstrip()
        is_sure = sign in _PLAINLY_MONEY or not sign.rstrip(".").isalpha()
        word = None if is_sure or _SURE_AMOUNT.search(left) else _WORD_FOLLOWS.match(right)
        if word and (sign in _ALSO_WORDS or word[1][0].isupper()):
            continue
        amount = _AFTER_AMOUNT.search(left) or _BEFORE_AMOUNT.match(right)
        if amount and sign in _ALSO_WORDS and re.fullmatch(r"\d|(?:19|20)\d\d", amount[1]):
            continue
        words = re.findall(r"[^\W\d_]{3,}", f"{left} {right}")
        if _TOTAL.search(before) and (amount or len(words) < 3):
            yield sign, "total"
        elif amount:
            # An amount within a row's description is not what the row costs.
            if not ("|" in before and any(word[:3] not in ("Mio", "Tsd", "Mrd", "mil") for word in words)):
                yield sign, "amount"
        elif _DECLARES.search(before.removesuffix("T")):
            yield sign, "label"
        elif sign not in _ALSO_WORDS and (is_sure or not words):
            yield sign, "alone"
