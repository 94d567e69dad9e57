"""Declares the SQL tools. They need a scope and no run."""

from collections.abc import Callable, Iterable
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from pydantic import BaseModel

from agents.dataset_tools import inputs
from agents.document_tools.access import collection_named
from agents.tools import Tool, ToolContext, ToolResult, declare
from agents.universal.queries import query_result
from knowledge.datasets import transforms
from knowledge.datasets.catalogue import name_of, names_in, tables_of
from knowledge.datasets.query_runner import run_query, sample_of
from knowledge.datasets.reload import reload_table
from knowledge.datasets.schemas import schema_of, summary_of
from knowledge.datasets.switch import queries_enabled, require_queries
from knowledge.sql_tables import Table

Call = Callable[[ToolContext, Any], ToolResult]


def _tool(
    input: type[BaseModel], line: str, description: str, *, writes: bool = False
) -> Callable[[Call], Call]:
    def register(function: Call) -> Call:
        def call(context: ToolContext, given: Any) -> ToolResult:
            # A caller may have listed the tools before they were switched off.
            require_queries()
            return function(context, given)

        def describe(event: dict[str, Any], _document: str) -> str:
            return _(line) % {"collection": event.get("collection", "")}

        name = function.__name__
        declare(
            Tool(name, description, input, call, describe, writes, offered=True, available=queries_enabled)
        )
        return function

    return register


def _tables(context: ToolContext, given: inputs.DatasetArguments) -> dict[str, Table]:
    return tables_of(context.scope, collection_named(context.scope, given.collection))


def _documents(tables: Iterable[Table]) -> list[int]:
    return sorted({document for table in tables for document in table.documents})


def _schemas(tables: dict[str, Table], names: Iterable[str], collection: str) -> ToolResult:
    chosen = {name: tables[name] for name in names}
    data = {"collection": collection, "tables": [schema_of(name, table) for name, table in chosen.items()]}
    return ToolResult.of(data, documents=_documents(chosen.values()), event={"collection": collection})


def _with_its_view(context: ToolContext, given: inputs.OfTable) -> ToolResult:
    tables = _tables(context, given)
    own = given.table.lower()
    names = [
        n for n, table in tables.items() if own in (n.lower(), table.source.get("transform_of", "").lower())
    ]
    return _schemas(tables, names, given.collection)


@_tool(
    inputs.NoArguments,
    gettext_noop("Listed the datasets"),
    gettext_noop(
        "Lists the collections that have tables for SQL, and each table with its file, sheet and number of "
        "rows."
    ),
)
def list_datasets(context: ToolContext, given: inputs.NoArguments) -> ToolResult:
    listed, documents = [], []
    for collection in context.scope.collections().order_by("name"):
        tables = tables_of(context.scope, collection)
        if tables or collection.datasets:
            summaries = [summary_of(name, table) for name, table in tables.items()]
            listed.append({"collection": collection.name, "title": collection.title, "tables": summaries})
            documents += _documents(tables.values())
    return ToolResult.of({"datasets": listed}, documents=documents)


@_tool(
    inputs.GetSchema,
    gettext_noop("Read the schema of “%(collection)s”"),
    gettext_noop(
        "Gives the columns and types of one table or of all tables of a collection, with notes on how the "
        "files were read. Call it before you write SQL."
    ),
)
def get_schema(context: ToolContext, given: inputs.GetSchema) -> ToolResult:
    tables = _tables(context, given)
    return _schemas(tables, names_in(tables, given.dataset) if given.dataset else tables, given.collection)


@_tool(
    inputs.DescribeTable,
    gettext_noop("Looked at a table in “%(collection)s”"),
    gettext_noop("Gives a table's columns and types, and its first rows."),
)
def describe_table(context: ToolContext, given: inputs.DescribeTable) -> ToolResult:
    tables = _tables(context, given)
    name = name_of(tables, given.table)
    data: dict[str, Any] = {**schema_of(name, tables[name]), "rows": []}
    documents = list(tables[name].documents)
    if given.sample_rows and not tables[name].problem:
        sample = sample_of(tables, name, rows=given.sample_rows)
        data["rows"], documents = sample.as_json()["rows"], sample.documents
    return ToolResult.of(data, documents=documents, event={"collection": given.collection})


@_tool(
    inputs.GetSample,
    gettext_noop("Looked at a table in “%(collection)s”"),
    gettext_noop("Gives some rows of a table. Never count or add up from a sample: use execute_sql."),
)
def get_sample(context: ToolContext, given: inputs.GetSample) -> ToolResult:
    tables = _tables(context, given)
    result = sample_of(tables, name_of(tables, given.table), rows=given.rows, random=given.random)
    return ToolResult.of(result.as_json(), documents=result.documents, event={"collection": given.collection})


@_tool(
    inputs.ExecuteSql,
    gettext_noop("Ran a query in “%(collection)s”"),
    gettext_noop(
        "Runs one SELECT (DuckDB's dialect, joins included) over the tables of one collection. Put names with"
        ' spaces or signs in double quotes, as in "Order Details"; ILIKE ignores case. Exact decimals come '
        "back as strings. `truncated` says that the result was cut; pass on what `notes` says. After an "
        "error, fix the query and call again."
    ),
)
def execute_sql(context: ToolContext, given: inputs.ExecuteSql) -> ToolResult:
    collection = collection_named(context.scope, given.collection)
    result = run_query(context.scope, collection, given.sql, limit=given.limit)
    return query_result(given.sql, result, collection=collection.name)


@_tool(
    inputs.SaveTransform,
    gettext_noop("Saved a transform in “%(collection)s”"),
    gettext_noop(
        "Saves a SELECT as the view <table>_clean, which follows every later load. The table itself stays as "
        "it is. Needs editor rights."
    ),
    writes=True,
)
def save_transform(context: ToolContext, given: inputs.SaveTransform) -> ToolResult:
    collection = collection_named(context.scope, given.collection)
    transforms.save_transform(
        scope=context.scope, collection=collection, table=given.table, query=given.query
    )
    return _with_its_view(context, given)


@_tool(
    inputs.OfTable,
    gettext_noop("Loaded a table in “%(collection)s” again"),
    gettext_noop("Loads a table again from its file, and checks its transform. Needs editor rights."),
    writes=True,
)
def reload_dataset(context: ToolContext, given: inputs.OfTable) -> ToolResult:
    collection = collection_named(context.scope, given.collection)
    reload_table(scope=context.scope, collection=collection, table=given.table)
    return _with_its_view(context, given)
