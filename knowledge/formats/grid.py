"""Finds the titles, headers and tables in rows of cells, as sheets and word processors give them."""

import re
from collections.abc import Iterable, Iterator, Sequence

from knowledge.formats.builder import Builder, RowKind
from knowledge.formats.errors import Unreadable
from knowledge.formats.layout import vocabulary
from knowledge.formats.layout.figures import is_figure
from knowledge.formats.layout.kinds import row_kinds

Cells = list[str]

# Counted as rows times columns, since the document model holds empty cells too.
MAX_CELLS = 2_000_000
_HEADER_WITHIN = 60
_UNIT = re.compile(r"[(\[]?(?:in )?[^\d\s]{1,6}[)\]]?")
_PERIOD = re.compile(r"(?:19|20)\d\d(?:-\d\d-\d\d)?")


def check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise Unreadable("too_many_cells", str(MAX_CELLS))


def write_grid(rows: Iterable[Sequence[str]], builder: Builder, *, sure: bool = True) -> None:
    for section in _sections(_squared(rows)):
        section = _squared(section)
        start, has_header = table_start(section)
        _write_lines(section[:start], builder)
        end = _end(section, start)
        body = _squared(cells for cells in section[start:end] if any(cells))
        if body:
            _write_table(body, has_header, builder, sure)
        _write_lines(section[end:], builder)


def _squared(rows: Iterable[Sequence[str]]) -> list[Cells]:
    """Rows of one length, without the columns that are empty throughout."""
    stripped = [[cell.strip() for cell in cells] for cells in rows]
    used = sorted({at for cells in stripped for at, cell in enumerate(cells) if cell})
    check_cells(len(stripped) * len(used))
    return [[cells[at] if at < len(cells) else "" for at in used] for cells in stripped]


def _filled(cells: Cells) -> int:
    return len(cells) - cells.count("")


def _sections(rows: list[Cells]) -> Iterator[list[Cells]]:
    """An empty row ends a table only if another header follows it."""
    start = 0
    for at in range(1, len(rows) - 1):
        if any(rows[at]) and not any(rows[at - 1]) and _opens_table(rows[at : at + 5]):
            yield rows[start:at]
            start = at
    yield rows[start:]


def _opens_table(rows: list[Cells]) -> bool:
    at = next((at for at, cells in enumerate(rows) if _filled(cells) != 1), len(rows))
    if at + 1 >= len(rows) or not any(rows[at]):
        return False
    header, below = rows[at], rows[at + 1]
    labels = [cell for cell in header if cell]
    return (
        is_labels(header, below)
        and 2 * sum(map(vocabulary.names_column, labels)) >= len(labels) - 1
        and any(label and cell and is_figure(cell) for label, cell in zip(header, below, strict=True))
    )


def is_labels(cells: Cells, below: Cells) -> bool:
    """Years and dates can be labels, unless the column holds more of them."""
    first = next(filter(None, cells), "")
    if not first or (first.endswith(":") and not all(cell.endswith(":") for cell in cells if cell)):
        return False
    if _filled(cells) == 2 and vocabulary.is_total(first) and not is_figure(first):
        return vocabulary.names_column(first) and not any(map(is_figure, filter(None, cells)))
    return all(
        not (cell and is_figure(cell))
        or bool(_PERIOD.fullmatch(cell) and under and not _PERIOD.fullmatch(under))
        for cell, under in zip(cells, below, strict=True)
    )


def table_start(rows: list[Cells]) -> tuple[int, bool]:
    """The table's first row, and whether that is a header."""
    counts = [_filled(cells) for cells in rows[:_HEADER_WITHIN]]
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


def _end(rows: list[Cells], start: int) -> int:
    """Lone remarks below an empty row are notes, not records."""
    end = len(rows)
    for at in range(len(rows) - 1, start, -1):
        if len(rows[at]) < 2 or _filled(rows[at]) > 1 or any(map(is_figure, filter(None, rows[at]))):
            break
        if not any(rows[at]):
            end = at
    return end


def _write_lines(rows: list[Cells], builder: Builder) -> None:
    builder.paragraph("\n".join("\t".join(filter(None, cells)) for cells in rows if any(cells)))


def _write_table(body: list[Cells], has_header: bool, builder: Builder, sure: bool) -> None:
    header = body.pop(0) if has_header else [""] * len(body[0])
    if has_header and len(body) > 1 and _is_second_tier(header, body[0], body[1]):
        header = joined_labels(header, body.pop(0))
    rows: list[tuple[RowKind, Cells]] = [("header", header)] if has_header else []
    if has_header and len(body) > 1 and is_units(body[0], body[1]):
        rows.append(("header", body.pop(0)))
    for kind, cells in zip(row_kinds(header, body), body, strict=True):
        rows.append(("total" if kind in ("data", "section") and _is_unworked_total(cells) else kind, cells))
    builder.table(rows, sure=sure)


def _is_second_tier(header: Cells, cells: Cells, below: Cells) -> bool:
    """A cell that is merged over both rows shows its text in both."""
    shared = any(label and label == cell for label, cell in zip(header, cells, strict=True))
    return shared and header != cells and is_labels(cells, below) and not is_labels(below, below)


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


def _is_unworked_total(cells: Cells) -> bool:
    """A total whose formula was saved without its result."""
    formulas = [cell for cell in cells if cell.startswith("=")]
    return bool(formulas) and vocabulary.is_total(" ".join(cell for cell in cells if cell not in formulas))
