"""Stores an answer's SQL queries and results, and shows them to those who may read them now."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from agents.tools import ToolResult
from agents.universal.models import Query, QueryResult, QuerySource
from jobs.models import Run
from knowledge.datasets.query_runner import SqlResult
from knowledge.models import Document
from knowledge.scope import Scope
from knowledge.seen_documents import may_read_all_seen, record_seen
from tenants.errors import Refusal
from tenants.storable import storable

MOST_ROWS = 500
_FIGURE = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?")


@dataclass(frozen=True)
class ShownQuery:
    collection: str
    # Empty if the model may have taken its words from a document that the viewer cannot read.
    sql: str
    # None if a document that it read was deleted or changed, or the viewer may not read it.
    columns: list[str] | None = None
    rows: list[list[Any]] = field(default_factory=list)
    truncated: bool = False
    notes: list[str] = field(default_factory=list)
    decimals: list[int] = field(default_factory=list)

    @classmethod
    def of(cls, sql: str, result: SqlResult) -> "ShownQuery":
        rows = result.as_json()["rows"]
        return cls("", sql, result.columns, rows, result.truncated, result.notes, result.decimals)

    @property
    def remarks(self) -> list[str]:
        if self.columns is None:
            return self.notes or [
                _("The result is no longer shown: a file behind it has changed or is not available to you.")
            ]
        remarks = list(self.notes)
        # A cut by the query's own limit is among its notes.
        if self.truncated and (len(self.rows) == MOST_ROWS or not remarks):
            remarks.append(_("The result was cut. Rows shown: %(count)s.") % {"count": len(self.rows)})
        return remarks if self.rows else [_("The query gave no rows."), *remarks]

    def as_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "decimals"}

    @property
    def texts(self) -> list[list[str]]:
        return [[as_text(value) for value in row] for row in self.rows]

    @property
    def figures(self) -> set[int]:
        """The indexes of the columns that hold only numbers."""
        columns = enumerate(zip(*self.texts, strict=True))
        return {at for at, texts in columns if all(_FIGURE.fullmatch(text) for text in texts if text)}


@dataclass(frozen=True)
class QueryDisplay:
    """What the package of tables does for an answer's queries."""

    # A run's queries as HTML.
    render: Callable[[Run, Scope], str]
    # Stores a new result if a table has changed, and says whether it did. Raises a `Refusal` if it cannot.
    update: Callable[[Query], bool]


displays: list[QueryDisplay] = []


def as_text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _as_json(value: Any) -> Any:
    """Whatever a query can give, as what PostgreSQL can store."""
    if isinstance(value, list | tuple):
        return [_as_json(item) for item in value]
    if isinstance(value, dict):
        return {storable(str(key)): _as_json(item) for key, item in value.items()}
    finite = isinstance(value, int) or (isinstance(value, float) and value - value == 0)
    return value if value is None or finite else storable(str(value))


def query_result(sql: str, result: SqlResult, **event: Any) -> ToolResult:
    """In the form that `record_query` stores."""
    revisions = {str(table): revision for table, revision in result.revisions.items()}
    event |= {"sql": sql, "rows": len(result.rows), "decimals": result.decimals, "revisions": revisions}
    return ToolResult.of(result.as_json(), documents=result.documents, event=event)


def record_query(run: Run, tool: str, result: ToolResult) -> None:
    """Stores any tool result that has rows and whose event has `sql`."""
    if "sql" in result.event and "rows" in (result.data or {}):
        sql, collection = _as_json([result.event["sql"], result.event.get("collection", "")])
        store_result(Query.objects.create(run=run, collection=collection, sql=sql, documents=0), result)


@transaction.atomic
def store_result(query: Query, result: ToolResult) -> None:
    """In place of the query's earlier one."""
    data, ids = result.data or {}, set(result.documents)
    # This keeps them from being deleted before the commit.
    record_seen(query.run, ids)
    if not Query.objects.filter(pk=query.pk).update(documents=len(ids)):
        return
    QueryResult.objects.filter(query=query).delete()
    query.sources.all().delete()
    sources = list(Document.objects.filter(pk__in=ids).values_list("pk", "content_id"))
    if len(sources) < len(ids):
        return
    QuerySource.objects.bulk_create(QuerySource(query=query, document_id=d, content_id=c) for d, c in sources)
    QueryResult.objects.create(
        query=query,
        columns=_as_json(data["columns"]),
        rows=_as_json(data["rows"][:MOST_ROWS]),
        truncated=bool(data.get("truncated")) or len(data["rows"]) > MOST_ROWS,
        notes=_as_json(data.get("notes", [])),
        decimals=result.event.get("decimals", []),
        revisions=result.event.get("revisions", {}),
        extraction=result.event.get("extraction"),
    )


def _is_readable(query: Query, scope: Scope) -> bool:
    readable = query.sources.filter(document__in=scope.documents().values("pk"))
    return hasattr(query, "result") and readable.count() == query.documents


def _shown(query: Query, scope: Scope, sql: str) -> ShownQuery:
    if not _is_readable(query, scope):
        return ShownQuery(query.collection, sql)
    try:
        updated = any(display.update(query) for display in displays)
    except Refusal:
        note = _("The table has changed, and the query could not be run on it again. Ask once more.")
        return ShownQuery(query.collection, sql, notes=[note])
    if updated:
        query = Query.objects.select_related("result").get(pk=query.pk)
        if not _is_readable(query, scope):
            return ShownQuery(query.collection, sql)
    result = query.result
    table = (result.columns, result.rows, result.truncated, result.notes, result.decimals)
    return ShownQuery(query.collection, sql, *table)


def queries_of(run: Run, scope: Scope) -> list[ShownQuery]:
    """With the figures that they give now."""
    queries = list(Query.objects.filter(run=run).select_related("result", "run"))
    with_sql = bool(queries) and may_read_all_seen(run, scope)
    return [_shown(query, scope, query.sql if with_sql else "") for query in queries]
