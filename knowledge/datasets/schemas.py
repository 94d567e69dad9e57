"""A table's description as JSON, the same for tools and for the REST API."""

from typing import Any

from knowledge.sql_tables import Table


def summary_of(name: str, table: Table) -> dict[str, Any]:
    source = {key: value for key, value in table.source.items() if key != "query"}
    problem = {"problem": table.problem} if table.problem else {}
    return {"name": name, "row_count": table.row_count, **source, **problem}


def schema_of(name: str, table: Table) -> dict[str, Any]:
    columns = [{"name": column.name, "type": column.sql_type} for column in table.columns]
    notes = [*table.notes, *table.remarks]
    return summary_of(name, table) | table.source | {"columns": columns, "notes": notes}
