"""Cuts the part of a hit that the search page shows."""

import re
from collections.abc import Sequence

LENGTH = 420
LEAD = 80
# Paragraphs and table rows keep their lines; a line that only the page's width ended does not.
_WRAP = re.compile(r"(?<!\n)\n(?![\n|])")


def snippet(text: str, highlights: Sequence[tuple[int, int]]) -> list[tuple[str, bool]]:
    """The stretch with the most different highlighted words, in pieces that are marked or not."""
    text, spans = _WRAP.sub(" ", text), sorted(highlights)

    def variety(first: int) -> int:
        return len({text[a:b].casefold() for a, b in spans if first <= a and b <= first + LENGTH - LEAD})

    first = max((start for start, _ in spans), key=variety, default=0)
    start = max(min(first - LEAD, len(text) - LENGTH), 0)
    end = min(start + LENGTH, len(text))
    # Whole words, where there is a space nearby.
    if start:
        start = text.find(" ", start, start + 30) + 1 or start
    if end < len(text):
        end = max(text.rfind(" ", end - 30, end), 0) or end
    pieces, done = [("… " if start else "", False)], start
    for a, b in spans:
        if (a := max(a, done)) < (b := min(b, end)):
            pieces += [(text[done:a], False), (text[a:b], True)]
            done = b
    pieces.append((text[done:end] + (" …" if end < len(text) else ""), False))
    return [(piece.replace("\n\n", "\n"), marked) for piece, marked in pieces if piece]
