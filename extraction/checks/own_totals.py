"""Checks the totals of a row that stands for a whole document: by net plus tax, or by its lines."""

from collections import defaultdict
from decimal import Decimal
from itertools import accumulate
from typing import NamedTuple

from extraction.checks.line_totals import path_to
from extraction.checks.printed import Printed
from extraction.checks.subject import ZERO, Series, Subject
from extraction.document.amounts import COIN, SUMS, Amount, grand_total, tax_sums
from extraction.document.identity import Head
from extraction.roles import LINE_AMOUNTS, TOTALS

_CENT = Decimal("0.01")


class Breakdown(NamedTuple):
    net: Decimal
    tax: Decimal
    gross: Amount


def check_own_totals(subject: Subject) -> None:
    columns = [one for one in subject.series if one.role in TOTALS | LINE_AMOUNTS | {"vat", "vat_amount"}]
    if not columns:
        return
    amounts = subject.printed.amounts(())[-60:]
    breakdowns = _breakdowns(amounts)
    # Each rate of tax has a breakdown of its own; the largest is the document's.
    whole = max(breakdowns, key=lambda one: abs(one.gross.value), default=None)
    for series in columns:
        value = abs(series.values[0] or ZERO)
        if whole and _check_breakdown(subject, series, value, whole, amounts):
            continue
        if series.role not in ("vat", "vat_amount") and series.cells[0].basis == "printed":
            _check_lines(subject, series, value, amounts)
    for series in columns:
        if (
            series.role in ("total", "amount", "gross_amount")
            and series.basis != "net"
            and not series.confirmed
        ):
            _check_payments(subject, series, amounts)
    subject.report.complete = any(series.confirmed for series in columns)
    negative = any((series.values[0] or ZERO) < 0 for series in columns)
    total = grand_total(amounts)
    is_negative = bool(total and total.value < 0)
    # Sums give a credit note its sign. Only one that corrects an invoice is surely no self-billed invoice.
    is_unsigned = subject.printed.is_credit_note and not is_negative and Head(subject.printed.source).corrects
    subject.inconclusive |= negative != (subject.printed.is_credit_note or is_negative) and not is_unsigned


def _check_payments(subject: Subject, series: Series, amounts: list[Amount]) -> None:
    """What was paid, less the change, is the total, unless a rest is still due."""
    total = abs(series.values[0] or ZERO)
    after = max((end for _, end in series.cells[0].spans), default=0)
    payments = [one for one in amounts if one.kind == "paid" and one.value and one.number.start > after]
    if not payments or any(one.kind == "due" and abs(one.value) != total for one in amounts):
        return
    changes = {abs(one.value) for one in amounts if one.kind == "change"}
    paid = [abs(one.value) for one in payments]
    handed = {*paid, *accumulate(paid), *accumulate(reversed(paid))}
    if any(abs(one - change - total) <= COIN for one in handed for change in {ZERO, *changes}):
        return
    if changes or max(handed) < total:
        place = payments[0].number.start, payments[0].number.end
        subject.problem("payment_differs", place, [0], column=series.name, printed=paid[0])


def _breakdowns(amounts: list[Amount]) -> list[Breakdown]:
    sums = [amount for amount in amounts if amount.kind in SUMS and amount.value]
    taxes = {abs(tax) for tax in tax_sums(amounts)} - {ZERO}
    nets = {abs(amount.value) for amount in sums if amount.basis != "gross"}
    return [
        Breakdown(net, tax, gross)
        for gross in sums
        for tax in taxes
        if gross.basis != "net" and (net := abs(gross.value) - tax) in nets and tax < net
    ]


def _check_breakdown(
    subject: Subject, series: Series, value: Decimal, whole: Breakdown, amounts: list[Amount]
) -> bool:
    gross = abs(whole.gross.value)
    place = whole.gross.number.start, whole.gross.number.end
    is_net = series.basis == "net" or series.role == "net_total"
    expected = whole.tax if series.role in ("vat", "vat_amount") else whole.net if is_net else gross
    if value == expected:
        # A later sum, after a charge or after rounding, may be the one that is meant.
        later = [one for one in amounts if one.kind in SUMS and one.number.start > place[0] and one.value]
        if not any(abs(one.value) > gross or 0 < gross - abs(one.value) <= COIN for one in later):
            series.confirmed.add(0)
            if not any(proof.code == "net_plus_tax" for proof in subject.report.proofs):
                subject.proof("net_plus_tax", place, net=whole.net, tax=whole.tax, printed=gross)
        return True
    if series.role != "amount_due" and value in (whole.net, whole.tax, gross):
        subject.problem(
            "other_total", place, [0], column=series.name, net=whole.net, tax=whole.tax, printed=gross
        )
        return True
    return False


def _check_lines(subject: Subject, series: Series, value: Decimal, amounts: list[Amount]) -> None:
    target = next((one for one in amounts if one.number.start == series.cells[0].start), None)
    if not target or not value or any(one.kind in SUMS and abs(one.value) > value for one in amounts):
        return
    is_taxed = any(amount.kind in ("vat", "included") and amount.value for amount in amounts)
    if is_taxed and (series.basis == "net" or series.role == "net_total"):
        return
    for whole, end in _column_sums(subject.printed):
        if path_to(whole, target, amounts, end).gap <= _CENT:
            series.confirmed.add(0)
            place = target.number.start, target.number.end
            subject.proof("lines_add_up", place, sum=whole, printed=target.value)
            return


def _column_sums(printed: Printed) -> list[tuple[Decimal, int]]:
    """The sum of the last amounts in each table's rows, and where the rows end."""
    tables: dict[tuple[str, ...], list[tuple[Decimal, int]]] = defaultdict(list)
    for line in printed.lines:
        if line.kind == "data" and line.header is not None and not printed.is_sum(line):
            money = [figure for figure in printed.figures(line) if figure.is_money]
            tables[line.header] += [(figure.value, line.end) for figure in money[-1:]]
    return [
        (sum((value for value, _ in rows), ZERO), rows[-1][1])
        for header, rows in tables.items()
        if len(rows) > 1 or (rows and sum(map(bool, header)) >= 3)
    ]
