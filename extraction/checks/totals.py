"""Compares the sum of a document's lines with the sums that it prints. Both readers use it."""

from collections.abc import Sequence
from decimal import Decimal

from extraction.document.amounts import grand_total, shortfall
from extraction.records import Note
from extraction.rules.items import LineItems
from parsing.values.numbers import as_text


def compare(amounts: Sequence[Decimal], printed: LineItems) -> Note | None:
    """Lines agree with a subtotal, or with a total once printed discounts, charges and tax are applied."""
    if not amounts:
        total = grand_total(printed.amounts)
        return Note(code="total_without_lines", params={"printed": as_text(total.value)}) if total else None
    missed = shortfall(amounts, printed.amounts, printed.end)
    if missed is None:
        return None
    params = {
        "sum": as_text(sum(amounts, Decimal(0))),
        "printed": as_text(missed.value),
        "label": missed.label,
    }
    return Note(code="totals_differ", params=params)
