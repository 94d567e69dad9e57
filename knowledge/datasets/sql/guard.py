"""Accepts only a single read-only SELECT. It uses DuckDB's own parser, so both see the same query."""

import json
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import duckdb

from knowledge.datasets.sql.messages import Rejected

_READING_NODES = {"SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE"}
# These make rows from their arguments alone.
_TABLE_FUNCTIONS = {"range", "generate_series", "unnest"}
# These reveal or change the engine's settings, or run other statements.
_ENGINE_FUNCTIONS = (
    "current_setting", "current_query", "getvariable", "getenv", "json_serialize_", "json_deserialize_",
    "write_log", "nextval", "setval", "currval", "sleep", "pg_", "duckdb_", "get_block_size", "format_type",
)  # fmt: skip
# With a syntax error inside them, the parser's time grows with the square of the parentheses' depth.
_MOST_DEPTH = 200


def tables_named(connection: duckdb.DuckDBPyConnection, sql: str) -> list[str]:
    """The tables that an acceptable query reads, as it spells them."""
    if sql.count("(") > _MOST_DEPTH and _depth(sql) > _MOST_DEPTH:
        raise Rejected("nested")
    try:
        tree = json.loads(connection.execute("SELECT json_serialize_sql(?)", [sql]).fetchall()[0][0])
        if tree["error"]:
            _explain(sql, tree)
        if len(tree["statements"]) != 1:
            raise Rejected("several" if tree["statements"] else "empty")
        return list(dict.fromkeys(_tables(tree["statements"][0], frozenset())))
    except RecursionError:
        raise Rejected("nested") from None


def _beginnings(sql: str, length: int) -> list[bytes]:
    data = sql.encode()
    return [data[start : start + length] for start, _kind in duckdb.tokenize(sql)]


def _depth(sql: str) -> int:
    return max(accumulate((first == b"(") - (first == b")") for first in _beginnings(sql, 1)), default=0)


def _explain(sql: str, tree: dict[str, Any]) -> None:
    if tree["error_type"] == "parser":
        raise Rejected("sql", f"Parser Error: {tree['error_message']}")
    words = [beginning.partition(b" ")[0].strip().upper() for beginning in _beginnings(sql, len("PIVOT "))]
    if any(word.startswith(b";") for word in words[:-1]):
        raise Rejected("several")
    raise Rejected("pivot" if b"PIVOT" in words else "not_select")


def _tables(node: Any, local: frozenset[str]) -> Iterator[str]:
    """`local` holds the names that a WITH clause has given at this point."""
    if isinstance(node, list):
        for item in node:
            yield from _tables(item, local)
        return
    if not isinstance(node, dict):
        return
    kind = node.get("type")
    if "cte_map" in node:
        if kind not in _READING_NODES:
            raise Rejected("not_select")
        for entry in node["cte_map"]["map"]:
            yield from _tables(entry["value"], local)
            local |= {_folded(entry["key"])}
    if kind == "BASE_TABLE":
        *schema, name = node["qualified_name"]["path"]
        if schema or _folded(name) not in local:
            yield name if schema in ([], ["main"]) else ".".join([*schema, name])
    elif kind == "SHOW_REF":
        raise Rejected("not_select")
    elif kind == "TABLE_FUNCTION":
        if (name := node["function"].get("function_name", "")).lower() not in _TABLE_FUNCTIONS:
            raise Rejected("function", name)
    elif node.get("function_name", "").lower().startswith(_ENGINE_FUNCTIONS):
        raise Rejected("function", node["function_name"])
    for key, value in node.items():
        if key != "cte_map":
            recurs = kind == "RECURSIVE_CTE_NODE" and key == "right"
            yield from _tables(value, local | {_folded(node["cte_name"])} if recurs else local)


def _folded(name: str) -> str:
    """DuckDB ignores the case of ASCII letters only."""
    return name.encode().lower().decode()
