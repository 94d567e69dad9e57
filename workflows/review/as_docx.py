"""Writes Markdown as a DOCX file, with Word's own headings, lists and tables."""

import io
import re
from datetime import UTC, datetime
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor
from markdown_it.tree import SyntaxTreeNode

from agents.literals import parser, with_literals

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ALIGNED = {"text-align:right": WD_ALIGN_PARAGRAPH.RIGHT, "text-align:center": WD_ALIGN_PARAGRAPH.CENTER}
_FONT = {"strong": "bold", "em": "italic", "s": "strike"}
_LEVELS = 9


def as_docx(markdown: str, *, title: str, language: str) -> bytes:
    writer = _Writer(_NOT_XML.sub("", title), language)
    for node in SyntaxTreeNode(parser.parse(with_literals(markdown))).children:
        writer.block(node)
    file = io.BytesIO()
    writer.document.save(file)
    return file.getvalue()


def _element(tag: str, *children: Any, **attributes: object) -> Any:
    element = OxmlElement(f"w:{tag}", {qn(f"w:{name}"): str(value) for name, value in attributes.items()})
    element.extend(children)
    return element


class _Writer:
    def __init__(self, title: str, language: str) -> None:
        self.document = document = docx.Document()
        facts = document.core_properties
        facts.title, facts.language, facts.author, facts.comments = title[:255], language, "", ""
        facts.created = facts.modified = datetime.now(UTC)
        page = document.sections[0]
        page.page_width, page.page_height = Mm(210), Mm(297)
        page.left_margin = page.right_margin = Mm(25)
        for spelling in document.styles.element.iter(qn("w:lang")):
            spelling.set(qn("w:val"), language)
        document.styles["Normal"].font.name = "Calibri"
        document.styles.add_style("Code", WD_STYLE_TYPE.CHARACTER).font.name = "Consolas"
        link = document.styles.add_style("Hyperlink", WD_STYLE_TYPE.CHARACTER).font
        link.underline, link.color.rgb = True, RGBColor(0x1D, 0x6B, 0x5B)
        # Looking a style up by its name goes through all of them.
        self.styles = {style.name: style.style_id for style in document.styles}
        self.numbering = document.part.numbering_part.element
        self.lists = 1000

    def paragraph(self, style: str = "", depth: int = 0) -> Any:
        paragraph = self.document.add_paragraph()
        if style:
            paragraph._p.style = self.styles[style]
        if depth:
            paragraph.paragraph_format.left_indent = Pt(24 * depth)
        return paragraph

    def block(self, node: SyntaxTreeNode, style: str = "", depth: int = 0) -> None:
        if node.type == "heading":
            self.inline(self.paragraph(f"Heading {node.tag[1]}"), node)
        elif node.type == "paragraph":
            self.inline(self.paragraph(style, depth), node)
        elif node.type in ("bullet_list", "ordered_list"):
            self.list(node, min(depth, _LEVELS - 1))
        elif node.type == "table":
            self.table(node)
        elif node.type in ("fence", "code_block"):
            self.run(self.paragraph(style, depth), node.content.rstrip("\n"), ("Code",))
        elif node.type == "hr":
            self.paragraph()._p.get_or_add_pPr().append(
                _element("pBdr", _element("bottom", val="single", sz=4))
            )
        else:
            for child in node.children:
                self.block(child, "Quote", depth)

    def list(self, node: SyntaxTreeNode, level: int) -> None:
        """Each list has a numbering of its own, or Word would count on from the one before."""
        ordered = node.type == "ordered_list"
        self.lists += 1
        levels = [
            _element(
                "lvl",
                _element("start", val=node.attrs.get("start", 1)),
                _element("numFmt", val="decimal" if ordered else "bullet"),
                _element("lvlText", val=f"%{at + 1}." if ordered else "•"),
                _element("pPr", _element("ind", left=480 * (at + 1), hanging=360)),
                ilvl=at,
            )
            for at in range(level + 1)
        ]
        self.numbering.insert(0, _element("abstractNum", *levels, abstractNumId=self.lists))
        self.numbering.append(_element("num", _element("abstractNumId", val=self.lists), numId=self.lists))
        own = self.lists
        for entry in node.children:
            paragraph, rest = self.paragraph("List Paragraph"), entry.children
            place = paragraph._p.get_or_add_pPr().get_or_add_numPr()
            place.get_or_add_ilvl().val, place.get_or_add_numId().val = level, own
            if rest and rest[0].type == "paragraph":
                self.inline(paragraph, rest[0])
                rest = rest[1:]
            for child in rest:
                self.block(child, depth=level + 1)

    def table(self, node: SyntaxTreeNode) -> None:
        rows = [row for part in node.children for row in part.children]
        table = self.document.add_table(len(rows), len(rows[0].children))
        table._tbl.tblStyle_val = self.styles["Table Grid"]
        table.rows[0]._tr.get_or_add_trPr().append(_element("tblHeader"))
        for row, written in zip(rows, table.rows, strict=True):
            for cell, place in zip(row.children, written.cells, strict=True):
                paragraph = place.paragraphs[0]
                paragraph.alignment = _ALIGNED.get(str(cell.attrs.get("style")))
                self.inline(paragraph, cell, ("bold",) if cell.type == "th" else ())
        # Word joins two tables that touch.
        self.paragraph()

    def inline(self, paragraph: Any, node: SyntaxTreeNode, formats: tuple[str, ...] = ()) -> None:
        if node.type in ("softbreak", "hardbreak"):
            self.run(paragraph, "\n", ())
        elif node.type == "code_inline":
            self.run(paragraph, node.content, (*formats, "Code"))
        elif node.type == "text":
            self.run(paragraph, node.content, formats)
        elif node.type == "link" and re.match("https?://|mailto:", url := str(node.attrs["href"])):
            before, link = len(paragraph._p), _element("hyperlink")
            link.set(qn("r:id"), paragraph.part.relate_to(url, RELATIONSHIP_TYPE.HYPERLINK, is_external=True))
            for child in node.children:
                self.inline(paragraph, child, (*formats, "Hyperlink"))
            link.extend(paragraph._p[before:])
            paragraph._p.append(link)
        else:
            for child in node.children:
                self.inline(paragraph, child, (*formats, _FONT[node.type]) if node.type in _FONT else formats)

    def run(self, paragraph: Any, text: str, formats: tuple[str, ...]) -> None:
        if not text:
            return
        run = paragraph.add_run(_NOT_XML.sub("", text))
        for text_format in formats:
            if text_format in self.styles:
                run._r.style = self.styles[text_format]
            else:
                setattr(run.font, text_format, True)
