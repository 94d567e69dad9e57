"""Cuts what is left of a request into phrases, each labelled with what the vocabulary knows of it."""

import re
from collections.abc import Iterator

from extraction.planning.request.literals import QUOTED
from extraction.planning.request.remaining_text import STRUCK, Wording
from extraction.roles import meaning_of, tax_rate_in
from extraction.vocabulary import keys_of, lexicon
from parsing.values.currencies import CURRENCY

LISTING = ("comma", "and")
SKIPPED = ("filler", "every", "of")

_WORD = re.compile(
    rf"{QUOTED}|{STRUCK}+|[,;:]|[.?!](?= |$)|[&%#§€$£]"
    r"|[^\W_](?:[\w&+/-]|[.'’](?=\w))*(?:(?<!\w{6})\.(?= ))?"
)
_MARKS = {STRUCK: "struck", ",": "comma", ";": "comma", ":": "colon", ".": "stop", "?": "stop", "!": "stop"}
_POSSESSIVE = re.compile(r"['’]s$", re.IGNORECASE)
_LONGEST = 6


class Phrase:
    """One link of a ring whose anchor, of kind "", stands before the first phrase and after the last.

    `kind` is an entry of the vocabulary's section `request`, or `record`, `column`, `quoted`, `owner`,
    a mark, or `word` for words that the vocabulary does not know. It changes as the phrase is understood.
    """

    def __init__(self, wording: Wording, kind: str, start: int, end: int, record: str = "") -> None:
        self.wording, self.kind, self.start, self.end = wording, kind, start, end
        self.text = wording.text[start:end]
        # For a `record`, its kind.
        self.record = record
        self.previous = self.next = self

    def before(self, *skipped: str) -> "Phrase":
        phrase = self.previous
        while phrase.kind in (skipped or SKIPPED):
            phrase = phrase.previous
        return phrase

    def after(self, *skipped: str) -> "Phrase":
        phrase = self.next
        while phrase.kind in (skipped or SKIPPED):
            phrase = phrase.next
        return phrase

    def earlier(self) -> Iterator["Phrase"]:
        phrase = self
        while (phrase := phrase.previous).kind:
            yield phrase

    def later(self) -> Iterator["Phrase"]:
        phrase = self
        while (phrase := phrase.next).kind:
            yield phrase

    def append(self, phrase: "Phrase") -> None:
        phrase.previous, phrase.next = self, self.next
        self.next.previous = phrase
        self.next = phrase

    def absorb(self) -> None:
        """Become one `word` with the next phrase."""
        following = self.next
        self.text = self.wording.text[self.start : following.start] + following.text
        self.kind = "owner" if following.kind == "owner" else "word"
        self.end, self.record = following.end, ""
        self.next, following.next.previous = following.next, self


def cut_phrases(wording: Wording) -> Phrase:
    """The anchor of the ring of phrases."""
    words = list(_WORD.finditer(wording.rest))
    anchor = Phrase(wording, "", 0, 0)
    index = 0
    while index < len(words):
        found, length = _phrases_at(wording, words[index : index + _LONGEST])
        index += length
        for phrase in found:
            last = anchor.previous
            last.append(phrase)
            if last.kind == "word" and phrase.kind in ("word", "owner") and not last.text.endswith("-"):
                last.absorb()
    return anchor


def _phrases_at(wording: Wording, words: list[re.Match[str]]) -> tuple[list[Phrase], int]:
    """The phrases that begin at the first word, and how many words they use."""
    word = words[0]
    if quoted := word[1] or word[2]:
        phrase = Phrase(wording, "quoted", *word.span())
        phrase.text = quoted.strip() or quoted
        return [phrase], 1
    if word[0][0] in _MARKS:
        return [Phrase(wording, _MARKS[word[0][0]], *word.span())], 1
    for length in range(len(words), 0, -1):
        last = words[length - 1]
        text = wording.rest[word.start() : last.end()]
        is_one_run = not re.search(rf"[,;:{STRUCK}„“\"]", text) and last[0] not in ".?!&"
        if is_one_run and (known := _known(wording, word.start(), last.end())):
            return [known], length
    return _unknown(wording, *word.span()), 1


def _known(wording: Wording, start: int, end: int) -> Phrase | None:
    text = wording.text[start:end]
    keys = keys_of(text)
    if not keys:
        return None
    if _POSSESSIVE.search(text):
        # "What's" and "let's" own nothing.
        is_short_form = len(keys) == 2 and lexicon("request").exact(keys[:1])
        return Phrase(wording, "filler", start, end) if is_short_form else None
    if record := lexicon("records").exact(keys):
        return Phrase(wording, "record", start, end, record)
    if kind := lexicon("request", wording.language).exact(keys):
        # "IT" and "US" are no pronouns.
        is_acronym = kind == "filler" and text.isupper() and len(text) == 2 and not wording.text.isupper()
        return None if is_acronym else Phrase(wording, kind, start, end)
    role, _, exact = meaning_of(text)
    exact = exact or tax_rate_in(text) is not None
    if not role or not exact or (len("".join(keys)) <= 2 and not text.isupper()):
        return None
    if lexicon("request").exact(keys[:1]) in ("within", "with", "lacks") or _is_currency(text):
        return None
    phrase = Phrase(wording, "column", start, end)
    phrase.text += ")" * (text.count("(") - text.count(")"))
    return phrase


def _is_currency(text: str) -> bool:
    return re.fullmatch(CURRENCY, text) is not None


def _unknown(wording: Wording, start: int, end: int) -> list[Phrase]:
    text = wording.text[start:end]
    if _POSSESSIVE.search(text):
        owner = Phrase(wording, "owner", start, end)
        owner.text = text[:-2]
        return [owner]
    head, hyphen, tail = text.rpartition("-")
    if hyphen and (record := lexicon("records").exact(keys_of(tail))):
        return [
            Phrase(wording, "word", start, start + len(head)),
            Phrase(wording, "record", end - len(tail), end, record),
        ]
    keys = keys_of(text)
    if len(keys) == 1 and (ending := lexicon("records").ending(keys[0], 6)):
        # "Hardwarepositionen", "Kündigungsklauseln": a topic and a kind of record in one word.
        cut = next(cut for cut in range(len(text) + 1) if len("".join(keys_of(text[:cut]))) >= len(ending[1]))
        joint = cut > 5 and text[cut - 1] == "s"
        return [
            Phrase(wording, "word", start, start + cut - joint),
            Phrase(wording, "record", start + cut, end, ending[0]),
        ]
    return [Phrase(wording, "word", start, end)]
