"""Tells the language of a text by counting its common words."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Mapping

from parsing.values.text_search import words_of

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
# The search index leaves these out, so a change needs a new version of the index.
FUNCTION_WORDS = {"de": frozenset(_GERMAN.split()), "en": frozenset(_ENGLISH.split())}
# "Such die Rechnung" and "gibt's" are German.
REQUEST_WORDS = {
    "de": FUNCTION_WORDS["de"].union(words_of("bitte kann muss viel viele")),
    "en": FUNCTION_WORDS["en"].union(
        words_of("about can could him many me much must my please should tell will")
    )
    - {"s", "such"},
}
# An invoice may have no sentence at all.
_COMMON_WORDS = {
    "de": "der die das und für von mit nicht ist bitte rechnung datum betrag menge summe mwst ust",
    "en": "the and of for with to this your invoice amount qty quantity price tax due thank",
    "fr": "le la les du et pour avec votre au facture montant tva prix quantité ht ttc",
    "nl": "het een van voor met uw op factuur bedrag btw aantal prijs totaal",
}
_DOCUMENT_WORDS = {language: frozenset(words.split()) for language, words in _COMMON_WORDS.items()}


def language_of(
    words: Iterable[str], vocabulary: Mapping[str, Container[str]], *, lead: int = 1, ratio: int = 1
) -> str:
    """The language whose vocabulary has the most of the words, or "" if that is not clear.

    It needs `lead` more words than the next one, and `ratio` times as many. Without a lead, the language
    that came first wins a tie.
    """
    counts = Counter(language for word in words for language, known in vocabulary.items() if word in known)
    (best, most), (_, next_most) = [*counts.most_common(2), ("", 0), ("", 0)][:2]
    return best if most - next_most >= lead and most >= ratio * next_most else ""


def document_language(text: str) -> str:
    return language_of(re.findall(r"[^\W\d]+", text[:20_000].lower()), _DOCUMENT_WORDS, lead=0) or "en"
