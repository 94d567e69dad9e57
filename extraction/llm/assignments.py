"""Decides, for each window of a document, what is left for a model to read once code has copied its list."""

from bisect import bisect_left
from collections.abc import Sequence

from extraction.document.windows import Span, Window, lines_in
from extraction.llm.copies import Copy
from extraction.llm.questions import LINE_AMOUNT, Questions
from extraction.llm.results import Assignment, FoundRow
from extraction.llm.sample import masked


def rows_in(rows: Sequence[FoundRow], span: Span) -> list[FoundRow]:
    """Those that begin there. `rows` are in the order of the text."""
    first, stop = (bisect_left(rows, at, key=lambda row: row.start) for at in span)
    return list(rows[first:stop])


def assign(
    text: str, windows: Sequence[Window], questions: Questions, copy: Copy, *, all_prose: bool
) -> list[Assignment]:
    """With `all_prose` the model sees all that is not copied, as it has instructions that may bear on it."""
    about_document = bool(questions.claims) or any(q.key not in copy.fields for q in questions.of_document)
    keys = {question.key for question in questions.of_rows} - {LINE_AMOUNT}
    seen: set[str] = set()
    assignments = []
    for window in windows:
        rows = rows_in(copy.rows, window.view)
        own = [row for row in rows if window.own.holds(row.start)]
        starts = {row.start for row in own}
        others = [line for line in lines_in(text, *window.own) if line.start not in starts]
        # The heads and feet of further pages say nothing new.
        wordings = {masked(text[line.start : line.end]) for line in others}
        is_new = bool(wordings - seen) or (bool(others) and window is windows[-1])
        seen |= wordings
        has_rows = (all_prose and is_new) or any(map(window.own.overlaps, (*copy.left_over, *copy.prose)))
        about_rows = any(questions.row_claims or not keys <= row.cells.keys() for row in own)
        assignments.append(
            Assignment(
                **window.model_dump(),
                copied=rows,
                known=copy.fields,
                consulted=[span for span in copy.consulted if window.own.holds(span.start)],
                dismissed=[span for span in copy.dismissed if window.own.holds(span.start)],
                find_rows=has_rows,
                ask=has_rows or about_rows or (about_document and is_new),
            )
        )
    return assignments
