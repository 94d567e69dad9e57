"""Chooses a document's priced items among the ways to read them, and tells whether they are with tax."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import ROUND_HALF_UP, Decimal
from functools import cached_property
from typing import Literal

from extraction.checks.printed import Printed
from extraction.document.amounts import (
    SUMS,
    Amount,
    find_amounts,
    grand_total,
    line_discounts,
    net_total,
    tax_sums,
    tolerance,
)
from extraction.document.cells import Source, decimal_of, derived, once_per_source
from extraction.document.rows import FoundRecord, amount_of
from extraction.recipes.executor import run_recipe
from extraction.recipes.recipe import RecipeField
from extraction.records import Cell
from extraction.roles import LINE_AMOUNTS, Basis, is_bare_price, meaning_of
from extraction.rules.choice import best_of, report_on
from extraction.rules.column_roles import ColumnRoles
from extraction.rules.examples import layouts_from
from extraction.rules.grids import Grid, grids_of
from extraction.rules.label_blocks import label_blocks
from extraction.rules.layouts import Layout, write_recipe
from extraction.rules.summary_rows import priced_rows
from extraction.rules.text_items import runs_of_items
from extraction.vocabulary import keys_of, lexicon
from parsing.values.numbers import as_text

# What speaks for a table: quantities or prices, only its headers, or nothing yet.
Evidence = Literal["quantities", "headers", "none"]
Fields = Callable[[Layout], Sequence[RecipeField]]
_MOST_RUNS, _MOST_TABLES = 4, 8
# Checking a reading takes time in proportion to the document, so a long one gets few further tries.
_MOST_LINES = 500
_OPENING = 1000


@dataclass
class LineItems:
    source: Source
    lines: list[FoundRecord]
    layouts: Sequence[Layout]

    @cached_property
    def amounts(self) -> list[Amount]:
        """The labelled amounts outside the lines."""
        names = (cell for line in self.lines if (cell := line.roles.get("description")))
        discounts = line_discounts(self.source, [(cell.start or 0, cell.end or 0) for cell in names])
        return discounts + find_amounts(self.source, [(line.start, line.end) for line in self.lines])

    @cached_property
    def values(self) -> list[Decimal]:
        return [amount for line in self.lines if (amount := amount_of(line)) is not None]

    @property
    def end(self) -> int:
        return max((line.end for line in self.lines), default=0)

    @property
    def prints_sum(self) -> bool:
        return any(amount.kind in SUMS for amount in self.amounts)

    @cached_property
    def basis(self) -> Basis | Literal["both"] | None:
        """Whether amounts under a header that does not say so are with tax; "both" where none is levied."""
        cells = next((line.roles for line in self.lines if "amount" in line.roles), None)
        if not cells:
            return "net" if any("net_amount" in line.roles for line in self.lines) else None
        if ("net_amount" in cells) != ("gross_amount" in cells):
            return "gross" if "net_amount" in cells else "net"
        amounts, slack = self.amounts, tolerance(self.values)
        whole = abs(sum(self.values, Decimal(0)))
        total, net = grand_total(amounts), net_total(amounts)
        rates = any(
            decimal_of(line.roles.get(role)) for line in self.lines for role in ("vat_rate", "vat_amount")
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
                (one for one in amounts if abs(abs(one.value) - whole) <= slack and one.basis), None
            )
            return subtotal.basis if subtotal else "net"
        return "net" if total and whole < abs(total.value) else None


def find_line_items(source: Source) -> LineItems:
    return LineItems(source, *_best_items(source))


@once_per_source
def _best_items(source: Source) -> tuple[list[FoundRecord], Sequence[Layout]]:
    """Without the source, which its own cache would otherwise keep alive."""
    printed = Printed(source)
    items = ItemReader(printed, grids_of(source, printed.all_lines), lambda _: ()).best()
    return items.lines, items.layouts


class ItemReader:
    def __init__(self, printed: Printed, grids: Sequence[Grid], asked: Fields) -> None:
        self.printed, self.source, self.lines, self.asked = printed, printed.source, printed.all_lines, asked
        self.tables = [found for grid in grids if (found := _item_table(grid))]

    def best(self) -> LineItems:
        """Tables with quantities are items. Others must add up to a printed sum, or have the headers."""
        counted = self._tables("quantities")
        # Beside the table that is billed, one without prices lists returns or what is still to come.
        priced = [layout for layout in counted if layout.roles.keys() & (LINE_AMOUNTS | {"unit_price"})]
        first = self.read(priced or counted or self._tables("headers") or self._labelled())
        best = first
        # With nothing to choose from, the checks need not run here. Only a short document has runs to find.
        may_choose = len(self.lines) <= _MOST_LINES or any(self._others(first))
        if may_choose and first.prints_sum and not (counted and self._is_settled(first)):
            best = best_of(self.printed, first, map(self.read, self._others(first)), lambda one: one.lines)
        if best.lines:
            return best
        if prices := self._price_lists():
            return self.read(prices)
        sure = {"unit_price"} if first.prints_sum else {"unit_price", "position"}
        return self.read([layout for run in self._runs for layout in run if layout.roles.keys() & sure])

    def _is_settled(self, items: LineItems) -> bool:
        """The only table of items has several rows, which give the total to the cent."""
        if len(self.tables) > 1 or not 1 < len(items.values) == len(items.lines):
            return False
        totals = (net_total(items.amounts), grand_total(items.amounts))
        return sum(items.values) in {total.value for total in totals if total}

    def _others(self, first: LineItems) -> Iterator[list[Layout]]:
        def size(layouts: list[Layout]) -> int:
            return sum(len(layout.lines) for layout in layouts)

        is_short = len(self.lines) <= _MOST_LINES
        runs = sorted(self._runs, key=size, reverse=True)[:_MOST_RUNS] if is_short else []
        known, bare = self._tables("quantities") + self._tables("headers"), self._tables("none")
        if known:
            yield from (choice for choice in (known, known + bare) if size(choice) != len(first.lines))
        elif size(bare) >= size(runs[0] if runs else []):
            yield bare
        yield from (run for run in runs if size(run) >= len(first.lines))
        for layout, evidence in self.tables[:_MOST_TABLES] if is_short else ():
            if (not known or evidence == "quantities") and list(first.layouts) != [layout]:
                yield [layout]

    def _price_lists(self) -> list[Layout]:
        """Under such a title, the amount beside a name is its price, also without a header."""
        if not lexicon("price_lists").found(keys_of(self.source.text[:_OPENING])):
            return []
        return [
            replace(layout, roles=layout.roles | {"unit_price": layout.roles["amount"]})
            for layout in self._tables("none")
            if "amount" in layout.roles
        ]

    def _tables(self, evidence: Evidence) -> list[Layout]:
        return [layout for layout, found in self.tables if found == evidence]

    @cached_property
    def _runs(self) -> list[list[Layout]]:
        return [layouts_from(run) for run in runs_of_items(self.source, self.lines)]

    def _labelled(self) -> list[Layout]:
        layouts = [
            layout
            for layout in label_blocks(self.source, self.lines)
            if "description" in layout.roles and layout.roles.keys() & (LINE_AMOUNTS | {"unit_price"})
        ]
        # A customer's "Name" and a "Total" are no item.
        return [one for one in layouts if len(one.lines) > 1 or one.roles.keys() & {"quantity", "unit_price"}]

    def read(self, layouts: list[Layout]) -> LineItems:
        records = run_recipe(write_recipe(layouts, self.asked), self.source, self.lines)
        items = LineItems(self.source, records, layouts)
        return _with_amounts(self.printed, items) if records and not items.values else items


def _item_table(grid: Grid) -> tuple[Layout, Evidence] | None:
    found = ColumnRoles(grid)
    roles, named = found.roles.keys(), set(found.named.values())
    if "description" not in roles and not (found.counted and "article_number" in roles):
        return None
    if not roles & (LINE_AMOUNTS | {"quantity"}):
        return None
    if named & {"tax_base", "payment"} and not ("description" in named and found.counted):
        return None
    # "Total usage in kWh" multiplies out too, but is no money.
    amounts = [found.roles[role] for role in roles & LINE_AMOUNTS]
    if amounts and not any(one.is_money or not one.header or meaning_of(one.header).exact for one in amounts):
        return None
    if not (rows := priced_rows(grid, found)):
        return None
    headed = "description" in named and bool(named & (LINE_AMOUNTS | {"unit_price"}))
    return grid.layout(
        rows, found.origins()
    ), "quantities" if found.counted else "headers" if headed else "none"


def _with_amounts(printed: Printed, items: LineItems) -> LineItems:
    """Where lines print only one price, the printed sum tells whether it is the unit's or the line's."""

    def with_roles(line: FoundRecord, roles: dict[str, Cell]) -> FoundRecord:
        return replace(line, roles=roles)

    header = items.lines[0].roles.get("unit_price", Cell()).header or ""
    basis = meaning_of(header).basis
    role = f"{basis}_amount" if basis else "amount"
    multiplied, as_printed = [], []
    for line in items.lines:
        quantity, price = line.roles.get("quantity", Cell()), line.roles.get("unit_price", Cell())
        count, value = decimal_of(quantity), decimal_of(price)
        if count is None or value is None or "discount" in line.roles:
            return items
        whole = derived(as_text((count * value).quantize(Decimal("0.01"), ROUND_HALF_UP)), quantity, price)
        whole.currency = price.currency
        multiplied.append(with_roles(line, line.roles | {role: price if count == 1 else whole}))
        rest = {name: cell for name, cell in line.roles.items() if name != "unit_price" or count == 1}
        as_printed.append(with_roles(line, rest | {role: price}))
    choices = [LineItems(items.source, lines, items.layouts) for lines in (multiplied, as_printed)]
    fitting = next((choice for choice in choices if report_on(printed, choice.lines).complete), None)
    if fitting or not is_bare_price(header):
        return fitting or choices[0]
    # With no sum to decide, only the price of a single piece is sure to be its line's amount.
    pairs = zip(multiplied, items.lines, strict=True)
    lines = [one if one.roles[role].basis == "printed" else line for one, line in pairs]
    return items if items.prints_sum else LineItems(items.source, lines, items.layouts)
