"""The tables of a collection as one caller sees them, under names that depend on nothing else."""

from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import PurePosixPath

from django.utils.translation import gettext as _

from knowledge.datasets.stored import sheet_tables, transform_views
from knowledge.datasets.tables import Table, distinct_names
from knowledge.models import Collection
from knowledge.scope import Scope
from tenants.errors import NotAvailable

Supplier = Callable[[Scope, Collection], Iterable[Table]]
# Each is asked about every collection, and gives only tables and parts of documents in the scope.
suppliers: list[Supplier] = [sheet_tables]


def supplies_tables(supplier: Supplier) -> Supplier:
    suppliers.append(supplier)
    return supplier


def tables_of(scope: Scope, collection: Collection) -> dict[str, Table]:
    scope = scope.narrow(collections=[collection.pk])
    found = [table for supplier in suppliers for table in supplier(scope, collection)]
    tables = dict(zip(_names(found), found, strict=True))
    views = transform_views(tables)
    names = distinct_names([*tables, *(view.name for view in views)])
    return dict(zip(names, [*found, *views], strict=True))


def _names(tables: list[Table]) -> list[str]:
    names = [table.name for table in tables]
    for depth in range(max((len(table.prefixes) for table in tables), default=0)):
        counts = Counter(name.lower() for name in names)
        names = [
            f"{table.prefixes[depth]}_{name}"
            if counts[name.lower()] > 1 and depth < len(table.prefixes)
            else name
            for table, name in zip(tables, names, strict=True)
        ]
    return distinct_names(names)


def name_of(tables: dict[str, Table], wanted: str) -> str:
    """A table's name in any case. A missing table and a forbidden one get the same sentence."""
    if found := next((name for name in tables if name.lower() == wanted.lower()), None):
        return found
    message = _("There is no table “%(name)s” that you can read. List the tables to see their names.")
    raise NotAvailable(message % {"name": wanted[:200]})


def names_in(tables: dict[str, Table], dataset: str) -> list[str]:
    """The table of that name or, failing that, the tables of the file of that name or path."""

    def spellings(table: Table) -> set[str]:
        path = PurePosixPath(table.source.get("file", "").lower())
        return {str(path), path.name, path.stem}

    if not any(name.lower() == dataset.lower() for name in tables) and (
        in_file := [name for name, table in tables.items() if dataset.lower() in spellings(table)]
    ):
        return in_file
    return [name_of(tables, dataset)]
