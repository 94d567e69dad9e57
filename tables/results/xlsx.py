"""Writes an XLSX file line by line. No text becomes a formula.

XlsxWriter needs four times as long for a table's sources, which have ten values for each of its cells.
"""

import re
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from datetime import date
from decimal import Decimal
from itertools import zip_longest
from types import NoneType
from typing import IO, NamedTuple
from urllib.parse import quote
from xml.sax.saxutils import escape, quoteattr
from zipfile import ZIP_DEFLATED, ZipFile

from tables.results.table import Typed

# Excel's limits.
MOST_ROWS = 1_048_576
MOST_CHARACTERS = 32_767
MOST_DIGITS = 15
MOST_LINKS = 65_530
FIRST_DAY = date(1900, 3, 1)
WIDEST_COLUMN = 60
# The first of them decide the columns' widths.
LINES_AT_ONCE = 1000

_DAY_ZERO = date(1899, 12, 30).toordinal()
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_SPECIAL = re.compile(r"[&<>_\x00-\x1f\ud800-\udfff\ufffe\uffff]")
_XML = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SCHEMAS = "http://schemas.openxmlformats.org"
_RELATIONS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_NAMES = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main" xmlns:r="{_RELATIONS}"'
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
# The styles by their number. Those of numbers follow, by their decimal places.
_HEADING, _DAY, _TEXT, _LINK, _NUMBER = range(1, 6)
_MOST_PLACES = 30
# Format 14 is the viewer's local short date. The quote prefix keeps text as text when it is edited.
_STYLES = """<styleSheet {names}><numFmts>{formats}</numFmts>
<fonts><font>{font}</font><font><b/>{font}</font><font><u/><color rgb="FF0563C1"/>{font}</font></fonts>
<fills><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill>
<fill><patternFill patternType="solid"><fgColor rgb="FFEEF1F4"/></patternFill></fill></fills>
<borders><border/><border><left/><right/><top/><bottom style="thin"/></border></borders>
<cellStyleXfs><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>
<cellXfs><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>
<xf numFmtId="49" fontId="1" fillId="2" borderId="1" xfId="0" applyNumberFormat="1" applyFont="1"
applyFill="1" applyBorder="1"/>
<xf numFmtId="14" {plain} applyNumberFormat="1"/><xf numFmtId="0" {plain} quotePrefix="1"/>
<xf numFmtId="0" fontId="2" fillId="0" borderId="0" xfId="0" quotePrefix="1" applyFont="1"/>
{numbers}</cellXfs>
<cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>"""


class Link(NamedTuple):
    text: str
    # A path, relative to the workbook.
    target: str


Line = Sequence[Typed | int | Link]


def _text(text: str, style: int = _TEXT) -> str:
    text = text if len(text) < MOST_CHARACTERS else text[: MOST_CHARACTERS - 1] + "…"
    if _SPECIAL.search(text):
        text = _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", escape(text))
    space = ' xml:space="preserve"' if text[:1].isspace() or text[-1:].isspace() else ""
    return f'<c s="{style}" t="inlineStr"><is><t{space}>{text}</t></is></c>'


def _number(value: Decimal) -> str:
    digits = f"{value:f}"
    if len(digits) > MOST_DIGITS and len(digits.replace(".", "").strip("-0")) > MOST_DIGITS:
        return _text(digits)
    return f'<c s="{_NUMBER + min(len(digits.partition(".")[2]), _MOST_PLACES)}"><v>{digits}</v></c>'


def _cell(value: Typed | int | Link) -> str:
    if value is None or value == "":
        return "<c/>"
    if isinstance(value, str):
        return _text(value)
    if isinstance(value, Link):
        return _text(value.text, _LINK)
    if isinstance(value, bool):
        return f'<c t="b"><v>{value:d}</v></c>'
    if isinstance(value, date):
        day = f'<c s="{_DAY}"><v>{value.toordinal() - _DAY_ZERO}</v></c>'
        return day if value >= FIRST_DAY else _text(value.isoformat())
    return _number(value) if isinstance(value, Decimal) else f"<c><v>{value}</v></c>"


def _cells(column: Sequence[Typed | int | Link]) -> Iterable[str]:
    """Paths, names and states repeat, so each is written out once."""
    kinds = set(map(type, column)) - {NoneType}
    # Equal numbers may differ in their decimal places, and 1 equals True.
    if Decimal in kinds or len(kinds) > 1:
        return map(_cell, column)
    return map({value: _cell(value) for value in set(column)}.__getitem__, column)


def _letters(column: int) -> str:
    return (_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def _relations(targets: Sequence[tuple[str, str]], mode: str = "Internal") -> str:
    items = "".join(
        f'<Relationship Id="r{number}" Type="{_RELATIONS}/{kind}" '
        f'Target={quoteattr(to)} TargetMode="{mode}"/>'
        for number, (kind, to) in enumerate(targets, 1)
    )
    return f'{_XML}<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{items}</Relationships>'


class Sheet:
    """What does not fit goes on in a further sheet."""

    def __init__(self, book: "Book", name: str, titles: Sequence[str], *, direct: bool) -> None:
        self._book, self._name, self._titles, self._direct = book, name, titles, direct
        # Each part's name and path in the file.
        self.parts: list[tuple[str, str]] = []
        self._file: IO[bytes] | None = None
        self._lines: list[Line] = []
        self._count = 0
        # The column, first and last row and target of each run of equal links.
        self._links: list[tuple[int, int, int, str]] = []

    def add(self, line: Line) -> None:
        if self._count + len(self._lines) >= MOST_ROWS - 2:
            self.close()
        self._lines.append(line)
        if len(self._lines) >= LINES_AT_ONCE:
            self._flush()

    def _open(self) -> IO[bytes]:
        name = f"{self._name} {len(self.parts) + 1}" if self.parts else self._name
        self.parts.append((name, self._book.next_path()))
        file = self._book.open(self.parts[-1][1], direct=self._direct)
        widths = [len(title) + 3 for title in self._titles]
        for line in self._lines:
            for column, value in enumerate(line):
                shown = value.text if isinstance(value, Link) else value
                widths[column] = max(widths[column], len(str(shown)) + 2)
        columns = "".join(
            f'<col min="{number}" max="{number}" width="{min(width + 1, WIDEST_COLUMN)}" customWidth="1"/>'
            for number, width in enumerate(widths, 1)
        )
        pane = '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'
        view = f'<sheetViews><sheetView workbookViewId="0">{pane}</sheetView></sheetViews>'
        head = f'<row r="1">{"".join(_text(title, _HEADING) for title in self._titles)}</row>'
        file.write(f"{_XML}<worksheet {_NAMES}>{view}<cols>{columns}</cols><sheetData>{head}".encode())
        return file

    def _flush(self) -> IO[bytes]:
        file = self._file = self._file or self._open()
        columns, numbers = list(zip_longest(*self._lines)), range(self._count + 2, MOST_ROWS + 1)
        rows = zip(numbers, map("".join, zip(*map(_cells, columns), strict=True)), strict=False)
        file.write("".join([f'<row r="{number}">{cells}</row>' for number, cells in rows]).encode())
        if any(Link in set(map(type, column)) for column in columns):
            for number, line in zip(numbers, self._lines, strict=False):
                if Link in map(type, line):
                    self._link(number, line)
        self._count, self._lines = self._count + len(self._lines), []
        return file

    def _link(self, number: int, line: Line) -> None:
        column, target = next((at, each.target) for at, each in enumerate(line) if isinstance(each, Link))
        if self._links and self._links[-1][2:] == (number - 1, target):
            self._links[-1] = (column, self._links[-1][1], number, target)
        elif len(self._links) < MOST_LINKS:
            self._links.append((column, number, number, target))

    def close(self, after: Sequence[str] = ()) -> None:
        """`after` are sentences to stand below the lines."""
        file, last = self._flush(), self._count + 1
        numbered = zip(range(last + 2, MOST_ROWS + len(after)), after, strict=False)
        sentences = "".join(f'<row r="{number}">{_text(text)}</row>' for number, text in numbered)
        links = "".join(
            f'<hyperlink ref="{_letters(column)}{first}:{_letters(column)}{end}" r:id="r{number}"/>'
            for number, (column, first, end, _target) in enumerate(self._links, 1)
        )
        ending = f'<autoFilter ref="A1:{_letters(len(self._titles) - 1)}{last}"/>'
        ending += f"<hyperlinks>{links}</hyperlinks>" if links else ""
        file.write(f"{sentences}</sheetData>{ending}</worksheet>".encode())
        if self._direct:
            file.close()
        if self._links:
            targets = [("hyperlink", quote(link[3])) for link in self._links]
            path = self.parts[-1][1].replace("worksheets/", "worksheets/_rels/") + ".rels"
            self._book.open(path).write(_relations(targets, "External").encode())
        self._file, self._count, self._links = None, 0, []


class Book:
    """Its sheets can be written side by side. Those that get no line and are not closed are left out."""

    def __init__(self, file: IO[bytes]) -> None:
        self._zip = ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1)
        self._sheets: list[Sheet] = []
        self._waiting: dict[str, IO[bytes]] = {}
        self._paths = 0

    def sheet(self, name: str, titles: Sequence[str], *, direct: bool = False) -> Sheet:
        """One sheet, best the largest, may go `direct` into the file. The others wait in temporary files."""
        self._sheets.append(Sheet(self, name, titles, direct=direct))
        return self._sheets[-1]

    def next_path(self) -> str:
        self._paths += 1
        return f"xl/worksheets/sheet{self._paths}.xml"

    def open(self, path: str, *, direct: bool = False) -> IO[bytes]:
        if direct:
            return self._zip.open(path, "w")
        return self._waiting.setdefault(path, tempfile.SpooledTemporaryFile(1 << 20))

    def close(self) -> None:
        for path, file in self._waiting.items():
            with file, self._zip.open(path, "w") as member:
                file.seek(0)
                shutil.copyfileobj(file, member, 1 << 20)
        with self._zip:
            for path, text in self._frame([part for sheet in self._sheets for part in sheet.parts]).items():
                self._zip.writestr(path, text)

    def _frame(self, parts: list[tuple[str, str]]) -> dict[str, str]:
        kinds = [("xl/workbook.xml", "sheet.main"), ("xl/styles.xml", "styles")]
        kinds += [(path, "worksheet") for _name, path in parts]
        types = "".join(
            f'<Override PartName="/{at}" ContentType="{_TYPE}.{kind}+xml"/>' for at, kind in kinds
        )
        types = (
            '<Default Extension="rels" '
            'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
            f'<Default Extension="xml" ContentType="application/xml"/>{types}'
        )
        sheets = "".join(
            f'<sheet name={quoteattr(name)} sheetId="{number}" r:id="r{number}"/>'
            for number, (name, _path) in enumerate(parts, 1)
        )
        targets = [
            *(("worksheet", path.removeprefix("xl/")) for _name, path in parts),
            ("styles", "styles.xml"),
        ]
        codes = ["0", *(f"#,##0.{'0' * places}" for places in range(1, _MOST_PLACES + 1))]
        plain = 'fontId="0" fillId="0" borderId="0" xfId="0"'
        styles = _STYLES.format(
            names=_NAMES,
            font='<sz val="11"/><name val="Calibri"/>',
            plain=plain,
            formats="".join(
                f'<numFmt numFmtId="{at}" formatCode="{code}"/>' for at, code in enumerate(codes, 164)
            ),
            numbers="".join(
                f'<xf numFmtId="{164 + at}" {plain} applyNumberFormat="1"/>' for at in range(len(codes))
            ),
        )
        space = f"{_SCHEMAS}/package/2006/content-types"
        views = "<bookViews><workbookView/></bookViews>"
        return {
            "[Content_Types].xml": f'{_XML}<Types xmlns="{space}">{types}</Types>',
            "_rels/.rels": _relations([("officeDocument", "xl/workbook.xml")]),
            "xl/workbook.xml": f"{_XML}<workbook {_NAMES}>{views}<sheets>{sheets}</sheets></workbook>",
            "xl/_rels/workbook.xml.rels": _relations(targets),
            "xl/styles.xml": _XML + styles,
        }
