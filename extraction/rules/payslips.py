"""Finds a payslip's earnings and deductions, with the amounts of its own period as they are printed."""

import re
from collections.abc import Iterator, Sequence

from extraction.document.lines import Line
from extraction.document.pay import SIDES, is_pay_sum, pay_words, sides_asked
from extraction.plan import Plan
from extraction.roles import meaning_of
from extraction.rules.column_roles import ColumnRoles
from extraction.rules.grids import Grid
from extraction.rules.layouts import Layout, PrintedColumn
from parsing.values.totals import is_tax


def pay_layouts(grids: Sequence[Grid], plan: Plan) -> list[Layout]:
    wanted = sides_asked(plan)
    if not wanted:
        return []
    for_year = any("cumulative" in pay_words(column.name) for column in plan.columns)
    found = [(grid, one) for grid in grids for side, one in _sides(grid, for_year=for_year) if side in wanted]
    # The employer's own costs are no part of the pay, and a summary repeats the other tables.
    found = [(grid, one) for grid, one in found if "aside" not in pay_words(_title(grid))] or found
    topics = (one.text for one in plan.row_conditions if one.operator == "about" and not one.negated)
    if any(map(_names_tax, (plan.record, *topics))):
        found = [(grid, one) for grid, one in found if _names_tax(_title(grid))] or found
    return [layout for _, layout in found]


def _title(grid: Grid) -> str:
    return " ".join([*(line.text for line in grid.titles[:1]), grid.columns[0].header])


def _names_tax(text: str) -> bool:
    return any(map(is_tax, text.split()))


def _side(*labels: str) -> str | None:
    """The first of the labels that names one side only."""
    return next((min(sides) for label in labels if len(sides := pay_words(label) & SIDES) == 1), None)


def _sides(grid: Grid, *, for_year: bool) -> Iterator[tuple[str, Layout]]:
    """With `for_year`, an item counts even if it has a figure only for the year."""
    words = [column for column in grid.columns if column.letters and not column.is_numeric]
    if not words:
        return
    text = max(words, key=lambda column: column.letters)
    found = ColumnRoles(grid)
    own = [column for column in grid.columns[grid.columns.index(text) + 1 :] if _is_amount(column, found)]
    named = [column for column in own if _side(column.header)]
    roles = {role: origins for role, origins in found.origins().items() if role in ("quantity", "unit_price")}
    yearly = [one for one in grid.columns if for_year and not named and "cumulative" in pay_words(one.header)]
    for column in named or own[-1:]:
        side = _side(column.header, text.header, *(title.text for title in grid.titles[:1]))
        rows = list(_rows(grid, text, [column, *yearly], side if side else "earnings", fixed=bool(named)))
        # A table of leave or of the employer's costs names no side and has no gross pay.
        if side is None and not any("gross" in pay_words(line.text) for line in grid.lines):
            continue
        for one in sorted({one for one, _ in rows}):
            columns = {"description": (text.origin,), "amount": (column.origin,)}
            yield one, grid.layout([line for other, line in rows if other == one], roles | columns)


def _is_amount(column: PrintedColumn, found: ColumnRoles) -> bool:
    if found.named[column] == "cumulative" or meaning_of(column.header).role in ("quantity", "unit_price"):
        return False
    return column.is_money or bool(_side(column.header))


def _rows(
    grid: Grid, text: PrintedColumn, amounts: list[PrintedColumn], side: str, *, fixed: bool
) -> Iterator[tuple[str, Line]]:
    """Deductions follow the gross pay, or a heading that says so."""
    for line in grid.lines:
        label = grid.text(line, text) or " ".join(grid.filled(line)[:1])
        if not re.search(r"[^\W\d]", label):
            continue
        if is_pay_sum(label):
            side = "deductions" if "gross" in pay_words(label) and not fixed else side
        elif any(re.search(r"\d", grid.text(line, amount)) for amount in amounts):
            yield side, line
        elif not fixed:
            side = _side(label) or side
