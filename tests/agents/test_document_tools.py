import json

import pytest

from agents.tools import ToolContext, call_tool, library, offered_tools
from knowledge.scope import Scope
from tests.support.factories import make_collection, make_member

LONG = "\n\n".join(f"# Part {number}\n\n" + f"Sentence number {number}. " * 50 for number in range(4))


@pytest.fixture
def use(member):
    files = {"2024/Terms (1).md": LONG, "2025/Terms (1).md": "Newer terms.", "zebra.txt": "A zebra grazes."}
    make_collection(member, files, name="docs")

    def used(tool, by=member, **arguments):
        context = ToolContext(Scope.for_member(by))
        return call_tool(library[tool], {"collection": "docs", **arguments}, context)

    return used


def sources(result):
    return [each["source"] for each in result.data["results"]]


def test_a_search_gives_structured_content_and_the_same_as_text(use):
    result = use("search_content", query="zebra", topK=1)
    assert json.loads(result.text) == result.data
    assert result.data["results"][0].keys() >= {"source", "text", "page", "score", "metadata"}
    assert sources(result) == ["zebra.txt"]
    assert sources(use("search_content", query="terms zebra", filter='{"folder": "2025"}')) == [
        "2025/Terms (1).md"
    ]
    wrong = ({"topK": 21}, {"searchMode": "fuzzy"}, {"filter": "{"}, {"filters": {}}, {"collection": " "})
    assert all(use("search_content", query="zebra", **each).failed for each in wrong)


def test_a_document_is_read_by_path_or_name_in_pages_and_an_ambiguous_name_lists_the_candidates(use):
    whole = use("find_content_by_source", source="/2024/Terms (1).md").data
    assert (whole["total"] > 2, whole["next_offset"]) == (True, None)
    first = use("find_content_by_source", source="2024/terms (1)", limit=2).data
    rest = use("find_content_by_source", source="2024/terms (1)", offset=first["next_offset"]).data
    assert first["results"] + rest["results"] == whole["results"]
    ambiguous = use("find_content_by_source", source="Terms (1).md")
    assert (ambiguous.failed, ambiguous.data["candidates"]) == (
        True,
        ["2024/Terms (1).md", "2025/Terms (1).md"],
    )
    assert all(
        use("find_content_by_source", source=name).failed for name in ("ebra.txt", "/", ".*", "..", "\\")
    )


def test_pages_by_metadata_run_on_from_one_document_into_the_next(use):
    whole = use("find_content_by_metadata", filter={"type": "md"})
    assert list(dict.fromkeys(sources(whole))) == ["2024/Terms (1).md", "2025/Terms (1).md"]
    across = use("find_content_by_metadata", filter={"type": "md"}, offset=whole.data["total"] - 2, limit=2)
    assert across.data["results"] == whole.data["results"][-2:]
    assert use("find_content_by_metadata", filter="{}").failed


def test_a_forbidden_collection_reads_like_a_missing_one(use, member):
    stranger = make_member(member.tenant)
    calls = {
        "search_content": {"query": "zebra"},
        "find_content_by_source": {"source": "zebra.txt"},
        "find_content_by_metadata": {"filter": {"type": "md"}},
    }
    for tool, arguments in calls.items():
        forbidden, missing = (use(tool, stranger, collection=name, **arguments) for name in ("docs", "none"))
        assert forbidden.text == missing.text.replace("none", "docs")
        assert "No access to collection 'docs'" in forbidden.text
    assert use("list_collections", stranger).data == {"collections": []}
    assert use("list_collections").data["collections"][0]["documents"] == 3
    assert "$ref" not in json.dumps([tool.spec.parameters for tool in offered_tools()])
