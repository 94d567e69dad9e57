"""Recognises a message that only greets, thanks or says goodbye, for which nothing is searched."""

import re
from typing import NamedTuple

from django.utils.translation import gettext_lazy as _

from parsing.values.text_search import words_of

_LONGEST = 200
# Folded phrases by kind and language. Those without a language are usual in both.
_PHRASES = {
    ("goodbye", "de"): "tschuess?|auf wiedersehen|bis (?:bald|spaeter|dann|morgen)|gute nacht"
    "|(?:einen )?schoene[ns] (?:tag|abend|feierabend|wochenende)",
    ("goodbye", "en"): "(?:good ?|bye )?bye|see you(?: later| soon)?|good night"
    "|have a (?:nice|good|great) (?:day|evening|weekend)",
    ("goodbye", ""): "ciao",
    ("thanks", "de"): "danke(?: ?schoen| ?sehr)?|(?:(?:vielen|besten|herzlichen|lieben|tausend) )+dank"
    "|ich danke|merci",
    ("thanks", "en"): "(?:many )?thanks|thank you|thx|cheers|much appreciated",
    ("greeting", "de"): "hallo|hallo?echen|(?:schoenen )?guten (?:morgen|tag|abend)|moin|servus|gruee?zi"
    "|gruess (?:gott|dich)|mahlzeit|wie geht(?: es| s|s)(?: dir| ihnen)?"
    "|wer (?:bist du|sind sie)|was (?:kannst du|koennen sie)|^hilfe$",
    ("greeting", "en"): "hello|hiya|howdy|greetings|good (?:morning|afternoon|evening|day)"
    "|how are you(?: doing| today)?|who are you|what can you do|^(?:help|test|ping)$",
    ("greeting", ""): "hi|hey",
}
# What comes with them, and asks nothing.
_FILLERS = (
    "fuer (?:die|deine|ihre) (?:schnelle )?(?:hilfe|antwort|auskunft|infos?)|das (?:hilft|war s|wars|reicht)"
    "|das hat geholfen|alles klar|sehr gut|zusammen|dir|ihnen|vielmals|nochmals?|dafuer|noch|und"
    "|super|prima|perfekt|toll|gut|klasse|auslese"
    "|for (?:the|your) (?:quick )?(?:help|answer|reply|info)|that (?:helps|helped|s all|is all)|got it"
    "|(?:very|so) much|a lot|there|everyone|all|again|and|great|perfect|nice|cool|ok|okay"
)
_PATTERNS = {key: re.compile(rf"\b(?:{phrases})\b") for key, phrases in _PHRASES.items()}
_FILLER = re.compile(rf"\b(?:{_FILLERS})\b")
_REPLIES = {
    "greeting": _("Hello! Ask me a question, and I will answer it from your documents."),
    "thanks": _("You are welcome."),
    "goodbye": _("Goodbye!"),
}


class SmallTalk(NamedTuple):
    kind: str
    # Empty if its words do not tell.
    language: str

    @property
    def reply(self) -> str:
        return str(_REPLIES[self.kind])


def small_talk_in(message: str) -> SmallTalk | None:
    """None if the message says anything else, or quotes the words."""
    if len(message) > _LONGEST or set(message) & set('"„“”«»'):
        return None
    rest, found = " ".join(words_of(message)), []
    for key, pattern in _PATTERNS.items():
        rest, count = pattern.subn("", rest)
        found += [SmallTalk(*key)] * count
    if not found or _FILLER.sub("", rest).strip():
        return None
    return SmallTalk(found[0].kind, next((one.language for one in found if one.language), ""))
