"""Writes a generated document as PDF, CSV or XLSX."""

import csv
from collections.abc import Iterator
from pathlib import Path

import xlsxwriter
from reportlab.lib.pagesizes import A4, LETTER, landscape
from reportlab.lib.utils import simpleSplit
from reportlab.pdfbase.pdfmetrics import stringWidth
from reportlab.pdfgen.canvas import Canvas

from benchmarks.layouts.content import FIGURES, Content, Line, Listing
from benchmarks.layouts.style import Style

_FONTS = (("Helvetica", "Helvetica-Bold"), ("Times-Roman", "Times-Bold"), ("Courier", "Courier-Bold"))
_MARGIN = 45
_NARROWEST_TEXT = 110


def write(content: Content, style: Style, path: Path) -> None:
    if style.paged:
        _Pdf(content, style, path).write()
    elif style.suffix == ".csv":
        encoding = style.choice(("utf-8", "utf-8-sig", "cp1252"))
        with path.open("w", encoding=encoding, newline="") as file:
            csv.writer(file, delimiter=";" if style.german else ",").writerows(_rows(content, style))
    else:
        with xlsxwriter.Workbook(path) as book:
            sheet, cents = book.add_worksheet(), book.add_format({"num_format": "#,##0.00"})
            for number, row in enumerate(_rows(content, style)):
                for column, text in enumerate(row):
                    value = int("0" + "".join(filter(str.isdecimal, text))) / 100 * (-1) ** ("-" in text)
                    if text == style.number(value):
                        sheet.write_number(number, column, value, cents)
                    else:
                        sheet.write_string(number, column, text)


def _rows(content: Content, style: Style) -> Iterator[list[str]]:
    listings = [listing for band in content.bands for listing in band]
    if len(listings) > 1 or style.chance(0.7):
        yield from ([content.sender], [content.title], *map(list, content.fields), [])
    for listing in listings:
        yield from ([text] for text in listing.above)
        yield list(listing.labels.values())
        for line in listing.lines:
            yield [line.cells.get(key, "").replace("\n", " ") for key in listing.labels]
        yield from ([], *map(list, listing.below), [])


class _Pdf:
    def __init__(self, content: Content, style: Style, path: Path) -> None:
        self.content, self.style = content, style
        self.font, self.bold = style.choices(_FONTS, (3, 2, 1))[0]
        self.size, self.gap = style.choice((7.5, 8, 9, 10)), style.choice((8, 12, 18))
        self.padding = style.choice((1, 3, 6))
        self.rules = style.choice(("none", "header", "header", "rows", "grid", "stripes"))
        self.repeats_header, self.figures_last = style.chance(0.8), style.chance(0.12)
        self.has_banner, self.wraps_labels = style.chance(0.7), style.chance(0.4)
        paper = LETTER if style.locale == "en_US" else A4
        if not self._fits(paper[0]) and style.chance(0.4):
            paper = landscape(paper)
        while not self._fits(paper[0]):
            self.size, self.gap = self.size * 0.95, max(7, self.gap * 0.9)
            paper = landscape(paper) if self.size < 7 else paper
        self.width, self.height = paper
        self.leading = self.size * 1.2
        self.canvas = Canvas(str(path), paper, invariant=True)
        self.y = self.height - _MARGIN
        content.traits += [f"rules: {self.rules}", *["figures on the last line"] * self.figures_last]

    def write(self) -> None:
        self._letterhead()
        for band in self.content.bands:
            if self.y < (160 if len(band) == 1 else 160 + 25 * max(len(one.lines) for one in band)):
                self._new_page()
            top, bottom, room = self.y, self.height, self._room(self.width, band)
            for index, listing in enumerate(band):
                self.y = top
                self._listing(listing, _MARGIN + index * (room + 24), room)
                bottom = min(bottom, self.y)
            self.y = bottom - 20
        self._footer()
        self.canvas.save()

    def _room(self, width: float, band: list[Listing]) -> float:
        return (width - 2 * _MARGIN + 24) / len(band) - 24

    def _fits(self, width: float) -> bool:
        return all(
            self._widths(listing, self._room(width, band))["text"] >= _NARROWEST_TEXT
            for band in self.content.bands
            for listing in band
        )

    def _label(self, text: str) -> str:
        return text.replace(" ", "\n", 1) if self.wraps_labels else text

    def _widths(self, listing: Listing, room: float) -> dict[str, float]:
        widths = {}
        for key, label in listing.labels.items():
            lines = (line for line in listing.lines if line.kind != "heading")
            texts = [cells.get(key, "") for line in lines for cells in (line.cells, line.carry)]
            texts += self._label(label).split("\n")
            widths[key] = self.gap + max(stringWidth(text, self.bold, self.size) for text in texts)
        return widths | {"text": room - sum(widths.values()) + widths["text"]}

    def _text(self, x: float, y: float, text: str, *, bold: bool = False, right: bool = False) -> None:
        self.canvas.setFont(self.bold if bold else self.font, self.size)
        (self.canvas.drawRightString if right else self.canvas.drawString)(x, y, text)

    def _letterhead(self) -> None:
        self.canvas.setFont(self.bold, 15)
        self.canvas.drawString(_MARGIN, self.y, self.content.sender)
        address = self.style.word(
            "Jana Albers\nLindenweg 12\n48151 Münster", "Robin Ashby\n27 Mill Lane\nFairview 40213"
        )
        for index, text in enumerate(address.split("\n")):
            self._text(_MARGIN, self.y - 40 - index * self.leading, text)
        colon = self.style.choice((":", ""))
        for index, (label, value) in enumerate(self.content.fields):
            y = self.y - 40 - index * (self.leading + 2)
            self._text(self.width - _MARGIN - 32 * self.size, y, label + colon)
            self._text(self.width - _MARGIN, y, value, right=True)
        self.y -= 65 + max(3, len(self.content.fields)) * (self.leading + 2)
        self.canvas.setFont(self.bold, 13)
        self.canvas.drawString(_MARGIN, self.y, self.content.title)
        self.y -= 20

    def _footer(self) -> None:
        page = "Seite" if self.style.german else "Page"
        self._text(_MARGIN, 30, f"{self.content.sender} · Tel. 0251 555 0142")
        self._text(self.width - _MARGIN, 30, f"{page} {self.canvas.getPageNumber()}", right=True)

    def _new_page(self) -> None:
        self._footer()
        self.canvas.showPage()
        self.y = self.height - _MARGIN
        if self.has_banner:
            self._text(_MARGIN, self.y, self.content.title, bold=True)
            self._text(self.width - _MARGIN, self.y, " ".join(self.content.fields[0]), right=True)
            self.y -= 22

    def _listing(self, listing: Listing, left: float, room: float) -> None:
        for text in listing.above:
            self._text(left, self.y - self.size, text, bold=True)
            self.y -= self.leading + 5
        widths = self._widths(listing, room)
        header = Line({key: self._label(label) for key, label in listing.labels.items()}, "total")
        if listing.has_header:
            self._line(header, left, widths, ruled=self.rules != "none")
        carry: dict[str, str] = {}
        for index, line in enumerate(listing.lines):
            if self.y < 115 + 30 * (line.kind == "heading"):
                if carry:
                    self._line(Line(carry, "total"), left, widths)
                self._new_page()
                if line.continued and listing.above:
                    self._line(Line({"text": line.continued}, "heading"), left, widths)
                if listing.has_header and self.repeats_header:
                    self._line(header, left, widths, ruled=self.rules != "none")
                if line.continued and not listing.above:
                    self._line(Line({"text": line.continued}, "heading"), left, widths)
                if carry:
                    self._line(Line(carry, "total"), left, widths)
            self._line(line, left, widths, shaded=self.rules == "stripes" and index % 2 == 0)
            carry = line.carry
        if self.y < 60 + len(listing.below) * (self.leading + 3):
            self._new_page()
        self.y -= 6
        for label, value in listing.below:
            self.y -= self.leading + 3
            self._text(left + max(0, room - 30 * self.size), self.y, label, bold=True)
            self._text(left + room - self.gap / 2, self.y, value, right=True)

    def _line(
        self, line: Line, left: float, widths: dict[str, float], *, ruled: bool = False, shaded: bool = False
    ) -> None:
        bold, room = line.kind != "record", sum(widths.values())
        if line.kind == "heading":
            line, widths = Line({"text": " ".join(line.cells.values())}, "heading"), {"text": room}
        font = self.bold if bold else self.font
        cells = {
            key: simpleSplit(line.cells.get(key, ""), font, self.size, width - self.gap + 0.1)
            for key, width in widths.items()
        }
        depth = max(map(len, cells.values()))
        height = depth * self.leading + self.padding + 2
        bottom, x = self.y - height, left
        self.canvas.setLineWidth(0.4)
        if shaded:
            self.canvas.setFillGray(0.92)
            self.canvas.rect(left, bottom, room, height, stroke=0, fill=1)
            self.canvas.setFillGray(0)
        if ruled or self.rules == "rows":
            self.canvas.line(left, bottom, left + room, bottom)
        for key, width in widths.items():
            if self.rules == "grid":
                self.canvas.rect(x, bottom, width, height)
            right = key in FIGURES
            first = depth - len(cells[key]) if self.figures_last and (right or key == "mark") else 0
            for index, text in enumerate(cells[key], first):
                y = self.y - self.padding / 2 - self.size - index * self.leading
                self._text(
                    x + (width - self.gap / 2 if right else self.gap / 2), y, text, bold=bold, right=right
                )
            x += width
        self.y = bottom
