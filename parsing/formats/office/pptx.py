"""PowerPoint presentations since 2007: one page for each slide, with the speaker's notes."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from parsing.builder import Builder
from parsing.document import ParsedDocument
from parsing.formats.blocks import Blocks, Grid, Text, repeated, write_blocks
from parsing.formats.legibility import LEAST_POINTS
from parsing.formats.office.package import Package, attribute

MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.presentationml.presentation"


def read(package: Package, main: str) -> ParsedDocument:
    builder, parts = Builder(MEDIA_TYPE), package.relations(main)
    for entry in package.tree(main).iterfind("sldIdLst/sldId"):
        _, slide = parts[attribute(entry, "id")]
        builder.new_page()
        blocks = list(_shapes(package.tree(slide)))
        write_blocks(sorted(blocks, key=lambda block: not (isinstance(block, Text) and block.level)), builder)
        for diagram in package.related(slide, "diagramData"):
            builder.paragraph(_text(package.tree(diagram)))
        for notes in package.related(slide, "notesSlide"):
            write_blocks(_shapes(package.tree(notes)), builder)
    return builder.finish()


def _shapes(element: Element) -> Iterator[Text | Grid]:
    for child in element:
        if any(own.get("hidden") in ("1", "true") for own in child.iterfind("*/cNvPr")):
            continue
        if child.tag == "sp":
            role = next((holder.get("type") for holder in child.iter("ph")), None)
            if role != "sldNum":
                yield Text(_text(child), 1 if role in ("title", "ctrTitle") else 0)
        elif child.tag == "tbl":
            yield _table(child)
        elif child.tag != "Fallback":
            yield from _shapes(child)


def _text(element: Element) -> str:
    ground = _fill(element.find("spPr")) or _fill(element.find("tcPr"))
    lines = (
        "".join("\n" if run.tag == "br" else _shown(run, ground) for run in line if run.tag != "pPr")
        for line in element.iter("p")
    )
    return "\n".join(filter(None, lines))


def _fill(properties: Element | None) -> list[tuple[str, str | None]]:
    """A colour and its tints, as the file names them."""
    parts = [] if properties is None else properties.iterfind("solidFill//*")
    return [(part.tag, part.get("val")) for part in parts]


def _shown(run: Element, ground: list[tuple[str, str | None]]) -> str:
    if (style := run.find("rPr")) is not None and (
        style.get("strike", "noStrike") != "noStrike"
        or int(style.get("sz", 1800)) < 100 * LEAST_POINTS
        or (style.find("noFill") is not None and style.find("ln/solidFill") is None)
        or (ground and _fill(style) == ground)
    ):
        return ""
    return "".join(part.text or "" for part in run.iter("t"))


def _table(table: Element) -> Grid:
    grid = Grid()
    for row in table.iterfind("tr"):
        above = grid.rows[-1] if grid.rows else []
        cells: list[Blocks] = []
        for at, cell in enumerate(row.iterfind("tc")):
            is_below = cell.get("vMerge") in ("1", "true") and at < len(above)
            cells.append(repeated(above[at]) if is_below else [Text(_text(cell))])
        grid.rows.append(cells)
    return grid
