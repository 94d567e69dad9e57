"""Checks a payslip's items against the sums of its earnings and deductions, and against the net pay."""

from extraction.checks.group_sums import group_sums
from extraction.checks.subject import Subject
from extraction.document.pay import is_pay_sum, pay_words, sides_asked
from extraction.vocabulary import keys_of


def check_pay(subject: Subject) -> bool:
    """Whether the document is a payslip, whose sums have settled the amounts one way or the other."""
    series = next((one for one in subject.series if one.is_amount), None)
    if series is None or not subject.is_payslip:
        return False
    found = [one for one in group_sums(subject, series) if _closes(subject, one.figure.label)]
    for one in found:
        subject.confirm(series, one.first, one.stop)
    sums, count = subject.running_sums(series), len(subject.records)
    stated = [one for one in subject.other_figures if one.is_money and is_pay_sum(one.label)]
    grosses = {one.value for one in stated if "gross" in pay_words(one.label)}
    nets = [one for one in stated if "net" in pay_words(one.label)]
    closing_figures = [one.figure for one in found]
    # Deductions without a sum of their own lead from the gross pay to the net pay.
    reached = [one for one in nets if sums[count] and one.value + abs(sums[count]) in grosses]
    if reached and sides_asked(subject.plan) == {"deductions"}:
        subject.confirm(series, 0, count)
        closing_figures = closing_figures or reached[:1]
    if rest := series.filled - series.confirmed:
        if closing := next((one for one in stated if subject.before(one.number.start) > min(rest)), None):
            whole = sums[subject.before(closing.number.start)] - sums[min(rest)]
            subject.problem(
                "totals_differ", closing.span, sum=whole, printed=closing.value, label=closing.label
            )
        return True
    if len(sides_asked(subject.plan)) != 1:
        # The earnings end where one of the groups does.
        left = {sums[at] - abs(sums[count] - sums[at]) for at in subject.breaks}
        if not any(one.value in left for one in nets):
            for net in nets[:1]:
                nearest = min(left, key=lambda value: abs(value - net.value))
                subject.problem("totals_differ", net.span, sum=nearest, printed=net.value, label=net.label)
            return True
    # A sum for the year adds up as well as the period's.
    subject.inconclusive |= any("cumulative" in pay_words(cell.header or "") for cell in series.cells)
    subject.report.complete = True
    subject.accounted.append((subject.starts[0], subject.records[-1].end))
    subject.proof("groups_add_up", closing_figures[-1].span, column=series.name, count=len(closing_figures))
    return True


def _closes(subject: Subject, label: str) -> bool:
    """A summary gives the sum of the taxes as plain "Taxes"."""
    return is_pay_sum(label) or subject.names_records(keys_of(label))
