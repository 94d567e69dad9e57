"""A request as a text from which recognised parts are struck out, one after the other."""

import re
from collections.abc import Iterator
from functools import cache

from extraction.vocabulary import pattern, pattern_of, phrases
from parsing.values.text_search import fold

STRUCK = "\0"
_folded = cache(fold)
# The entries that have been put into patterns, by their source.
_ENTRIES: dict[str, tuple[str, ...]] = {}


def entry(name: str, section: str = "request") -> str:
    _ENTRIES[source := pattern(section, name)] = phrases(section, name)
    return source


def _narrowed(source: str, folded: str) -> str:
    """Without the phrases that the request does not have. Compiling them all takes a second."""
    for whole, listed in list(_ENTRIES.items()):
        if whole in source:
            source = source.replace(whole, pattern_of(one for one in listed if _folded(one) in folded))
    return source


class Wording:
    """`rest` keeps the request's length, so that a span means the same in both."""

    def __init__(self, request: str, language: str) -> None:
        self.language = language
        self.text = " ".join(request.replace(STRUCK, " ").split())
        self.rest = self.text

    def strike(self, start: int, end: int) -> None:
        self.rest = self.rest[:start] + STRUCK * (end - start) + self.rest[end:]

    def restore(self, start: int, end: int) -> None:
        self.rest = self.rest[:start] + self.text[start:end] + self.rest[end:]

    def find(self, source: str) -> list[re.Match[str]]:
        return list(re.finditer(_narrowed(source, fold(self.rest)), self.rest, re.IGNORECASE))

    def take(self, source: str) -> Iterator[re.Match[str]]:
        """Each match of a regular expression, struck out."""
        for match in self.find(source):
            self.strike(*match.span())
            yield match

    def took(self, source: str) -> bool:
        return bool(list(self.take(source)))
