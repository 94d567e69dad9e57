"""Runs the checks on this reader's rows, whether code copied them or a model read them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from extraction.checks.checker import check_records
from extraction.checks.printed import Printed
from extraction.checks.report import Report
from extraction.document.rows import FoundRecord
from extraction.llm.fit import is_withheld
from extraction.llm.questions import LINE_AMOUNT, Question, Questions
from extraction.llm.results import FoundRow
from extraction.notes import NOTES
from extraction.plan import Plan
from extraction.records import Cell, Note

# The problems of lines that gave no row. Any other concerns the rows that there are.
LEFT_OVER = frozenset({"left_over", "likely_rows"})


def check_rows(
    printed: Printed, plan: Plan, questions: Questions, rows: Sequence[FoundRow], fields: Mapping[str, Cell]
) -> Report:
    """`rows` are all that were found, before any condition. `fields` are those of the document, if known."""
    withheld = {key for row in rows for key, cell in row.cells.items() if is_withheld(cell)}
    shown = [question for question in questions.values if not question.hidden]
    asked = {q.name: q for q in shown if q.key not in withheld and (not q.per_document or q.key in fields)}
    columns = [
        column.model_copy(update={"per_document": asked[column.name].per_document and questions.wants_rows})
        for column in plan.columns
        if column.name in asked
    ]
    empty, records = Cell(), []
    for row in rows:
        own = {key: _without_place(cell) if key in row.borrowed else cell for key, cell in row.cells.items()}
        cells = {name: fields.get(q.key) or own.get(q.key, empty) for name, q in asked.items()}
        amount = row.cells.get(LINE_AMOUNT)
        roles = row.roles or ({"amount": amount} if amount else {})
        records.append(FoundRecord(start=row.start, end=row.end, cells=cells, roles=roles))
    report = check_records(printed, plan.model_copy(update={"columns": columns}), records)
    report.problems = [one for one in report.problems if not _is_of_other_kinds(one, report, asked, rows)]
    if crowded := [index for index, row in enumerate(rows) if row.is_crowded]:
        place = rows[crowded[0]].span
        report.problems.append(
            printed.note("two_in_a_line", place, count=len(crowded), line=printed.excerpt(*place))
        )
        report.suspect.update(crowded)
    report.proved &= not (withheld or crowded)
    return report


def _is_of_other_kinds(
    problem: Note, report: Report, asked: Mapping[str, Question], rows: Sequence[FoundRow]
) -> bool:
    """Whether the values that are missed are only those of records whose kind has no such column."""
    if problem.code not in ("value_missing", "unlike_the_others"):
        return False
    keys = [asked[problem.params["column"]].key] if "column" in problem.params else None
    gaps = [
        key in row.inapplicable
        for row in (rows[index] for index in report.suspect)
        for key in keys or row.cells
        if row.cells.get(key, Cell()).value is None
    ]
    return bool(gaps) and all(gaps)


def _without_place(cell: Cell) -> Cell:
    """The checks take a value from another record for a slip. Its place is checked with that record."""
    return cell.model_copy(update={"start": None, "end": None, "quotes": [], "basis": "derived"})


def reasons(problems: Iterable[Note]) -> str:
    """For a prompt, so in English whatever the user's language is."""
    return " ".join(NOTES[note.code] % defaultdict(lambda: "?", note.params) for note in problems)
