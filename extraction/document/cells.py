"""Turns stretches of one document's text into typed cells that point to their place."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable
from decimal import Decimal
from functools import cached_property, lru_cache, wraps
from typing import Any, TypeVar, TypeVarTuple
from weakref import WeakValueDictionary

from extraction.document.evidence import REDACTION_MARKS
from extraction.plan import ColumnType
from extraction.records import Cell, Quote
from parsing.document import ParsedDocument
from parsing.values.convention import infer_convention
from parsing.values.dates import FoundDate, find_dates, parse_date
from parsing.values.numbers import FoundNumber, as_text, find_numbers, read_number

Span = tuple[int, int]
T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

_REDACTED = re.compile(
    rf"{REDACTION_MARKS}|^\W{{0,3}}(?:\*{{3,}}|x{{4,}}|redacted|geschwärzt)\W{{0,3}}$", re.IGNORECASE
)
_DECIMAL = re.compile(r"-?\d+(?:\.\d+)?")
_TABLE_CELL = re.compile(r"\| ?([^|]*?) ?(?=\|)")
_SEGMENT = re.compile(r"[^\s|](?:[^\s|]| (?![\s|]))*")


class Source:
    """One document with its own way of writing values."""

    def __init__(self, doc: ParsedDocument) -> None:
        self.doc = doc
        self.text = doc.text
        self.convention = infer_convention(doc.text)
        self._texts: dict[str, str] = {}
        self._numbers: dict[str, FoundNumber | None] = {}
        self._segments: dict[int, list[Span]] = {}
        self._dates: dict[str, list[FoundDate]] = {}
        self.cache: dict[Callable[..., Any], dict[Any, Any]] = defaultdict(dict)

    @cached_property
    def lines(self) -> list[Span]:
        """The lines that are not blank."""
        return [match.span() for match in re.finditer(r"[^\n]+", self.text) if not match[0].isspace()]

    def line_at(self, offset: int) -> int:
        return max(0, bisect_right(self.lines, (offset, len(self.text))) - 1)

    def segments(self, line: int) -> list[Span]:
        """A line's cells, empty ones too, or else its parts between wide gaps. Do not change them."""
        if line not in self._segments:
            self._segments[line] = self._find_segments(line)
        return self._segments[line]

    def _find_segments(self, line: int) -> list[Span]:
        if not 0 <= line < len(self.lines):
            return []
        start, end = self.lines[line]
        if self.text.startswith("| ", start) and self.text.find("|", start + 1, end) > 0:
            cells = _TABLE_CELL.finditer(self.text, start, end)
            return [cell.span(1) for cell in cells]
        return [match.span() for match in _SEGMENT.finditer(self.text, start, end)]

    def neighbour(self, offset: int, step: int) -> Span | None:
        """The segment over (-1) or under (1) the one at `offset`, where the two lines line up."""
        line = self.line_at(offset)
        own, other = self.segments(line), self.segments(line + step)
        index = next((index for index, (_, end) in enumerate(own) if offset < end), None)
        if index is None or not other:
            return None
        if len(own) == len(other):
            return other[index]
        # A lone label or value beside an address stands at the line's end.
        return other[-1] if index == len(own) - 1 and 1 in (len(own), len(other)) else None

    def quote(self, start: int, end: int) -> Quote:
        return Quote(text=self.text[start:end], start=start, end=end, page=self.doc.page_at(start))

    def printed(self, value: str | list[str] | None, start: int, end: int, header: str | None = None) -> Cell:
        # There may be a million cells, so equal texts are one string.
        text = self._texts.setdefault(text := self.text[start:end], text)
        value = text if value == text else value
        return Cell(value, text, "printed", True, start, end, self.doc.page_at(start), header=header or None)

    def number(self, start: int, end: int) -> FoundNumber | None:
        """The number that a cell is, or else the one that it begins with, as in "10,00 (per 100)"."""
        if (words := self.text[start:end]) not in self._numbers:
            self._numbers[words] = read_number(words, self.convention)
        if found := self._numbers[words]:
            return found.moved(start)
        if find_dates(self.text, self.convention, start, end):
            return None
        numbers = find_numbers(self.text, self.convention, start, end)
        if numbers and numbers[0].start - start <= (4 if numbers[0].currency else 0):
            return numbers[0] if self.text[numbers[0].end : numbers[0].end + 1] in " %" else None
        return None

    def number_cell(self, found: FoundNumber, header: str | None = None) -> Cell:
        cell = self.printed(as_text(found.value), found.start, found.end, header)
        if found.currency:
            cell.currency = found.currency
        return cell

    def _lone_date(self, start: int, end: int) -> FoundDate | None:
        """The date that fills a table's cell. A long list prints each day many times."""
        if not self.text.startswith("| ", start - 2):
            return None
        if (words := self.text[start:end]) not in self._dates:
            self._dates[words] = find_dates(words, self.convention)
        dates = self._dates[words]
        return dates[0] if dates and dates[0].end - dates[0].start == len(words) else None

    def cell(self, start: int, end: int, kind: ColumnType = "text", header: str | None = None) -> Cell:
        """A stretch as a cell of the given type; empty if it holds no such value."""
        words = self.text[start:end]
        if not words.strip():
            return Cell()
        if kind == "number" and (found := self.number(start, end)):
            return self.number_cell(found, header)
        if kind == "date":
            if day := self._lone_date(start, end):
                return self.printed(day.value.isoformat(), start, end, header)
            if dates := find_dates(self.text, self.convention, start, end):
                return self.printed(dates[0].value.isoformat(), dates[0].start, dates[0].end, header)
            if compact := parse_date(words, self.convention):
                return self.printed(compact.isoformat(), start, end, header)
        rest, marks = _REDACTED.subn("", words.strip())
        if marks:
            value = " ".join(words.split()) if kind == "text" and len(rest) > 12 else None
            return self.printed(value, start, end, header).model_copy(update={"redacted": True})
        return self.printed(" ".join(words.split()), start, end, header) if kind == "text" else Cell()


_IN_USE: WeakValueDictionary[int, Source] = WeakValueDictionary()


def source_of(doc: ParsedDocument) -> Source:
    """The same one for as long as anybody holds it, so that choosing and reading a part share work."""
    if (source := _IN_USE.get(id(doc))) is None:
        source = _IN_USE[id(doc)] = Source(doc)
    return source


def once_per_source(find: Callable[[Source, *Arguments], T]) -> Callable[[Source, *Arguments], T]:
    """Caches results for as long as the source lives. Callers share them, and must not change them."""

    @wraps(find)
    def cached(source: Source, *arguments: *Arguments) -> T:
        known: dict[tuple[*Arguments], T] = source.cache[find]
        if arguments not in known:
            known[arguments] = find(source, *arguments)
        return known[arguments]

    return cached


def derived(value: str | bool, *grounds: Cell) -> Cell:
    """A value that code worked out from other cells."""
    quotes = [Quote(text=cell.text or "", start=cell.start, end=cell.end, page=cell.page) for cell in grounds]
    verified = all(cell.verified for cell in grounds)
    page = grounds[0].page if grounds else None
    return Cell(value=value, basis="derived", verified=verified, quotes=quotes, page=page)


def decimal_of(cell: Cell | None) -> Decimal | None:
    value = cell.value if cell else None
    return _decimal(value) if isinstance(value, str) else None


@lru_cache(maxsize=4096)
def _decimal(text: str) -> Decimal | None:
    return Decimal(text) if _DECIMAL.fullmatch(text) else None
