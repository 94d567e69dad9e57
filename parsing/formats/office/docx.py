"""Word documents since 2007, with tracked changes as if accepted."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from parsing.builder import Builder
from parsing.document import ParsedDocument
from parsing.formats.blocks import Blocks, Grid, Text, repeated, span_of, text_of, write_blocks
from parsing.formats.legibility import Colour
from parsing.formats.office.numbering import Numbering, value
from parsing.formats.office.package import Package, attribute
from parsing.formats.office.word_styles import WordStyles, paper_colour, shaded

MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
# A fallback repeats its text box for older programs.
_LEFT_OUT = {"del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr", "rt"}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}


def read(package: Package, main: str) -> ParsedDocument:
    reader = _Reader(package, main)
    body = reader.blocks(reader.body)
    builder = Builder(MEDIA_TYPE)
    write_blocks([*reader.margin("header"), *body, *reader.notes(), *reader.margin("footer")], builder)
    return builder.finish()


def _within(element: Element, *tags: str) -> Iterator[Element]:
    """The nearest descendants with these tags, through content controls and other wrappers."""
    for child in element:
        if child.tag in tags:
            yield child
        elif child.tag not in _LEFT_OUT:
            yield from _within(child, *tags)


class _Reader:
    def __init__(self, package: Package, main: str) -> None:
        self._package, self._main = package, main
        self._styles = WordStyles(self._part("styles"))
        self.body = package.tree(main)
        self._ground = paper_colour([self.body, *map(package.tree, package.related(main, "header"))])
        self._numbering = Numbering(self._part("numbering"))
        self._marks: dict[tuple[str, str], int] = {}

    def _part(self, kind: str) -> Element:
        return next(map(self._package.tree, self._package.related(self._main, kind)), Element(""))

    def margin(self, kind: str) -> Blocks:
        """Headers or footers; each section has its own, and most are alike."""
        parts = [self.blocks(self._package.tree(part)) for part in self._package.related(self._main, kind)]
        return [block for at, part in enumerate(parts) if part not in parts[:at] for block in part]

    def notes(self) -> Blocks:
        stored = {
            (note.tag, attribute(note, "id")): note
            for kind in ("footnotes", "endnotes")
            for note in self._part(kind)
        }
        found: Blocks = []
        for key, mark in list(self._marks.items()):
            blocks = self.blocks(stored.get(key, Element("")))
            found += [Text(f"[{mark}] {text_of(blocks)}"), *(b for b in blocks if isinstance(b, Grid))]
        return found + self.blocks(self._part("comments"))

    def blocks(self, element: Element) -> Blocks:
        found: Blocks = []
        pieces: list[str] = []
        for child in _within(element, "p", "tbl"):
            if child.tag == "tbl":
                found.append(self._table(child))
                continue
            boxes: Blocks = []
            chain = self._styles.chain(child, "pPr/pStyle")
            pieces += self._pieces(child, chain, boxes)
            # A paragraph whose end is deleted runs on into the next.
            if child.find("pPr/rPr/del") is None and child.find("pPr/rPr/moveFrom") is None:
                found.append(self._paragraph(chain, "".join(pieces)))
                pieces = []
            found += boxes
        return [*found, Text("".join(pieces))] if pieces else found

    def _blocks_on(self, ground: Colour | None, element: Element) -> Blocks:
        outer, self._ground = self._ground, ground
        found = self.blocks(element)
        self._ground = outer
        return found

    def _pieces(self, element: Element, paragraph: list[Element], boxes: Blocks) -> Iterator[str]:
        for child in element:
            if child.tag == "t":
                yield child.text or ""
            elif child.tag in _CHARACTERS:
                yield _CHARACTERS[child.tag]
            elif child.tag == "txbxContent":
                boxes += self._blocks_on(None, child)
            elif child.tag in ("footnoteReference", "endnoteReference"):
                key = child.tag.removesuffix("Reference"), attribute(child, "id")
                yield f"[{self._marks.setdefault(key, len(self._marks) + 1)}]"
            elif child.tag == "r" and self._styles.hides(child, paragraph, self._ground):
                for box in _within(child, "txbxContent"):  # It has a font of its own.
                    boxes += self._blocks_on(None, box)
            elif child.tag not in _LEFT_OUT:
                yield from self._pieces(child, paragraph, boxes)

    def _paragraph(self, chain: list[Element], text: str) -> Text:
        def inherited(path: str) -> str:
            return next(filter(None, (value(holder, path) for holder in chain)), "")

        named = re.fullmatch(r"heading ([1-9])|title", inherited("name"), re.IGNORECASE)
        level = int(named[1] or 1) if named else (int(inherited("pPr/outlineLvl") or 9) + 1) % 10
        label = self._numbering.next_label(
            inherited("pPr/numPr/numId"), int(inherited("pPr/numPr/ilvl") or 0)
        )
        return Text(f"{label} {text}" if label else text, min(level, 6))

    def _table(self, table: Element) -> Grid:
        grid = Grid()
        holders = [*table.iterfind("tblPr"), *self._styles.chain(table, "tblPr/tblStyle")[1:]]
        # A table's style shades rows and columns by rules of its own.
        ground = None if any(holder.find(".//shd") is not None for holder in holders) else self._ground
        for row in _within(table, "tr"):
            if row.find("trPr/del") is not None:
                continue
            before = value(row, "trPr/gridBefore", "0")
            cells: list[Blocks] = [[] for _ in range(0 if before == "0" else span_of(before))]
            above = grid.rows[-1] if grid.rows else []
            for cell in _within(row, "tc"):
                merge = cell.find("tcPr/vMerge")
                goes_on = merge is not None and attribute(merge, "val") != "restart"
                is_below = goes_on and len(cells) < len(above)
                own = shaded([cell.find("tcPr/shd"), row.find("tblPrEx/shd")], ground)
                cells.append(repeated(above[len(cells)]) if is_below else self._blocks_on(own, cell))
                cells += [[] for _ in range(span_of(value(cell, "tcPr/gridSpan")) - 1)]
            grid.rows.append(cells)
        return grid
