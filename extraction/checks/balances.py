"""Checks bookings against running balances, and against the opening and closing balance of each account."""

import itertools
import re
from collections import defaultdict
from decimal import Decimal
from typing import NamedTuple

from extraction.checks.printed import WORD, Figure, balance_kind
from extraction.checks.subject import ZERO, Series, Subject
from extraction.document.cells import decimal_of
from extraction.vocabulary import keys_of, lexicon

_MARK = re.compile(r"[ |]*(?:[A-Z]{3}|[€$£])?[ |]*([^\W\d_]+|[-–−](?![ \d]*\d))")
_MOST_PAIRS = 200_000


class Balance(NamedTuple):
    # "opening", "closing", or "balance" where the label does not say which.
    kind: str
    value: Decimal
    figure: Figure


class Account(NamedTuple):
    """The records from `first` up to `stop` lead from one balance to the other."""

    first: int
    stop: int
    opening: Balance
    closing: Balance


def printed_balances(subject: Subject) -> list[Balance]:
    found = []
    for figure in subject.other_figures:
        if not figure.is_money:
            continue
        kind = balance_kind(heading := subject.printed.heading_of(figure))
        if not kind or len(WORD.findall(heading)) > 12:
            continue
        # A list of daily balances would bear out any first few days.
        if kind != "balance" or heading == figure.label:
            found.append(Balance(kind, _signed(subject, figure), figure))
    return found


def _signed(subject: Subject, figure: Figure) -> Decimal:
    """ "CR" is a minus on a bill or a card, which count what is owed, and a plus on an account."""
    if subject.printed.text.endswith("CR", *figure.span) and subject.printed.counts_credit:
        return abs(figure.value)
    return -abs(figure.value) if _is_debit(subject, figure) else figure.value


def _is_debit(subject: Subject, figure: Figure) -> bool:
    mark = _MARK.match(subject.printed.text, figure.number.end, figure.line.end)
    if mark and not mark[1].isalpha():
        return True
    header = figure.line.header_of(figure.cell) or ""
    if lexicon("statements").exact(keys_of(header)) == "debit":
        return True
    words = [mark[1] if mark else "", header, *figure.label.split()[-1:]]
    return any(lexicon("marks").exact(keys_of(word)) == "debit" for word in words)


def check_balances(subject: Subject) -> bool:
    """Whether the document is an account, whose balances have settled the amounts one way or the other."""
    series = next((one for one in subject.series if one.is_amount), None)
    if series is None:
        return False
    balances = printed_balances(subject)
    chained = _check_running(subject, series, balances)
    openings = [one for one in balances if one.kind != "closing"]
    closings = [one for one in balances if one.kind != "opening"]
    if not openings or not closings or len(balances) < 2:
        return chained
    sums = subject.running_sums(series)
    accounts = _accounts(subject, sums, balances)
    if not accounts:
        # A card or a loan counts what is owed, and may print the bookings from the other side.
        if _keeps_printed_signs(subject, series) and _accounts(subject, [-one for one in sums], balances):
            return True
        if subject.is_dated:
            opening = next((one for one in openings if one.kind == "opening"), openings[0])
            closing = next((one for one in closings if one.kind == "closing"), closings[-1])
            params = {"opening": opening.value, "sum": sums[-1], "printed": closing.value}
            subject.problem("balance_differs", closing.figure.span, (), **params)
        return subject.is_dated
    subject.report.complete = True
    for first, stop, opening, closing in accounts:
        subject.confirm(series, first, stop)
        subject.accounted.append((subject.starts[first], subject.records[stop - 1].end))
        subject.proof("balance_agrees", closing.figure.span, opening=opening.value, printed=closing.value)
    _check_other_accounts(subject, accounts, balances)
    return True


def _accounts(subject: Subject, sums: list[Decimal], balances: list[Balance]) -> list[Account]:
    """Accounts that take all the records between them, or none. Each is as long as it can be."""
    few = len(balances) * len(subject.breaks) <= _MOST_PAIRS
    near: dict[int, list[Balance]] = defaultdict(list)
    for balance in balances:
        near[subject.before(balance.figure.number.start)].append(balance)
    # Along one account, a balance less the sum of all records before it stays the same.
    opened: dict[Decimal, tuple[int, Balance]] = {}
    reached: dict[int, list[Account]] = {0: []}
    for at in subject.breaks:
        candidates = balances if few else near[at]
        for closing in candidates:
            first, opening = opened.get(closing.value - sums[at], (at, closing))
            is_longest = first < (reached[at][-1].first if reached.get(at) else at)
            if is_longest and closing.kind != "opening" and _can_pair(opening, closing):
                reached[at] = [*reached[first], Account(first, at, opening, closing)]
        for opening in candidates if at in reached else ():
            if opening.kind != "closing":
                opened.setdefault(opening.value - sums[at], (at, opening))
    return reached.get(len(subject.records), [])


def _can_pair(opening: Balance, closing: Balance) -> bool:
    """Without labels that tell them apart, two balances in the wrong order would bear out reversed signs."""
    if opening.kind == closing.kind:
        return opening.figure.number.start < closing.figure.number.start
    return True


def _keeps_printed_signs(subject: Subject, series: Series) -> bool:
    source = subject.printed.source
    printed = [
        source.number(c.start, c.end) for c in series.cells if c.start is not None and c.end is not None
    ]
    same = [number.value if number else None for number in printed] == series.values
    words = lexicon("balances").found(keys_of(subject.printed.text[subject.printed.start :][:4000]))
    return same and "owed" in words


def _check_other_accounts(subject: Subject, accounts: list[Account], balances: list[Balance]) -> None:
    """A balance that no account explains may belong to bookings that were not read."""
    used = {abs(one.value) for account in accounts for one in (account.opening, account.closing)}
    used.add(abs(sum((account.opening.value for account in accounts), ZERO)))
    used.add(abs(sum((account.closing.value for account in accounts), ZERO)))
    rest = [one for one in balances if abs(one.value) not in used]
    for opening, closing in itertools.pairwise(rest):
        if (opening.kind, closing.kind) == ("opening", "closing") and opening.value != closing.value:
            params = {"opening": opening.value, "printed": closing.value}
            subject.problem("account_without_rows", closing.figure.span, (), **params)
            return
    first, last = subject.starts[0], subject.records[-1].end
    if any(
        one.kind == "balance" and not first < one.figure.number.start < last and one.value for one in rest
    ):
        subject.inconclusive |= any("balance" in (one.opening.kind, one.closing.kind) for one in accounts)


def _check_running(subject: Subject, series: Series, balances: list[Balance]) -> bool:
    """Each printed balance must follow from the one before it, in a list that runs forwards or backwards."""
    printed = [
        (i, value)
        for i, cell in enumerate(subject.of_role("balance"))
        if (value := decimal_of(cell)) is not None
    ]
    if len(printed) < 2:
        return False
    sums, breaks = subject.running_sums(series), {subject.before(one.figure.number.start) for one in balances}
    pairs = list(itertools.pairwise(printed))
    forwards = [(i + 1, j + 1, new - old == sums[j + 1] - sums[i + 1]) for (i, old), (j, new) in pairs]
    backwards = [(i, j, new - old == sums[j] - sums[i]) for (i, new), (j, old) in pairs]
    steps = max(forwards, backwards, key=lambda steps: sum(holds for _, _, holds in steps))
    # In a list of accounts, each row has a balance of its own.
    if not subject.is_dated and not series.asked and not any(holds for _, _, holds in steps):
        return False
    # Another account begins where a balance is printed between two rows.
    broken = [
        (first, j)
        for (first, _, holds), ((i, _), (j, _)) in zip(steps, pairs, strict=True)
        if not holds and breaks.isdisjoint(range(i + 1, j + 1))
    ]
    if broken:
        first = broken[0][0]
        line = subject.printed.excerpt(*subject.span(first))
        subject.problem("running_balance_differs", subject.span(first), [row for row, _ in broken], line=line)
        return True
    for first, stop, holds in steps:
        if holds:
            subject.confirm(series, first, stop)
    if series.confirmed:
        subject.proof("running_balance_agrees", subject.span(printed[-1][0]))
        for other in subject.series:
            if other.role == "balance":
                other.confirmed |= other.filled
    return bool(series.confirmed)
