import io
import socket
from pathlib import Path

import pytest
import reportlab
from PIL import Image, ImageDraw, ImageFont
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from host.limited import MemoryLimit, end_idle_children, run_limited
from parsing.errors import Unreadable
from parsing.formats import images
from parsing.ocr import engine, scanner
from parsing.ocr.engine import Glyph
from parsing.ocr.words import words_of
from parsing.page_images import boxes, page_image
from tests.parsing.formats.drawing import page, pdf, together
from tests.parsing.formats.making import rows_of
from tests.parsing.formats.test_mail import mail

ROWS = [
    ("header", "Description", "Quantity", "Amount"),
    ("data", "Office chair", "12", "240.00"),
    ("data", "Desk lamp", "25", "19.50"),
    ("total", "Total", "", "259.50"),
]


def picture():
    image = Image.new("L", (1100, 420), 235)
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(36)
    for number, (_, *cells) in enumerate(ROWS):
        top = 50 + 80 * number
        draw.line((40, top + 60, 1060, top + 60), fill=0, width=2)
        for left, cell in zip((60, 520, 840), cells, strict=True):
            draw.text((left, top), cell, fill=0, font=font)
    return image


def saved(image, kind="PNG"):
    file = io.BytesIO()
    image.save(file, kind)
    return file.getvalue()


def text_page_and_scan():
    file = io.BytesIO()
    canvas = Canvas(file, (264, 101))
    canvas.drawString(20, 50, "Typed")
    canvas.showPage()
    canvas.drawImage(ImageReader(picture()), 0, 0, 264, 101)
    canvas.save()
    return file.getvalue()


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
def test_an_image_gives_its_table_with_boxes_that_lie_on_the_ink(read, tmp_path, turn):
    doc = read(saved(picture().rotate(turn, expand=True)), "file")
    assert (doc.media_type, rows_of(doc.tables[0])) == ("image/png", ROWS)
    cell = doc.tables[0].rows[1].cells[2]
    ((page, (left, top, right, bottom)),) = boxes(doc, cell.start, cell.end)
    middle = (left + right) / 2, (top + bottom) / 2
    assert middle == pytest.approx(
        {0: (0.82, 0.36), 90: (0.36, 0.18), 180: (0.18, 0.64), 270: (0.64, 0.82)}[turn], abs=0.03
    )
    assert Image.open(io.BytesIO(page_image(str(tmp_path / "content"), page, 300))).width == 300


def test_faint_small_print_is_read(read):
    faint = picture().resize((550, 210)).point(lambda shade: 170 + shade // 3)
    assert [rows_of(table) for table in read(saved(faint), "file").tables] == [ROWS]


def test_the_rows_of_a_slanted_scan_hold_together(read):
    slanted = picture().rotate(4, Image.Resampling.BICUBIC, expand=True, fillcolor=235)
    assert [rows_of(table) for table in read(saved(slanted), "file").tables] == [ROWS]


def test_borders_that_touch_the_print_are_no_digits_and_keep_the_cells_apart(read):
    image = Image.new("L", (700, 300), 255)
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(30)
    rows = [
        ("Item", "Quantity", "Price"),
        ("Chair", "12", "0.50"),
        ("Lamp", "250", "9.00"),
        ("Desk", "3", "7.25"),
    ]
    for number, (item, quantity, price) in enumerate(rows):
        top = 30 + 60 * number
        for left, right in ((40, 240), (240, 440), (440, 640)):
            draw.rectangle((left, top, right, top + 60), outline=0)
        for left, cell, anchor in ((44, item, "la"), (436, quantity, "ra"), (444, price, "la")):
            draw.text((left, top + 12), cell, font=font, anchor=anchor)
    assert [row[1:] for row in rows_of(read(saved(image), "file").tables[0])] == rows


def test_german_letters_are_read_without_the_network(read, monkeypatch):
    monkeypatch.delattr(socket, "socket")
    engine._networks.cache_clear()
    line = "Größe für Bäckerei Müßig, Öl und Änderung: 1.234,50 €"
    image = Image.new("L", (1100, 90), 255)
    font = ImageFont.truetype(Path(reportlab.__file__).parent / "fonts" / "Vera.ttf", 32)
    ImageDraw.Draw(image).text((30, 25), line, font=font)
    assert read(saved(image), "file").text == line


def test_a_scanned_page_among_typed_ones_is_read(read):
    doc = read(text_page_and_scan())
    assert (doc.unread_pages, rows_of(doc.tables[0]), doc.tables[0].rows[0].page) == ([], ROWS, 2)


def test_a_scanned_page_that_there_is_no_time_for_is_named(read, monkeypatch):
    monkeypatch.setattr(scanner, "MAX_SECONDS", 0)
    doc = read(text_page_and_scan())
    assert (doc.text, doc.unread_pages) == ("Typed", [2])


def placed(image, *box):
    return lambda canvas: canvas.drawImage(ImageReader(image), *box)


STAMP = "Received by the mail room on the third of May and filed as number 4417 by the clerk on duty"


@pytest.mark.parametrize("top", [820, 700], ids=["in the margin", "over a row"])
def test_a_typed_stamp_does_not_hide_the_scan(read, top):
    scan = Image.new("L", (1100, 1556), 235)
    scan.paste(picture(), (0, 100))
    doc = read(pdf(together(placed(scan, 0, 0, 595, 842), page([30], STAMP, top=top))))
    assert ([rows_of(table) for table in doc.tables], doc.text.count(STAMP)) == ([ROWS], 1)


def test_a_scan_pasted_between_typed_lines_is_read_in_its_place(read):
    typed = together(page([50], STAMP, STAMP.upper()), page([50], "Figure 1", top=380))
    doc = read(pdf(together(typed, placed(picture(), 40, 420, 520, 198))))
    assert rows_of(doc.tables[0]) == ROWS
    assert doc.text.index(STAMP) < doc.text.index("Desk lamp") < doc.text.index("Figure 1")


def test_a_letterhead_under_typed_text_is_not_recognised(read, monkeypatch):
    monkeypatch.delattr(scanner.Scanner, "read")
    doc = read(pdf(together(placed(picture(), 0, 0, 595, 842), page([50], *[STAMP] * 8))))
    assert (doc.text.count(STAMP), doc.unread_pages) == (8, [])


def test_a_scan_that_needs_more_memory_than_allowed_says_so(tmp_path):
    (tmp_path / "a").write_bytes(saved(picture()))
    arguments = "parsing.child_process:parse", str(tmp_path / "a"), "a"
    assert "desk lamp" in run_limited(*arguments, seconds=120, memory_bytes=2**30).folded_text
    end_idle_children()  # The limit counts from what a child has already.
    with pytest.raises(MemoryLimit):
        run_limited(*arguments, seconds=120, memory_bytes=350 * 2**20)


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (saved(picture())[:500], "damaged"),
        (saved(Image.new("RGB", (50, 50), "white"), "JPEG"), "no_text"),
        (saved(Image.new("1", (1001, 1000))), "too_many_pixels"),
    ],
    ids=["cut off", "blank", "huge"],
)
def test_an_image_that_cannot_be_read_gives_its_reason(read, monkeypatch, content, code):
    monkeypatch.setattr(images, "MAX_MEGAPIXELS", 1)
    with pytest.raises(Unreadable, match=code):
        read(content, "file")


def recognised(text, unsure=""):
    letters = [
        Glyph(letter, (at + 0.5) / len(text), 0.7 if letter in unsure else 0.99, text[at - 1] == " ")
        for at, letter in enumerate(text)
        if letter != " "
    ]
    return [(word.text, word.doubtful) for word in words_of(letters, 15 * len(text), 30)]


def test_one_unsure_digit_leaves_its_figure_in_doubt():
    assert recognised("28.40 17.50", unsure="8") == [("28.40", True), ("17.50", False)]


def test_leaders_and_a_time_are_words_of_their_own():
    words = [text for text, _ in recognised("Paid.....1.2.202509:30")]
    assert words == ["Paid", ".....", "1.2.2025", "09:30"]


def test_letters_in_an_amount_become_digits_that_are_in_doubt():
    assert recognised("1O.5C No.1o 10. 50") == [("10.50", True), ("No.1o", False), ("10.50", False)]


def test_unsure_words_keep_their_place_in_the_text_of_a_mail(read, monkeypatch):
    def in_doubt(*line):
        return [word._replace(doubtful=word.text == "19.50") for word in words_of(*line)]

    monkeypatch.setattr("parsing.ocr.page.words_of", in_doubt)
    doc = read(mail("Scan", scan=saved(picture())).as_bytes(), "a.eml")
    assert [doc.text[start:end] for start, end in doc.doubts] == ["19.50"]
