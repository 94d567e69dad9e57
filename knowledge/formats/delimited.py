"""CSV and its relatives. The separator is the one that gives most rows the same number of fields."""

import csv
import re
from collections import Counter

from knowledge.formats.builder import Builder
from knowledge.formats.grid import MAX_CELLS, check_cells, write_grid
from knowledge.formats.model import ParsedDocument
from knowledge.formats.pieces import pieces_of
from knowledge.formats.source import MAX_TEXT_BYTES, Source

# Commas also stand in numbers and names, so they must fit better than the others to win.
_WEIGHTS = {"\t": 1.0, ";": 1.0, "|": 0.9, ",": 0.7}
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*\r?\n', re.IGNORECASE)
_AS_TEXT = re.compile(r'="([^"]*)"')  # How exports keep Excel from dropping leading zeros.
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_SAMPLE = 16_000


def recognises(source: Source) -> bool:
    text = source.opening
    if text is None or source.suffix in (".md", ".markdown", ".pdf") or text.lstrip().startswith("{\\rtf"):
        return False
    if source.suffix in (".csv", ".tsv") or _DECLARED.match(text):
        return True
    separator = _separator(text)
    rows = _sample(text, separator)
    width, count = _usual_width(rows)
    # Aligned text is the plain reader's; in prose and in code, a space follows the mark or it ends the line.
    if separator == "|" or (separator == "\t" and source.suffix == ".txt") or text.lstrip()[:1] in "<{[":
        return False
    fields = [cells[1] for cells in rows if len(cells) == width > 1]
    tight = sum(not field.startswith(" ") for field in fields) if 2 * fields.count("") < count else 0
    alike = count >= 3 and count >= 0.8 * len(rows) and tight >= 0.8 * count
    return alike and (separator != "," or width > 2 or not all(field[:1].isdigit() for field in fields))


def read(source: Source) -> ParsedDocument:
    text = source.text().replace("\0", "").lstrip("\ufeff").rstrip("\x1a")
    separator, start = separator_of(text)
    text = text[start:]
    check_cells(_fields(text, separator))
    csv.field_size_limit(MAX_TEXT_BYTES)
    try:
        rows, sure = _rows(text, separator, strict=True), True
    except csv.Error:  # A quote that is never closed must not swallow the rows after it.
        lines = text.splitlines()
        rows = [(_rows(line, separator) or [[]])[0] for line in lines]
        sure = not any(line.count('"') % 2 for line in lines)
    del text
    width, _ = _usual_width(rows)
    # A row with a field too many has an unquoted separator, and its values stand in the wrong columns.
    first = next((at for at, cells in enumerate(rows) if len(cells) == width), 0)
    widest = max(map(len, rows[: first + 1]), default=0)
    sure = sure and not any(any(cells[widest:]) for cells in rows[first:])
    builder = Builder("text/csv")
    write_grid(([_unwrapped(cell) for cell in cells] for cells in rows), builder, sure=sure)
    rows.clear()
    return builder.finish()


def _fields(text: str, separator: str) -> int:
    """Without the separators inside quotes, and counted no further than the limit."""
    count, inside = 0, False
    for piece in pieces_of(text):
        parts = piece.split('"')
        count += sum(part.count(separator) for part in parts[inside::2])
        inside ^= len(parts) % 2 == 0
        if count > MAX_CELLS:
            break
    return count


def separator_of(text: str) -> tuple[str, int]:
    """The separator, and where the rows start: Excel lets a first line name it."""
    declared = _DECLARED.match(text)
    separator = declared[1] if declared and declared[1] in _WEIGHTS else _separator(text)
    return separator, declared.end() if declared else 0


def _unwrapped(cell: str) -> str:
    return found[1] if cell.startswith("=") and (found := _AS_TEXT.fullmatch(cell)) else cell


def _rows(text: str, separator: str, *, strict: bool = False, skip: bool = True) -> list[list[str]]:
    lines = (line[0] for line in _LINE.finditer(text))
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=skip, strict=strict))


def _sample(text: str, separator: str) -> list[list[str]]:
    return [cells for cells in _rows(text[:_SAMPLE], separator, skip=False) if any(cells)]


def _usual_width(rows: list[list[str]]) -> tuple[int, int]:
    """The commonest number of fields above one, and how many rows have it."""
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    return max(widths.items(), key=lambda pair: (pair[1], pair[0]), default=(1, 0))


def _separator(text: str) -> str:
    def fit(separator: str) -> float:
        rows = _sample(text, separator)
        width, count = _usual_width(rows)
        split = [cells for cells in rows if len(cells) > 1]
        if separator == "," and all(re.fullmatch(r"[-\d. ]+,\d+\D{0,4}", ",".join(c)) for c in split):
            return 0 if split and len(rows[0]) == 1 else count / max(1, len(rows))  # decimal commas
        # A share, since the wrong separator makes a row of each line of a quoted cell.
        return (count + len(split)) / 2 / max(1, len(rows)) * _WEIGHTS[separator] * (1 + min(width, 10) / 50)

    return max(_WEIGHTS, key=fit)
