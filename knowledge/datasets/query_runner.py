"""Runs one SELECT over the tables that a caller may read, in a limited child process."""

import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from host.limited import ChildDied, MemoryLimit, TimeLimit, run_limited
from knowledge.datasets.catalogue import find_name, name_of, table_elsewhere, tables_of
from knowledge.datasets.cells import for_json
from knowledge.datasets.currencies import amounts_in, check_currencies
from knowledge.datasets.process_limit import process_slot
from knowledge.datasets.query_folder import Stage
from knowledge.datasets.sql.messages import QueryReply, QueryRequest, Rejected
from knowledge.datasets.sql.quotes import quoted
from knowledge.datasets.switch import require_queries
from knowledge.models import Collection
from knowledge.scope import Scope
from knowledge.seen_documents import RefusalWithQuotes
from knowledge.sql_tables import Table
from tenants.errors import Refusal
from tenants.storable import UNSTORABLE

MOST_ROWS = 10_000
MOST_BYTES = 4 * 2**20
LONGEST_SQL = 50_000
SECONDS = 20
MEMORY_BYTES = 768 * 2**20

REFUSALS = {
    "sql": gettext_noop("The query failed. %(detail)s"),
    "empty": gettext_noop("The query is empty. Send one SELECT."),
    "several": gettext_noop("Only one statement is accepted. Send each SELECT on its own."),
    "not_select": gettext_noop(
        "Only a SELECT is accepted, optionally after WITH clauses that are SELECTs too. Nothing was changed."
    ),
    "pivot": gettext_noop("A PIVOT needs its values listed: ON column IN (…)."),
    "function": gettext_noop(
        "The function “%(detail)s” is not allowed: a query reads only the given tables. Name a table in FROM."
    ),
    "nested": gettext_noop("The query is nested too deeply. Simplify it."),
    "row_too_large": gettext_noop("A row of the result is too large. Select fewer or shorter values."),
}


@dataclass(frozen=True)
class SqlResult:
    columns: list[str]
    # Python's values: an exact number is an int or a Decimal.
    rows: list[list[Any]]
    truncated: bool
    # Every document whose rows the query could read.
    documents: list[int]
    notes: list[str]
    # DuckDB's name of each column's type.
    types: list[str] = field(default_factory=list)
    # `Table.revision` of those that it read.
    revisions: dict[int, int] = field(default_factory=dict)

    @property
    def decimals(self) -> list[int]:
        """The indexes of the columns of exact decimals."""
        return [at for at, type in enumerate(self.types) if type.startswith("DECIMAL") and type.endswith(")")]

    def as_json(self) -> dict[str, Any]:
        rows = for_json(self.rows)
        return {"columns": self.columns, "rows": rows, "truncated": self.truncated, "notes": self.notes}


def run_query(scope: Scope, collection: Collection | None, sql: str, *, limit: int = 100) -> SqlResult:
    """The collection's tables go by their plain names. Raises a `Refusal` that says what to fix."""
    require_queries()

    def run() -> SqlResult:
        return query_rows(tables_of(scope, collection) if collection else {}, sql, limit=limit, scope=scope)

    try:
        return run()
    except FileNotFoundError:  # A table was loaded again between listing and copying it.
        return run()


def query_rows(
    tables: dict[str, Table],
    sql: str,
    *,
    limit: int = 100,
    thorough: bool = False,
    scope: Scope | None = None,
) -> SqlResult:
    """Like `run_query`, over the given tables and any other in `scope`. It ignores the sysadmin's switch."""
    if not 0 <= limit <= MOST_ROWS:
        raise Refusal(_("A query returns at most %(limit)s rows.") % {"limit": MOST_ROWS})
    spellings = check_select(sql)
    others = tables_elsewhere(tables, spellings, scope) if scope else {}
    tables = tables | others
    named = _named(tables, spellings)
    for table in (tables[name] for name in named.values() if tables[name].currency):
        try:
            check_currencies(sql, table.currency, amounts_in(table))
        except Refusal as refusal:
            raise RefusalWithQuotes(str(refusal), table.documents) from None
    with process_slot(), tempfile.TemporaryDirectory(prefix="auslese-query-") as folder:
        stage = Stage(Path(folder).resolve())
        selects = {name: stage.select_for(name, tables[name]) for name in dict.fromkeys(named.values())}
        views = {spelling: selects[name] for spelling, name in named.items()}
        request = QueryRequest(
            sql,
            views,
            str(stage.folder),
            limit,
            MOST_BYTES,
            MEMORY_BYTES * 2 // 3,
            thorough,
            [name for name in others if "." in name],
        )
        try:
            reply: QueryReply = _in_child("run", request)
        except Refusal as refusal:
            raise RefusalWithQuotes(str(refusal), stage.documents) from None
    notes = list(dict.fromkeys(stage.notes))
    if reply.cut == "rows":
        notes.append(_("The result was cut after row %(count)s.") % {"count": len(reply.rows)})
    elif reply.cut:
        note = _("The result was cut after row %(count)s, because it may have at most %(limit)s MB.")
        notes.append(note % {"count": len(reply.rows), "limit": MOST_BYTES // 2**20})
    revisions = dict(filter(None, (tables[name].revision for name in named.values())))
    documents = sorted(stage.documents)
    return SqlResult(reply.columns, reply.rows, bool(reply.cut), documents, notes, reply.types, revisions)


def check_select(sql: str) -> list[str]:
    """Refuses all but one well-formed SELECT, and gives the tables that it names. It reads no data."""
    if len(sql) > LONGEST_SQL:
        raise Refusal(_("A query may have at most %(limit)s characters.") % {"limit": LONGEST_SQL})
    if UNSTORABLE.search(sql):
        raise Refusal(_("The query holds a character that is not allowed in text."))
    with process_slot():
        return list(_in_child("check", sql))


def tables_read(tables: dict[str, Table], sql: str) -> dict[str, str]:
    """Checks the query, and gives the name of each table that it reads, by the query's spelling."""
    return _named(tables, check_select(sql))


def tables_elsewhere(tables: dict[str, Table], spellings: list[str], scope: Scope) -> dict[str, Table]:
    """Those that a query names beside `tables`: saved ones, and other collections'."""
    missing = {spelling.lower(): spelling for spelling in spellings if not find_name(tables, spelling)}
    return {name: table for name in missing.values() if (table := table_elsewhere(scope, name))}


def _named(tables: dict[str, Table], spellings: list[str]) -> dict[str, str]:
    named = {spelling: name_of(tables, spelling) for spelling in spellings}
    for name in named.values():
        if tables[name].problem:
            raise RefusalWithQuotes(f"{name}: {tables[name].problem}", tables[name].documents)
    return named


def sample_of(tables: dict[str, Table], name: str, *, rows: int, random: bool = False) -> SqlResult:
    order = " ORDER BY random()" if random else ""
    return query_rows(tables, f"SELECT * FROM {quoted(name)}{order} LIMIT {rows}", limit=rows)


def _in_child(function: str, argument: Any) -> Any:
    target = f"knowledge.datasets.sql.engine:{function}"
    try:
        return run_limited(target, argument, seconds=SECONDS, memory_bytes=MEMORY_BYTES)
    except Rejected as rejected:
        raise Refusal(_(REFUSALS[rejected.code]) % {"detail": rejected.detail}) from None
    except TimeLimit:
        message = _("The query was stopped after %(limit)s seconds. Check its joins, or filter earlier.")
        raise Refusal(message % {"limit": SECONDS}) from None
    except MemoryLimit:
        message = _("The query was stopped at %(limit)s MB of memory. Check its joins, or select less.")
        raise Refusal(message % {"limit": MEMORY_BYTES // 2**20}) from None
    except ChildDied:
        raise Refusal(_("The query was stopped, because it crashed the SQL engine. Simplify it.")) from None
