"""What the loader is told and what it answers. The parent imports this, and never DuckDB."""

from dataclasses import dataclass, field
from typing import Any

# Raise this when the same file would be loaded differently.
LOADER_VERSION = 1
MOST_COLUMNS = 1000
# The header is looked for, and can be set, within this many rows.
HEAD_ROWS = 200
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


def counterpart(name: str, present: list[str], earlier: list[str]) -> str | None:
    """The earlier sheet that this one continues: that of its name, or the only one if both are alone."""
    if name in earlier:
        return name
    return earlier[0] if len(earlier) == len(present) == 1 else None
