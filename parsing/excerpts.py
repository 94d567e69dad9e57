"""Some pages of a parsed document, as a document of their own."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import replace
from operator import attrgetter, itemgetter
from typing import Any, TypeVar

from parsing.document import Cell, Page, ParsedDocument, Row, Table
from parsing.words import WordList

T = TypeVar("T")


def _between(items: Sequence[T], low: int, high: int, key: Callable[[T], Any]) -> Sequence[T]:
    return items[bisect_left(items, low, key=key) : bisect_left(items, high, key=key)]


def excerpt(doc: ParsedDocument, first: int, last: int, start: int) -> ParsedDocument:
    """The pages `first` to `last`, from the offset `start` on.

    Offsets count from `start`. Pages keep their numbers, so that a message names the page of the file.
    """
    pages = _between(doc.pages, first, last + 1, attrgetter("number"))
    end, by_start = max(start, *(page.end for page in pages)), attrgetter("start")

    def moved(row: Row) -> Row:
        cells = [Cell(cell.text, cell.start - start, cell.end - start) for cell in row.cells]
        return Row(row.kind, cells, row.start - start, row.end - start, row.page)

    blocks, tables, places = [], list[Table](), dict[int | None, int]()
    for block in _between(doc.blocks, start, end, by_start):
        if block.table is not None and block.table not in places:
            table, places[block.table] = doc.tables[block.table], len(tables)
            tables.append(replace(table, rows=list(map(moved, _between(table.rows, start, end, by_start)))))
        blocks.append(
            replace(block, start=block.start - start, end=block.end - start, table=places.get(block.table))
        )
    words = doc.words if isinstance(doc.words, WordList) else WordList(doc.words)
    return ParsedDocument(
        doc.media_type,
        doc.text[start:end],
        [Page(page.number, max(0, page.start - start), max(0, page.end - start)) for page in pages],
        blocks,
        tables,
        words.between(start, end),
        unread_pages=[number for number in doc.unread_pages if first <= number <= last],
        doubts=[(low - start, high - start) for low, high in _between(doc.doubts, start, end, itemgetter(0))],
    )
