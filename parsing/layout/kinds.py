"""Tells data rows from repeated headers, group headings, totals and carry-overs by what their cells say."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from parsing.builder import RowKind
from parsing.layout.figures import cents, digits_of, is_amount, is_day, is_figure, is_number, is_sign
from parsing.layout.vocabulary import COUNT
from parsing.values import totals

_LONGEST_GROUP = 2000


def label_of(cells: Sequence[str]) -> str:
    return " ".join([cell for cell in cells if cell and not is_figure(cell) and not is_sign(cell)])


@dataclass(slots=True)
class _Facts:
    """What a row says by itself. It is worked out at once, while the caches still hold its cells."""

    # How many of its cells are figures, and by column those with cents.
    count: int
    amounts: dict[int, int]
    has_number: bool
    has_amount: bool
    # Whether it has a quantity or a position beside another figure.
    counted: bool
    is_dated: bool
    label: str
    mentions_total: bool
    is_carry: bool

    @classmethod
    def of(cls, cells: Sequence[str]) -> "_Facts":
        count, amounts, has_number, has_amount, has_other = 0, {}, False, False, False
        for column, cell in enumerate(cells):
            if cell and is_figure(cell):
                count += 1
                if is_number(cell):
                    has_number = True
                    if is_amount(cell):
                        has_amount = True
                        if value := cents(cell):
                            amounts[column] = value
                    elif "%" not in cell:
                        has_other = True
        label, is_dated = label_of(cells), bool(cells) and is_day(cells[0])
        words = label, totals.mentions_total(label), totals.is_carry(label)
        return cls(count, amounts, has_number, has_amount, count > 1 and has_other, is_dated, *words)


def row_kinds(
    header: Sequence[str], rows: Sequence[Sequence[str]], *, usual: int = 0, sums: Counter[int] | None = None
) -> list[RowKind]:
    """`usual` is the number of figures in a data row, where earlier pages have shown it.

    `sums` carries the columns' sums from page to page, and is kept up to date. Under `~column` it holds the
    sum of the group that is still open.
    """
    facts = list(map(_Facts.of, rows))
    plain = Counter(row.count for row in facts if row.count > 2 or (row.count and not row.mentions_total))
    usual = usual or max(plain, key=lambda count: (plain[count] * count**3, count), default=0)
    mostly_figures = usual > 0 and 2 * sum(not row.count for row in facts) <= len(rows)
    # Where a day's date is printed once, a row without one is no sum for that reason.
    dated_once = sum(row.is_dated for row in facts) > 1 and any(
        row.count and not row.is_dated and row.label and not (row.mentions_total or row.is_carry)
        for row in facts
    )
    kinds: list[RowKind] = []
    sums = Counter() if sums is None else sums
    after_total, is_priced, is_continued, since = False, False, bool(sums), 0
    labels = list(header) if any(header) else None
    for index, (cells, row) in enumerate(zip(rows, facts, strict=True)):
        count, label, amounts, counted = row.count, row.label, row.amounts, row.counted
        last = max(amounts, default=-1)
        adds_up = last >= 0 and sums[last] == amounts[last]
        sparse = count < usual and (count == 1 or count <= usual - 2)
        closes = is_continued and not since and _closes_group(cells, label, amounts.get(last), sums[~last])
        may_sum_up = row.mentions_total and 0 < index - since < _LONGEST_GROUP
        kind: RowKind = "data"
        if list(cells) == labels:
            kind = "header"
        elif not row.has_number:
            if mostly_figures and len(header) > 2 and sum(map(bool, cells)) == 1:
                kind = "section"
        elif count == 1 < usual and COUNT.fullmatch(" ".join(filter(None, cells))):
            kind = "total"
        elif not amounts and cells[0] and count == 1 and is_figure(cells[0]):
            pass  # a numbered item without a price
        elif not index and not sums and count == usual == 1 and labels and totals.is_tax(label):
            pass  # With no rows above it, a tax is an item, as among a payslip's deductions.
        elif row.is_carry and not counted and (count < usual or count == 1 or adds_up):
            kind = "carry"
        elif (
            (row.is_dated or dated_once)
            and label
            and not adds_up
            and not (row.mentions_total and totals.is_total(label))
        ):
            kind = "total" if may_sum_up and _sums_up(cells, label, rows[since:index]) else "data"
        elif (
            closes
            or (may_sum_up and _sums_up(cells, label, rows[since:index]))
            or _is_total(
                cells,
                row,
                sparse=sparse and not counted,
                full=count >= usual,
                adds_up=adds_up and not counted,
            )
        ):
            kind = "total"
        else:  # Whatever its words: a lone amount that sums up the rows, or a charge below a total.
            charge = after_total and (sparse or (count < usual and not counted and not is_figure(cells[0])))
            kind = "total" if charge or (sparse and adds_up and count == 1) else "data"
        if kind == "data":
            for column, value in amounts.items():
                sums[column] += value
                sums[~column] += value
        elif kind == "total":
            for column in amounts:
                del sums[~column]
        if kind != "header":
            # A total of hours or weights leaves the list of amounts open.
            after_total = kind == "total" and (after_total or not is_priced or row.has_amount)
            is_priced = is_priced or row.has_amount
        if kind in ("total", "header") or (row.mentions_total and totals.opens_with_total(label)):
            since = index + 1
        kinds.append(kind)
    return kinds


def _closes_group(cells: Sequence[str], label: str, amount: int | None, group: int) -> bool:
    """As "Total North" does without a number of its own, under a group that began on an earlier page."""
    return amount == group and not cells[0] and totals.opens_with_total(label)


def _sums_up(cells: Sequence[str], label: str, group: Sequence[Sequence[str]]) -> bool:
    """Whether a row such as "Total North" has the sums of the group above it in most of its columns."""
    # Two rows may have the same figures, but a total lacks the other cells of its only row.
    if len(group) == 1 and not (
        totals.opens_with_total(label) and sum(map(bool, cells)) < sum(map(bool, group[0]))
    ):
        return False
    columns = [at for at, cell in enumerate(cells) if at and cell and is_number(cell) and digits_of(cell)]
    agree = sum(
        digits_of(cells[at]) == sum(digits_of(row[at]) for row in group if at < len(row)) for at in columns
    )
    return 2 * agree > len(columns)


def _is_total(cells: Sequence[str], row: _Facts, *, sparse: bool, full: bool, adds_up: bool) -> bool:
    if not (label := row.label):
        return adds_up and not full
    if not row.mentions_total:
        return False
    numbered = bool(cells[0]) and is_figure(cells[0])
    if totals.is_total(label):
        return not (numbered and full) or adds_up
    if numbered and not sparse:
        return False
    return sparse or (adds_up and totals.opens_with_total(label))
