"""Turns each table of a file into a Parquet file. Python splits the rows, and DuckDB gives them types."""

from itertools import compress
from pathlib import Path

import duckdb

from knowledge.datasets.loader.blocks import TableBlock, blocks_of, numbers_of, read_records
from knowledge.datasets.loader.column_types import decide
from knowledge.datasets.loader.columns import RawColumn
from knowledge.datasets.loader.grids import grids_of
from knowledge.datasets.loader.headers import find_header, tables_beside
from knowledge.datasets.loader.outcome import (
    SHOWN_CHARACTERS,
    Loaded,
    SheetLayout,
    counterpart,
    note,
    numbered,
    sheet_and_number,
)
from knowledge.datasets.loader.row_filter import RowFilter
from knowledge.datasets.sql.engine import SEALED
from knowledge.datasets.sql.quotes import literal
from knowledge.sql_tables import distinct_names
from parsing.errors import Unreadable
from parsing.formats.input_file import InputFile
from parsing.formats.registry import check_size

# Beyond its memory, DuckDB moves rows to disk. It needs a share for each column.
_MEMORY_MB, _MB_PER_COLUMN, _MOST_MB = 200, 6, 1000
_SHOWN_ROWS = 30


def load(path: str, name: str, folder: str, layouts: dict[str, SheetLayout]) -> list[Loaded]:
    """`layouts` has an entry for each table that the document had so far. Files are written to `folder`."""
    source = InputFile(Path(path), name)
    check_size(source.path.stat().st_size)
    grids = grids_of(source)
    tables = []
    for at, grid in enumerate(grids):
        sheet = counterpart(grid.name, [other.name for other in grids], list(layouts))
        earlier = {
            sheet_and_number(key)[1]: layout
            for key, layout in layouts.items()
            if sheet_and_number(key)[0] == sheet
        }
        blocks = blocks_of(grid, Path(folder, str(at)))
        for block, number in zip(blocks, numbers_of(blocks, earlier), strict=True):
            if len(blocks) > 1:
                block.notes.append(note("several_tables", count=len(blocks)))
            try:
                tables.append(
                    _load_block(block, numbered(grid.name, number), earlier.get(number, SheetLayout()))
                )
            except duckdb.OutOfMemoryException:
                raise MemoryError from None
    if not tables:
        raise Unreadable("empty")
    return tables


def _load_block(block: TableBlock, name: str, layout: SheetLayout) -> Loaded:
    header = find_header(block.head, layout, block.start)
    width = max([len(header.labels), block.width_below_head, *map(len, block.head[header.skipped :])])
    megabytes = min(_MEMORY_MB + _MB_PER_COLUMN * width, _MOST_MB)
    config = SEALED | {"memory_limit": f"{megabytes}MB", "temp_directory": f"{block.path}.spill"}
    with duckdb.connect(config=config) as db:
        read_records(db, block, header.skipped, width)
        notes = [*header.notes, *block.notes, *RowFilter(db, header, width).sift()]
        labels = header.labels + [""] * (width - len(header.labels))
        named = [
            RawColumn(db, at, name, marked=block.marked) for at, name in enumerate(distinct_names(labels))
        ]
        used = [bool(label) or not column.empty for column, label in zip(named, labels, strict=True)]
        columns = list(compress(named, used))
        notes += tables_beside(labels, used)
        readings = decide(columns, layout.types)
        picks = ", ".join(f"{reading.value} AS c{at}" for at, reading in enumerate(readings))
        target = f"{block.path}.parquet"
        (rows,) = db.execute(
            f"COPY (SELECT {picks} FROM raw) TO {literal(target)} (FORMAT parquet)"
        ).fetchall()[0]
    described = [
        {
            "name": column.name,
            "type": reading.type,
            "places": reading.places,
            "empty": column.empty and column.name not in layout.types,
        }
        for column, reading in zip(columns, readings, strict=True)
    ]
    notes += [note for reading in readings for note in reading.notes]
    filled = [(number, cells) for number, cells in enumerate(block.head, block.start + 1) if any(cells)]
    shown = filled[: max(_SHOWN_ROWS, header.skipped + 3)]
    shortened = [(number, [cell[:SHOWN_CHARACTERS] for cell in cells]) for number, cells in shown]
    return Loaded(name, target, header.row and block.start + header.row, rows, described, notes, shortened)
