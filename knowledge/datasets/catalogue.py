"""The tables of a collection that one caller may read. Their names never depend on hidden tables."""

from collections import Counter
from itertools import accumulate, groupby
from pathlib import PurePosixPath

from django.utils.translation import gettext as _

from knowledge.datasets.stored import sheet_tables, transform_views
from knowledge.models import Collection
from knowledge.scope import Scope
from knowledge.sql_tables import Table, distinct_names
from knowledge.table_suppliers import table_suppliers
from tenants.errors import NotAvailable

# Under these names, a query would reach the engine's own tables.
_ENGINE_SCHEMAS = ("system", "temp", "memory", "information_schema", "pg_catalog")


def tables_of(scope: Scope, collection: Collection) -> dict[str, Table]:
    scope = scope.narrow(collections=[collection.pk])
    found = list(sheet_tables(scope, collection))
    found += [table for supplier in table_suppliers for table in supplier.tables(scope, collection)]
    own = _names(found)
    views = transform_views(dict(zip(own, found, strict=True)))
    names = _names([*found, *views])
    if names[: len(found)] != own:
        # The table was renamed because an older view has its name; its own view follows the new name.
        views = transform_views(dict(zip(names, found, strict=False)))
        names = _names([*found, *views])
    return dict(zip(names, [*found, *views], strict=True))


def _spellings(table: Table) -> list[str]:
    """The table's name, then the name with each further prefix."""
    return list(accumulate(table.prefixes, lambda name, prefix: f"{prefix}_{name}", initial=table.name))


def _names(tables: list[Table]) -> list[str]:
    """Resolves name clashes with prefixes. The oldest table keeps the plain name."""
    given: dict[int, str] = {}
    taken: set[str] = set()
    for _arrival, group in groupby(
        sorted(enumerate(tables), key=lambda e: e[1].arrival), lambda e: e[1].arrival
    ):
        spellings = {at: _spellings(table) for at, table in group}
        names = {at: own[0] for at, own in spellings.items()}
        for depth in range(1, max(map(len, spellings.values()))):
            counts = Counter(name.lower() for name in names.values())
            for at, name in names.items():
                if (counts[name.lower()] > 1 or name.lower() in taken) and depth < len(spellings[at]):
                    names[at] = spellings[at][depth]
        given |= zip(names, distinct_names(names.values(), taken), strict=True)
        taken.update(given[at].lower() for at in names)
    return [given[at] for at in range(len(tables))]


def find_name(tables: dict[str, Table], wanted: str) -> str | None:
    """Case-insensitive. A prefixed name still resolves after the table that caused the clash is deleted."""
    wanted = wanted.lower()
    found = [name for name in tables if name.lower() == wanted] or [
        name for name, table in tables.items() if wanted in map(str.lower, _spellings(table)[1:])
    ]
    return found[0] if len(found) == 1 else None


def name_of(tables: dict[str, Table], wanted: str) -> str:
    """Raises the same error for a missing table and a forbidden one."""
    if found := find_name(tables, wanted):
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


def table_elsewhere(scope: Scope, wanted: str) -> Table | None:
    """A saved table by its name, or any collection's as `collection.table`."""
    prefix, dot, name = wanted.partition(".")
    if not dot:
        return next(filter(None, (supplier.named(scope, wanted) for supplier in table_suppliers)), None)
    collection = scope.collections().filter(name__iexact=prefix).order_by("pk").first()
    if collection is None or "." in name or prefix.lower() in _ENGINE_SCHEMAS:
        return None
    tables = tables_of(scope, collection)
    return tables[found] if (found := find_name(tables, name)) else None
