"""Tells a list of invoices, such as one of open items, from an invoice."""

from extraction.document.identity import Head
from extraction.roles import DATES, MONEY, role_of
from extraction.vocabulary import keys_of, lexicon
from parsing.document import ParsedDocument, Table

AMOUNTS = MONEY | {"debit", "credit"}
_PARTIES = {"seller", "buyer", "counterparty", "party_name"}


def _is_most_of(doc: ParsedDocument, table: Table) -> bool:
    return bool(table.rows) and 3 * (table.rows[-1].end - table.rows[0].start) > 2 * len(doc.text)


def invoice_list(doc: ParsedDocument) -> Table | None:
    """A table near the start that has invoice numbers and amounts, and no prices."""
    for table in doc.tables[:3]:
        roles = {lexicon("matching").exact(keys_of(name)) or role_of(name) for name in table.header}
        roles |= {lexicon("records").exact(keys_of(name)) for name in table.header}
        # A bare "No." is an invoice's in a list of parties and dates that is most of its document.
        numbered = roles & {"document_number", "invoice"} or (
            roles & {"number", "reference"} and roles & DATES and roles & _PARTIES and _is_most_of(doc, table)
        )
        if numbered and roles & AMOUNTS and not roles & {"quantity", "unit_price"}:
            return table
    return None


def listed_invoices(head: Head) -> int:
    """How many it lists, if it is little else than such a list of several."""
    doc = head.source.doc
    table = invoice_list(doc)
    rows = table.data_rows if table else []
    if len(rows) < 2 or head.has_title or head.invoice:
        return 0
    return len(rows) if 2 * (rows[-1].end - rows[0].start) > len(doc.text) else 0
