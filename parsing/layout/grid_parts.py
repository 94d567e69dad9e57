"""Makes a table's part from a ruled grid."""

from itertools import pairwise

from parsing.builder import RowKind
from parsing.layout.cards import same_style, shape_of
from parsing.layout.columns import Column
from parsing.layout.extent import Pattern
from parsing.layout.geometry import Phrase
from parsing.layout.grids import Band, Grid
from parsing.layout.nesting import mark_parents
from parsing.layout.parts import DraftRow, TablePart, WholeTable
from parsing.layout.roles import find_roles
from parsing.layout.rows import set_kinds


def grid_part(grid: Grid, before: TablePart | None) -> TablePart:
    """`before` is the table that the page before left open, if this is the first one on its page."""
    labels = [grid.label(at) for at in range(len(grid.edges) - 1)]
    titles = [" ".join(phrase.text for phrase in label) for label in labels]
    body, whole = grid.body, WholeTable(titles)
    if before and titles == before.whole.titles and any(titles):
        whole = before.whole
    elif before and _same_columns(grid, before) and not _has_own_header(grid):
        body, whole, labels = grid.head + body, before.whole, [[] for _ in labels]
    columns = [
        Column(left, right, label=own)
        for (left, right), own in zip(pairwise(grid.edges), labels, strict=True)
    ]
    pattern = Pattern()
    for band in body:
        pattern.learn(band.lines[0])
        for column, cell in zip(columns, band.cells, strict=True):
            if cell:
                column.add(band.lines[0], cell[0])
    letters = [sum(map(str.isalpha, "".join(column.texts))) for column in columns]
    roles = find_roles(columns, letters)
    part = TablePart(
        0, len(grid.lines), [], whole, columns, roles, pattern, [], not roles.values, edges=grid.edges
    )
    part.sums = whole.sums.copy()
    rows = [_row("section" if _is_heading(band) else "data", band.cells) for band in body]
    set_kinds(rows, part)
    mark_parents(rows, roles)
    part.rows = [_row("header", labels), *rows] if any(labels) else rows
    return part


def _row(kind: RowKind, cells: list[list[Phrase]]) -> DraftRow:
    return DraftRow(kind, [[phrase.tokens for phrase in cell] for cell in cells])


def _is_heading(band: Band) -> bool:
    return sum(map(bool, band.cells)) == 1 and (not any(band.first) or (band.bold and bool(band.cells[0])))


def _same_columns(grid: Grid, before: TablePart) -> bool:
    """Facing pages may have mirrored margins."""
    return len(grid.edges) == len(before.edges) and all(
        abs(own - grid.edges[0] - other + before.edges[0]) < 2
        for own, other in zip(grid.edges, before.edges, strict=True)
    )


def _has_own_header(grid: Grid) -> bool:
    if not grid.head:
        return False
    first, row = grid.head[0], grid.body[0]
    pairs = [(a, b) for a, b in zip(first.cells, row.cells, strict=True) if a and b]
    unlike = sum(shape_of(a[0].text) != shape_of(b[0].text) for a, b in pairs)
    return any(not same_style(a[0], b[0]) for a, b in pairs) or 2 * unlike >= len(pairs)
