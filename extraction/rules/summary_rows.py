"""Tells records from the sums, taxes and charges on a whole document, which only look like them."""

import re
from decimal import Decimal

from extraction.document.amounts import SUMS, classify
from extraction.document.lines import Line
from extraction.document.rows import AMOUNT_ROLES
from extraction.roles import LINE_AMOUNTS
from extraction.rules.column_roles import ColumnRoles
from extraction.rules.grids import Grid
from extraction.vocabulary import keys_of, lexicon
from parsing.values.totals import mentions_total

_DIGIT = re.compile(r"\d")
_WORD = re.compile(r"[^\W\d_]{2}")


def names_summary(name: str, *, counted: bool, priced: bool) -> bool:
    """For a line without a quantity. `counted` says whether others have one, `priced` if it has a price."""
    if not name:
        return not (counted and priced)
    kind, _, other = classify(name)
    # Where no row has a quantity, "Tax advice" and "Cash register" are lines like any other.
    if kind == "adjustment":
        return other <= counted and not priced
    return kind is not None and other <= (3 if counted or "%" in name else kind in SUMS)


def priced_rows(grid: Grid, found: ColumnRoles) -> list[Line]:
    """Words such as "Freight" name a line too, and only its place makes it a charge on the whole document.

    That place is after the last line. Where nothing is counted, a charge must also follow a sum.
    """
    source, roles, counted = grid.source, found.roles, found.counted
    sums = [line.index for line in grid.lines if line.kind == "total"]

    def text(line: Line, role: str) -> str:
        return grid.text(line, roles.get(role))

    def holds(line: Line, role: str) -> bool:
        cell = roles[role].origin.cell if text(line, role) else None
        if not cell:
            return False
        span = line.cells[cell - 1]
        return bool(source.number(*span)) or source.cell(*span, "number").redacted

    def is_plain(line: Line) -> bool:
        name = text(line, "description")
        if text(line, "article_number") or holds(line, "quantity") or _DIGIT.match(text(line, "position")):
            return True
        # In a list without a sum, a dated payment or tax is an entry like any other.
        if not sums and name and text(line, "date") and classify(name)[0] not in (*SUMS, "ignored"):
            return True
        return not names_summary(name, counted=counted, priced=holds(line, "unit_price"))

    def adds(line: Line) -> bool:
        amount = next((text(line, role) for role in AMOUNT_ROLES if text(line, role)), "")
        deducts = "discount" in lexicon("roles").found(keys_of(text(line, "description")))
        return not deducts and not re.search(r"[-−–(]|^[^1-9]*$", amount)

    figures = [role for role in roles if role in LINE_AMOUNTS | {"quantity", "unit_price"}]
    rows = [line for line in grid.rows if any(holds(line, role) for role in figures)]
    plain = {line.index for line in rows if is_plain(line)}
    charges = {
        line.index for line in rows if line.index not in plain and _is_charge(text(line, "description"))
    }
    last = max(plain, default=-1)
    closings = [*sums, *({line.index for line in rows} - plain - charges)]
    closing = min((index for index in closings if index > last), default=float("inf"))
    return [
        line
        for line in rows
        if line.index in plain
        or (
            line.index in charges
            and (line.index < last or (line.index < closing and not counted and adds(line)))
        )
    ]


def _is_charge(name: str) -> bool:
    return classify(name)[0] == "adjustment" and not lexicon("amounts").found(keys_of(name)) & set(SUMS)


def _is_no_record(text: str) -> bool:
    """For a row's only cell: a heading, or a count such as "Record count: 1"."""
    if not _DIGIT.search(text):
        return True
    counting = lexicon("counted").found(keys_of(text))
    return "rows" in counting and len(counting) > 1


def listed_rows(grid: Grid) -> list[Line]:
    """The rows of any list, without headers, headings, and rows that call themselves a sum and are one."""
    source, header = grid.source, [column.header for column in grid.columns if column.header]
    numeric = [column.origin.cell or 0 for column in grid.columns if column.is_numeric]
    # A row of words alone is a heading where records fill three cells or more.
    usual = min((count for line in grid.rows[:200] if (count := len(grid.filled(line))) > 1), default=0)
    rows: list[Line] = []
    # For each column of numbers, the sums of its first 0, 1, 2 … rows; filled only when a row may be a sum.
    running = {cell: [Decimal(0)] for cell in numeric}
    group_start = 0

    def value(line: Line, cell: int) -> Decimal:
        number = source.number(*line.cells[cell - 1]) if cell <= len(line.cells) else None
        return number.value if number else Decimal(0)

    def is_sum(line: Line) -> bool:
        for cell, sums in running.items():
            for row in rows[len(sums) - 1 :]:
                sums.append(sums[-1] + value(row, cell))
            if value(line, cell) and value(line, cell) in (sums[-1], sums[-1] - sums[group_start]):
                return True
        return False

    for line in grid.rows:
        filled = grid.filled(line)
        if filled == header or (len(filled) == 1 and usual > 2 and _is_no_record(filled[0])):
            continue
        is_footer = line is grid.rows[-1] and filled[0].endswith(":") and mentions_total(filled[0])
        may_be_sum = len(filled[0]) < 60 and _WORD.search(filled[0]) and classify(filled[0])[0] in SUMS
        if is_footer or (may_be_sum and is_sum(line)):
            group_start = len(rows)
        else:
            rows.append(line)
    return rows
