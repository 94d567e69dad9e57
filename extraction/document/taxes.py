"""The tax that a document gives for one rate."""

from collections.abc import Sequence
from decimal import Decimal
from itertools import permutations

from extraction.document.amounts import Amount, money_in, net_total, tax_total
from extraction.document.cells import Source, derived
from extraction.records import Cell
from extraction.vocabulary import keys_of, lexicon
from parsing.values.numbers import FoundNumber, as_text, find_numbers

_ROUNDING = Decimal("0.02")


def _is_share(tax: Decimal, net: Decimal, rate: Decimal) -> bool:
    return bool(tax) and abs(abs(net) * rate / 100 - abs(tax)) <= _ROUNDING


def tax_at(source: Source, amounts: Sequence[Amount], rate: Decimal) -> Cell:
    """Empty if the document has none at this rate."""
    whole, net = tax_total(amounts), net_total(amounts)
    if net and len(whole) == 1 and _is_share(whole[0].value, net.value, rate):
        return source.number_cell(whole[0].number, whole[0].label)
    found: dict[Decimal, FoundNumber] = {}
    for line, span in enumerate(source.lines):
        if money_in(source, *span) and (tax := _on_line(source, line, rate, amounts)):
            found.setdefault(tax.value, tax)
    # A final invoice also prints the tax of its down payments.
    counted = [tax for tax in found.values() if any(tax.value == one.value for one in whole)]
    cells = [source.number_cell(tax) for tax in counted or found.values()]
    if len(counted) > 1:
        return derived(as_text(sum((tax.value for tax in counted), Decimal(0))), *cells)
    return cells[0].model_copy(update={"conflicts": cells[1:]}) if cells else Cell()


def _on_line(source: Source, line: int, rate: Decimal, amounts: Sequence[Amount]) -> FoundNumber | None:
    start, end = source.lines[line]
    words = lexicon("amounts").found(keys_of(source.text[start:end]))
    numbers = find_numbers(source.text, source.convention, start, end)
    if "vat" not in words or "adjustment" in words or not any(number.value == rate for number in numbers):
        return None
    # Beside its base, the arithmetic shows which figure is the tax.
    for tax, base in permutations(money_in(source, start, end)[:8], 2):
        if _is_share(tax.value, base.value, rate):
            return tax
    rates = [number for number in numbers if number.percent]
    for amount in amounts:
        if amount.kind in ("vat", "included") and start <= amount.number.start < end:
            nearest = [number for number in rates if number.start < amount.number.start][-1:] or rates[:1]
            if nearest and nearest[0].value == rate:
                return amount.number
    return None
