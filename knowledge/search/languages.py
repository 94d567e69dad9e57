"""Stop words, stemming and language choice for German and English."""

import threading
from collections.abc import Iterable

import Stemmer

from parsing.values.languages import FUNCTION_WORDS, language_of

ANY_FILLER = FUNCTION_WORDS["de"] | FUNCTION_WORDS["en"]
# Stop words of one language that are content words in the other.
AMBIGUOUS = frozenset({"war", "hat", "man", "not"})
_ALGORITHMS = {"de": "german", "en": "english"}
# A stemmer must not be shared between threads.
_stemmers = threading.local()


def stem(word: str, language: str) -> str:
    if not hasattr(_stemmers, language):
        setattr(_stemmers, language, Stemmer.Stemmer(_ALGORITHMS[language], 0))
    return str(getattr(_stemmers, language).stemWord(word))


def stemming_language(words: Iterable[str], *, lead: int = 2) -> str:
    """The language that clearly has more stop words among these lower-case words, if any."""
    return language_of(ANY_FILLER.intersection(words), FUNCTION_WORDS, lead=lead, ratio=2)
