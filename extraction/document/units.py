"""Gives a number the currency and scale of the place where it is printed. Both readers use it."""

import re
from bisect import bisect_right
from decimal import Decimal
from operator import attrgetter

from extraction.records import Cell
from extraction.roles import MONEY, role_of
from parsing.document import Block, ParsedDocument, Row, Table
from parsing.values.convention import Convention
from parsing.values.grammar import power_of
from parsing.values.numbers import as_text, find_numbers, scaled
from parsing.values.units import Unit, unit_in_row, unit_of, unit_of_caption

# In a column of money, the letter in "1.5M" is no unit of measure.
_LETTER = re.compile(r"(?:MM|[KmM])(?= \|)")
_START = attrgetter("start")
_BARE_CELL = re.compile(r"\| -?\d[\d.,]* \|")


def with_unit(
    cell: Cell, doc: ParsedDocument, convention: Convention, *, role: str | None, name: str
) -> Cell:
    """The cell of the column `name`, with the currency and scale of its row, its header or its caption.

    A value that code worked out takes them from the cells that it rests on.
    """
    currency, power, is_stated = cell.currency or None, 0, False
    for place in [cell] if cell.basis == "printed" else cell.quotes:
        if place.start is not None and place.end:
            unit, states = _unit_at(doc, convention, place.start, place.end, role)
            currency, power = currency or unit.currency or None, max(power, unit.power)
            is_stated |= states
    # A column that is named "in TEUR" keeps that scale.
    if power or is_stated:
        power -= unit_of(name).power
    value = as_text(scaled(Decimal(str(cell.value)), power)) if power else cell.value
    if (value, currency) == (cell.value, cell.currency):
        return cell
    return cell.model_copy(update={"value": value, "currency": currency})


def _unit_at(
    doc: ParsedDocument, convention: Convention, start: int, end: int, role: str | None
) -> tuple[Unit, bool]:
    """The currency and the scale yet to be applied, and whether the number itself states either."""
    place = _place(doc, start)
    around = _unit_in_table(doc, *place, role, convention.currency) if place else Unit()
    # Most numbers fill a table's cell, and need not be read again.
    if _BARE_CELL.fullmatch(doc.text, start - 2, end + 2):
        return around, False
    number = next(iter(find_numbers(doc.text, convention, start, end)), None)
    if number is None or number.percent:
        return Unit(), False
    if place and role in MONEY and (letter := _LETTER.match(doc.text, number.end)):
        around = Unit(around.currency, power_of(letter[0]))
    unit = Unit(number.currency or around.currency, 0 if number.power else around.power)
    return unit, bool(number.power or number.currency)


def _unit_in_table(
    doc: ParsedDocument, table: Table, row: Row, column: int, role: str | None, usual: str | None
) -> Unit:
    # A second row of the header may hold the units.
    labels = table.header
    if len(table.rows) > 1 and table.rows[1].kind == "header":
        tier = table.rows[1].cells
        labels = [f"{label} {tier[at].text}" if at < len(tier) else label for at, label in enumerate(labels)]
    if role not in MONEY and (role or column >= len(labels) or role_of(labels[column]) not in MONEY):
        own = unit_of(labels[column], usual) if column < len(labels) else Unit()
        return Unit(None, own.power) if role and own.currency else own
    unit = unit_in_row(labels, [cell.text for cell in row.cells], column, usual)
    above = _block_at(doc, table.rows[0].start, step=-1)
    # The price of one piece or share is printed in full, also in a table "in thousands".
    if unit.power or role == "unit_price" or not above or above.kind == "table":
        return unit
    caption = unit_of_caption(doc.text[max(above.start, above.end - 400) : above.end], usual)
    if column < len(labels) and unit_of(labels[column]).currency and caption.currency:
        return unit
    return Unit(unit.currency or caption.currency, caption.power)


def _block_at(doc: ParsedDocument, offset: int, step: int = 0) -> Block | None:
    at = bisect_right(doc.blocks, offset, key=_START) - 1 + step
    return doc.blocks[at] if at >= 0 else None


def table_row_at(doc: ParsedDocument, offset: int) -> tuple[Table, Row] | None:
    block = _block_at(doc, offset)
    if not block or block.table is None:
        return None
    table = doc.tables[block.table]
    at = bisect_right(table.rows, offset, key=_START) - 1
    return (table, table.rows[at]) if at >= 0 and offset < table.rows[at].end else None


def _place(doc: ParsedDocument, offset: int) -> tuple[Table, Row, int] | None:
    if not (found := table_row_at(doc, offset)):
        return None
    cells = found[1].cells
    column = bisect_right(cells, offset, key=_START) - 1
    return (*found, column) if column >= 0 and offset < cells[column].end else None
