"""A document's tables as blocks of columns: one for each table, or several where they stand side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from extraction.document.cells import Source
from extraction.document.lines import Line
from extraction.recipes.recipe import Origin
from extraction.rules.layouts import Layout, Origins, PrintedColumn, at_lines
from extraction.vocabulary import keys_of

_SAMPLE, _NEIGHBOURS = 40, 5
_TITLE_LINES = 3
_LONGEST_TITLE = 120


@dataclass(eq=False)
class Grid:
    source: Source
    # All rows but the header, and those that the table finder takes for records.
    lines: list[Line]
    rows: list[Line]
    columns: list[PrintedColumn]
    # Short lines of text right above the table, the nearest first.
    titles: list[Line]

    def text(self, line: Line, column: PrintedColumn | None) -> str:
        cell = column.origin.cell if column else None
        return self.source.text[slice(*line.cells[cell - 1])] if cell and cell <= len(line.cells) else ""

    def filled(self, line: Line) -> list[str]:
        return [text for column in self.columns if (text := self.text(line, column))]

    def layout(self, rows: list[Line], roles: dict[str, Origins]) -> Layout:
        records = {line.index for line in rows}
        headings = [
            line
            for line in self.lines
            if line.index not in records
            and (line.kind == "section" or (line.kind == "data" and len(self.filled(line)) == 1))
        ]
        group = (
            Origin(where="above", lines=at_lines(headings), part=r"([^|\s][^|]*?) \|") if headings else None
        )
        return Layout(rows, roles, self.columns, " | ".join(line.text for line in self.titles), group)


def grids_of(source: Source, lines: Sequence[Line]) -> list[Grid]:
    by_start = {line.start: line for line in lines if line.header is not None}
    grids: list[Grid] = []
    for table in source.doc.tables:
        own = [by_start[row.start] for row in table.rows if row.start in by_start]
        body = [line for line in own if line.kind != "header"]
        if not body:
            continue
        width = max(len(line.cells) for line in body)
        header = [*table.header, *[""] * width][:width]
        for block in _blocks(header):
            grid = Grid(source, body, [], [], _titles(lines, own[0].index))
            grid.rows = [
                line for line in body if line.kind == "data" and any(a < b for a, b in line.cells[block])
            ]
            # Neighbours stay together, as a running balance shows only between them.
            step = len(grid.rows) // _SAMPLE + 1
            sample = [line for index, line in enumerate(grid.rows) if not index // _NEIGHBOURS % step]
            grid.columns = [
                PrintedColumn(
                    source,
                    header[index],
                    Origin(cell=index + 1),
                    [line.cells[index] if index < len(line.cells) else (0, 0) for line in sample],
                )
                for index in range(width)[block]
            ]
            if grid.rows:
                _continue_header(grid, grids[-1] if grids else None)
                grids.append(grid)
    return grids


def _repeats(labels: list[list[str]], size: int) -> bool:
    """A block's own title may have become the first word of some of its labels."""
    pairs = list(zip(labels, labels[size:], strict=False))
    same = ["".join(left) == "".join(right) for left, right in pairs]
    titled = size > 2 and any(same) and all(left[-1] == right[-1] for left, right in pairs)
    return len(labels) % size == 0 and (all(same) or titled)


def _blocks(header: list[str]) -> Iterator[slice]:
    """Blocks side by side repeat their headers, perhaps with an empty column between them."""
    labelled = [(index, keys_of(label)) for index, label in enumerate(header) if keys_of(label)]
    labels = [label for _, label in labelled]
    sizes = range(2, len(labels) // 2 + 1)
    size = next((size for size in sizes if _repeats(labels, size)), None)
    # In "Name | 2024 | % | 2024 | %" or under a first column without a header, the repeats are one record's.
    if size is None or labelled[0][0] > 0:
        yield slice(0, len(header))
        return
    starts = [index for index, _ in labelled[::size]]
    yield from (slice(start, stop) for start, stop in zip(starts, [*starts[1:], len(header)], strict=True))


def _titles(lines: Sequence[Line], first: int) -> list[Line]:
    titles = []
    for line in reversed(lines[max(0, first - _TITLE_LINES) : first]):
        if line.header is not None:
            break
        if len(line.text) <= _LONGEST_TITLE:
            titles.append(line)
    return titles


def _header(grid: Grid) -> list[str]:
    return [column.header for column in grid.columns]


def _continue_header(grid: Grid, before: Grid | None) -> None:
    """A table goes on from the one before it, if it has no title, or no header and the same content."""
    if before and not grid.titles and before.lines[-1].kind != "total" and _header(before) == _header(grid):
        grid.titles = before.titles
    if not before or len(before.columns) != len(grid.columns) or any(c.header for c in grid.columns):
        return
    pairs = list(zip(before.columns, grid.columns, strict=True))
    if len(pairs) > 2 and all(
        (old.is_dated, old.is_numeric) == (new.is_dated, new.is_numeric)
        and bool(old.filled) >= bool(new.filled)
        for old, new in pairs
        if new.filled or len(old.filled) == len(old.texts)
    ):
        for old, new in pairs:
            new.header = old.header
