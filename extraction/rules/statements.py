"""Finds the entries of bank and card statements. Balances and sums are no entries."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from extraction.document.amounts import SUMS, classify, money_in
from extraction.document.cells import Source
from extraction.document.lines import Line
from extraction.document.periods import SHORT_DATE
from extraction.recipes.recipe import Origin
from extraction.rules.examples import Example, layouts_from
from extraction.rules.grids import Grid
from extraction.rules.layouts import Layout, Origins, PrintedColumn, at_lines
from extraction.rules.statement_columns import Ledger, entry_text_of, ledger_of, words_in
from extraction.rules.statement_signs import Signs
from extraction.vocabulary import keys_of, lexicon
from parsing.document import is_sheet
from parsing.values.currencies import CURRENCY
from parsing.values.dates import MONTHS, find_dates

_OPENING = 8000
_MOST_TABLES, _MOST_LINES = 8, 1000
_AFTER_AMOUNT = re.compile(rf"(?:\s|{CURRENCY})*(?:[SH+-]|[CD]R)?(?:\s|{CURRENCY})*")
# Words that a line of a balance or a sum has besides: "Kontostand am", "Balance as of", "Total for".
_MOST_OTHER_WORDS = 3


class _Entries(NamedTuple):
    usual: list[Line]
    # Also those dated rows whose words name a balance or a sum.
    literal: list[Line]


def statement_readings(
    source: Source, lines: Sequence[Line], grids: Sequence[Grid], *, billed: bool, is_meant: bool = False
) -> Iterator[list[Layout]]:
    """The ways to read a statement, the likeliest first.

    `billed` says that it calls itself an invoice, and `is_meant` that bank transactions are asked for.
    """
    said = lexicon("statements").found(keys_of(source.text[:_OPENING] + source.text[-_OPENING:]))
    if billed and "card" not in said:
        return
    ledgers = [ledger for grid in grids if (ledger := ledger_of(grid))]
    is_named = bool(said & {"statement", "card"})
    if not (is_named or is_meant) and not any(ledger.is_evident for ledger in ledgers):
        return
    # An account's statement may mention a card, and a card's may not say that it is one.
    is_card = "card" in said and not any(ledger.debit for ledger in ledgers)
    entries = {ledger: _entries(ledger) for ledger in ledgers}
    for as_printed in (is_card, not is_card):
        signs = Signs(source, lines, is_card=as_printed)
        tables = [_of_table(ledger, signs, own.usual) for ledger, own in entries.items()]
        in_tables = [layout for layouts in tables for layout in layouts]
        in_text = signs.of_text(layouts_from(_in_text(source, lines))) if is_named else []
        for layout in in_text:
            layout.entry_texts = {"purpose": layout.roles.get("description", ())}
        yield in_tables + in_text
        if in_text and in_tables:
            yield in_tables
        # A transfer's purpose may be "Übertrag" or "Saldo", which only the balances can tell.
        if any(len(own.literal) > len(own.usual) for own in entries.values()):
            literal = [
                one for ledger, own in entries.items() for one in _of_table(ledger, signs, own.literal)
            ]
            yield literal + in_text
        # One table may list what the others hold already, or what is not booked yet.
        for left_out in tables if 1 < len(tables) <= _MOST_TABLES and len(lines) <= _MOST_LINES else ():
            yield [layout for layout in in_tables + in_text if layout not in left_out]


def _of_table(ledger: Ledger, signs: Signs, rows: list[Line]) -> list[Layout]:
    if not rows:
        return []
    roles: dict[str, Origins] = {"date": _date(ledger, rows)}
    if ledger.value_date:
        roles["value_date"] = (ledger.value_date.origin,)
    if ledger.texts:
        roles["description"] = _joined(ledger.texts)
    layout = ledger.grid.layout(list(rows), roles)
    layout.entry_texts = _entry_texts(ledger)
    return signs.of_table(ledger, layout)


def _joined(columns: list[PrintedColumn]) -> Origins:
    texts = [column.origin for column in columns]
    return tuple(
        origin.model_copy(update={"joined": tuple(texts[index + 1 :])}) for index, origin in enumerate(texts)
    )


def _entry_texts(ledger: Ledger) -> dict[str, Origins]:
    """Without a column for the other party, its name is somewhere in the whole text."""
    parties = [column for column in ledger.texts if entry_text_of(column) == "party" and column.filled]
    rest = [column for column in ledger.texts if column not in parties]
    named = [c for c in rest if lexicon("entry_texts").found(keys_of(c.header))] if parties else []
    unnamed = [column for column in rest if column not in named]
    return {"party": _other_party(parties), "purpose": _joined(named) + _joined(unnamed)}


def _other_party(columns: list[PrintedColumn]) -> Origins:
    """Of a payer and a payee, the one that stands in every row is the account's holder."""
    rows = [set(names) for names in zip(*(column.texts for column in columns), strict=True)]
    holders = set.intersection(*rows) - {""} if len(columns) > 1 else set()
    if len(holders) != 1:
        return _joined(columns)
    holder = f"^{re.escape(holders.pop()[:80])}"
    return tuple(column.origin.model_copy(update={"unless": holder}) for column in columns)


def _date(ledger: Ledger, rows: list[Line]) -> Origins:
    """A day's date may be printed once: in its first entry, or in a line of its own."""
    grid, origin = ledger.grid, ledger.date.origin
    if all(grid.text(line, ledger.date) for line in rows):
        return (origin,)
    return origin, Origin(where="above", lines=at_lines(grid.lines), cell=origin.cell)


def _entries(ledger: Ledger) -> _Entries:
    """A row without a date is of the day above it. After a sum, there is no such day."""
    grid, has_day, found = ledger.grid, True, _Entries([], [])
    titles = words_in(grid.titles[0].text) if grid.titles else set()
    # A sentence may say that pending entries are left out.
    is_pending = "pending" in titles and not grid.titles[0].text.endswith(".")
    if is_pending or ("balance" in titles and not ledger.texts):
        return found
    for line in grid.lines:
        dated = date_end(grid.source, *line.cells[(ledger.date.origin.cell or 1) - 1]) is not None
        has_day = dated or (has_day and not (line.kind == "total" and line is not grid.lines[0]))
        if has_day and _is_entry(ledger, line, dated=dated, any_text=False):
            found.usual.append(line)
            found.literal.append(line)
        elif dated and _is_entry(ledger, line, dated=True, any_text=True):
            found.literal.append(line)
    return found


def _is_entry(ledger: Ledger, line: Line, *, dated: bool, any_text: bool) -> bool:
    grid = ledger.grid
    if not any(re.search(r"\d", grid.text(line, column)) for column in ledger.amounts):
        # On a page such a line is a notice. In an export it is a booking whose amount is missing.
        is_booking = dated and line.kind == "data" and is_sheet(grid.source.doc.media_type)
        words = " ".join(grid.text(line, column) for column in ledger.texts).strip()
        return is_booking and bool(words) and not _names_balance(words, dated=True)
    if not dated and line.kind != "data":
        return False
    if any_text and line.kind == "data":
        return True
    words = " ".join(grid.text(line, column) for column in (ledger.date, *ledger.texts))
    return not _names_balance(words, dated=dated or ledger.is_dated_once)


def _names_balance(words: str, *, dated: bool) -> bool:
    """ "Closing balance" does, and "Balance transfer fee" or a payment to "Total Energies" does not."""
    keys = [key for key in keys_of(words) if not key.isdigit() and key not in MONTHS]
    if "balance" not in words_in(words):
        kind, _, other = classify(words)
        return kind in SUMS and not other
    hits = [*lexicon("balance_labels").hits(keys), *lexicon("statements").hits(keys)]
    known = {
        at
        for hit in hits
        if hit.name in ("filler", "balance", "statement")
        for at in range(hit.first, hit.stop)
    }
    return len(keys) - len(known) <= (0 if dated else _MOST_OTHER_WORDS)


def date_end(source: Source, start: int, end: int) -> int | None:
    """Where the date with which a stretch begins ends."""
    dates = find_dates(source.text, source.convention, start, min(end, start + 32))
    if dates and dates[0].start - start <= 4:
        return dates[0].end
    if re.fullmatch(r"20\d{6}", source.text[start:end]):
        return end
    match = SHORT_DATE.match(source.text, start, end)
    return match.end() if match else None


def _in_text(source: Source, lines: Sequence[Line]) -> Iterator[Example]:
    """Lines outside tables that begin with a date and end in an amount, and perhaps a balance."""
    text = source.text
    for line in lines:
        if line.header is not None or not (first := date_end(source, line.start, line.end)):
            continue
        money = [number for number in money_in(source, line.start, line.end) if number.start > first]
        if not money or not _AFTER_AMOUNT.fullmatch(text, money[-1].end, line.end):
            continue
        spans = {"date": (line.start, first)}
        figures = (
            money[-2:]
            if len(money) > 1 and _AFTER_AMOUNT.fullmatch(text, money[-2].end, money[-1].start)
            else money[-1:]
        )
        ends = [*(number.start for number in figures[1:]), line.end]
        for role, number, end in zip(("amount", "balance"), figures, ends, strict=False):
            spans[role] = number.start, number.start + len(text[number.start : end].rstrip(" \t$£"))
        start = _after_space(text, first)
        if second := date_end(source, start, figures[0].start):
            spans["value_date"], start = (start, second), _after_space(text, second)
        words = re.sub(rf"(?:\s|{CURRENCY})+$", "", text[start : figures[0].start])
        if re.search(r"[^\W\d_]{2}", words) and not _names_balance(words, dated=True):
            yield Example(line, spans | {"description": (start, start + len(words))})


def _after_space(text: str, offset: int) -> int:
    return offset + len(text[offset : offset + 80]) - len(text[offset : offset + 80].lstrip())


def without_repeats(source: Source, layouts: list[Layout]) -> list[Layout]:
    """Statements list some entries again in a table without texts, such as a summary of checks."""

    def amounts(chosen: list[Layout]) -> Counter[str]:
        lines = {line.index: line for layout in chosen for line in layout.lines}.values()
        return Counter(str(abs(n.value)) for line in lines for n in money_in(source, line.start, line.end))

    bare = [layout for layout in layouts if "description" not in layout.roles]
    if not bare or len(bare) == len(layouts):
        return layouts
    listed = amounts([layout for layout in layouts if layout not in bare])
    repeated = {
        title
        for title in {layout.title for layout in bare}
        if amounts([layout for layout in bare if layout.title == title]) <= listed
    }
    return [layout for layout in layouts if layout not in bare or layout.title not in repeated]
