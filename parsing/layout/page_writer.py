"""Writes sheets into a document: finds their tables, and lays out the text around them."""

from collections import deque
from collections.abc import Container, Iterable, Iterator

from parsing.builder import Builder
from parsing.layout.finder import find_tables, left_open
from parsing.layout.flow import usual_size, write_flow
from parsing.layout.geometry import Sheet
from parsing.layout.lines import set_lines
from parsing.layout.order import set_side_bar_apart
from parsing.layout.parts import TablePart
from parsing.layout.running_headers import mark_furniture
from parsing.layout.runs import make_run

_MAX_KNOWN_WORDS = 200_000


def write_sheets(sheets: Iterable[Sheet], builder: Builder) -> None:
    """Holds a sheet back until the next is worked out, because its last row may go on there."""
    waiting: deque[tuple[Sheet, list[TablePart]]] = deque()
    known: set[str] = set()
    last: TablePart | None = None
    for sheet in _prepared(sheets):
        if len(known) < _MAX_KNOWN_WORDS:
            known.update([token.text for token in sheet.tokens])
        parts = find_tables(sheet, last)
        last = left_open(parts)
        if last is None or last.data_rows:
            while waiting:
                _write_sheet(*waiting.popleft(), builder, known)
        waiting.append((sheet, parts))
    for sheet, parts in waiting:
        _write_sheet(sheet, parts, builder, known)


def write_table(part: TablePart, builder: Builder, known: Container[str]) -> None:
    rows = [
        (row.kind, [make_run(((" ", tokens) for tokens in cell), known) for cell in row.cells])
        for row in part.rows
    ]
    places = {row: at for at, row in enumerate(part.rows)}
    parents = {at: places[row.parent] for row, at in places.items() if row.parent}
    part.whole.index = builder.table(rows, sure=part.sure, continues=part.whole.index, parents=parents)


def _prepared(sheets: Iterable[Sheet]) -> Iterator[Sheet]:
    before: list[Sheet] = []
    current: Sheet | None = None
    for sheet in sheets:
        set_side_bar_apart(sheet)
        set_lines(sheet)
        if current:
            mark_furniture(current, [*before, sheet])
            yield current
            before = [*before[-1:], current]
        current = sheet
    if current:
        mark_furniture(current, before)
        yield current


def _write_sheet(sheet: Sheet, parts: list[TablePart], builder: Builder, known: Container[str]) -> None:
    builder.new_page(unread=sheet.unread)
    size = usual_size(sheet.lines)
    done = 0
    for part in parts:
        write_flow(sheet.lines[done : part.start], size, builder, known)
        write_table(part, builder, known)
        done = part.end
    write_flow(sheet.lines[done:], size, builder, known)
    write_flow(sheet.side_bar, size, builder, known)
    for tokens in sheet.asides:
        builder.paragraph(make_run([(" ", tokens)], known))
