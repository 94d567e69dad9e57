"""What a generated document prints, whatever its file format, and the rows that are right."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal


@dataclass
class Line:
    # By the column's key. A line break in a cell is kept.
    cells: dict[str, str]
    kind: Literal["record", "heading", "total"] = "record"
    # The cells of the carry-over, should the page end after this line.
    carry: dict[str, str] = field(default_factory=dict)
    # The heading that is printed again, should a page begin with this line.
    continued: str = ""


@dataclass
class Listing:
    """A table. The column with the key "text" wraps, and those in `FIGURES` are set flush right."""

    labels: dict[str, str]
    lines: list[Line]
    above: list[str] = field(default_factory=list)
    below: list[tuple[str, str]] = field(default_factory=list)
    has_header: bool = True


FIGURES = {"amount", "debit", "credit", "balance", "quantity", "price", "gross", "discount", "rate", "year"}


@dataclass
class Content:
    sender: str
    title: str
    fields: list[tuple[str, str]]
    # The listings of one band stand side by side.
    bands: list[list[Listing]]
    request: str
    columns: tuple[str, ...]
    rows: list[list[str | Decimal | int | None]]
    # What sets this layout apart, for the report.
    traits: list[str]
