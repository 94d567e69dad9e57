"""Tells what each column of a table holds, by its header, its content and arithmetic."""

import re
from decimal import Decimal
from itertools import permutations

from extraction.document.pay import pay_words
from extraction.document.rows import AMOUNT_ROLES
from extraction.recipes.patterns import captured
from extraction.recipes.recipe import Origin
from extraction.roles import DATES, LINE_AMOUNTS, NUMBERS, is_bare_price, meaning_of, tax_rate_in
from extraction.rules.grids import Grid
from extraction.rules.layouts import Origins, PrintedColumn
from parsing.values.currencies import currency_in

# In a table of lines, the name of a document's total heads the lines' amounts.
_IN_TABLE = {"total": "amount", "net_total": "amount", "amount_due": "amount", "issue_date": "date"}
# The two halves of "11 x 110.00" or "3 hrs @ $40.00".
_FACTORS = (r"^(\d[\d.,']*)\D{0,12}?[x×@à] ?\D{0,4}\d", r"^\d[\d.,']*\D{0,12}?[x×@à] ?(\D{0,4}\d.*)")
_UNIT = r"^[-(]?[\d.,' ]*\d ?(\pL\S*)"
_CODE = re.compile(r"(?=.*\d)(?!\d+\.\d\d$)[\w./-]{4,24}")
_MOST_FACTORS = 7


class ColumnRoles:
    def __init__(self, grid: Grid) -> None:
        self.columns = grid.columns
        # What each header says, and the columns that have been given a role.
        self.named = {
            column: _IN_TABLE.get(role, role)
            for column in grid.columns
            for role in [meaning_of(column.header).role or ""]
        }
        self.roles: dict[str, PrintedColumn] = {}
        # A figure for the year so far is not the row's.
        self.named |= {c: "cumulative" for c in grid.columns if "cumulative" in pay_words(c.header)}
        self._name_taxes()
        self._assign_by_arithmetic()
        self._assign_numbers()
        self._assign_words()

    @property
    def counted(self) -> bool:
        return bool(self.roles.keys() & {"quantity", "unit_price"})

    def origins(self) -> dict[str, Origins]:
        origins: dict[str, Origins] = {role: (column.origin,) for role, column in self.roles.items()}
        if (quantity := self.roles.get("quantity")) and quantity.letters:
            beside = Origin(cell=quantity.origin.cell, part=_UNIT, unless="^x$")
            origins["unit"] = (*origins.get("unit", ()), beside)
        return origins

    def _free(self, *names: str) -> list[PrintedColumn]:
        taken = {column.origin.cell for column in self.roles.values()}
        return [c for c in self.columns if self.named[c] in names and c.origin.cell not in taken]

    def _is_numeric(self, column: PrintedColumn) -> bool:
        return (
            column.has_numbers if self.named[column] in NUMBERS else column.is_numeric and not column.is_dated
        )

    def _name_taxes(self) -> None:
        for column in self.columns:
            # "VAT 19 %" holds only a part of the tax, which is no role's.
            if tax_rate_in(column.header) is not None:
                self.named[column] = "vat_at_rate"
        for column in self._free("vat"):
            is_rate = any(number.percent for number in column.found) or (
                all(0 <= n.value <= 27 and not n.currency and n.value * 10 % 1 == 0 for n in column.found)
                and not currency_in(column.header)
            )
            self.named[column] = "vat_rate" if is_rate else "vat_amount"
        for column in self._free(""):
            if column.found and all(number.percent for number in column.found):
                self.named[column] = "vat_rate"

    def _factors(self) -> list[PrintedColumn]:
        """The columns that may be a quantity, a price or an amount; one that prints a product is two."""
        factors = []
        for column in self._free("", "quantity", "unit_price", "unit", "number", *LINE_AMOUNTS):
            if sum(bool(captured(_FACTORS[0], text)) for text in column.filled) * 2 > len(column.filled):
                halves = [_part_of(column, pattern) for pattern in _FACTORS]
                self.named |= dict.fromkeys(halves, "")
                factors += halves
            elif self._is_numeric(column) and not any(number.percent for number in column.found):
                factors.append(column)
        return factors[-_MOST_FACTORS:]

    def _assign_by_arithmetic(self) -> None:
        """Find quantity, price and amount where they multiply out; headers settle which of several ways."""
        factors = self._factors()
        has_quantity = any(self.named[column] == "quantity" for column in factors)
        rates = [column for column in self._free("vat_rate") if not column.header]
        discounts = next(iter(self._free("discount") or rates), None)
        ranked = []
        for places in permutations(range(len(factors)), 3):
            quantity, price, amount = triple = [factors[place] for place in places]
            named = [self.named[column] for column in triple]
            if (
                named[0] in ("unit_price", "net_amount", "gross_amount")
                or {"quantity", "number"} & set(named[1:])
                or (named[0] != "quantity" and has_quantity)
                or (named[2] == "unit_price" and not is_bare_price(amount.header))
                or any(number.currency for number in quantity.found)
            ):
                continue
            count = _products(quantity, price, amount, discounts)
            if count and count * 2 >= len(amount.found):
                agreeing = (named[0] == "quantity") + (named[1] == "unit_price") + (named[2] in LINE_AMOUNTS)
                shape = price.is_money + amount.is_money - quantity.is_money
                order = (places[2] == max(places), places[0] < places[1], places[0], -places[2])
                ranked.append(((count, agreeing, shape, *order), triple))
        if ranked:
            quantity, price, amount = max(ranked, key=lambda entry: entry[0])[1]
            self.roles |= {"quantity": quantity, "unit_price": price, _amount_role(amount): amount}
            undiscounted = _products(quantity, price, amount, None)
            if discounts and _products(quantity, price, amount, discounts) > undiscounted:
                self.named[discounts] = "discount"

    def _assign_numbers(self) -> None:
        roles = self.roles
        for role in ("quantity", *AMOUNT_ROLES, "vat_rate", "vat_amount", "discount"):
            free = [column for column in self._free(role) if not column.is_dated]
            fitting = [c for c in free if c.has_numbers or not any(c.texts)] or [
                c for c in free if not c.found
            ]
            if fitting and role not in roles:
                roles[role] = max(reversed(fitting), key=_weight) if role in LINE_AMOUNTS else fitting[0]
        prices = [column for column in self._free("unit_price") if column.has_numbers]
        if not roles.keys() & LINE_AMOUNTS:
            # The last price is the line's where another stands before it, or where nothing is counted.
            bare = [column for column in prices if is_bare_price(column.header)]
            unnamed = [column for column in self._free("") if self._is_numeric(column) and column.is_money]
            if last := unnamed or (bare if len(prices) > 1 or "quantity" not in roles else []):
                roles[_amount_role(last[-1])] = last[-1]
        if prices := [column for column in prices if column not in roles.values()]:
            roles.setdefault("unit_price", prices[0])

    def _assign_words(self) -> None:
        wordy = [column for column in self._free("description") if column.letters] or [
            column
            for column in self._free("", "position", "article_number", "title", "passage", "number")
            if not all("@" in text for text in column.filled)
            and column.letters >= 3 * len(column.texts)
            and not column.is_numeric
            and not column.is_dated
        ]
        if wordy:
            self.roles["description"] = max(wordy, key=lambda column: column.letters)
        for column in self._free("number", "description", ""):
            values = [number.value for number in column.found]
            is_first = column is self.columns[0] and not column.is_dated
            if is_first and values and values == sorted(set(values)) and values[0] <= 10:
                self.named[column] = "position"
            elif self.named[column]:
                self.named[column] = "article_number"
            elif column.is_dated:
                self.named[column] = "date"
        # A catalogue, which counts nothing, says "order number" for the number to order by.
        codes = self._free("", "order_number") if "quantity" not in self.roles else []
        for column in codes if "description" in self.roles and not self._free("article_number") else ():
            if (self.named[column] or not column.header) and _are_codes(column):
                self.named[column] = "article_number"
        for role in ("position", "article_number", "unit", "currency", "order_number", *sorted(DATES)):
            if fitting := [column for column in self._free(role) if any(column.texts)]:
                self.roles[role] = fitting[0]


def _weight(column: PrintedColumn) -> tuple[bool, Decimal]:
    """Of several amounts with a further word, as in "CGST amount", the smaller ones are taxes or charges."""
    exact = meaning_of(column.header).exact
    return exact, sum((abs(number.value) for number in column.found if not exact), Decimal(0))


def _are_codes(column: PrintedColumn) -> bool:
    texts = column.filled
    codes = {text for text in texts if _CODE.fullmatch(text)}
    return len(codes) > max(not column.header, 0.8 * len(texts)) and not column.is_dated


def _amount_role(column: PrintedColumn) -> str:
    basis = meaning_of(column.header).basis
    return f"{basis}_amount" if basis else "amount"


def _part_of(column: PrintedColumn, pattern: str) -> PrintedColumn:
    parts = (captured(pattern, text) or (0, 0) for text in column.texts)
    spans = [(start + a, start + b) for (start, _), (a, b) in zip(column.spans, parts, strict=True)]
    return PrintedColumn(column.source, column.header, Origin(cell=column.origin.cell, part=pattern), spans)


def _products(
    quantity: PrintedColumn, price: PrintedColumn, amount: PrintedColumn, discounts: PrintedColumn | None
) -> int:
    """In how many rows quantity times price, less a printed discount, is the amount."""
    count = 0
    for row, (a, b, c) in enumerate(zip(quantity.numbers, price.numbers, amount.numbers, strict=True)):
        if a and b and c and c.value:
            off = abs(discount.value) if discounts and (discount := discounts.numbers[row]) else Decimal(0)
            full = abs(a.value * b.value)
            slack = Decimal("0.011") + min(abs(a.value) * Decimal("0.005"), full / 100)
            count += any(abs(v - abs(c.value)) <= slack for v in (full, full - off, full * (1 - off / 100)))
    return count
