"""Draws an invoice as a PDF, the same bytes each time."""

from datetime import timedelta
from decimal import Decimal
from io import BytesIO

from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.lib.utils import simpleSplit
from reportlab.pdfgen.canvas import Canvas

from ops.demo.samples.catalogue import BUYER, UNITS
from ops.demo.samples.invoices import ZERO, InvoiceLine, SampleInvoice
from ops.demo.samples.layouts import LEFT_ALIGNED
from ops.demo.samples.sample import INVENTED

MARGIN = 56
TOP = 78
FOOT = 92
PADDING = 4
INK, GREY, RULE, TINT, PAPER = "#111111", "#5a5a5a", "#9a9a9a", "#eef0f4", "#ffffff"


def draw_invoice(invoice: SampleInvoice, password: str | None = None) -> tuple[bytes, list[int], int]:
    """The PDF, the page of each line, and the number of pages."""
    drawing = _Drawing(invoice, password)
    return drawing.draw(), drawing.line_pages, drawing.page


class _Drawing:
    """`y` runs down from the top of the page."""

    def __init__(self, invoice: SampleInvoice, password: str | None) -> None:
        self.invoice, self.layout = invoice, invoice.layout
        self.width, self.height = self.layout.page
        self.left, self.right = MARGIN, self.width - MARGIN
        self.leading = self.layout.size * 1.25
        lock = StandardEncryption(password, f"{password}-owner", strength=128) if password else None
        self.canvas = Canvas(BytesIO(), pagesize=self.layout.page, invariant=True, encrypt=lock)
        self.title = self.layout.word("credit_note" if invoice.credit_note else "invoice")
        spare = self.right - self.left - sum(width for _, _, width in self.layout.columns)
        self.columns: dict[str, tuple[float, float]] = {}
        x: float = self.left
        for key, _, width in self.layout.columns:
            self.columns[key] = (x, x + (width or spare))
            x = self.columns[key][1]
        self.y: float = TOP
        self.page = 1
        self.line_pages: list[int] = []

    def draw(self) -> bytes:
        self.canvas.setTitle(f"{self.title} {self.invoice.number}")
        self.canvas.setAuthor(INVENTED[self.layout.language])
        self.letterhead()
        self.table()
        self.totals()
        self.finish_page()
        # Only now is the number of pages known, so each page refers to a form that is filled in here.
        for page in range(1, self.page + 1):
            self.canvas.beginForm(f"page{page}")
            label = self.layout.word("page", page=page, pages=self.page)
            self.text(self.right, self.height - 44, label, size=7.5, colour=GREY, right=True)
            self.canvas.endForm()
        return self.canvas.getpdfdata()

    def text(
        self,
        x: float,
        y: float,
        text: str,
        *,
        bold: bool = False,
        size: float = 0,
        colour: str = INK,
        right: bool = False,
    ) -> None:
        self.canvas.setFont(self.layout.fonts[bold], size or self.layout.size)
        self.canvas.setFillColor(colour)
        (self.canvas.drawRightString if right else self.canvas.drawString)(x, self.height - y, text)

    def rule(self, x0: float, y0: float, x1: float, y1: float) -> None:
        self.canvas.setStrokeColor(RULE)
        self.canvas.setLineWidth(0.5)
        self.canvas.line(x0, self.height - y0, x1, self.height - y1)

    def shade(self, height: float, colour: str) -> None:
        self.canvas.setFillColor(colour)
        self.canvas.rect(
            self.left, self.height - self.y - height, self.right - self.left, height, stroke=0, fill=1
        )

    def word(self, key: str) -> str:
        return self.layout.word(f"credit_{key}" if self.invoice.credit_note else key)

    def letterhead(self) -> None:
        layout, invoice, seller = self.layout, self.invoice, self.layout.seller
        self.text(self.left, 66, seller.name, bold=True, size=17, colour=seller.colour)
        self.text(self.left, 81, " · ".join(seller.address), size=8, colour=GREY)
        top = 112 if layout.labels == "strip" else 140
        if layout.word("to"):
            self.text(self.left, top - 4, layout.word("to"), bold=True, colour=GREY)
        for index, line in enumerate(BUYER):
            self.text(self.left, top + 10 + index * 13, line, size=10)
        labels = [(self.word("number"), invoice.number), (self.word("date"), layout.day(invoice.date))]
        if not invoice.credit_note:
            labels.append((layout.word("delivered"), layout.day(invoice.date - timedelta(days=12))))
            labels.append((layout.word("due"), layout.day(invoice.date + timedelta(days=30))))
        labels.append((layout.word("customer"), "K-20417"))
        if layout.labels == "strip":
            self.text(self.right, 68, self.title.upper(), bold=True, size=20, colour=GREY, right=True)
            self.y = top + 52
            self.shade(34, TINT)
            for index, (label, value) in enumerate(labels):
                x = self.left + PADDING + index * (self.right - self.left) / len(labels)
                self.text(x, self.y + 13, label, bold=True, size=8)
                self.text(x, self.y + 26, value)
            self.y += 56
        else:
            for index, (label, value) in enumerate(labels):
                self.text(self.right - 190, top + 10 + index * 13, f"{label}:", colour=GREY)
                self.text(self.right, top + 10 + index * 13, value, right=True)
            self.text(self.left, top + 112, self.title, bold=True, size=15)
            self.y = top + 134
        self.text(self.left, self.y, self.word("opening"))
        self.y += 14

    def table(self) -> None:
        layout = self.layout
        self.header()
        running = ZERO
        for position, line in enumerate(self.invoice.lines, 1):
            left, right = self.columns["description"]
            names = simpleSplit(
                line.item.name[layout.language], layout.fonts[0], layout.size, right - left - 2 * PADDING
            )
            detail = line.item.detail[layout.language] if layout.sub_lines else ""
            height = (len(names) + bool(detail)) * self.leading + 2 * PADDING
            if self.y + height + (20 if layout.carry_over else 0) > self.height - FOOT:
                self.continue_table(running)
            self.row(position, line, names, detail, height)
            self.line_pages.append(self.page)
            running += line.amount
        self.close_table()

    def continue_table(self, running: Decimal) -> None:
        self.close_table()
        if self.layout.carry_over:
            self.carry("carried", running)
        self.new_page()
        if self.layout.repeats_header:
            self.header()
        if self.layout.carry_over:
            self.carry("brought", running)

    def cell(self, key: str, line: float, text: str, *, bold: bool = False, colour: str = INK) -> None:
        left, right = self.columns[key]
        y = self.y + PADDING + line * self.leading + self.layout.size * 0.95
        flush_right = key not in LEFT_ALIGNED
        self.text(
            right - PADDING if flush_right else left + PADDING,
            y,
            text,
            bold=bold,
            colour=colour,
            right=flush_right,
        )

    def header(self) -> None:
        rules = self.layout.rules
        height = (
            max(heading.count("\n") + 1 for _, heading, _ in self.layout.columns) * self.leading + 2 * PADDING
        )
        dark = rules in ("stripes", "columns")
        if dark or rules == "grid":
            self.shade(height, self.layout.seller.colour if dark else TINT)
        if rules == "grid":
            self.rule(self.left, self.y, self.right, self.y)
        for key, heading, _ in self.layout.columns:
            for index, part in enumerate(heading.split("\n")):
                self.cell(key, index, part, bold=True, colour=PAPER if dark else INK)
        self.end_row(height)
        if rules == "dashes":
            self.close_table()

    def row(self, position: int, line: InvoiceLine, names: list[str], detail: str, height: float) -> None:
        layout = self.layout
        if layout.rules == "stripes" and position % 2 == 0:
            self.shade(height, TINT)
        unit = UNITS[line.item.unit][layout.language]
        values = {
            "position": str(position),
            "article": line.item.article,
            "quantity": layout.number(line.quantity),
            "unit": unit,
            "quantity_and_unit": f"{layout.number(line.quantity)} {unit}",
            "unit_price": layout.money(line.unit_price),
            "discount": layout.number(line.discount) if line.discount else "",
            "tax_rate": layout.number(layout.tax_rate) + (" %" if layout.language == "de" else "%"),
            "amount": layout.money(line.amount),
            "gross": layout.money(self.invoice.gross(line)),
        }
        last = len(names) + bool(detail) - 1
        figures = {"top": 0, "middle": last / 2, "bottom": last}[layout.figures_at]
        for key in self.columns:
            if key == "description":
                for index, name in enumerate(names):
                    self.cell(key, index, name)
                if detail:
                    self.cell(key, last, detail, colour=GREY)
            elif values[key]:
                self.cell(
                    key, 0 if key == "article" and layout.figures_at == "bottom" else figures, values[key]
                )
        self.end_row(height)

    def carry(self, word: str, running: Decimal) -> None:
        self.cell("description", 0, self.layout.word(word), bold=True)
        self.cell("amount", 0, self.layout.money(running), bold=True)
        self.end_row(self.leading + 2 * PADDING)

    def end_row(self, height: float) -> None:
        if self.layout.rules in ("grid", "columns"):
            for x in (self.left, *(right for _, right in self.columns.values())):
                self.rule(x, self.y, x, self.y + height)
        self.y += height
        if self.layout.rules in ("grid", "rows"):
            self.rule(self.left, self.y, self.right, self.y)

    def close_table(self) -> None:
        if self.layout.rules == "dashes":
            self.text(self.left, self.y + 4, "-" * int((self.right - self.left) / (self.layout.size * 0.6)))
            self.y += 6
        elif self.layout.rules in ("columns", "stripes"):
            self.rule(self.left, self.y, self.right, self.y)

    def totals(self) -> None:
        layout, totals = self.layout, self.invoice.totals
        shown = [name for name, value in totals.items() if value]
        if not (totals["discount"] or totals["shipping"]):
            shown.remove("subtotal" if layout.language == "de" else "net")
        if self.y + len(shown) * 16 + 48 > self.height - FOOT:
            self.new_page()
        self.y += 6
        rates = {"discount": self.invoice.discount_rate, "tax": layout.tax_rate}
        for name in shown:
            self.y += 16
            label = layout.word(name, rate=layout.number(rates.get(name, ZERO)))
            last = name == "total"
            if last and layout.rules != "dashes":
                self.rule(self.right - 230, self.y - 11, self.right, self.y - 11)
            self.text(self.right - 230, self.y, label, bold=last)
            self.text(
                self.right - PADDING, self.y, layout.money(totals[name], total=True), bold=last, right=True
            )
        self.text(self.left, self.y + 32, self.word("closing"))

    def new_page(self) -> None:
        self.finish_page()
        self.page += 1
        self.text(
            self.left,
            54,
            f"{self.layout.seller.name} · {self.title} {self.invoice.number}",
            size=8,
            colour=GREY,
        )
        self.y = TOP

    def finish_page(self) -> None:
        seller = self.layout.seller
        # A year that is not the document's own.
        imprint = f"© 2019 {seller.name} · {seller.address[1]} · www.{seller.slug}.example"
        self.text(self.left, self.height - 55, imprint, size=7.5, colour=GREY)
        self.text(self.left, self.height - 44, INVENTED[self.layout.language], size=7.5, colour=GREY)
        self.canvas.doForm(f"page{self.page}")
        self.canvas.showPage()
