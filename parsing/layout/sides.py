"""Parts what stands side by side without frames: two tables, or a table and running text."""

from itertools import pairwise

from parsing.layout.columns import Column
from parsing.layout.extent import figures_in
from parsing.layout.figures import is_amount, is_value
from parsing.layout.geometry import Line, Phrase, Sheet
from parsing.layout.parts import TablePart
from parsing.layout.regions import Region, parted
from parsing.values import totals


def beside_prose(lines: list[Line], sheet: Sheet) -> list[Region] | None:
    """The lines above, left, right and below, where rows share their lines with a column of prose."""
    wide = [(at, line) for at, line in enumerate(lines) if len(line.phrases) > 2]
    for side in (0, -1):
        shared = [at for at, line in wide if _is_row_beside_prose(line, side)]
        if len(shared) < 3:
            continue
        edges = [lines[at].phrases[side] for at in shared[:3]]
        x = min(phrase.left for phrase in edges) - 2 if side else max(phrase.right for phrase in edges) + 2
        x = x if side else max(x, min(lines[at].phrases[1].left for at in shared[:3]) - 2 * edges[0].size)
        start, end = _stretch(lines, shared[0], shared[0] + 1, x)
        rows = [lines[at] for at in shared if at < end]
        running = sum(line.phrases[side].text[0].islower() for line in rows)
        # A table's own descriptions begin with their rows, or leave lines without figures.
        if (
            len(rows) < 3
            or 2 * running < len(rows)
            or 3 * len(rows) < 2 * (shared[len(rows) - 1] - shared[0] + 1)
        ):
            continue
        left, right = _cut(lines[start:end], x, sheet)
        if left and right:
            return [Region(own) for own in (lines[:start], left, right, lines[end:])]
    return None


def _is_row_beside_prose(line: Line, side: int) -> bool:
    if not _is_running(line.phrases[side]) or not figures_in(line):
        return False
    return bool(side) or not is_value(line.phrases[1].text)


def _is_running(phrase: Phrase) -> bool:
    return len(phrase.tokens) > 6 and 2 * sum(token.text.islower() for token in phrase.tokens) > len(
        phrase.tokens
    )


def _cut(lines: list[Line], x: float, sheet: Sheet) -> tuple[list[Line], list[Line]]:
    return parted(lines, lambda token: token.left < x, sheet)


def _stretch(lines: list[Line], start: int, end: int, x: float) -> tuple[int, int]:
    """As far up and down as no text crosses `x`, and the lines follow each other closely."""

    def goes_on(at: int, upper: int) -> bool:
        near = lines[upper + 1].top - lines[upper].bottom < 1.5 * lines[at].size
        return near and not any(phrase.left < x < phrase.right for phrase in lines[at].phrases)

    while start and goes_on(start - 1, start - 1):
        start -= 1
    while end < len(lines) and goes_on(end, end - 1):
        end += 1
    return start, end


def side_by_side(part: TablePart, sheet: Sheet, floor: int) -> list[Region] | None:
    """The lines from the part's first on, if it proves to be two tables: left, right, and those below.

    The part then begins at the line of their two titles, if there is one from `floor` on.
    """
    at = _seam(part, sheet) if sheet.printed and not part.whole.tiered else None
    if at is None:
        return None
    left, right = part.columns[at - 1], part.columns[at]
    x = (
        max([left.right, *(p.right for p in left.label)]) + min([right.left, *(p.left for p in right.label)])
    ) / 2
    lines = sheet.lines
    top, end = _stretch(lines, part.start, part.end, x)
    # A label on one side and its amount on the other are below both tables.
    pairs = (at for at in range(part.start + 1, end) if _is_pair_across(lines[at], x))
    end = next((at for at in pairs if at >= part.end or totals.is_total(lines[at].phrases[0].text)), end)
    above = lines[part.start - 1]
    titled = max(top, floor) < part.start and len(above.phrases) == 2 and above.left < x < above.right
    start = part.start - (titled and not figures_in(above))
    one, other = _cut(lines[start:end], x, sheet)
    if not (one and other):
        return None
    part.start = start
    return [Region(one), Region(other), Region(lines[end:])]


def _is_pair_across(line: Line, x: float) -> bool:
    return len(line.phrases) == 2 and line.left < x < line.right and is_amount(line.phrases[1].text)


def _seam(part: TablePart, sheet: Sheet) -> int | None:
    """The column with which a second table begins."""
    columns, titles = part.columns, part.whole.titles
    if len(columns) < 4 or len(titles) != len(columns) or not part.rows:
        return None
    # Each table's title may have been taken for the first line of its first label.
    lowest = [column.label[-1].text if column.label else "" for column in columns]
    for at in range(2, len(columns) - 1):
        repeats = titles[at:] == titles[:-at] or (
            lowest[0] == lowest[at] and titles[at + 1 :] == titles[1:at]
        )
        if all(titles) and repeats and not len(titles) % at:
            return at
        if not any(titles) and at > 2 and _hold_the_same(columns[:at], columns[at:]):
            return at
        before, column = columns[at - 1], columns[at]
        opens = before.holds_figures and column.members and not column.holds_figures
        if not opens or columns[0].holds_figures or not columns[-1].holds_figures:
            continue
        is_whole = at * 2 == len(titles) or before.holds_amounts
        if titles[-1] and titles[at - 1] == titles[-1] and titles[at] and is_whole:
            return at
        wide = column.left - before.right > 2.5 * column.members[0][1].size
        same_rows = sum(row.texts[0] == row.texts[at] for row in part.data_rows) > len(part.data_rows) / 2
        if wide and not same_rows and (_end_apart(part, at) or _are_set_apart(part, sheet, at)):
            return at
    return None


def _hold_the_same(left: list[Column], right: list[Column]) -> bool:
    """Whether both sides have words and end in an amount, with figures in the same places."""
    one, other = ([column.holds_figures for column in side] for side in (left, right))
    return one == other and not all(one) and left[-1].holds_amounts and right[-1].holds_amounts


def _end_apart(part: TablePart, at: int) -> bool:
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


def _are_set_apart(part: TablePart, sheet: Sheet, at: int) -> bool:
    """Whether each side has a rule of its own below its header, or its own heights for its lines."""
    columns = part.columns
    x = (columns[at - 1].right + columns[at].left) / 2
    sides = [{line for column in side for line, _ in column.members} for side in (columns[:at], columns[at:])]
    if len(sides[0] & sides[1]) < min(map(len, sides)) / 2:
        labels = [phrase.tokens[0] for column in (columns[0], columns[at]) for phrase in column.label[-1:]]
        return min(map(len, sides)) > 2 and len(labels) == 2 and abs(labels[0].top - labels[1].top) > 2
    top, bottom = sheet.lines[part.start].middle, min(line.middle for line in sides[0])
    rules = [rule for rule in sheet.across if top < rule.top < bottom]
    return not any(rule.left < x < rule.right for rule in rules) and all(
        any(rule.left < side[0].right and rule.right > side[-1].left for rule in rules)
        for side in (columns[:at], columns[at:])
    )
