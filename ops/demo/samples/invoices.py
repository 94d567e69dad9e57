"""Makes up an invoice's lines and totals from a seed."""

from dataclasses import dataclass
from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from functools import cached_property
from random import Random
from typing import Any

from ops.demo.samples.catalogue import BUYER, ITEMS, UNITS, CatalogueItem
from ops.demo.samples.layouts import InvoiceLayout

ZERO = Decimal(0)


def cents(value: Decimal) -> Decimal:
    return value.quantize(Decimal("0.01"), ROUND_HALF_UP)


@dataclass(frozen=True)
class InvoiceLine:
    item: CatalogueItem
    quantity: Decimal
    unit_price: Decimal
    discount: Decimal = ZERO

    @cached_property
    def amount(self) -> Decimal:
        return cents(self.quantity * self.unit_price * (100 - self.discount) / 100)


@dataclass(frozen=True)
class SampleInvoice:
    layout: InvoiceLayout
    number: str
    date: date
    lines: list[InvoiceLine]
    discount_rate: Decimal = ZERO
    shipping: Decimal = ZERO
    # Printed with positive amounts, as most are: only the title says that they count negative.
    credit_note: bool = False

    @cached_property
    def totals(self) -> dict[str, Decimal]:
        subtotal = sum((line.amount for line in self.lines), ZERO)
        discount = -cents(subtotal * self.discount_rate / 100)
        net = subtotal + discount + self.shipping
        tax = cents(net * self.layout.tax_rate / 100)
        total = cents(Decimal(round((net + tax) * 20)) / 20) if self.layout.cash_rounding else net + tax
        return {
            "subtotal": subtotal,
            "discount": discount,
            "shipping": cents(self.shipping),
            "net": net,
            "tax": tax,
            "rounding": total - net - tax,
            "total": total,
        }

    def gross(self, line: InvoiceLine) -> Decimal:
        return cents(line.amount * (100 + self.layout.tax_rate) / 100)

    def known_fields(self) -> dict[str, Any]:
        return {
            "number": self.number,
            "date": self.date.isoformat(),
            "seller": self.layout.seller.name,
            "buyer": BUYER[0],
            "currency": self.layout.currency,
            "tax_rate": str(self.layout.tax_rate),
            "credit_note": self.credit_note,
            "language": self.layout.language,
            "layout": self.layout.name,
            **{name: str(value) for name, value in self.totals.items()},
        }

    def known_row(self, line: InvoiceLine) -> dict[str, Any]:
        """What the layout does not print is None."""
        layout, item = self.layout, line.item
        prints_unit = layout.has("unit") or layout.has("quantity_and_unit")
        return {
            "description": item.name[layout.language],
            "sub_line": (item.detail[layout.language] or None) if layout.sub_lines else None,
            "article": item.article if layout.has("article") else None,
            "quantity": str(line.quantity),
            "unit": UNITS[item.unit][layout.language] if prints_unit else None,
            "unit_price": str(line.unit_price),
            "discount": str(line.discount) if line.discount else None,
            "amount": str(line.amount),
            "gross": str(self.gross(line)) if layout.has("gross") else None,
            "category": item.category,
            "hardware": item.category == "hardware",
        }


def make_lines(
    layout: InvoiceLayout, count: int, random: Random, categories: tuple[str, ...] = ()
) -> list[InvoiceLine]:
    """A short invoice names no item twice, and has one of each of the seller's categories."""
    categories = categories or layout.seller.categories
    stock = [item for item in ITEMS if item.category in categories]
    items = [random.choice([item for item in stock if item.category == category]) for category in categories]
    others = [item for item in stock if item not in items]
    items += random.sample(others, len(others))
    items = items[:count] + random.choices(stock, k=max(0, count - len(items)))
    random.shuffle(items)
    return [_line(layout, item, random) for item in items]


def _line(layout: InvoiceLayout, item: CatalogueItem, random: Random) -> InvoiceLine:
    if item.unit in ("hour", "metre"):
        quantity = Decimal(random.randint(2, 48)) / 2
    else:
        quantity = Decimal(random.randint(1, 3 if item.price > 400 else 8 if item.price > 40 else 40))
    price = (
        Decimal(item.price * random.randint(90, 112) // 100)
        + Decimal(random.choice((0, 0, 50, 90, 95))) / 100
    )
    discount = Decimal(random.choice((0, 0, 5, 10))) if layout.has("discount") else ZERO
    return InvoiceLine(item, quantity, cents(price), discount)


def with_identical_lines(lines: list[InvoiceLine], at: int = 0) -> list[InvoiceLine]:
    return [*lines[: at + 1], lines[at], *lines[at + 2 :]]


def with_equal_amounts(lines: list[InvoiceLine]) -> list[InvoiceLine]:
    """The first three lines come to the same amount."""
    equal = [
        InvoiceLine(line.item, Decimal(n), cents(Decimal(480) / n))
        for line, n in zip(lines, (1, 2, 4), strict=False)
    ]
    return equal + lines[3:]
