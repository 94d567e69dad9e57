"""What the spellings of one company's name have in common."""

import re
from functools import cache, lru_cache

from extraction.vocabulary import phrases
from parsing.values.text_search import words_of

_UMLAUT = re.compile(r"(?<=[aou])e|(?<=s)s")
_JOINERS = frozenset(["und", "and", "u", "the", "et", "en", "co", "fa", "firma"])
Words = tuple[str, ...]


@cache
def legal_forms() -> frozenset[str]:
    return frozenset(word for phrase in phrases("companies", "legal_form") for word in words_of(phrase))


@lru_cache(maxsize=100_000)
def name_words(name: str) -> Words:
    """Without legal forms, and the same for "ü", "ue" and "u"."""
    words = words_of(name)
    own = [word for word in words if word not in legal_forms() and word not in _JOINERS] or words
    return tuple(_UMLAUT.sub("", word) for word in own)


def party_key(name: str) -> str:
    return "".join(name_words(name))
