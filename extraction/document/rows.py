"""A record as a reader found it, before any condition is applied. The checks see nothing else of a reader."""

from dataclasses import dataclass, field
from decimal import Decimal

from extraction.document.cells import decimal_of
from extraction.records import Cell

AMOUNT_ROLES = ("net_amount", "amount", "gross_amount")


@dataclass(slots=True)
class FoundRecord:
    # The record's own stretch of the text, with the detail lines that gave a value.
    start: int
    end: int
    # By the name of the field.
    cells: dict[str, Cell]
    # By role, such as amount, quantity, unit_price, balance and position, whether asked for or not.
    roles: dict[str, Cell] = field(default_factory=dict)


def amount_of(record: FoundRecord) -> Decimal | None:
    values = (decimal_of(record.roles.get(role)) for role in AMOUNT_ROLES)
    return next((value for value in values if value is not None), None)
