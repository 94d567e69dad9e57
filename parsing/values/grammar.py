"""The parts that a printed number is made of. Every reader of numbers builds on these.

`DIGIT_RUN`, `EXACT_PARTS` and `exact_digits` also run in DuckDB, so they use no look-around.
"""

from parsing.values.currencies import CURRENCY

MINUS = "[-−–]"
NARROW_GAP = "[\u00a0\u202f\u2009]"
GAP = "[ \u00a0\u202f\u2009]"
APOSTROPHES = "'’"
# "12,-" has no cents.
NO_CENTS = "[.,][-−–—]{1,2}"
EXPONENT = "[eE][-+][0-9]{1,3}"

# Powers of ten. The words count in any letter case; the letters are units too, and need a currency.
SCALE_WORDS = {
    **dict.fromkeys(["tsd", "tausend", "thousand", "thousands", "duizend"], 3),
    **dict.fromkeys(["mio", "mln", "mn", "mill.", "million", "millions", "millionen", "miljoen"], 6),
    **dict.fromkeys(["mrd", "mld", "bn", "milliarde", "milliarden", "milliard", "milliards", "miljard"], 9),
    **dict.fromkeys(["billion", "billions"], 9),
    **dict.fromkeys(["billionen", "trillion", "trillions"], 12),
}
SCALE_LETTERS = {"k": 3, "K": 3, "T": 3, "m": 6, "M": 6, "MM": 6, "B": 9, "Md": 9, "Mia": 9, "Bio": 12}
WORD_END = r"(?![^\W_])"
_WORDS = "|".join(word.replace(".", r"\.") for word in sorted(SCALE_WORDS, key=len, reverse=True))
SCALE_WORD = rf"(?!MN)(?ai:{_WORDS})(?:(?=EUR|USD|CHF|GBP)|{WORD_END})\.?"
# As in "$250k" and "5m EUR". A "T" in this place is a till's tax mark.
SCALE_LETTER = rf"(?:MM|[kKmMB]){WORD_END}"
# The scale in "TEUR", "k€" and "Mia. CHF".
_JOINED = "EUR|Euro?|USD|CHF|GBP|CAD|AUD|JPY|SEK|NOK|DKK|PLN|CZK"
SCALE_PREFIX = rf"(?:[TkKM]|Md|(?:Mia|Bio)\.?{GAP}?)(?=[€$£]|(?:{_JOINED}){WORD_END})"
# A currency where a scale may stand directly before it.
JOINED_CURRENCY = rf"(?:{CURRENCY}|(?:{_JOINED}){WORD_END})"


def power_of(scale: str) -> int:
    word = scale.strip().rstrip(".")
    return SCALE_LETTERS.get(word) or SCALE_WORDS.get(word.lower()) or SCALE_WORDS[f"{word.lower()}."]


def loose_digits(gap: str) -> str:
    """Digits with any marks, in running text. `gap` may group thousands."""
    tail = rf"(?:[.,]\d+|{NO_CENTS}(?!\d))?"
    return rf"\d{{1,3}}(?:{gap}\d{{3}}(?!\d))+{tail}|\d+(?:[.,'’]\d+){{0,12}}{tail}|(?<![\w.,])[.,]\d+"


def exact_digits(mark: str, *, padded: bool = False) -> str:
    """Digits whose decimal mark is `mark`. They begin with a needless zero only if `padded`."""
    other = "." if mark == "," else ","
    groups = [f"[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+" for group in (f"[{other}]", f"[{APOSTROPHES}]", GAP)]
    # In India, groups before the last have two digits.
    groups += ["[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"] if mark == "." else []
    whole = f"(?:{'[0-9]+' if padded else '0|[1-9][0-9]*'}|{'|'.join(groups)})"
    return f"{whole}(?:[{mark}](?:[0-9]+|[-−–—]{{1,2}}))?|[{mark}][0-9]+|[0-9](?:[{mark}][0-9]+)?{EXPONENT}"


DIGIT_RUN = rf"[.,]?[0-9]+(?:(?:[.,'’]|{GAP})[0-9]+)*(?:{NO_CENTS}|{EXPONENT})?"
# Splits a value into what stands before its digits, the digits, and the rest. "Fr.5" is five francs.
EXACT_PARTS = rf"^((?:[A-Za-z]\.|[^0-9])*?)({DIGIT_RUN})([^0-9]*)$"
