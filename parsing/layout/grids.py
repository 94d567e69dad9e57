"""Reads a table whose rules draw every row and column, so that neither has to be guessed."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise

from parsing.layout.cards import holds_pairs, is_mixed, same_style, shape_of
from parsing.layout.figures import is_amount, is_figure, is_value
from parsing.layout.frames import TOUCH, Frame
from parsing.layout.geometry import Line, Phrase
from parsing.layout.headers import could_be_label

_MAX_HEADER_BANDS = 4
_MAX_LABEL_WORDS = 30


@dataclass(slots=True, eq=False)
class Band:
    """What stands between two rules."""

    top: float
    bottom: float
    lines: list[Line]
    cells: list[list[Phrase]]
    first: list[int]  # for each column, the column in which its cell begins
    open_above: list[bool]  # for each column, whether its cell goes on from the band above

    @property
    def texts(self) -> list[str]:
        return [" ".join([phrase.text for phrase in cell]) for cell in self.cells]

    @property
    def phrases(self) -> list[Phrase]:
        return [phrase for cell in self.cells for phrase in cell]

    @property
    def bold(self) -> bool:
        return all(phrase.bold for phrase in self.phrases)


@dataclass(slots=True)
class Grid:
    edges: list[float]  # of the columns, with both outer ones
    head: list[Band]
    body: list[Band]

    @property
    def lines(self) -> list[Line]:
        return [line for band in self.head + self.body for line in band.lines]

    def label(self, column: int) -> list[Phrase]:
        """A heading over several columns is part of the label of each."""
        if self.head and all(band.first[column] != column for band in self.head):
            return []
        return [phrase for band in self.head for phrase in band.cells[band.first[column]]]


def read_grid(frame: Frame, lines: list[Line]) -> Grid | None:
    """`lines` are those within the frame. A title in the first band and notes in the last are left out."""
    edges = _edges(frame, lines)
    if len(edges) < 3:
        return None
    bands = _bands(frame, lines, edges)
    while bands and _is_caption(bands[0]):
        del bands[0]
    while bands and _is_caption(bands[-1]):
        del bands[-1]
    if len(bands) < 2:
        return None
    count = _header_bands(bands)
    rows = [_rows_in(band, edges) for band in bands[count:]]
    grid = Grid(edges, bands[:count], [row for group in rows for row in group])
    if not all(rows) or not _rules_every_column(grid) or _is_form(grid):
        return None
    _join_tall_cells(grid.body)
    return grid


def _edges(frame: Frame, lines: list[Line]) -> list[float]:
    """The walls with text on both sides. Of several with none between them, the longest counts."""
    lengths: dict[float, float] = defaultdict(float)
    for rule in frame.down:
        lengths[rule.left] += rule.bottom - rule.top
    walls = sorted(lengths)
    phrases = [phrase for line in lines for phrase in line.phrases]
    filled = set()
    for phrase in phrases:
        at = bisect_left(walls, phrase.left + TOUCH)
        if at == bisect_left(walls, phrase.right - TOUCH) or len(phrase.text) < 3:
            filled.add(bisect_left(walls, (phrase.left + phrase.right) / 2))
    inner = [max(walls[a:b], key=lengths.__getitem__) for a, b in pairwise(sorted(filled))]
    return [frame.left, *inner, frame.right]


def _bands(frame: Frame, lines: list[Line], edges: list[float]) -> list[Band]:
    width = len(edges) - 1
    ruled: dict[float, set[int]] = {}
    for rule in frame.across:
        # The shading behind a line of text stops short of the cell's walls.
        first = bisect_left(edges, rule.left - TOUCH) if rule.left > edges[0] + 4 * TOUCH else 0
        last = bisect_right(edges, rule.right + TOUCH) - 1 if rule.right < edges[-1] - 4 * TOUCH else width
        if first < last:
            ruled.setdefault(rule.top, set()).update(range(first, last))
    heights = sorted({frame.top, *ruled, frame.bottom})
    groups: dict[int, list[Line]] = {}
    for line in lines:
        if line.phrases:
            groups.setdefault(min(max(1, bisect_left(heights, line.middle)), len(heights) - 1), []).append(
                line
            )
    bands: list[Band] = []
    done = 0
    for at, own in sorted(groups.items()):
        closed = {column for y in heights[done:at] for column in ruled.get(y, ())}
        walls = frame.walls_at(own[0].middle)
        starts = [0]
        for column in range(1, width):
            walled = bisect_left(walls, edges[column] - 3 * TOUCH) < bisect_left(
                walls, edges[column] + 3 * TOUCH
            )
            starts.append(column if walled else starts[-1])
        open_above = [bool(bands) and column not in closed for column in range(width)]
        bands.append(Band(heights[at - 1], heights[at], own, [[] for _ in starts], starts, open_above))
        _fill(bands[-1], edges)
        done = at
    return bands


def _fill(band: Band, edges: list[float]) -> None:
    inner = edges[1:-1]
    placed = [[(bisect_left(inner, (p.left + p.right) / 2), p) for p in line.phrases] for line in band.lines]
    for line in placed:  # Where texts keep to the columns, these need no walls.
        for (before, one), (column, other) in pairwise(line):
            if before < column and other.left - one.right > other.size and other.left > edges[column] - TOUCH:
                start = band.first[column]
                band.first[column:] = [column if at == start else at for at in band.first[column:]]
    for line in placed:
        for column, phrase in line:
            alone = is_figure(phrase.text) and not could_be_label(phrase.text) and phrase.left > edges[column]
            band.cells[column if alone else band.first[column]].append(phrase)


def _is_caption(band: Band) -> bool:
    return not any(band.first) and not any(band.cells[1:])


def _header_bands(bands: list[Band]) -> int:
    first, second = bands[:2]
    marked = first.bold and not all(band.bold for band in bands[1:3])
    if any(map(is_amount, first.texts)) and not marked:
        return 0
    if not marked and not all(map(could_be_label, first.texts)):
        pairs = zip(first.texts, second.texts, strict=True)
        if first.cells[0] and all(shape_of(a) == shape_of(b) for a, b in pairs if a and b):
            return 0
    count = 1
    while count < min(_MAX_HEADER_BANDS, len(bands) - 1):
        above, band = bands[count - 1], bands[count]
        divides = len(set(band.first)) > len(set(above.first)) and any(
            above.cells[start] and start != own and (start or not band.cells[0])
            for start, own in zip(above.first, band.first, strict=True)
        )
        worded = all(map(could_be_label, band.texts)) and sum(map(bool, band.cells)) > 1
        unnamed = band.open_above[0] or not band.cells[0]
        valued = any(is_value(text) for later in bands[count + 1 : count + 3] for text in later.texts[1:])
        if not (
            (divides and (worded or unnamed)) or (worded and valued and (unnamed or (marked and band.bold)))
        ):
            break
        count += 1
    return count


def _rows_in(band: Band, edges: list[float]) -> list[Band]:
    """Many tables rule only groups of rows. Empty if the rules do not show which lines are one row."""
    columns = [cell for cell in band.cells if cell and all(is_value(phrase.text) for phrase in cell)]
    stacked = [cell for cell in columns if cell[-1].tokens[0].top - cell[0].tokens[0].top > cell[0].size / 2]
    if not stacked and (columns or len(band.lines) < 4 or not _is_list(band)):
        return [band]
    if stacked and 2 * len(stacked) < len(columns) and max(map(len, stacked)) < 3:
        return [band]
    values = {phrase for cell in stacked for phrase in cell}
    rows: list[Band] = []
    for line in band.lines:
        if not values.isdisjoint(line.phrases):
            above = [True] * len(band.cells) if rows else band.open_above
            rows.append(
                Band(band.top, band.bottom, [line], [[] for _ in band.cells], band.first.copy(), above)
            )
        elif rows and line.text[0].islower():
            rows[-1].lines.append(line)
        else:
            return []
    for row in rows:
        _fill(row, edges)
    return rows


def _is_list(band: Band) -> bool:
    """Whether the band's lines each begin their cells anew, unlike text that wraps."""
    full = [line for line in band.lines if len(line.phrases) > 1]
    fresh = [line for line in full if all(p.text[0].isupper() or p.text[0].isdigit() for p in line.phrases)]
    return len(fresh) > 2 and len(fresh) > 0.6 * len(band.lines)


def _rules_every_column(grid: Grid) -> bool:
    for band in grid.body:
        beside = [[p for p in cell if is_figure(p.text)] for cell in band.cells]
        if any(b.left - a.right > 1.5 * a.size for cell in beside for a, b in pairwise(cell)):
            return False
    # Two columns in one: most rows have a gap at the same place within a cell.
    gaps = Counter(
        round(b.left)
        for band in grid.body
        for cell in band.cells
        for a, b in pairwise(cell)
        if b.left - a.right > 2 * a.size and len(a.text) > 2
    )
    if max(gaps.values(), default=0) > max(2, len(grid.body) / 2):
        return False
    if len(grid.head + grid.body) > 2:
        return True
    values = sum(map(is_value, grid.body[-1].texts))
    return len(grid.edges) > 3 and 2 * values >= len(grid.edges) - 1 and len(grid.body[-1].lines) < 5


def _is_form(grid: Grid) -> bool:
    """Boxes of labelled values, and charts."""
    bands, width = grid.head + grid.body, len(grid.edges) - 1
    cells = [cell for band in bands for cell in band.cells if cell]
    if 3 * len(cells) < width * len(bands) or 2 * sum(sum(map(bool, b.cells)) > 1 for b in bands) < len(
        bands
    ):
        return True
    if 2 * sum(len(set(band.first)) > 0.7 * width for band in grid.body) < len(grid.body):
        return True
    if any(len(text.split()) > _MAX_LABEL_WORDS for band in grid.head for text in band.texts):
        return True
    labelled = sum(
        cell[0].text.endswith(":") or (len(cell) > 1 and cell[0].size < 0.9 * cell[-1].size) for cell in cells
    )
    if 3 * labelled > len(cells) or any(holds_pairs(line) for line in bands[0].lines):
        return True
    if width > 2 or not (bands[0].cells[1] and bands[1].cells[1]):
        return False
    headed = grid.head and not same_style(bands[0].cells[1][0], bands[1].cells[1][0])
    values = [band.texts[1] for band in grid.body]
    return not headed and (is_mixed(values) or not any(map(is_value, values)))


def _join_tall_cells(bands: list[Band]) -> None:
    """The text of a cell over several rows goes to the first, unless each has a text of its own there."""
    for column in range(len(bands[0].cells)):
        starts = [at for at, band in enumerate(bands) if not at or not band.open_above[column]]
        for start, end in pairwise([*starts, len(bands)]):
            filled = [at for at in range(start, end) if bands[at].cells[column]]
            cells = [bands[at].cells[column] for at in filled]
            wraps = all(below[0].text[0].islower() for below in cells[1:])
            if cells and wraps and (len(cells) > 1 or not is_value(cells[0][0].text)):
                for at in filled:
                    bands[at].cells[column] = []
                bands[start].cells[column] = [phrase for cell in cells for phrase in cell]
