"""Makes one line of each entry that wraps over several, so that a pattern sees all of it."""

import re
from bisect import bisect_right
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby, takewhile

from extraction.document.cells import Source, Span
from extraction.document.lines import Line
from extraction.recipes.patterns import end_of, matches
from extraction.recipes.recipe import Entries
from extraction.recipes.selection import select

_WORD = re.compile(r"\S+")
_MARGIN_LINES = 5
_RULE = re.compile(r"[\W_]{5,}")


@dataclass(slots=True, frozen=True)
class Entry(Line):
    """Its text is its words with single spaces. They need not be neighbours in the document."""

    words: tuple[Span, ...] = ()

    def stretches(self, text: str, first: int, last: int) -> list[Span]:
        """Where the characters from `first` to `last` of the entry stand in the document's `text`."""
        starts = [0, *accumulate(end - start + 1 for start, end in self.words)]
        found: list[Span] = []
        for index in range(bisect_right(starts, first) - 1, len(self.words)):
            start, end = self.words[index]
            start, end = start + max(0, first - starts[index]), min(end, start + last - starts[index])
            if start >= end:
                continue
            if found and text[found[-1][1] : start].isspace():
                start = found.pop()[0]
            found.append((start, end))
        return found


def _entry(text: str, like: Line, cells: Sequence[Span]) -> Entry:
    words = tuple(word.span() for cell in cells for word in _WORD.finditer(text, *cell))
    joined = " ".join(text[start:end] for start, end in words)
    start, end = (words[0][0], words[-1][1]) if words else (like.start, like.end)
    return Entry(like.index, start, end, joined, tuple(cells), like.kind, like.header, words)


def rejoined(source: Source, lines: Sequence[Line], kinds: Sequence[Entries]) -> Sequence[Line]:
    if not kinds:
        return lines
    openings = {line.index: kind for kind in reversed(kinds) for line in select(lines, kind.lines)}
    margins = _margins(source, lines)
    waiting = deque((line, openings.get(line.index)) for line in lines)
    result: list[Line] = []
    while waiting:
        first, kind = waiting.popleft()
        if kind is None:
            result.append(first)
            continue
        entry, passed = _entry(source.text, first, first.cells), []
        for _ in range(kind.height - 1):
            if matches(kind.end, entry.text):
                break
            while waiting and not waiting[0][1] and waiting[0][0].start in margins:
                passed.append(waiting.popleft()[0])
            if not waiting or waiting[0][1] or not _continues(first, waiting[0][0], kind):
                break
            entry = _entry(source.text, first, (*entry.cells, *waiting.popleft()[0].cells))
        entry, rest = _cut(source.text, entry, kind)
        result += [entry, *passed]
        if rest:
            waiting.appendleft((rest, kind if matches(kind.lines.pattern, rest.text) else None))
    return [replace(line, index=index) for index, line in enumerate(result)]


def _margins(source: Source, lines: Sequence[Line]) -> set[int]:
    """The starts of the heads and feet that most pages print alike, but for their number."""
    edges = []
    for page, group in groupby(lines, lambda line: source.doc.page_at(line.start)):
        own, number = list(group), re.compile(rf"\b(?:{page}|{len(source.doc.pages)})\b")
        for side, edge in enumerate((own[:_MARGIN_LINES], own[::-1][:_MARGIN_LINES])):
            edges.append([(line, (side, n, number.sub("", line.text))) for n, line in enumerate(edge)])
    counts = Counter(key for edge in edges for _, key in edge)
    least = max(1, len(source.doc.pages) / 2)
    runs = (takewhile(lambda pair: counts[pair[1]] > least, edge) for edge in edges)
    return {line.start for run in runs for line, _ in run}


def _continues(first: Line, line: Line, kind: Entries) -> bool:
    if matches(kind.stop, line.text) or _RULE.fullmatch(line.text):
        return False
    return line.header == first.header and line.kind in ("text", "section")


def _cut(text: str, entry: Entry, kind: Entries) -> tuple[Entry, Entry | None]:
    """The entry up to the word in which its end is found, and what follows on the same line."""
    stop = end_of(kind.end, entry.text)
    count = len(entry.text[:stop].split())
    if not 0 < count < len(entry.words):
        return entry, None
    at = entry.words[count][0]
    before = [(start, min(end, entry.words[count - 1][1])) for start, end in entry.cells if start < at]
    after = [(max(start, at), end) for start, end in entry.cells if end > at]
    return _entry(text, entry, before), _entry(text, entry, after)
