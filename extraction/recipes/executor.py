"""Runs a recipe on a document. Rules and models both write recipes, and only this makes records of them."""

from bisect import bisect_right
from collections.abc import Sequence

from extraction.document.cells import Source, decimal_of
from extraction.document.lines import Line
from extraction.document.rows import FoundRecord
from extraction.plan import ColumnType
from extraction.recipes.patterns import matches
from extraction.recipes.places import Finder, Position, Spot
from extraction.recipes.recipe import Origin, Place, Recipe, RecordKind, Sign
from extraction.recipes.selection import select
from extraction.records import Cell
from parsing.values.numbers import as_text, scaled


def run_recipe(recipe: Recipe, source: Source, lines: Sequence[Line]) -> list[FoundRecord]:
    """The records in the order of the text."""
    readers = [_KindReader(kind, source, lines) for kind in recipe.kinds]
    starts = sorted({line.index for reader in readers for line in reader.selected})
    records = [record for reader in readers for record in reader.records(starts)]
    return sorted(records, key=lambda record: record.start)


class _KindReader:
    def __init__(self, kind: RecordKind, source: Source, lines: Sequence[Line]) -> None:
        self.kind, self.source, self.lines = kind, source, lines
        self.selected = select(lines, kind.lines)
        # By identity, since hashing a place for every cell would take longer than reading the cell.
        self.finders: dict[int, Finder] = {}
        self.last_line = 0

    def records(self, starts: list[int]) -> list[FoundRecord]:
        records = []
        for line in self.selected:
            at = Position(line, self._details_stop(line, starts), {})
            self.last_line = line.index
            for field in self.kind.fields:
                cells = (self._cell(origin, field.type, at) for origin in field.origins)
                at.cells[field.name] = next((cell for cell in cells if cell), Cell())
            filled = {name for name, cell in at.cells.items() if cell.basis != "empty"}
            if filled and filled.issuperset(self.kind.required):
                roles = {f.role: at.cells[f.name] for f in self.kind.fields if f.role and f.name in filled}
                end = self.lines[self.last_line].end
                records.append(FoundRecord(start=line.start, end=end, cells=at.cells, roles=roles))
        return records

    def _details_stop(self, line: Line, starts: list[int]) -> int:
        following = bisect_right(starts, line.index)
        stop = starts[following] if following < len(starts) else len(self.lines)
        for index in range(line.index + 1, stop):
            detail = self.lines[index]
            if detail.kind == "total" or matches(self.kind.details_end, detail.text):
                return index
        return stop

    def _finder(self, place: Place) -> Finder:
        if id(place) not in self.finders:
            self.finders[id(place)] = Finder(self.source, self.lines, place, self.selected)
        return self.finders[id(place)]

    def _first(self, place: Place, at: Position) -> Spot | None:
        return next(self._finder(place).spots(at), None)

    def _cell(self, origin: Origin, kind: ColumnType, at: Position) -> Cell | None:
        for spot in self._finder(origin).spots(at):
            cell = self.source.cell(spot.start, spot.end, kind, spot.header)
            if cell.basis == "empty":
                continue
            if origin.where == "details":
                self.last_line = max(self.last_line, spot.line)
            if kind == "number":
                self._sign_and_scale(cell, origin, at)
            elif kind == "text":
                self._join(cell, origin, at)
            return cell
        return None

    def _join(self, cell: Cell, origin: Origin, at: Position) -> None:
        for place in origin.joined:
            if isinstance(cell.value, str) and (spot := self._first(place, at)):
                cell.quotes.append(quote := self.source.quote(spot.start, spot.end))
                cell.value = " ".join([cell.value, *quote.text.split()])

    def _sign_and_scale(self, cell: Cell, origin: Origin, at: Position) -> None:
        value, sign = decimal_of(cell), origin.sign
        if value is None:
            return
        if isinstance(sign, Sign):
            if spot := self._first(sign.place, at):
                cell.quotes.append(quote := self.source.quote(spot.start, spot.end))
                value = -abs(value) if matches(sign.negative, quote.text) else value
        else:
            value = {"negative": -abs(value), "positive": abs(value), "reversed": -value}.get(sign, value)
        cell.value = as_text(scaled(value, origin.power))
