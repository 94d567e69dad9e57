"""Takes the lines that a recipe accounts for out of those that the checks report as left over."""

from bisect import bisect_left
from collections.abc import Sequence

from extraction.checks.printed import Printed
from extraction.checks.report import Report
from extraction.document.windows import Span
from extraction.llm.reports import LEFT_OVER
from extraction.llm.results import Assignment, FoundRow
from parsing.values.totals import mentions_total


def explain(report: Report, printed: Printed, rows: Sequence[FoundRow], tasks: Sequence[Assignment]) -> None:
    """A line that gave a record a value was read. A dismissed one needs a total or count on its side."""
    note = next((one for one in report.problems if one.code in LEFT_OVER), None)
    dismissed = {span for task in tasks for span in task.dismissed}
    consulted = {span for task in tasks for span in task.consulted}
    consulted |= {span for span in dismissed if _is_total(printed, span)}
    if note is None or not rows or not (consulted or dismissed):
        return
    unread = [span for span in map(Span._make, report.left_over) if span not in consulted]
    is_counted = any(proof.code == "count_agrees" for proof in report.proofs)
    starts = sorted(row.start for row in rows)
    # A sum says nothing about lines among its rows that are zero or cancel out.
    gone = [
        span
        for span in unread
        if report.complete and span in dismissed and (is_counted or _is_apart(printed, span, starts))
    ]
    rest = sorted(set(unread) - set(gone))
    report.problems.remove(note)
    for code, spans in ((note.code, rest), ("lines_not_counted", gone)):
        if spans:
            line = printed.excerpt(*spans[0])
            report.problems.append(printed.note(code, spans[0], count=len(spans), line=line))


def _is_total(printed: Printed, span: Span) -> bool:
    """A table's row or a dated line may name a firm called Total."""
    line = printed.line_at(span.start)
    return line.header is None and not printed.dates(line) and mentions_total(line.text)


def _is_apart(printed: Printed, span: Span, starts: Sequence[int]) -> bool:
    """Whether a heading or another table stands between the line and the records on either side."""
    own, at = printed.line_at(span.start), bisect_left(starts, span.start)
    stretches = (sorted((start, span.start)) for start in starts[max(0, at - 1) : at + 1])
    return all(
        any(
            line.kind == "total" or line.header != own.header or len(line.cells) == 1 < len(own.cells)
            for line in printed.lines_in(first, last + 1)
        )
        for first, last in stretches
    )
