"""Tells data rows from repeated headers, group headings, totals and carry-overs by what their cells say."""

from collections import Counter
from collections.abc import Sequence

from parsing.builder import RowKind
from parsing.layout.figures import cents, digits_of, is_amount, is_day, is_figure, is_number, is_sign
from parsing.layout.vocabulary import COUNT
from parsing.values import totals

_LONGEST_GROUP = 2000


def label_of(cells: Sequence[str]) -> str:
    return " ".join(cell for cell in cells if cell and not is_figure(cell) and not is_sign(cell))


def row_kinds(
    header: Sequence[str], rows: Sequence[Sequence[str]], *, usual: int = 0, sums: Counter[int] | None = None
) -> list[RowKind]:
    """`usual` is the number of figures in a data row, where earlier pages have shown it.

    `sums` carries the columns' sums from page to page, and is kept up to date. Under `~column` it holds the
    sum of the group that is still open.
    """
    counts = [sum(map(is_figure, filter(None, cells))) for cells in rows]
    labels = [label_of(cells) for cells in rows]
    plain = Counter(
        n
        for n, label in zip(counts, labels, strict=True)
        if n > 2 or (n and not totals.mentions_total(label))
    )
    usual = usual or max(plain, key=lambda count: (plain[count] * count**3, count), default=0)
    mostly_figures = usual > 0 and 2 * counts.count(0) <= len(rows)
    days = [bool(cells) and is_day(cells[0]) for cells in rows]
    # Where a day's date is printed once, a row without one is no sum for that reason.
    dated_once = sum(days) > 1 and any(
        count and not day and label and not totals.mentions_total(label) and not totals.is_carry(label)
        for count, day, label in zip(counts, days, labels, strict=True)
    )
    kinds: list[RowKind] = []
    sums = Counter() if sums is None else sums
    after_total, is_priced, is_continued, since = False, False, bool(sums), 0
    for index, (cells, count, label) in enumerate(zip(rows, counts, labels, strict=True)):
        amounts = {column: value for column, cell in enumerate(cells) if cell and (value := cents(cell))}
        last = max(amounts, default=-1)
        adds_up = last >= 0 and sums[last] == amounts[last]
        sparse = count < usual and (count == 1 or count <= usual - 2)
        counted = count > 1 and any(
            is_number(cell) and not is_amount(cell) and "%" not in cell for cell in cells
        )
        closes = is_continued and not since and _closes_group(cells, label, amounts.get(last), sums[~last])
        kind: RowKind = "data"
        if any(header) and list(cells) == list(header):
            kind = "header"
        elif not any(map(is_number, cells)):
            if mostly_figures and len(header) > 2 and sum(map(bool, cells)) == 1:
                kind = "section"
        elif count == 1 < usual and COUNT.fullmatch(" ".join(filter(None, cells))):
            kind = "total"
        elif not amounts and cells[0] and count == 1 and is_figure(cells[0]):
            pass  # a numbered item without a price
        elif not index and not sums and count == usual == 1 and any(header) and totals.is_tax(label):
            pass  # With no rows above it, a tax is an item, as among a payslip's deductions.
        elif totals.is_carry(label) and not counted and (count < usual or count == 1 or adds_up):
            kind = "carry"
        elif (days[index] or dated_once) and label and not adds_up and not totals.is_total(label):
            kind = "total" if _sums_up(cells, label, rows[since:index]) else "data"
        elif (
            closes
            or _sums_up(cells, label, rows[since:index])
            or _is_total(
                cells,
                label,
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
            sums.update(amounts)
            sums.update({~column: value for column, value in amounts.items()})
        elif kind == "total":
            for column in amounts:
                del sums[~column]
        if kind != "header":
            # A total of hours or weights leaves the list of amounts open.
            after_total = kind == "total" and (after_total or not is_priced or any(map(is_amount, cells)))
            is_priced = is_priced or any(map(is_amount, cells))
        if kind in ("total", "header") or totals.opens_with_total(label):
            since = index + 1
        kinds.append(kind)
    return kinds


def _closes_group(cells: Sequence[str], label: str, amount: int | None, group: int) -> bool:
    """As "Total North" does without a number of its own, under a group that began on an earlier page."""
    return amount == group and not cells[0] and totals.opens_with_total(label)


def _sums_up(cells: Sequence[str], label: str, group: Sequence[Sequence[str]]) -> bool:
    """Whether a row such as "Total North" has the sums of the group above it in most of its columns."""
    if not 0 < len(group) < _LONGEST_GROUP or not totals.mentions_total(label):
        return False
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


def _is_total(cells: Sequence[str], label: str, *, sparse: bool, full: bool, adds_up: bool) -> bool:
    if not label:
        return adds_up and not full
    if not totals.mentions_total(label):
        return False
    numbered = bool(cells[0]) and is_figure(cells[0])
    if totals.is_total(label):
        return not (numbered and full) or adds_up
    if numbered and not sparse:
        return False
    return sparse or (adds_up and totals.opens_with_total(label))
