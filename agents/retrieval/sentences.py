"""Sentences in a passage: the one closest to a question, and those that a model quotes or repeats."""

import re
from collections import Counter

from agents.retrieval.questions import topic_words
from parsing.values.text_search import words_of

Span = tuple[int, int]

# A line break ends a sentence only before a new paragraph, list item, heading or table row.
_BOUNDARY = re.compile(r"""[.!?…]["'”“»)]*\s+|[。！？]|\n\s*\n|\n(?=\s*(?:[-*•#|]|\(?\d+[.)]\s))|(?<=\|)\n""")
_SHORT_FORMS = "abs|art|bzw|ca|co|dr|etc|evtl|gem|ggf|inc|inkl|ltd|mio|mr|mrd|mrs|ms|no|nr|prof|sec|st|vgl|vs"
_NO_END = re.compile(rf"(?<![^\W_])(?:[^\W\d_]|\d{{1,2}}|{_SHORT_FORMS})\.\s+$", re.IGNORECASE)
_WORD = re.compile(r"(?:[^\W_]|[\u0300-\u036f])+")
_OMISSION = re.compile(r"\[?(?:…|\.\.\.)\]?")
# Words count as the same if they share this many first letters, which covers most endings.
_STEM = 5
# Two words, or a number, that only this sentence has.
_LEAST_FURTHER_SCORE = 2


def sentences_of(text: str) -> list[Span]:
    spans, start = [], 0
    for boundary in _BOUNDARY.finditer(text):
        end = boundary.end()
        goes_on = text[end : end + 1].islower() or _NO_END.search(text, max(start, end - 12), end)
        in_row = text.startswith("|", text.rfind("\n", 0, end) + 1) and "\n" not in boundary[0]
        if not (goes_on or in_row) or boundary[0].count("\n") > 1 or boundary[0][0] == "\n":
            spans.append((start, end))
            start = end
    trimmed = (_trimmed(text, *span) for span in (*spans, (start, len(text))))
    return [(start, end) for start, end in trimmed if start < end]


def _trimmed(text: str, start: int, end: int) -> Span:
    piece = text[start:end]
    return start + len(piece) - len(piece.lstrip()), start + len(piece.rstrip())


def closest_sentence(text: str, question: str) -> Span | None:
    """The sentence that shares most of the question's rarer words. None if no sentence shares any."""
    # A whole word counts beside its stem, so "Gesamtbetrag" is closer to itself than to "Gesamtpreis".
    stems = {stem for word in topic_words(question) for stem in (word, word[:_STEM])}
    shared = {}
    for start, end in sentences_of(text):
        words = words_of(text[start:end])
        # A long stem is also found inside a compound.
        shared[start, end] = sorted(
            stem for stem in stems if stem in words or (len(stem) >= _STEM and any(stem in w for w in words))
        )
    sentences_with = Counter(stem for found in shared.values() for stem in found)
    scores = {span: sum(sentences_with[stem] ** -0.5 for stem in found) for span, found in shared.items()}
    # At the same score, a statement says more than the heading above it.
    best = max(scores, key=lambda span: (scores[span], text[span[1] - 1] in ".!"), default=None)
    return best if best and scores[best] else None


def supporting_sentences(text: str, statement: str) -> list[Span]:
    """The sentences that a statement repeats. Each shares two words or a number that no better one has."""
    left = set(topic_words(statement))
    stems = {span: {_stem(word) for word in words_of(text[slice(*span)])} for span in sentences_of(text)}
    found: list[Span] = []
    while stems:
        shared = {span: {word for word in left if _stem(word) in own} for span, own in stems.items()}
        sentences_with = Counter(word for words in shared.values() for word in words)
        # What is asked for is most often a figure.
        scores = {
            span: sum((1 + word.isdigit()) * sentences_with[word] ** -0.5 for word in sorted(words))
            for span, words in shared.items()
            if len(words) > 1 or any(map(str.isdigit, words))
        }
        best = max(scores, key=lambda span: (scores[span], text[span[1] - 1] in ".!"), default=None)
        if best is None or (found and scores[best] < _LEAST_FURTHER_SCORE):
            break
        found.append(best)
        left -= shared[best]
    return sorted(found)


def _stem(word: str) -> str:
    return word[:_STEM] if word.isalpha() else word


def snippet(text: str, around: Span | None, length: int) -> str:
    """About `length` characters on one line, cut between words, with the span in their middle."""
    start, end = around or (0, 0)
    first = max(0, min(start - max(0, length - (end - start)) // 2, len(text) - length))
    words = text[first : first + length].split()
    if first and len(words) > 1:
        words = ["…", *words[first < start :]]
    if first + length < len(text) and len(words) > 2:
        words[-1] = "…"
    return " ".join(words)


def find_quote(text: str, quote: str) -> Span | None:
    """The whole sentences that hold the quote's words in order. Case, spacing and punctuation may differ."""
    places = [(word, match.span()) for match in _WORD.finditer(text) for word in words_of(match[0])]
    words = [word for word, _span in places]
    found: list[int] = []
    for piece in filter(None, map(words_of, _OMISSION.split(quote))):
        starts = range(found[-1] + 1 if found else 0, len(words))
        at = next((at for at in starts if words[at : at + len(piece)] == piece), None)
        if at is None:
            return None
        found += [at, at + len(piece) - 1]
    if not found:
        return None
    first, last = places[found[0]][1][0], places[found[-1]][1][1]
    touched = [(start, end) for start, end in sentences_of(text) if start < last and first < end]
    return touched[0][0], touched[-1][1]
