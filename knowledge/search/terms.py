"""Turns text into the terms that it is found by.

A word gives its stem. A code or hyphenated word gives its parts and their concatenation. German compounds
need no dictionary: a search reads all terms that begin with its word, so a long stem is also stored
backwards, to be found by its end, and a very long one from each inner syllable on.
"""

import re
from collections import Counter
from functools import lru_cache

from knowledge.search.languages import stem, stemming_language
from parsing.values.languages import FUNCTION_WORDS
from parsing.values.text_search import fold

BACKWARDS = "<"
INNER = ">"
LONGEST_TERM = 48
# The minimum length of the rest of a compound, besides the searched part.
REST = 3
_THREE_PARTS = 14
_LETTERS = r"[^\W_]+(?:[\u0300-\u036f\u00ad]+[^\W_]*)*"
TOKEN = re.compile(rf"{_LETTERS}(?:(?:-\n|[-‐‑–_/.]|(?<=\d),(?=\d)){_LETTERS})*")
_PART = re.compile(r"\d+|[^\W\d_]+")
_SYLLABLE = re.compile(r"(?=(?:sch[lmnrw]?|s[pt]r?|pf[lr]?|[bfgkp][lr]|[dt]r|zw|[^aeiouy])[aeiouy])|(?<=s)")


def parts_of(token: str) -> list[str]:
    """The folded runs of letters and of digits."""
    return _PART.findall(fold(token))


def stems_of(word: str, language: str) -> list[str]:
    """In both languages if none is known."""
    if not word.isalpha() or len(word) > LONGEST_TERM:
        return [word[:LONGEST_TERM]]
    return list(dict.fromkeys(stem(word, one) for one in ([language] if language else FUNCTION_WORDS)))


def _compound_terms(word: str) -> list[str]:
    if not word.isalpha() or not 2 * REST <= len(word) <= LONGEST_TERM:
        return []
    root = stem(word, "de")
    terms = [BACKWARDS + root[::-1]] if len(root) >= 2 * REST else []
    if len(root) >= _THREE_PARTS:
        starts = (found.start() for found in _SYLLABLE.finditer(root))
        terms += [INNER + root[start:] for start in starts if REST <= start <= len(root) - 4 - REST]
    return terms


@lru_cache(maxsize=50_000)
def terms_of(token: str, language: str) -> tuple[str, ...]:
    parts = parts_of(token)
    words = [*parts, "".join(parts)] if len(parts) > 1 else parts
    terms = []
    for word in words:
        # A stop word in capitals is a name: "IT", "WHO".
        if word not in FUNCTION_WORDS.get(language, ()) or (len(token) > 1 and token.isupper()):
            terms += stems_of(word, language)
            if language != "en":
                terms += _compound_terms(word)
    return tuple(terms)


def count_terms(text: str, usual_language: str) -> tuple[dict[str, int], int]:
    """How often each term occurs, and the number of words that gave any."""
    tokens = Counter(TOKEN.findall(text))
    language = stemming_language(tokens) or usual_language
    counts: dict[str, int] = {}
    words = 0
    for token, times in tokens.items():
        if terms := terms_of(token[: 4 * LONGEST_TERM], language):
            words += times
            for term in terms:
                counts[term] = counts.get(term, 0) + times
    return counts, words
