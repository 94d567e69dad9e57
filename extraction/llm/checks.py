"""Signs that rows were missed or misread: a sum that differs, a table with more rows than were read."""

from bisect import bisect_left
from dataclasses import dataclass

from extraction.checks.totals import compare
from extraction.document.cells import decimal_of
from extraction.document.column_values import DocumentValues
from extraction.document.windows import Span
from extraction.llm.questions import LINE_AMOUNT, Questions
from extraction.llm.results import FoundRow
from extraction.llm.table_copy import is_sparse
from extraction.records import Cell, Note
from parsing.document import Row, Table


@dataclass
class Problem:
    note: Note
    # Where another read may help.
    span: Span


def problems(
    printed: DocumentValues, questions: Questions, rows: list[FoundRow], read: list[Span]
) -> list[Problem]:
    """`rows` are all that were found in the stretches `read`, before any condition."""
    if not questions.wants_rows:
        return []
    doc = printed.source.doc
    whole = Span(0, len(doc.text))
    found = []
    agrees = False
    if (
        questions.itemised
        and sum(span.end - span.start for span in read) >= whole.end
        and not doc.unread_pages
    ):
        cells = [row.cells.get(LINE_AMOUNT, Cell()) for row in rows]
        amounts = [amount for cell in cells if (amount := decimal_of(cell)) is not None]
        # Lines without any amounts, or with some blacked out, cannot be summed.
        if not rows or (amounts and not any(cell.redacted for cell in cells)):
            if note := compare(amounts, printed.items):
                found.append(Problem(note, whole))
            else:
                agrees = compare([], printed.items) is not None
    if found and not rows:
        return found
    for table in doc.tables:
        # Where the sum is right, what is left of a doubtful table are no lines.
        if table.sure or not agrees:
            lines = (
                {line.start for line in printed.items.lines} if questions.itemised and not agrees else set()
            )
            if problem := _missing_rows(table, rows, read, lines):
                found.append(problem)
    return found


def _missing_rows(table: Table, rows: list[FoundRow], read: list[Span], lines: set[int]) -> Problem | None:
    """`lines` are the places at which code itself sees a wanted record."""
    printed = [
        row for row in table.data_rows if _is_record(row, table) and any(s.holds(row.start) for s in read)
    ]
    if not printed:
        return None
    span = Span(printed[0].start, printed[-1].end)
    inside = [row for row in rows if span.overlaps(row.span)]
    # Any other table that gave no row holds something else.
    if not (inside or any(row.start in lines for row in printed)) or len(inside) >= len(printed):
        return None
    starts = [row.start for row in inside]
    missed = [
        row
        for row in printed
        if not any(other.end > row.start for other in inside[: bisect_left(starts, row.end)][-3:])
    ]
    if not missed:
        return None
    params = {
        "read": str(len(printed) - len(missed)),
        "printed": str(len(printed)),
        "page": str(missed[0].page),
    }
    return Problem(Note(code="fewer_rows", params=params), Span(missed[0].start, missed[-1].end))


def _is_record(row: Row, table: Table) -> bool:
    filled = sum(bool(cell.text) for cell in row.cells)
    return filled >= 2 and not is_sparse(row) if table.sure else filled > len(row.cells) / 2
