"""Gives each sheet of a file, whatever its format, as rows of text."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from knowledge.datasets.loader.outcome import EXACT, MOST_COLUMNS, NoTable
from parsing.errors import Unreadable
from parsing.formats.containers import workbook_in
from parsing.formats.delimited import Cells, rows_in_file, tidy
from parsing.formats.input_file import InputFile
from parsing.formats.office.number_formats import Stored, shown_currency
from parsing.formats.office.workbook import Worksheet

_TEXT_SUFFIXES = ("", ".csv", ".tsv", ".tab", ".txt", ".dat", ".xls", ".xlsx")
_PADDED = re.compile(r"0\d+")
# Between these, a number is an identifier, as it is in a CSV file.
_SIXTEEN_DIGITS, _LONGEST_ID = 1e15, 1e24


@dataclass(frozen=True)
class SheetRows:
    name: str
    rows: Iterator[Cells]
    # Whether cells may start with `EXACT`.
    marked: bool = False


def grids_of(source: InputFile) -> list[SheetRows]:
    if source.opening is not None:
        markup = re.match(r"\s*(?:<[?!a-zA-Z]|%PDF|\{\\rtf|\[?\s*\{\s*\")", source.opening)
        if markup or source.suffix not in _TEXT_SUFFIXES:
            raise NoTable
        return [SheetRows("", rows_in_file(source.path))]
    sheets = workbook_in(source)
    if sheets is None:
        raise Unreadable("damaged") if source.suffix in (".xlsx", ".xls", ".ods") else NoTable
    return [SheetRows(tidy(sheet.name).strip(), _rows(sheet), marked=True) for sheet in sheets if sheet.cells]


def check_width(width: int) -> None:
    if width > MOST_COLUMNS:
        raise Unreadable("too_many_cells", f"{MOST_COLUMNS} per row")


def _rows(sheet: Worksheet) -> Iterator[Cells]:
    columns = sorted({column for cells in sheet.cells.values() for column in cells})
    check_width(len(columns))
    mixed, given = _columns_of_several_currencies(sheet), 0
    for number in sorted(sheet.cells):
        yield from ([] for _ in range(number - given - 1))
        yield [
            _cell(sheet.cells[number].get(column, ""), with_currency=column in mixed) for column in columns
        ]
        given = number


def _columns_of_several_currencies(sheet: Worksheet) -> set[int]:
    """Their numbers keep the currency that their format shows, so that they are not added up."""
    found = defaultdict(set)
    for cells in sheet.cells.values():
        for column, text in cells.items():
            if len(text) < 40 and (currency := shown_currency(text)):
                found[column].add(currency)
    return {column for column, currencies in found.items() if len(currencies) > 1}


def _cell(text: str, *, with_currency: bool) -> str:
    """Uses a number's stored value rather than its displayed one, unless its format adds leading zeros."""
    if isinstance(text, Stored) and not _PADDED.fullmatch(text):
        size = abs(text.value)
        if _SIXTEEN_DIGITS <= text.value < _LONGEST_ID:
            return format(Decimal(repr(float(size))), ".0f")
        # Round off floating-point residue near zero, which would make the whole column approximate.
        residue = size < 1e-9 and not re.search("[1-9]", text)
        number = EXACT + format(Decimal(f"{0 if residue else text.value:.15g}"), "f")
        return f"{number} {shown_currency(text)}".rstrip() if with_currency else number
    return tidy(text.replace("\r\n", "\n").replace("\r", "\n")).strip(" ")
