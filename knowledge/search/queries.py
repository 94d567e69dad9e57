"""Reads a query into words and quoted phrases, and finds them again in a hit's text."""

import re
from dataclasses import dataclass

from knowledge.search.languages import AMBIGUOUS, ANY_FILLER, stem, stemming_language
from knowledge.search.terms import BACKWARDS, INNER, LONGEST_TERM, REST, TOKEN, parts_of, stems_of, terms_of
from parsing.values.languages import FUNCTION_WORDS
from parsing.values.text_search import term_source, words_of

_QUOTED = re.compile(r'["„“”«»]([^"„“”«»]*)["„“”«»]')
_SHORTEST_START = 4


@dataclass(frozen=True)
class QueryWord:
    """One word of a query: its exact terms, and the prefixes that match compounds containing it."""

    terms: tuple[str, ...]
    beginnings: tuple[str, ...] = ()
    # Part of a phrase, so chunks without it can be skipped.
    required: bool = False
    # The pairs of terms that it may be a compound of.
    splits: tuple[tuple[str, str], ...] = ()

    def matches(self, term: str) -> bool:
        return term in self.terms or any(
            term.startswith(start) and len(term) >= len(start) + REST for start in self.beginnings
        )


@dataclass(frozen=True)
class ParsedQuery:
    words: tuple[QueryWord, ...]
    # Regular expressions that Python and PostgreSQL read alike. A hit matches each, regardless of case.
    phrases: tuple[str, ...]
    # False if the phrase is the whole query, for lack of other words.
    quoted: bool = False


def _splits(text: str) -> tuple[tuple[str, str], ...]:
    """All splits of a compound: no text has both halves of a wrong one. Stemming drops a linking "s"."""
    cuts = range(_SHORTEST_START, len(text) - _SHORTEST_START + 1)
    halves = ((text[:cut], text[cut:]) for cut in cuts)
    pairs = ((stem(head, "de"), stem(tail, "de")) for head, tail in halves)
    return tuple(dict.fromkeys(pair for pair in pairs if pair[0] != pair[1]))


def _word(text: str, required: bool, language: str) -> QueryWord:
    terms = tuple(stems_of(text, ""))
    if not text.isalpha() or not REST <= len(text) <= LONGEST_TERM:
        return QueryWord(terms, (), required)
    root = stem(text, "de")
    # The stemmer cuts more from longer words: "Rechnung" is unchanged, "Schlussrechnung" loses "ung".
    as_ending = stem(f"abab{text}", "de")[4:]
    endings = {root, as_ending} if len(as_ending) >= _SHORTEST_START else {root}
    beginnings = [BACKWARDS + ending[::-1] for ending in sorted(endings) if len(ending) >= REST]
    if len(root) >= _SHORTEST_START:
        beginnings += [root, INNER + root]
    return QueryWord(
        terms, tuple(beginnings), required, () if required or language == "en" else _splits(text)
    )


def _phrase(text: str) -> str:
    return r"(?<![^\W_])" + r"[\W_]+".join(map(term_source, words_of(text))) + r"(?![^\W_])"


def without_quotes(text: str) -> str:
    return _QUOTED.sub(r" \1 ", text)


def read_query(text: str) -> ParsedQuery:
    quoted = [phrase for phrase in _QUOTED.findall(text) if words_of(phrase)]
    required = {part for phrase in quoted for part in parts_of(phrase)} - ANY_FILLER
    language = stemming_language(set(words_of(text)) - AMBIGUOUS, lead=1)
    fillers = FUNCTION_WORDS.get(language, ANY_FILLER - AMBIGUOUS)
    words = []
    for token in TOKEN.findall(text):
        parts = parts_of(token)
        is_name = len(token) > 1 and token.isupper()
        words += [part for part in parts if is_name or part not in fillers]
        if len(parts) > 1:
            words.append("".join(parts))
    # Stop words are not indexed, so the text itself has to be searched.
    phrases = [text] if not quoted and not words and words_of(text) else quoted
    distinct = dict.fromkeys(_word(word, word in required, language) for word in words)
    return ParsedQuery(tuple(distinct), tuple(map(_phrase, phrases)), bool(quoted))


def highlights(query: ParsedQuery, text: str) -> list[tuple[int, int]]:
    """The spans of the phrases and of the words that match, in order and apart from each other."""
    spans = [found.span() for phrase in query.phrases for found in re.finditer(phrase, text, re.IGNORECASE)]
    loose = [word for word in query.words if not word.required]
    exact = {term for word in loose for term in word.terms}
    beginnings = tuple(start for word in loose for start in word.beginnings)
    anything = QueryWord(tuple(exact), beginnings)
    language = stemming_language(text.split())
    tokens = [(one, terms_of(one[0][: 4 * LONGEST_TERM], language)) for one in TOKEN.finditer(text)]
    held = {term for _found, terms in tokens for term in terms}
    exact.update(half for word in loose for pair in word.splits if held.issuperset(pair) for half in pair)
    for found, terms in tokens:
        for term in terms:
            if term in exact or (term.startswith(beginnings) and anything.matches(term)):
                spans.append(found.span())
                break
    merged: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged
