"""OpenDocument texts, spreadsheets and presentations. Deleted text is kept apart there, and left out."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from parsing.builder import Builder
from parsing.document import ParsedDocument
from parsing.errors import Unreadable
from parsing.formats.blocks import Blocks, Grid, Text, repeated, span_of, text_of, write_blocks
from parsing.formats.office.number_formats import Stored
from parsing.formats.office.open_styles import OpenStyles, Properties
from parsing.formats.office.package import Package, attribute
from parsing.formats.office.workbook import Worksheet, as_document

FAMILY = "application/vnd.oasis.opendocument."
_LEFT_OUT = {"tracked-changes", "annotation", "desc", "title", "binary-data", "forms", "content-validations"}
_CELLS = ("table-cell", "covered-table-cell")


def refuse_if_locked(package: Package) -> None:
    if b"encryption-data" in package.head("META-INF/manifest.xml", 2**20):
        raise Unreadable("password")


def read(package: Package) -> ParsedDocument:
    refuse_if_locked(package)
    media_type = package.head("mimetype", 100).decode("ascii").strip()
    if "spreadsheet" in media_type:
        return as_document(media_type, list(worksheets(package, as_seen=True)))
    content = package.tree("content.xml")
    styles = package.tree("styles.xml") if "styles.xml" in package else Element("")
    slides = content.findall("body/*/page")
    reader, builder = (
        _Reader(on_paper=not slides and content.find(".//custom-shape") is None),
        Builder(media_type),
    )
    for style in (*styles.iter("style"), *styles.iter("page-layout"), *content.iter("style")):
        reader.styles.add(style)
    if slides:
        for slide in slides:
            builder.new_page()
            write_blocks(reader.blocks(slide), builder)
        return builder.finish()
    parts = [
        *styles.iterfind("master-styles/*/header"),
        *content.iterfind("body"),
        *styles.iterfind("master-styles/*/footer"),
    ]
    for part in parts:
        write_blocks(reader.blocks(part), builder)
        write_blocks(reader.notes, builder)
        reader.notes.clear()
    return builder.finish()


class _Reader:
    def __init__(self, *, on_paper: bool = False) -> None:
        self.notes: Blocks = []
        self.styles, self._on_paper = OpenStyles(), on_paper

    def blocks(self, element: Element) -> Blocks:
        found: Blocks = []
        for child in element:
            if child.tag in ("p", "h"):
                frames: Blocks = []
                level = min(span_of(attribute(child, "outline-level")), 6) if child.tag == "h" else 0
                found.append(Text("".join(self._pieces(child, {}, frames)), level))
                found += frames
            elif child.tag == "table":
                found.append(self._table(child))
            elif child.tag not in _LEFT_OUT and attribute(child, "display") != "none":
                found += self.blocks(child)
        return found

    def _pieces(self, element: Element, outer: Properties, frames: Blocks) -> Iterator[str]:
        style = self.styles.of(element, outer)
        hidden = (
            self.styles.hides(style, on_paper=self._on_paper) or attribute(element, "is-hidden") == "true"
        )
        yield "" if hidden else (element.text or "").replace("\n", " ")
        for child in element:
            if child.tag in ("s", "tab", "line-break"):
                yield {"s": " ", "tab": "\t", "line-break": "\n"}[child.tag]
            elif child.tag == "note":
                mark = f"[{child.findtext('note-citation', '')}]"
                self.notes.append(Text(f"{mark} {text_of(self.blocks(child))}"))
                yield mark
            elif child.tag == "annotation":
                self.notes += self.blocks(child)
            elif child.tag in _LEFT_OUT:
                pass
            elif child.tag == "frame" or child.find("p") is not None:
                frames += self.blocks(child)
            else:
                yield from self._pieces(child, style, frames)
            yield "" if hidden else (child.tail or "").replace("\n", " ")

    def _table(self, table: Element) -> Grid:
        grid = Grid()
        spans: dict[int, tuple[int, Blocks]] = {}
        for number, row in enumerate(_rows(table)):
            cells: list[Blocks] = []
            for cell in (cell for cell in row if cell.tag in _CELLS):
                blocks = self.blocks(cell)
                for _ in range(span_of(attribute(cell, "number-columns-repeated"))):
                    until, above = spans.get(len(cells), (0, []))
                    if number >= until:
                        spans[len(cells)] = number + span_of(attribute(cell, "number-rows-spanned")), blocks
                    cells.append(repeated(above) if number < until else blocks)
            grid.rows.append(cells)
        return grid


def _rows(element: Element) -> Iterator[Element]:
    for child in element:
        if child.tag == "table-row":
            yield child
        elif "row" in child.tag:
            yield from _rows(child)


def worksheets(package: Package, *, as_seen: bool = False) -> Iterator[Worksheet]:
    """`as_seen` leaves out values that are struck out or cannot be seen."""
    sheet, row, reader = Worksheet(""), 1, _Reader()
    merges: list[tuple[int, int, int]] = []
    for element in package.elements("content.xml"):
        if element.tag == "style" and as_seen:
            reader.styles.add(element)
        elif element.tag == "table-row":
            rows, column = int(attribute(element, "number-rows-repeated", "1")), 0
            for cell in (cell for cell in element if cell.tag in _CELLS):
                columns = int(attribute(cell, "number-columns-repeated", "1"))
                hidden = as_seen and reader.styles.hides(reader.styles.of(cell, {}), on_paper=False)
                if not hidden and (text := _shown(cell, reader)):
                    for at in range(rows * columns):
                        sheet.put(row + at // columns, column + at % columns, text)
                    if down := attribute(cell, "number-rows-spanned"):
                        merges.append((row, row + int(down) - 1, column))
                column += columns
            row += rows
            element.clear()
        elif element.tag == "table":
            sheet.name = attribute(element, "name")
            for merge in merges:
                sheet.merge(*merge)
            yield sheet
            sheet, row, merges = Worksheet(""), 1, []


def _shown(cell: Element, reader: _Reader) -> str:
    if moment := attribute(cell, "date-value"):
        return moment[:19].removesuffix("T00:00:00").replace("T", " ").removesuffix(":00")
    value = attribute(cell, "value").strip()
    text = text_of(reader.blocks(cell)) or value
    return Stored.of(text, float(value)) if re.fullmatch(r"-?\d+(\.\d+)?([eE][-+]?\d\d?)?", value) else text
