import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader

from parsing.ocr.scanner import Scanner
from tests.parsing.formats.drawing import page, pdf, together

LABEL = page([50], "Price")


def value(text="150", *, left=100, grey=0, alpha=1, mode=0, size=10):
    def draw(canvas):
        canvas.saveState()
        canvas.setFillGray(grey, alpha)
        canvas.setFont("Helvetica", size)
        canvas.drawString(left, 760, text, mode=mode)
        canvas.restoreState()

    return draw


def box(grey, alpha=1, area=(98, 756, 30, 14)):
    def draw(canvas):
        canvas.saveState()
        canvas.setFillGray(grey, alpha)
        canvas.rect(*area, stroke=0, fill=1)
        canvas.restoreState()

    return draw


def picture(shade, area=(98, 756, 30, 14)):
    return lambda canvas: canvas.drawImage(ImageReader(Image.new("L", (8, 8), shade)), *area)


def clipped(drawing, *area):
    def draw(canvas):
        canvas.saveState()
        path = canvas.beginPath()
        path.rect(*area)
        canvas.clipPath(path, stroke=0)
        drawing(canvas)
        canvas.restoreState()

    return draw


def in_form(*drawings):
    def draw(canvas):
        canvas.beginForm("form")
        together(*drawings)(canvas)
        canvas.endForm()
        canvas.doForm("form")

    return draw


def line(*ends):
    return lambda canvas: canvas.line(*ends)


GONE = {
    "white on white": [value(grey=1)],
    "nearly white": [value(grey=0.98)],
    "grey on grey": [box(0.6), value(grey=0.6)],
    "white on a white picture": [picture(255), value(grey=1)],
    "invisible mode": [value(mode=3)],
    "transparent": [value(alpha=0)],
    "off the page": [value(left=700)],
    "clipped": [clipped(value(), 0, 0, 90, 842)],
    "under a box": [value(), box(1)],
    "under a picture": [value(), picture(240)],
    "under a box in a form": [in_form(value(), box(1))],
    "tiny": [value(size=0.8)],
    "struck out": [value(), line(100, 763, 117, 763)],
    "struck out first": [line(100, 763, 117, 763), value()],
    "struck out aslant": [value(), line(99, 759, 118, 768)],
}
SEEN = {
    "pale": [value(grey=0.85)],
    "white on a dark picture": [picture(30), value(grey=1)],
    "highlighted": [value(), box(0.5, alpha=0.3)],
    "under a box that is clipped away": [value(), clipped(box(1), 0, 0, 90, 842)],
    "small": [value(size=4)],
    "underlined": [value(), line(100, 758.5, 117, 758.5)],
    "on a grid": [line(90, 763, 500, 763), value()],
    "on a box over a border": [value(grey=1), line(90, 763, 130, 763), box(1), value()],
    "grazed by a line": [value(), line(99, 763, 104, 763)],
    "covered and printed again": [value(), box(1), value()],
    "corrected": [value("44"), box(1), value()],
    "corrected under a highlight": [value("44"), box(1), value(), box(0.5, alpha=0.3)],
    "padded in white": [value("9", left=94.5, grey=1), value()],
    "cut off by its cell": [clipped(value("15099"), 0, 0, 116.7, 842)],
    "beside its old value": [value("199"), line(100, 763, 116.5, 763), value(left=116.7)],
}


@pytest.mark.parametrize("drawings", GONE.values(), ids=GONE)
def test_a_value_that_is_hidden_or_struck_out_is_not_read(read, drawings):
    assert read(pdf(together(LABEL, *drawings))).text == "Price"


@pytest.mark.parametrize("drawings", SEEN.values(), ids=SEEN)
def test_the_value_that_a_person_sees_is_read(read, drawings):
    assert read(pdf(together(LABEL, *drawings))).text.split() == ["Price", "150"]


def test_only_the_struck_word_of_a_line_is_left_out(read):
    assert read(pdf(together(value("now 199 150"), line(121, 763, 138, 763)))).text.split() == ["now", "150"]


def test_small_signs_under_a_highlight_are_read(read):
    def figures(canvas):
        canvas.setFont("Times-Roman", 4.5)
        for step in range(40):
            canvas.drawString(100 + step / 7, 700 - step * 9.07, "-1.50")

    doc = read(pdf(together(figures, box(0.5, alpha=0.3, area=(90, 300, 60, 420)))))
    assert doc.text.split() == ["-1.50"] * 40


SCAN = picture(200, (0, 0, 595, 842))
WORDS = "150 one two three four five six seven eight nine ten eleven twelve"


@pytest.mark.parametrize(
    ("drawings", "text"),
    [
        ([SCAN, value(WORDS, mode=3)], WORDS),
        ([SCAN, value(WORDS, alpha=0)], WORDS),
        ([value(WORDS), SCAN], WORDS),
        ([SCAN, value(WORDS, mode=3), box(0, area=(98, 756, 20, 14))], WORDS.replace("150", "███")),
        ([SCAN, page([50], *[WORDS] * 9, top=700), value("unseen", mode=3)], " ".join([WORDS] * 9)),
    ],
    ids=["invisible", "transparent", "under the scan", "redacted", "not on a letterhead"],
)
def test_the_text_layer_of_a_scan_is_read_in_place_of_its_picture(read, monkeypatch, drawings, text):
    monkeypatch.delattr(Scanner, "read")
    assert read(pdf(together(*drawings))).text.split() == text.split()


@pytest.mark.parametrize(
    ("first", "second", "width", "words"),
    [("230.0", "0", 25, ["230.00"]), ("230", ",50", 16.7, ["230,50"]), ("230.0", "0", 40, ["230.0", "0"])],
)
def test_decimals_that_are_placed_apart_stay_with_their_amount(read, first, second, width, words):
    assert read(pdf(together(value(first), value(second, left=102.8 + width)))).text.split() == words
