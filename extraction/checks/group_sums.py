"""Compares any column of numbers with the totals that are printed for it, for groups of rows or for all."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from decimal import Decimal
from itertools import accumulate

from extraction.checks.printed import WORD, Figure
from extraction.checks.subject import ZERO, Series, Subject
from extraction.document.lines import Line
from extraction.roles import ADDITIVE, MONEY, NUMBERS
from extraction.vocabulary import keys_of, lexicon
from parsing.values.totals import mentions_total

_MOST_NAMED = 3


@dataclass(frozen=True, slots=True)
class GroupSum:
    """The records from `first` up to `stop` add up to the figure."""

    first: int
    stop: int
    figure: Figure
    # False where it holds only without regard to the sign, or where the label says that the sign is wrong.
    signed: bool


def group_sums(subject: Subject, series: Series) -> list[GroupSum]:
    if not subject.other_figures:
        return []
    sums = subject.running_sums(series)
    starts: dict[Decimal, list[int]] = defaultdict(list)
    for index in subject.breaks:
        starts[sums[index]].append(index)
    counts = list(accumulate((bool(value) for value in series.values), initial=0))
    places = _places(subject, series)
    following = dict(zip(subject.breaks, subject.breaks[1:], strict=False))
    found = []
    for figure in subject.other_figures:
        in_column = _is_under(subject, figure, places)
        if not figure.value or figure.number.percent or not _is_total(subject, figure, in_column):
            continue
        at = subject.before(figure.number.start)
        runs = [
            (max(firsts), at)
            for value in (figure.value, -figure.value)
            if (firsts := [first for first in starts.get(sums[at] - value, ())[:50] if first < at])
        ]
        # A total may also stand over its rows.
        runs += [(at, stop) for stop in (following.get(at, at), len(subject.records)) if stop > at]
        for first, stop in runs:
            whole = sums[stop] - sums[first]
            # A small number, or one that a single row repeats, is a total only in the right place.
            is_chance = counts[stop] - counts[first] < 2 or (abs(whole) < 100 and not figure.is_money)
            labelled = subject.printed.is_sum(figure.line) or mentions_total(figure.label)
            labelled |= in_column and _in_table_of_totals(subject, figure.line)
            if abs(whole) == abs(figure.value) and not (is_chance and not (labelled and stop == at)):
                leaves = "debit" in lexicon("directions").found(keys_of(figure.label))
                found.append(GroupSum(first, stop, figure, whole < 0 if leaves else whole == figure.value))
                break
    return found


def _places(subject: Subject, series: Series) -> set[tuple[tuple[str, ...] | None, int]]:
    """The columns of tables that the values come from."""
    places: set[tuple[tuple[str, ...] | None, int]] = set()
    for index in series.filled:
        start = series.cells[index].start
        if start is not None and subject.is_own(index, series.cells[index]):
            line = subject.printed.line_at(start)
            if line.header is not None:
                places.add((line.header, sum(end < start for _, end in line.cells)))
    return places


def _in_table_of_totals(subject: Subject, line: Line) -> bool:
    """The one row of figures under a title such as "Totals" and a header of its own."""
    if line.header is None or line.index < 2 or WORD.search(line.text):
        return False
    title, header, _, *below = subject.printed.all_lines[line.index - 2 : line.index + 2]
    alone = header.kind == "header" and not any(one.kind == "data" for one in below)
    return alone and title.kind == "text" and mentions_total(title.text)


def _is_under(subject: Subject, figure: Figure, places: set[tuple[tuple[str, ...] | None, int]]) -> bool:
    """In the rows' own column, or under the same header in a table of totals."""
    if (figure.line.header, figure.cell) in places:
        return True
    return _in_table_of_totals(subject, figure.line) and keys_of(
        figure.line.header_of(figure.cell) or ""
    ) in [keys_of(header[cell]) for header, cell in places if header and cell < len(header)]


def _is_total(subject: Subject, figure: Figure, in_column: bool) -> bool:
    if figure.line.kind in ("total", "carry") or (in_column and not WORD.search(figure.line.text)):
        return True
    heading = subject.printed.heading_of(figure) if figure.line.kind == "text" else figure.label
    return mentions_total(heading) or "total" in lexicon("amounts").found(keys_of(heading))


def check_group_sums(subject: Subject, *, settled: bool) -> None:
    """`settled` says that the amounts have been compared with the document's total or balances."""
    matches = [(series, group_sums(subject, series)) for series in subject.series if _can_be_summed(series)]
    explained = {one.figure.span for _, found in matches for one in found}
    for series, found in sorted(matches, key=lambda match: ZERO in match[0].values):
        _confirm_children(subject, series)
        subject.sum_lines |= _sum_lines(found)
        if series.is_amount and (settled or series.basis):
            continue
        runs = {(one.first, one.stop): one for one in found if one.signed and one.figure.line.kind != "carry"}
        for first, stop in runs:
            subject.confirm(series, first, stop)
        # A total of nothing cannot show that no row is missing, but another column may have.
        if runs and subject.report.complete:
            series.confirmed.update(index for index in series.filled if not series.values[index])
        if runs and series.filled <= series.confirmed:
            subject.report.complete = True
            subject.accounted += [
                (subject.starts[first], subject.records[stop - 1].end) for first, stop in runs
            ]
            last = max(runs.values(), key=lambda one: (one.stop - one.first, one.stop)).figure
            if (0, len(subject.records)) in runs:
                subject.proof("column_adds_up", last.span, column=series.name, printed=last.value)
            else:
                subject.proof("groups_add_up", last.span, column=series.name, count=len(runs))
        elif runs and series.asked:
            # A page's subtotal may leave out the group's rows on the page before.
            count = len(series.filled & series.confirmed)
            place = next(iter(runs.values())).figure.span
            subject.proof("some_add_up", place, column=series.name, count=count, rows=len(series.filled))
        # A total row may print an average or a rate under a column, so only a column that adds up must agree.
        if found or (series.role in ADDITIVE and series.asked) or not explained:
            _report_missed(subject, series, explained)


def _sum_lines(found: list[GroupSum]) -> set[int]:
    """A line that repeats one row's figure is a sum only if it is worded like a sum of several rows."""
    worded = [(one, _wording(one.figure.line)) for one in found]
    known = {words for one, words in worded if one.stop - one.first > 1}
    return {one.figure.line.start for one, words in worded if words and words in known}


def _wording(line: Line) -> tuple[str, ...]:
    """Its words up to the one that calls it a total. The group's name may follow."""
    words = WORD.findall(line.text)
    ends = (stop for stop in range(1, 4) if mentions_total(" ".join(words[:stop])))
    return tuple(words[: next(ends, len(words))])


def check_rival_tables(subject: Subject) -> None:
    """A summary and its details have the same total, which cannot tell which of them was asked for."""
    taken = {line.header for line in subject.own_lines}
    totals = {abs(subject.running_sums(series)[-1]) for series in subject.series if series.asked} - {ZERO}
    rivals = {
        figure.line.header
        for figure in subject.other_figures
        if figure.line.kind == "total" and figure.line.header not in taken and abs(figure.value) in totals
    }
    rows = [line for line in subject.other_lines if line.kind == "data" and line.header in rivals]
    subject.inconclusive |= any(sum(map(bool, line.header or ())) > 2 for line in rows)


def _can_be_summed(series: Series) -> bool:
    return series.role in ADDITIVE or series.role not in (NUMBERS - MONEY - {"vat"}) | {"position", "balance"}


def _report_missed(subject: Subject, series: Series, explained: set[tuple[int, int]]) -> None:
    if not subject.other_figures:
        return
    places, sums = _places(subject, series), subject.running_sums(series)
    first, seen = 0, set()
    missed: list[tuple[Figure, Decimal]] = []
    for figure in subject.other_figures:
        is_total = figure.line.kind == "total" or _in_table_of_totals(subject, figure.line)
        if not is_total or not _is_under(subject, figure, places) or _names_group(subject, figure):
            continue
        stop = subject.before(figure.number.start)
        # What follows a sum, such as tax and the amount due, is no sum of rows.
        if (
            stop not in seen
            and stop > first
            and (figure.line.kind != "total" or mentions_total(figure.label or "total"))
        ):
            whole = sums[stop] - sums[first]
            slack = Decimal(1).scaleb(-figure.number.places) * Decimal(stop - first).sqrt()
            is_near = any(abs(abs(one) - abs(figure.value)) <= slack for one in (whole, sums[stop]))
            # `group_sums` passes over a total of nothing, which may close a page's share of a group too.
            is_near |= (
                not figure.value and sums[subject.breaks[bisect_left(subject.breaks, stop) - 1]] == sums[stop]
            )
            if not is_near and figure.span not in explained and len(missed) < _MOST_NAMED:
                is_near = figure.value in partial_sums(series, stop)
            if figure.span not in explained and not is_near and not figure.number.percent:
                missed.append((figure, whole))
        seen.add(stop)
        first = stop
    if series.role in ("unit_price", "vat") and not series.confirmed:
        return
    for figure, whole in missed[:_MOST_NAMED]:
        subject.problem("column_differs", figure.span, column=series.name, sum=whole, printed=figure.value)


def partial_sums(series: Series, stop: int) -> Collection[Decimal]:
    """Those of each currency, and of a debit and a credit column."""
    by_currency, by_header = (defaultdict[str | None, Decimal](Decimal) for _ in range(2))
    for cell, value in zip(series.cells[:stop], series.values, strict=False):
        by_currency[cell.currency] += value or ZERO
        by_header[cell.header] += value or ZERO
    sides = by_header.values() if _are_sides(by_header) else ()
    return {*(by_currency.values() if len(by_currency) > 1 else ()), *map(abs, sides)} - {ZERO}


def _are_sides(headers: Collection[str | None]) -> bool:
    return {"debit", "credit"} <= lexicon("statements").found(keys_of(" ".join(filter(None, headers))))


def _names_group(subject: Subject, figure: Figure) -> bool:
    """As the number in "Total for account 4711" does, where the sums follow in cells of their own."""
    later = any(other.cell for other in subject.printed.figures(figure.line))
    return later and not figure.cell and not figure.is_money and bool(WORD.search(figure.label))


def _confirm_children(subject: Subject, series: Series) -> None:
    children: dict[int, list[int]] = defaultdict(list)
    for child, parent in subject.parents.items():
        children[parent].append(child)
    for parent, indexes in children.items():
        if sum((series.values[index] or ZERO for index in indexes), ZERO) == series.values[parent]:
            series.confirmed.update(indexes)
