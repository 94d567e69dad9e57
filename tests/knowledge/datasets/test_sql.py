"""What a query may do, and what stops it."""

import subprocess
import sys
from contextlib import ExitStack
from datetime import date
from decimal import Decimal

import duckdb
import pytest
from django.core.files.storage import default_storage
from hypothesis import given, settings
from hypothesis import strategies as st

from knowledge.datasets import process_limit, query_runner
from knowledge.datasets.models import Load
from knowledge.datasets.query_runner import query_rows, run_query
from knowledge.datasets.sql import engine
from knowledge.datasets.sql.guard import tables_named
from knowledge.datasets.sql.messages import QueryRequest, Rejected
from knowledge.scope import Scope
from knowledge.sql_tables import Column, Part, Table
from tenants.errors import Refusal
from tests.support.factories import make_collection
from tests.support.web import signed_in

NUMBERS = {"t": Table.of([Column("n", "number")], [["0.1"], [Decimal("0.25")], ["many"]])}


def test_whatever_is_no_reading_query_is_refused_with_the_data_intact(member, tmp_path, monkeypatch):
    collection = make_collection(member, {"t.csv": "a;n\nx;1\ny;2\n"}, name="data", datasets=True)
    other = tmp_path / "other.csv"
    other.write_text("a\n1\n")
    own = default_storage.path(Load.objects.get().file)
    refused = {
        "WITH d AS (DELETE FROM t RETURNING *) SELECT * FROM d": "Only a SELECT",
        "WITH d AS (UPDATE t SET n = 0 RETURNING *) SELECT * FROM d": "Only a SELECT",
        "WITH d AS (INSERT INTO t VALUES ('z', 3) RETURNING *) SELECT * FROM d": "Only a SELECT",
        f"WITH c AS (COPY (SELECT 1) TO '{own}') SELECT * FROM c": "Only a SELECT",
        f"COPY t TO '{tmp_path}/out.csv'": "Only a SELECT",
        f"ATTACH '{tmp_path}/new.db'": "Only a SELECT",
        "SET enable_external_access = true": "Only a SELECT",
        "SELECT 1; DROP TABLE t": "Only one statement",
        "SELECT 1; SELECT 2": "Only one statement",
        f"FROM read_csv('{other}')": "read_csv",
        f"FROM read_blob('{own}')": "read_blob",
        f"FROM '{other}'": "no table",
        "FROM query_table('t')": "query_table",
        "FROM information_schema.tables": "no table",
        "WITH duckdb_views AS (FROM duckdb_views) FROM duckdb_views": "no table",
        "SELECT current_setting('allowed_directories')": "current_setting",
        "SELECT repeat('x', 2000000000)": "memory",
        "SELECT repeat('x', 5000000)": "too large",
        "SELECT m FROM t": 'Referenced column "m" not found',
        "SELEC 1": "Parser Error",
        "-- nothing": "empty",
        "SELECT sum(a.range * b.range % 7) FROM range(1000000) a, range(1000000) b": "stopped after",
    }
    client = signed_in(member)
    for sql, reason in refused.items():
        with monkeypatch.context() as patch:
            patch.setattr(query_runner, "SECONDS", 0.7 if reason == "stopped after" else 20)
            response = client.post("/api/collections/data/query/", {"sql": sql}, "application/json")
        assert reason in response.json()["detail"], sql
    assert run_query(Scope.for_member(member), collection, "FROM t;").rows == [["x", 1], ["y", 2]]
    assert list(tmp_path.glob("*.*")) == [other]


@pytest.mark.parametrize(
    "sql",
    ["WITH c AS (COPY (SELECT 2) TO '{}/in/1') FROM c", "FROM read_text('{}/outside')", "SELECT 1; SELECT 2"],
)
def test_the_engine_holds_without_the_guard(sql, tmp_path):
    (tmp_path / "in").mkdir()
    for name in ("in/1", "outside"):
        (tmp_path / name).write_text("kept")
    with pytest.raises(Rejected):
        engine.run(QueryRequest(sql.format(tmp_path), {}, str(tmp_path / "in"), 10, 1000, 2**27))
    assert (tmp_path / "in/1").read_text() == "kept"


WRAPPERS = [
    "SELECT * FROM ({})",
    "WITH w AS ({}) SELECT * FROM w",
    "WITH RECURSIVE r AS (SELECT 1 UNION ALL SELECT * FROM r WHERE EXISTS ({})) FROM r",
    "SELECT 1 UNION ALL ({})",
    "SELECT ({})",
    "SELECT 1 ORDER BY 1 IN ({})",
    "FROM range(({}))",
    "SELECT sum(1) FILTER (EXISTS ({})) OVER ()",
    "/* ; */ FROM (VALUES (';')) v, LATERAL ({})",
]
CORES = {
    "FROM t": ["t"],
    'WITH t AS (FROM "T") FROM t': ["T"],
    "FROM (WITH u AS (SELECT 1) FROM u), u": ["u"],
    "FROM glob('*')": None,
    "WITH d AS (DELETE FROM t RETURNING 1) FROM d": None,
    "FROM (SHOW ALL TABLES)": None,
}


@settings(derandomize=True, deadline=None, max_examples=80)
@given(st.sampled_from(list(CORES)), st.lists(st.sampled_from(WRAPPERS), max_size=4))
def test_the_guard_finds_a_table_or_a_fault_at_any_depth(core, wrappers):
    sql = core
    for wrapper in wrappers:
        sql = wrapper.format(sql)
    try:
        found = tables_named(duckdb.default_connection(), sql)
    except Rejected as rejected:
        found = rejected.detail if rejected.code == "sql" else None
    assert found == CORES[core]


def test_rows_in_memory_sum_exactly_and_an_unfit_value_is_noted():
    result = query_rows(NUMBERS, "SELECT sum(n), now() IS NOT NULL, INTERVAL 1 MONTH FROM T")
    assert result.as_json()["rows"] == [["0.35", True, "1 month"]]
    assert "count as NULL: 1" in result.notes[0]


def test_thousands_of_parts_are_joined_by_column_name():
    columns = [Column("Day", "date"), Column("n", "integer")]
    parts = [Part(pk, [[date(2025, 1, 1), 1]]) for pk in range(3000)]
    parts.append(Part(3000, [["0.5"]], columns=[Column("N", "number")]))
    result = query_rows({"t": Table(columns, lambda: parts)}, "SELECT count(Day), sum(n) FROM t")
    assert (result.rows, len(result.documents)) == ([[3000, Decimal("3000.5")]], 3001)


def test_a_result_says_when_it_was_cut_by_rows_or_bytes():
    by_rows = query_rows({}, "FROM range(5) ORDER BY 1 DESC", limit=2)
    by_bytes = query_rows({}, "SELECT repeat('x', 1000000) FROM range(9)")
    assert (by_rows.rows, by_rows.truncated, query_rows(NUMBERS, "FROM t", limit=3).truncated) == (
        [[4], [3]],
        True,
        False,
    )
    assert (len(by_bytes.rows), by_bytes.truncated, "MB" in by_bytes.notes[0]) == (4, True, True)


def test_a_query_is_refused_while_all_children_are_busy(monkeypatch):
    monkeypatch.setattr(process_limit, "WAIT_SECONDS", 0)
    with ExitStack() as stack:
        for _ in range(process_limit.MOST_AT_ONCE):
            stack.enter_context(process_limit.process_slot())
        with pytest.raises(Refusal, match="Too many queries"):
            query_rows({}, "SELECT 1")


def test_the_child_imports_neither_django_nor_sqlglot():
    code = "import sys, knowledge.datasets.loader.sheets; assert not {'django', 'sqlglot'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_parentheses_without_end_are_refused_before_the_parser_labours_over_them():
    with pytest.raises(Rejected, match="nested"):
        engine.check("SELECT sum" + "(" * 900)
    assert engine.check(f"SELECT '{'(' * 900}', {'(1) + ' * 20}{'(2), ' * 900} FROM t") == ["t"]
