"""The default order of a table's rows: by rank, or by similarity to a topic."""

from collections import Counter
from decimal import Decimal

from django.utils.translation import gettext as _

from extraction.plan import Column, Plan, Rank
from tables.results.sort_filter import sort_key
from tables.results.sums import Sums, addends, counted_rows
from tables.results.table import ResultTable, Row, Typed, typed


def put_in_order(table: ResultTable, plan: Plan) -> None:
    """A rank also cuts the table to its length."""
    column = next((each for each in table.columns if plan.rank and each.name == plan.rank.column), None)
    if plan.rank and column:
        _rank(table, plan.rank, column)
    elif any(row.record.likeness is not None for row in table.rows):
        # A confirmed row keeps its place, so that nothing jumps while a person works down the list.
        table.rows.sort(key=lambda row: (row.record.match == "uncertain", -(row.record.likeness or 0)))


def _rank(table: ResultTable, rank: Rank, column: Column) -> None:
    values: dict[Row, Typed] = {row: typed(row.cell(column), column) for row in table.rows}
    if any(row.original(column).additive for row in table.rows):
        # A credit note is not the largest invoice.
        values |= dict(addends(Sums(), column, table.rows))
    filled = [row for row, value in values.items() if _is_comparable(value, column)]
    filled.sort(key=lambda row: sort_key(values[row]), reverse=rank.descending)
    empty = [row for row, value in values.items() if not _is_comparable(value, column)]
    if not rank.count:
        table.rows[:] = filled + empty
        return
    counted, taken, shown = set(counted_rows(Sums(), filled)), Counter[str | None](), []
    for row in filled:
        currency = row.cell(column).currency
        # Uncertain and rejected rows are shown, but do not count towards the top N.
        if taken[currency] < rank.count and (row in counted or row.rejected):
            shown.append(row)
            taken[currency] += not (row.uncertain or row.rejected)
    table.rows[:] = shown
    if empty:
        note = _("Rows without a value in “%(column)s”, which could not be ranked: %(count)s.")
        table.rank_remarks.append(note % {"column": column.name, "count": len(empty)})
    if len(taken) > 1:
        table.rank_remarks.append(_("Each currency is ranked on its own."))
    table.remarks += table.rank_remarks


def _is_comparable(value: Typed, column: Column) -> bool:
    if column.type == "number":
        return isinstance(value, Decimal)
    return value is not None and (column.type == "text" or not isinstance(value, str))
