"""Splits a sheet into its tables, and loads each into DuckDB as the table `raw`."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count, islice
from pathlib import Path

import duckdb

from knowledge.datasets.loader.grids import SheetRows, check_width
from knowledge.datasets.loader.headers import label_overlap
from knowledge.datasets.loader.outcome import EXACT, HEAD_ROWS, Note, SheetLayout, note, quoted
from knowledge.datasets.sql.quotes import literal
from parsing.errors import Unreadable
from parsing.formats.delimited import LONGEST_ROW, Repaired
from parsing.formats.headers import (
    Cells,
    filled,
    header_among,
    heads_without_gap,
    holds_table,
    next_header,
    padded,
    sections,
)
from parsing.layout import vocabulary
from parsing.layout.figures import is_figure

MOST_TABLES = 200
# `delimited.tidy` has taken these out of the cells, so DuckDB gets one line for each row, without quotes.
_BETWEEN_CELLS, _LINE_BREAK, _NEVER = "\x1e", "\x1d", "\x1a"
_BATCH = 200


@dataclass
class TableBlock:
    """One table with its titles and footers. Its rows are in the file at `path`."""

    path: Path
    marked: bool
    # The number of sheet rows before the block, and in it.
    start: int
    length: int = 0
    head: list[Cells] = field(default_factory=list)
    width_below_head: int = 0
    has_line_breaks: bool = False
    notes: list[Note] = field(default_factory=list)


def blocks_of(grid: SheetRows, stem: Path) -> list[TableBlock]:
    blocks: list[TableBlock] = []
    for at, rows in enumerate(sections(grid.rows, _divides, _adjoins)):
        if at == MOST_TABLES:
            raise Unreadable("too_many_cells", f"{MOST_TABLES} tables per sheet")
        blocks.append(
            TableBlock(stem.with_suffix(f".{at}"), grid.marked, sum(block.length for block in blocks))
        )
        _write(rows, blocks[-1])
    return [block for block in blocks if any(map(any, block.head))]


def _plain(cells: Cells) -> Cells:
    return [cell.replace(EXACT, "").strip() for cell in cells] if any(cells) else []


def _divides(above: list[Cells], ahead: list[Cells]) -> bool:
    """Whether a new table starts here. The next page of a printed table is one only with a new title."""
    if any(is_figure(cell.lstrip(EXACT)) for cell in ahead[0] if len(cell.lstrip(EXACT)) > 4):
        return False  # Fast path: most gaps are followed by a record.
    above, ahead = padded(map(_plain, above)), list(map(_plain, ahead))
    if (at := next_header(above, ahead)) is None:
        return False
    start, labelled = header_among(above)
    if labelled and list(filter(None, ahead[at])) == list(filter(None, above[start])):
        seen = {cell for cells in above[:start] for cell in cells}
        titles = {cell for cells in ahead[:at] for cell in cells if cell} - seen
        return any(not (vocabulary.PAGE_MARK.search(t) or vocabulary.CONTINUED.match(t)) for t in titles)
    return holds_table(above, filled(ahead[at]))


def _adjoins(above: list[Cells], ahead: list[Cells]) -> bool:
    return heads_without_gap(above, ahead) and _divides(above, ahead)


def _write(rows: Iterator[Cells], block: TableBlock) -> None:
    repaired: dict[str, Note] = {}
    missing = HEAD_ROWS
    with block.path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        while batch := list(islice(rows, 1 if missing else _BATCH)):
            check_width(width := max(map(len, batch)))
            if missing:
                block.head.append(_plain(batch[0]))
                missing -= any(block.head[-1])
            else:
                block.width_below_head = max(block.width_below_head, width)
            for cells in batch if Repaired in set(map(type, batch)) else ():
                if isinstance(cells, Repaired):
                    repaired.setdefault(cells.fault, note(cells.fault, example=quoted([cells])))["count"] += 1
            text = _NEVER.join(map(_BETWEEN_CELLS.join, batch)) + _NEVER
            block.has_line_breaks |= "\n" in text
            file.write(text.replace("\n", _LINE_BREAK).replace(_NEVER, "\n"))
            block.length += len(batch)
    block.notes += repaired.values()


def numbers_of(blocks: list[TableBlock], earlier: dict[int, SheetLayout]) -> list[int]:
    """A table keeps its number, and so its name, when it moves in a new version of the file."""

    def fit(block: TableBlock, layout: SheetLayout) -> float:
        if layout.labels is None:
            return 2 * (block.start < (layout.header_row or 0) <= block.start + block.length)
        return max(label_overlap(cells, layout.labels) for cells in block.head)

    pairs = ((-fit(b, layout), n, at) for n, layout in earlier.items() for at, b in enumerate(blocks))
    given: dict[int, int] = {}
    for misfit, number, at in sorted(pairs):
        if misfit and at not in given and number not in given.values():
            given[at] = number
    free = (number for number in count(1) if number not in given.values())
    return [given.get(at) or next(free) for at in range(len(blocks))]


def read_records(db: duckdb.DuckDBPyConnection, block: TableBlock, skipped: int, width: int) -> None:
    """All cells are text. A missing field is NULL, an empty one is ''."""
    names = [f"c{at}" for at in range(width)]
    cell = f"replace(trim({{}}), '{_LINE_BREAK}', chr(10))" if block.has_line_breaks else "trim({})"
    picks = ", ".join(f"{cell.format(name)} AS {name}" for name in names)
    try:
        db.execute(
            f"CREATE TABLE raw AS SELECT {picks} FROM read_csv({literal(str(block.path))}, "
            f"skip = {skipped}, columns = {dict.fromkeys(names, 'VARCHAR')}, delim = '{_BETWEEN_CELLS}', "
            "quote = '', escape = '', new_line = '\\n', header = false, auto_detect = false, "
            f"null_padding = true, nullstr = '{_NEVER}', max_line_size = {LONGEST_ROW}, "
            f"buffer_size = {2 * LONGEST_ROW})"
        )
    except duckdb.InvalidInputException:
        raise Unreadable("too_large", f"{LONGEST_ROW // 2**20} MB per row") from None
