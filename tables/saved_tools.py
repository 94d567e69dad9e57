"""The tools with which agents and MCP clients list, read and query saved tables."""

from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from pydantic import BaseModel, Field

from agents.dataset_tools.inputs import NoArguments
from agents.tools import Tool, ToolContext, ToolResult, declare
from agents.universal.queries import query_result
from knowledge.datasets.cells import for_json
from knowledge.datasets.query_runner import MOST_ROWS, run_query
from knowledge.datasets.switch import queries_enabled
from tables.following.status import pending
from tables.queries.rows import sql_columns
from tables.queries.saved import listed_in, opened_in, sql_name
from tables.results.current_table import CurrentTable
from tables.results.flat import fields_of
from tables.results.labels import sum_remarks
from tables.results.locales import browser_formats
from tables.results.selection import Selection
from tables.results.stored_listing import listing_page

MOST_READ = 200


class ReadTable(BaseModel):
    table: int = Field(ge=1, lt=10**18, description="Its id, as list_tables gives it.")
    offset: int = Field(0, ge=0, lt=10**9)
    limit: int = Field(50, ge=1, le=MOST_READ)


class QueryTables(BaseModel):
    sql: str = Field(description="One SELECT in DuckDB's dialect, optionally after WITH clauses.")
    limit: int = Field(100, ge=1, le=MOST_ROWS, description="The most rows to return.")


def _list(context: ToolContext, given: NoArguments) -> ToolResult:
    tables = [
        {
            "id": found.table.pk,
            "title": found.table.title,
            "name": sql_name(found.table.pk),
            "record": found.findings.plan.record,
            "columns": {column.name: column.type for column in sql_columns(found.findings.plan.columns)},
        }
        for found in listed_in(context.scope)
    ]
    return ToolResult.of({"tables": tables})


def _read(context: ToolContext, given: ReadTable) -> ToolResult:
    found = opened_in(context.scope, given.table)
    selection = Selection(CurrentTable(found.findings))
    listing, end = listing_page(selection, given.offset, given.limit), given.offset + given.limit
    fields = fields_of(listing, browser_formats())
    data: dict[str, Any] = {
        "title": found.table.title,
        "columns": [field.title for field in fields],
        "rows": [[field.value(row) for field in fields] for row in listing.rows if not row.rejected],
        "next_offset": end if end < selection.count() else None,
        "sums": [
            {
                "column": one.column.name,
                "currency": one.currency,
                "value": one.certain,
                "uncertain": one.uncertain,
            }
            for one in listing.sums.sums
        ],
        "pending": pending(found.findings),
        "notes": [*sum_remarks(listing.sums), *listing.remarks],
    }
    documents = [file.document_id for file in selection.table.files]
    return ToolResult.of(for_json(data), documents=documents, event={"table": given.table})


def _query(context: ToolContext, given: QueryTables) -> ToolResult:
    return query_result(given.sql, run_query(context.scope, None, given.sql, limit=given.limit))


declare(
    Tool(
        "list_tables",
        gettext_noop(
            "Lists the saved tables: rows that were extracted from documents, and that people review and "
            "correct. Gives each one's id, title, name for SQL and columns."
        ),
        NoArguments,
        _list,
        lambda event, path: _("Listed the saved tables"),
        offered=True,
    )
)
declare(
    Tool(
        "read_table",
        gettext_noop(
            "Gives some of a saved table's rows, with their corrections, review and source, and the sums of "
            "all its rows. Rejected rows are left out. Never count or add up rows yourself: use query_tables."
        ),
        ReadTable,
        _read,
        lambda event, path: _("Read a saved table"),
        offered=True,
    )
)
declare(
    Tool(
        "query_tables",
        gettext_noop(
            "Runs one SELECT (DuckDB's dialect) over saved tables and the datasets of any collection, which "
            "it can join. table_12 has the certain rows of the saved table 12, table_12_with_uncertain has "
            'all. A dataset is named "collection"."table". Group amounts by currency, and pass on what '
            "`notes` says."
        ),
        QueryTables,
        _query,
        lambda event, path: _("Queried saved tables"),
        offered=True,
        available=queries_enabled,
    )
)
