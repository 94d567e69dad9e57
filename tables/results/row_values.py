"""Turns a row into the fields of its `CurrentRow`, and back.

- `position`: the record's number, or `FURTHER` plus the id of the edit that brought the row.
- `sorts`, `words`: for each column a key to sort and compare by, and the text to search.
- `plain`: the values for SQL. These three may lack new columns at the end, which are then empty.
- `amounts`, `units`, `starts`: for each column of numbers, its `Share`.
- `rank`: the key of the table's own order.
- `changes`: what the edits made of the row, so that showing it needs neither them nor its neighbours.

Signed versions keep these fields for good, so a change to their form needs a migration of `SignedRow`.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import MISSING, fields
from datetime import date
from decimal import Decimal
from functools import cache
from typing import Any, get_type_hints

from pydantic import TypeAdapter

from extraction.plan import Column, Plan
from extraction.records import Cell, Record
from parsing.values.text_search import fold
from tables.results.labels import cell_state, lacks_contract, value_text
from tables.results.locales import Formats
from tables.results.plain_values import item_of, plain_values
from tables.results.reasons import short_reason
from tables.results.sums import Share, Shares
from tables.results.table import DocumentOutcome, Row, Typed, typed

FURTHER = 2**40
# The bits of `flags`.
CHECKED, REJECTED, CONFIRMED, CORRECTED, ADDED, NEW, LOOK = (1 << bit for bit in range(7))
# Its match is open; it has that or an unverified number; it was read as uncertain; it has a likeness.
UNCERTAIN, UNSURE, READ_UNCERTAIN, ALIKE = (1 << bit for bit in range(7, 11))
CREDIT_NOTE, MIXED_CURRENCIES = 1 << 11, 1 << 12
_STATES = ("printed", "derived", "empty", "absent", "unverified", "redacted", "conflict", "entered")
CELL_STATES = {state: 1 << bit for bit, state in enumerate(_STATES, 13)}
# It has a remark on a deadline without a day, or on being an amendment.
EXPLAINED = 1 << 28
DOUBTFUL = CELL_STATES["unverified"] | CELL_STATES["conflict"]
CHANGED = CONFIRMED | REJECTED | CORRECTED | ADDED

# Between the columns of a field.
SEPARATOR = "\x1f"
# Values are stored as no locale writes them, and a search translates its words instead.
DECIMAL, GROUP, YES, NO, REDACTED = "\x01\x02\x03\x04\x05"
DATE_MARKS = {"dmy": "\x06", "mdy": "\x07", "ymd": "\x08"}
_DATES = " ".join(
    mark.join("{y:04}" if part == "y" else f"{{{part}:02}}" for part in order)
    for order, mark in DATE_MARKS.items()
)
_NEUTRAL = Formats("", DECIMAL, GROUP, _DATES, "")
_UNSTORABLE = re.compile(r"[\x00-\x08\ud800-\udfff]")
_KEY = re.compile(r"([1-9][0-9]{0,17})-(0|[1-9][0-9]{0,8}|e[1-9][0-9]{0,17})")
_DIGITS = re.compile(r"([0-9]+)")
_INVERSE = str.maketrans("0123456789", "9876543210")
# Keys of numbers, dates and truths come before this, and those of texts begin with it.
TEXT_KEY = "t"
_MOST_KNOWN = 2000


def position_of(place: str) -> int:
    return int(place) if place.isdigit() else FURTHER + int(place[1:])


def positions_by_entry(keys: Iterable[str]) -> dict[int, list[int]]:
    """Omits what is no row's key."""
    found = defaultdict(set)
    for key in filter(None, map(_KEY.fullmatch, keys)):
        found[int(key[1])].add(position_of(key[2]))
    return {entry_id: sorted(positions) for entry_id, positions in found.items()}


def place_at(position: int) -> str:
    return str(position) if position < FURTHER else f"e{position - FURTHER}"


def searchable(text: str) -> str:
    text = fold(text)
    return text if text.isprintable() else _UNSTORABLE.sub("", text)


def sort_key(value: Typed) -> str:
    """In the order of its bytes: numbers and dates, then texts, with "r-9" before "r-10". Empty for None."""
    if isinstance(value, str):
        return _text_key(searchable(value[:200]))
    if isinstance(value, Decimal):
        return _number_key(value)
    return "" if value is None else value.isoformat() if isinstance(value, date) else str(int(value))


def _text_key(folded: str) -> str:
    parts = _DIGITS.split(folded[:200])
    for at in range(1, len(parts), 2):
        digits = parts[at].lstrip("0")
        parts[at] = f"{len(digits):03}{digits}"
    return TEXT_KEY + "".join(parts)


def _number_key(value: Decimal) -> str:
    if not value:
        return "1"
    digits = format(value, "f").replace(".", "").strip("-0")
    key = f"{min(max(value.adjusted() + 500, 0), 999):03}{digits}"
    return f"2{key}" if value > 0 else f"0{key.translate(_INVERSE)}:"


def number_columns(plan: Plan) -> list[Column]:
    return [column for column in plan.columns if column.type == "number"]


def _unit(share: Share, additive: bool) -> str:
    """A digit of three bits, then the currency after an equals sign."""
    bits = additive + 2 * share.unverified + 4 * share.conflicting
    return str(bits) if share.currency is None else f"{bits}={share.currency}"


def is_additive(unit: str) -> bool:
    return bool(int(unit[0]) & 1)


def currency_in(unit: str) -> str | None:
    return unit[2:] if len(unit) > 1 else None


def share_from(flags: int, unit: str, value: Decimal | None, *rest: Any) -> Share:
    """`rest` are the fields from `rows` on."""
    bits = int(unit[0])
    traits = bool(flags & UNCERTAIN), bool(bits & 2), bool(bits & 4), bool(flags & CREDIT_NOTE)
    return Share(value, currency_in(unit), *traits, *rest)


def _words(cell: Cell, value: Typed, column: Column) -> str:
    if isinstance(value, str):
        return searchable(value)
    if isinstance(value, bool):
        return YES if value else NO
    if value is None:
        return REDACTED if cell.redacted else ""
    text = value_text(cell, column, _NEUTRAL)
    if GROUP in text:
        text += f" {text.replace(GROUP, '')}"
    return f"{text} {searchable(cell.currency)}" if cell.currency else text


def _forms(cell: Cell, column: Column) -> tuple[str, str, str]:
    """What stands for a cell in `sorts`, `words` and `plain`."""
    value = typed(cell, column)
    words = _words(cell, value, column)
    key = _text_key(words) if isinstance(value, str) else sort_key(value)
    for other in cell.conflicts:
        words += f" {_words(other, typed(other, column), column)}"
    return key, words, item_of(value, column.type)


class RowValues:
    """Works out the stored fields of one plan's rows."""

    def __init__(self, plan: Plan) -> None:
        self.columns, self.numbers, self.shares = plan.columns, number_columns(plan), Shares()
        self.ranked = rank_column(plan)
        # For each column. Names, days and quantities repeat.
        self._known: list[dict[object, tuple[str, str, str]]] = [{} for _column in plan.columns]

    def of(self, row: Row, *, to_review: bool) -> dict[str, Any]:
        """`to_review` says that the row's document has a problem."""
        flags, sorts, words, items = 0, [], [], []
        for column, known in zip(self.columns, self._known, strict=True):
            cell = row.cell(column)
            flags |= CELL_STATES[cell_state(row, column)]
            if cell.reason and short_reason(cell):
                flags |= EXPLAINED
            key = cell.value, cell.text, cell.currency, cell.additive, cell.redacted
            if cell.conflicts or isinstance(cell.value, list):
                forms = _forms(cell, column)
            elif key in known:
                forms = known[key]
            else:
                if len(known) >= _MOST_KNOWN:
                    known.clear()
                forms = known[key] = _forms(cell, column)
            sorts.append(forms[0])
            words.append(forms[1])
            items.append(forms[2])
        shares = [self.shares.of(row, column) for column in self.numbers]
        additive = [row.original(column).additive for column in self.numbers]
        return {
            "position": position_of(row.place),
            "flags": _flags(row, shares, flags, to_review),
            "part": row.record.part,
            "assignee": row.assignee and row.assignee.member_id,
            "units": SEPARATOR.join(map(_unit, shares, additive)),
            "amounts": [share.value for share in shares],
            "rank": self._rank(row),
            "sorts": SEPARATOR.join(sorts),
            "words": SEPARATOR.join(words),
            "plain": plain_values(row, self.columns, items),
            "starts": [share.start for share in shares],
            "part_of": row.record.part_of or None,
        }

    def _rank(self, row: Row) -> str | None:
        if (column := self.ranked) is None:
            # A confirmed row keeps its place, so that nothing jumps while a person works down the list.
            uncertain = row.record.match == "uncertain"
            return _number_key(-Decimal(str(row.record.likeness or 0))) if uncertain else None
        value = typed(row.cell(column), column)
        if isinstance(value, Decimal) and (row.original(column).additive or row.entered(column)):
            # A credit note is not the largest invoice.
            value = self.shares.of(row, column).value
        return None if isinstance(value, str) and column.type != "text" else sort_key(value) or None


def rank_column(plan: Plan) -> Column | None:
    return next((each for each in plan.columns if plan.rank and each.name == plan.rank.column), None)


def _flags(row: Row, shares: list[Share], flags: int, to_review: bool) -> int:
    state, uncertain = row.state, row.uncertain
    unlinked = lacks_contract(row.document, row.record.part)
    look = state == "open" and bool(
        uncertain or flags & DOUBTFUL or to_review or unlinked or row.reopened or row.outdated
    )
    return (
        flags
        | CHECKED * (state == "checked")
        | REJECTED * (state == "rejected")
        | CONFIRMED * bool(row.confirmed)
        | CORRECTED * bool(row.corrected)
        | ADDED * bool(row.added)
        | NEW * row.is_new
        | EXPLAINED * unlinked
        | LOOK * look
        | UNCERTAIN * uncertain
        | UNSURE * (uncertain or any(share.unverified for share in shares))
        | READ_UNCERTAIN * (row.record.match == "uncertain")
        | ALIKE * (row.record.likeness is not None)
        | CREDIT_NOTE * row.identity.credit_note
        | MIXED_CURRENCIES * (len({share.currency for share in shares if share.currency}) > 1)
    )


@cache
def _adapters() -> dict[str, TypeAdapter[Any]]:
    """For the fields of a row that edits set."""
    hints = get_type_hints(Row)
    optional = (each for each in fields(Row) if (each.default, each.default_factory) != (MISSING, MISSING))
    return {each.name: TypeAdapter(hints[each.name]) for each in optional}


def changes_of(row: Row) -> dict[str, Any] | None:
    if not (row.edit_ids or row.doubted or row.amendments):
        return None
    values = ((name, adapter, getattr(row, name)) for name, adapter in _adapters().items())
    data = {name: adapter.dump_python(value, mode="json") for name, adapter, value in values if value}
    data["cells"] = {
        name: cell.model_dump(exclude_defaults=True)
        for name, cell in row.cells.items()
        if cell is not row.record.cells.get(name)
    }
    return data if row.place.isdigit() else data | {"record": row.record.model_dump(exclude_defaults=True)}


def row_from(document: DocumentOutcome, position: int, record: str | None, edited: str | None) -> Row:
    """From the JSON of the row as it was read, and of its `changes`."""
    if not edited:
        # Pydantic parses the JSON text several times faster than it converts what the driver parsed.
        read = Record.model_validate_json(record or "")
        return Row(document, str(position), read, dict(read.cells))
    changes = json.loads(edited)
    read = Record.model_validate_json(record) if record else Record.model_validate(changes["record"])
    read.match = "uncertain" if "doubted" in changes else read.match
    cells = read.cells | {name: Cell.model_validate(data) for name, data in changes["cells"].items()}
    rest = {
        name: each.validate_python(changes[name]) for name, each in _adapters().items() if name in changes
    }
    return Row(document, place_at(position), read, cells, **rest)
