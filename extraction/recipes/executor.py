"""Runs a recipe on a document. Rules and models both write recipes, and only this makes records of them."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from extraction.document.cells import Source, decimal_of, derived
from extraction.document.lines import Line
from extraction.document.periods import Calendar
from extraction.document.rows import FoundRecord
from extraction.plan import ColumnType
from extraction.recipes.cards import unfolded
from extraction.recipes.entries import rejoined
from extraction.recipes.joins import Joiner
from extraction.recipes.patterns import matches
from extraction.recipes.places import Finder, Position, Spot
from extraction.recipes.recipe import Origin, Place, Recipe, RecipeField, RecordKind, Sign
from extraction.recipes.selection import select
from extraction.records import Cell
from parsing.values.numbers import as_text, scaled


class Found(NamedTuple):
    kind: RecordKind
    at: Position
    record: FoundRecord


class Run(NamedTuple):
    # As the recipe sees them: cards one after the other, and each entry in one line.
    lines: Sequence[Line]
    # Kind by kind, auxiliary ones too.
    found: list[Found]

    @property
    def records(self) -> list[FoundRecord]:
        """In the order of the text."""
        records = (one.record for one in self.found if not one.kind.is_auxiliary)
        return sorted(records, key=lambda record: record.start)


def run_recipe(recipe: Recipe, source: Source, lines: Sequence[Line]) -> list[FoundRecord]:
    return execute(recipe, source, lines).records


def execute(recipe: Recipe, source: Source, lines: Sequence[Line]) -> Run:
    calendar = Calendar(source)
    lines = rejoined(source, unfolded(source.text, lines, recipe.cards), recipe.entries)
    shared: dict[Place, Finder] = {}
    readers = [_KindReader(kind, calendar, lines, shared) for kind in recipe.kinds]
    uses = Counter(line.index for one in readers if not one.kind.is_auxiliary for line in one.selected)
    starts = sorted(uses)
    found: list[Found] = []
    for reader in readers:
        stops = [line.index for line in reader.selected] if reader.kind.is_auxiliary else starts
        found += list(reader.records(stops, uses, found))
    return Run(lines, found)


class _KindReader:
    def __init__(
        self, kind: RecordKind, calendar: Calendar, lines: Sequence[Line], shared: dict[Place, Finder]
    ) -> None:
        self.kind, self.calendar, self.source, self.lines = kind, calendar, calendar.source, lines
        self.selected = select(lines, kind.lines)
        self.shared = shared
        # By identity, since hashing a place for every cell would take longer than reading the cell.
        self.finders: dict[int, Finder] = {}
        self.has_details = any(
            place.where == "details"
            for field in kind.fields
            for o in field.origins
            for place in (o, *o.joined)
        )
        # Where the current record's own values stand, as against those that it shares with others.
        self.own: list[Spot] = []
        self.joiners: dict[int, Joiner] = {}

    def records(self, starts: list[int], uses: Counter[int], earlier: list[Found]) -> Iterator[Found]:
        for field in self.kind.fields:
            for origin in field.origins:
                if origin.join:
                    others = [one.record for one in earlier if one.kind.name == origin.join.kind]
                    self.joiners[id(origin)] = Joiner(origin.join, field.name, others)
        for line in self.selected:
            at = Position(line, self._details_stop(line, starts) if self.has_details else line.index + 1, {})
            self.own = []
            for field in self.kind.fields:
                at.cells[field.name] = self._field(field, at)
            filled = {name for name, cell in at.cells.items() if cell.basis != "empty"}
            if filled and filled.issuperset(self.kind.required):
                roles = {f.role: at.cells[f.name] for f in self.kind.fields if f.role and f.name in filled}
                start, end = self._extent(line, shares_line=uses[line.index] > 1)
                yield Found(self.kind, at, FoundRecord(start=start, end=end, cells=at.cells, roles=roles))
        for joiner in self.joiners.values():
            joiner.finish()

    def _extent(self, line: Line, *, shares_line: bool) -> tuple[int, int]:
        """Records of blocks side by side each get their own stretch of the line."""
        if shares_line and self.own:
            return min(spot.start for spot in self.own), max(spot.end for spot in self.own)
        used = [line.index, *[spot.line for spot in self.own]]
        return self.lines[min(used)].start, self.lines[max(used)].end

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
            # Only what is filled down depends on the kind's own lines.
            known = {} if place.where == "filled_above" else self.shared
            if place not in known:
                known[place] = Finder(self.source, self.lines, place, self.selected)
            self.finders[id(place)] = known[place]
        return self.finders[id(place)]

    def _first(self, place: Place, at: Position) -> Spot | None:
        return next(self._finder(place).spots(at), None)

    def _field(self, field: RecipeField, at: Position) -> Cell:
        for origin in field.origins:
            if cell := self._cell(origin, field.type, at):
                return cell
        return Cell()

    def _cell(self, origin: Origin, kind: ColumnType, at: Position) -> Cell | None:
        if origin.constant:
            return derived(origin.constant, self.source.printed(None, at.line.start, at.line.end))
        if origin.join:
            return self.joiners[id(origin)].cell(at.cells)
        spots = self._finder(origin).spots(at)
        for spot in spots:
            cell = self.source.cell(spot.start, spot.end, kind, spot.header)
            if kind == "date":
                cell = self._with_year(cell, spot)
            if cell.basis == "empty":
                continue
            if origin.where in ("row", "details"):
                self.own.append(spot)
            if kind == "number":
                self._sign_and_scale(cell, origin, at)
            elif kind == "text" and (origin.every or origin.joined or spot.further):
                self._append(cell, origin, at, spot, list(spots) if origin.every else [])
            return cell
        return None

    def _with_year(self, cell: Cell, spot: Spot) -> Cell:
        """A day without a year that opens the text goes before a full date further on."""
        if cell.start == spot.start:
            return cell
        completed = self.calendar.cell(spot.start, spot.end, spot.header)
        return cell if completed.basis == "empty" else completed

    def _append(self, cell: Cell, origin: Origin, at: Position, first: Spot, further: list[Spot]) -> None:
        self.own += further if origin.where == "details" else []
        spans = [(" ", span) for span in first.further]
        for spot in filter(None, (*further, *(self._first(place, at) for place in origin.joined))):
            spans += [(origin.separator, (spot.start, spot.end)), *((" ", span) for span in spot.further)]
        for separator, span in spans:
            if isinstance(cell.value, str):
                cell.quotes += [quote := self.source.quote(*span)]
                cell.value += separator + " ".join(quote.text.split())

    def _sign_and_scale(self, cell: Cell, origin: Origin, at: Position) -> None:
        sign = origin.sign
        if (sign == "printed" and not origin.power) or (value := decimal_of(cell)) is None:
            return
        if isinstance(sign, Sign):
            if spot := self._first(sign.place, at):
                cell.quotes += [quote := self.source.quote(spot.start, spot.end)]
                if matches(sign.negative, quote.text):
                    value = -abs(value)
                elif matches(sign.positive, quote.text):
                    value = abs(value)
        else:
            value = {"negative": -abs(value), "positive": abs(value), "reversed": -value}.get(sign, value)
        cell.value = as_text(scaled(value, origin.power))
