"""Take an electronic invoice's values from its XML, so that the model is left only what the XML lacks."""

from dataclasses import dataclass
from itertools import pairwise

from extraction.llm.notation import column_type
from extraction.llm.questions import LINE_AMOUNT, Question, Questions
from extraction.llm.results import FoundRow
from extraction.plan import Column, Plan
from extraction.records import Cell, Reading
from extraction.roles import meaning_of
from extraction.rules.reader import read_invoice_xml
from parsing.document import ParsedDocument

# Shown to the model with each line, whatever the columns are: a verdict needs to know what was sold.
_CONTEXT = (
    Column(name="Description"),
    Column(name="Quantity", type="number"),
    Column(name="Amount", type="number"),
)


@dataclass
class Exact:
    rows: list[FoundRow]
    fields: dict[str, Cell]
    reading: Reading


def read_exactly(doc: ParsedDocument, plan: Plan, questions: Questions) -> Exact | None:
    """None if the document has no such XML, or the request is not about what an invoice's XML holds."""
    if not doc.invoice_xml or (questions.wants_rows and not questions.itemised):
        return None
    known = (question for question in questions.values if question.role and meaning_of(question.name).exact)
    asked = [question for question in known if question.key != LINE_AMOUNT and question.type != "boolean"]
    columns = {column.name: column for column in _CONTEXT if questions.wants_rows}
    columns |= {question.name: _column(question) for question in asked}
    unfiltered = {"columns": list(columns.values()), "row_conditions": [], "document_conditions": []}
    reading = read_invoice_xml(doc, plan.model_copy(update=unfiltered))
    if reading is None or reading.method != "xml" or not reading.records:
        return None
    records = reading.records
    held = [q for q in asked if any(r.cells.get(q.name, Cell()).basis != "empty" for r in records)]
    fields = {q.key: records[0].cells[q.name] for q in held if q.per_document}
    if not questions.wants_rows:
        return Exact([], fields, reading)
    starts = [record.start for record in records]
    if any(first >= second for first, second in pairwise(starts)):
        # Lines that the page does not show are shared out evenly between the windows.
        starts = [index * len(doc.text) // len(records) for index in range(len(records))]
    rows = [
        FoundRow(
            start=start,
            end=start,
            cells={q.key: record.cells.get(q.name, Cell()) for q in held if not q.per_document},
            copied=True,
            text=" | ".join(f"{name}: {cell.value}" for name, cell in record.cells.items() if cell.value),
        )
        for start, record in zip(starts, records, strict=True)
    ]
    return Exact(rows, fields, reading)


def _column(question: Question) -> Column:
    return Column(
        name=question.name,
        type=column_type(question),
        description=question.description,
        per_document=question.per_document,
    )
