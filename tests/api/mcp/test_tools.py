import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from agents.blueprints import enable_blueprint
from host.daemons import wait_for
from knowledge.datasets import query_runner
from knowledge.datasets.switch import switch_queries
from knowledge.models import Role
from knowledge.sharing import grant
from tenants.people import add_user
from tests.support.asking import LINES, Chat, invoice
from tests.support.factories import PASSWORD, make_collection, make_member
from tests.support.mcp_client import McpUser, data_of, error_of

pytestmark = pytest.mark.django_db(transaction=True)
SALES = {"collection": "figures", "table": "sales"}
SUM = "SELECT vendor, sum(amount) AS total FROM sales GROUP BY 1 ORDER BY 1"
CALLS = {
    "search_content": {"collection": "papers", "query": "cable", "filter": '{"type": "md"}', "topK": None},
    "find_content_by_source": {"collection": "papers", "source": "a.md"},
    "find_content_by_metadata": {"collection": "papers", "filter": {"name": "a.md"}},
    "list_collections": {},
    "list_datasets": {},
    "get_schema": {"collection": "figures"},
    "describe_table": {**SALES, "sample_rows": 1},
    "get_sample": {**SALES, "rows": 1},
    "execute_sql": {"collection": "figures", "sql": SUM, "limit": 1},
    "save_transform": {**SALES, "query": "SELECT vendor FROM sales"},
    "reload_dataset": SALES,
    "extract_table": {"collection": "papers", "request": LINES},
}
# Required arguments, and the optional ones with their default and maximum.
ARGUMENTS = {
    "search_content": (
        "query collection",
        {"topK": (5, 20), "searchMode": ("similarity", None), "filter": ()},
    ),
    "find_content_by_source": ("source collection", {"offset": (0, None), "limit": (20, 100)}),
    "find_content_by_metadata": ("filter collection", {"offset": (0, None), "limit": (20, 100)}),
    "list_collections": ("", {}),
    "list_datasets": ("", {}),
    "get_schema": ("collection", {"dataset": ()}),
    "describe_table": ("collection table", {"sample_rows": (5, 50)}),
    "get_sample": ("collection table", {"rows": (10, 1000), "random": (False, None)}),
    "execute_sql": ("collection sql", {"limit": (100, 10_000)}),
    "save_transform": ("collection table query", {}),
    "reload_dataset": ("collection table", {}),
    "list_tables": ("", {}),
    "read_table": ("table", {"offset": (0, None), "limit": (50, 200)}),
    "query_tables": ("sql", {"limit": (100, 10_000)}),
    "match_tables": (
        "left right kind",
        {"keys": ([], None), "compare": ([], None), "only": ("", None), "offset": (0, None)},
    ),
    "extract_table": (
        "collection request",
        {"columns": (), "profile": ("", None), "thread_id": ("", None), "offset": (0, None)},
    ),
}


@pytest.fixture
def figures(member):
    files = {"sales.csv": "vendor;amount\nAcme;10,50\nAcme;2,25\nBolt;1,00\n"}
    return make_collection(member, files, name="figures", datasets=True)


def test_the_list_has_the_public_arguments_and_follows_blueprint_and_switch(url, member):
    user = McpUser(url, member)
    assert set(user.tools()) == set(ARGUMENTS) - {"extract_table"}
    assert "There is no tool" in error_of(user.call("extract_table", **CALLS["extract_table"]))
    enable_blueprint(actor=None, name="knowledge-extraction")
    tools = user.tools()
    for name, (required, optional) in ARGUMENTS.items():
        schema = tools[name].input_schema
        assert "$ref" not in json.dumps(schema)
        assert set(schema.get("required", [])) == set(required.split())
        assert {
            key: (field.get("default"), field.get("maximum"))
            for key, field in schema["properties"].items()
            if key not in required.split()
        } == {key: limits or (None, None) for key, limits in optional.items()}
    writing = {name for name, tool in tools.items() if not tool.annotations.read_only_hint}
    assert writing == {"save_transform", "reload_dataset", "extract_table"}

    switch_queries(actor=add_user(email="root@example.com", password=PASSWORD, sysadmin=True), enabled=False)
    assert set(user.tools()) == {
        *list(CALLS)[:4],
        "extract_table",
        "list_tables",
        "read_table",
        "match_tables",
    }
    assert "switched off" in error_of(user.call("list_datasets"))


def test_every_tool_answers_an_allowed_user_and_refuses_another(url, tenant, member, figures):
    make_collection(member, {"2025/a.md": invoice("Cable")}, name="papers")
    Chat.of(member)
    got = dict(zip(CALLS, map(data_of, McpUser(url, member).calls(CALLS.items())), strict=True))
    for name in list(CALLS)[:3]:
        assert any("Cable" in hit["text"] for hit in got[name]["results"])
        for hit in got[name]["results"]:
            assert hit["source"] == "2025/a.md"
            assert hit.keys() >= {"text", "page", "score", "metadata"}
    assert [each["name"] for each in got["list_collections"]["collections"]] == ["figures", "papers"]
    assert [each["collection"] for each in got["list_datasets"]["datasets"]] == ["figures"]
    for name in ("get_schema", "describe_table", "reload_dataset"):
        assert "vendor" in str(got[name])
    assert got["get_sample"]["rows"] == got["describe_table"]["rows"] == [["Acme", "10.50"]]
    assert [got["execute_sql"][key] for key in ("columns", "rows", "truncated")] == [
        ["vendor", "total"],
        [["Acme", "12.75"]],
        True,
    ]
    assert "sales_clean" in str(got["save_transform"])
    assert [row["cells"]["Amount"]["value"] for row in got["extract_table"]["rows"]] == ["10.00"]

    other = make_member(tenant)
    stranger = McpUser(url, other, mode="legacy")
    named = [(name, given) for name, given in CALLS.items() if given]
    for (_, given), result in zip(named, stranger.calls(named), strict=True):
        assert error_of(result) == no_access(given["collection"])
    for result in stranger.calls([(name, given | {"collection": "nowhere"}) for name, given in named]):
        assert error_of(result) == no_access("nowhere")
    for result in stranger.calls([(name, given | {"collection": None}) for name, given in named]):
        assert "“collection” is missing" in error_of(result)
    listed = stranger.calls([("list_collections", {}), ("list_datasets", {})])
    assert [data_of(result) for result in listed] == [{"collections": []}, {"datasets": []}]
    german = McpUser(url, other, headers={"Accept-Language": "de-DE"})
    assert error_of(german.call("get_sample", **SALES)).startswith("Kein Zugriff auf Collection 'figures'.")

    grant(actor=None, target=figures, holder=other, role=Role.READER)
    *writes, read = stranger.calls(
        [(n, CALLS[n]) for n in ("save_transform", "reload_dataset", "get_sample")]
    )
    assert all("editor" in error_of(result).lower() for result in writes)
    assert data_of(read)["rows"]


def no_access(name):
    return f"No access to collection '{name}'. Ask someone who has access to it. Do not try again."


def test_the_server_answers_during_and_after_a_runaway_join_and_a_huge_string(
    url, member, figures, monkeypatch
):
    user = McpUser(url, member)
    endless = (
        "WITH n AS (SELECT unnest(range(100000)) AS i) SELECT sum(a.i * b.i % 7 + c.i) FROM n a, n b, n c"
    )
    with monkeypatch.context() as patch, ThreadPoolExecutor(1) as thread:
        patch.setattr(query_runner, "SECONDS", 1.5)
        running = thread.submit(user.call, "execute_sql", collection="figures", sql=endless)
        assert user.data("list_collections")["collections"]
        assert "1.5" in error_of(running.result())
    queries = ["SELECT repeat('x', 2000000000)", "SELECT repeat('ü', 600000), 'nan'::DOUBLE", SUM]
    huge, large, total = user.calls([("execute_sql", {"collection": "figures", "sql": q}) for q in queries])
    assert "MB" in error_of(huge)
    assert len(data_of(large)["rows"][0][0]) == 600_000
    assert data_of(total)["rows"] == [["Acme", "12.75"], ["Bolt", "1.00"]]


def test_more_calls_at_once_than_connections_are_answered_and_keep_none(url, member):
    user = McpUser(url, member)
    connection.close()
    with ThreadPoolExecutor(16) as threads:
        replies = threads.map(lambda _: user.post("tools/call", {"name": "list_collections"}), range(16))
        assert [reply.json()["result"]["isError"] for reply in replies] == [False] * 16
    # Growing, the pool counts a connection before it is there.
    assert wait_for(
        lambda: (s := connection.pool.get_stats())["pool_available"] == s["pool_size"], seconds=10
    )
