"""One column of `raw`, and the candidate ways to parse it."""

from dataclasses import dataclass, field
from typing import Any

import duckdb

from knowledge.datasets.loader.outcome import EXACT, Note, note
from knowledge.datasets.sql.quotes import literal
from knowledge.sql_tables import Type
from parsing.values.units import currency_of_cell

# What people and programs write where a number or a date is missing.
PLACEHOLDERS = (
    *("-", "–", "—", "--", ".", "...", "…", "\\N", "NULL", "null", "None", "NaN", "nan", "NA", "N/A", "n/a"),
    *("n.a.", "k.A.", "k. A.", "#N/A", "#NV", "#DIV/0!", "#VALUE!", "#WERT!", "#REF!", "#BEZUG!"),
)


@dataclass
class ColumnParse:
    type: Type
    # The SQL that gives the typed value.
    value: str
    places: int = 0
    notes: list[Note] = field(default_factory=list)


@dataclass
class ColumnCandidates:
    """The parses that fit all of a column's values. If several do, other columns may decide."""

    # Keyed by assumption: a decimal mark, "day" or "month" first, or "" if the column is unambiguous.
    readings: dict[str, ColumnParse] = field(default_factory=dict)
    # Why the column stays text, if it does.
    doubt: Note | None = None


class RawColumn:
    def __init__(self, db: duckdb.DuckDBPyConnection, at: int, name: str, *, marked: bool) -> None:
        self.db, self.sql, self.name, self.marked = db, f"c{at}", name, marked
        self.is_placeholder = f"({self.sql} IN ({', '.join(map(literal, PLACEHOLDERS))}))"
        self.has_value = f"{self.sql} <> '' AND NOT {self.is_placeholder}"
        self.has_placeholders = True
        self.empty = not self.first(f"{self.sql} <> ''")
        # The sample only lets text columns skip the tests; a type is assigned only if every row fits it.
        found = db.execute(f"SELECT {self.sql} FROM raw WHERE {self.has_value} LIMIT 200").fetchall()
        self.sample: list[str] = [row[0] for row in found]

    def ask(self, aggregates: str, condition: str = "") -> tuple[Any, ...]:
        return self.db.execute(
            f"SELECT {aggregates} FROM raw WHERE {condition or self.has_value}"
        ).fetchall()[0]

    def first(self, condition: str) -> str:
        found = self.db.execute(f"SELECT {self.sql} FROM raw WHERE {condition} LIMIT 1").fetchall()
        return found[0][0] if found else ""

    def matches(self, pattern: str) -> str:
        return f"regexp_full_match({self.sql}, {literal(pattern)})"

    def note(self, code: str, example: str = "", count: int = 0) -> Note:
        return note(code, column=self.name, count=count, example=example)

    def counted(self, code: str, condition: str) -> list[Note]:
        """A note on the values that meet the condition, if there are any."""
        (count,) = self.ask("count(*)", condition)
        return [self.note(code, self.first(condition), count)] if count else []

    def currency_notes(self) -> list[Note]:
        """A note if this column gives the rows different currencies, whose amounts must not be added."""
        if not any(currency_of_cell(value, self.name) for value in self.sample[:20]):
            return []
        found = self.db.execute(f"SELECT DISTINCT {self.sql} FROM raw WHERE {self.has_value} LIMIT 500")
        codes = {code for (value,) in found.fetchall() if (code := currency_of_cell(value, self.name))}
        return [self.note("currencies", ", ".join(sorted(codes)))] if len(codes) > 1 else []

    def as_text(self) -> ColumnParse:
        plain = f"replace({self.sql}, '{EXACT}', '')" if self.marked else self.sql
        return ColumnParse("text", f"nullif({plain}, '')")
