import io

import pypdfium2
import pytest
from PIL import Image
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.lib.utils import ImageReader, simpleSplit

from parsing.errors import Unreadable
from parsing.formats import registry
from parsing.formats.pdf import reader
from parsing.page_images import boxes, page_image
from tests.parsing.formats.drawing import page, pdf, rows, together

HELLO = page([50], "Hello reader")
INVOICE_XML = '<Invoice xmlns="urn:oasis:names:specification:ubl:schema:xsd:Invoice-2"><ID>Ä-1</ID></Invoice>'


def scan(canvas):
    canvas.drawImage(ImageReader(Image.new("L", (20, 20), 200)), 0, 0, 595, 842)


def edited(data, change):
    document, file = pypdfium2.PdfDocument(data), io.BytesIO()
    change(document)
    document.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (pdf(HELLO, encrypt="secret"), "password"),
        (pdf(HELLO)[:400], "damaged"),
        (bytes(range(256)) * 4, "damaged"),
        (b"", "empty"),
        (pdf(lambda canvas: None), "empty"),
        (pdf(scan), "no_text"),
    ],
    ids=["locked", "cut off", "noise", "no bytes", "blank", "scan"],
)
def test_a_pdf_that_cannot_be_read_gives_its_reason(read, content, code):
    with pytest.raises(Unreadable) as refusal:
        read(content)
    assert refusal.value.code == code


def test_limits_are_refused_with_the_limit(read, monkeypatch):
    assert registry.MAX_BYTES >= 200 * 2**20
    assert reader.MAX_PAGES >= 5000
    monkeypatch.setattr(reader, "MAX_PAGES", 2)
    assert len(read(pdf(HELLO, HELLO)).pages) == 2
    with pytest.raises(Unreadable, match="too_many_pages: 2"):
        read(pdf(HELLO, HELLO, HELLO))
    monkeypatch.setattr(registry, "MAX_BYTES", 2**20)
    with pytest.raises(Unreadable, match="too_large: 1 MB"):
        read(pdf(HELLO) + bytes(2**20))


def test_the_content_tells_the_type_and_an_owner_password_does_not_lock(read):
    doc = read(pdf(HELLO, encrypt=StandardEncryption("", "owner", canCopy=0)), "notes.txt")
    assert (doc.media_type, doc.text) == ("application/pdf", "Hello reader")


def test_scanned_pages_among_others_are_named(read):
    doc = read(pdf(HELLO, together(scan, page([280], "2", top=30)), lambda canvas: None, HELLO))
    assert (len(doc.pages), doc.unread_pages) == (4, [2])


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
@pytest.mark.parametrize("shown", [0, 90])
def test_a_turned_page_is_read_upright_and_its_boxes_lie_on_the_ink(read, tmp_path, turn, shown):
    def draw(canvas):
        canvas.translate(297, 421)
        canvas.rotate(turn)
        page((1, -150, -220), "*Artikel|Menge|Betrag", "Kabel|2|10,00", "Maus|1|8,00", top=200)(canvas)

    doc = read(edited(pdf(draw), lambda document: document[0].set_rotation(shown)))
    assert rows(doc.tables[0]) == ["Kabel|2|10,00", "Maus|1|8,00"]
    image = Image.open(io.BytesIO(page_image(str(tmp_path / "content"), 1, 800))).convert("L")
    assert image.width == 800
    for word in doc.words:
        left, top, right, bottom = word.box
        image.paste(
            255,
            (
                int(left * 800) - 1,
                int(top * image.height) - 1,
                int(right * 800) + 2,
                int(bottom * image.height) + 2,
            ),
        )
        assert (right - left) * (bottom - top) < 0.002
    assert image.getextrema()[0] > 200


def test_the_words_of_a_span_share_one_box_in_each_line(read):
    doc = read(pdf(page([50], "one two three", "four five")))
    found = boxes(doc, doc.text.index("two"), doc.text.index(" five"))
    assert [number for number, _ in found] == [1, 1]
    assert found[0][1][0] > found[1][1][0] == pytest.approx(50 / 595, abs=0.002)
    assert boxes(doc, 3, 3) == []


def test_columns_of_prose_are_read_one_after_the_other(read):
    left, right = (
        ("the left column tells of ships and harbours " * 6),
        ("while this one speaks about hills and roads " * 6),
    )
    columns = [page([x], *simpleSplit(text, "Helvetica", 10, 235)) for x, text in ((50, left), (300, right))]
    doc = read(pdf(together(*columns)))
    assert (doc.text.split(), doc.tables) == ((left + right).split(), [])


def test_an_address_stays_apart_from_the_fields_beside_it(read):
    lines = ["Beispiel GmbH|Rechnungsnummer|R-17", "Hafenweg 1|Datum|01.04.2025", "20457 Hamburg"]
    assert read(pdf(page((50, 330, 450), *lines))).text == (
        "Beispiel GmbH\nHafenweg 1\n20457 Hamburg\n\nRechnungsnummer\tR-17\nDatum\t01.04.2025"
    )


def test_headings_are_told_by_size_weight_and_number(read):
    def title(canvas):
        canvas.setFont("Helvetica", 18)
        canvas.drawString(50, 790, "Supply Agreement")

    prose = "The supplier delivers the goods within ten days of each order."
    doc = read(pdf(together(title, page([50], "*1. Delivery", prose, prose, "", "*1.1 Delay", prose))))
    headings = [
        (doc.text[block.start : block.end], block.level) for block in doc.blocks if block.kind == "heading"
    ]
    assert headings == [("Supply Agreement", 1), ("1. Delivery", 2), ("1.1 Delay", 3)]


def test_hyphenation_at_line_ends_is_mended(read):
    lines = ["Die Kündigungs-", "frist und das Liefer-", "und Leistungsdatum der E-", "Mail an Nord-", "Ost"]
    assert (
        read(pdf(page([50], *lines))).text
        == "Die Kündigungsfrist und das Liefer- und Leistungsdatum der E-Mail an Nord-Ost"
    )


def test_text_printed_twice_for_boldness_is_read_once(read):
    assert (
        read(
            pdf(
                together(
                    page([50], "Amount due 100"),
                    page([50.4], "Amount", top=760.2),
                    page([50.3], "Amount due 100"),
                )
            )
        ).text
        == "Amount due 100"
    )


def test_a_slanted_watermark_stays_out_of_the_lines(read):
    def watermark(canvas):
        canvas.translate(60, 740)
        canvas.rotate(40)
        canvas.drawString(0, 0, "COPY")

    assert (
        read(pdf(together(page([50], "one two", "three four"), watermark))).text
        == "one two\nthree four\n\nCOPY"
    )


def test_a_filled_form_shows_its_values_beside_their_labels(read):
    def field(canvas):
        canvas.acroForm.textfield(name="name", value="Erika", x=120, y=755, width=100, height=16, fontSize=10)

    assert read(pdf(together(page([50], "First name"), field))).text == "First name\tErika"


def box(canvas):
    canvas.rect(88, 757, 31, 12, stroke=0, fill=1)


def marker(canvas):
    canvas.setLineWidth(12)
    canvas.line(88, 763, 119, 763)


SECRET = page((50, 90, 122), "Fee of|12345|a year")


@pytest.mark.parametrize(
    "drawings", [(SECRET, box), (box, SECRET), (SECRET, marker)], ids=["over", "under", "marker"]
)
def test_text_hidden_by_a_black_box_is_not_read(read, drawings):
    assert read(pdf(together(*drawings))).text.split() == ["Fee", "of", "█████", "a", "year"]


def test_light_text_on_a_dark_band_and_text_in_a_frame_are_read(read):
    def banded(canvas):
        canvas.rect(40, 755, 300, 15, fill=1)
        canvas.setFillGray(1)
        SECRET(canvas)

    def framed(canvas):
        canvas.rect(40, 750, 300, 25, fill=1)
        canvas.setFillGray(1)
        canvas.rect(41, 751, 298, 23, stroke=0, fill=1)
        canvas.setFillGray(0)
        SECRET(canvas)

    assert read(pdf(banded, framed)).text.count("12345") == 2


def test_an_embedded_invoice_is_found_among_other_attachments(read):
    def attach(document):
        document.new_attachment("a.xml").set_data(b"<other/>")
        document.new_attachment("factur-x.xml").set_data(f'<?xml version="1.0"?>\n{INVOICE_XML}'.encode())

    assert read(edited(pdf(HELLO), attach)).invoice_xml == INVOICE_XML
    assert read(pdf(HELLO)).invoice_xml is None
    assert "ID: Ä-1" in read(edited(pdf(scan), attach)).text


def test_a_full_line_runs_on_unless_it_and_the_next_both_open_with_a_label(read):
    lines = [
        "Oak chest: estimate 120.00; iron bands; sold as seen; condition very good",
        "Walnut writing desk: estimate 75.00; two drawers; condition a little worn",
        "Around the feet",
    ]
    assert read(pdf(page([50], *lines))).text.splitlines() == [lines[0], " ".join(lines[1:])]
