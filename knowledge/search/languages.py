"""The two languages that search knows: their filler words, their stems, and which one a text is in."""

import threading
from collections.abc import Iterable

import Stemmer

# Spelled as `parsing.values.text_search.fold` gives them.
_GERMAN = """aber als am an auch auf aus bei beim bis da damit dann das dass dem den denen der deren des
dessen die dies diese diesem diesen dieser dieses doch du durch ein eine einem einen einer eines er es fuer
gibt haben hat hatte hatten ich ihr ihre ihrem ihren ihrer im in ins ist man mit nach nicht noch ob oder sein
seine seinem seinen seiner sich sie sind so ueber um und uns vom von vor wann war waren warum was welche
welchem welchen welcher welches wem wen wenn wer werden wie wir wird wo wodurch wofuer womit worden wurde
wurden zu zum zur"""
_ENGLISH = """a an and any are as at be been being but by did do does for from had has have he her his how i
if in into is it its not of on or our s she so such than that the their them then there these they this those
to was we were what when where which who whom whose why with would you your"""
FILLERS = {"de": frozenset(_GERMAN.split()), "en": frozenset(_ENGLISH.split())}
ANY_FILLER = FILLERS["de"] | FILLERS["en"]
# Filler words of one language that mean something in the other.
AMBIGUOUS = frozenset({"war", "hat", "man", "not"})
_ALGORITHMS = {"de": "german", "en": "english"}
# A stemmer must not be shared between threads.
_stemmers = threading.local()


def stem(word: str, language: str) -> str:
    if not hasattr(_stemmers, language):
        setattr(_stemmers, language, Stemmer.Stemmer(_ALGORITHMS[language], 0))
    return str(getattr(_stemmers, language).stemWord(word))


def language_of(words: Iterable[str], *, lead: int = 2) -> str:
    """The language that clearly has more of its filler words among these lower-case words, or nothing."""
    distinct = set(words)
    german, english = (len(distinct & FILLERS[language]) for language in ("de", "en"))
    if abs(german - english) < lead or min(german, english) * 2 > max(german, english):
        return ""
    return "de" if german > english else "en"
