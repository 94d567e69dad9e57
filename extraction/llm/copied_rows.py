"""Adds the model's few words about rows that code has copied: verdicts and missing cells."""

from collections.abc import Sequence
from dataclasses import dataclass

from extraction.conditions import Verdict
from extraction.document.evidence import Passage
from extraction.document.windows import Span
from extraction.llm.cells import candidates, derived, quote_of, says_nothing, unverified, with_header
from extraction.llm.fit import SUMS, fitted
from extraction.llm.questions import Question
from extraction.llm.replies import Addition, Derived, Verdicts, numbers_in
from extraction.llm.results import FoundRow
from extraction.llm.view import View
from extraction.records import Cell
from extraction.roles import NUMBERS, role_of


@dataclass
class CopiedRow:
    """A row that code has read, with its line in the view. Only a window's own rows are asked about."""

    line: int
    row: FoundRow
    own: bool


def verdicts_by_line(verdicts: Verdicts, rows: list[CopiedRow]) -> dict[int, Verdict]:
    """Without the lines that got no verdict, or two."""
    most = max(copy.line for copy in rows)
    given: dict[Verdict, set[int]] = {
        "yes": numbers_in(verdicts.yes, most),
        "no": numbers_in(verdicts.no, most),
        "unknown": numbers_in(verdicts.unsure, most),
    }
    found = {copy.line: [verdict for verdict, lines in given.items() if copy.line in lines] for copy in rows}
    return {line: verdicts[0] for line, verdicts in found.items() if len(verdicts) == 1}


def add_cells(
    view: View, rows: list[CopiedRow], additions: list[Addition], questions: list[Question]
) -> None:
    """Fill what the table has no column for. Nothing that code has copied is replaced."""
    by_line = {copy.line: copy.row for copy in rows}
    by_key = {question.key: question for question in questions}
    for addition in additions:
        question = by_key.get(addition.column)
        if question is None or says_nothing(addition.value):
            continue
        for line in sorted(numbers_in(addition.lines, max(by_line)) & by_line.keys()):
            if question.key not in by_line[line].cells:
                by_line[line].cells[question.key] = entry_cell(view, question, addition, by_line[line].span)


def entry_cell(view: View, question: Question, entry: Derived, row: Span) -> Cell:
    """A value of one row that may be printed in it, stand elsewhere, or be a judgement of it."""
    quotes = [view.quote(words, row.start) for words in entry.quotes if words.strip()]
    if not quotes and row.end > row.start:
        if question.type != "boolean":
            for cell in candidates(question, entry.value, Passage(view.doc, row), view.convention):
                return under_header(view, question, cell)
            if question.type == "text" and any(map(str.isdigit, entry.value)):
                return unverified(question, entry.value, view.convention)
        quotes = [quote_of(view.doc, row)]
    elif question.type == "number" and any(sign in entry.value for sign in "*/+"):
        # A formula takes some of its numbers from the row.
        quotes.append(quote_of(view.doc, row))
    return derived(question, entry.value, quotes, view.passages, view.convention)


def under_header(view: View, question: Question, cell: Cell) -> Cell:
    """The cell with the header of the table column in which it was found, if any."""
    if cell.start is not None and (place := view.cell_at(cell.start)):
        table, _, column = place
        if column < len(table.header):
            with_header(cell, question, table.header[column], view.convention)
            return in_column(question, cell, table.header)
    return cell


def in_column(question: Question, cell: Cell, headers: Sequence[str]) -> Cell:
    """The cell as its own header allows it, given all those of its table."""
    # "Amount" heads the quantities where the amounts of money come later.
    if question.role == "quantity" and cell.header in headers and not cell.currency:
        own, *later = map(role_of, headers[headers.index(cell.header) :])
        if own == "amount" and set(later) & SUMS and "quantity" not in map(role_of, headers):
            return cell
    # Where all other columns hold figures, its number is the only name that an article has.
    if question.role == "description" and role_of(cell.header or "") == "article_number":
        others = [role_of(header) for header in headers if header != cell.header]
        if others and all(role in NUMBERS or role == "position" for role in others):
            return cell
    return fitted(cell, question)


def extend_copy(copy: FoundRow, longer: FoundRow) -> None:
    """Take over the words of a row that goes on beyond its line. They must hold what code has copied."""
    for key, cell in longer.cells.items():
        old = copy.cells.get(key, Cell())
        if cell.verified and any(map(str.isalpha, old.text or "")) and str(old.value) in str(cell.value):
            copy.cells[key] = cell
