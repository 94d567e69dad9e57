"""The registry through which higher-level packages offer a collection's documents as SQL tables."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from knowledge.models import Collection
from knowledge.scope import Scope
from knowledge.sql_tables import Table


@dataclass(frozen=True)
class TableSupplier:
    # Asked about every collection. It gives only tables and parts of documents in the scope.
    tables: Callable[[Scope, Collection], Iterable[Table]]
    # Called when documents of the current tenant have arrived, moved, gone or been shared. Callers hold
    # locks, so it only starts a run.
    refresh: Callable[[], None]
    # A table that belongs to no collection, by its name. It too keeps to the scope.
    named: Callable[[Scope, str], Table | None] = lambda scope, name: None


table_suppliers: list[TableSupplier] = []


def refresh_supplied_tables() -> None:
    for supplier in table_suppliers:
        supplier.refresh()
