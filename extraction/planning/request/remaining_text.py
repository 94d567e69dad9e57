"""A request as a text from which recognised parts are struck out, one after the other."""

import re
from collections.abc import Iterator

from extraction.vocabulary import pattern

STRUCK = "\0"


def entry(name: str, section: str = "request") -> str:
    return pattern(section, name)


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
        return list(re.finditer(source, self.rest, re.IGNORECASE))

    def take(self, source: str) -> Iterator[re.Match[str]]:
        """Each match of a regular expression, struck out."""
        for match in self.find(source):
            self.strike(*match.span())
            yield match

    def took(self, source: str) -> bool:
        return bool(list(self.take(source)))
