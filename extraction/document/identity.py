"""What a document says about itself: its date, number, seller, currency, and whether it is a credit note."""

import re
from functools import cached_property

from extraction.document.cells import Source
from extraction.document.e_invoice import LocatedInvoice, locate_invoice
from extraction.document.fields import identifier, labelled
from extraction.document.own_date import day_of_delivery, own_date
from extraction.document.parties import find_seller
from extraction.document.titles import Title, find_titles, in_record, main_title, unbilled_title
from extraction.kinds import BILLS, kind_of_label
from extraction.records import Cell, Identity
from extraction.vocabulary import phrases

_OPENING = 6000
_AFTER_TITLE = re.compile(
    r"(?: \([^()\n]*\))*[ \t:|]*(?:(?i:nr|no|n°|nº|nummer|number)\b\.?|[nN]°|#)?[ \t:|]*"
)
_PRO_FORMA = re.compile(r"(?i)pro[ -]?forma")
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
        title_at = next((one.word[0] for one in self._titles if one.weight and one.kind in BILLS), None)
        cell = self.from_xml("issue_date") or own_date(self.source, kind=self.kind, title_at=title_at)
        return day_of_delivery(self.source) if cell.basis == "empty" and self.kind == "invoice" else cell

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
    def _labelled_numbers(self) -> list[Cell]:
        labels = phrases("roles", "document_number")
        return list(labelled(self.source, labels, role="document_number", limit=_OPENING))

    @cached_property
    def number(self) -> Cell:
        if cell := self.from_xml("document_number"):
            return cell
        source, kind = self.source, self.kind
        cells = self._labelled_numbers
        if kind == "order":
            orders = labelled(source, phrases("roles", "order_number"), role="order_number", limit=_OPENING)
            cells = [*orders, *cells]
        # A credit note also prints the number of the invoice that it corrects.
        own = [cell for cell in cells if kind_of_label(cell.header or "") in (kind, None)]
        if cells and (own or kind in ("invoice", None)):
            return (own if own and kind != "invoice" else cells)[0]
        titles = [title for title in self._titles if title.kind == kind or title.kind in BILLS]
        titles.sort(key=lambda title: title.kind != kind)
        for title in titles:
            if cells and title.kind != kind:
                break
            gap = _AFTER_TITLE.match(source.text, title.word[1])
            line_end = source.lines[source.line_at(title.word[0])][1]
            if gap and (cell := identifier(source, (gap.end(), line_end), "document_number", None)).value:
                return cell.model_copy(update={"header": source.text[title.segment[0] : title.word[1]]})
        if cells:
            return cells[0]
        bare = _BARE_LABEL.search(source.text, 0, _OPENING) if titles else None
        return identifier(source, bare.span(2), "document_number", bare[1]) if bare else Cell()

    @cached_property
    def corrects(self) -> str | None:
        """For a credit note: the number of the invoice that it names."""
        if cell := self.from_xml("corrects"):
            return str(cell.value)
        if self.kind != "credit_note":
            return None
        labels = (*phrases("citations", "invoice"), *phrases("roles", "document_number"))
        cited = labelled(self.source, labels, role="document_number", limit=_OPENING)
        own = (self.number.value, None)
        return next((str(cell.value) for cell in cited if cell.value not in own), None)

    @cached_property
    def _titles(self) -> list[Title]:
        return find_titles(self.source)

    @cached_property
    def _labelled_kind(self) -> str | None:
        # A row quotes the invoice that it pays, or the credit note that it deducts.
        own = (cell for cell in self._labelled_numbers if not in_record(self.source, cell.start or 0))
        kinds = (kind_of_label(cell.header or "") for cell in own)
        return next((kind for kind in kinds if kind in BILLS), None)

    @cached_property
    def _main_title(self) -> Title | None:
        return main_title(self._titles, has_invoice_number=bool(self._labelled_kind))

    @property
    def kind(self) -> str | None:
        """What the document calls itself: an entry of the vocabulary's section `titles`."""
        if self.invoice:
            return "credit_note" if self.invoice.credit_note else "invoice"
        return self._main_title.kind if self._main_title else self._labelled_kind

    @property
    def is_titled(self) -> bool:
        """Whether the kind rests on more than a mention."""
        return self.has_title or (self.kind is not None and self.kind == self._labelled_kind)

    @property
    def has_title(self) -> bool:
        return any(title.weight and title.kind == self.kind for title in self._titles)

    @property
    def unbilled_title(self) -> str:
        """Such as "Insurance policy". Empty if it has none, or has an invoice's number."""
        span = None if self.invoice or self._labelled_kind else unbilled_title(self.source)
        return self.source.text[slice(*span)].strip("# ") if span else ""

    @property
    def is_pro_forma(self) -> bool:
        if not _PRO_FORMA.search(self.source.text, 0, _OPENING):
            return False
        first = next((title for title in self._titles if title.kind in BILLS), None)
        return bool(first and _PRO_FORMA.search(self.source.text, *first.segment))

    def calls_itself(self, *kinds: str) -> bool:
        return self.kind in kinds or any(title.kind in kinds for title in self._titles)

    @cached_property
    def title(self) -> Cell:
        source = self.source
        heading = next((block for block in source.doc.blocks[:5] if block.kind == "heading"), None)
        if self._main_title and self._main_title.segment[0] < 1500:
            start, end = self._main_title.segment
        elif heading:
            start, end = heading.start, heading.end
        elif source.lines:
            start, end = source.lines[0]
        else:
            return Cell()
        start += len(re.findall(r"^[# ]*", source.text[start:end])[0])
        return source.cell(start, min(end, start + 200))

    def identity(self) -> Identity:
        """Without the sign of a credit note's lines, which takes a reader to find."""
        seller, number, date = (
            cell.value if isinstance(cell.value, str) else None
            for cell in (self.seller[0], self.number, self.date)
        )
        return Identity(
            kind=self.kind,
            seller=seller if self.kind not in ("contract", "amendment") else None,
            number=number,
            date=date,
            currency=self.currency,
            credit_note=self.kind == "credit_note",
        )
