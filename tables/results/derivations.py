"""How a computed cell came about: its formula with the row's values put in, and where those are printed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from extraction.plan import Column
from extraction.records import Cell
from tables.results.formulas import programs_of
from tables.results.labels import value_text
from tables.results.locales import Formats
from tables.results.table import EMPTY, Row


@dataclass(frozen=True)
class Input:
    name: str
    # The column's place in the table.
    index: int
    text: str


@dataclass(frozen=True)
class Derivation:
    formula: str
    filled: str
    inputs: list[Input]


def shown_value(cell: Cell, column: Column, formats: Formats) -> str:
    text = value_text(cell, column, formats)
    return f"{text} {cell.currency}" if cell.value and cell.currency else text or "–"


def derivation_of(
    columns: Sequence[Column], cells: Mapping[str, Cell], column: Column, formats: Formats
) -> Derivation | None:
    if not column.formula:
        return None
    formula = programs_of(columns)[column.name].formula
    inputs = {
        each.name: Input(each.name, index, shown_value(cells.get(each.name, EMPTY), each, formats))
        for index, each in enumerate(columns)
        if each.name in formula.names
    }
    filled = formula.filled_in(lambda name: inputs[name].text)
    return Derivation(formula.text, filled, [inputs[name] for name in formula.names])


def input_spans(columns: Sequence[Column], row: Row, column: Column) -> list[tuple[int, int]]:
    """Of all cells that go into a computed one, also through other formulas."""
    names = {column.name}
    for name, program in reversed(programs_of(columns).items()):
        names.update(program.formula.names if name in names else ())
    return sorted(span for name in names for span in row.record.cells.get(name, EMPTY).spans)
