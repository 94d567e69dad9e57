"""Reads a grid's records into the table `raw`, as text. A missing field is NULL, an empty one is ''."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import duckdb

from knowledge.datasets.reading.grids import Grid
from knowledge.datasets.reading.outcome import EXACT, HEAD_ROWS, MOST_COLUMNS, Note, note
from knowledge.datasets.sql.quoting import literal
from knowledge.formats.errors import Unreadable

_LONGEST_ROW = 2**22
csv.field_size_limit(2**30)


def _parsed(lines: Iterable[str], separator: str, *, by_line: bool) -> Iterator[list[str]]:
    """`by_line` keeps a quote that is never closed from swallowing the rows after it."""
    if not by_line:
        yield from csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        return
    for line in lines:
        try:
            yield next(_parsed([line], separator, by_line=False))
        except csv.Error:
            yield line.rstrip("\n").split(separator)


def head_of(grid: Grid) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the offset at which each starts, with that of the next at the end."""
    with suppress(csv.Error):
        return _head(grid, by_line=False)
    return _head(grid, by_line=True)


def _head(grid: Grid, *, by_line: bool) -> tuple[list[list[str]], list[int]]:
    rows, offsets, filled = [], [0], 0
    with grid.path.open("rb") as file:
        for cells in _parsed(map(bytes.decode, file), grid.separator, by_line=by_line):
            _check_width(len(cells))
            rows.append([cell.replace(EXACT, "").strip() for cell in cells] if any(cells) else [])
            offsets.append(file.tell())
            if (filled := filled + any(rows[-1])) == HEAD_ROWS:
                break
    return rows, offsets


def _check_width(width: int) -> None:
    if width > MOST_COLUMNS:
        raise Unreadable("too_many_cells", f"{MOST_COLUMNS} per row")


def read_records(
    db: duckdb.DuckDBPyConnection, grid: Grid, offset: int, width: int
) -> tuple[int, list[Note]]:
    """Returns the number of columns, which is that of the widest row."""
    body = grid.path.with_suffix(".body")
    lines = _copy_from(grid.path, offset, body)
    # DuckDB reads in parallel only what has no line break inside quotes.
    for parallel in (True, False):
        with suppress(duckdb.Error):
            _create(db, grid, body, width, parallel=parallel)
            if _holds_lines(db, width, lines):
                return width, []
    regular, notes = grid.path.with_suffix(".regular"), []
    try:
        widest = _rewrite(body, regular, grid.separator, by_line=False)
    except csv.Error:
        widest, notes = _rewrite(body, regular, grid.separator, by_line=True), [note("open_quote")]
    _check_width(widest)
    try:
        _create(db, grid, regular, max(width, widest), parallel=False)
    except duckdb.InvalidInputException:
        raise Unreadable("too_large", f"{_LONGEST_ROW // 2**20} MB per row") from None
    return max(width, widest), notes


def _copy_from(source: Path, offset: int, target: Path) -> int:
    """Returns the number of lines that are not blank."""
    count = 0
    with source.open("rb") as file, target.open("wb") as copy:
        file.seek(offset)
        while lines := file.readlines(2**20):
            count += len(lines) - lines.count(b"\n")
            copy.write(b"".join(lines))
    return count


def _holds_lines(db: duckdb.DuckDBPyConnection, width: int, lines: int) -> bool:
    """After a quote that is never closed, DuckDB drops the rest of the file without an error."""
    cells = f"concat({', '.join(f'c{at}' for at in range(width))})"
    counts = ("count(*)", f"count(*) + sum(strlen({cells}) - strlen(replace({cells}, chr(10), '')))")
    return any(db.execute(f"SELECT {count} FROM raw").fetchall()[0][0] == lines for count in counts)


def _rewrite(source: Path, target: Path, separator: str, *, by_line: bool) -> int:
    widest = 0
    with source.open(encoding="utf-8") as lines, target.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=separator, lineterminator="\n")
        for cells in _parsed(lines, separator, by_line=by_line):
            widest = max(widest, len(cells))
            writer.writerow(cells)
    return widest


def _create(db: duckdb.DuckDBPyConnection, grid: Grid, path: Path, width: int, *, parallel: bool) -> None:
    names = [f"c{at}" for at in range(width)]
    cell = """regexp_replace(trim({0}), '^="([^"]*)"$', '\\1')""" if grid.wrapped else "trim({0})"
    db.execute(
        f"CREATE OR REPLACE TABLE raw AS SELECT {', '.join(f'{cell.format(n)} AS {n}' for n in names)} "
        f"FROM read_csv({literal(str(path))}, columns = {dict.fromkeys(names, 'VARCHAR')}, "
        f"delim = {literal(grid.separator)}, quote = '\"', escape = '\"', new_line = '\\n', header = false, "
        f"auto_detect = false, null_padding = true, nullstr = '\x1a', parallel = {parallel}, "
        f"max_line_size = {_LONGEST_ROW}, buffer_size = {2 * _LONGEST_ROW})"
    )
