"""The one form that every file is parsed into: pages of blocks over one normalised text.

Spans are `text[start:end]`. Pages count from 1. A box is (left, top, right, bottom) in fractions of the
page as it is displayed. A format without pages has one page and no words.
"""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

Box = tuple[float, float, float, float]


def has_page_images(media_type: str) -> bool:
    return media_type == "application/pdf" or media_type.startswith("image/")


def is_sheet(media_type: str) -> bool:
    return media_type in ("text/csv", "application/vnd.ms-excel") or "spreadsheet" in media_type


@dataclass(slots=True)
class Word:
    start: int
    end: int
    page: int
    box: Box


@dataclass(slots=True)
class Cell:
    """One cell. Its text is contiguous in the document's text, also where it wraps on the page."""

    text: str
    start: int
    end: int


@dataclass(slots=True)
class Row:
    """One row, with one cell per column and its sub-lines merged in. Only `data` rows are records."""

    kind: Literal["data", "header", "section", "carry", "total"]
    cells: list[Cell]
    start: int
    end: int
    page: int
    # The index in the table's rows of the row whose figures include this one's. A sum takes only one of them.
    parent: int | None = None


@dataclass(slots=True)
class Table:
    """A whole table, however many pages it runs over.

    Page furniture may stand in the text between two of its rows. `sure` is false where the finder
    doubts its own rows or columns, so that a model reads the text instead of having it copied.
    """

    header: list[str]
    rows: list[Row]
    sure: bool = True

    @property
    def data_rows(self) -> list[Row]:
        return [row for row in self.rows if row.kind == "data"]


@dataclass(slots=True)
class Block:
    """A stretch of one page. Blocks are in reading order and do not overlap.

    A table over three pages is three blocks whose `table` is the same index into the document's tables.
    """

    kind: Literal["heading", "paragraph", "table"]
    start: int
    end: int
    page: int
    level: int = 0
    table: int | None = None


@dataclass(slots=True)
class Page:
    number: int
    start: int
    end: int


@dataclass(slots=True)
class Attachment:
    """A PDF or picture in a mail, whose pages can be shown. `index` counts the mail's attachments from 0."""

    index: int
    first_page: int
    last_page: int


@dataclass(slots=True)
class InnerFile:
    """One of the files that a mail or an archive holds, or a mail's own text."""

    first_page: int
    last_page: int
    # Where its text begins, after the heading with its name.
    start: int
    media_type: str
    invoice_xml: str | None = None


@dataclass(slots=True)
class ParsedDocument:
    """In `text`, a table row is one line, `| cell | cell |`, and blocks are apart by a blank line."""

    media_type: str
    text: str
    pages: list[Page]
    blocks: list[Block]
    tables: list[Table] = field(default_factory=list)
    # In the order of the text. A word's page may be later than its row's, where a row runs over a page break.
    words: Sequence[Word] = field(default_factory=list)
    # The XML of an electronic invoice, embedded in the file or being the file.
    invoice_xml: str | None = None
    # Pages that show something but hold no text that could be read, such as scans.
    unread_pages: list[int] = field(default_factory=list)
    # The file's own: title, author, subject, keywords, created, modified; a mail's from, to, cc and date.
    metadata: dict[str, str] = field(default_factory=dict)
    # The spans, in order, of the words of a scan that may be misread.
    doubts: list[tuple[int, int]] = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)
    # In order, and without those that only hold further files. Empty unless the file holds others.
    files: list[InnerFile] = field(default_factory=list)

    def is_doubtful(self, start: int, end: int) -> bool:
        at = bisect_right(self.doubts, start, key=lambda span: span[1])
        return at < len(self.doubts) and self.doubts[at][0] < end

    def attachment_at(self, page: int) -> Attachment | None:
        return next((one for one in self.attachments if one.first_page <= page <= one.last_page), None)

    def page_at(self, offset: int) -> int:
        if len(self.pages) == 1:
            return self.pages[0].number
        at = bisect_right(self.pages, offset, key=lambda page: page.start)
        return self.pages[at - 1].number if at else self.pages[0].number if self.pages else 1
