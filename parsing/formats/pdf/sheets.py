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

from parsing.formats.pdf import bindings
from parsing.formats.pdf.drawings import Drawings, read_drawings
from parsing.formats.pdf.fragments import extend, with_ligatures_joined
from parsing.formats.pdf.frame import Frame, Rectangle, upright
from parsing.formats.pdf.visibility import Visibility
from parsing.layout.geometry import Rule, Sheet, Token
from parsing.unicode import normalise

# PDFium marks a hyphen at a line's end with U+0002 or U+FFFE, and leaves the line break out.
# Leaders of dots or underscores are words of their own, so that they join no label to its value.
_WORD = re.compile(r"[^\s\x02\ufffe]+[\x02\ufffe]?|[\x02\ufffe]")
_LEADER = re.compile(r"\.{4,}|_{4,}|…{2,}")
_LINE_END_HYPHENS = "\x02\ufffe\u00ad"
_BOLD = re.compile(rb"bold|black|heavy|demi|cmbx|sfbx|-bd", re.IGNORECASE)
_ITALIC = re.compile(rb"ital|obli|cmti|sfti|-it", re.IGNORECASE)
_SPLIT_AMOUNT = re.compile(r"\S*\d(?:[.,]\d \d|[.,] \d\d| [.,]\d\d)[^\d.,]{0,3}")
_SLANTED = 4  # in place of a number of quarter turns

_floats = bindings.Slots(6)
_boxes = bindings.Slots(8)
_TWO_BOXES = struct.Struct("8f")
_ink = bindings.Slots(4, c_double)
_origin = bindings.Slots(2, c_double)


class Style(NamedTuple):
    turns: int
    top: float
    bottom: float
    bold: bool
    italic: bool


class TypedPage(NamedTuple):
    """A page as far as it can be read without text recognition."""

    sheet: Sheet
    turns: int  # quarter turns by which most of its text is turned anticlockwise
    left: float  # the page's edge on the sheet
    garbled: int  # words whose font does not say which letters they are
    frame: Frame
    drawings: Drawings
    visibility: Visibility


def read_typed(page: pypdfium2.PdfPage, number: int) -> TypedPage:
    frame, drawings = Frame(page), read_drawings(bindings.address(page.raw))
    visibility = Visibility(page, frame, drawings)
    text_page = page.get_textpage()
    try:
        words = _Words(frame, text_page, visibility, number)
    finally:
        text_page.close()
    weights = Counter({turns: len(tokens) for turns, tokens in enumerate(words.by_turns[:_SLANTED])})
    turns = weights.most_common(1)[0][0]
    left, top, right, bottom = upright(frame.box, turns)
    sheet = Sheet(number, right - left, bottom - top, words.by_turns[turns], top=top)
    sheet.rules = [
        Rule(*upright(rule, turns)) for rule in drawings.rules if rule not in visibility.used_strokes
    ]
    sheet.asides = [tokens for other, tokens in enumerate(words.by_turns) if other != turns and tokens]
    return TypedPage(sheet, turns, left, words.garbled, frame, drawings, visibility)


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
        self, frame: Frame, text_page: pypdfium2.PdfTextPage, visibility: Visibility, number: int
    ) -> None:
        self._frame = frame
        self.by_turns: list[list[Token]] = [[] for _ in range(_SLANTED + 1)]
        self.garbled = 0
        self._number = number
        self._handle = bindings.reference(bindings.address(text_page.raw))
        self._visibility = visibility
        self._styles: dict[int, Style] = {}
        self._faces: dict[int, tuple[bool, bool]] = {}
        self._text = text = self._characters(text_page)
        self._read(_spans(text))
        self.by_turns[0] = with_ligatures_joined(self.by_turns[0])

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
        x, y, width, height = self._frame.left, self._frame.top, self._frame.width, self._frame.height
        plain_page, partial = not self._frame.rotation, self._visibility.partial
        level = self.by_turns[0]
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
            word, count = text[start:end], len(level)
            if partial and (
                owner in partial
                if char_object(handle, end - 1) == owner
                else any(char_object(handle, at) in partial for at in range(start, end))
            ):
                self._letters(start, end, owner, style)
                if len(level) == count:
                    continue
            elif turns or not plain_page or not (word.isascii() and word.isprintable()):
                self._add(word, (left, bottom, right, top), style)
            elif 0 < right - x < width + right - left and 0 < -bottom - y < height + top - bottom:
                box = ((left - x) / width, (-top - y) / height, (right - x) / width, (-bottom - y) / height)
                level.append(Token(word, left, high, right, low, bold, number, box))
            if -size < left - before < 0.14 * size and not turns and len(level) > 1:
                self._close_up(start, 0.15, italic=italic)
            elif owner != last_owner and spaced and 0 < left - before < size and not turns and level:
                level[-1].placed = bindings.char_is_generated(handle, start - 1) == 1
            if (
                word[0] in "0123456789.,"
                and len(word) < 7
                and len(level) > max(1, count)
                and _SPLIT_AMOUNT.fullmatch(f"{level[-2].text} {word}")
            ):
                self._close_up(start, 0.4, italic=False)
            before, last_owner = right, owner

    def _types_spaces(self) -> bool:
        """Where spaces are typed, a gap without one is the border of a cell, however narrow."""
        spaces = [space.start() for space in islice(re.finditer(" ", self._text), 0, 400, 10)]
        return 4 * sum(not bindings.char_is_generated(self._handle, at) for at in spaces) > len(spaces)

    def _close_up(self, start: int, widest: float, *, italic: bool) -> None:
        """PDFium sees spaces between letters that a browser has set to whole pixels.

        It also sees one before decimals that are placed by themselves. `widest` is the gap in font sizes.
        """
        before, token = self.by_turns[0][-2:]
        size = token.bottom - token.top
        if (
            abs(before.bottom - token.bottom) < 0.1 * size
            and abs(token.left - before.right) < widest * size
            and not (italic and before.text[-1] == "f")  # Its box reaches into a real space.
            and bindings.char_is_generated(self._handle, start - 1) == 1
        ):
            self.by_turns[0].pop()
            extend(before, token)

    def _letters(self, start: int, end: int, owner: int, style: Style) -> None:
        """Reads a word letter by letter: parts it where it jumps, and leaves out what is hidden."""
        text, box, struck = "", (0.0, 0.0, 0.0, 0.0), self._struck(start, end, style)
        for index in range(start, end):
            bindings.char_box(self._handle, index, _floats.at[0])
            left, top, right, bottom, _, _ = _floats.values[:]
            owner = bindings.char_object(self._handle, index) or owner
            own = self._styles.get(owner) or self._style(owner, index, (left, bottom, right, top))
            size = style.bottom - style.top
            jumps = abs(own.bottom - style.bottom) > 0.6 * size or left > box[2] + size or right < box[0]
            letter = "" if owner in struck else self._text[index]
            if letter and owner in self._visibility.partial:
                letter = self._visibility.shown(letter, owner, self._ink(index))
            if text and letter and jumps and not style.turns:
                self._add(text, box, style)
                text = ""
            if not letter:
                continue
            if not text:
                box, style = (left, bottom, right, top), own
            box = min(box[0], left), min(box[1], bottom), max(box[2], right), max(box[3], top)
            text += letter
        if text:
            self._add(text, box, style)

    def _ink(self, index: int) -> Rectangle:
        bindings.char_ink(self._handle, index, *_ink.at)
        left, right, bottom, top = _ink.values[:]
        return left, bottom, right, top

    def _struck(self, start: int, end: int, style: Style) -> set[int]:
        """The text objects whose part of this word is struck out, and not only grazed by a line."""
        size = style.bottom - style.top
        votes: Counter[int] = Counter()
        for index in () if style.turns else range(start, end):
            owner = bindings.char_object(self._handle, index)
            if owner in self._visibility.partial:
                is_struck = self._visibility.is_struck(
                    owner, self._ink(index), 0.2 * size - style.bottom, size
                )
                votes[owner] += 1 if is_struck else -2 * self._text[index].isalnum()
        return {owner for owner, count in votes.items() if count > 0}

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
        shown = self._frame.displayed(box)
        if shown[2] < 0 or shown[0] > 1 or shown[3] < 0 or shown[1] > 1:
            return
        left, _, right, _ = upright(box, style.turns)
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
        baseline = upright((x, y, x, y), turns)[1]
        _, top, _, bottom = upright(box, turns)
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
