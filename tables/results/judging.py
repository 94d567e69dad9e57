"""Judges a table's conditions by a row's corrected values."""

from collections.abc import Iterator, Mapping

from extraction.conditions import Verdict, any_of, judge_row
from extraction.plan import Condition, Plan
from extraction.planning.corrected import all_conditions, tested_column, testing
from extraction.records import Cell
from tables.results.table import Row


def judged(row: Row, plan: Plan) -> Iterator[tuple[Condition, Verdict]]:
    """The conditions that test a corrected cell, and those that the document's reader was not given."""
    corrected = testing(plan, set(row.corrected)) if row.corrected else []
    for condition in all_conditions(plan):
        if condition in corrected or condition.text in row.document.unjudged:
            yield condition, any_of(_verdict(one, row, plan) for one in condition.alternatives())
        elif row.corrected and not condition.subject and condition in plan.row_conditions:
            # The reader saw more of the row than its cells, so it is overruled only where these have changed.
            read, now = (judge_cells(condition, cells) for cells in (row.record.cells, row.cells))
            if read != now:
                yield condition, now


def judge_cells(condition: Condition, cells: Mapping[str, Cell]) -> Verdict:
    return any_of(judge_row(one, cells) for one in condition.alternatives())


def _verdict(condition: Condition, row: Row, plan: Plan) -> Verdict:
    column = tested_column(condition, plan)
    return judge_row(condition, {condition.subject: row.cell(column)} if column else row.cells)
