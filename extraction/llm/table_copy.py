"""Copy the rows of mapped tables, and put the model's few words about them in."""

from collections.abc import Iterator
from dataclasses import dataclass

from extraction.conditions import Verdict
from extraction.document.evidence import Passage
from extraction.document.windows import Span
from extraction.llm.cells import candidates, copied, derived, quote_of, says_nothing, unverified, with_header
from extraction.llm.fit import SUMS, fitted
from extraction.llm.layouts import Mapping
from extraction.llm.questions import Question, Questions
from extraction.llm.replies import Addition, Derived, Verdicts, numbers_in
from extraction.llm.results import FoundRow
from extraction.llm.view import View
from extraction.records import Cell
from extraction.roles import role_of
from parsing.document import Row, Table

# A table with fewer rows costs less to read along with the text than to ask about, unless it is a kind
# that comes again in document after document.
_WORTH_MAPPING = 4


@dataclass
class CopiedRow:
    """A row that code has read, with its line in the view. Only a window's own rows are asked about."""

    line: int
    row: FoundRow
    own: bool


def tables_to_map(view: View) -> Iterator[Table]:
    for table in view.doc.tables:
        rows = table.data_rows if table.sure else []
        if any(view.window.view.holds(row.start) for row in rows):
            roles = {role_of(header) for header in table.header if header}
            if len(rows) >= _WORTH_MAPPING or roles & {"description", "quantity", "unit_price"}:
                yield table


def copy_table(view: View, table: Table, mapping: Mapping, questions: Questions) -> list[CopiedRow]:
    """The rows in view. One with a cell that code cannot read, or a remark among invoice lines, is left."""
    mapped = [(question, mapping[question.key]) for question in questions.of_rows if question.key in mapping]
    rows = []
    for row in table.data_rows:
        if not view.window.view.holds(row.start) or (questions.itemised and is_sparse(row)):
            continue
        if cells := _cells(view, table, row, mapped):
            found = FoundRow(start=row.start, end=row.end, cells=cells, copied=True)
            rows.append(CopiedRow(view.number_at(row.start), found, view.window.own.holds(row.start)))
    return rows


def is_sparse(row: Row) -> bool:
    return sum(bool(cell.text) for cell in row.cells) <= min(2, len(row.cells) / 3) and not row.cells[-1].text


def _cells(view: View, table: Table, row: Row, mapped: list[tuple[Question, int]]) -> dict[str, Cell] | None:
    cells = {}
    for question, column in mapped:
        if column >= len(row.cells):
            return None
        printed = row.cells[column]
        cell = copied(question, view.doc, Span(printed.start, printed.end), view.convention)
        if cell is None:
            return None
        cells[question.key] = (
            cell if cell.basis == "empty" else _in_column(view, question, cell, table, column)
        )
    return cells if any(cell.basis != "empty" or cell.header for cell in cells.values()) else None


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
        return _in_column(view, question, cell, place[0], place[2])
    return cell


def _in_column(view: View, question: Question, cell: Cell, table: Table, column: int) -> Cell:
    if column >= len(table.header):
        return cell
    header = table.header[column]
    with_header(cell, question, header, view.convention)
    # "Amount" heads the quantities where the amounts of money come later.
    if question.role == "quantity" and role_of(header) == "amount" and not cell.currency:
        later = {role_of(other) for other in table.header[column + 1 :]}
        if later & SUMS and "quantity" not in map(role_of, table.header):
            return cell
    return fitted(cell, question)


def extend_copy(copy: FoundRow, longer: FoundRow) -> None:
    """Take over the words of a row that goes on beyond its line. They must hold what code has copied."""
    for key, cell in longer.cells.items():
        old = copy.cells.get(key, Cell())
        if cell.verified and any(map(str.isalpha, old.text or "")) and str(old.value) in str(cell.value):
            copy.cells[key] = cell
