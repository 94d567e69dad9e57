"""Points the values of an invoice's XML to the places where its pages print them."""

from dataclasses import replace
from decimal import Decimal
from functools import cached_property

from extraction.document.cells import Source, Span, derived
from extraction.document.rows import FoundRecord, amount_of
from extraction.records import Cell
from extraction.roles import DATES, NUMBERS, TOTALS
from parsing.values.convention import ENGLISH
from parsing.values.dates import find_dates
from parsing.values.e_invoices import Entry, Invoice, parse_invoice
from parsing.values.numbers import locate_number
from parsing.values.text_search import find_term

_LINE_REACH = 600


class LocatedInvoice:
    """A value that no page prints is still exact: it is verified, and its header names the XML element."""

    def __init__(self, source: Source, invoice: Invoice) -> None:
        self.source = source
        self.invoice = invoice
        self.credit_note = invoice.credit_note
        self.has_pages = source.doc.media_type == "application/pdf"

    def field(self, role: str) -> Cell | None:
        entry = self.invoice.fields.get(role)
        if not entry:
            return None
        places = self._places(role, entry, 0, len(self.source.text))
        return self._cell(entry, places[-1 if role in TOTALS else 0] if places else None)

    def tax_at(self, rate: Decimal) -> Cell:
        entry = self.invoice.taxes.get(rate)
        places = self._places("vat_amount", entry, 0, len(self.source.text)) if entry else []
        return self._cell(entry, places[-1] if places else None) if entry else Cell()

    def _places(self, role: str, entry: Entry, start: int, end: int) -> list[Span]:
        text, convention = self.source.text, self.source.convention if self.has_pages else ENGLISH
        if role in DATES:
            dates = find_dates(text, convention, start, end)
            if places := [(date.start, date.end) for date in dates if date.value.isoformat() == entry.value]:
                return places
        elif role in NUMBERS:
            # Pages often print a credit note's amounts with the other sign than its XML.
            value = Decimal(entry.text if entry.per else entry.value)
            numbers = locate_number(text, value, convention, start, end) or locate_number(
                text, -value, convention, start, end
            )
            return [(number.start, number.end) for number in numbers]
        return find_term(text, entry.text[:200], start, end, whole=True)

    def _cell(self, entry: Entry, place: Span | None, header: str | None = None) -> Cell:
        header = header or f"XML: {entry.element}"
        if entry.per:
            header = f"{header} / {entry.per.value}"
            if place:
                price = derived(entry.value, self.source.printed(None, *place))
                return price.model_copy(update={"header": header, "start": place[0], "end": place[1]})
            return Cell(value=entry.value, text=entry.text, basis="derived", verified=True, header=header)
        if place:
            return self.source.printed(entry.value, *place, header)
        return Cell(value=entry.value, text=entry.text, basis="printed", verified=True, header=header)

    def lines(self, printed: list[FoundRecord]) -> list[FoundRecord]:
        """The XML's lines, each joined with the printed line that has its amount, if there is one."""
        lines: list[FoundRecord] = []
        cursor = 0
        for entries, span in zip(self.invoice.lines, self._spans, strict=True):
            amount = entries.get("net_amount")
            nearby = range(cursor, min(cursor + 5, len(printed))) if amount else range(0)
            twin = next(
                (index for index in nearby if amount and _same_size(amount_of(printed[index]), amount)), None
            )
            if twin is None and len(printed) == len(self.invoice.lines):
                twin = len(lines)
            line = FoundRecord(start=span[0], end=span[1], cells={}) if twin is None else printed[twin]
            cursor = cursor if twin is None else twin + 1
            lines.append(self._line(entries, line))
        return lines

    def _line(self, entries: dict[str, Entry], printed: FoundRecord) -> FoundRecord:
        line = replace(printed, roles=dict(printed.roles))
        taken: set[Span] = set()
        for role in sorted(entries, key=lambda role: role != "net_amount"):
            entry = entries[role]
            shown = printed.roles.get(role) or (printed.roles.get("amount") if role == "net_amount" else None)
            if role == "unit" and shown:
                continue
            places = (
                self._places(role, entry, shown.start, shown.end)
                if shown and shown.start is not None and shown.end
                else []
            )
            header = shown.header if shown and places else None
            places = places or [
                place for place in self._places(role, entry, line.start, line.end) if place not in taken
            ]
            place = places[-1 if role == "net_amount" else 0] if places else None
            taken |= {place} if place else set()
            line.roles[role] = self._cell(entry, place, header)
        line.roles.pop("amount", None)
        return line

    @cached_property
    def _spans(self) -> list[Span]:
        """For each line, the stretch from the text line with its name up to the next one's."""
        source, starts, cursor = self.source, [], 0
        for entries in self.invoice.lines:
            name = entries["description"].text[:30] if "description" in entries else ""
            reach = len(source.text) if not cursor else cursor + 20 * _LINE_REACH
            places = find_term(source.text, name, cursor, reach) if name else []
            starts.append(source.lines[source.line_at(places[0][0])][0] if places else None)
            cursor = source.lines[source.line_at(places[0][0])][1] if places else cursor
        spans: list[Span] = []
        following = len(source.text)
        for start in reversed(starts):
            spans.append((0, 0) if start is None else (start, min(following, start + _LINE_REACH)))
            following = following if start is None else start
        return spans[::-1]


def _same_size(printed: Decimal | None, entry: Entry) -> bool:
    return printed is not None and abs(printed) == abs(Decimal(entry.value))


def locate_invoice(source: Source) -> LocatedInvoice | None:
    invoice = parse_invoice(source.doc.invoice_xml) if source.doc.invoice_xml else None
    return LocatedInvoice(source, invoice) if invoice else None
