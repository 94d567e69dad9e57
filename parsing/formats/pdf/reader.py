"""A PDF as a parsed document, page by page so that memory stays flat."""

from collections.abc import Iterator

import pypdfium2
import pypdfium2.raw as pdfium

from parsing.builder import Builder
from parsing.document import ParsedDocument
from parsing.errors import Unreadable
from parsing.formats import invoice_xml
from parsing.formats.encoding import decode
from parsing.formats.input_file import MAX_TEXT_BYTES, InputFile
from parsing.formats.pdf.loader import opened
from parsing.formats.pdf.scans import with_pictures_read
from parsing.formats.pdf.sheets import read_typed
from parsing.formats.properties import as_metadata
from parsing.layout.geometry import Sheet
from parsing.layout.page_writer import write_sheets
from parsing.ocr.scanner import Scanner

MAX_PAGES = 10_000
# What these show is part of the page for a reader: filled fields, typed notes, and marks drawn over text.
_SHOWN = {
    pdfium.FPDF_ANNOT_WIDGET,
    pdfium.FPDF_ANNOT_FREETEXT,
    pdfium.FPDF_ANNOT_SQUARE,
    pdfium.FPDF_ANNOT_REDACT,
    pdfium.FPDF_ANNOT_HIGHLIGHT,
    pdfium.FPDF_ANNOT_STRIKEOUT,
}
_PROPERTIES = {
    "title": "Title",
    "author": "Author",
    "subject": "Subject",
    "keywords": "Keywords",
    "created": "CreationDate",
    "modified": "ModDate",
}


def recognises(source: InputFile) -> bool:
    if source.head.startswith(b"PK\x03\x04"):  # An archive may hold a PDF uncompressed.
        return False
    # Mail gateways put bytes before the header; a text that only mentions one has no objects.
    return source.head.startswith(b"%PDF-") or (b"%PDF-" in source.head[:1024] and b" obj" in source.head)


def read(source: InputFile) -> ParsedDocument:
    builder = Builder("application/pdf")
    with opened(str(source.path)) as pdf:
        if len(pdf) > MAX_PAGES:
            raise Unreadable("too_many_pages", str(MAX_PAGES))
        write_sheets(_sheets(pdf, source.scanner), builder)
        xml = _embedded_invoice(pdf)
        builder.metadata = as_metadata({key: _property(pdf, name) for key, name in _PROPERTIES.items()})
    if xml and builder.is_empty:  # The pages are pictures, so the XML is all there is to read.
        invoice_xml.write_values(xml, builder)
    return builder.finish(invoice_xml=xml)


def _property(pdf: pypdfium2.PdfDocument, name: str) -> str:
    try:
        return str(pdf.get_metadata_value(name))
    except UnicodeError:
        return ""


def _sheets(pdf: pypdfium2.PdfDocument, scanner: Scanner) -> Iterator[Sheet]:
    broken = 0
    for index in range(len(pdf)):
        try:
            page = _flattened(pdf, index)
            try:
                sheet = with_pictures_read(page, read_typed(page, index + 1), scanner)
            finally:
                page.close()
        except pypdfium2.PdfiumError:
            broken += 1
            sheet = Sheet(index + 1, 1, 1, [], unread=True)
        yield sheet
    if broken and broken == len(pdf):
        raise Unreadable("damaged")


def _flattened(pdf: pypdfium2.PdfDocument, index: int) -> pypdfium2.PdfPage:
    page = pdf[index]
    for number in range(pdfium.FPDFPage_GetAnnotCount(page)):
        annotation = pdfium.FPDFPage_GetAnnot(page, number)
        kind = pdfium.FPDFAnnot_GetSubtype(annotation)
        pdfium.FPDFPage_CloseAnnot(annotation)
        if kind in _SHOWN:
            page.render(scale=0.02).close()  # Drawing makes the appearances that the file leaves out.
            pdfium.FPDFPage_Flatten(page, pdfium.FLAT_NORMALDISPLAY)
            page.close()
            return pdf[index]
    return page


def _embedded_invoice(pdf: pypdfium2.PdfDocument) -> str | None:
    for index in range(pdf.count_attachments()):
        try:
            attachment = pdf.get_attachment(index)
            if not attachment.get_name().lower().endswith(".xml"):
                continue
            data = attachment.get_data()
        except pypdfium2.PdfiumError:
            continue
        if len(data) <= MAX_TEXT_BYTES and invoice_xml.is_invoice(xml := decode(bytes(data))):
            return invoice_xml.without_declaration(xml)
    return None
