"""Makes a ParsedDocument from blocks in reading order, so that no reader counts offsets itself."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal

from knowledge.formats.model import Block, Box, Cell, Page, ParsedDocument, Row, Table
from knowledge.formats.normalising import normalise
from knowledge.formats.words import WordList

RowKind = Literal["data", "header", "section", "carry", "total"]


@dataclass(slots=True)
class Run:
    """Text that is already normalised, with its words as (start, end, page, box), counted from its start."""

    text: str
    words: list[tuple[int, int, int, Box]] = field(default_factory=list)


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
    ) -> int:
        """Adds the rows that stand on this page. Returns the table's index, for `continues` on the next."""
        runs = [(kind, [_cell_run(cell) for cell in cells]) for kind, cells in rows]
        if continues is None:
            width = max((len(cells) for _, cells in runs), default=0)
            header = [run.text for run in runs[0][1]] if runs and runs[0][0] == "header" else []
            self._doc.tables.append(Table(header + [""] * (width - len(header)), []))
        index = len(self._doc.tables) - 1 if continues is None else continues
        table = self._doc.tables[index]
        table.sure = table.sure and sure
        if runs:
            start = self._open_block()
            for number, (kind, cells) in enumerate(runs):
                if number:
                    self._write("\n")
                table.rows.append(self._row(kind, cells + [Run("")] * (len(table.header) - len(cells))))
            self._close_block(Block("table", start, self._length, len(self._doc.pages), table=index))
        return index

    def append(self, doc: ParsedDocument, title: str) -> None:
        """Adds another document's pages under a heading, without the boxes of its words."""
        blocks = {page: list(group) for page, group in groupby(doc.blocks, key=lambda block: block.page)}
        tables: dict[int, int] = {}
        for page in doc.pages:
            self.new_page(unread=page.number in doc.unread_pages)
            if page.number == 1:
                self.heading(title, 1)
            for block in blocks.get(page.number, ()):
                if block.table is None:
                    kind: Literal["heading", "paragraph"] = "heading" if block.level else "paragraph"
                    self._text_block(kind, Run(doc.text[block.start : block.end]), block.level)
                    continue
                table = doc.tables[block.table]
                rows = [
                    (row.kind, [cell.text for cell in row.cells])
                    for row in table.rows
                    if block.start <= row.start < block.end
                ]
                tables[block.table] = self.table(rows, sure=table.sure, continues=tables.get(block.table))

    def finish(self, *, invoice_xml: str | None = None) -> ParsedDocument:
        if not self._doc.pages:
            self.new_page()
        self._doc.text = "".join(self._parts)
        self._doc.words = self._words
        self._doc.invoice_xml = invoice_xml
        self._doc.metadata = self.metadata
        return self._doc

    def _text_block(self, kind: Literal["heading", "paragraph"], text: str | Run, level: int) -> None:
        run = text if isinstance(text, Run) else Run(normalise(text).strip("\n").rstrip())
        if run.text:
            start = self._open_block()
            self._write_run(run)
            self._close_block(Block(kind, start, self._length, len(self._doc.pages), level))

    def _row(self, kind: RowKind, runs: list[Run]) -> Row:
        start = self._length
        cells = []
        for run in runs:
            self._write("| ")
            cells.append(Cell(run.text, self._length, self._length + len(run.text)))
            self._write_run(run)
            self._write(" ")
        self._write("|")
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

    def _write_run(self, run: Run) -> None:
        self._words.extend(run.words, self._length)
        self._write(run.text)

    def _write(self, text: str) -> None:
        self._parts.append(text)
        self._length += len(text)


def _cell_run(cell: str | Run) -> Run:
    return cell if isinstance(cell, Run) else Run(" ".join(normalise(cell).split()))
