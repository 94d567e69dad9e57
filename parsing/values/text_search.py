"""Compares and finds words regardless of case, accents, umlaut spelling and white space."""

import re
import unicodedata
from functools import lru_cache

_SPELLED_OUT = (
    {"ä": "ae", "ö": "oe", "ü": "ue", "œ": "oe", "æ": "ae", "ø": "o", "ł": "l", "\u00ad": ""}
    | dict.fromkeys("‘’‚`´", "'")
    | dict.fromkeys("“”„«»", '"')
    | dict.fromkeys("‐‑‒–—−", "-")
)
_TO_SPELL_OUT = re.compile(f"[{''.join(_SPELLED_OUT)}]")
_MARKS = re.compile("[\u0300-\u036f]")
_VARIANTS = {
    "ae": "(?:a[eéèêë]|ä|æ)",
    "oe": "(?:o[eéèêë]|ö|œ)",
    "ue": "(?:u[eéèêë]|ü)",
    "ss": "(?:ss|ß)",
    " ": r"\s+",
    "'": "['‘’‚`´]",
    '"': '["“”„«»]',
    "-": "[-‐‑‒–—−]",
}


def fold(text: str) -> str:
    """Lower case, "ü" as "ue", no accents, plain quotes and dashes, single spaces."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).casefold()
        # Over a whole document, this is many times as fast as `translate`.
        text = _TO_SPELL_OUT.sub(lambda found: _SPELLED_OUT[found[0]], text)
        text = _MARKS.sub("", unicodedata.normalize("NFKD", text))
    return " ".join(text.lower().split())


def words_of(text: str) -> list[str]:
    """The folded words of a text, without punctuation."""
    return re.findall(r"[^\W_]+", fold(text))


@lru_cache(maxsize=256)
def _letter(letter: str) -> str:
    accented = [chr(code) for code in range(0xE0, 0x180) if fold(chr(code)) == letter and chr(code).islower()]
    return f"[{letter}{''.join(accented)}]" if accented else re.escape(letter)


def term_source(term: str) -> str:
    """A regular expression, to be used without regard to case, for every spelling that folds to the term."""
    pieces = re.findall("ae|oe|ue|ss|.", fold(term))
    return "".join(_VARIANTS.get(piece) or _letter(piece) for piece in pieces) or "(?!)"


@lru_cache(maxsize=1024)
def _pattern(term: str, whole: bool) -> re.Pattern[str]:
    source = term_source(term)
    return re.compile(rf"(?<![^\W_]){source}(?![^\W_])" if whole else source, re.IGNORECASE)


def find_term(
    text: str, term: str, start: int = 0, end: int | None = None, *, whole: bool = False
) -> list[tuple[int, int]]:
    """The spans of a term in unfolded text; inside longer words too, unless `whole`."""
    matches = _pattern(term, whole).finditer(text, start, len(text) if end is None else end)
    return [match.span() for match in matches]


def holds_term(text: str, term: str, *, whole: bool = False) -> bool:
    return _pattern(term, whole).search(text) is not None
