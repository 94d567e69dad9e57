"""What a document says about itself: its date, number, seller, currency, and whether it is a credit note."""

import re
from collections.abc import Iterator
from functools import cached_property

from extraction.document.amounts import SUMS, classify, money_in
from extraction.document.cells import Source, Span
from extraction.document.e_invoice import LocatedInvoice, locate_invoice
from extraction.document.fields import identifier, labelled
from extraction.document.own_date import own_date
from extraction.document.parties import find_seller
from extraction.document.units import table_row_at
from extraction.records import Cell, Identity
from extraction.roles import MONEY, role_of
from extraction.rules.items import find_line_items
from extraction.vocabulary import lexicon, phrases, tokens
from parsing.document import ParsedDocument
from parsing.layout.figures import is_amount

_OPENING = 6000
_AFTER_TITLE = re.compile(
    r"(?: \([^()\n]*\))*[ \t:|]*(?:(?i:nr|no|n°|nº|nummer|number)\b\.?|[nN]°|#)?[ \t:|]*"
)
_BARE_LABEL = re.compile(r"(?im)(?:^|\t|  |\| )(nummer|number|numéro|nr|no)(?:\.? ?:|\. )[ \t|]*(.+)")


class Head:
    """A document's own fields as cells, each found when it is first needed. An e-invoice's XML goes first."""

    def __init__(self, source: Source) -> None:
        self.source = source

    @cached_property
    def invoice(self) -> LocatedInvoice | None:
        return locate_invoice(self.source)

    def from_xml(self, role: str) -> Cell | None:
        return self.invoice.field(role) if self.invoice else None

    @cached_property
    def date(self) -> Cell:
        return self.from_xml("issue_date") or own_date(self.source)

    @cached_property
    def seller(self) -> tuple[Cell, bool]:
        """The seller, and whether that is beyond doubt."""
        cell = self.from_xml("seller")
        return (cell, True) if cell else find_seller(self.source)

    @cached_property
    def currency(self) -> str | None:
        cell = self.from_xml("currency")
        return str(cell.value) if cell else self.source.convention.currency

    @cached_property
    def number(self) -> Cell:
        source = self.source
        labels = labelled(source, phrases("roles", "document_number"), role="document_number", limit=_OPENING)
        if cell := self.from_xml("document_number") or next(labels, None):
            return cell
        for _, word, segment in self._titles:
            gap = _AFTER_TITLE.match(source.text, word[1])
            line_end = source.lines[source.line_at(word[0])][1]
            if gap and (cell := identifier(source, (gap.end(), line_end), "document_number", None)).value:
                return cell.model_copy(update={"header": source.text[segment[0] : word[1]]})
        bare = _BARE_LABEL.search(source.text, 0, _OPENING) if self._titles else None
        return identifier(source, bare.span(2), "document_number", bare[1]) if bare else Cell()

    @cached_property
    def _titles(self) -> list[tuple[str, Span, Span]]:
        return list(self._find_titles())

    def _find_titles(self) -> Iterator[tuple[str, Span, Span]]:
        """Words such as "Invoice" that open or close a short segment: their kind, span and segment."""
        source, titles = self.source, lexicon("titles")
        for line in range(min(len(source.lines), 45)):
            for segment in source.segments(line):
                words = tokens(source.text, *segment)
                keys = [word.key for word in words]
                if not keys or sum(map(str.isalpha, keys)) > 9:
                    continue
                hit = next(titles.hits(keys), None)
                if (hit or titles.ending(keys[0], 7)) and _names_records(source, line, segment):
                    continue
                closes = hit and (hit.stop == len(keys) or (line < 3 and keys[hit.stop].isdigit()))
                if hit and (hit.first == 0 or (closes and hit.first < 8)):
                    kind = "invoice" if "self_billed" in titles.found(keys) else hit.name
                    yield kind, (words[hit.first].start, words[hit.stop - 1].end), segment
                elif ending := titles.ending(keys[0], 7):
                    yield ending[0], (words[0].start, words[0].end), segment

    @property
    def kind(self) -> str | None:
        """What the document calls itself: `invoice`, `credit_note`, `contract` or `other`."""
        if self.invoice:
            return "credit_note" if self.invoice.credit_note else "invoice"
        return self._titles[0][0] if self._titles else None

    def calls_itself(self, *kinds: str) -> bool:
        return self.kind in kinds or any(kind in kinds for kind, _, _ in self._titles)

    @cached_property
    def title(self) -> Cell:
        source = self.source
        heading = next((block for block in source.doc.blocks[:5] if block.kind == "heading"), None)
        if self._titles and self._titles[0][2][0] < 1500:
            start, end = self._titles[0][2]
        elif heading:
            start, end = heading.start, heading.end
        elif source.lines:
            start, end = source.lines[0]
        else:
            return Cell()
        start += len(re.findall(r"^[# ]*", source.text[start:end])[0])
        return source.cell(start, min(end, start + 200))

    def identity(self) -> Identity:
        seller, number, date = (
            cell.value if isinstance(cell.value, str) else None
            for cell in (self.seller[0], self.number, self.date)
        )
        credited = find_line_items(self.source).values if self.kind == "credit_note" else []
        return Identity(
            seller=seller if self.kind != "contract" else None,
            number=number,
            date=date,
            currency=self.currency,
            credit_note=self.kind == "credit_note",
            lines_negative=sum(credited) < 0 if credited and not self.invoice else None,
        )


def _names_records(source: Source, line: int, segment: Span) -> bool:
    """Whether words name a row, or head a column of amounts, and so are no title of the document."""
    if classify(source.text[slice(*segment)])[0] in SUMS:
        return False
    if place := table_row_at(source.doc, segment[0]):
        table, row = place
        if row.kind == "header":
            column = source.segments(line).index(segment)
            below = [cell.text for one in table.data_rows[:40] for cell in one.cells[column : column + 1]]
            return any(map(is_amount, below))
        if {role_of(label) for label in table.header} & {*MONEY, "quantity", "description"}:
            return True
    others = [source.text[slice(*span)] for span in source.segments(line) if span != segment]
    if any(map(is_amount, others)):
        return True
    neighbours = source.lines[line - 1 : line + 2] if line else []
    return bool(money_in(source, *segment)) and sum(bool(money_in(source, *span)) for span in neighbours) > 1


def identify(doc: ParsedDocument) -> Identity:
    return Head(Source(doc)).identity()
