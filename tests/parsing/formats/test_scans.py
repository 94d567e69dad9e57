import io

import pytest
from PIL import Image, ImageDraw, ImageFont
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from parsing.errors import Unreadable
from parsing.formats import images
from parsing.formats.registry import read_file
from parsing.ocr import program, scanner
from parsing.ocr.readings import Word, voted, with_whole_numbers
from parsing.page_images import boxes, page_image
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


@pytest.mark.parametrize("turn", [0, 90])
def test_an_image_gives_its_table_with_boxes_that_lie_on_the_ink(read, tmp_path, turn):
    doc = read(saved(picture().rotate(turn, expand=True)), "file")
    assert (doc.media_type, rows_of(doc.tables[0])) == ("image/png", ROWS)
    cell = doc.tables[0].rows[1].cells[2]
    ((page, (left, top, right, bottom)),) = boxes(doc, cell.start, cell.end)
    middle = (left + right) / 2, (top + bottom) / 2
    assert middle == pytest.approx((0.36, 0.18) if turn else (0.82, 0.36), abs=0.03)
    assert Image.open(io.BytesIO(page_image(str(tmp_path / "content"), page, 300))).width == 300


def test_faint_small_print_is_read_twice_and_no_line_is_doubled(read, monkeypatch):
    monkeypatch.setattr(scanner, "_CLEAR", 101)
    faint = picture().resize((550, 210)).point(lambda shade: 170 + shade // 3)
    assert [rows_of(table) for table in read(saved(faint), "file").tables] == [ROWS]


def test_only_the_scanned_page_of_a_pdf_goes_to_tesseract(tmp_path):
    (tmp_path / "a").write_bytes(text_page_and_scan())
    asked = []
    doc = read_file(str(tmp_path / "a"), "a", lambda: asked.append(1) or program.find_tesseract())
    assert (len(asked), doc.unread_pages, rows_of(doc.tables[0])) == (1, [], ROWS)
    assert doc.tables[0].rows[0].page == 2


def test_without_tesseract_a_scan_is_refused_and_a_scanned_page_is_named(tmp_path):
    (tmp_path / "a").write_bytes(text_page_and_scan())
    (tmp_path / "b").write_bytes(saved(picture()))
    doc = read_file(str(tmp_path / "a"), "a", lambda: "")
    assert (doc.text, doc.unread_pages) == ("Typed", [2])
    with pytest.raises(Unreadable, match="no_ocr"):
        read_file(str(tmp_path / "b"), "b", lambda: "")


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


def test_a_line_that_the_reading_of_the_page_missed_is_found_by_its_ink(read, monkeypatch):
    whole_page = scanner.Scanner._lines
    monkeypatch.setattr(scanner.Scanner, "_lines", lambda *arguments: whole_page(*arguments)[:-1])
    assert rows_of(read(saved(picture()), "file").tables[0]) == ROWS


def test_readings_vote_on_a_figure_and_a_close_vote_leaves_it_in_doubt():
    def vote(*texts):
        first, *others = ([Word(text, 0, 0, 100, 30, 90)] for text in texts)
        return [(word.text, word.doubtful) for word in voted(first, others)]

    assert vote("28.48", "28.40", "28.40", "28.40") == [("28.40", True)]
    assert vote("2840", "28.40", "2840", "26.40") == [("28.40", False)]


def test_letters_in_an_amount_become_digits_that_are_in_doubt():
    line = [Word(text, 200 * at, 0, 100, 30, 95) for at, text in enumerate(["1O.5C", "No.1o", "10.50"])]
    assert [(word.text, word.doubtful) for word in with_whole_numbers(line)] == [
        ("10.50", True),
        ("No.1o", False),
        ("10.50", False),
    ]


def test_unsure_words_keep_their_place_in_the_text_of_a_mail(read, monkeypatch):
    monkeypatch.setattr(Word, "doubtful", property(lambda word: word.text == "19.50"))
    doc = read(mail("Scan", scan=saved(picture())).as_bytes(), "a.eml")
    assert [doc.text[start:end] for start, end in doc.doubts] == ["19.50"]
