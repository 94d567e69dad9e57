"""HTML: headings, paragraphs and tables. Nothing is fetched and no script runs."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from parsing.builder import Builder
from parsing.document import ParsedDocument
from parsing.formats.blocks import Blocks, Grid, Text, repeated, span_of, write_blocks
from parsing.formats.css import Appearance, Cascade
from parsing.formats.grid import check_cells
from parsing.formats.input_file import InputFile
from parsing.formats.properties import as_metadata

_OPENING = re.compile(
    r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*){0,5}<(?:!doctype\s+html|(html|head|body|meta)|(table|div|p|h1))\b",
    re.IGNORECASE | re.DOTALL,
)
_CHARSET = re.compile(rb"<meta[^>]{0,200}charset\s*=\s*[\"']?([\w-]+)", re.IGNORECASE)
_SPACE = re.compile(r"[ \t\r\n\f]+")
_UNSEEN = {"script", "style", "template", "svg", "datalist", "iframe", "noembed", "noframes"}
_BREAKING = {
    *("p", "div", "li", "ul", "ol", "dl", "dt", "dd", "pre", "hr", "blockquote", "address", "title", "body"),
    *("section", "article", "header", "footer", "nav", "main", "aside", "form", "figure", "figcaption"),
    *("option", "summary", "details", "fieldset", "legend", "center", "tr", "td", "th"),
}
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_PROPERTIES = {"author": "author", "description": "subject", "keywords": "keywords"}
_MAX_DEPTH = 100


def recognises(source: InputFile) -> bool:
    if source.opening is None:
        return False
    found = _OPENING.match(source.opening)
    if source.suffix in (".html", ".htm", ".xhtml"):
        return bool(found) or "<" in source.opening
    return bool(found and not (found[2] and source.suffix in (".md", ".markdown", ".txt")))


def read(source: InputFile) -> ParsedDocument:
    builder = Builder("text/html")
    declared = _CHARSET.search(source.head)
    builder.metadata = as_metadata(
        write_html(source.text(declared[1].decode() if declared else None), builder)
    )
    return builder.finish()


def write_html(html: str, builder: Builder) -> dict[str, str]:
    """Returns what the page says about itself."""
    check_cells(html.count("<td") + html.count("<TD"))
    tree = LexborHTMLParser(html)
    properties = {"title": title.text()} if (title := tree.css_first("head > title")) else {}
    for meta in tree.css("meta[name]"):
        if key := _PROPERTIES.get((meta.attributes["name"] or "").lower()):
            properties.setdefault(key, meta.attributes.get("content") or "")
    blocks = _Reader(Cascade(tree)).blocks(tree.root, None, 0) if tree.root else []
    del tree, title  # The document takes as much memory again.
    write_blocks(blocks, builder)
    return properties


class _Open(NamedTuple):
    """An element that is being read."""

    children: Iterator[LexborNode]
    appearance: Appearance
    level: int  # of a heading
    preformatted: bool
    is_block: bool


class _Reader:
    def __init__(self, styles: Cascade) -> None:
        self._styles = styles

    def blocks(self, parent: LexborNode, appearance: Appearance | None, depth: int) -> Blocks:
        """Walks without recursion, since tags that are never closed nest thousands deep."""
        found: Blocks = []
        pieces: list[str] = []
        stack = [_Open(parent.iter(include_text=True), appearance or self._styles.page, 0, False, True)]
        while stack:
            outer = stack[-1]
            node = next(outer.children, None)
            tag = node and node.tag
            if node is None:
                if stack.pop().is_block:
                    found += _paragraph(pieces, outer)
            elif tag == "-text":
                text = node.text_content or ""
                if outer.appearance.is_legible or text.isspace():
                    pieces.append(text if outer.preformatted else _SPACE.sub(" ", text))
            elif (
                tag in _UNSEEN
                or not node.is_element_node
                or not (own := self._styles.appearance(node, outer.appearance))
            ):
                continue
            elif tag == "br":
                pieces.append("\n")
            elif tag == "table" and depth < _MAX_DEPTH:
                found += _paragraph(pieces, outer) + self._table(node, own, depth + 1)
            else:
                if is_block := tag in _BREAKING or tag in _HEADINGS:
                    found += _paragraph(pieces, outer)
                level, preformatted = (
                    _HEADINGS.get(tag or "", outer.level),
                    outer.preformatted or tag == "pre",
                )
                stack.append(_Open(node.iter(include_text=True), own, level, preformatted, is_block))
        return found

    def _shown(
        self, parent: LexborNode, appearance: Appearance, *tags: str
    ) -> Iterator[tuple[LexborNode, Appearance]]:
        for node in parent.iter():
            if node.tag in tags and (own := self._styles.appearance(node, appearance)):
                yield node, own

    def _table(self, table: LexborNode, appearance: Appearance, depth: int) -> Blocks:
        captions = [
            block for part in self._shown(table, appearance, "caption") for block in self.blocks(*part, depth)
        ]
        sections = sorted(
            self._shown(table, appearance, "thead", "tbody", "tfoot"), key=lambda s: s[0].tag == "tfoot"
        )
        grid = Grid()
        spans: dict[
            int, tuple[int, Blocks]
        ] = {}  # by column: the row where a cell from above ends, and that cell

        def fill(cells: list[Blocks]) -> None:
            while (span := spans.get(len(cells))) and span[0] > len(grid.rows):
                cells.append(repeated(span[1]))

        for row in (row for section in sections for row in self._shown(*section, "tr")):
            cells: list[Blocks] = []
            for cell, own in self._shown(*row, "td", "th"):
                fill(cells)
                across, down = (span_of(cell.attrs.get(name)) for name in ("colspan", "rowspan"))
                for blocks in [self.blocks(cell, own, depth), *([] for _ in range(across - 1))]:
                    spans[len(cells)] = len(grid.rows) + down, blocks
                    cells.append(blocks)
            fill(cells)
            grid.rows.append(cells)
        return [*captions, grid]


def _paragraph(pieces: list[str], element: _Open) -> Blocks:
    """Uses the pieces up."""
    text = "".join(pieces)
    pieces.clear()
    if not element.preformatted:
        text = "\n".join(_SPACE.sub(" ", line).strip() for line in text.split("\n"))
    return [Text(text, element.level)] if text.strip() else []
