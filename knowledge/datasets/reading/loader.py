"""Turns each sheet of a file into a Parquet file. Python reads the first rows, and DuckDB all the others."""

from itertools import compress
from pathlib import Path

import duckdb

from knowledge.datasets.reading.blocks import further_tables, tables_beside
from knowledge.datasets.reading.columns import RawColumn
from knowledge.datasets.reading.deciding import decide
from knowledge.datasets.reading.grids import Grid, grids_of
from knowledge.datasets.reading.headers import find_header
from knowledge.datasets.reading.outcome import Layout, Loaded, counterpart
from knowledge.datasets.reading.records import head_of, read_records
from knowledge.datasets.reading.sifting import Sieve
from knowledge.datasets.sql.engine import SEALED
from knowledge.datasets.sql.quoting import literal
from knowledge.datasets.tables import distinct_names
from knowledge.formats.errors import Unreadable
from knowledge.formats.reading import check_size
from knowledge.formats.source import Source

# Beyond its memory, DuckDB moves rows to disk. It needs a share for each column.
_MEMORY_MB, _MB_PER_COLUMN, _MOST_MB = 200, 6, 1000
_SHOWN_ROWS, _SHOWN_CHARACTERS = 30, 80


def load(path: str, name: str, folder: str, layouts: dict[str, Layout]) -> list[Loaded]:
    """`layouts` has an entry for each sheet that the document had so far. Files are written to `folder`."""
    source = Source(Path(path), name)
    check_size(source.path.stat().st_size)
    grids = grids_of(source, Path(folder))
    tables = []
    for grid in grids:
        earlier = counterpart(grid.name, [other.name for other in grids], list(layouts))
        try:
            loaded = _load_grid(grid, Layout() if earlier is None else layouts[earlier])
        except duckdb.OutOfMemoryException:
            raise MemoryError from None
        tables += [loaded] if loaded else []
    if not tables:
        raise Unreadable("empty")
    return tables


def _load_grid(grid: Grid, layout: Layout) -> Loaded | None:
    head, offsets = head_of(grid)
    if not any(map(any, head)):
        return None
    header = find_header(head, layout.header_row)
    width = max([len(header.labels), *map(len, head[header.skipped :])])
    megabytes = min(_MEMORY_MB + _MB_PER_COLUMN * width, _MOST_MB)
    config = SEALED | {"memory_limit": f"{megabytes}MB", "temp_directory": f"{grid.path}.spill"}
    with duckdb.connect(config=config) as db:
        width, notes = read_records(db, grid, offsets[header.skipped], width)
        notes = [*header.notes, *notes, *Sieve(db, header, width).sift()]
        notes += further_tables(grid, header, offsets[header.skipped])
        labels = header.labels + [""] * (width - len(header.labels))
        named = [
            RawColumn(db, at, name, marked=grid.marked) for at, name in enumerate(distinct_names(labels))
        ]
        used = [bool(label) or not column.empty for column, label in zip(named, labels, strict=True)]
        columns = list(compress(named, used))
        notes += tables_beside(labels, used)
        readings = decide(columns, layout.types)
        picks = ", ".join(f"{reading.value} AS c{at}" for at, reading in enumerate(readings))
        target = f"{grid.path}.parquet"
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
    filled = [(number, cells) for number, cells in enumerate(head, 1) if any(cells)]
    shown = filled[: max(_SHOWN_ROWS, header.skipped + 3)]
    shortened = [(number, [cell[:_SHOWN_CHARACTERS] for cell in cells]) for number, cells in shown]
    return Loaded(grid.name, target, header.row, rows, described, notes, shortened)
