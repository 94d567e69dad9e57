"""Excel workbooks since 2007, read row by row."""

import re
from dataclasses import dataclass
from functools import lru_cache
from xml.etree.ElementTree import Element

from parsing.document import ParsedDocument
from parsing.formats.office.number_formats import BUILT_IN, shown
from parsing.formats.office.package import Package, attribute
from parsing.formats.office.workbook import Worksheet, as_document

MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_ESCAPE = re.compile(r"_x([0-9A-F]{4})_")
_RANGE = re.compile(r"([A-Z]+)(\d+):[A-Z]+(\d+)")


@dataclass
class _Book:
    strings: list[str]
    formats: dict[str, str]
    from_1904: bool

    def text(self, cell: Element) -> str:
        kind, value = cell.get("t", "n"), cell.findtext("v")
        if kind == "inlineStr":
            return "".join(map(_string, cell.findall("is")))
        if not value:
            formula = cell.findtext("f")
            return f"={formula}" if formula and kind != "str" else ""
        if kind == "s":
            return self.strings[int(value)]
        if kind == "b":
            return "TRUE" if value in ("1", "true") else "FALSE"
        if kind == "n":
            return shown(float(value), self.formats.get(cell.get("s", "0"), ""), from_1904=self.from_1904)
        return re.sub(r"T00:00:00\S*", "", value) if kind == "d" else value


def read(package: Package, main: str) -> ParsedDocument:
    return as_document(MEDIA_TYPE, worksheets(package, main))


def worksheets(package: Package, main: str) -> list[Worksheet]:
    root, parts = package.tree(main), package.relations(main)
    from_1904 = any(found.get("date1904") in ("1", "true") for found in root.iter("workbookPr"))
    book = _Book(_strings(package, main), _formats(package, main), from_1904)
    sheets = []
    for entry in root.iterfind("sheets/sheet"):
        kind, part = parts.get(attribute(entry, "id"), ("", ""))
        if kind == "worksheet":
            sheets.append(_sheet(package, part, Worksheet(entry.get("name", "")), book))
    return sheets


def _string(element: Element) -> str:
    text = "".join(piece.text or "" for piece in (*element.findall("t"), *element.findall("r/t")))
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)


def _strings(package: Package, main: str) -> list[str]:
    strings = []
    for part in package.related(main, "sharedStrings"):
        for element in package.elements(part):
            if element.tag == "si":
                strings.append(_string(element))
                element.clear()
    return strings


def _formats(package: Package, main: str) -> dict[str, str]:
    formats = {}
    for part in package.related(main, "styles"):
        root = package.tree(part)
        own = {int(f.get("numFmtId", 0)): f.get("formatCode", "") for f in root.iterfind("numFmts/numFmt")}
        codes = BUILT_IN | own
        for number, style in enumerate(root.iterfind("cellXfs/xf")):
            formats[str(number)] = codes.get(int(style.get("numFmtId", 0)), "")
    return formats


@lru_cache(maxsize=1024)
def _column(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters[:3])))


def _sheet(package: Package, part: str, sheet: Worksheet, book: _Book) -> Worksheet:
    row = 0
    for element in package.elements(part):
        if element.tag == "row":
            row, column = int(element.get("r", row + 1)), 0
            for cell in element:
                column = _column(cell.get("r", "").rstrip("0123456789")) or column + 1
                if len(cell):
                    sheet.put(row, column, book.text(cell))
            element.clear()
        elif element.tag == "mergeCell" and (found := _RANGE.fullmatch(element.get("ref", ""))):
            sheet.merge(int(found[2]), int(found[3]), _column(found[1]))
    return sheet
