"""Invented invoices with 19 % tax, and tables of them."""

from decimal import Decimal

from extraction.plan import Column, Plan
from tables.results.current_table import CurrentTable
from tables.results.stored_listing import current_listing
from tests.support.following import findings

SELLER, NUMBER = (Column(name=name, per_document=True) for name in ("Seller", "Invoice number"))
NET, GROSS, DUE = (Column(name=name, type="number") for name in ("Net amount", "Gross amount", "Amount due"))
INVOICES = Plan(
    unit="document", record="invoice", columns=[SELLER, NUMBER, NET, GROSS, DUE, Column(name="IBAN")]
)
LINES = Plan(unit="record", record="invoice line", columns=[Column(name="Description"), NET, SELLER, NUMBER])
_WORDS = {
    "de": (
        "Rechnungsnummer",
        "Rechnungsdatum",
        "Bezeichnung | Menge | Gesamt",
        "Nettobetrag",
        "zzgl. 19 % USt.",
        "Rechnungsbetrag",
    ),
    "en": (
        "Invoice number",
        "Invoice date",
        "Description | Quantity | Amount",
        "Subtotal",
        "VAT 19%",
        "Total",
    ),
}


def bill(
    number,
    lines,
    *,
    title="Invoice",
    seller="Acme GmbH",
    date="2026-03-01",
    language="en",
    head="",
    totals=None,
    end="",
):
    """`lines` are amounts by description. `totals` replace the usual three lines."""
    number_label, date_label, header, *labels = _WORDS[language]
    marks = str.maketrans(",.", ".,") if language == "de" else {}
    net = sum(map(Decimal, lines.values()))
    figures = (f"{net * Decimal(part):,.2f}".translate(marks) for part in ("1", "0.19", "1.19"))
    totals = totals or "\n".join(
        f"{label}: {figure} EUR" for label, figure in zip(labels, figures, strict=True)
    )
    rows = "\n".join(
        f"| {name} | 1 | {f'{Decimal(amount):,.2f}'.translate(marks)} |" for name, amount in lines.items()
    )
    facts = f"{number_label}: {number}\n\n" * bool(number) + f"{date_label}: {date}"
    blocks = [seller, f"# {title}", facts, head, f"| {header} |\n|---|---|---|\n{rows}"]
    for block in (totals, end):
        blocks += [block] if block.startswith("|") else block.split("\n")
    return "\n\n".join(filter(None, blocks)) + "\n"


def remarks(member, table):
    return CurrentTable(findings(member, table)).remarks


def found(member, table):
    return [
        (each.kind, each.invoice.number, each.other and each.other.number) for each in remarks(member, table)
    ]


def total(member, table, column=NET):
    sums = current_listing(findings(member, table)).sums.sums
    return sum(each.certain for each in sums if each.column.name == column.name)
