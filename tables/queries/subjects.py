"""What a question is about: a table or a dataset, with what its SQL must take care of."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

from knowledge.datasets.catalogue import name_of, tables_of
from knowledge.datasets.currencies import amounts_in
from knowledge.datasets.query_runner import SqlResult, run_query
from knowledge.models import Collection
from knowledge.scope import Scope
from knowledge.sql_tables import Column, Table


@dataclass(frozen=True)
class Shape:
    # The name of its SQL table, and of the one that also has the uncertain rows.
    name: str
    own: list[Column]
    with_uncertain: str = ""
    # The further columns, by their key in `tables.queries.rows.ADDED`.
    added: dict[str, Column] = field(default_factory=dict)
    # What one row is, as `extraction.kinds.kind_of` names it.
    kind: str = "row"
    money: frozenset[str] = frozenset()
    several_currencies: bool = False
    uncertain_rows: bool = False
    # The columns with a number that was not found in its source.
    unverified: frozenset[str] = frozenset()

    @property
    def columns(self) -> list[Column]:
        return list(dict.fromkeys([*self.own, *self.added.values()]))

    @property
    def added_names(self) -> dict[str, str]:
        return {key: column.name for key, column in self.added.items()}


class Subject(Protocol):
    @property
    def shape(self) -> Shape: ...

    def run(self, sql: str, limit: int) -> SqlResult: ...


@dataclass
class Dataset:
    scope: Scope
    collection: Collection
    name: str
    table: Table

    @classmethod
    def named(cls, scope: Scope, collection_name: str, wanted: str) -> "Dataset":
        collection = scope.listed_collection(collection_name)
        tables = tables_of(scope, collection)
        name = name_of(tables, wanted)
        return cls(scope, collection, name, tables[name])

    @cached_property
    def shape(self) -> Shape:
        columns, currency = list(self.table.columns), self.table.currency
        return Shape(
            self.name,
            columns,
            added={"currency": Column(currency)} if currency else {},
            money=frozenset(amounts_in(self.table) if currency else ()),
            several_currencies=bool(currency),
        )

    def run(self, sql: str, limit: int) -> SqlResult:
        return run_query(self.scope, self.collection, sql, limit=limit)
