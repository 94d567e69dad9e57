from knowledge.documents import delete_document
from tests.guards.traces import tables_holding
from tests.guards.world import OWNER, SHARED, hidden_from
from tests.support.model_server import calls
from tests.support.universal import agent_chat, appendix_of, tool_replies


def test_the_document_tools_give_no_hidden_word_and_keep_none_of_a_deleted_document(world, model_server):
    theirs = world.their_collection.name
    model_server.queue(
        calls(
            ("search_content", {"collection": "papers", "query": "Cable", "topK": 20}),
            ("find_content_by_metadata", {"collection": "papers", "filter": {"type": "md"}}),
            ("search_content", {"collection": theirs, "query": "Cable"}),
            ("find_content_by_source", {"collection": "papers", "source": "locked"}),
            ("list_collections", {}),
        ),
        "A cable.",
    )
    answered = agent_chat(world.owner).ask("What was bought?")
    replies = tool_replies(model_server.requests[1])
    assert [SHARED in reply for reply in replies] == [True, True, False, False, False]
    seen = "\n".join([model_server.requests[1].text, str(appendix_of(answered)), *answered.lines])
    assert [word for word in hidden_from(OWNER) if word in seen] == []
    assert '"documents": 1}' in replies[-1]

    delete_document(actor=world.owner, document=world.document)
    assert tables_holding(SHARED) == []
    assert SHARED not in "\n".join([str(appendix_of(answered)), *answered.lines])
