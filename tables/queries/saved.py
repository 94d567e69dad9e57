"""Saved tables for a caller with a scope, such as an agent: which there are, and their names in SQL."""

import re
from collections.abc import Iterator
from dataclasses import replace

from knowledge.scope import Scope, not_available
from knowledge.sql_tables import Table
from tables.queries.sql_tables import ExtractionTables
from tables.results.access import OpenTable, open_table, tables_for
from tenants.errors import NotAvailable

_NAME = re.compile(r"table_([1-9][0-9]{0,17})(_with_uncertain)?", re.IGNORECASE | re.ASCII)


def sql_name(table_id: int) -> str:
    """Not made from the title, so that a workflow's query outlasts a renaming."""
    return f"table_{table_id}"


def opened_in(scope: Scope, table_id: int) -> OpenTable:
    if scope.member is None:
        raise not_available(table_id)
    return open_table(scope.member, table_id, scope=scope)


def listed_in(scope: Scope) -> Iterator[OpenTable]:
    """Those with a document in the scope, so that a profile learns nothing of tables on other matters."""
    ids = tables_for(scope.member).order_by("pk").values_list("pk", flat=True) if scope.member else []
    for table_id in ids:
        try:
            found = opened_in(scope, table_id)
        except NotAvailable:
            continue
        if found.findings.entries().exists():
            yield found


def saved_table_named(scope: Scope, name: str) -> Table | None:
    """None also where the scope's member has no role in it."""
    if not (named := _NAME.fullmatch(name)):
        return None
    try:
        findings = opened_in(scope, int(named[1])).findings
    except NotAvailable:
        return None
    return replace(ExtractionTables(findings).table(certain=not named[2]), name=name)
