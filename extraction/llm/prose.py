"""Check the rows that a model has read itself: each value must stand within its own row and column."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise, permutations
from typing import Any

from extraction.conditions import Verdict
from extraction.document.evidence import Passage
from extraction.document.windows import Span
from extraction.llm.cells import (
    candidates,
    derived,
    is_formula,
    quote_of,
    says_nothing,
    span_of,
    unverified,
    with_header,
)
from extraction.llm.copied_rows import entry_cell, under_header
from extraction.llm.fit import SUMS, fitted
from extraction.llm.questions import LINE_AMOUNT, Question, Questions
from extraction.llm.replies import Header, by_key
from extraction.llm.results import FoundRow
from extraction.llm.view import View
from extraction.records import Cell
from extraction.roles import role_of
from parsing.values.numbers import find_numbers
from parsing.values.text_search import fold

_VERDICTS: dict[str, Verdict] = {"yes": "yes", "no": "no", "unsure": "unknown"}
_WORD = re.compile(r"[^\W\d]{4}")


@dataclass
class _Header:
    text: str
    span: Span


def prose_rows(view: View, questions: Questions, rows: list[Any], headers: list[Header]) -> list[FoundRow]:
    """`rows` are those of the reading form. A row that the model gave twice counts once."""
    rows = sorted(rows, key=lambda row: row.first_line)
    rows_on = Counter(row.first_line for row in rows)
    firsts = sorted(rows_on)
    following = dict(pairwise(firsts))
    printed = _printed_headers(view, headers)
    found: list[FoundRow] = []
    earlier: list[dict[str, str]] = []
    taken: list[Span] = []
    for index, row in enumerate(rows):
        if index and rows[index - 1].first_line != row.first_line:
            earlier = []
        values = {key: value for key, value in by_key(row.cells).items() if not says_nothing(value)}
        span = view.span(row.first_line, min(row.last_line, following.get(row.first_line, row.last_line)))
        if not (values or row.derived) or (span and span.start < view.window.view_start):
            continue
        taken = [place for place in taken if span and place.end > span.start]
        next_line = view.span(following.get(row.first_line, 0), 0)
        shares_line = rows_on[row.first_line] > 1
        cells = _Locator(view, span, taken, printed, next_line, shares_line).cells(questions.of_rows, values)
        # Two identical records on one line each find words of their own there; a repetition finds none.
        if values in earlier and not all(cell.verified for cell in cells.values()):
            continue
        earlier.append(values)
        places = [place for cell in cells.values() if (place := span_of(cell))]
        taken += places
        for entry in row.derived:
            question = next((q for q in questions.of_rows if q.key == entry.column), None)
            if question and not says_nothing(entry.value) and not cells.get(question.key, Cell()).verified:
                cells[question.key] = entry_cell(view, question, entry, span or Span(0, 0))
        verdict = _VERDICTS[getattr(row, "match", "yes")]
        if span is None:
            span, verdict = Span(view.window.start, view.window.start), "unknown"
        elif next_line and span.end > next_line.start:
            ends = [place.end for place in places if place.start >= next_line.start]
            span = Span(span.start, max(ends, default=next_line.start - 1))
        if verdict == "yes" and not any(cell.verified for cell in cells.values()):
            verdict = "unknown"
        found.append(FoundRow(start=span.start, end=span.end, cells=cells, verdict=verdict))
    return found


def _printed_headers(view: View, headers: list[Header]) -> dict[str, _Header]:
    found = {}
    for header in headers:
        places = (passage.find(header.printed) for passage in reversed(view.passages))
        if place := next(filter(None, places), None):
            found[header.column] = _Header(" ".join(header.printed.split()), place)
    return found


@dataclass
class _Locator:
    """Finds the values of one row."""

    view: View
    span: Span | None
    # Places that earlier rows on the same lines hold.
    taken: list[Span]
    headers: dict[str, _Header]
    next_line: Span | None
    shares_line: bool

    def cells(self, questions: tuple[Question, ...], values: dict[str, str]) -> dict[str, Cell]:
        view, cells = self.view, {}
        passage = Passage(view.doc, self.span or Span(0, 0))
        own: list[tuple[Question, Span, str]] = []
        # Words first: they say which row this is, and the numbers within them are spoken for.
        order = sorted((q for q in questions if q.key in values), key=lambda q: (q.type != "text", q.hidden))
        for question in order:
            value = values[question.key]
            if question.type == "boolean" or is_formula(question, value):
                quotes = [quote_of(view.doc, self.span)] if self.span else []
                cells[question.key] = derived(question, value, quotes, [], view.convention)
                continue
            cell = self._best(question, candidates(question, value, passage, view.convention), own)
            cells[question.key] = cell or unverified(question, value, view.convention)
            if cell and (place := span_of(cell)):
                own.append((question, place, cell.text or ""))
        self._check_order(cells)
        return cells

    def _best(
        self, question: Question, cells: list[Cell], own: list[tuple[Question, Span, str]]
    ) -> Cell | None:
        ranked = []
        for position, cell in enumerate(cells):
            place = Span(cell.start or 0, cell.end or 0)
            if any(map(place.overlaps, self.taken)):
                continue
            # The span of a wrapped name takes in its neighbours, which are no part of it.
            sharers = [
                other for other, span, text in own if span.overlaps(place) and (cell.text or "") in text
            ]
            cell = self._under_header(question, cell)
            if cell.verified and (
                any(not _may_share(question, other) for other in sharers)
                or (own and self._in_another_row(place, own[0][1]))
                or self._out_of_place(question, cell, place)
            ):
                cell.verified = False
            named = self._is_named_by(question, cell.header or "")
            # An amount that equals its unit price is the later of the two, unless rows share the line.
            later = question.role in SUMS and not self.shares_line
            shared = bool(sharers) and not question.hidden
            ranked.append(((not cell.verified, not named, shared, -position if later else position), cell))
        return min(ranked, key=lambda pair: pair[0])[1] if ranked else None

    def _is_named_by(self, question: Question, header: str) -> bool:
        if question.key in self.headers:
            return fold(header) == fold(self.headers[question.key].text)
        return question.role is not None and role_of(header) == question.role

    def _under_header(self, question: Question, cell: Cell) -> Cell:
        cell = under_header(self.view, question, cell)
        if cell.header or question.key not in self.headers:
            return cell
        return fitted(
            with_header(cell, question, self.headers[question.key].text, self.view.convention), question
        )

    def _line(self, place: Span) -> Span:
        return self.view.lines[self.view.number_at(place.start) - 1]

    def _in_another_row(self, place: Span, anchor: Span) -> bool:
        """Whether the value stands in a row that is a record of its own, and not a part of the anchor's."""
        view = self.view
        here, there = self._line(place), self._line(anchor)
        if here == there:
            return False
        cell, anchor_cell = view.cell_at(place.start), view.cell_at(anchor.start)
        if cell and anchor_cell and cell[0] is anchor_cell[0]:
            (table, row, column), (_, anchor_row, anchor_column) = cell, anchor_cell
            # In a table of labels and values, or a turned one, a record runs down one column.
            if row is anchor_row or column == anchor_column:
                return False
            return table.sure or (column < len(anchor_row.cells) and bool(anchor_row.cells[column].text))
        if self.next_line and here == self.next_line:
            return self._ends_in_amount(here) and self._ends_in_amount(there)
        # Lines that each name something and end in an amount are two records; "Amount: 5.00" is a sub-line.
        text = view.doc.text
        is_sub_line = (
            ":" in text[here.start : here.end] or len(find_numbers(text, view.convention, *here)) < 2
        )
        named = all(_WORD.search(text, *line) for line in (here, there))
        return named and not is_sub_line and self._ends_in_amount(here) and self._ends_in_amount(there)

    def _ends_in_amount(self, line: Span) -> bool:
        numbers = find_numbers(self.view.doc.text, self.view.convention, *line)
        return bool(numbers) and numbers[-1].places == 2 and line.end - numbers[-1].end <= 6

    def _out_of_place(self, question: Question, cell: Cell, place: Span) -> bool:
        """Under another column's header or, without headers, where such a number does not stand."""
        view = self.view
        if found := view.cell_at(place.start):
            headers = [fold(header) for header in found[0].header]
            wanted = fold(question.name)
            if wanted in headers and found[0].sure:
                return found[2] >= len(headers) or headers[found[2]] != wanted
            if cell.header:
                return False
        if question.type != "number" or cell.value is None:
            return False
        line = self._line(place)
        numbers = find_numbers(view.doc.text, view.convention, *line)
        this = next((number for number in numbers if place.holds(number.end - 1)), None)
        if this is None:
            return False
        prices = [number for number in numbers if number.places == 2 and not number.percent]
        if question.role == "quantity":
            return (
                bool(this.currency)
                or this.percent
                or (len(numbers) > 1 and prices[-1:] == [this] == numbers[-1:])
            )
        if question.role in SUMS or question.role == "unit_price":
            return this.percent or (not this.places and not this.currency and bool(prices))
        return False

    def _check_order(self, cells: dict[str, Cell]) -> None:
        """Numbers on one line come in the order of their headers on one line."""
        placed = [
            (self.headers[key].span, place, cell)
            for key, cell in cells.items()
            if key in self.headers and key != LINE_AMOUNT and (place := span_of(cell))
            if not self.view.cell_at(place.start) and not any(map(str.isalpha, cell.text or ""))
        ]
        for (header, place, cell), (later_header, later_place, later) in permutations(placed, 2):
            lines = [self._line(span) for span in (header, later_header, place, later_place)]
            swapped = header.end <= later_header.start and place > later_place and cell.text != later.text
            if swapped and lines[0] == lines[1] and lines[2] == lines[3]:
                cell.verified = later.verified = False


def _may_share(question: Question, other: Question) -> bool:
    """Whether one value can answer both: a single item's price is its amount, but not its quantity."""
    if question.hidden or other.hidden or "text" in (question.type, other.type):
        # A description may hold a quantity or a size, but not the line's amount.
        return question.type != "number" or other.type != "text" or question.role not in SUMS
    return question.role is None or other.role is None or {question.role, other.role} <= {"unit_price", *SUMS}
