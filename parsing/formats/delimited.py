"""Splits delimited text into rows: the one way for documents, datasets and tables pasted into a text."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from parsing.errors import Unreadable
from parsing.formats.encoding import encoding_of
from parsing.formats.headers import Cells

LONGEST_ROW = 2**22
csv.field_size_limit(LONGEST_ROW)
# Commas also stand in numbers and names, so they must fit better than the others to win.
_WEIGHTS = {"\t": 1.0, ";": 1.0, "|": 0.9, ",": 0.7}
DECLARED = re.compile(r'"?sep=([\t;|,])"?[,;\t]*\r?\n', re.IGNORECASE)
_AS_TEXT = re.compile(r'^="([^"]*)"$')  # How exports keep Excel from dropping leading zeros.
_SPLIT_AMOUNT = re.compile(r"(?<![^\0])[^\w\0]{0,2}[1-9]\d{0,2}(?:\0\d{3})+\.\d+[^\d\0]{0,4}(?![^\0])")
_SAMPLE, _CHUNK, _BATCH = 16_000, 2**18, 200
# Nobody who types a query can tell the first two from a space.
_REPLACED = {"\u00a0": " ", "\u202f": " "} | dict.fromkeys("\0\x1a\x1d\x1e\x1f\ufeff", "")


class Repaired(Cells):
    """A row that was written wrongly, and is read as it was probably meant."""

    def __init__(self, cells: Iterable[str], fault: str) -> None:
        super().__init__(cells)
        self.fault = fault


def rows_in_file(path: Path) -> Iterator[Cells]:
    """An empty line is an empty row. Rows are read as they are asked for."""
    with path.open(encoding=encoding_of(path.read_bytes()), errors="replace") as file:
        chunks = _chunks(file)
        opening = next(chunks, "")
        if declared := DECLARED.match(opening):
            separator, opening = declared[1], opening[declared.end() :]
        else:
            separator = separator_of(opening)
        width, _count = usual_width(sample(opening, separator))
        for cells in rows_in(chain.from_iterable(map(io.StringIO, chain([opening], chunks))), separator):
            if len(cells) > width:
                cells = _with_whole_amounts(cells, width) if separator == "," else cells
                width = len(cells)
            yield cells


def _chunks(file: io.TextIOWrapper) -> Iterator[str]:
    while chunk := file.read(_CHUNK):
        rest = file.readline(LONGEST_ROW)
        if len(rest) == LONGEST_ROW:
            raise Unreadable("too_large", f"{LONGEST_ROW // 2**20} MB per row")
        yield tidy(chunk + rest)


def tidy(text: str) -> str:
    for character, replacement in _REPLACED.items():
        text = text.replace(character, replacement)
    return unicodedata.normalize("NFC", text)


def rows_in(lines: Iterable[str], separator: str) -> Iterator[Cells]:
    """Lines that break the rules for quotes are a row each, so that an open quote swallows none."""
    return chain.from_iterable(_batches(iter(lines), separator))


def _batches(source: Iterator[str], separator: str) -> Iterator[list[Cells]]:
    def noted(lines: list[str]) -> Iterator[str]:
        for line in source:
            lines.append(line)
            yield line

    while lines := list(islice(source, _BATCH)):
        text = "".join(lines)
        if '"' not in text and "\r" not in text and len(text) < LONGEST_ROW:
            # Each line is a row, and none can be malformed.
            yield list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
            continue
        rows: list[Cells] = []
        done = 0
        while done < len(lines):
            # The batch grows where its last row goes on in further lines.
            start, rest = done, chain(lines[done:], noted(lines))
            reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
            try:
                for cells in reader:
                    rows.append(cells)
                    if (done := start + reader.line_num) == len(lines):
                        break
            except csv.Error:
                # The line on which the error showed may well be the start of a sound row.
                end = max(done + 1, start + reader.line_num - 1)
                rows += (_split_line(line, separator) for line in lines[done:end])
                done = end
        if '="' in "".join(lines):
            for cells in rows:
                cells[:] = (_AS_TEXT.sub(r"\1", cell) for cell in cells)
        yield rows


def _split_line(line: str, separator: str) -> Cells:
    """Only a pair of quotes around a whole field protects separators. Other quotes are text."""
    mark = re.escape(separator)
    fields = re.findall(rf' *(?:"([^"]*(?:""[^"]*)*)" *|([^{mark}]*)){mark}', line.rstrip("\r\n") + separator)
    cells = [bare or quoted.replace('""', '"') for quoted, bare in fields]
    is_open = any(bare.startswith('"') and bare.count('"') % 2 for _quoted, bare in fields)
    return Repaired(cells, "open_quote") if is_open else cells


def _with_whole_amounts(cells: Cells, width: int) -> Cells:
    """Joins an unquoted 1,021.00 again, if that accounts for just the fields that are too many."""
    joined = _SPLIT_AMOUNT.sub(lambda found: found[0].replace("\0", ","), "\0".join(cells)).split("\0")
    return Repaired(joined, "split_amount") if len(joined) == width and cells[-1] else cells


def sample(text: str, separator: str) -> list[Cells]:
    return list(filter(any, rows_in(io.StringIO(text[:_SAMPLE], newline=None), separator)))


def usual_width(rows: list[Cells]) -> tuple[int, int]:
    """The commonest number of fields above one, and how many rows have it."""
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    return max(widths.items(), key=lambda pair: (pair[1], pair[0]), default=(1, 0))


def separator_of(text: str, among: Iterable[str] = _WEIGHTS) -> str:
    """The one that gives most rows the same number of fields."""

    def fit(separator: str) -> float:
        rows = sample(text, separator)
        width, count = usual_width(rows)
        split = [cells for cells in rows if len(cells) > 1]
        if separator == "," and all(re.fullmatch(r"[-\d. ]+,\d+\D{0,4}", ",".join(c)) for c in split):
            return 0 if split and len(rows[0]) == 1 else count / max(1, len(rows))  # decimal commas
        # A share, since the wrong separator makes a row of each line of a quoted cell.
        return (count + len(split)) / 2 / max(1, len(rows)) * _WEIGHTS[separator] * (1 + min(width, 10) / 50)

    return max(among, key=fit)
