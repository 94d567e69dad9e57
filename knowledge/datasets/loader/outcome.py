"""The loader's input and output types. The parent process imports this, and never DuckDB."""

import re
from dataclasses import dataclass, field
from typing import Any

# Raise this when the same file would be loaded differently.
LOADER_VERSION = 2
MOST_COLUMNS = 1000
# The header is looked for, and can be set, within this many rows.
HEAD_ROWS = 200
# How many characters of each cell are stored for the preview.
SHOWN_CHARACTERS = 80
# The types that an editor can set. A number names its decimal mark, a date what comes first.
CHOICES = ("text", "integer", "number_comma", "number_point", "date_day_first", "date_month_first", "boolean")
# Marks a workbook's numeric cells, whose point is a decimal mark whatever the sheet's language.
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
class SheetLayout:
    """What an editor has set for a sheet."""

    header_row: int | None = None
    types: dict[str, str] = field(default_factory=dict)
    # The last loaded header, used to find it in a new version of the file. None if the row was just set.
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
    """The previous name of this table: the same name, unless a file's only sheet was renamed."""
    now, before = ({sheet_and_number(other)[0] for other in names} for names in (present, earlier))
    return numbered(before.pop(), sheet_and_number(name)[1]) if len(now) == len(before) == 1 else name
