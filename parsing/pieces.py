"""Cuts a long text into pieces, so that no step holds several copies of all of it."""

import re
from collections.abc import Iterator

PIECE = 2_000_000
_BORDERS = (re.compile(r"\n[ \t\r]*\n"), re.compile(r"\n"), re.compile(r"\r(?!\n)| "))


def pieces_of(text: str) -> Iterator[str]:
    """Together they are the text. Each ends with an empty line if one is near, else with a line or a word."""
    start = 0
    while start < len(text):
        borders = (border.search(text, start + PIECE, start + 4 * PIECE) for border in _BORDERS)
        found = next(filter(None, borders), None) if len(text) > start + 4 * PIECE else None
        end = found.end() if found else start + 4 * PIECE
        yield text[start:end]
        start = end
