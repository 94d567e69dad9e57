"""Follows the sum of the rows through printed discounts, charges and tax to the document's total."""

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from extraction.checks.group_sums import group_sums, partial_sums
from extraction.checks.subject import ZERO, Series, Subject
from extraction.document.amounts import (
    SUMS,
    Amount,
    classify,
    grand_total,
    line_discounts,
    net_total,
    tax_sums,
    tolerance,
)
from extraction.document.cells import Span, decimal_of
from extraction.kinds import kind_of
from extraction.vocabulary import keys_of, lexicon
from parsing.values.totals import is_total

_MOST_STEPS = 6


class Path(NamedTuple):
    """How a sum reaches a printed one. The better of two paths is the smaller."""

    gap: Decimal
    taxed: bool
    adjusted: bool


def path_to(whole: Decimal, target: Amount, amounts: Sequence[Amount], after: int) -> Path:
    """Signs do not count. Labels seldom tell a discount from a charge, so each is tried both ways."""
    kinds = ("adjustment", "paid") if target.kind == "due" else ("adjustment",)
    changes = [amount for amount in amounts if amount.kind in kinds and amount.value]
    if target.number.start >= after:
        changes = [amount for amount in changes if amount.number.start < target.number.start]
    within = sum((amount.value for amount in changes if amount.number.start < after), ZERO)
    steps = [within, *[amount.value for amount in changes if amount.number.start >= after][:_MOST_STEPS]]
    reachable = {abs(whole)}
    for step in steps:
        reachable |= {value + sign * step for value in reachable for sign in (1, -1)}
    taxes = {ZERO}
    if target.basis != "net" and target.kind != "subtotal":
        taxes |= tax_sums([amount for amount in amounts if amount.kind == "vat"])
    return min(
        Path(abs(value + abs(tax) - abs(target.value)), bool(tax), value != abs(whole))
        for value in reachable
        for tax in taxes
    )


def check_line_totals(subject: Subject, like_rows: Sequence[Span]) -> bool:
    """Whether the document prints a total for the amounts. `like_rows` are rows that were left over."""
    columns = [series for series in subject.series if series.is_amount or series.role == "vat_amount"]
    if not any(series.is_amount for series in columns):
        return False
    printed, end = subject.printed, max(record.end for record in subject.records)
    names = [(c.start, c.end) for c in subject.of_role("description") if c.start is not None and c.end]
    spans = [*(subject.span(index) for index in range(len(subject.records))), *like_rows]
    amounts = printed.amounts(spans)
    if not (targets := _targets(amounts, end)):
        return False
    # Rows on both sides of a grand total are those of several documents, and agree with one only by chance.
    subject.inconclusive |= any(
        one.kind == "grand" and subject.starts[0] < one.number.start < end for one in amounts
    )
    amounts = line_discounts(printed.source, names) + amounts
    missed = []
    for series in columns:
        if not series.is_amount:
            _check_tax(subject, series, amounts)
        elif not any(cell.redacted for cell in series.cells) and not _reaches(
            subject, series, targets, amounts
        ):
            missed.append(series)
    # Where the printed amounts agree, those that were worked out from them need no total of their own.
    if len(missed) < sum(series.is_amount for series in columns):
        missed = [one for one in missed if one.asked and all(cell.basis != "derived" for cell in one.cells)]
    missed = [one for one in missed if one.asked or any(one.values)]
    for series in missed[:1]:
        sums = group_sums(subject, series)
        # A list that agrees with its own total need not agree with those of other columns and tables.
        if kind_of(subject.plan) != "line" and any(
            one.stop - one.first == len(subject.records)
            and one.figure.line.kind == "total"
            and one.signed
            and one.figure.line.header == subject.own_lines[-1].header
            for one in sums
        ):
            return False
        # The other totals in a group's line are that group's too.
        lines = {one.figure.line.start for one in sums if one.figure.line.kind == "data"}
        grouped = {one.figure.span for one in sums}
        grouped |= {_place(one) for one in targets if printed.line_at(one.number.start).start in lines}
        plain = [one for one in targets if classify(one.label)[2] <= 1 or is_total(one.label)]
        # A table of key figures over the rows holds many sums of other things.
        plain = [
            one for one in plain if one.number.start > end or printed.line_at(one.number.start).kind != "data"
        ]
        if kind_of(subject.plan) != "line":
            plain = [
                one for one in plain if printed.line_at(one.number.start).start not in subject.other_lists
            ]
            plain = [one for one in plain if not _closes_other_table(subject, series, one)]
            plain = [one for one in plain if not _is_in_summary(subject, series, one)]
            shares = partial_sums(series, len(subject.records))
            plain = [one for one in plain if one.value not in shares]
        if not (plain := [one for one in plain if (one.number.start, one.number.end) not in grouped]):
            return False
        subtotals = [one for one in plain if one.kind == "subtotal"]
        target = subtotals[0] if subtotals else net_total(plain) or grand_total(plain) or plain[-1]
        whole = subject.running_sums(series)[-1]
        subject.problem("totals_differ", _place(target), sum=whole, printed=target.value, label=target.label)
    return True


def _closes_other_table(subject: Subject, series: Series, amount: Amount) -> bool:
    """A subtotal is that of the table above it, which may have given neither a record nor an amount."""
    printed = subject.printed
    above = printed.line_at(printed.line_at(amount.number.start).start - 1)
    if amount.kind != "subtotal" or above.header is None or above.kind != "data":
        return False
    used = [*subject.own_lines, *(printed.line_at(cell.start) for cell in series.cells if cell.start)]
    return all(line.header != above.header for line in used)


def _is_in_summary(subject: Subject, series: Series, amount: Amount) -> bool:
    """Whether it is one row's share in another table, whose column adds up to the same as the records."""
    own = subject.printed.line_at(amount.number.start)
    if own.kind != "data":
        return False
    cell = sum(end < amount.number.start for _, end in own.cells)
    shares = (
        figure.value
        for figure in subject.other_figures
        if (figure.line.kind, figure.line.header, figure.cell) == ("data", own.header, cell)
    )
    return sum(shares, ZERO) == subject.running_sums(series)[-1]


def _targets(amounts: Sequence[Amount], end: int) -> list[Amount]:
    """Sums that stand before the last row cover only some of the rows."""
    sums = [amount for amount in amounts if amount.kind in SUMS]
    later = [amount for amount in sums if amount.number.start >= end]
    sums = later or [amount for amount in sums if amount.kind != "subtotal"]
    # Of several subtotals under one label, the earlier ones close a page or a group.
    last = {amount.label: amount for amount in sums if amount.kind == "subtotal"}
    return [amount for amount in sums if last.get(amount.label, amount) is amount][-40:]


def _reaches(subject: Subject, series: Series, targets: list[Amount], amounts: list[Amount]) -> bool:
    values = subject.summands(series)
    whole, slack = sum(values, ZERO), tolerance(values)
    end = max(record.end for record in subject.records)
    paths = [(path_to(whole, target, amounts, end), target) for target in targets]
    paths = [(path, target) for path, target in paths if path.gap <= slack]
    if not paths:
        return False
    path, target = min(paths, key=lambda pair: pair[0])
    total = grand_total(amounts) or target
    to_total = path_to(whole, total, amounts, end)
    if to_total.gap > slack:
        to_total = min(path_to(one.value, total, amounts, one.number.end) for _, one in paths)
    if to_total.gap > slack:
        # A sum of one group, or of one rate of tax, is not the document's.
        if target.in_breakdown or any(one.kind == "subtotal" and one is not target for one in targets):
            return False
        if target.number.start < end or _is_one_of_several(subject, series, target):
            return False
        subject.inconclusive = True
        if kind_of(subject.plan) == "line" and abs(total.value) > abs(target.value):
            subject.problem("totals_differ", _place(total), sum=whole, printed=total.value, label=total.label)
    elif _has_other_basis(series, to_total, total, amounts):
        subject.problem("other_basis", _place(total), column=series.name, printed=total.value)
        return True
    if not _signs_agree(subject, whole, target, amounts):
        return True
    is_exact = not path.gap or path.taxed or any(cell.basis == "derived" for cell in series.cells)
    if whole and (is_exact or series.filled <= series.confirmed):
        subject.confirm(series, 0, len(values))
        subject.accounted.append((subject.starts[0], max(end, target.number.start)))
        if not subject.report.complete:
            code = "adds_up_through" if path.taxed or path.adjusted else "adds_up"
            subject.proof(code, _place(target), sum=whole, printed=target.value, label=target.label)
        subject.report.complete = True
    return True


def _is_one_of_several(subject: Subject, series: Series, target: Amount) -> bool:
    return any(one.first and one.figure.span == _place(target) for one in group_sums(subject, series))


def _has_other_basis(series: Series, path: Path, total: Amount, amounts: list[Amount]) -> bool:
    """Net amounts need the tax to reach the total, and gross amounts do not."""
    taxed = any(amount.kind in ("vat", "included") and amount.value for amount in amounts)
    if not series.asked or not taxed or total.basis == "net":
        return False
    return series.basis == ("gross" if path.taxed else "net") and not (path.adjusted and not path.taxed)


def _signs_agree(subject: Subject, whole: Decimal, target: Amount, amounts: list[Amount]) -> bool:
    if "debit" in lexicon("directions").found(keys_of(target.label)):
        return whole < 0
    if whole * target.value >= 0 or subject.printed.is_credit_note:
        return True
    # A statement prints the total of what was spent without a sign.
    if not subject.is_dated or any(amount.kind in ("vat", "included") for amount in amounts):
        subject.problem("totals_differ", _place(target), sum=whole, printed=target.value, label=target.label)
    return False


def _check_tax(subject: Subject, series: Series, amounts: list[Amount]) -> None:
    values = [value for cell in series.cells if (value := decimal_of(cell)) is not None]
    if any(abs(abs(sum(values, ZERO)) - abs(tax)) <= tolerance(values) for tax in tax_sums(amounts)):
        subject.confirm(series, 0, len(series.cells))


def _place(amount: Amount) -> Span:
    return amount.number.start, amount.number.end
