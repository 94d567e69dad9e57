"""Chooses a document's line items among its tables, and tells whether their amounts are with tax."""

from dataclasses import dataclass, replace
from decimal import ROUND_HALF_UP, Decimal
from typing import Literal

from extraction.document.amounts import (
    SUMS,
    Amount,
    find_amounts,
    grand_total,
    line_discounts,
    net_total,
    shortfall,
    tax_sums,
    tolerance,
)
from extraction.document.cells import Source, decimal_of, derived
from extraction.roles import Basis, is_bare_price, meaning_of
from extraction.rules.labelled_lines import labelled_lines
from extraction.rules.line_tables import Line, read_line_table
from extraction.rules.loose_lines import runs_of_lines
from parsing.values.numbers import as_text


@dataclass(slots=True)
class LineItems:
    lines: list[Line]
    # The labelled amounts outside the lines.
    amounts: list[Amount]

    @property
    def values(self) -> list[Decimal]:
        return [amount for line in self.lines if (amount := line.amount) is not None]

    @property
    def end(self) -> int:
        return max((line.end for line in self.lines), default=0)

    @property
    def add_up(self) -> bool:
        printed = any(amount.kind in SUMS for amount in self.amounts)
        return printed and bool(self.values) and shortfall(self.values, self.amounts, self.end) is None


def find_line_items(source: Source) -> LineItems:
    """Tables with quantities are lines. Anything less must add up to a printed sum, or have the headers."""

    def items(lines: list[Line]) -> LineItems:
        lines = sorted(lines, key=lambda line: line.start)
        names = [cell for line in lines if (cell := line.cells.get("description"))]
        discounts = line_discounts(source, [(cell.start or 0, cell.end or 0) for cell in names])
        return LineItems(lines, discounts + find_amounts(source, [(line.start, line.end) for line in lines]))

    tables = [found for table in source.doc.tables if (found := read_line_table(source, table))]
    counted, headed, bare = (
        [line for table in tables if table.evidence == evidence for line in table.lines]
        for evidence in ("quantities", "headers", "none")
    )
    chosen = items(counted or headed or labelled_lines(source))
    if chosen.lines and not chosen.values:
        chosen = _with_amounts(chosen)
    if not chosen.add_up and any(amount.kind in SUMS for amount in chosen.amounts):
        runs = sorted(runs_of_lines(source), key=len, reverse=True)[:4]
        known = counted + headed
        choices = (
            [known, known + bare] if known else [bare] if len(bare) >= len(runs[0] if runs else []) else []
        )
        choices += [run for run in runs if len(run) >= len(chosen.lines)]
        choices += [table.lines for table in tables[:8] if not known or table.evidence == "quantities"]
        fitting = next((choice for choice in map(items, choices) if choice.add_up), None)
        multiplied = [line for run in runs for line in run if "unit_price" in line.cells]
        chosen = fitting or (chosen if chosen.lines or not multiplied else items(multiplied))
    elif not chosen.lines:
        loose = (line for run in runs_of_lines(source) for line in run)
        chosen = items([line for line in loose if line.cells.keys() & {"unit_price", "position"}])
    basis = _basis(chosen)
    for line in chosen.lines:
        line.basis = basis
    return chosen


def _with_amounts(items: LineItems) -> LineItems:
    """Where lines print only one price, the printed sum tells whether it is the unit's or the line's."""
    priced = [line for line in items.lines if {"quantity", "unit_price"} <= line.cells.keys()]
    header = priced[0].cells["unit_price"].header or "" if priced else ""
    basis = meaning_of(header).basis
    role = f"{basis}_amount" if basis else "amount"
    multiplied, as_printed = [], []
    for line in priced:
        quantity, price = line.cells["quantity"], line.cells["unit_price"]
        count, value = decimal_of(quantity), decimal_of(price)
        if count is None or value is None or "discount" in line.cells:
            return items
        whole = derived(as_text((count * value).quantize(Decimal("0.01"), ROUND_HALF_UP)), quantity, price)
        whole.currency = price.currency
        multiplied.append(replace(line, cells=line.cells | {role: price if count == 1 else whole}))
        rest = {name: cell for name, cell in line.cells.items() if name != "unit_price" or count == 1}
        as_printed.append(replace(line, cells=rest | {role: price}))
    if len(priced) < len(items.lines):
        return items
    choices = [LineItems(lines, items.amounts) for lines in (multiplied, as_printed)]
    fitting = next((choice for choice in choices if choice.add_up), None)
    if fitting or not is_bare_price(header):
        return fitting or choices[0]
    # With no sum to decide, only the price of a single piece is sure to be its line's amount.
    lines = [
        one if one.cells[role].basis == "printed" else line
        for one, line in zip(multiplied, priced, strict=True)
    ]
    return items if any(amount.kind in SUMS for amount in items.amounts) else LineItems(lines, items.amounts)


def _basis(items: LineItems) -> Basis | Literal["both"] | None:
    """Whether amounts under a header that does not say so are with tax."""
    cells = next((line.cells for line in items.lines if "amount" in line.cells), None)
    if not cells:
        return "net" if any("net_amount" in line.cells for line in items.lines) else None
    if ("net_amount" in cells) != ("gross_amount" in cells):
        return "gross" if "net_amount" in cells else "net"
    amounts, slack = items.amounts, tolerance(items.values)
    whole = abs(sum(items.values, Decimal(0)))
    total, net = grand_total(amounts), net_total(amounts)
    rates = any(
        decimal_of(line.cells.get(role)) for line in items.lines for role in ("vat_rate", "vat_amount")
    )
    taxed = any(tax_sums(amounts)) or (total and net and total.value != net.value)
    if net and abs(abs(net.value) - whole) <= slack and taxed:
        return "net"
    if total and total.basis != "net" and abs(abs(total.value) - whole) <= slack and (taxed or rates):
        return "gross"
    price = cells.get("unit_price")
    if price and price.header and (stated := meaning_of(price.header).basis):
        return stated
    if any(amount.kind == "included" for amount in amounts):
        return "gross"
    if not taxed and not rates:
        return total.basis if total and total.basis else "both"
    # With discounts or charges between lines and totals, the nearer total tells.
    if total and net:
        subtotal = next(
            (amount for amount in amounts if abs(abs(amount.value) - whole) <= slack and amount.basis), None
        )
        return subtotal.basis if subtotal else "net"
    return "net" if total and whole < abs(total.value) else None
