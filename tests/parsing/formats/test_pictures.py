import io

import docx
import pytest
import xlsxwriter
from docx.shared import Cm
from PIL import Image

from parsing.ocr.scanner import Scanner
from tests.parsing.formats.making import links, package, rows_of, zipped
from tests.parsing.formats.test_scans import ROWS, picture, saved

SCAN = saved(picture())


def word(content=SCAN, centimetres=15):
    document, file = docx.Document(), io.BytesIO()
    document.add_paragraph("Typed")
    document.add_picture(io.BytesIO(content), width=Cm(centimetres))
    document.save(file)
    return file.getvalue()


def workbook():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "Typed")
        sheet.insert_image(2, 0, "scan.png", {"image_data": io.BytesIO(SCAN)})
    return file.getvalue()


def slides(content=SCAN, crop=""):
    shown = f'<pic><blipFill><blip r:embed="image"/>{crop}</blipFill></pic>'
    parts = {
        "ppt/presentation.xml": '<p xmlns:r="urn:r"><sldIdLst><sldId r:id="slide"/></sldIdLst></p>',
        "ppt/_rels/presentation.xml.rels": links(slide="slides/one.xml"),
        "ppt/slides/one.xml": f'<sld xmlns:r="urn:r"><sp><p><r><t>Typed</t></r></p></sp>{shown}</sld>',
        "ppt/slides/_rels/one.xml.rels": links(image="../media/image1"),
        "ppt/media/image1": content,
    }
    return package("ppt/presentation.xml", parts)


def open_text():
    frame = '<frame o:width="15cm" o:height="6cm"><image o:href="Pictures/a.png"/></frame>'
    content = f'<root xmlns:o="urn:o"><body><p>Typed{frame}</p></body></root>'
    kind = "application/vnd.oasis.opendocument.text"
    return zipped({"mimetype": kind, "content.xml": content, "Pictures/a.png": SCAN})


def rich_text():
    return r"{\rtf1 Typed{\*\shppict{\pict\pngblip " + SCAN.hex() + r"}}{\nonshppict{\pict\wmetafile8 00}}}"


@pytest.mark.parametrize("make", [word, workbook, slides, open_text, rich_text])
def test_a_pasted_table_is_read(read, make):
    doc = read(make(), "file")
    assert ("Typed" in doc.text, rows_of(doc.tables[-1]), doc.unread_pages) == (True, ROWS, [])


def test_what_is_cropped_away_is_not_read(read):
    text = read(slides(crop='<srcRect b="54000"/>'), "file").text
    assert ("Office chair" in text, "Desk lamp" in text) == (True, False)


def test_a_picture_in_a_format_that_cannot_be_read_is_named(read):
    doc = read(slides(b"\x01\0\0\0" + bytes(36) + b" EMF"), "file")
    assert (doc.text, doc.unread_pages) == ("Typed\n\nimage1", [2])


def test_a_picture_without_text_adds_nothing(read):
    doc = read(word(saved(Image.linear_gradient("L"))), "file")
    assert (doc.text, len(doc.pages)) == ("Typed", 1)


def test_a_logo_is_not_recognised(read, monkeypatch):
    monkeypatch.delattr(Scanner, "read")
    assert read(word(centimetres=4), "file").text == "Typed"
