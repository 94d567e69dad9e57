"""Makes a ParsedDocument from blocks in reading order, so that no reader counts offsets itself."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Literal

from parsing.document import Attachment, Block, Box, Cell, InnerFile, Page, ParsedDocument, Row, Table
from parsing.unicode import normalise
from parsing.words import MOST_PAGES, WordList

RowKind = Literal["data", "header", "section", "carry", "total"]


@dataclass(slots=True)
class Run:
    """Text that is already normalised, with its words as (start, end, page, box), counted from its start."""

    text: str
    words: list[tuple[int, int, int, Box]] = field(default_factory=list)
    doubts: Sequence[tuple[int, int]] = ()


class Builder:
    """Takes a `Run` as it is, and normalises a plain string."""

    def __init__(self, media_type: str) -> None:
        self._doc = ParsedDocument(media_type, "", [], [])
        self._words = WordList()
        self._parts: list[str] = []
        self._length = 0
        self.metadata: dict[str, str] = {}

    @property
    def is_empty(self) -> bool:
        return not self._length

    def new_page(self, *, unread: bool = False) -> None:
        number = len(self._doc.pages) + 1
        self._doc.pages.append(Page(number, self._length, self._length))
        if unread:
            self._doc.unread_pages.append(number)

    def paragraph(self, text: str | Run) -> None:
        self._text_block("paragraph", text, 0)

    def heading(self, text: str | Run, level: int) -> None:
        self._text_block("heading", text, level)

    def table(
        self,
        rows: Iterable[tuple[RowKind, Sequence[str | Run]]],
        *,
        sure: bool = True,
        continues: int | None = None,
        parents: Mapping[int, int] | None = None,
    ) -> int:
        """Adds the rows that stand on this page. Returns the table's index, for `continues` on the next.

        `parents` gives `Row.parent`, with both rows counted from the first of `rows`.
        """
        runs = [(kind, list(map(_tidied, cells))) for kind, cells in rows]
        if continues is None:
            width = max((len(cells) for _, cells in runs), default=0)
            header = list(map(_text_of, runs[0][1])) if runs and runs[0][0] == "header" else []
            self._doc.tables.append(Table(header + [""] * (width - len(header)), []))
        index = len(self._doc.tables) - 1 if continues is None else continues
        table = self._doc.tables[index]
        table.sure = table.sure and sure
        if runs:
            start = self._open_block()
            for number, (kind, cells) in enumerate(runs):
                if number:
                    self._write("\n")
                table.rows.append(self._row(kind, cells + [""] * (len(table.header) - len(cells))))
            first = len(table.rows) - len(runs)
            for child, parent in (parents or {}).items():
                table.rows[first + child].parent = first + parent
            self._close_block(Block("table", start, self._length, len(self._doc.pages), table=index))
        return index

    def append(self, doc: ParsedDocument, title: str, *, attachment: int | None = None) -> None:
        """Adds another document's pages under a heading, and uses that document up.

        The boxes of its words are kept if it is an `attachment`, whose pages can be shown.
        """
        own, before = self._doc, len(self._doc.pages)
        if before and not own.files:
            own.files.append(InnerFile(1, before, 0, own.media_type))
        self.new_page()
        self.heading(title, 1)
        shift = self._open_block() if doc.text else self._length
        self._write(doc.text)
        rows = (row for table in doc.tables for row in table.rows)
        placed: Iterable[Block | Row] = chain(doc.blocks, rows)
        for part in placed:
            part.start, part.end, part.page = part.start + shift, part.end + shift, part.page + before
            if isinstance(part, Row):
                for cell in part.cells:
                    cell.start, cell.end = cell.start + shift, cell.end + shift
            elif part.table is not None:
                part.table += len(own.tables)
        if doc.pages[0].end:
            own.pages[-1].end = doc.pages[0].end + shift
        own.pages += [
            Page(page.number + before, page.start + shift, page.end + shift) for page in doc.pages[1:]
        ]
        own.files += [
            InnerFile(
                f.first_page + before, f.last_page + before, f.start + shift, f.media_type, f.invoice_xml
            )
            for f in doc.files or [InnerFile(1, len(doc.pages), 0, doc.media_type, doc.invoice_xml)]
        ]
        own.blocks += doc.blocks
        own.tables += doc.tables
        own.unread_pages += [number + before for number in doc.unread_pages]
        own.doubts += [(start + shift, end + shift) for start, end in doc.doubts]
        if attachment is not None and len(own.pages) <= MOST_PAGES:
            own.attachments.append(Attachment(attachment, before + 1, len(own.pages)))
            for word in doc.words:
                self._words.extend([(word.start, word.end, word.page + before, word.box)], shift)

    def finish(self, *, invoice_xml: str | None = None) -> ParsedDocument:
        if not self._doc.pages:
            self.new_page()
        self._doc.text = "".join(self._parts)
        self._parts.clear()
        self._doc.words = self._words
        self._doc.invoice_xml = invoice_xml
        self._doc.metadata = self.metadata
        return self._doc

    def _text_block(self, kind: Literal["heading", "paragraph"], text: str | Run, level: int) -> None:
        run = text if isinstance(text, Run) else Run(normalise(text).strip("\n").rstrip())
        if run.text:
            start = self._open_block()
            self._place_words(run, start)
            self._write(run.text)
            self._close_block(Block(kind, start, self._length, len(self._doc.pages), level))

    def _row(self, kind: RowKind, runs: list[str | Run]) -> Row:
        start = at = self._length
        cells, texts = [], list(map(_text_of, runs))
        for run, text in zip(runs, texts, strict=True):
            cells.append(Cell(text, at + 2, at + 2 + len(text)))
            if isinstance(run, Run):
                self._place_words(run, at + 2)
            at += len(text) + 3
        self._write(f"| {' | '.join(texts)} |" if texts else "|")
        return Row(kind, cells, start, self._length, len(self._doc.pages))

    def _open_block(self) -> int:
        if not self._doc.pages:
            self.new_page()
        page = self._doc.pages[-1]
        if self._length:
            self._write("\n\n")
        if page.start == page.end:
            page.start = self._length
        return self._length

    def _close_block(self, block: Block) -> None:
        self._doc.blocks.append(block)
        self._doc.pages[-1].end = block.end

    def _place_words(self, run: Run, start: int) -> None:
        self._words.extend(run.words, start)
        if run.doubts:
            self._doc.doubts += [(start + first, start + end) for first, end in run.doubts]

    def _write(self, text: str) -> None:
        self._parts.append(text)
        self._length += len(text)


def _tidied(cell: str | Run) -> str | Run:
    return cell if isinstance(cell, Run) else " ".join(normalise(cell).split())


def _text_of(cell: str | Run) -> str:
    return cell.text if isinstance(cell, Run) else cell
