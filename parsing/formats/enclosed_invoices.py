"""An e-invoice among the parts of a mail or archive, whose XML can stand only for a whole document."""

import re
from dataclasses import dataclass
from decimal import Decimal

from parsing.builder import Builder
from parsing.document import Table
from parsing.values.e_invoices import Invoice, parse_invoice

_AMOUNT = re.compile(r"\D{0,5}\d[\d.,'’ ]{0,20}[.,]\d\d\D{0,5}")
_HEADERS = {
    "article_number": "Article number",
    "description": "Description",
    "quantity": "Quantity",
    "unit_price": "Unit price",
    "vat_rate": "VAT rate",
    "net_amount": "Net amount",
}


@dataclass(frozen=True)
class Part:
    # Empty for a mail's own text.
    name: str
    text: str
    has_tables: bool
    # Those in its tables.
    cents: frozenset[int]
    xml: str | None

    @classmethod
    def of(cls, name: str, text: str, tables: list[Table], xml: str | None) -> "Part":
        cells = (cell.text for table in tables for row in table.data_rows for cell in row.cells)
        cents = frozenset(int(re.sub(r"\D", "", cell)) for cell in cells if _AMOUNT.fullmatch(cell))
        # Most tables in a mail's text only lay out a signature.
        return cls(name, text, bool(tables if name else cents), cents, xml)

    def prints(self, invoice: Invoice) -> bool:
        number = invoice.fields.get("document_number")
        amounts = [Decimal(line["net_amount"].value) for line in invoice.lines if "net_amount" in line]
        return bool(
            number
            and number.text in self.text
            and self.cents
            and all(int(abs(amount) * 100) in self.cents for amount in amounts if amount)
        )


def settle_invoices(parts: list[Part], builder: Builder) -> str | None:
    """The XML of the only part with records. Among several, lines that none prints become a table."""
    with_records = [part for part in parts if part.has_tables or part.xml]
    if len(with_records) == 1:
        return with_records[0].xml
    written: list[Invoice] = []
    for part in with_records:
        invoice = parse_invoice(part.xml) if part.xml and not part.cents else None
        if not invoice or not invoice.lines or invoice in written:
            continue
        if not any(other.prints(invoice) for other in with_records):
            written.append(invoice)
            _write_lines(part.name, invoice, builder)
    return None


def _write_lines(name: str, invoice: Invoice, builder: Builder) -> None:
    roles = [role for role in _HEADERS if any(role in line for line in invoice.lines)]
    rows = [[line[role].value if role in line else "" for role in roles] for line in invoice.lines]
    builder.new_page()
    builder.heading(name, 1)
    builder.table([("header", [_HEADERS[role] for role in roles]), *(("data", row) for row in rows)])
