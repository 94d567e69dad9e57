"""HTML: headings, paragraphs and tables. Nothing is fetched and no script runs."""

import re
from dataclasses import dataclass, field
from html.parser import HTMLParser

from parsing.builder import Builder
from parsing.document import ParsedDocument
from parsing.formats.blocks import Blocks, Grid, Text, repeated, span_of, write_blocks
from parsing.formats.grid import check_cells
from parsing.formats.input_file import Source
from parsing.formats.properties import as_metadata

_OPENING = re.compile(
    r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*){0,5}<(?:!doctype\s+html|(html|head|body|meta)|(table|div|p|h1))\b",
    re.IGNORECASE | re.DOTALL,
)
_CHARSET = re.compile(rb"<meta[^>]{0,200}charset\s*=\s*[\"']?([\w-]+)", re.IGNORECASE)
_HIDDEN = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_SPACE = re.compile(r"[ \t\r\n\f]+")
_UNSEEN = {"script", "style", "template", "svg", "datalist"}
_VOID = {"br", "hr", "img", "input", "meta", "link", "col", "wbr", "area", "base", "source", "embed"}
# Their end tag may be left out, so there is no telling where a hidden one ends.
_OPEN_ENDED = {"p", "li", "td", "th", "tr", "dd", "dt", "option", "body", "html", "tbody", "thead"}
_BREAKING = {
    *("p", "div", "li", "ul", "ol", "dl", "dt", "dd", "pre", "hr", "blockquote", "address", "title", "body"),
    *("section", "article", "header", "footer", "nav", "main", "aside", "form", "figure", "figcaption"),
    *("caption", "option", "summary", "details", "fieldset", "legend", "center"),
}
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_PROPERTIES = {"author": "author", "description": "subject", "keywords": "keywords"}
_MAX_DEPTH = 100


def recognises(source: Source) -> bool:
    if source.opening is None:
        return False
    found = _OPENING.match(source.opening)
    if source.suffix in (".html", ".htm", ".xhtml"):
        return bool(found) or "<" in source.opening
    return bool(found and not (found[2] and source.suffix in (".md", ".markdown", ".txt")))


def read(source: Source) -> ParsedDocument:
    builder = Builder("text/html")
    declared = _CHARSET.search(source.head)
    builder.metadata = as_metadata(
        write_html(source.text(declared[1].decode() if declared else None), builder)
    )
    return builder.finish()


def write_html(html: str, builder: Builder) -> dict[str, str]:
    """Returns what the page says about itself."""
    check_cells(html.count("<td") + html.count("<TD"))
    parser = _Parser()
    parser.feed(html)
    parser.close()
    parser.flush()
    write_blocks(parser.blocks, builder)
    parser.blocks.clear()
    return parser.properties


@dataclass
class _Table:
    outside: Blocks
    grid: Grid = field(default_factory=Grid)
    # By column: the last row that a cell from above reaches into, and that cell.
    spans: dict[int, tuple[int, Blocks]] = field(default_factory=dict)

    def fill(self) -> None:
        rows = self.grid.rows
        while rows and (span := self.spans.get(len(rows[-1]))) and span[0] >= len(rows):
            rows[-1].append(repeated(span[1]))

    def new_row(self) -> None:
        self.fill()
        self.grid.rows.append([])

    def new_cell(self, across: int, down: int) -> Blocks:
        if not self.grid.rows:
            self.new_row()
        self.fill()
        cells: list[Blocks] = [[] for _ in range(across)]
        for cell in cells:
            self.spans[len(self.grid.rows[-1])] = len(self.grid.rows) + down - 1, cell
            self.grid.rows[-1].append(cell)
        return cells[0]


class _Parser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.blocks: Blocks = []
        self.properties: dict[str, str] = {}
        self._target = self.blocks
        self._tables: list[_Table] = []
        self._pieces: list[str] = []
        self._level = 0
        self._preformatted = False
        self._skipped, self._skip_depth = "", 0

    def flush(self) -> None:
        text = "".join(self._pieces)
        if not self._preformatted:
            text = "\n".join(_SPACE.sub(" ", line).strip() for line in text.split("\n"))
        if text.strip():
            self._target.append(Text(text, self._level))
        self._pieces = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = dict(attrs)
        hidden = "hidden" in values or _HIDDEN.search(values.get("style") or "")
        if self._skip_depth:
            self._skip_depth += tag == self._skipped
        elif tag in _UNSEEN or (hidden and tag not in _VOID and tag not in _OPEN_ENDED):
            self._skipped, self._skip_depth = tag, 1
        elif tag == "meta" and (key := _PROPERTIES.get((values.get("name") or "").lower())):
            self.properties.setdefault(key, values.get("content") or "")
        elif tag == "br":
            self._pieces.append("\n")
        elif tag == "table" and len(self._tables) < _MAX_DEPTH:
            self.flush()
            self._tables.append(_Table(self._target))
            self._target.append(self._tables[-1].grid)
        elif tag == "tr" and self._tables:
            self.flush()
            self._tables[-1].new_row()
        elif tag in ("td", "th") and self._tables:
            self.flush()
            spans = span_of(values.get("colspan")), span_of(values.get("rowspan"))
            self._target = self._tables[-1].new_cell(*spans)
        elif tag in _BREAKING or tag in _HEADINGS:
            self.flush()
            self._level = _HEADINGS.get(tag, 0)
            self._preformatted |= tag == "pre"

    def handle_endtag(self, tag: str) -> None:
        if self._skip_depth:
            self._skip_depth -= tag == self._skipped
        elif tag == "table" and self._tables:
            self.flush()
            self._tables[-1].fill()
            self._target = self._tables.pop().outside
        elif tag in _BREAKING or tag in _HEADINGS or tag in ("td", "th"):
            if tag == "title":
                self.properties.setdefault("title", "".join(self._pieces))
            self.flush()
            self._level = 0
            self._preformatted &= tag != "pre"
            if tag == "caption" and self._tables and isinstance(self._target[-1:] and self._target[-1], Text):
                self._target[-2:] = self._target[-2:][::-1]  # It is shown above its table.

    def handle_data(self, data: str) -> None:
        if not self._skip_depth:
            self._pieces.append(data if self._preformatted else _SPACE.sub(" ", data))
