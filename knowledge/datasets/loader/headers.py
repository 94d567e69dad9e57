"""Finds the header among a sheet's first rows, and names the columns."""

from dataclasses import dataclass, field

from knowledge.datasets.loader.outcome import SHOWN_CHARACTERS, Note, SheetLayout, note, quoted
from parsing.formats.headers import (
    Cells,
    figure_columns,
    header_among,
    is_labels,
    is_units,
    joined_labels,
    padded,
)
from parsing.layout.figures import is_figure


@dataclass
class SheetHeader:
    # Its number, counted from 1, or 0 if there is none.
    row: int
    # The number of rows before the first record.
    skipped: int
    labels: Cells
    # The header's rows, which a printed list repeats on each page.
    tiers: list[Cells] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    titles: list[Cells] = field(default_factory=list)


def find_header(head: list[Cells], layout: SheetLayout, start: int) -> SheetHeader:
    """`start` is the number of the sheet's rows before `head`. The layout's row counts those too."""
    if layout.header_row == 0:
        return SheetHeader(0, 0, [])
    rows = padded(head)
    chosen = _chosen(rows, layout.header_row - start, layout.labels) if layout.header_row else 0
    header = SheetHeader(chosen, chosen, rows[chosen - 1], [rows[chosen - 1]]) if chosen else _found(rows)
    if layout.header_row and not chosen:
        header.notes.append(note("header_gone"))
    header.titles = list(filter(any, rows[: header.row - 1 if header.row else header.skipped]))
    if header.titles:
        # A title often holds what the columns lack, such as the year or "in thousands of EUR".
        header.notes.append(note("above_header", count=len(header.titles), example=quoted(header.titles)))
    header.labels = [" ".join(label.split()) for label in header.labels]
    while header.labels and not header.labels[-1]:
        header.labels.pop()
    return header


def label_overlap(cells: Cells, labels: Cells | None) -> float:
    """The fraction of an earlier header's labels that this row contains, if it is over half."""
    wanted = {label.casefold() for label in labels or () if label}
    share = len(wanted & {cell[:SHOWN_CHARACTERS].casefold() for cell in cells}) / max(1, len(wanted))
    return share if share > 0.5 else 0


def _chosen(rows: list[Cells], number: int, labels: Cells | None) -> int:
    """Finds the header row that an editor chose in this version of the file, or returns 0."""
    present = 0 < number <= len(rows) and any(rows[number - 1])
    if labels is None:
        return number if present else 0
    share, _nearness, found = max(
        (label_overlap(cells, labels), -abs(at - number), at) for at, cells in enumerate(rows, 1)
    )
    if share:
        return found
    # The columns were renamed. The row stays the header unless it, or one above it, could be a record.
    figures = figure_columns(rows[number : number + 20]) if present else set()
    is_record = any(figures & figure_columns([cells]) for cells in rows[max(0, number - 2) : number])
    return number if figures and not is_record and all(rows[number - 1][at] for at in figures) else 0


def _found(rows: list[Cells]) -> SheetHeader:
    numbers = [at for at, cells in enumerate(rows) if any(cells)]
    filled = [rows[at] for at in numbers]
    row, labelled = header_among(rows) if len(filled) > 1 else (numbers[0], True)
    start = numbers.index(min(row, numbers[-1]))
    if not labelled:
        first, below = filled[start], filled[start + 1 : start + 20]
        labelled = _counts_up(first) or _has_words_above_figures(first, below)
    if not labelled:
        return SheetHeader(0, numbers[start], [], notes=[note("no_header")])
    if start and numbers[start - 1] == numbers[start] - 1 and _is_two_level(filled[start - 1 : start + 2]):
        start -= 1
    tiers = filled[start : start + 1 + _is_two_level(filled[start : start + 3])]
    labels = joined_labels(*tiers) if len(tiers) == 2 else tiers[0]
    notes, below = [], filled[start + len(tiers) : start + len(tiers) + 2]
    if len(below) == 2 and is_units(*below):
        tiers.append(below[0])
        notes.append(note("units_row", example=", ".join(filter(None, below[0]))))
    return SheetHeader(numbers[start] + 1, numbers[start + len(tiers) - 1] + 1, labels, tiers, notes)


def _has_words_above_figures(cells: Cells, below: list[Cells]) -> bool:
    if not below:
        return not any(map(is_figure, filter(None, cells)))
    return any(cells[at] and not is_figure(cells[at]) for at in figure_columns(below))


def _counts_up(cells: Cells) -> bool:
    """Whether the cells are consecutive numbers, such as the months 1 to 12 after a label."""
    numbers = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 5]
    rising = len(numbers) > 2 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))
    return rising and not cells[0].isdecimal()


def _is_two_level(rows: list[Cells]) -> bool:
    """Whether this is a two-level header: labels of the first row span several of the second row's."""
    if len(rows) < 3:
        return False
    upper, lower, below = rows
    if not is_labels(lower, below) or is_labels(below, below) or is_units(lower, below):
        return False
    names = list(filter(None, lower))
    spanning = any(
        upper[at] and not upper[at + 1] and lower[at] and lower[at + 1] for at in range(len(upper) - 1)
    )
    # A title or a line such as "Status: final" also sits above gaps, but is not part of the header.
    needed = len(set(names)) < len(names) or any(
        label and cell in ("", label) and under
        for label, cell, under in zip(upper, lower, below, strict=True)
    )
    several = sum(map(bool, upper)) > 1 and not any(label.endswith(":") for label in upper)
    return spanning and needed and several


def tables_beside(labels: Cells, used: list[bool]) -> list[Note]:
    """Finds side-by-side tables. Each has several columns, and starts after an empty column or where the
    first two labels repeat."""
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
