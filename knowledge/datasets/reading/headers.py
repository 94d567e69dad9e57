"""Finds the header among a sheet's first rows, and names the columns."""

from dataclasses import dataclass, field

from knowledge.datasets.reading.outcome import Note, note, quoted
from knowledge.formats.grid import is_labels, is_units, joined_labels, table_start
from knowledge.formats.layout.figures import is_figure

Cells = list[str]


@dataclass
class Header:
    # Its number, counted from 1, or 0 if there is none.
    row: int
    # How many of the sheet's rows stand before the first record.
    skipped: int
    labels: Cells
    # The rows that it was made of, which a printed list repeats on each page.
    tiers: list[Cells] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)


def find_header(head: list[Cells], chosen: int | None) -> Header:
    width = max(map(len, head), default=0)
    rows = [cells + [""] * (width - len(cells)) for cells in head]
    if chosen == 0:
        return Header(0, 0, [])
    if chosen and chosen <= len(rows) and any(rows[chosen - 1]):
        header = Header(chosen, chosen, rows[chosen - 1], [rows[chosen - 1]])
    else:
        header = _found(rows)
        if chosen:
            header.notes.append(note("header_gone"))
    if above := list(filter(any, rows[: header.row - 1 if header.row else header.skipped])):
        # A title often holds what the columns lack, such as the year or "in thousands of EUR".
        header.notes.append(note("above_header", count=len(above), example=quoted(above)))
    header.labels = [" ".join(label.split()) for label in header.labels]
    while header.labels and not header.labels[-1]:
        header.labels.pop()
    return header


def _found(rows: list[Cells]) -> Header:
    numbers = [at for at, cells in enumerate(rows) if any(cells)]
    filled = [rows[at] for at in numbers]
    start, labelled = table_start(filled) if len(filled) > 1 else (0, True)
    if not labelled:
        start = min(start, len(filled) - 1)
        first, below = filled[start], filled[start + 1 : start + 20]
        labelled = _counts_up(first) or has_words_above_figures(first, below)
    if not labelled:
        return Header(0, numbers[start], [], notes=[note("no_header")])
    if start and numbers[start - 1] == numbers[start] - 1 and _are_tiers(filled[start - 1 : start + 2]):
        start -= 1
    tiers = filled[start : start + 1 + _are_tiers(filled[start : start + 3])]
    labels = joined_labels(*tiers) if len(tiers) == 2 else tiers[0]
    notes, below = [], filled[start + len(tiers) : start + len(tiers) + 2]
    if len(below) == 2 and is_units(*below):
        tiers.append(below[0])
        notes.append(note("units_row", example=", ".join(filter(None, below[0]))))
    return Header(numbers[start] + 1, numbers[start + len(tiers) - 1] + 1, labels, tiers, notes)


def has_words_above_figures(cells: Cells, below: list[Cells]) -> bool:
    if not below:
        return not any(map(is_figure, filter(None, cells)))
    columns = [[row[at] for row in below if row[at]] for at in range(len(cells))]
    return any(
        cell and not is_figure(cell) and column and all(map(is_figure, column))
        for cell, column in zip(cells, columns, strict=True)
    )


def _counts_up(cells: Cells) -> bool:
    """Such as the months 1 to 12 after a label."""
    numbers = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 5]
    rising = len(numbers) > 2 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))
    return rising and not cells[0].isdecimal()


def _are_tiers(rows: list[Cells]) -> bool:
    """Whether the first row holds labels that were merged over several of the second row's."""
    if len(rows) < 3:
        return False
    upper, lower, below = rows
    if not is_labels(lower, below) or is_labels(below, below) or is_units(lower, below):
        return False
    names = list(filter(None, lower))
    spanning = any(
        upper[at] and not upper[at + 1] and lower[at] and lower[at + 1] for at in range(len(upper) - 1)
    )
    # A title or a line such as "Status: final" also stands above gaps, but the header does not need it.
    needed = len(set(names)) < len(names) or any(
        label and cell in ("", label) and under
        for label, cell, under in zip(upper, lower, below, strict=True)
    )
    several = sum(map(bool, upper)) > 1 and not any(label.endswith(":") for label in upper)
    return spanning and needed and several
