"""Excel workbooks since 2007, read row by row.

python-calamine is faster, but gives no number formats: "01067", "$5.00" and "19%" would be 1067, 5 and 0.19.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from xml.etree.ElementTree import Element

from parsing.document import ParsedDocument
from parsing.formats.grid import MAX_CELLS, check_cells
from parsing.formats.legibility import LEAST_POINTS, WHITE, Colour, blends_in, hex_colour
from parsing.formats.office.number_formats import BUILT_IN, shown
from parsing.formats.office.package import Package, attribute
from parsing.formats.office.workbook import Worksheet, as_document

MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_ESCAPE = re.compile(r"_x([0-9A-F]{4})_")
_VALUE_END = re.compile(rb"</[vt]>(?<!<[vt]></[vt]>)(?:</is>)?</c>")
# A sheet with fewer bytes cannot be over the limit.
_WORTH_COUNTING = MAX_CELLS * len("<c><v>1</v></c>")
_RANGE = re.compile(r"([A-Z]+)(\d+):[A-Z]+(\d+)")


class _OwnFonts(str):
    """Text whose parts have fonts of their own, which overrule that of the cell."""

    __slots__ = ()


@dataclass
class _Book:
    strings: list[str]
    formats: dict[str, str]
    from_1904: bool
    as_seen: bool
    struck: set[str]  # the styles that strike a value out, or make it tiny or blank
    pale: set[str]  # those whose font has the colour of its cell

    def text(self, cell: Element) -> str:
        kind, value = cell.get("t", "n"), cell.findtext("v")
        if kind == "inlineStr":
            return "".join([_string(part, self.as_seen) for part in cell.findall("is")])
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
    return as_document(MEDIA_TYPE, worksheets(package, main, as_seen=True))


def worksheets(package: Package, main: str, *, as_seen: bool = False) -> list[Worksheet]:
    """`as_seen` leaves out values that are struck out or cannot be seen.

    Rows, columns and sheets that are only folded away stay, since the totals count them.
    """
    root, parts = package.tree(main), package.relations(main)
    from_1904 = any(found.get("date1904") in ("1", "true") for found in root.iter("workbookPr"))
    styles = next(map(package.tree, package.related(main, "styles")), Element(""))
    struck, pale = _unseen(styles) if as_seen else (set(), set())
    book = _Book(_strings(package, main, as_seen), _formats(styles), from_1904, as_seen, struck, pale)
    sheets = []
    for entry in root.iterfind("sheets/sheet"):
        kind, part = parts.get(attribute(entry, "id"), ("", ""))
        if kind == "worksheet" and not (as_seen and entry.get("state") == "veryHidden"):
            sheets.append(_sheet(package, part, Worksheet(entry.get("name", "")), book))
    return sheets


def _is_struck(font: Element | None) -> bool:
    return font is not None and (
        any(mark.get("val") not in ("0", "false") for mark in font.iterfind("strike"))
        or any(float(size.get("val", 11)) < LEAST_POINTS for size in font.iterfind("sz"))
    )


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text) if "_x" in text else text


def _string(element: Element, as_seen: bool) -> str:
    if not (runs := element.findall("r")):
        return _unescaped(element.findtext("t", ""))
    runs = [run for run in runs if not (as_seen and _is_struck(run.find("rPr")))]
    text = _unescaped("".join(holder.findtext("t", "") for holder in (element, *runs)))
    return _OwnFonts(text) if as_seen and any(run.find("rPr") is not None for run in runs) else text


def _strings(package: Package, main: str, as_seen: bool) -> list[str]:
    strings = []
    for part in package.related(main, "sharedStrings"):
        for element in package.elements(part):
            if element.tag == "si":
                strings.append(_string(element, as_seen))
                element.clear()
    return strings


def _formats(styles: Element) -> dict[str, str]:
    own = {int(f.get("numFmtId", 0)): f.get("formatCode", "") for f in styles.iterfind("numFmts/numFmt")}
    codes = BUILT_IN | own
    return {
        str(at): codes.get(int(xf.get("numFmtId", 0)), "")
        for at, xf in enumerate(styles.iterfind("cellXfs/xf"))
    }


def _colour(element: Element | None) -> Colour | None:
    if element is None or element.get("tint"):
        return None
    return WHITE if element.get("theme") == "0" else hex_colour(element.get("rgb", ""))


def _unseen(styles: Element) -> tuple[set[str], set[str]]:
    fonts, fills = (dict(enumerate(styles.iterfind(path))) for path in ("fonts/font", "fills/fill"))
    struck, pale = {at for at, code in _formats(styles).items() if code == ";;;"}, set()
    for at, style in enumerate(styles.iterfind("cellXfs/xf")):
        font, fill = fonts.get(int(style.get("fontId", 0))), fills.get(int(style.get("fillId", 0)))
        if font is None or fill is None:
            continue
        kind = next((pattern.get("patternType", "none") for pattern in fill.iterfind("patternFill")), "")
        ground = {"none": WHITE, "solid": _colour(fill.find("patternFill/fgColor"))}.get(kind)
        if _is_struck(font):
            struck.add(str(at))
        elif blends_in(_colour(font.find("color")), ground):
            pale.add(str(at))
    return struck, pale


@lru_cache(maxsize=1024)
def _column(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters[:3])))


def _check_length(package: Package, part: str) -> None:
    """Refuses an overlong sheet in a second, where reading up to the limit would take twenty."""
    if package.size_of(part) > _WORTH_COUNTING:
        check_cells(sum(len(_VALUE_END.findall(piece)) for piece in package.pieces(part)))


def _sheet(package: Package, part: str, sheet: Worksheet, book: _Book) -> Worksheet:
    _check_length(package, part)
    row, is_plain = 0, True
    pale: list[tuple[int, int, str]] = []
    for element in package.elements(part):
        if element.tag == "row":
            row, column = int(element.get("r", row + 1)), 0
            for cell in element:
                column = _column(cell.get("r", "").rstrip("0123456789")) or column + 1
                text, style = book.text(cell) if len(cell) else "", cell.get("s", "0")
                if style in book.pale:
                    pale.append((row, column, text))
                elif style not in book.struck or isinstance(text, _OwnFonts):
                    sheet.put(row, column, text)
            element.clear()
        elif element.tag == "mergeCell" and (found := _RANGE.fullmatch(element.get("ref", ""))):
            sheet.merge(int(found[2]), int(found[3]), _column(found[1]))
        elif element.tag in ("conditionalFormatting", "tablePart", "picture"):
            is_plain = False  # These may give a white font a dark ground.
    for place in () if is_plain else pale:
        sheet.put(*place)
    return sheet
