"""A window as the model sees it: numbered lines, and the way back from a number to the source."""

import json
from bisect import bisect_right
from functools import cached_property

from extraction.document.evidence import Passage
from extraction.document.windows import Span, Window, lines_in, table_at
from extraction.records import Quote
from parsing.document import ParsedDocument, Row, Table
from parsing.values.convention import Convention

_STARRED = "(The lines in between are starred too.)"


class View:
    def __init__(self, doc: ParsedDocument, window: Window, convention: Convention) -> None:
        self.doc = doc
        self.window = window
        self.convention = convention
        opening = lines_in(doc.text, 0, window.opening_end)
        self.opening_lines = len(opening)
        self.lines = opening + lines_in(doc.text, window.view_start, window.view_end)
        self._starts = [line.start for line in self.lines]
        self.passages = [Passage(doc, window.view), Passage(doc, Span(0, window.opening_end))]

    @property
    def is_whole(self) -> bool:
        return self.window.view == (0, len(self.doc.text))

    def number_at(self, offset: int) -> int:
        return max(1, bisect_right(self._starts, offset))

    def span(self, first: int, last: int) -> Span | None:
        """The source of these lines; None if the first of them does not exist."""
        if not 1 <= first <= len(self.lines):
            return None
        end = self.opening_lines if first <= self.opening_lines else len(self.lines)
        return Span(self.lines[first - 1].start, self.lines[min(max(first, last), end) - 1].end)

    def around(self, number: int, reach: int) -> Span | None:
        if self.span(number, number) is None:
            return None
        first = 1 if number <= self.opening_lines else self.opening_lines + 1
        return self.span(max(first, number - reach), number + reach)

    def quote(self, words: str, near: int | None = None) -> Quote:
        found = (quote for passage in self.passages if (quote := passage.quote(words, near=near)).page)
        return next(found, Quote(text=words))

    @cached_property
    def table_rows(self) -> list[tuple[Table, Row]]:
        rows = [
            (table, row)
            for table in self.doc.tables
            for row in table.rows
            if row.start < self.window.opening_end or self.window.view.overlaps(Span(row.start, row.end))
        ]
        return sorted(rows, key=lambda pair: pair[1].start)

    def cell_at(self, offset: int) -> tuple[Table, Row, int] | None:
        """The table, row and column number in which a place lies."""
        index = bisect_right(self.table_rows, offset, key=lambda pair: pair[1].start) - 1
        if index < 0:
            return None
        table, row = self.table_rows[index]
        column = next((n for n, cell in enumerate(row.cells) if cell.start <= offset < cell.end), None)
        return None if column is None else (table, row, column)

    def render(self, marked: set[int], appended: list[str], *, brief: bool) -> str:
        """The numbered lines, with a star on those that code has copied.

        If `brief`, only the ends of a run of starred lines are shown.
        Each line of the document follows a number, so none can pass for the end of the fence or for a remark.
        """
        text, shown = self.doc.text, []
        for number, line in enumerate(self.lines, 1):
            if number == self.opening_lines + 1 and self.window.view_start:
                shown += self._bridge()
            if brief and marked.issuperset((number - 1, number, number + 1)):
                shown += [] if shown[-1:] == [_STARRED] else [_STARRED]
                continue
            shown.append(f"[{number}{'*' if number in marked else ''}] {text[line.start : line.end]}")
        if self.window.view_end < len(text):
            shown.append("(The document goes on.)")
        if appended:
            shown.append("(The lines of the electronic invoice in this file:)")
            shown += [
                f"[{n}*] {' '.join(row.split())}" for n, row in enumerate(appended, len(self.lines) + 1)
            ]
        return "\n".join(shown)

    def _bridge(self) -> list[str]:
        remarks = []
        if self.doc.text[self.window.opening_end : self.window.view_start].strip():
            remarks.append("(Text is left out here.)")
        table = table_at(self.doc, self.window.view_start)
        if table and any(table.header):
            header = json.dumps(table.header, ensure_ascii=False)
            remarks.append(f"(A table goes on here. Its header: {header})")
        return remarks
