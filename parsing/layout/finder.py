"""Finds the tables on a sheet, region by region, and tells which of them go on from the sheet before."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest

from parsing.layout.extent import line_label
from parsing.layout.figures import is_amount
from parsing.layout.geometry import Line, Sheet
from parsing.layout.grid_parts import grid_part
from parsing.layout.parts import TablePart
from parsing.layout.plausibility import is_label_table
from parsing.layout.regions import Region, regions_of
from parsing.layout.rows import usual_figures
from parsing.layout.sides import beside_prose, side_by_side
from parsing.layout.tables import Failures, table_at
from parsing.values import totals

_LETTERHEAD_LINES = 30  # A table goes on no further down the next page than this.


def find_tables(sheet: Sheet, before: TablePart | None) -> list[TablePart]:
    """Puts the sheet's lines into reading order. `before` is the table left open; see `left_open`."""
    search = _Search(sheet, before)
    parts: list[TablePart] = []
    lines: list[Line] = []
    while search.regions:
        region = search.regions.popleft()
        found = list(search.tables_in(region))
        for part, following in zip_longest(found, found[1:]):
            if _leaves_rows_out(part, region.lines[part.end : following.start if following else None]):
                part.sure = False
        for part in found:
            part.start, part.end = part.start + len(lines), part.end + len(lines)
        parts += found
        lines += region.lines
    sheet.lines = lines
    return parts


def left_open(parts: list[TablePart]) -> TablePart | None:
    """The table that the next sheet may go on with. A footer's labelled values do not close it."""
    return next((part for part in reversed(parts) if not is_label_table(part)), parts[-1] if parts else None)


class _Search:
    def __init__(self, sheet: Sheet, before: TablePart | None) -> None:
        self.sheet, self.before = sheet, before
        self.regions = deque(regions_of(sheet, before))
        self._passed = 0  # lines since the top of the page or the last table

    def tables_in(self, region: Region) -> Iterator[TablePart]:
        """Where two tables stand side by side, the region ends above them and new ones wait."""
        if region.grid:
            yield self._accepted(
                grid_part(region.grid, self.before if self._passed <= _LETTERHEAD_LINES else None)
            )
            return
        if self.sheet.printed and (columns := beside_prose(region.lines, self.sheet)):
            self.regions.extendleft(reversed(columns))
            region.lines = []
            return
        sheet = replace(self.sheet, lines=region.lines)
        index = floor = 0
        failures = Failures()
        while index < len(sheet.lines):
            if self._passed + index - floor > _LETTERHEAD_LINES:
                self.before = None
            part = table_at(sheet, index, floor, self.before, failures)
            if part is None:
                index = max(index + 1, failures.next_try)
            elif sides := side_by_side(part, sheet, floor):
                self.regions.extendleft(reversed(sides))
                region.lines = sheet.lines[: part.start]
                break
            else:
                index = floor = part.end
                yield self._accepted(part)
        self._passed += len(region.lines) - floor

    def _accepted(self, part: TablePart) -> TablePart:
        whole = part.whole
        whole.parts += 1
        whole.sums = part.sums
        for row in part.handed_back:
            if whole.last_row:
                for cell, lines in zip(whole.last_row.cells, row.cells, strict=True):
                    cell += lines
            else:
                headed = bool(part.rows) and part.rows[0].kind == "header"
                part.rows.insert(int(headed), replace(row, kind="section"))
        if rows := part.data_rows:
            whole.last_row = rows[-1]
            whole.figures = whole.figures or (usual_figures(part) if len(rows) > 2 else 0)
        if not is_label_table(part) or (self.before and whole is self.before.whole):
            self.before = None
        self._passed = 0
        return part


def _leaves_rows_out(part: TablePart, rest: list[Line]) -> bool:
    return any(
        len(line.phrases) > 2
        and is_amount(line.phrases[-1].text)
        and all(map(part.pattern.flush, line.phrases))
        and not totals.mentions_total(line_label(line))
        for line in rest
    )
