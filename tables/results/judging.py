"""Judges a table's conditions by a row's corrected values."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from extraction.conditions import Verdict, any_of, judge_row
from extraction.plan import Condition, Plan
from extraction.planning.corrected import all_conditions, tested_column, testing
from extraction.records import Cell
from tables.formulas.deadlines import WITHOUT_DAY
from tables.results.formulas import compute
from tables.results.table import Row


def judged(row: Row, plan: Plan) -> Iterator[tuple[Condition, Verdict]]:
    """The conditions on corrected, amended or computed cells, and those that the reader was not given."""
    computed = {column.name for column in plan.columns if column.formula}
    corrected = testing(plan, {*row.corrected, *row.amended, *computed})
    if computed:
        row = replace(row, cells=compute(plan.columns, row.cells))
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


def left_to_table(plan: Plan) -> list[Condition]:
    """No reader can judge those on computed columns."""
    computed = {column.name for column in plan.columns if column.formula}
    return testing(plan, computed) if computed else []


def _verdict(condition: Condition, row: Row, plan: Plan) -> Verdict:
    column = tested_column(condition, plan)
    if column and (reason := row.cell(column).reason) and reason.code in WITHOUT_DAY:
        return "no"
    return judge_row(condition, {condition.subject: row.cell(column)} if column else row.cells)
