"""Runs one query on a fresh DuckDB that reaches only the files in one folder, which are copies."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import duckdb

from knowledge.datasets.sql.guard import tables_named
from knowledge.datasets.sql.messages import QueryReply, QueryRequest, Rejected
from knowledge.datasets.sql.quotes import literal, quoted

# Python has no plain value for these, or needs a further package for it.
_AS_TEXT = re.compile(r"TIME ZONE|INTERVAL|BLOB|BIT|GEOMETRY|VARIANT")
_LONGEST_ERROR = 1500
SEALED: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "threads": min(4, os.cpu_count() or 1),
}


@contextmanager
def _sealed(folder: str, memory_bytes: int) -> Iterator[duckdb.DuckDBPyConnection]:
    config = SEALED | {"memory_limit": f"{memory_bytes}B", "temp_directory": ""}
    try:
        with duckdb.connect(config=config) as connection:
            connection.execute(f"SET allowed_directories = [{literal(folder)}]; SET TimeZone = 'UTC'")
            connection.execute("SET enable_external_access = false; SET lock_configuration = true")
            yield connection
    except duckdb.OutOfMemoryException:
        raise MemoryError from None
    except (duckdb.Error, OverflowError) as error:
        message = str(error).replace(folder, "")
        # The line that DuckDB quotes would be the wrapper's, not the caller's.
        message = re.split(r"\n+LINE \d+:", message)[0]
        raise Rejected("sql", message[:_LONGEST_ERROR]) from None


@cache
def _parser() -> duckdb.DuckDBPyConnection:
    """It only parses and never holds data, so one serves all of a child's queries."""
    return duckdb.connect(config=SEALED | {"threads": 1, "enable_external_access": False})


def check(sql: str) -> list[str]:
    try:
        return tables_named(_parser(), sql)
    except duckdb.Error as error:
        raise Rejected("sql", str(error)[:_LONGEST_ERROR]) from None


def run(request: QueryRequest) -> QueryReply:
    with _sealed(request.folder, request.memory_bytes) as connection:
        for name, select in request.views.items():
            connection.execute(f"CREATE OR REPLACE VIEW {quoted(name)} AS {select}")
        for name in request.qualified:
            schema, table = map(quoted, name.split("."))
            connection.execute(f"CREATE SCHEMA IF NOT EXISTS {schema}")
            connection.execute(f"CREATE OR REPLACE VIEW {schema}.{table} AS FROM main.{quoted(name)}")
        # DuckDB's `query()` accepts only a single SELECT: a second defence behind `guard`.
        source = f"query({literal(request.sql)})"
        described = connection.execute(f"DESCRIBE SELECT * FROM {source}").fetchall()
        columns, types = [row[0] for row in described], [row[1] for row in described]
        if request.thorough:
            connection.execute(f"SELECT max(hash(COLUMNS(*))) FROM {source}").fetchall()
        picks = (f"#{at}::VARCHAR" if _AS_TEXT.search(type) else f"#{at}" for at, type in enumerate(types, 1))
        connection.execute(f"SELECT {', '.join(picks)} FROM {source} LIMIT {request.limit + 1}")
        rows: list[list[Any]] = []
        room = request.most_bytes
        while (row := connection.fetchone()) is not None:
            if len(rows) == request.limit:
                return QueryReply(columns, types, rows, "rows")
            room -= sum(len(str(value).encode()) + 3 for value in row)
            if room < 0:
                if not rows:
                    raise Rejected("row_too_large")
                return QueryReply(columns, types, rows, "bytes")
            rows.append(list(row))
        return QueryReply(columns, types, rows, "")
