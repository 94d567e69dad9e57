"""Cuts a parsed document into chunks that follow its headings and keep table rows whole."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass

from parsing.document import Block, ParsedDocument

# Characters. Paragraphs are joined while a chunk is shorter than ENOUGH, and split beyond MOST.
ENOUGH = 400
MOST = 1500
# A paragraph of this length that ends with a full sentence also ends its chunk.
WHOLE_THOUGHT = 150
# Even a table row is split beyond this, or a whole file in one cell would be one hit.
LONGEST_ROW = 20_000
LONGEST_HEADING = 300
_BREAKS = [re.compile(pattern) for pattern in (r"(?<=[^\d\s]{3}[.!?;])\s+", r"\n\s*", r"\s+")]


@dataclass(slots=True)
class ChunkSpan:
    page: int
    start: int
    end: int
    # The headings above it, outermost first.
    heading: str
    # The header line of its table, unless the span holds that.
    header: str = ""

    def text_in(self, text: str) -> str:
        body = text[self.start : self.end]
        return f"{self.header}\n{body}" if self.header else body


def cut(document: ParsedDocument) -> list[ChunkSpan]:
    """Every block is in a chunk, chunks do not overlap, and none runs over a page break."""
    text = document.text
    pieces: list[ChunkSpan] = []
    above: list[tuple[int, str]] = []
    heading = ""
    only_headings = closed = False
    row_starts = [[row.start for row in table.rows] for table in document.tables]
    for block in document.blocks:
        if block.kind == "heading":
            title = " ".join(text[block.start : block.end].split()).lstrip("# ")
            above = [*(entry for entry in above if entry[0] < block.level), (block.level, title)]
            heading = _trail([title for _, title in above])
        if block.table is None:
            spans = [(start, end, "") for start, end in _split(text, block.start, block.end)]
        else:
            spans = list(_row_groups(document, block, block.table, row_starts[block.table]))
        for start, end, header in spans:
            last = pieces[-1] if pieces and pieces[-1].page == block.page and not header else None
            if last and not closed and _joins(last, end, block, only_headings):
                last.end, last.heading = end, heading
            else:
                pieces.append(ChunkSpan(block.page, start, end, heading, header))
            only_headings = block.kind == "heading"
            closed = not only_headings and end - start >= WHOLE_THOUGHT and _ends_sentence(text, end)
    return pieces


def _ends_sentence(text: str, end: int) -> bool:
    return text[end - 4 : end].rstrip("\"'“”»«)]").endswith((".", "!", "?"))


def _joins(last: ChunkSpan, end: int, block: Block, only_headings: bool) -> bool:
    short = last.end - last.start < ENOUGH
    if only_headings:
        return short
    return short and block.kind != "heading" and end - last.start <= MOST


def _trail(titles: list[str]) -> str:
    while len(titles) > 1 and sum(len(title) + 3 for title in titles) > LONGEST_HEADING:
        titles = titles[1:]
    return " > ".join(titles)[:LONGEST_HEADING]


def _split(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Parts of about equal length, which end with a sentence if possible, else with a line or a word."""
    while end - start > MOST:
        parts = -(-(end - start) // MOST)
        ideal = start + (end - start) // parts
        stop = resume = ideal
        for pattern in _BREAKS:
            if breaks := [found.span() for found in pattern.finditer(text, start + ENOUGH, start + MOST)]:
                stop, resume = min((abs(span[0] - ideal), span) for span in breaks)[1]
                break
        yield start, stop
        start = resume
    if text[start:end].strip():
        yield start, end


def _row_groups(
    document: ParsedDocument, block: Block, number: int, starts: list[int]
) -> Iterator[tuple[int, int, str]]:
    table = document.tables[number]
    header = f"| {' | '.join(table.header)} |"[:MOST] if any(table.header) else ""
    rows = table.rows[bisect_left(starts, block.start) : bisect_left(starts, block.end)]
    start = end = block.start
    headed = filled = False
    groups = []
    for row in rows:
        if row.end - start > MOST and filled:
            groups.append((start, end, headed))
            start, headed, filled = row.start, False, False
        end, headed = min(row.end, block.end), headed or row.kind == "header"
        filled = filled or row.kind != "header"
    groups.append((start, block.end, headed))
    for start, end, headed in groups:
        spans = _split(document.text, start, end) if end - start > LONGEST_ROW else [(start, end)]
        for first, last in spans:
            yield first, last, "" if headed and first == start else header
