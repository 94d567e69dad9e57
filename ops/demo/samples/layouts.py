"""How the sample invoices look: their columns, rules, labels, and ways to print numbers and dates."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Literal

from reportlab.lib.pagesizes import A4, LETTER, landscape

from ops.demo.samples import catalogue

MONTHS = {
    "de": "Januar Februar März April Mai Juni Juli August September Oktober November Dezember",
    "en": "January February March April May June July August September October November December",
}
WORDS = {
    "de": {
        "invoice": "Rechnung",
        "credit_note": "Gutschrift",
        "number": "Rechnungsnummer",
        "credit_number": "Gutschriftsnummer",
        "date": "Rechnungsdatum",
        "credit_date": "Datum",
        "delivered": "Lieferdatum",
        "due": "Fällig am",
        "customer": "Kundennummer",
        "to": "",
        "opening": "Vielen Dank für Ihren Auftrag. Wir berechnen Ihnen wie vereinbart:",
        "credit_opening": "Für Ihre Rücksendung schreiben wir Ihnen gut:",
        "closing": "Bitte überweisen Sie den Betrag innerhalb von 30 Tagen ohne Abzug.",
        "credit_closing": "Wir erstatten den Betrag auf Ihr Konto.",
        "carried": "Übertrag",
        "brought": "Übertrag",
        "subtotal": "Zwischensumme",
        "discount": "Rabatt {rate} %",
        "shipping": "Versandkosten",
        "net": "Summe netto",
        "tax": "zzgl. {rate} % USt.",
        "rounding": "Rundung",
        "total": "Gesamtbetrag",
        "page": "Seite {page} von {pages}",
    },
    "en": {
        "invoice": "Invoice",
        "credit_note": "Credit note",
        "number": "Invoice no.",
        "credit_number": "Credit note no.",
        "date": "Invoice date",
        "credit_date": "Date",
        "delivered": "Delivery date",
        "due": "Due date",
        "customer": "Customer no.",
        "to": "Bill to",
        "opening": "Thank you for your order.",
        "credit_opening": "We credit your account for the following returns.",
        "closing": "Payment is due within 30 days. Please quote the invoice number.",
        "credit_closing": "The amount will be refunded to your account.",
        "carried": "Carried forward",
        "brought": "Brought forward",
        "subtotal": "Subtotal",
        "discount": "Discount {rate}%",
        "shipping": "Shipping",
        "net": "Net total",
        "tax": "VAT {rate}%",
        "rounding": "Rounding",
        "total": "Total due",
        "page": "Page {page} of {pages}",
    },
}
LEFT_ALIGNED = {"position", "article", "description", "unit"}


@dataclass(frozen=True)
class InvoiceLayout:
    name: str
    seller: catalogue.Seller
    language: Literal["de", "en"]
    # What each column holds, its heading, and its width in points; the description takes the rest.
    columns: tuple[tuple[str, str, int], ...]
    rules: Literal["grid", "rows", "columns", "stripes", "dashes", "none"]
    date_format: str
    # The marks for thousands and for decimals.
    marks: str = ".,"
    currency: str = "EUR"
    cell_money: str = "{}"
    total_money: str = "{} €"
    tax_rate: Decimal = Decimal(19)
    cash_rounding: bool = False
    fonts: tuple[str, str] = ("Helvetica", "Helvetica-Bold")
    size: float = 9
    page: tuple[float, float] = A4
    # The vertical alignment of a row's figures beside a multi-line description.
    figures_at: Literal["top", "middle", "bottom"] = "top"
    labels: Literal["block", "strip"] = "block"
    sub_lines: bool = False
    carry_over: bool = False
    repeats_header: bool = True
    own_words: tuple[tuple[str, str], ...] = ()

    def word(self, key: str, **values: object) -> str:
        return dict(self.own_words).get(key, WORDS[self.language][key]).format(**values)

    def has(self, column: str) -> bool:
        return any(key == column for key, _, _ in self.columns)

    def number(self, value: Decimal, places: int | None = None) -> str:
        text = f"{value.normalize():,f}" if places is None else f"{value:,.{places}f}"
        return text.translate(str.maketrans(",.", self.marks))

    def money(self, value: Decimal, *, total: bool = False) -> str:
        pattern = self.total_money if total else self.cell_money
        return ("-" if value < 0 else "") + pattern.format(self.number(abs(value), 2))

    def day(self, value: date) -> str:
        month = MONTHS[self.language].split()[value.month - 1]
        return self.date_format.format(
            d=value.day, m=value.month, y=value.year, yy=value.year % 100, month=month
        )


_ALL = (
    InvoiceLayout(
        "grid",
        catalogue.ACME,
        "de",
        (
            ("position", "Pos.", 32),
            ("article", "Art.-Nr.", 52),
            ("description", "Bezeichnung", 0),
            ("quantity", "Menge", 42),
            ("unit", "Einheit", 44),
            ("unit_price", "Einzelpreis", 64),
            ("amount", "Gesamtpreis", 76),
        ),
        "grid",
        "{d:02}.{m:02}.{y}",
        carry_over=True,
    ),
    InvoiceLayout(
        "centred",
        catalogue.ACME,
        "en",
        (
            ("position", "No.", 32),
            ("description", "Description", 0),
            ("article", "Part no.", 56),
            ("unit_price", "Unit price\n(EUR)", 64),
            ("quantity", "Quantity", 54),
            ("amount", "Net amount\n(EUR)", 80),
        ),
        "rows",
        "{d} {month} {y}",
        marks=",.",
        total_money="EUR {}",
        figures_at="middle",
        sub_lines=True,
        carry_over=True,
    ),
    InvoiceLayout(
        "unruled",
        catalogue.FEDERKIEL,
        "de",
        (
            ("quantity_and_unit", "Anzahl", 58),
            ("description", "Artikel", 0),
            ("tax_rate", "MwSt.", 44),
            ("unit_price", "Preis", 66),
            ("amount", "Betrag", 84),
        ),
        "none",
        "{d:02}.{m:02}.{yy:02}",
        cell_money="{} €",
        sub_lines=True,
        own_words=(
            ("number", "Rechnung Nr."),
            ("date", "Datum"),
            ("net", "Nettobetrag"),
            ("total", "Rechnungsbetrag"),
        ),
    ),
    InvoiceLayout(
        "net-and-gross",
        catalogue.NORDZAHN,
        "de",
        (
            ("position", "Lfd.\nNr.", 34),
            ("article", "Artikel-\nnummer", 62),
            ("description", "Beschreibung der\nLieferung", 0),
            ("quantity", "Gelieferte\nMenge", 62),
            ("unit", "ME", 44),
            ("unit_price", "Einzelpreis\nnetto", 72),
            ("discount", "Rabatt\nin %", 50),
            ("amount", "Gesamt\nnetto", 82),
            ("gross", "Gesamt\nbrutto", 82),
        ),
        "rows",
        "{d}. {month} {y}",
        total_money="{} EUR",
        page=landscape(A4),
        labels="strip",
        sub_lines=True,
        own_words=(("number", "Beleg-Nr."), ("date", "Belegdatum"), ("subtotal", "Warenwert")),
    ),
    InvoiceLayout(
        "typewriter",
        catalogue.AMBOSS,
        "de",
        (
            ("article", "ART-NR", 54),
            ("description", "TEXT", 0),
            ("quantity", "MENGE", 44),
            ("unit", "EINH", 42),
            ("unit_price", "E-PREIS", 62),
            ("amount", "G-PREIS", 80),
        ),
        "dashes",
        "{y}-{m:02}-{d:02}",
        total_money="EUR {}",
        fonts=("Courier", "Courier-Bold"),
        size=8.5,
        figures_at="bottom",
        carry_over=True,
        own_words=(("number", "Rechnungs-Nr."), ("total", "Endbetrag"), ("shipping", "Fracht")),
    ),
    InvoiceLayout(
        "swiss",
        catalogue.FIRNLICHT,
        "de",
        (
            ("description", "Leistung", 0),
            ("unit_price", "Ansatz", 70),
            ("quantity", "Anzahl", 54),
            ("unit", "Einheit", 50),
            ("amount", "Total CHF", 84),
        ),
        "none",
        "{d}.{m}.{y}",
        marks="’.",
        currency="CHF",
        total_money="CHF {}",
        tax_rate=Decimal("8.1"),
        cash_rounding=True,
        fonts=("Times-Roman", "Times-Bold"),
        size=10.5,
        sub_lines=True,
        repeats_header=False,
        own_words=(
            ("subtotal", "Zwischentotal"),
            ("net", "Total exkl. MWST"),
            ("tax", "MWST {rate} %"),
            ("total", "Total inkl. MWST"),
        ),
    ),
    InvoiceLayout(
        "british",
        catalogue.QUILLFIELD,
        "en",
        (
            ("description", "Item", 0),
            ("quantity", "Qty", 40),
            ("unit_price", "Price each", 70),
            ("tax_rate", "VAT", 44),
            ("amount", "Amount", 86),
        ),
        "stripes",
        "{d:02}/{m:02}/{y}",
        marks=",.",
        currency="GBP",
        cell_money="£{}",
        total_money="£{}",
        tax_rate=Decimal(20),
        sub_lines=True,
    ),
    InvoiceLayout(
        "american",
        catalogue.BLUE_MESA,
        "en",
        (
            ("quantity", "QTY", 40),
            ("article", "ITEM #", 58),
            ("description", "DESCRIPTION", 0),
            ("unit_price", "RATE", 70),
            ("amount", "LINE TOTAL", 86),
        ),
        "columns",
        "{m:02}/{d:02}/{y}",
        marks=",.",
        currency="USD",
        cell_money="${}",
        total_money="${}",
        tax_rate=Decimal("7.25"),
        page=LETTER,
        labels="strip",
        own_words=(
            ("number", "Invoice #"),
            ("delivered", "Ship date"),
            ("tax", "Sales tax ({rate}%)"),
            ("total", "Balance due"),
        ),
    ),
)
LAYOUTS = {layout.name: layout for layout in _ALL}
LAYOUT_NAMES = tuple(LAYOUTS)
