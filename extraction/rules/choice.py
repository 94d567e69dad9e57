"""Lets the checks choose among the recipes that rules can write for a document."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from extraction.checks.checker import check_records
from extraction.checks.printed import Printed
from extraction.checks.report import Report
from extraction.document.rows import FoundRecord
from extraction.plan import Plan

T = TypeVar("T")
# Without columns, the checks judge records by their roles alone.
_ANY_ROWS = Plan(unit="record", record="", columns=[])


def report_on(printed: Printed, records: Sequence[FoundRecord]) -> Report:
    return check_records(printed, _ANY_ROWS, records)


def best_of(
    printed: Printed, usual: T, others: Iterable[T], records: Callable[[T], Sequence[FoundRecord]]
) -> T:
    """The usual reading, unless a total or balance bears another out better. `others` is read lazily."""
    best, report = usual, report_on(printed, records(usual))
    for other in () if report.complete and not report.problems else others:
        found = report_on(printed, records(other))
        # Rows are given up only for a reading that nothing speaks against.
        if found.complete and found.rank > report.rank and (found.rows >= report.rows or not found.problems):
            best, report = other, found
            if not found.problems:
                break
    return best
