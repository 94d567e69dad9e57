"""One PDF page as a sheet: its words and rules, turned so that most of its text stands upright."""

import math
import re
import struct
from collections import Counter
from collections.abc import Iterable, Iterator
from ctypes import c_double, c_ushort, create_string_buffer
from itertools import islice
from typing import NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

from parsing.document import Box
from parsing.formats.pdf import bindings
from parsing.formats.pdf.drawings import Drawings, Rectangle, read_drawings
from parsing.layout.geometry import Rule, Sheet, Token
from parsing.unicode import normalise

HIDDEN = "█"
# PDFium marks a hyphen at a line's end with U+0002 or U+FFFE, and leaves the line break out.
# Leaders of dots or underscores are words of their own, so that they join no label to its value.
_WORD = re.compile(r"[^\s\x02\ufffe]+[\x02\ufffe]?|[\x02\ufffe]")
_LEADER = re.compile(r"\.{4,}|_{4,}|…{2,}")
_LINE_END_HYPHENS = "\x02\ufffe\u00ad"
_BOLD = re.compile(rb"bold|black|heavy|demi|cmbx|sfbx|-bd", re.IGNORECASE)
_ITALIC = re.compile(rb"ital|obli|cmti|sfti|-it", re.IGNORECASE)
_SLANTED = 4  # in place of a number of quarter turns

_floats = bindings.Slots(6)
_boxes = bindings.Slots(8)
_TWO_BOXES = struct.Struct("8f")
_origin = bindings.Slots(2, c_double)


class Style(NamedTuple):
    turns: int
    top: float
    bottom: float
    bold: bool
    italic: bool


def read_sheet(page: pypdfium2.PdfPage, number: int) -> Sheet:
    drawings = read_drawings(bindings.address(page.raw))
    text_page = page.get_textpage()
    try:
        words = _Words(page, text_page, drawings, number)
    finally:
        text_page.close()
    weights = Counter({turns: len(tokens) for turns, tokens in enumerate(words.by_turns[:_SLANTED])})
    turns = weights.most_common(1)[0][0]
    left, top, right, bottom = _upright(words.frame, turns)
    sheet = Sheet(number, right - left, bottom - top, words.by_turns[turns], top=top)
    sheet.rules = [Rule(*_upright(rule, turns)) for rule in drawings.rules]
    sheet.asides = [tokens for other, tokens in enumerate(words.by_turns) if other != turns and tokens]
    # A scan may carry a stamp or a page number as text, and outlines may stand in for all letters.
    area = sheet.width * sheet.height
    count = sum(map(len, words.by_turns))
    sheet.unread = (
        (drawings.picture_area > 0.6 * area and count < 12)
        or (not count and (drawings.picture_area > 0.02 * area or drawings.curves > 50))
        or words.garbled > max(10, count)
    )
    return sheet


def _upright(box: Rectangle, turns: int) -> Rectangle:
    """As (left, top, right, bottom) with y growing downwards, for text turned anticlockwise by `turns`."""
    left, bottom, right, top = box
    if turns == 1:
        return bottom, left, top, right
    if turns == 2:
        return -right, bottom, -left, top
    if turns == 3:
        return -top, -right, -bottom, -left
    return left, -top, right, -bottom


def _spans(text: str) -> Iterator[tuple[int, int]]:
    words = map(re.Match.span, _WORD.finditer(text))
    if not _LEADER.search(text):
        return words
    return (part for word in words for part in _around_leaders(text, *word) if part[0] < part[1])


def _around_leaders(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    for leader in _LEADER.finditer(text, start, end):
        yield start, leader.start()
        yield leader.span()
        start = leader.end()
    yield start, end


class _Words:
    """Asks PDFium only for the first and last letter of a word, unless something about it is odd."""

    def __init__(
        self, page: pypdfium2.PdfPage, text_page: pypdfium2.PdfTextPage, drawings: Drawings, number: int
    ) -> None:
        self.frame: Rectangle = page.get_bbox()
        self.by_turns: list[list[Token]] = [[] for _ in range(_SLANTED + 1)]
        self.garbled = 0
        self._number = number
        self._rotation = page.get_rotation() // 90
        left, top, right, bottom = _upright(self.frame, self._rotation)
        self._shown = left, top, (right - left) or 1.0, (bottom - top) or 1.0
        self._handle = bindings.reference(bindings.address(text_page.raw))
        self._drawings = drawings
        self._styles: dict[int, Style] = {}
        self._faces: dict[int, tuple[bool, bool]] = {}
        self._text = text = self._characters(text_page)
        self._read(_spans(text))

    def _characters(self, text_page: pypdfium2.PdfTextPage) -> str:
        """One character for each of PDFium's, so that an index into the text is an index into the page."""
        count = text_page.count_chars()
        buffer = (c_ushort * (2 * count + 2))()
        written = pdfium.FPDFText_GetText(text_page, 0, count, buffer) - 1 if count else 0
        if written == count:
            text = bytes(buffer)[: 2 * count].decode("utf-16-le", "replace")
            if len(text) == count:
                return text
        return "".join(chr(min(bindings.char_code(self._handle, at), 0x10FFFF)) for at in range(count))

    def _read(self, spans: Iterable[tuple[int, int]]) -> None:
        """Most of a PDF's reading time is spent here, so the usual word is handled without further calls."""
        handle, text, styles, number = self._handle, self._text, self._styles, self._number
        char_box, char_object, unpack = bindings.char_box, bindings.char_object, _TWO_BOXES.unpack
        values, first, last = _boxes.values, _boxes.at[0], _boxes.at[4]
        x, y, width, height = self._shown
        plain_page, dark_boxes = not self._rotation, self._drawings.dark_boxes
        upright = self.by_turns[0]
        before, last_owner, spaced = -math.inf, 0, self._types_spaces()
        for start, end in spans:
            char_box(handle, start, first)
            char_box(handle, end - 1, last)
            left, top, right, bottom, left2, top2, right2, bottom2 = unpack(values)
            owner = char_object(handle, start)
            style = styles.get(owner) or self._style(owner, start, (left, bottom, right, top))
            turns, high, low, bold, italic = style
            size = low - high
            if turns:
                left, right = min(left, left2), max(right, right2)
                bottom, top = min(bottom, bottom2), max(top, top2)
            elif -0.6 * size < bottom2 - bottom < 0.6 * size and -0.1 <= left2 - left <= (end - start) * size:
                right = right2
            else:
                self._letters(start, end, owner, style)
                continue
            word = text[start:end]
            if dark_boxes and self._drawings.darkens((left, bottom, right, top)):
                self._letters(start, end, owner, style)
            elif turns or not plain_page or not (word.isascii() and word.isprintable()):
                self._add(word, (left, bottom, right, top), style)
            elif 0 < right - x < width + right - left and 0 < -bottom - y < height + top - bottom:
                box = ((left - x) / width, (-top - y) / height, (right - x) / width, (-bottom - y) / height)
                upright.append(Token(word, left, high, right, low, bold, number, box))
            if -size < left - before < 0.14 * size and not turns and len(upright) > 1:
                self._close_up(start, italic=italic)
            elif owner != last_owner and spaced and 0 < left - before < size and not turns and upright:
                upright[-1].placed = bindings.char_is_generated(handle, start - 1) == 1
            before, last_owner = right, owner

    def _types_spaces(self) -> bool:
        """Where spaces are typed, a gap without one is the border of a cell, however narrow."""
        spaces = [space.start() for space in islice(re.finditer(" ", self._text), 0, 400, 10)]
        return 4 * sum(not bindings.char_is_generated(self._handle, at) for at in spaces) > len(spaces)

    def _close_up(self, start: int, *, italic: bool) -> None:
        """PDFium sees spaces between letters that a browser has set to whole pixels."""
        before, token = self.by_turns[0][-2:]
        size = token.bottom - token.top
        if (
            abs(before.bottom - token.bottom) < 0.1 * size
            and abs(token.left - before.right) < 0.15 * size
            and not (italic and before.text[-1] == "f")  # Its box reaches into a real space.
            and bindings.char_is_generated(self._handle, start - 1) == 1
            and before.box
            and token.box
        ):
            self.by_turns[0].pop()
            before.text += token.text
            before.right = token.right
            one, other = before.box, token.box
            before.box = (
                min(one[0], other[0]),
                min(one[1], other[1]),
                max(one[2], other[2]),
                max(one[3], other[3]),
            )

    def _letters(self, start: int, end: int, owner: int, style: Style) -> None:
        """Reads a word letter by letter: parts it where it jumps, and blacks out what is hidden."""
        text, box = "", (0.0, 0.0, 0.0, 0.0)
        for index in range(start, end):
            bindings.char_box(self._handle, index, _floats.at[0])
            left, top, right, bottom, _, _ = _floats.values[:]
            owner = bindings.char_object(self._handle, index) or owner
            own = self._styles.get(owner) or self._style(owner, index, (left, bottom, right, top))
            size = style.bottom - style.top
            jumps = abs(own.bottom - style.bottom) > 0.6 * size or left > box[2] + size or right < box[0]
            if text and jumps and not style.turns:
                self._add(text, box, style)
                text = ""
            if not text:
                box, style = (left, bottom, right, top), own
            box = min(box[0], left), min(box[1], bottom), max(box[2], right), max(box[3], top)
            hidden = self._drawings.hides(owner, (left + right) / 2, (top + bottom) / 2)
            text += HIDDEN if hidden else self._text[index]
        self._add(text, box, style)

    def _add(self, text: str, box: Rectangle, style: Style) -> None:
        if not (text.isascii() and text.isprintable()):
            if text[-1] in _LINE_END_HYPHENS:
                text = text[:-1] + "-"
            self.garbled += (
                sum(letter < " " or "\ue000" <= letter < "\uf000" for letter in text) > len(text) / 2
            )
            # Some programs print every hyphen as a soft one; on a page, what has a glyph is visible.
            text = text.replace("\u00ad", "-").encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
            text = normalise(text).strip()
            if not text:
                return
        left, top, right, bottom = upright = _upright(box, self._rotation)
        x, y, width, height = self._shown
        shown: Box = ((left - x) / width, (top - y) / height, (right - x) / width, (bottom - y) / height)
        if shown[2] < 0 or shown[0] > 1 or shown[3] < 0 or shown[1] > 1:
            return
        left, _, right, _ = upright if style.turns == self._rotation else _upright(box, style.turns)
        self.by_turns[style.turns].append(
            Token(text, left, style.top, right, style.bottom, style.bold, self._number, shown)
        )

    def _style(self, owner: int, index: int, box: Rectangle) -> Style:
        """Takes the height from baseline and font size, since fonts declare all sorts of ascents."""
        bindings.char_matrix(self._handle, index, _floats.at[0])
        a, b, c, d = _floats.values[:4]
        bindings.text_size(owner, _floats.at[0])
        size = _floats.values[0]
        if b == 0 and a > 0 and size > 0:
            turns, size = 0, size * abs(d)
        else:
            quarters = math.atan2(b, a) / (math.pi / 2) + (2 if size < 0 else 0)
            turns = round(quarters) % 4 if abs(quarters - round(quarters)) < 0.08 else _SLANTED
            size = abs(size * (a * d - b * c)) / (math.hypot(a, b) or 1)
        bindings.char_origin(self._handle, index, *_origin.at)
        x, y = _origin.values[:]
        baseline = _upright((x, y, x, y), turns)[1]
        _, top, _, bottom = _upright(box, turns)
        if not 0.3 * size < bottom - top < 2.5 * size:  # Type 3 fonts have a scale of their own.
            size = max(bottom - top, 1.0)
        style = Style(turns, baseline - 0.8 * size, baseline + 0.2 * size, *self._face(owner))
        if owner:
            self._styles[owner] = style
        return style

    def _face(self, owner: int) -> tuple[bool, bool]:
        font = bindings.text_font(owner)
        if font not in self._faces:
            name = create_string_buffer(256)
            bindings.font_name(font, bindings.address(name), 256)
            self._faces[font] = bool(_BOLD.search(name.value)), bool(_ITALIC.search(name.value))
        return self._faces[font]
