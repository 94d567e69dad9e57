"""The set of samples, and invoices of any length for benchmarks."""

from datetime import date
from decimal import Decimal
from pathlib import Path
from random import Random

from ops.demo.samples.contracts import contract_samples
from ops.demo.samples.invoice_pdf import draw_invoice
from ops.demo.samples.invoices import SampleInvoice, make_lines, with_equal_amounts, with_identical_lines
from ops.demo.samples.layouts import LAYOUTS, InvoiceLayout
from ops.demo.samples.sample import Sample

PASSWORD = "invented"

# Layout, date, number of lines, and what is special.
INVOICES = """
grid          2024-02-13   5
grid          2024-05-21   6  shipping
centred       2024-08-06   4
grid          2024-10-26   7  discount
grid          2024-12-18   4
grid          2025-01-08   6
grid          2025-02-19   5  identical-lines
centred       2025-03-14   6  shipping
grid          2025-04-24   3  no-hardware
grid          2025-05-15   6  equal-amounts
grid          2025-06-03   2  credit-note
grid          2025-07-22 120  many-pages
grid          2025-09-09   4  locked
centred       2025-10-16   8  discount
grid          2025-11-27   7  discount shipping
unruled       2024-03-05   5
unruled       2024-07-17   4  shipping
unruled       2024-11-22   7
unruled       2025-02-04   6  discount
unruled       2025-06-26   3  shipping
unruled       2025-10-29   8
net-and-gross 2024-04-09   5
net-and-gross 2024-09-30   4  shipping
net-and-gross 2025-03-27   6
net-and-gross 2025-08-13  18
typewriter    2024-06-11   6  shipping
typewriter    2025-01-23   5
typewriter    2025-09-18   8  discount
swiss         2024-03-28   4
swiss         2024-10-03   5
swiss         2025-04-30   6  discount
swiss         2025-11-06   3
british       2024-01-25   4
british       2024-09-04   6  discount
british       2025-05-19   5
british       2025-12-02   7
american      2024-04-17   5  shipping
american      2024-11-08   7
american      2025-03-21   6  discount shipping
american      2025-08-05   4
"""


def all_samples() -> list[Sample]:
    invoices = [_listed_invoice(*line.split()) for line in INVOICES.strip().splitlines()]
    return sorted([*invoices, *contract_samples()], key=lambda sample: sample.path)


def write_samples(folder: Path) -> list[Sample]:
    samples = all_samples()
    for sample in samples:
        sample.write(folder)
    return samples


def generate_invoice(*, lines: int, layout: str, seed: int = 0) -> Sample:
    """An invoice of that many lines, of which two neighbours are identical."""
    if lines < 2 or layout not in LAYOUTS:
        raise ValueError(f"Give at least 2 lines and one of the layouts {', '.join(LAYOUTS)}.")
    random = Random(f"{layout} {lines} {seed}")
    day = date.fromordinal(date(2024, 1, 1).toordinal() + random.randrange(731))
    made = with_identical_lines(make_lines(LAYOUTS[layout], lines, random), at=random.randrange(lines - 1))
    traits = ("identical-lines", *(trait for trait in ("discount", "shipping") if random.random() < 0.3))
    invoice = SampleInvoice(LAYOUTS[layout], _number(LAYOUTS[layout], day), day, made, *_extras(traits))
    return _sample(f"generated/{layout}-{lines}-{seed}.pdf", invoice, traits)


def _listed_invoice(name: str, iso_date: str, count: str, *traits: str) -> Sample:
    layout, day, credit_note = LAYOUTS[name], date.fromisoformat(iso_date), "credit-note" in traits
    categories = ("software", "service") if "no-hardware" in traits else ("hardware",) if credit_note else ()
    lines = make_lines(layout, int(count), Random(f"{name} {iso_date}"), categories)
    if "identical-lines" in traits:
        lines = with_identical_lines(sorted(lines, key=lambda line: line.item.category != "hardware"))
    if "equal-amounts" in traits:
        lines = with_equal_amounts(lines)
    number = _number(layout, day).replace("RE-", "GS-") if credit_note else _number(layout, day)
    invoice = SampleInvoice(layout, number, day, lines, *_extras(traits), credit_note=credit_note)
    path = f"invoices/{day.year}/{layout.seller.slug}/{number.replace('/', '-')}.pdf"
    return _sample(path, invoice, traits)


def _number(layout: InvoiceLayout, day: date) -> str:
    return layout.seller.number_format.format(year=day.year, n=(day - date(2023, 10, 1)).days * 2)


def _extras(traits: tuple[str, ...]) -> tuple[Decimal, Decimal]:
    return Decimal(3 if "discount" in traits else 0), Decimal("24.90" if "shipping" in traits else 0)


def _sample(path: str, invoice: SampleInvoice, traits: tuple[str, ...]) -> Sample:
    password = PASSWORD if "locked" in traits else None
    data, line_pages, pages = draw_invoice(invoice, password)
    rows = [
        {**invoice.known_row(line), "page": page}
        for line, page in zip(invoice.lines, line_pages, strict=True)
    ]
    fields = {**invoice.known_fields(), "pages": pages, "traits": list(traits)}
    return Sample(path, "invoice", data, fields, rows, password)
