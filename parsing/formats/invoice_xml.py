"""Electronic invoices in XML (CII and UBL): recognises them and gives a text that holds every value."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from parsing.builder import Builder
from parsing.document import ParsedDocument
from parsing.errors import Unreadable
from parsing.formats.grid import check_cells
from parsing.formats.input_file import InputFile

_ROOT = re.compile(
    r"<(?:[\w.-]+:)?(?:CrossIndustry(?:Invoice|Document)|Invoice|CreditNote)\s[^>]*urn:(?:un|ferd|oasis):"
)
_DECLARATION = re.compile(r"\A[\s\ufeff]*<\?xml[^>]*\?>\s*")
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_SHOWN_ATTRIBUTES = ("currencyID", "unitCode")


def recognises(source: InputFile) -> bool:
    return is_invoice(source.opening or "")


def is_invoice(text: str) -> bool:
    return text.lstrip("\ufeff \t\r\n").startswith("<") and bool(_ROOT.search(text, 0, 16384))


def without_declaration(xml: str) -> str:
    """The declaration names the encoding of bytes, which a decoded text no longer has."""
    return _DECLARATION.sub("", xml).replace("\0", "")


def read(source: InputFile) -> ParsedDocument:
    xml = without_declaration(source.text())
    builder = Builder("application/xml")
    write_values(xml, builder)
    return builder.finish(invoice_xml=xml)


def write_values(xml: str, builder: Builder) -> None:
    check_cells(xml.count("</"))
    try:
        root = fromstring(xml)
        sections = list(_sections(root))
    except (ParseError, DefusedXmlException, RecursionError) as error:
        raise Unreadable("damaged", str(error)) from error
    for number, (title, lines) in enumerate(sections):
        builder.heading(title, 2 if number else 1)
        builder.paragraph("\n".join(lines))


def _sections(element: Element) -> Iterator[tuple[str, list[str]]]:
    yield _label(element), [line for child in element if not len(child) for line in _lines(child, None)]
    for child in element:
        if child.tag.endswith("TradeTransaction"):  # CII wraps parties, lines and totals in this one.
            yield from _sections(child)
        elif len(child):
            yield _label(child), [line for part in child for line in _lines(part, None)]


def _lines(element: Element, parent: Element | None) -> Iterator[str]:
    value = " ".join((element.text or "").split())
    if "mimeCode" in element.attrib:  # An attached file in Base64.
        value = element.get("filename", "")
    if value:
        label = f"{_label(parent)}, {_label(element)}" if parent is not None else _label(element)
        yield " ".join([f"{label}: {value}", *filter(None, map(element.get, _SHOWN_ATTRIBUTES))])
    for child in element:
        yield from _lines(child, element)


def _label(element: Element) -> str:
    return _WORD_START.sub(" ", element.tag.rpartition("}")[2])
