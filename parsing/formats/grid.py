"""Writes rows of cells, as sheets and word processors give them, as a document's titles, tables and notes."""

from collections.abc import Iterable, Sequence
from itertools import compress

from parsing.builder import Builder, RowKind
from parsing.errors import Unreadable
from parsing.formats.headers import Cells, filled, header_among, is_labels, is_units, joined_labels, sections
from parsing.formats.serial_dates import write_out_dates
from parsing.layout.figures import is_figure
from parsing.layout.kinds import row_kinds
from parsing.values import totals

# Counted as rows times columns, since the document model holds empty cells too.
MAX_CELLS = 2_000_000
_SUBTOTAL_WORDS = (" total", " subtotal", " ergebnis", " summe", " gesamt")


def check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise Unreadable("too_many_cells", str(MAX_CELLS))


def write_grid(rows: Iterable[Sequence[str]], builder: Builder, *, sure: bool = True) -> None:
    for section in map(_squared, sections(_squared(rows))):
        start, has_header = header_among(section)
        _write_lines(section[:start], builder)
        end = _end(section, start)
        body = _squared(cells for cells in section[start:end] if any(cells))
        if body:
            _write_table(body, has_header, builder, sure)
        _write_lines(section[end:], builder)


def _squared(rows: Iterable[Sequence[str]]) -> list[Cells]:
    """Rows of one length, without the columns that are empty throughout."""
    stripped = [list(map(str.strip, cells)) for cells in rows]
    width, found = max(map(len, stripped), default=0), set[int]()
    for cells in stripped:
        found.update(compress(range(width), cells))
        if len(found) == width:
            break
    check_cells(len(stripped) * len(used := sorted(found)))
    return [
        cells if len(cells) == len(used) == width else [cells[at] if at < len(cells) else "" for at in used]
        for cells in stripped
    ]


def _end(rows: list[Cells], start: int) -> int:
    """Lone remarks below an empty row are notes, not records."""
    end = len(rows)
    for at in range(len(rows) - 1, start, -1):
        if len(rows[at]) < 2 or filled(rows[at]) > 1 or any(map(is_figure, filter(None, rows[at]))):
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
    write_out_dates(header, body)
    kinds = row_kinds(header, body)
    for at in _named_subtotals(body):
        kinds[at] = "total"
    for kind, cells in zip(kinds, body, strict=True):
        rows.append(("total" if kind in ("data", "section") and _is_unworked_total(cells) else kind, cells))
    builder.table(rows, sure=sure)


def _named_subtotals(body: list[Cells]) -> set[int]:
    """Rows such as "Acme Total" under those of "Acme", as spreadsheets and pivot tables insert them."""
    found = set()
    for at, cells in enumerate(body):
        if at and ("" in cells or len(cells) == 2):
            column, label = next(pair for pair in enumerate(cells) if pair[1])
            if label.lower().endswith(_SUBTOTAL_WORDS):
                above = next((body[row][column] for row in range(at - 1, -1, -1) if body[row][column]), "")
                if above == label.rpartition(" ")[0] and all(
                    map(is_figure, filter(None, cells[column + 1 :]))
                ):
                    found.add(at)
    return found


def _is_second_tier(header: Cells, cells: Cells, below: Cells) -> bool:
    """A cell that is merged over both rows shows its text in both."""
    shared = any(label and label == cell for label, cell in zip(header, cells, strict=True))
    return shared and header != cells and is_labels(cells, below) and not is_labels(below, below)


def _is_unworked_total(cells: Cells) -> bool:
    """A total whose formula was saved without its result."""
    formulas = [cell for cell in cells if cell[:1] == "="]
    return bool(formulas) and totals.is_total(" ".join(cell for cell in cells if cell not in formulas))
