"""Gives a statement's amounts their sign: money that leaves an account is negative.

The sign comes from debit and credit columns, a mark, the running balance or the section's heading.
A card statement keeps the signs that it prints.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from itertools import pairwise

from extraction.document.amounts import money_in
from extraction.document.cells import Source, decimal_of
from extraction.document.lines import Line
from extraction.document.periods import SHORT_DATE
from extraction.document.rows import FoundRecord
from extraction.recipes.executor import run_recipe
from extraction.recipes.recipe import Lines, Origin, Place, Sign
from extraction.rules.layouts import Layout, Origins, PrintedColumn, write_recipe
from extraction.rules.statement_columns import (
    CREDIT_MARKS,
    DEBIT_MARKS,
    IN_WORDS,
    OUT_WORDS,
    Ledger,
    words_in,
)

_ZERO = r"^[^1-9]*$"
_ENDS_IN = r"(?:^|[^\pL])(?:{})\.?$"
_LONGEST_HEADING = 8
# How many lines, the table's header among them, may stand between a heading and its first entry.
_REACH = 4


class Signs:
    def __init__(self, source: Source, lines: Sequence[Line], *, is_card: bool) -> None:
        self.source, self.lines, self.is_card = source, lines, is_card
        # The heading under which the last table ended, if no sum closed it.
        self.open_section: tuple[tuple[str, ...] | None, str | None] = None, None

    def of_table(self, ledger: Ledger, layout: Layout) -> list[Layout]:
        if ledger.balance:
            layout.roles["balance"] = (self._balance(ledger, ledger.balance),)
        if not ledger.amount:
            return [self._two_sided(ledger, layout)]
        amount = ledger.amount
        if ledger.mark and not (self.is_card and ledger.mark is amount and not _has_letter_marks(amount)):
            layout.roles["amount"] = (_marked(amount.origin, ledger.mark.origin),)
            if not _marks_only_credits(ledger.mark) or self.is_card:
                return [layout]
            # Where only credits are marked, all else is a debit.
            layout.roles["amount"] = (
                _marked(amount.origin, ledger.mark.origin, only=True),
                _negative(amount.origin),
            )
            return [layout]
        layout.roles["amount"] = (amount.origin,)
        return self._unmarked([layout])

    def of_text(self, layouts: list[Layout]) -> list[Layout]:
        marked = any(re.search(r"\d ?(?:S|DR)\b", line.text[-40:]) for one in layouts for line in one.lines)
        if not marked:
            return self._unmarked(layouts)
        for layout in layouts:
            for role in layout.roles.keys() & {"amount", "balance"}:
                layout.roles[role] = (_marked(layout.roles[role][0], layout.roles[role][0]),)
        return layouts

    def _balance(self, ledger: Ledger, column: PrintedColumn) -> Origin:
        following = [c for c in ledger.grid.columns if c.origin.cell == (column.origin.cell or 0) + 1]
        own_mark = [c for c in following if c.filled and all(len(text) <= 2 for text in c.filled)]
        return column.origin if self.is_card else _marked(column.origin, [*own_mark, column][0].origin)

    def _two_sided(self, ledger: Ledger, layout: Layout) -> Layout:
        layout.roles["amount"] = _sides(ledger.debit, ledger.credit)
        if ledger.named_sides:
            return layout
        swapped = replace(layout, roles=layout.roles | {"amount": _sides(ledger.credit, ledger.debit)})
        votes = [self._agreement(self._read([choice])) for choice in (layout, swapped)]
        printed = ledger.debit and any(number.value < 0 for number in ledger.debit.found)
        if votes[0] == votes[1] and not printed:
            layout.guessed = frozenset({"amount"})
        return swapped if votes[1] > votes[0] else layout

    def _read(self, layouts: list[Layout]) -> list[FoundRecord]:
        figures = [
            Layout(one.lines, {r: o for r, o in one.roles.items() if r in ("amount", "balance")})
            for one in layouts
        ]
        return run_recipe(write_recipe(figures, lambda _: ()), self.source, self.lines)

    def _agreement(self, records: list[FoundRecord]) -> int:
        """How many balances follow from the one before them."""
        amounts = [decimal_of(record.roles.get("amount")) or Decimal(0) for record in records]
        count, running = 0, None
        for record, amount in zip(records, amounts, strict=True):
            balance = decimal_of(record.roles.get("balance"))
            running = None if running is None else running + amount
            count += balance is not None and balance == running
            running = running if balance is None else balance
        stated = self._stated_balances
        return count + any(closing - opening == sum(amounts) for opening, closing in pairwise(stated))

    @cached_property
    def _stated_balances(self) -> list[Decimal]:
        named = (line for line in self.lines if len(line.text) < 120 and "balance" in words_in(line.text))
        return [money[-1].value for line in named if (money := money_in(self.source, line.start, line.end))]

    def _unmarked(self, layouts: list[Layout]) -> list[Layout]:
        if self.is_card or not layouts:
            return layouts
        records = self._read(layouts)
        amounts = [decimal_of(record.roles.get("amount")) or Decimal(0) for record in records]
        if sum(amount < 0 for amount in amounts) * 5 > len(amounts):
            return layouts
        rows = sorted((line for layout in layouts for line in layout.lines), key=lambda line: line.index)
        debits = self._by_balance(records, amounts) if len(rows) == len(records) else None
        if debits is None or min(amounts) < 0:
            debits = self._by_section(rows)
        leaving = {line.index for line, is_debit in zip(rows, debits, strict=True) if is_debit}
        split = []
        for layout in layouts:
            (origin,) = layout.roles["amount"]
            for is_debit, signed in ((False, origin), (True, origin.model_copy(update={"sign": "reversed"}))):
                if lines := [line for line in layout.lines if (line.index in leaving) == is_debit]:
                    split.append(replace(layout, lines=lines, roles=layout.roles | {"amount": (signed,)}))
        return split

    def _by_balance(self, records: list[FoundRecord], amounts: list[Decimal]) -> list[bool] | None:
        """Where each entry prints the balance after it, the step from its neighbour's shows its sign."""
        balances = [
            value for record in records if (value := decimal_of(record.roles.get("balance"))) is not None
        ]
        if len(balances) < len(records):
            return None
        oldest_first, newest_first = (
            [None if old is None else new - old for new, old in zip(balances, before, strict=True)]
            for before in ([None, *balances[:-1]], [*balances[1:], None])
        )
        steps = max(
            oldest_first,
            newest_first,
            key=lambda steps: sum(abs(s or 0) == amount for s, amount in zip(steps, amounts, strict=True)),
        )
        stated = set(self._stated_balances)
        return [
            step < 0 if step is not None and abs(step) == amount else balance + amount in stated
            for step, amount, balance in zip(steps, amounts, balances, strict=True)
        ]

    def _by_section(self, rows: list[Line]) -> list[bool]:
        """A heading holds from the entry right under it until the next heading or sum."""
        header, side = self.open_section
        side = side if header == rows[0].header else None
        debits = []
        for before, line in zip([None, *rows], rows, strict=False):
            first = before.index + 1 if before else max(0, line.index - _REACH)
            for between in self.lines[first : line.index]:
                if between.kind == "total" and "balance" not in words_in(between.text):
                    side = None
                elif line.index - between.index <= _REACH and between.kind in ("text", "section"):
                    side = self._side_of(between) or side
            debits.append(side == "debit")
        closed = any(line.kind == "total" for line in self.lines[rows[-1].index + 1 : rows[-1].index + 2])
        self.open_section = rows[0].header, None if closed else side
        return debits

    def _side_of(self, line: Line) -> str | None:
        words = re.sub(r"\(.*?\)", "", line.text).strip("| ")
        if len(words.split()) > _LONGEST_HEADING or SHORT_DATE.match(words) or words.endswith("."):
            return None
        sides = words_in(words) & {"debit", "credit"}
        if len(sides) > 1 and not re.search(r"(?i)\b(?:and|und)\b|[&/,]", words):
            # The last noun is the heading's own: "Credit card payments".
            sides = words_in(words.split()[-1]) & sides
        return None if not sides else "debit" if sides == {"debit"} else "credit"


def _marked(amount: Origin, mark: Place, *, only: bool = False) -> Origin:
    ways = f"{DEBIT_MARKS}|{OUT_WORDS}", f"{CREDIT_MARKS}|{IN_WORDS}"
    sign = Sign(place=mark, negative=_ENDS_IN.format(ways[0]), positive=_ENDS_IN.format(ways[1]))
    lines = Lines(pattern=rf"(?:\d|\| ) ?(?:{CREDIT_MARKS})\.? \|") if only else None
    return amount.model_copy(update={"sign": sign, "lines": lines})


def _negative(amount: Origin) -> Origin:
    return amount.model_copy(update={"sign": "negative"})


def _has_letter_marks(column: PrintedColumn) -> bool:
    return any(re.search(r"\d\W{0,3}S$", text) for text in column.filled)


def _marks_only_credits(column: PrintedColumn) -> bool:
    debits = (
        re.search(rf"(?i)(?:^|[^a-z])(?:{DEBIT_MARKS}|{OUT_WORDS})\.?$|^[-−(]", text) for text in column.texts
    )
    credits = [re.search(rf"(?i)(?:{CREDIT_MARKS})\.?$", text) for text in column.texts]
    return not any(debits) and not all(credits)


def _sides(debit: PrintedColumn | None, credit: PrintedColumn | None) -> Origins:
    """A debit column prints its amounts with or without a minus. The odd one out is a reversal."""
    origins = []
    if debit:
        has_minus = sum(n.value < 0 for n in debit.found) > sum(n.value > 0 for n in debit.found)
        origins.append(debit.origin.model_copy(update={"sign": "printed" if has_minus else "reversed"}))
    if credit:
        origins.append(_marked(credit.origin, credit.origin))
    # Some banks fill the other side with 0.00.
    return (*(origin.model_copy(update={"unless": _ZERO}) for origin in origins), *origins)
