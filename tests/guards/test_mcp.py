import pytest

from knowledge.documents import delete_document
from tests.guards.routes.datasets import make_figures
from tests.guards.routes.saved_tables import saved_table
from tests.guards.traces import tables_holding
from tests.guards.world import (
    LOCKED_DOCUMENT,
    LOCKED_FOLDER,
    OTHER_TENANT,
    OWNER,
    READER,
    READERS,
    REQUEST,
    SHARED,
    hidden_from,
)
from tests.support.mcp_client import McpUser
from tests.support.web import served

WORDS = (SHARED, OTHER_TENANT, LOCKED_FOLDER, LOCKED_DOCUMENT)
PAPERS, FIGURES = {"collection": "papers"}, {"collection": "figures"}
# No call holds a marker word where a reply could repeat it.
READING = [
    ("list_collections", {}),
    ("list_datasets", {}),
    ("search_content", {**PAPERS, "query": " ".join(["cable", *WORDS]), "searchMode": "keyword", "topK": 20}),
    ("find_content_by_source", {**PAPERS, "source": "md"}),
    ("find_content_by_metadata", {**PAPERS, "filter": {"size": {"$gt": 0}}}),
    ("get_schema", FIGURES),
]
WORKING = [
    ("execute_sql", {**FIGURES, "sql": "FROM sales"}),
    ("extract_table", {**PAPERS, "request": REQUEST}),
]


@pytest.mark.django_db(transaction=True)
def test_no_tool_shows_a_hidden_word_and_a_deleted_document_leaves_no_trace(world):
    make_figures(world)
    assert world.profile
    pk = saved_table(world).pk
    saved = [
        ("list_tables", {}),
        ("read_table", {"table": pk}),
        ("query_tables", {"sql": f"FROM table_{pk}"}),
    ]

    def seen_by(user, calls):
        return str([user.calls(calls + saved), user.progress]).lower()

    with served() as url:
        for role, member in world.members.items():
            seen = seen_by(McpUser(url, member), READING + (WORKING if role != READER else []))
            assert [word for word in hidden_from(role) if word in seen] == [], role
            assert (SHARED in seen) == (role in READERS), role
        assert "extraction_row" in tables_holding(SHARED)
        delete_document(actor=world.owner, document=world.document)
        assert tables_holding(SHARED) == []
        assert SHARED not in seen_by(McpUser(url, world.members[OWNER]), READING)
