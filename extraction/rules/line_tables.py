"""Decides which printed tables list goods or services, and what each of their columns holds."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import permutations
from typing import Literal

from extraction.document.amounts import SUMS, classify
from extraction.document.cells import Source, Span, decimal_of
from extraction.records import Cell
from extraction.roles import DATES, LINE_AMOUNTS, NUMBERS, Basis, is_bare_price, meaning_of
from extraction.vocabulary import keys_of, lexicon
from parsing.document import Row, Table
from parsing.values.currencies import currency_in
from parsing.values.dates import parse_date
from parsing.values.numbers import FoundNumber

_SAMPLE = 40
_AMOUNT_ROLES = ("net_amount", "amount", "gross_amount")
# In a table of lines, the name of a document's total heads the lines' amounts.
_IN_TABLE = {"total": "amount", "net_total": "amount", "amount_due": "amount", "issue_date": "date"}


@dataclass(slots=True)
class Line:
    """One line item or table row: its cells by role, and every printed cell with its header."""

    start: int
    end: int
    cells: dict[str, Cell] = field(default_factory=dict)
    columns: list[tuple[str, Span]] = field(default_factory=list)
    # Whether a plain `amount` or `unit_price` is with tax; "both" where the document levies none.
    basis: Basis | Literal["both"] | None = None
    # Words of the line that the text does not hold, such as those of an e-invoice's XML.
    words: str = ""
    # The heading of the group of rows in which it stands.
    group: str = ""

    @property
    def amount(self) -> Decimal | None:
        values = (decimal_of(self.cells.get(role)) for role in _AMOUNT_ROLES)
        return next((value for value in values if value is not None), None)


@dataclass(slots=True)
class LineTable:
    """`evidence` is what speaks for the table: quantities or prices, only its headers, or nothing yet."""

    lines: list[Line]
    evidence: Literal["quantities", "headers", "none"]


class _Columns:
    """The first rows of a table, column by column, and the roles given out so far."""

    def __init__(self, source: Source, table: Table) -> None:
        rows = table.data_rows[:_SAMPLE]
        self.width = min(len(row.cells) for row in rows)
        self.headers = [*table.header, *[""] * self.width][: self.width]
        self.texts = [[row.cells[index].text for row in rows] for index in range(self.width)]
        self.numbers = [
            [source.number(row.cells[index].start, row.cells[index].end) for row in rows]
            for index in range(self.width)
        ]
        self.named = [
            _IN_TABLE.get(role, role) for header in self.headers for role in [meaning_of(header).role or ""]
        ]
        self.dated = [any(parse_date(text) for text in texts[:3] if len(text) < 24) for texts in self.texts]
        self.roles: dict[str, int] = {}

    def found(self, index: int) -> list[FoundNumber]:
        return [number for number in self.numbers[index] if number]

    def is_numeric(self, index: int) -> bool:
        filled = [text for text in self.texts[index] if re.search(r"\w", text)]
        if self.named[index] not in NUMBERS and self.letters(index) > 9 * len(filled):
            return False
        return bool(self.found(index)) and len(self.found(index)) * 2 >= len(filled)

    def is_money(self, index: int) -> bool:
        found = self.found(index)
        return sum(
            bool(number.places >= 2 or number.currency) and not number.percent for number in found
        ) * 2 > len(found)

    def letters(self, index: int) -> int:
        return sum(map(str.isalpha, "".join(self.texts[index])))

    def free(self, *names: str) -> list[int]:
        taken = self.roles.values()
        return [index for index in range(self.width) if self.named[index] in names and index not in taken]

    def products(self, quantity: int, price: int, amount: int) -> int:
        """In how many rows quantity times price, less a printed discount, is the amount."""
        discounts = next((self.numbers[index] for index in self.free("discount")), None)
        count = 0
        for row, (a, b, c) in enumerate(
            zip(self.numbers[quantity], self.numbers[price], self.numbers[amount], strict=True)
        ):
            if a and b and c and c.value:
                off = abs(discount.value) if discounts and (discount := discounts[row]) else Decimal(0)
                full = abs(a.value * b.value)
                slack = Decimal("0.011") + min(abs(a.value) * Decimal("0.005"), full / 100)
                count += any(
                    abs(value - abs(c.value)) <= slack for value in (full, full - off, full * (1 - off / 100))
                )
        return count


def _assign_by_arithmetic(columns: _Columns) -> None:
    """Find quantity, price and amount where they multiply out; headers settle which of several ways."""
    possible = [
        index
        for index in columns.free("", "quantity", "unit_price", "unit", "number", *LINE_AMOUNTS)
        if columns.is_numeric(index) and not any(number.percent for number in columns.found(index))
    ][-7:]
    best: tuple[tuple[int, ...], tuple[int, int, int]] | None = None
    for quantity, price, amount in permutations(possible, 3):
        named = [columns.named[index] for index in (quantity, price, amount)]
        if named[0] in ("unit_price", "net_amount", "gross_amount") or "quantity" in named[1:]:
            continue
        if (named[0] != "quantity" and columns.free("quantity")) or "number" in named[1:]:
            continue
        if named[2] == "unit_price" and not is_bare_price(columns.headers[amount]):
            continue
        if any(number.currency for number in columns.found(quantity)):
            continue
        count = columns.products(quantity, price, amount)
        if count and count * 2 >= len(columns.found(amount)):
            agreeing = (named[0] == "quantity") + (named[1] == "unit_price") + (named[2] in LINE_AMOUNTS)
            shape = columns.is_money(price) + columns.is_money(amount) - columns.is_money(quantity)
            rank = (
                count,
                agreeing,
                shape,
                amount > max(quantity, price),
                quantity < price,
                quantity,
                -amount,
            )
            if not best or rank > best[0]:
                best = rank, (quantity, price, amount)
    if best:
        quantity, price, amount = best[1]
        basis = meaning_of(columns.headers[amount]).basis
        columns.roles |= {
            "quantity": quantity,
            "unit_price": price,
            f"{basis}_amount" if basis else "amount": amount,
        }


def _assign_numbers(columns: _Columns) -> None:
    roles = columns.roles
    for index in columns.free("vat"):
        found = columns.found(index)
        is_rate = any(number.percent for number in found) or (
            all(0 <= number.value <= 27 and not number.currency for number in found)
            and all(number.value * 10 % 1 == 0 for number in found)
            and not currency_in(columns.headers[index])
        )
        columns.named[index] = "vat_rate" if is_rate else "vat_amount"
    for index in columns.free(""):
        if columns.found(index) and all(number.percent for number in columns.found(index)):
            columns.named[index] = "vat_rate"
    _assign_by_arithmetic(columns)
    for role in ("quantity", *_AMOUNT_ROLES, "vat_rate", "vat_amount", "discount"):
        fitting = [
            index
            for index in columns.free(role)
            if columns.is_numeric(index) or not any(columns.texts[index])
        ]
        fitting = fitting or [index for index in columns.free(role) if not columns.found(index)]
        if fitting and role not in roles:
            roles[role] = fitting[-1 if role in LINE_AMOUNTS else 0]
    prices = [index for index in columns.free("unit_price") if columns.is_numeric(index)]
    if not roles.keys() & LINE_AMOUNTS:
        # The last price is the line's where another stands before it, or where nothing is counted.
        bare = [index for index in prices if is_bare_price(columns.headers[index])]
        unnamed = [
            index for index in columns.free("") if columns.is_numeric(index) and columns.is_money(index)
        ]
        last = unnamed or (bare if len(prices) > 1 or "quantity" not in roles else [])
        if last:
            basis = meaning_of(columns.headers[last[-1]]).basis
            roles[f"{basis}_amount" if basis else "amount"] = last[-1]
    if prices := [index for index in prices if index not in roles.values()]:
        roles.setdefault("unit_price", prices[0])


def _assign_words(columns: _Columns) -> None:
    roles = columns.roles
    wordy = [index for index in columns.free("description") if columns.letters(index)] or [
        index
        for index in columns.free("", "position", "article_number", "title", "passage", "number")
        if columns.letters(index) >= 3 * len(columns.texts[index]) and not columns.is_numeric(index)
    ]
    if wordy:
        roles["description"] = max(wordy, key=columns.letters)
    for index in columns.free("number", "description", ""):
        values = [number.value for number in columns.found(index)]
        counts_up = index == 0 and bool(values) and values == sorted(set(values)) and values[0] <= 10
        if counts_up or columns.named[index]:
            columns.named[index] = "position" if counts_up else "article_number"
        elif columns.dated[index]:
            columns.named[index] = "date"
    for role in ("position", "article_number", "unit", "currency", "order_number", *sorted(DATES)):
        if fitting := [index for index in columns.free(role) if any(columns.texts[index])]:
            roles[role] = fitting[0]


def plain_line(table: Table, row: Row) -> Line:
    headers = [*table.header, *[""] * len(row.cells)]
    columns = [(header, (cell.start, cell.end)) for header, cell in zip(headers, row.cells, strict=False)]
    return Line(row.start, row.end, columns=columns)


def _line(source: Source, table: Table, row: Row, roles: dict[str, int]) -> Line:
    line = plain_line(table, row)
    for role, index in roles.items():
        if index < len(line.columns):
            header, span = line.columns[index]
            cell = source.cell(
                *span, "number" if role in NUMBERS else "date" if role in DATES else "text", header
            )
            if cell.basis != "empty":
                line.cells[role] = cell
    quantity = line.cells.get("quantity")
    if quantity and quantity.end and "unit" not in line.cells:
        unit = re.compile(r" ?([^\W\d_][^\s|]*)").match(
            source.text, quantity.end, line.columns[roles["quantity"]][1][1]
        )
        if unit and unit[1] not in "xX":
            line.cells["unit"] = source.cell(*unit.span(1), header=quantity.header)
    return line


def is_summary(line: Line, *, counted: bool) -> bool:
    """Whether a row is a sum, a tax or a charge on the whole document, which only look like lines."""
    if (
        line.cells.keys() & {"quantity", "article_number"}
        or decimal_of(line.cells.get("position")) is not None
    ):
        return False
    name = line.cells.get("description")
    if not name or not name.text:
        return not (counted and "unit_price" in line.cells) and not (name and name.redacted)
    kind, _, other = classify(name.text)
    # Where no row has a quantity, "Tax advice" and "Cash register" are lines like any other.
    if kind == "adjustment":
        return other <= counted and "unit_price" not in line.cells
    return kind is not None and other <= (3 if counted or "%" in name.text else kind in SUMS)


def without_summaries(lines: list[Line], *, counted: bool, sums: Sequence[int] = ()) -> list[Line]:
    """Words such as "Freight" name a line too, and only its place makes it a charge on the whole document.

    That place is after the last line. Where nothing is counted, a charge must also follow a sum.
    """
    plain = {line.start for line in lines if not is_summary(line, counted=counted) or _is_booked(line, sums)}
    last = max(plain, default=-1)
    closings = [*sums, *(line.start for line in lines if line.start not in plain and not _is_charge(line))]
    closing = min((start for start in closings if start > last), default=None)

    def is_line(line: Line) -> bool:
        if line.start in plain or not _is_charge(line):
            return line.start in plain
        is_open = closing is None or line.start < closing
        return line.start < last or (
            is_open and not counted and (line.amount or 0) > 0 and not _deducts(line)
        )

    return [line for line in lines if is_line(line)]


def _is_booked(line: Line, sums: Sequence[int]) -> bool:
    """On a statement, which has no sum, a dated payment or tax is an entry like any other."""
    name = line.cells.get("description")
    return (
        not sums
        and "date" in line.cells
        and name is not None
        and classify(name.text or "")[0] not in (*SUMS, "ignored")
    )


def _is_charge(line: Line) -> bool:
    name = line.cells["description"].text or "" if "description" in line.cells else ""
    found = lexicon("amounts").found(keys_of(name))
    return classify(name)[0] == "adjustment" and not found & set(SUMS)


def _deducts(line: Line) -> bool:
    return "discount" in lexicon("roles").found(keys_of(line.cells["description"].text or ""))


def read_line_table(source: Source, table: Table) -> LineTable | None:
    if not table.data_rows:
        return None
    columns = _Columns(source, table)
    _assign_numbers(columns)
    _assign_words(columns)
    roles, named = columns.roles, set(columns.named)
    counted = bool(roles.keys() & {"quantity", "unit_price"})
    if "description" not in roles and not (counted and "article_number" in roles):
        return None
    if not roles.keys() & LINE_AMOUNTS and "quantity" not in roles:
        return None
    if named & {"tax_base", "payment"} and not ("description" in named and counted):
        return None
    lines = [_line(source, table, row, roles) for row in table.data_rows]
    # A row of words alone may be a heading too, so it ends the group before it.
    headings = [
        row for row in table.rows if sum(bool(cell.text) for cell in row.cells) == 1 or row.kind == "section"
    ]
    for line in lines:
        above = bisect_left(headings, line.start, key=lambda row: row.start)
        if above and headings[above - 1].kind == "section":
            line.group = " ".join(cell.text for cell in headings[above - 1].cells)
    lines = [line for line in lines if line.cells.keys() & (LINE_AMOUNTS | {"quantity", "unit_price"})]
    sums = [row.start for row in table.rows if row.kind == "total"]
    lines = without_summaries(lines, counted=counted, sums=sums)
    if not lines:
        return None
    headed = "description" in named and bool(named & (LINE_AMOUNTS | {"unit_price"}))
    return LineTable(lines, "quantities" if counted else "headers" if headed else "none")
