"""What the loader is told and what it answers. The parent imports this, and never DuckDB."""

import re
from dataclasses import dataclass, field
from typing import Any

# Raise this when the same file would be loaded differently.
LOADER_VERSION = 2
MOST_COLUMNS = 1000
# The header is looked for, and can be set, within this many rows.
HEAD_ROWS = 200
# Of each cell in the first rows, this much is stored.
SHOWN_CHARACTERS = 80
# The types that an editor can set. A number names its decimal mark, a date what comes first.
CHOICES = ("text", "integer", "number_comma", "number_point", "date_day_first", "date_month_first", "boolean")
# Stands before a workbook's own numbers, whose point is a decimal mark whatever the sheet's language.
EXACT = "\x1f"

Note = dict[str, Any]


def note(code: str, *, column: str = "", count: int = 0, example: str = "") -> Note:
    return {"code": code, "column": column, "count": count, "example": example.replace(EXACT, "")[:200]}


def quoted(rows: list[list[str]]) -> str:
    """The beginnings of the first few rows, as a note's example."""
    return " / ".join(" ".join(filter(None, cells))[:80] for cells in rows[:3])


class NoTable(Exception):
    """The file is of a kind that holds no table."""


@dataclass(frozen=True)
class Layout:
    """What an editor has set for a sheet."""

    header_row: int | None = None
    types: dict[str, str] = field(default_factory=dict)
    # The header as it was last loaded, by which it is found in a new file. None: the row has just been set.
    labels: list[str] | None = None


@dataclass(frozen=True)
class Loaded:
    sheet: str
    # A Parquet file with the columns c0, c1 and so on.
    path: str
    header_row: int
    rows: int
    columns: list[dict[str, Any]]
    notes: list[Note]
    head: list[tuple[int, list[str]]]


def numbered(sheet: str, number: int) -> str:
    """The name under which a sheet's first, second or later table is stored. No sheet's name has brackets."""
    return f"{sheet}[{number}]" if number > 1 else sheet


def sheet_and_number(name: str) -> tuple[str, int]:
    found = re.fullmatch(r"(.*)\[(\d{1,9})\]", name)
    return (found[1], int(found[2])) if found else (name, 1)


def counterpart(name: str, present: list[str], earlier: list[str]) -> str:
    """The name that a table had so far: its own, unless a file's only sheet was renamed."""
    now, before = ({sheet_and_number(other)[0] for other in names} for names in (present, earlier))
    return numbered(before.pop(), sheet_and_number(name)[1]) if len(now) == len(before) == 1 else name
