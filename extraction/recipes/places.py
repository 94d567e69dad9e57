"""Finds the text at a place, for one record after the other. Each line is searched once for each place."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from extraction.document.cells import Source, Span
from extraction.document.lines import Line
from extraction.recipes.entries import Entry
from extraction.recipes.patterns import captured, matches
from extraction.recipes.recipe import Place
from extraction.recipes.selection import select
from extraction.records import Cell
from parsing.values.text_search import fold

_AFTER_LABEL = re.compile(r"[\s:.=]*")
_KEY = re.compile(r"\w+(?:[-/.]\w+)*")


class Spot(NamedTuple):
    line: int
    start: int
    end: int
    header: str | None
    # Where a value goes on, if other text comes between.
    further: tuple[Span, ...] = ()


@dataclass(slots=True)
class Position:
    """The record that is being read."""

    line: Line
    # The index after its last detail line.
    stop: int
    cells: dict[str, Cell]


class Finder:
    """One place in one document."""

    def __init__(self, source: Source, lines: Sequence[Line], place: Place, records: Sequence[Line]) -> None:
        self.text, self.lines, self.place = source.text, lines, place
        label = r"\s+".join(map(re.escape, place.label.split()))
        self.label = re.compile(rf"(?<!\w){label}(?!\w)", re.IGNORECASE) if label else None
        searched = select(lines, place.lines) if place.lines else lines
        self.allowed = {line.index for line in searched} if place.lines else None
        # Most places are a cell and nothing more.
        is_plain = not (label or place.lines or place.offset or place.part or place.unless)
        self.whole_cell = place.cell if is_plain else None
        self.found: list[tuple[int, Spot]] = []
        self.by_key: dict[str, list[Line]] = {}
        if place.where == "look_up":
            for line in searched:
                for key in self._keys(line):
                    self.by_key.setdefault(key, []).append(line)
        elif place.where not in ("row", "details"):
            searched = records if place.where == "filled_above" else searched
            self.found = [(line.index, spot) for line in searched if (spot := self._in_line(line))]

    def spots(self, at: Position) -> Iterator[Spot]:
        """The candidates, best first."""
        where, own = self.place.where, at.line.index
        if where == "row":
            if spot := self._in_line(self.lines[own]):
                yield spot
        elif where == "details":
            for line in self.lines[own : at.stop]:
                if spot := self._in_line(line):
                    yield spot
        elif where == "look_up":
            key = at.cells[self.place.key]
            key_text = as_key(str(key.value) if key.quotes else key.text or "")
            for line in self.by_key.get(key_text, []):
                if line.index != own:
                    yield from filter(
                        None, (self._in_line(line, step) for step in self._steps(line, key_text))
                    )
        else:
            index = 0
            if where == "above":
                index = bisect_left(self.found, own, key=lambda found: found[0]) - 1
            elif where != "document":
                index = bisect_right(self.found, own, key=lambda found: found[0]) - (where == "filled_above")
            if 0 <= index < len(self.found):
                yield self.found[index][1]

    def _steps(self, line: Line, key: str) -> Iterator[int]:
        """A look-up ends where the block of another key begins."""
        wanted = self.place.lines
        for step in range(self.place.reach + 1):
            index = line.index + self.place.offset + step
            opens = (
                step and index > line.index and wanted and wanted.pattern and index in (self.allowed or ())
            )
            if opens and key not in self._keys(self.lines[index]):
                return
            yield step

    def _keys(self, line: Line) -> set[str]:
        cell = self.place.key_cell
        cells = line.cells[cell - 1 : cell] if cell else line.cells
        texts = [self.text[start:end] for start, end in cells]
        return {as_key(text) for text in (*texts, *([] if cell else _KEY.findall(line.text)))} - {""}

    def _in_line(self, line: Line, step: int = 0) -> Spot | None:
        place = self.place
        if self.whole_cell and not step:
            return self._in_cell(line, self.whole_cell)
        if self.allowed is not None and line.index not in self.allowed:
            return None
        if not 0 <= line.index + place.offset + step < len(self.lines):
            return None
        line = self.lines[line.index + place.offset + step]
        if isinstance(line, Entry) and not place.cell:
            return self._in_entry(line)
        if self.label:
            spot = self._labelled(line, self.label)
        elif not place.cell:
            spot = Spot(line.index, line.start, line.end, None)
        else:
            spot = self._in_cell(line, place.cell)
        if spot and place.part:
            span = captured(place.part, self.text[spot.start : spot.end])
            spot = spot._replace(start=spot.start + span[0], end=spot.start + span[1]) if span else None
        words = self.text[spot.start : spot.end] if spot else ""
        return spot if words.strip() and not matches(place.unless, words) else None

    def _in_cell(self, line: Line, cell: int) -> Spot | None:
        if cell > len(line.cells):
            return None
        start, end = line.cells[cell - 1]
        return (
            Spot(line.index, start, end, line.header_of(cell - 1)) if self.text[start:end].strip() else None
        )

    def _in_entry(self, entry: Entry) -> Spot | None:
        """After a label, the value is the rest of the entry."""
        start, end, header = 0, len(entry.text), None
        if self.label:
            if not (match := self.label.search(entry.text)):
                return None
            gap = _AFTER_LABEL.match(entry.text, match.end())
            start, header = gap.end() if gap else match.end(), match[0]
        if self.place.part:
            if not (span := captured(self.place.part, entry.text[start:])):
                return None
            start, end = start + span[0], start + span[1]
        stretches = entry.stretches(self.text, start, end)
        if not stretches or matches(self.place.unless, entry.text[start:end]):
            return None
        return Spot(entry.index, *stretches[0], header, tuple(stretches[1:]))

    def _labelled(self, line: Line, label: re.Pattern[str]) -> Spot | None:
        """The rest of the label's cell, else the next cell, else the cell below."""
        for index, (start, end) in enumerate(line.cells):
            if not (match := label.search(self.text, start, end)):
                continue
            gap = _AFTER_LABEL.match(self.text, match.end(), end)
            if gap and gap.end() < end:
                return Spot(line.index, gap.end(), end, match[0])
            if index + 1 < len(line.cells) and line.kind != "header":
                return Spot(line.index, *line.cells[index + 1], match[0])
            below = self.lines[line.index + 1 : line.index + 2]
            if below and len(below[0].cells) == len(line.cells):
                return Spot(line.index + 1, *below[0].cells[index], match[0])
        return None


def as_key(text: str) -> str:
    return "".join(filter(str.isalnum, fold(text)))
