"""A spreadsheet's sheets as a document: one page for each, under its name."""

import re
from dataclasses import dataclass, field

from parsing.builder import Builder
from parsing.document import ParsedDocument
from parsing.formats.grid import check_cells, write_grid
from parsing.formats.office.number_formats import Figure
from parsing.layout.figures import is_number
from parsing.values.convention import infer_convention

_COULD_BE_THOUSANDS = re.compile(r"(?<!\d)[1-9]\d{0,2}\.\d{3}(?!\d)")
_POINT = re.compile(r"(?<=\d)\.(?=\d)")


@dataclass
class Worksheet:
    """Holds only the cells that are filled, by row and column, since one may stand far from the rest."""

    name: str
    cells: dict[int, dict[int, str]] = field(default_factory=dict)
    count: int = 0

    def put(self, row: int, column: int, text: str) -> None:
        if text and not text.isspace():
            self.cells.setdefault(row, {})[column] = text
            self.count += 1
            check_cells(self.count)

    def merge(self, top: int, bottom: int, column: int) -> None:
        """A label that is merged over several rows belongs to each. A number would be summed twice."""
        text = self.cells.get(top, {}).get(column, "")
        if not is_number(text):
            for row in range(top + 1, min(bottom, top + 10_000) + 1):
                if row in self.cells:
                    self.put(row, column, text)

    def rows(self) -> list[list[str]]:
        columns = sorted({column for cells in self.cells.values() for column in cells})
        check_cells(len(columns) * len(self.cells))
        rows: list[list[str]] = []
        for number in sorted(self.cells):
            if rows and number - 1 not in self.cells:
                rows.append([])
            rows.append([self.cells[number].get(column, "") for column in columns])
        return rows


def as_document(media_type: str, sheets: list[Worksheet]) -> ParsedDocument:
    grids = [(sheet.name, sheet.rows()) for sheet in sheets if sheet.cells]
    check_cells(sum(len(rows) * len(rows[0]) for _, rows in grids))
    doc = _written(media_type, grids)
    cells = (cell for _, rows in grids for row in rows for cell in row if isinstance(cell, Figure))
    # In a German text, 1.125 would be read as over a thousand.
    if infer_convention(doc.text).decimal == "," and any(map(_COULD_BE_THOUSANDS.search, cells)):
        for _, rows in grids:
            for row in rows:
                row[:] = [_POINT.sub(",", cell) if isinstance(cell, Figure) else cell for cell in row]
        return _written(media_type, grids)
    return doc


def _written(media_type: str, grids: list[tuple[str, list[list[str]]]]) -> ParsedDocument:
    builder = Builder(media_type)
    for name, rows in grids:
        builder.new_page()
        builder.heading(name, 1)
        write_grid(rows, builder)
    return builder.finish()
