"""Works out the cells of computed columns from a row's other cells."""

from collections.abc import Collection, Mapping, Sequence
from datetime import date
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache

from extraction.plan import Column
from extraction.records import Cell, Reason, unverified
from extraction.roles import ADDITIVE, role_of
from parsing.values.numbers import as_text
from tables.formulas.program import Program, programs_for
from tables.formulas.values import Explained, NoValue, Number, Value
from tables.results.table import EMPTY, ResultTable, typed


@lru_cache(maxsize=256)
def _programs(columns: tuple[tuple[str, str, str], ...]) -> dict[str, Program]:
    fields = ("name", "type", "formula")
    return programs_for([Column.model_validate(dict(zip(fields, one, strict=True))) for one in columns])


def programs_of(columns: Sequence[Column]) -> dict[str, Program]:
    if not any(column.formula for column in columns):
        return {}
    return _programs(tuple((column.name, column.type, column.formula) for column in columns))


def changes_daily(columns: Sequence[Column]) -> bool:
    return any(program.formula.daily for program in programs_of(columns).values())


def compute(
    columns: Sequence[Column], cells: Mapping[str, Cell], entered: Collection[str] = ()
) -> dict[str, Cell]:
    """The cells with the computed ones. `entered` names those that a person typed, which need no source."""
    result = dict(cells)
    by_name = {column.name: column for column in columns}
    for name, program in programs_of(columns).items():
        result[name] = _computed(program, by_name, result, entered)
    return result


def compute_table(table: ResultTable) -> None:
    """Call it after the edits are applied. A row's record gets the results without its corrections."""
    if not programs_of(table.columns):
        return
    for row in table.rows:
        row.record.cells = compute(table.columns, row.record.cells)
        if row.corrected or row.added or row.amended:
            entered = [column.name for column in table.columns if not column.formula and row.entered(column)]
            row.cells = compute(table.columns, row.cells, entered)
        else:
            row.cells = dict(row.record.cells)


def _computed(
    program: Program, columns: Mapping[str, Column], cells: Mapping[str, Cell], entered: Collection[str]
) -> Cell:
    used: list[str] = []

    def lookup(name: str) -> Value:
        used.append(name)
        return _value_of(cells.get(name, EMPTY), columns[name])

    try:
        value = program.run(lookup)
    except NoValue as missing:
        return Cell(reason=Reason(code=missing.code, subject=missing.subject), steps=missing.steps or None)
    inputs = [(name, cells.get(name, EMPTY)) for name in used]
    doubtful = any((unverified(cell) or cell.conflicts) and name not in entered for name, cell in inputs)
    cell = Cell(basis="derived", verified=not doubtful, computed=True)
    if isinstance(value, Number):
        cell.value, cell.currency, cell.additive = as_text(value.decimal()), value.currency, value.additive
        # Sums tell by this place whether another row's figures include the row.
        cell.start = next((one.start for _, one in inputs if one.additive), None)
    else:
        cell.value = value if isinstance(value, bool) else str(value) or None
    cell.steps = value.steps if isinstance(value, Explained) else None
    cell.page = next((one.page for _, one in inputs if one.page), None)
    return cell


def _value_of(cell: Cell, column: Column) -> Value:
    value = typed(cell, column)
    if value is None:
        is_there = cell.redacted or (cell.reason and cell.reason.code not in ("empty", "not_applicable"))
        raise NoValue("unreadable" if is_there else "empty", column.name)
    if isinstance(value, Decimal):
        # A typed cell does not say whether it can be summed.
        additive = cell.additive or (cell.text is None and not column.formula and _is_summed(column.name))
        return Number(Fraction(value), cell.currency, additive, max(0, -int(value.as_tuple().exponent)))
    if not isinstance(value, {"text": str, "date": date, "boolean": bool}.get(column.type, ())):
        raise NoValue("unreadable", column.name)
    return value


def _is_summed(name: str) -> bool:
    return role_of(name) in ADDITIVE
