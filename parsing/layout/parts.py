"""A table as the finder holds it: the part of it that stands on one sheet."""

from collections import Counter
from dataclasses import dataclass, field

from parsing.builder import RowKind
from parsing.layout.columns import Column
from parsing.layout.extent import Pattern
from parsing.layout.geometry import Line, Token
from parsing.layout.roles import Roles
from parsing.layout.row_groups import Alignment


@dataclass(slots=True, eq=False)
class DraftRow:
    kind: RowKind
    cells: list[list[list[Token]]]  # for each column, the words of each of its lines
    parent: "DraftRow | None" = None  # the row whose figures include this one's

    @property
    def texts(self) -> list[str]:
        return [" ".join([token.text for tokens in cell for token in tokens]) for cell in self.cells]


@dataclass(slots=True)
class WholeTable:
    """What the parts of one table share."""

    titles: list[str]
    tiered: bool = False  # see `tiers`
    index: int | None = None  # in the document's tables, once the first part is written
    last_row: DraftRow | None = None  # the data row that a sub-line on the next page belongs to
    sums: Counter[int] = field(default_factory=Counter)  # of each column so far, in cents
    parts: int = 0
    figures: int = 0  # in a usual data row


@dataclass(slots=True)
class TablePart:
    start: int  # lines of the sheet
    end: int
    rows: list[DraftRow]
    whole: WholeTable
    columns: list[Column]
    roles: Roles
    pattern: Pattern
    cuts: list[float]
    text_only: bool  # Its rows are told apart without figures.
    alignment: Alignment = "top"
    sure: bool = True
    heading: list[Line] = field(default_factory=list)  # the lines of a header that has no rows yet
    sums: Counter[int] = field(default_factory=Counter)
    edges: list[float] = field(default_factory=list)  # of the columns, if it was read as a ruled grid
    # Lines that end the last row of the page before, and so are written there.
    handed_back: list[DraftRow] = field(default_factory=list)

    @property
    def data_rows(self) -> list[DraftRow]:
        return [row for row in self.rows if row.kind == "data"]
