"""Tells what the columns of a statement's table hold."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from extraction.document.periods import SHORT_DATE
from extraction.recipes.recipe import Origin
from extraction.roles import LINE_AMOUNTS, meaning_of
from extraction.rules.grids import Grid
from extraction.rules.layouts import PrintedColumn
from extraction.vocabulary import keys_of, lexicon
from parsing.layout.figures import is_day
from parsing.values.units import without_unit

DEBIT_MARKS = r"s|d|dr|db|dbit|soll|debit|af|-"
CREDIT_MARKS = r"h|c|cr|crdt|haben|credit|bij|\+"
# Only a column that has both says which way the money went. Expenses alone are listed without a sign.
OUT_WORDS = r"ausgabe|ausgang|belastung|auszahlung|expense|withdrawal|out"
IN_WORDS = r"einnahme|eingang|gutschrift|einzahlung|income|deposit|in"
_WAY = re.compile(rf"(?i)({OUT_WORDS})|{IN_WORDS}")
_MARK = re.compile(rf"(?i)(?:{DEBIT_MARKS}|{CREDIT_MARKS})\.?")
_MARKED = re.compile(rf"(?i)\d\W{{0,3}}(?:[A-Z]{{3}} )?(?:{DEBIT_MARKS}|{CREDIT_MARKS})\.?$")
_OF_ACCOUNT = re.compile(r"(?i)iban|bic|konto|account|\bid\b|n(?:umbe)?r\b|nummer")
_AFTER_DATE = r"^(?:(?:\d[\d./-]*\d\.?|\d\d?\.? \pL{3}|\pL{3} \d\d?) ){1,2}(.+)"


@dataclass(eq=False)
class Ledger:
    grid: Grid
    date: PrintedColumn
    value_date: PrintedColumn | None
    texts: list[PrintedColumn]
    amount: PrintedColumn | None = None
    debit: PrintedColumn | None = None
    credit: PrintedColumn | None = None
    balance: PrintedColumn | None = None
    # The column with S or H, which may be the amount's own.
    mark: PrintedColumn | None = None
    # Whether headers say which column is the debit and which the credit.
    named_sides: bool = True

    @property
    def amounts(self) -> list[PrintedColumn]:
        return [column for column in (self.amount, self.debit, self.credit) if column]

    @property
    def is_dated_once(self) -> bool:
        """Whether only the first entry of a day prints the date."""
        return len(self.date.texts) - len(self.date.filled) > max(1, len(self.date.texts) / 10)

    @property
    def is_evident(self) -> bool:
        """Whether only a statement or a ledger has such a table."""
        said = {name for column in self.grid.columns for name in words_in(column.header)}
        signs = {number.value < 0 for number in self.amount.found} if self.amount else set()
        sides = self.debit and self.credit and self.named_sides
        return bool(
            sides or self.mark or "booking" in said or ("balance" in said and self.balance) or len(signs) > 1
        )


@lru_cache(maxsize=4096)
def words_in(label: str) -> frozenset[str]:
    """The entries of the section `statements` that a label holds. "In" and "out" count only alone."""
    keys = keys_of(without_unit(label))
    hits = [
        hit
        for hit in lexicon("statements").hits(keys)
        if len(keys) == 1 or len("".join(keys[hit.first : hit.stop])) > 3
    ]
    names = {hit.name for hit in hits}
    # "Opening balance" is a sign of a statement, and a balance too.
    names |= {"balance"} & {lexicon("statements").exact([key]) for key in keys}
    if not names and keys and (ending := lexicon("statements").ending(keys[-1])):
        names = {ending[0]}
    return frozenset(names)


def ledger_of(grid: Grid) -> Ledger | None:
    dates = [column for column in grid.columns if _holds_dates(column)]
    meanings = {column: meaning_of(column.header) for column in grid.columns}
    if any(exact and role in ("quantity", "unit_price") for role, _, exact in meanings.values()):
        return None
    rest = [column for column in grid.columns if column not in dates]
    first = grid.columns[0]
    texts = []
    if (
        not dates
        and sum(bool(SHORT_DATE.match(t) or re.match(r"\d+[./-]\d+[./-]\d", t)) for t in first.filled) * 2
        > len(first.filled)
        and not first.is_numeric
    ):
        dates, rest = [first], grid.columns[1:]
        texts = [
            PrintedColumn(grid.source, "", Origin(cell=first.origin.cell, part=_AFTER_DATE), first.spans)
        ]
    if not dates:
        return None
    dates.sort(key=lambda c: (meanings[c].role == "due_date", "value_date" in words_in(c.header)))
    money = [column for column in rest if _holds_money(column) and "foreign" not in words_in(column.header)]
    marks = [c for c in rest if any(c.texts) and all(_MARK.fullmatch(text) for text in c.texts if text)]
    marks = [c for c in marks if c.filled or "+" in c.texts or len(set(c.texts)) > 1]
    if not any(number.value < 0 for column in money for number in column.found):
        marks += filter(_names_both_ways, rest)
    words = [column for column in rest if column not in money and column not in marks]
    ledger = Ledger(grid, dates[0], dates[1] if dates[1:] else None, texts + _texts(words))
    _assign_money(ledger, money)
    if amount := ledger.amount:
        marked = any(_MARKED.search(text) and not text.endswith("-") for text in amount.filled)
        # The mark after the amount goes before the one after the balance.
        marks.sort(key=lambda column: abs((column.origin.cell or 0) - (amount.origin.cell or 0) - 0.5))
        ledger.mark = amount if marked else next(iter(marks), None)
    return ledger if ledger.amounts else None


def _names_both_ways(column: PrintedColumn) -> bool:
    ways = [way for text in column.filled if (way := _WAY.fullmatch(text.rstrip(".")))]
    return 2 * len(ways) > len(column.filled) and len({bool(way[1]) for way in ways}) == 2


def _holds_dates(column: PrintedColumn) -> bool:
    """Only its header tells "10.05" from an amount, or that it opens the rows of a table without one."""
    if not column.header and column.origin.cell == 1 and column.filled and all(map(is_day, column.filled)):
        return True
    named = meaning_of(column.header).role == "date" or words_in(column.header) & {"booking", "value_date"}
    short = bool(column.filled) and all(SHORT_DATE.fullmatch(text) for text in column.filled)
    return column.is_dated or (bool(named) and short)


def _holds_money(column: PrintedColumn) -> bool:
    if words_in(column.header) & {"debit", "credit", "balance", "amount"}:
        is_number = meaning_of(column.header).role in ("number", "document_number", "customer_number")
        return not is_number and (column.is_numeric or not column.filled)
    role, _, exact = meaning_of(column.header)
    return column.is_numeric and (column.is_money or (exact and role in LINE_AMOUNTS))


def entry_text_of(column: PrintedColumn) -> str | None:
    """Whether its header names the other "party" or the "purpose"."""
    keys = keys_of(column.header)
    said = lexicon("entry_texts").found(keys) or {lexicon("entry_headers").exact(keys) or ""}
    return None if _OF_ACCOUNT.search(column.header) else min(said) or None


def _texts(columns: list[PrintedColumn]) -> list[PrintedColumn]:
    """The columns that together are the entry's text."""
    named = [
        column
        for column in columns
        if (
            meaning_of(column.header).role == "description"
            or words_in(column.header) & {"counterparty", "booking"}
            or entry_text_of(column)
        )
        and not _OF_ACCOUNT.search(column.header)
    ]
    wordy = [
        column for column in columns if column.letters > 3 * len(column.filled) > 0 and not column.is_numeric
    ]
    if not named:
        return [max(wordy, key=lambda column: column.letters)] if wordy else []
    return [column for column in columns if column in named or (column in wordy and not column.header)]


def _assign_money(ledger: Ledger, columns: list[PrintedColumn]) -> None:
    def named(name: str) -> list[PrintedColumn]:
        return [c for c in columns if words_in(c.header) & {"debit", "credit", "balance"} == {name}]

    balances = [column for column in columns if "balance" in words_in(column.header)]
    ledger.balance = balances[-1] if balances else None
    debits, credits = named("debit"), named("credit")
    others = [c for c in columns if c.filled and c not in (*balances, *debits, *credits)]
    headed = [
        c for c in others if "amount" in words_in(c.header) or meaning_of(c.header).role in LINE_AMOUNTS
    ]
    if (debits and credits) or ((debits or credits) and not headed):
        ledger.debit, ledger.credit = next(iter(debits), None), next(iter(credits), None)
        if others and not (debits and credits) and _exclude_each_other(others[0], ledger.amounts[0]):
            ledger.debit, ledger.credit = ledger.debit or others[0], ledger.credit or others[0]
    elif len(others) > 1 and _exclude_each_other(*others[:2]) and len(headed) != 1:
        ledger.debit, ledger.credit, ledger.named_sides = others[0], others[1], False
        ledger.balance = ledger.balance or next(iter(others[2:]), None)
    elif headed:
        # Beside the amount in a foreign currency, the one that was booked is filled in every row.
        ledger.amount = max(headed, key=lambda c: (len(c.filled), len({n.currency for n in c.found}) == 1))
    elif others and (len(others) <= 2 or not others[-1].header):
        has_balance = len(others) > 1 and not ledger.balance and _runs_on(others[-2], others[-1])
        ledger.amount = others[-1 - has_balance]
        ledger.balance = others[-1] if has_balance else ledger.balance


def _exclude_each_other(one: PrintedColumn, other: PrintedColumn) -> bool:
    both = sum(bool(a and a.value and b and b.value) for a, b in zip(one.numbers, other.numbers, strict=True))
    return both * 4 < len(one.numbers)


def _runs_on(amount: PrintedColumn, balance: PrintedColumn) -> bool:
    """Whether the second column changes by the first. A column that few rows fill is a day's balance."""
    amounts = {abs(number.value) for number in amount.found}
    values = [number.value for number in balance.found]
    steps = [abs(after - before) in amounts for before, after in pairwise(values)]
    return sum(steps) * 2 >= len(steps) or len(balance.found) < len(amount.found)
