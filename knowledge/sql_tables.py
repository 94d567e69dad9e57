"""What a queryable table is, whoever supplies it."""

import re
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

Type = Literal["text", "integer", "number", "float", "date", "timestamp", "boolean"]
MOST_PLACES = 18
_SQL_TYPES = {"text": "VARCHAR", "integer": "BIGINT", "float": "DOUBLE"}
_FAMILIES: dict[Type, str] = {
    "integer": r"\w*INT(EGER)?",
    "float": "DOUBLE|FLOAT",
    "date": "DATE",
    "timestamp": "TIMESTAMP.*",
    "boolean": "BOOLEAN",
}


@dataclass(frozen=True)
class Column:
    name: str
    type: Type = "text"
    # The decimal places of a `number`. They grow to fit the rows that are given in memory.
    places: int = 0

    @property
    def sql_type(self) -> str:
        if self.type == "number":
            return f"DECIMAL(38,{self.places})"
        return _SQL_TYPES.get(self.type, self.type.upper())

    @classmethod
    def from_sql(cls, name: str, sql_type: str) -> "Column":
        """The nearest type; lists and the like are described as text."""
        if decimal := re.fullmatch(r"DECIMAL\(\d+,(\d+)\)", sql_type):
            return cls(name, "number", int(decimal[1]))
        return cls(
            name, next((type for type, form in _FAMILIES.items() if re.fullmatch(form, sql_type)), "text")
        )


@dataclass(frozen=True)
class Part:
    """Some of a table's rows, usually those of one document. It has `rows`, a `file` or `lines`."""

    document_id: int | None = None
    # Values are None, str, int, Decimal, bool, date or datetime; decimal strings and ISO dates do as well.
    rows: Iterable[Sequence[Any]] = ()
    # The name of a Parquet file in Django's storage, with the columns c0, c1 and so on.
    file: str = ""
    # What `knowledge.datasets.cells.as_line` has made of rows.
    lines: str = ""
    # If they are not the table's. They are matched by name, and a missing one is NULL.
    columns: Sequence[Column] | None = None


@dataclass(frozen=True)
class Table:
    """Holds only what the caller may read. `parts` is called only if a query names the table."""

    columns: Sequence[Column]
    parts: Callable[[], Iterable[Part]]
    # Its preferred name in a collection, and the prefixes to add one by one if the name clashes.
    name: str = ""
    prefixes: Sequence[str] = ()
    # Arrival time in seconds. The older table wins a name clash.
    arrival: float = 0
    # Translated messages, returned with the schema and with every query that reads the table.
    notes: Sequence[str] = ()
    # Translated messages, returned only with the schema.
    remarks: Sequence[str] = ()
    # The column that gives the rows their currencies, if they have several.
    currency: str = ""
    # The columns of money. None where only their names and types tell.
    amounts: Sequence[str] | None = None
    # Of a table that people change: its id, and a number that rises with each change.
    revision: tuple[int, int] | None = None
    # Every document whose name or text is in the name, the columns, the notes or the source.
    documents: Sequence[int] = ()
    row_count: int | None = None
    # Shown when tables are listed, such as {"file": …, "sheet": …}.
    source: dict[str, Any] = field(default_factory=dict)
    # A table with `sql` has no parts: it is that SELECT over `inputs`.
    sql: str = ""
    inputs: dict[str, "Table"] = field(default_factory=dict)
    # The page that shows all of it, in place of a preview.
    url: str = ""
    # Why it cannot be queried at present.
    problem: str = ""
    # The stored sheet that it stands for, if it comes from a dataset collection's file.
    sheet_id: int | None = None

    @classmethod
    def of(
        cls, columns: Sequence[Column], rows: Iterable[Sequence[Any]], *, notes: Sequence[str] = ()
    ) -> "Table":
        """A table of rows in memory."""
        part = Part(rows=list(rows))
        return cls(columns, lambda: [part], notes=notes)


def distinct_names(wanted: Iterable[str], taken: Container[str] = ()) -> list[str]:
    """SQL ignores case and knows no empty name, so such columns are numbered. `taken` is in lower case."""
    names = [name or f"column_{at}" for at, name in enumerate(wanted, 1)]
    reserved, given, result = {name.lower() for name in names}, set(), []
    for name in names:
        free, number = name, 1
        while free.lower() in given or free.lower() in taken or (free != name and free.lower() in reserved):
            number += 1
            free = f"{name}_{number}"
        given.add(free.lower())
        result.append(free)
    return result


def joined_columns(lists: Iterable[Sequence[Column]]) -> list[Column]:
    """The columns of several parts by name, each with a type that holds the values of all."""
    joined: dict[str, Column] = {}
    for columns in lists:
        for column in columns:
            first = joined.setdefault(column.name.lower(), column)
            wider = _wider(first.type, column.type)
            joined[column.name.lower()] = Column(first.name, wider, max(first.places, column.places))
    return list(joined.values())


def _wider(one: Type, other: Type) -> Type:
    ladders: list[list[Type]] = [[one], ["integer", "number", "float"], ["date", "timestamp"]]
    for ladder in ladders:
        if one in ladder and other in ladder:
            return max(one, other, key=ladder.index)
    return "text"
