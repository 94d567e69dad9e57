"""Parts a sheet into regions that are searched one by one: its ruled grids, and the lines between them."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace

from parsing.layout.extent import figures_in
from parsing.layout.figures import is_amount
from parsing.layout.frames import Frame, find_frames
from parsing.layout.geometry import Line, Sheet, Token
from parsing.layout.grids import Grid, read_grid
from parsing.layout.headers import could_head, is_named
from parsing.layout.lines import make_lines
from parsing.layout.parts import TablePart

_MAX_FRAMES = 40


@dataclass(slots=True)
class Region:
    lines: list[Line]
    grid: Grid | None = None


def regions_of(sheet: Sheet, before: TablePart | None) -> list[Region]:
    """In reading order. Text beside a grid comes before it."""
    rest, grids = sheet.lines, []
    frames = find_frames(sheet)
    for frame in sorted(frames, key=lambda frame: (round(frame.top / 20), frame.left))[:_MAX_FRAMES]:
        level = [line for line in rest if frame.top < line.middle < frame.bottom]
        if len(level) < 2 or _lists_items(level, before) or _shares_rows(frame, level):
            continue
        if _has_labels_outside(frame, level, frames):
            frame = replace(frame, left=min(line.left for line in level))
        inside, beside = parted(level, frame.holds, sheet)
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
    regions.append(Region(rest))
    if 2 * sum(len(figures_in(line)) > 1 for line in sheet.side_bar) > len(sheet.side_bar):
        regions.append(Region(sheet.side_bar))  # The small print beside the text is a table.
        sheet.side_bar = []
    return regions


def parted(lines: list[Line], chosen: Callable[[Token], bool], sheet: Sheet) -> tuple[list[Line], list[Line]]:
    tokens = [token for line in lines for token in line.tokens]
    own, others = [t for t in tokens if chosen(t)], [t for t in tokens if not chosen(t)]
    return (make_lines(own, sheet.down), make_lines(others, sheet.down)) if others else (lines, [])


def _lists_items(lines: list[Line], before: TablePart | None) -> bool:
    """Priced items have sub-lines, carry-overs and totals that keep to no grid, even where one is drawn."""
    priced = [line for line in lines if any(is_amount(figure.text) for figure in figures_in(line))]
    if before and not before.edges and any(map(before.pattern.fits_closely, priced[:3])):
        return True
    return bool(priced) and any(
        line.top < priced[-1].top and is_named(line.phrases) and could_head(line) for line in lines[:12]
    )


def _is_group_of_items(grid: Grid, before: TablePart | None) -> bool:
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
