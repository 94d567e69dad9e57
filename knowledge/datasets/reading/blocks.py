"""Notices where another table begins in a sheet: below an empty row, or beside the first."""

import csv
import mmap
import re
from itertools import islice

from knowledge.datasets.reading.grids import Grid
from knowledge.datasets.reading.headers import Cells, Header, has_words_above_figures
from knowledge.datasets.reading.outcome import EXACT, Note, note
from knowledge.formats.layout.figures import is_figure

_MOST_GAPS, _LOOKED_AT_BYTES, _LOOKED_AT_ROWS = 500, 2**14, 5


def further_tables(grid: Grid, header: Header, offset: int) -> list[Note]:
    """`offset` is that of the first record."""
    gap = re.compile(rb"\n(?:[ %b]*\n)+" % re.escape(grid.separator.encode()))
    starts, quotes, counted = [], 0, offset
    with grid.path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
        for end in [found.end() for found in islice(gap.finditer(text, offset + 1), _MOST_GAPS)]:
            quotes, counted = quotes + text[counted:end].count(b'"'), end
            # Within quotes, the empty line is a part of a cell.
            if not quotes % 2 and _opens_table(
                rows := _rows(text[end : end + _LOOKED_AT_BYTES], grid), header
            ):
                starts.append(" ".join(filter(None, rows[0]))[:80])
    return [note("further_tables", count=len(starts), example=" / ".join(starts[:3]))] if starts else []


def tables_beside(labels: Cells, used: list[bool]) -> list[Note]:
    """One begins after an unused column, or where the first two labels come again. It has several columns."""
    first = used.index(True) if any(used) else 0
    opening = labels[first : first + 2]
    starts = [
        at
        for at in range(first + 2, len(used) - 1)
        if used[at] and used[at + 1] and sum(used[:at]) > 1
        if not used[at - 1] or (all(opening) and labels[at : at + 2] == opening)
    ]
    example = " / ".join(labels[at] or f"column_{at + 1}" for at in starts[:3])
    return [note("tables_beside", count=len(starts), example=example)] if starts else []


def _rows(text: bytes, grid: Grid) -> list[Cells]:
    lines = text.decode(errors="ignore").replace(EXACT, "").split("\n")
    parsed = ([cell.strip() for cell in cells] for cells in csv.reader(lines, delimiter=grid.separator))
    rows = list(islice(filter(any, parsed), _LOOKED_AT_ROWS))
    width = max(map(len, rows), default=0)
    return [cells + [""] * (width - len(cells)) for cells in rows]


def _opens_table(rows: list[Cells], header: Header) -> bool:
    if len(rows) < 2:
        return False
    first, second = (list(filter(None, cells)) for cells in rows[:2])
    if any(map(is_figure, first)):
        return False
    if len(first) == 1:
        return len(second) > 1
    repeated = any(first == list(filter(None, tier)) for tier in header.tiers)
    return not repeated and has_words_above_figures(rows[0], rows[1:])
