"""Shows a model the rows that were read before, so that it is asked only for their missing cells."""

from bisect import bisect_right
from collections.abc import Collection, Sequence

from extraction.checks.report import Report
from extraction.document.parts import DocumentPart
from extraction.document.windows import Span, lines_in
from extraction.llm.assignments import assign
from extraction.llm.copies import Copy
from extraction.llm.questions import questions_for
from extraction.llm.reader import cut
from extraction.llm.results import Assignment, FoundRow, Options
from extraction.plan import Plan
from extraction.records import Cell, Record
from parsing.document import ParsedDocument


def _lines_at(doc: ParsedDocument, offsets: Sequence[int]) -> list[Span]:
    lines = lines_in(doc.text, 0, len(doc.text)) or [Span(0, 0)]
    starts = [line.start for line in lines]
    return [lines[max(0, bisect_right(starts, offset) - 1)] for offset in offsets]


def on_own_lines(doc: ParsedDocument, records: Sequence[Record]) -> bool:
    """A model names a row by its line, so it cannot tell two rows of one line apart."""
    return len(set(_lines_at(doc, [record.start for record in records]))) == len(records)


def prepare(
    part: DocumentPart, plan: Plan, records: Sequence[Record], wanted: Collection[str], options: Options
) -> list[Assignment]:
    """As `reader.prepare`. The records' places count from the start of the file."""
    doc, questions = part.document, questions_for(plan)
    starts = sorted(record.start - part.offset for record in records if record.part == part.number)
    known = {question.key: Cell() for question in questions.values if question.name not in wanted}
    cells = {question.key: Cell() for question in questions.of_rows if question.key in known}
    rows = [
        FoundRow(start=start, end=max(start, line.end), cells=dict(cells), copied=True)
        for start, line in zip(starts, _lines_at(doc, starts), strict=True)
    ]
    fields = {question.key: Cell() for question in questions.of_document if question.key in known}
    return assign(doc.text, cut(doc, plan, options), questions, Copy(rows, Report(), fields), all_prose=False)
