"""The one way in to the checks: from a document and the records that were read in it to a report."""

from collections.abc import Sequence

from extraction.checks.balances import check_balances
from extraction.checks.columns import check_columns
from extraction.checks.counts import check_counts, check_positions
from extraction.checks.coverage import (
    check_closing_rows,
    check_first_row,
    check_left_overs,
    check_likely_rows,
    check_unread_block,
    is_full_row,
    left_over_lines,
)
from extraction.checks.dates import check_years
from extraction.checks.evidence import check_places, check_values
from extraction.checks.group_sums import check_group_sums, check_rival_tables
from extraction.checks.line_totals import check_line_totals
from extraction.checks.own_fields import check_own_fields
from extraction.checks.own_totals import check_own_totals
from extraction.checks.pay import check_pay
from extraction.checks.printed import Printed
from extraction.checks.products import check_products, confirm_factors
from extraction.checks.report import Report
from extraction.checks.subject import Subject
from extraction.document.rows import FoundRecord
from extraction.kinds import kind_of
from extraction.plan import Plan

# Numbers that name or describe a row, and that no total could bear out.
_NO_AMOUNTS = frozenset({"position", "page", "vat_rate", "discount", "article_number", "number"})


def check_records(printed: Printed, plan: Plan, records: Sequence[FoundRecord]) -> Report:
    """`records` are all that were found, before any condition; one of them if a row is a document.

    Their `cells` are named as the plan's columns. One `Printed` serves any number of readings.
    """
    subject = Subject(printed, plan, records)
    if not printed.lines:
        return subject.report
    if plan.unit == "document":
        if records:
            check_own_totals(subject)
            check_own_fields(subject)
    elif records:
        _check_rows(subject)
    else:
        check_likely_rows(subject)
    check_values(subject)
    report = subject.report
    report.confirmed = {subject.order[index] for series in subject.series for index in series.confirmed}
    shown = [series for series in subject.series if series.asked and series.role not in _NO_AMOUNTS]
    borne_out = all(series.filled <= series.confirmed for series in shown)
    report.proved = report.complete and borne_out and not (report.problems or subject.inconclusive)
    return report


def _check_rows(subject: Subject) -> None:
    left_over = left_over_lines(subject)
    miscounted = check_products(subject)
    full_rows = [(line.start, line.end) for line in left_over if is_full_row(subject, line)]
    settled = check_pay(subject) or check_balances(subject) or check_line_totals(subject, full_rows)
    check_group_sums(subject, settled=settled)
    confirm_factors(subject)
    check_counts(subject)
    check_positions(subject)
    check_left_overs(subject, left_over)
    check_first_row(subject)
    check_unread_block(subject)
    check_places(subject)
    check_years(subject)
    check_columns(subject)
    if kind_of(subject.plan) != "line" and not subject.is_dated:
        check_closing_rows(subject)
    if not subject.report.complete:
        check_likely_rows(subject)
    elif kind_of(subject.plan) != "line":
        check_rival_tables(subject)
    shown = any(series.asked and series.role in ("quantity", "unit_price") for series in subject.series)
    if miscounted and (shown or not subject.report.complete):
        place = subject.span(miscounted[0])
        subject.problem("product_differs", place, miscounted, line=subject.printed.excerpt(*place))
