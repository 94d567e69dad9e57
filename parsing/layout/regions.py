"""Parts a sheet into regions that are searched one by one: ruled grids, and what stands side by side."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

from parsing.layout.extent import figures_in
from parsing.layout.figures import is_amount
from parsing.layout.frames import Frame, find_frames
from parsing.layout.geometry import Line, Sheet, Token
from parsing.layout.grids import Grid, read_grid
from parsing.layout.headers import could_head, is_named
from parsing.layout.lines import make_lines
from parsing.layout.parts import Part

_MAX_FRAMES = 40


@dataclass(slots=True)
class Region:
    lines: list[Line]
    grid: Grid | None = None


def regions_of(sheet: Sheet, before: Part | None) -> list[Region]:
    """In reading order. Text beside a grid comes before it."""
    rest, grids = sheet.lines, []
    frames = [frame for frame in find_frames(sheet) if len(frame.across) > 2][:_MAX_FRAMES]
    for frame in sorted(frames, key=lambda frame: (round(frame.top / 20), frame.left)):
        level = [line for line in rest if frame.top < line.middle < frame.bottom]
        if len(level) < 2 or _lists_items(level, before) or _shares_rows(frame, level):
            continue
        if _has_labels_outside(frame, level, frames):
            frame = replace(frame, left=min(line.left for line in level))
        inside, beside = _parted(level, frame.holds, sheet)
        grid = read_grid(frame, inside)
        if grid and not _goes_on_outside(grid, frame, rest) and not _is_group_of_items(grid, before):
            taken = {*level}
            held = {*grid.lines}
            left_over = [line for line in inside if line not in held]
            rest = [line for line in rest if line not in taken] + beside + left_over
            rest.sort(key=lambda line: line.middle)
            grids.append(grid)
    regions = []
    for grid in grids:
        count = bisect_left(rest, grid.body[-1].bottom, key=lambda line: line.middle)
        regions += [Region(rest[:count]), Region(grid.lines, grid)]
        rest = rest[count:]
    return [*regions, Region(rest)]


def _parted(
    lines: list[Line], chosen: Callable[[Token], bool], sheet: Sheet
) -> tuple[list[Line], list[Line]]:
    tokens = [token for line in lines for token in line.tokens]
    own, others = [t for t in tokens if chosen(t)], [t for t in tokens if not chosen(t)]
    return (make_lines(own, sheet.down), make_lines(others, sheet.down)) if others else (lines, [])


def _lists_items(lines: list[Line], before: Part | None) -> bool:
    """Priced items have sub-lines, carry-overs and totals that keep to no grid, even where one is drawn."""
    priced = [line for line in lines if any(is_amount(figure.text) for figure in figures_in(line))]
    if before and not before.edges and any(map(before.pattern.fits_closely, priced[:3])):
        return True
    return bool(priced) and any(
        line.top < priced[-1].top and is_named(line.phrases) and could_head(line) for line in lines[:12]
    )


def _is_group_of_items(grid: Grid, before: Part | None) -> bool:
    """Each group may have a frame of its own, below one header."""
    return not grid.head and not (before and before.edges) and any(map(is_amount, grid.body[0].texts))


def _shares_rows(frame: Frame, lines: list[Line]) -> bool:
    """A wide table may be drawn as two, which name the same row on each line."""
    shared = 0
    for line in lines:
        inside = [phrase for phrase in line.phrases if frame.holds(phrase.tokens[0])]
        others = [phrase.text for phrase in line.phrases if phrase not in inside]
        shared += bool(inside) and inside[0].text in others
    return shared > 2 and shared >= len(lines) - 2


def _has_labels_outside(frame: Frame, lines: list[Line], frames: list[Frame]) -> bool:
    """Whether the rows' names stand left of the frame, each on the line of its figures."""
    outside = [line for line in lines if line.phrases and line.phrases[0].right < frame.left + 1]
    named = [
        line
        for line in outside
        if len(line.phrases) > 1
        and frame.holds(line.phrases[1].tokens[0])
        and len(line.phrases[0].tokens) < 7
    ]
    return 4 * len(named) >= 3 * max(len(outside), len(frame.across) - 2, 2) and not any(
        other.holds(named[0].tokens[0]) for other in frames if other.right < frame.left + 1
    )


def _goes_on_outside(grid: Grid, frame: Frame, lines: list[Line]) -> bool:
    """Whether the frame holds only some of a table's rows, or lacks its header."""
    inner = grid.edges[1:-1]
    for line in lines:
        if 0 < max(line.middle - frame.bottom, frame.top - line.middle) < 2 * line.size:
            own = [p for p in line.phrases if frame.left - 2 < p.left and p.right < frame.right + 2]
            spans = [(bisect_left(inner, p.left + 1), bisect_left(inner, p.right - 1)) for p in own]
            least = 2 if any(is_amount(phrase.text) for phrase in own) else max(2, 0.6 * (len(inner) + 1))
            if all(a == b for a, b in spans) and len(set(spans)) >= least:
                return True
    return False


def side_by_side(part: Part, sheet: Sheet) -> list[Region] | None:
    """The lines from the part's first on, if it proves to be two tables: left, right, and those below."""
    at = _seam(part) if sheet.printed and not part.whole.tiered else None
    if at is None:
        return None
    left, right = part.columns[at - 1], part.columns[at]
    x = (
        max([left.right, *(p.right for p in left.label)]) + min([right.left, *(p.left for p in right.label)])
    ) / 2
    lines, start, end = sheet.lines, part.start, part.end
    while end < len(lines) and lines[end].top - lines[end - 1].bottom < 1.5 * lines[end].size:
        if any(phrase.left < x < phrase.right for phrase in lines[end].phrases):
            break
        end += 1
    one, other = _parted(lines[start:end], lambda token: token.left < x, sheet)
    return [Region(one), Region(other), Region(lines[end:])] if one and other else None


def _seam(part: Part) -> int | None:
    """The column with which a second table begins."""
    columns, titles = part.columns, part.whole.titles
    if len(columns) < 4 or len(titles) != len(columns) or not part.rows:
        return None
    for at in range(2, len(columns) - 1):
        if all(titles) and titles[at:] == titles[:-at] and not len(titles) % at:
            return at
        before, column = columns[at - 1], columns[at]
        opens = before.holds_figures and column.members and not column.holds_figures
        if not opens or columns[0].holds_figures or not columns[-1].holds_figures:
            continue
        if titles[-1] and titles[at - 1] == titles[-1] and titles[at] and at * 2 == len(titles):
            return at
        wide = column.left - before.right > 2.5 * column.members[0][1].size
        if wide and _end_apart(part, at):
            return at
    return None


def _end_apart(part: Part, at: int) -> bool:
    """Whether each side has named rows without a break, and one side has several more than the other."""
    rows = [row.texts for row in part.data_rows]
    sides = [(any(cells[:at]), any(cells[at:])) for cells in rows]
    if sum(a != b for a, b in pairwise(sides)) != 1 or not all(sides[0]) or sides[-2] != sides[-1]:
        return False
    for cells_of_side in ([cells[:at] for cells in rows], [cells[at:] for cells in rows]):
        own = [cells for cells in cells_of_side if any(cells)]
        if len({cells[0] for cells in own if cells[0] and any(cells[1:])}) < max(2, len(own)):
            return False
    return True
