"""Sorts and filters a table's rows as the page asks."""

import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from extraction.plan import Column
from parsing.values.text_search import fold
from tables.results.labels import cell_state, file_text, match_text, value_text
from tables.results.locales import Formats
from tables.results.table import ResultTable, Row, typed
from tables.results.typed_input import entered_date, entered_number

Test = Callable[[Row], bool]
LONGEST_FILTER = 200
_OPERATORS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt, "=": operator.eq}
# The columns that every table has, beside the user's, which are named by their index.
ADDED: dict[str, Callable[[Row], str]] = {
    "match": match_text,
    "file": lambda row: f"{row.document.folder}/{file_text(row.document)}",
}


@dataclass(frozen=True)
class Arrangement:
    sort: str = ""
    descending: bool = False
    words: str = ""
    # "certain", "uncertain", "doubtful" or "changed".
    only: str = ""
    filters: dict[str, str] = field(default_factory=dict)

    @classmethod
    def from_query(cls, query: Mapping[str, Any]) -> "Arrangement":
        texts = {name: query[name].strip()[:LONGEST_FILTER] for name in query}
        sort = texts.get("sort", "")
        filters = {name.removeprefix("f-"): text for name, text in texts.items() if name[:2] == "f-" and text}
        return cls(sort.lstrip("-"), sort.startswith("-"), texts.get("q", ""), texts.get("only", ""), filters)


def arranged(table: ResultTable, arrangement: Arrangement, formats: Formats) -> list[Row]:
    """Refuses a comparison that holds no number or date."""
    columns = {str(index): column for index, column in enumerate(table.columns)}
    rows = table.rows
    for test in _tests(columns, arrangement, formats):
        rows = list(filter(test, rows))
    if column := columns.get(arrangement.sort):
        keyed = [(row, typed(row.cell(column), column)) for row in rows]
        filled = sorted(
            ((row, sort_key(value)) for row, value in keyed if value is not None),
            key=operator.itemgetter(1),
            reverse=arrangement.descending,
        )
        return [row for row, _ in filled] + [row for row, value in keyed if value is None]
    if text_of := ADDED.get(arrangement.sort):
        return sorted(rows, key=lambda row: sort_key(text_of(row)), reverse=arrangement.descending)
    return rows


def sort_key(value: object) -> tuple[bool, Any]:
    """Texts come after numbers and dates, and among themselves "r-9" before "r-10"."""
    if not isinstance(value, str):
        return False, value
    return True, re.sub(r"[0-9]+", lambda digits: digits[0].rjust(24, "0"), fold(value[:200]))


def _tests(columns: dict[str, Column], arrangement: Arrangement, formats: Formats) -> list[Test]:
    kinds: dict[str, Test] = {
        "certain": lambda row: row.is_certain(columns.values()) and not row.rejected,
        "uncertain": lambda row: not (row.is_certain(columns.values()) or row.rejected),
        "doubtful": lambda row: any(
            cell_state(row, c) in ("unverified", "conflict") for c in columns.values()
        ),
        "changed": lambda row: row.changed,
    }
    tests = [kinds[arrangement.only]] if arrangement.only in kinds else []
    for name, text in arrangement.filters.items():
        if name in columns:
            tests.append(_column_test(columns[name], text, formats))
        elif name in ADDED:
            tests.append(_holding(text, ADDED[name]))

    def whole_row(row: Row) -> str:
        return " ".join(
            [*(_searched(row, column, formats) for column in columns.values()), row.document.path]
        )

    return [*tests, _holding(arrangement.words, whole_row)] if arrangement.words else tests


def _searched(row: Row, column: Column, formats: Formats) -> str:
    cell = row.cell(column)
    texts = [value_text(each, column, formats) for each in (cell, *cell.conflicts)]
    if column.type == "number":
        texts += [texts[0].replace(formats.group, ""), cell.currency or ""]
    return " ".join(texts)


def _holding(words: str, text_of: Callable[[Row], str]) -> Test:
    wanted = fold(words).split()

    def test(row: Row) -> bool:
        text = fold(text_of(row))
        return all(word in text for word in wanted)

    return test


def _column_test(column: Column, text: str, formats: Formats) -> Test:
    """Words, or for numbers and dates "> 500" and "100..200"."""
    bounds = []
    if column.type in ("number", "date"):
        if match := re.fullmatch(r"(>=|<=|>|<|=)(.*)", text):
            bounds = [(match[1], match[2])]
        elif match := re.fullmatch(r"(.*?)\.\.(.*)", text):
            bounds = [(">=", match[1]), ("<=", match[2])]
    if not bounds:
        return _holding(text, lambda row: _searched(row, column, formats))
    read = entered_number if column.type == "number" else entered_date
    limits = [(_OPERATORS[sign], read(limit.strip(), formats)) for sign, limit in bounds if limit.strip()]

    def test(row: Row) -> bool:
        value = typed(row.cell(column), column)
        return all(type(value) is type(limit) and holds(value, limit) for holds, limit in limits)

    return test
