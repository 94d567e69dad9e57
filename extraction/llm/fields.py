"""Check a model's answers about the document as a whole against the source."""

from extraction.document.evidence import Passage
from extraction.llm.cells import (
    candidates,
    derived,
    is_formula,
    says_nothing,
    span_of,
    unverified,
    with_header,
)
from extraction.llm.fit import fitted, label_of
from extraction.llm.questions import Question
from extraction.llm.replies import Answer, Ruling
from extraction.llm.results import Judgement
from extraction.llm.view import View
from extraction.records import Cell, Quote

# A value may wrap, and a model may name the line of its label.
_REACH = 2


def quotes_of(view: View, answer: Answer) -> list[Quote]:
    line = view.span(answer.line, answer.line)
    return [view.quote(words, line.start if line else None) for words in answer.quotes if words.strip()]


def field_cells(view: View, question: Question, answer: Answer) -> list[Cell]:
    """One cell, or several where the document gives values that conflict."""
    values = [value for value in dict.fromkeys(answer.values) if not says_nothing(value)]
    if not values:
        return []
    if answer.basis == "derived" or question.type == "boolean" or is_formula(question, values[0]):
        quotes = quotes_of(view, answer)
        cells = [derived(question, value, quotes, view.passages, view.convention) for value in values]
        if question.type == "text" and len(cells) > 1:
            return [cells[0].model_copy(update={"value": values, "verified": all(c.verified for c in cells)})]
        return cells
    cells = [_printed(view, question, value, answer.line, anywhere=n > 0) for n, value in enumerate(values)]
    return [as_list(cells)] if answer.basis == "list" and question.type == "text" else cells


def _printed(view: View, question: Question, value: str, line: int, *, anywhere: bool) -> Cell:
    wraps = max(len(value) // 40, min(len(value.split()), 6)) if question.type == "text" else 1
    spans = [view.span(line, line), view.span(line, line + wraps), view.around(line, _REACH)]
    passages = [Passage(view.doc, span) for span in spans if span]
    # A model names only the first value's line. Several words in a row are no chance hit either.
    if anywhere or (question.type == "text" and len(value.split()) > 2):
        passages += reversed(view.passages)
    for passage in passages:
        cells = []
        for cell in candidates(question, value, passage, view.convention):
            with_header(cell, question, label_of(view, cell.start or 0), view.convention)
            cells.append(fitted(cell, question))
        if cells:
            return next((cell for cell in cells if cell.verified), cells[0])
    return unverified(question, value, view.convention)


def as_list(cells: list[Cell]) -> Cell:
    """One cell of all the items, with a quote for each."""
    items = [str(cell.value or cell.text) for cell in cells]
    first = next((cell for cell in cells if span_of(cell)), cells[0])
    return first.model_copy(
        update={
            "value": items,
            "text": "; ".join(items),
            "verified": all(cell.verified for cell in cells),
            "redacted": all(cell.redacted for cell in cells),
            "quotes": [
                Quote(text=item, start=cell.start, end=cell.end, page=cell.page)
                for item, cell in zip(items, cells, strict=True)
            ],
        }
    )


def judgement(view: View, ruling: Ruling) -> Judgement:
    """A verdict with a quote that the source does not hold decides nothing."""
    quote = None if says_nothing(ruling.quote) else view.quote(ruling.quote)
    if ruling.verdict == "unsure" or (quote and quote.start is None):
        return Judgement(verdict="unknown")
    return Judgement(verdict=ruling.verdict, quote=quote)
