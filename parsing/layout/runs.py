"""Joins words into text, undoing hyphenation and keeping each word's place."""

from collections.abc import Container, Iterable

from parsing.builder import Run
from parsing.document import Box
from parsing.layout.geometry import Token
from parsing.unicode import rejoin

# Words that are apart by spaces, and what separates them from those before: a space, a tab or a line break.
Stretch = tuple[str, list[Token]]


def make_run(stretches: Iterable[Stretch], known: Container[str]) -> Run:
    parts: list[str] = []
    words: list[tuple[int, int, int, Box]] = []
    doubts: list[tuple[int, int]] = []
    length = 0
    last: Token | None = None
    for separator, tokens in stretches:
        if not tokens:
            continue
        if last is None:
            separator = ""
        elif (
            separator != "\t"
            and _wraps(last, tokens[0])
            and (rejoined := rejoin(last.text, tokens[0].text, known))
        ):
            spelling, separator = rejoined
            parts[-1] = parts[-1][: -len(last.text)] + spelling
            length -= len(last.text) - len(spelling)
            if last.box:
                words[-1] = (words[-1][0], length, last.page, last.box)
        parts += (separator, " ".join([token.text for token in tokens]))
        start = length + len(separator)
        for token in tokens:
            length = start + len(token.text)
            if token.box:
                words.append((start, length, token.page, token.box))
            if token.doubtful:
                doubts.append((start, length))
            start = length + 1
        last = tokens[-1]
    return Run("".join(parts), words, doubts)


def _wraps(last: Token, following: Token) -> bool:
    return following.page != last.page or following.left < last.right
