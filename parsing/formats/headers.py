"""Tells, in rows of cells, a header from titles and records, and where the next table begins."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from parsing.layout import vocabulary
from parsing.layout.figures import is_figure
from parsing.values import totals

Cells = list[str]

_HEADER_WITHIN = 60
_LOOKAHEAD, _TITLE_ROWS = 12, 6
_UNIT = re.compile(r"[(\[]?(?:in )?[^\d\s]{1,6}[)\]]?")
_PERIOD = re.compile(r"(?:19|20)\d\d(?:-\d\d-\d\d)?")
_NAME = re.compile(r"[A-ZÄÖÜ](?:[^\W\d]{2}|\d)")
_FIGURE_START = re.compile(r"\W{0,3}\d")
_IN_TITLE = re.compile(r": |\d\d[./-]\d\d?[./-]\d\d")


def padded(rows: Iterable[Sequence[str]]) -> list[Cells]:
    stripped = [[cell.strip() for cell in cells] for cells in rows]
    width = max(map(len, stripped), default=0)
    return [cells + [""] * (width - len(cells)) for cells in stripped]


def filled(cells: Cells) -> int:
    return len(cells) - cells.count("")


def figure_columns(rows: list[Cells]) -> set[int]:
    columns = (list(filter(None, column)) for column in zip(*rows, strict=True))
    return {at for at, column in enumerate(columns) if column and all(map(is_figure, column))}


def known_labels(cells: Iterable[str]) -> int:
    """How many of the cells are usual names of columns."""
    return sum(vocabulary.names_column(cell) for cell in cells if not re.search(r"\d", cell))


def _are_names(cells: Cells) -> bool:
    """Unlike the "open" or "n/a" that a record has in place of its figures."""
    return len(set(cells)) == len(cells) > 0 and all(map(_NAME.match, cells))


def next_header(above: list[Cells], ahead: list[Cells]) -> int | None:
    """Which of the rows after an empty one heads a table. Only titles may stand before it."""
    at = next((at for at, cells in enumerate(ahead) if filled(cells) > 1), len(ahead))
    opening = [cell for cells in ahead[: at + 1] for cell in cells if cell]
    if at == len(ahead) or any(is_figure(cell) and not _PERIOD.fullmatch(cell) for cell in opening):
        return None
    before = [cells for cells in above if filled(cells) > 1]
    before = before[1:][-3:]
    further = [cells for cells in ahead[at + 1 :] if any(cells)][:3]
    rows = padded([*before, ahead[at], *further])
    before, header, below = rows[: len(before)], rows[len(before)], rows[len(before) + 1 :]
    if not below or not is_labels(header, below[0]):
        return None
    labels = list(filter(None, header))
    known = sum(map(vocabulary.names_column, labels))
    figures, earlier = figure_columns(below[:1]), figure_columns(before)
    over = [header[column] for column in figures if header[column]]
    # A record with words in place of its figures is no header, so more than that must speak for one.
    reshaped = not before or earlier != figures or filled(header) > max(map(filled, before))
    if over and 2 * known >= len(labels) - 1 and (known_labels(over) or known > 1 or reshaped):
        return at
    if over:
        likely = known_labels(over) == len(over) or (
            _are_names(over) and (len(over) > 1 or reshaped or at > 0)
        )
    else:
        likely = known == len(labels) or (bool(earlier) and not figure_columns(below) and _are_names(labels))
    return at if likely and holds_table(above, len(labels)) else None


def heads_without_gap(above: list[Cells], ahead: list[Cells]) -> bool:
    """With no empty row before it, a header needs usual labels, or names above figures in other columns."""
    wide = (cells for cells in ahead if filled(cells) > 1)
    header, below = next(wide, []), next(wide, [])
    figures = {at for at, cell in enumerate(below) if _FIGURE_START.match(cell)}
    over = [header[at] for at in figures if at < len(header)]
    if not (figures and len(over) == len(figures) and all(over)) or any(map(_FIGURE_START.match, header)):
        return False
    if header in above:
        return filled(ahead[0]) == 1
    if known_labels(over) and 2 * known_labels(header) > filled(header):
        return True
    earlier = {at for cells in above[-10:] for at, cell in enumerate(cells) if _FIGURE_START.match(cell)}
    reshaped = not figures <= earlier or len(below) != len(above[-1])
    return reshaped and _are_names(list(filter(None, header)))


def holds_table(rows: list[Cells], next_width: int) -> bool:
    """Unlike lines such as "Account;123" that stand above a table."""
    rows = padded(rows)
    start, labelled = header_among(rows)
    if not labelled:
        return False
    header, body = rows[start], [cells for cells in rows[start + 1 :] if filled(cells) > 1]
    is_table = any(header[at] for at in figure_columns(body[:3])) or 2 * known_labels(header) > filled(header)
    is_form = any(cells[0].endswith(":") for cells in [header, *body[:1]])
    return is_table and not is_form and len(body) > (filled(header) < next_width)


def header_among(rows: list[Cells]) -> tuple[int, bool]:
    """The table's first row, and whether that is a header."""
    numbers = [at for at, cells in enumerate(rows) if any(cells)][: _HEADER_WITHIN + 1]
    place, labelled = _first_full_row([rows[at] for at in numbers])
    start = numbers[place] if place < len(numbers) else len(rows)
    lower = _below_titles(rows, start)
    return lower, labelled or lower > start


def sections(
    rows: Iterable[Cells],
    divides: Callable[[list[Cells], list[Cells]], bool] = lambda *rows: next_header(*rows) is not None,
    adjoins: Callable[[list[Cells], list[Cells]], bool] | None = None,
) -> Iterator[Iterator[Cells]]:
    """An empty row ends a table only if another header follows. Use up a section before taking the next.

    `divides` is shown the section's first rows, and those after the empty row. `adjoins` is asked the same
    about a row without figures that follows no empty one.
    """
    source, ahead = iter(rows), deque[Cells]()

    def section() -> Iterator[Cells]:
        above: list[Cells] = []
        gap = spaced = 0
        # A column in which the last record had a figure.
        probe: int | None = None
        while (cells := ahead.popleft() if ahead else next(source, None)) is not None:
            if not any(cells):
                gap += 1
                yield cells
                continue
            # Where an empty row follows every row, it means nothing.
            spaced = spaced + 1 if gap == 1 else 0
            figure = next((at for at, cell in enumerate(cells) if _FIGURE_START.match(cell)), None)
            probe = probe if figure is None else figure
            ends = divides if gap else adjoins if figure is None and probe is not None else None
            if ends and above and spaced < _LOOKAHEAD:
                ahead.extend(islice(source, _LOOKAHEAD - len(ahead)))
                if ends(above, [cells, *ahead]):
                    ahead.appendleft(cells)
                    return
            if len(above) < _HEADER_WITHIN:
                above.append(cells)
            gap = 0
            yield cells
            if figure is not None and not ahead and len(above) == _HEADER_WITHIN:
                # Nearly all rows of a long table pass here.
                for cells in source:
                    if len(cells) <= figure or not "0" <= cells[figure] < ":":
                        ahead.append(cells)
                        break
                    spaced = 0
                    yield cells

    yield section()
    while ahead:
        yield section()


def _below_titles(rows: list[Cells], start: int) -> int:
    """A title can be as wide as its table. Returns the row that is the better header, or else `start`."""
    numbers = [at for at in range(start, min(len(rows), start + _HEADER_WITHIN)) if any(rows[at])]
    best = start
    for place, at in enumerate(numbers[1:_TITLE_ROWS], 1):
        title, cells, below = rows[best], rows[at], [rows[n] for n in numbers[place + 1 : place + 6]]
        labels = list(filter(None, cells))
        if len(labels) < 2:
            continue
        if not below or not is_labels(cells, below[0]):
            if place > 1 or figure_columns([cells]) >= figure_columns(below):
                break  # The records have begun.
            continue
        over = [cells[column] for column in figure_columns(below)]
        tiers = any(label and label == cell for label, cell in zip(title, cells, strict=True))
        if tiers or not all(over) or len(set(labels)) < len(labels) or is_units(cells, below[0]):
            continue
        lead = known_labels(cells) - known_labels(title)
        marked = any(_IN_TITLE.search(cell) or vocabulary.PAGE_MARK.search(cell) for cell in title)
        apart = marked or not any(rows[at - 1])
        if over:
            proven = (lead > 0 and known_labels(over)) or (_are_names(over) and (len(over) > 1 or apart))
        else:
            proven = lead > 1 and 2 * known_labels(cells) > len(labels) and _are_names(labels)
        if proven and (lead >= 0 or marked):
            best = at
    return best


def is_labels(cells: Cells, below: Cells) -> bool:
    """Years and dates can be labels, unless the column holds more of them."""
    first = next(filter(None, cells), "")
    if not first or (first.endswith(":") and not all(cell.endswith(":") for cell in cells if cell)):
        return False
    if filled(cells) == 2 and totals.is_total(first) and not is_figure(first):
        return vocabulary.names_column(first) and not any(map(is_figure, filter(None, cells)))
    return all(
        not (cell and is_figure(cell))
        or bool(_PERIOD.fullmatch(cell) and under and not _PERIOD.fullmatch(under))
        for cell, under in zip(cells, below, strict=True)
    )


def _first_full_row(rows: list[Cells]) -> tuple[int, bool]:
    counts = [filled(cells) for cells in rows[:_HEADER_WITHIN]]
    widest = max(counts, default=0)
    if not widest or sum(map(bool, counts)) == 1 == len([cells for cells in rows if any(cells)]):
        return len(rows), False
    wide = [at for at, count in enumerate(counts) if 2 * count > widest]
    first_full = next((at for at in wide if counts[at] == widest and not _is_comment(rows[at])), wide[-1])
    labelled = [
        at for at in wide if at <= first_full and at + 1 < len(rows) and is_labels(rows[at], rows[at + 1])
    ]
    labelled = [at for at in labelled if not _is_comment(rows[at])] or labelled
    if not labelled:
        start = next((at for at, count in enumerate(counts) if count > 1), wide[0])
        before = [at for at in wide if at < first_full and _is_comment(rows[at])]
        return (before[-1] + 1 if before else start), False
    most = max(counts[at] for at in labelled)
    # A header may leave one column unnamed; the row below it is then fuller, and still a record.
    return next(at for at in labelled if counts[at] >= min(most, max(3, most - 1))), True


def _is_comment(cells: Cells) -> bool:
    return cells[0].startswith("#") and cells[0] != "#"


def is_units(cells: Cells, below: Cells) -> bool:
    """Such as "kg" and "EUR" under the header, over columns of figures."""
    pairs = [(cell, under) for cell, under in zip(cells, below, strict=True) if cell]
    return all(_UNIT.fullmatch(cell) and (cell == "-" or is_figure(under)) for cell, under in pairs)


def joined_labels(upper: Cells, lower: Cells) -> Cells:
    labels, above = [], ""
    for label, cell in zip(upper, lower, strict=True):
        above = label or (above if cell else "")
        labels.append(cell if cell == above else f"{above} {cell}".strip())
    return labels
