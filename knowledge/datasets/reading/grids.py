"""Writes each sheet of a file, whatever its format, as delimited UTF-8 text."""

import codecs
import csv
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from knowledge.datasets.reading.outcome import EXACT, MOST_COLUMNS, NoTable
from knowledge.formats.containers import workbook_in
from knowledge.formats.delimited import separator_of
from knowledge.formats.encoding import encoding_of
from knowledge.formats.errors import Unreadable
from knowledge.formats.office.number_formats import Stored
from knowledge.formats.office.workbook import Worksheet
from knowledge.formats.source import Source

_CHUNK = 2**22
_TEXT_SUFFIXES = ("", ".csv", ".tsv", ".tab", ".txt", ".dat", ".xls", ".xlsx")
_PADDED = re.compile(r"0\d+")
# Between these, a number is an identifier, as it is in a CSV file.
_SIXTEEN_DIGITS, _LONGEST_ID = 1e15, 1e24


@dataclass(frozen=True)
class Grid:
    name: str
    path: Path
    separator: str = ","
    # Whether cells may start with `EXACT`, and whether they may be written as ="007".
    marked: bool = False
    wrapped: bool = False


def grids_of(source: Source, folder: Path) -> list[Grid]:
    if source.opening is not None:
        markup = re.match(r"\s*(?:<[?!a-zA-Z]|%PDF|\{\\rtf|\[?\s*\{\s*\")", source.opening)
        if markup or source.suffix not in _TEXT_SUFFIXES:
            raise NoTable
        return [_from_text(source, folder / "text")]
    sheets = workbook_in(source)
    if sheets is None:
        raise Unreadable("damaged") if source.suffix in (".xlsx", ".xls", ".ods") else NoTable
    return [_from_sheet(sheet, folder / f"sheet{at}") for at, sheet in enumerate(sheets) if sheet.cells]


def _chunks(path: Path) -> Iterator[bytes]:
    """Each ends with a line, unless the line is longer than a chunk."""
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK):
            yield chunk + file.readline(_CHUNK)


def _encoding(source: Source) -> str:
    """The first umlaut may stand in the last row."""
    telling = bytearray()
    for chunk in _chunks(source.path):
        if not telling or not chunk.isascii():
            telling += chunk
        if len(telling) > 2 * _CHUNK:
            break
    return encoding_of(bytes(telling))


def _from_text(source: Source, path: Path) -> Grid:
    decoder = codecs.getincrementaldecoder(_encoding(source))("replace")
    separator, wrapped = "", False
    with path.open("w", encoding="utf-8", newline="") as file:
        held = ""
        for chunk in _chunks(source.path):
            text = held + decoder.decode(chunk)
            text, held = (text[:-1], "\r") if text.endswith("\r") else (text, "")
            text = _tidy(text.replace("\r\n", "\n").replace("\r", "\n"))
            if not separator:
                separator, start = separator_of(text)
                text = text[start:]
            wrapped = wrapped or '="' in text
            file.write(text)
        file.write(decoder.decode(b"", final=True))
    return Grid("", path, separator, wrapped=wrapped)


def _tidy(text: str) -> str:
    for character in ("\0", "\x1a", "\ufeff", EXACT):
        text = text.replace(character, "")
    # Nobody who types a query can tell these from a space.
    return unicodedata.normalize("NFC", text.replace("\u00a0", " ").replace("\u202f", " "))


def _from_sheet(sheet: Worksheet, path: Path) -> Grid:
    columns = sorted({column for cells in sheet.cells.values() for column in cells})
    if len(columns) > MOST_COLUMNS:
        raise Unreadable("too_many_cells", f"{MOST_COLUMNS} per row")
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer, written = csv.writer(file, lineterminator="\n"), 0
        for number in sorted(sheet.cells):
            file.write("\n" * (number - written - 1))
            writer.writerow([_cell(sheet.cells[number].get(column, "")) for column in columns])
            written = number
    return Grid(_tidy(sheet.name).strip(), path, marked=True)


def _cell(text: str) -> str:
    """A number counts with its stored value, as in the workbook's sums, unless it is padded with zeros."""
    if isinstance(text, Stored) and not _PADDED.fullmatch(text):
        size = abs(text.value)
        if _SIXTEEN_DIGITS <= text.value < _LONGEST_ID:
            return format(Decimal(repr(float(size))), ".0f")
        # What a subtraction leaves in place of zero would make the whole column approximate.
        residue = size < 1e-9 and not re.search("[1-9]", text)
        return EXACT + format(Decimal(f"{0 if residue else text.value:.15g}"), "f")
    return _tidy(text.replace("\r\n", "\n").replace("\r", "\n"))
