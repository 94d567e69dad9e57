"""Cut a document into overlapping windows that fit a model's context."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from pydantic import BaseModel

from parsing.document import ParsedDocument, Table
from parsing.values.text_search import fold

# A model points to a place by its line number, so long paragraphs are shown as several lines.
LONGEST_LINE = 400
LONGEST_TABLE_LINE = 2000
LONGEST_OPENING = 1500

_PHYSICAL_LINE = re.compile(r"\S(?:[^\n]*\S)?")
_SENTENCE_END = re.compile(r".*[^\W\d]{3}[)\"”]?[.;:!?](?=\s)")
_WORD_END = re.compile(r".*\S(?=\s)")


class Span(NamedTuple):
    start: int
    end: int

    def holds(self, offset: int) -> bool:
        return self.start <= offset < self.end

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end


class Window(BaseModel, frozen=True):
    """Rows that begin in `start:end` belong to the window. The model sees `view_start:view_end`."""

    start: int
    end: int
    view_start: int
    view_end: int
    # The document's opening, which is shown before the view, ends here.
    opening_end: int = 0
    # Set on a second read, with what was wrong with the first.
    again: bool = False
    doubt: str = ""

    @property
    def own(self) -> Span:
        return Span(self.start, self.end)

    @property
    def view(self) -> Span:
        return Span(self.view_start, self.view_end)


def lines_in(text: str, start: int, end: int) -> list[Span]:
    """The lines that are not blank. Starting at any of them gives the same lines from there on."""
    lines = []
    for match in _PHYSICAL_LINE.finditer(text, start, end):
        at, stop = match.span()
        in_table = text[stop - 1] == "|"
        longest = LONGEST_TABLE_LINE if in_table else LONGEST_LINE
        while stop - at > longest:
            limit = at + longest
            piece = _SENTENCE_END.match(text, at, limit) or _WORD_END.match(text, at, limit)
            lines.append(Span(at, piece.end() if piece else limit))
            at = lines[-1].end
            while text[at].isspace():
                at += 1
        lines.append(Span(at, stop))
    return lines


def cut_windows(text: str, size: int, overlap: int) -> list[Window]:
    """Windows that own about `size` characters each, and together all of the text exactly once."""
    if len(text) <= size:
        return [Window(start=0, end=len(text), view_start=0, view_end=len(text))]
    lines = lines_in(text, 0, len(text))
    # Equal shares, so that the last window is no stub that costs a call of its own.
    share = len(text) / math.ceil(len(text) / size)
    borders = [0]
    for index, line in enumerate(lines):
        if index and line.start >= share * len(borders):
            borders.append(index)
    return windows_at(lines, borders, Span(0, len(text)), overlap, min(LONGEST_OPENING, size // 4))


def windows_at(
    lines: list[Span], borders: list[int], whole: Span, overlap: int, opening: int
) -> list[Window]:
    """One window from each border (an index into `lines`) to the next; together they own `whole`."""
    if not lines:
        return [Window(start=whole.start, end=whole.end, view_start=whole.start, view_end=whole.end)]
    opening_end = max((line.end for line in lines[:200] if line.end <= opening), default=lines[0].end)
    windows = []
    for first, stop in zip(borders, [*borders[1:], len(lines)], strict=True):
        start = whole.start if first == borders[0] else lines[first].start
        end = whole.end if stop == len(lines) else lines[stop].start
        # More is shown after the window than before it: its last row has to be seen to its end.
        before, after = max(first - 2, 0), min(stop + 3, len(lines) - 1)
        while before > 0 and start - lines[before - 1].start <= overlap // 2:
            before -= 1
        while after < len(lines) - 1 and lines[after + 1].end - end <= overlap:
            after += 1
        view_start, view_end = min(start, lines[before].start), max(end, lines[after].end)
        windows.append(
            Window(
                start=start,
                end=end,
                view_start=view_start,
                view_end=view_end,
                opening_end=min(opening_end, view_start),
            )
        )
    return windows


def halve(text: str, window: Window) -> list[Window]:
    """Two windows that own what this one owns, with less context; none if it owns a single line."""
    lines = lines_in(text, window.view_start, window.view_end)
    own = [index for index, line in enumerate(lines) if window.own.holds(line.start)]
    if len(own) < 2:
        return []
    middle = (window.start + window.end) // 2
    border = min(own[1:], key=lambda index: abs(lines[index].start - middle))
    size = (window.end - window.start) // 2
    opening = lines_in(text, 0, min(len(text), LONGEST_OPENING + LONGEST_TABLE_LINE))
    opening_end = max(
        (line.end for line in opening if line.end <= min(LONGEST_OPENING, size // 2)), default=0
    )
    first, second = windows_at(lines, [own[0], border], window.view, size // 4, 0)
    last = next((index for index in range(len(lines)) if lines[index].start >= window.end), None)
    view_end = window.view_end if last is None else _end_of_overlap(lines[last:], size // 4)
    view_start = min(window.start, lines[max(own[0] - 2, 0)].start)
    halves = [
        {"end": first.end, "view_start": view_start, "view_end": first.view_end},
        {"start": second.start, "view_start": second.view_start, "view_end": view_end},
    ]
    return [
        window.model_copy(update={**half, "opening_end": min(opening_end, half["view_start"])})
        for half in halves
    ]


def _end_of_overlap(following: list[Span], overlap: int) -> int:
    start = following[0].start
    return max(line.end for index, line in enumerate(following) if index <= 3 or line.end - start <= overlap)


def table_at(doc: ParsedDocument, offset: int) -> Table | None:
    """The table that has begun before this place and goes on after it."""
    return next((t for t in doc.tables if t.rows and t.rows[0].start < offset < t.rows[-1].end), None)


def likeliest(
    doc: ParsedDocument, windows: list[Window], words: Mapping[str, int], budget: int
) -> list[Window]:
    """The opening, and the windows most likely to hold rows, within `budget` characters.

    The `words` are folded, and have weights. Each counts by how few windows hold it, and by its stem, so
    that other forms and compounds are found.
    """
    stems = {word[: max(5, len(word) - 2)]: words[word] for word in sorted(words, key=words.__getitem__)}
    counts = []
    for window in windows:
        text = fold(doc.text[window.start : window.end])
        counts.append({stem: count for stem in stems if len(stem) > 2 and (count := text.count(stem))})
    holders = Counter(stem for found in counts for stem in found)
    tables = [Span(block.start, block.end) for block in doc.blocks if block.kind == "table"]

    def score(index: int) -> float:
        rarity = (
            stems[stem] * math.log(1 + count) * math.log((len(windows) + 1) / holders[stem])
            for stem, count in counts[index].items()
        )
        return sum(rarity) + any(windows[index].own.overlaps(table) for table in tables)

    chosen, left = [0], budget - (windows[0].end - windows[0].start)
    for index in sorted(range(1, len(windows)), key=score, reverse=True):
        size = windows[index].end - windows[index].start
        if size <= left:
            chosen.append(index)
            left -= size
    return [windows[index] for index in sorted(chosen)]
