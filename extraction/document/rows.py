"""A record as a reader found it, before any condition is applied. The checks see nothing else of a reader."""

from pydantic import BaseModel

from extraction.records import Cell


class FoundRecord(BaseModel):
    # The record's own stretch of the text, with the detail lines that gave a value.
    start: int
    end: int
    # By the name of the field.
    cells: dict[str, Cell]
    # By role, such as amount, quantity, unit_price, balance and position, whether asked for or not.
    roles: dict[str, Cell] = {}
