"""Compares and finds words regardless of case, accents, umlaut spelling and white space."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache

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
_LAST_WESTERN, _LAST_LATIN = 0xFF, 0x17F
_Tree = dict[str, "_Tree"]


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


@cache
def _accented(last: int) -> dict[str, str]:
    """For each plain letter its accented forms, up to this code point."""
    forms: dict[str, str] = defaultdict(str)
    for letter in filter(str.islower, map(chr, range(0xE0, last + 1))):
        forms[fold(letter)] += letter
    return dict(forms)


def _pieces(term: str, last: int) -> list[str]:
    accented = _accented(last)
    return [
        _VARIANTS.get(piece) or (f"[{piece}{accented[piece]}]" if piece in accented else re.escape(piece))
        for piece in re.findall("ae|oe|ue|ss|.", fold(term))
    ]


def term_source(term: str) -> str:
    """A regular expression, to be used without regard to case, for every spelling that folds to the term."""
    return "".join(_pieces(term, _LAST_LATIN)) or "(?!)"


def any_term_source(terms: Iterable[str], *, gap: str = "", western: bool = False) -> str:
    """The same for several terms, the longer ones first. `gap` is a pattern in place of their spaces.

    Terms that begin alike share that part, so that a place in a text is ruled out with few comparisons.
    With only the accents of `western` languages, it compiles several times as fast.
    """
    tree: _Tree = {}
    for term in sorted(set(terms) - {""}, key=lambda term: (-len(term.replace(" ", "")), term)):
        node = tree
        for piece in _pieces(term, _LAST_WESTERN if western else _LAST_LATIN):
            node = node.setdefault(gap if gap and piece == _VARIANTS[" "] else piece, {})
        node[""] = {}
    return _branches(tree) or "(?!)"


def _branches(tree: _Tree) -> str:
    branches = [piece + _branches(rest) for piece, rest in tree.items()]
    return f"(?:{'|'.join(branches)})" if len(branches) > 1 else "".join(branches)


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
