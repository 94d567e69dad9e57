from agents.answer_basis import shown_answer
from agents.retrieval.strategy import set_search_strategy
from knowledge.documents import delete_document
from knowledge.sharing import restrict
from tests.guards.traces import tables_holding
from tests.guards.world import OWNER, SHARED, hidden_from
from tests.support.factories import drain, step
from tests.support.model_server import call, calls
from tests.support.workflows import ai, appendix_of, folder_loop, html_of, workflow_chat
from workflows import definition as d

HERE = d.Binding(current_folder=True, subfolders=True)


def test_a_workflow_shows_no_hidden_word_and_keeps_none_of_a_deleted_document(world, model_server):
    prying = call("find_content_by_metadata", collection="papers", filter={"type": "md"})
    model_server.respond = lambda request: prying if request.tools and len(request.messages) < 3 else "A [1]."
    inner = [ai("whole", binding=HERE), ai("tools", binding=HERE, controller="tools")]
    by_text = d.LoopStep(id="hits", list_step="find", label_field="text", steps=[ai("each")])
    steps = folder_loop(*inner, depth=None, skip_empty=False), d.SearchStep(id="find"), by_text
    answered = workflow_chat(world.owner, *steps).ask("Cable")
    assert [SHARED in request.text for request in model_server.requests] == [True] * 4
    seen = [*(request.text for request in model_server.requests), html_of(answered), *answered.lines]
    assert [word for word in (*hidden_from(OWNER), "locked") if word in "".join(seen)] == []
    assert {"workflows_item", "workflows_result"} <= set(tables_holding(SHARED))

    delete_document(actor=world.owner, document=world.document)
    assert tables_holding(SHARED) == []
    assert SHARED not in html_of(answered) + str(appendix_of(answered))
    assert "No longer available to you" in html_of(answered)
    assert shown_answer(answered.message, answered.scope) == "## (Heading no longer available)\n\nA."


def test_what_a_step_found_reaches_no_model_once_the_right_to_it_is_lost(world, model_server):
    steps = d.SearchStep(id="find"), ai("answer", context=[d.Link(step="find")])
    answered = workflow_chat(world.owner, *steps).send("Cable")
    step()
    restrict(actor=None, target=world.document)
    drain()
    assert model_server.requests == []
    assert "no longer available to you" in answered.run.error


def test_an_agentic_search_step_shows_its_model_nothing_hidden(world, model_server):
    set_search_strategy(actor=None, agentic=True)
    words = [("search_words", {"query": "Cable"}), ("search_meaning", {"query": "Cable"}), ("explore", {})]
    model_server.queue(calls(*words), calls(("finish", {"passages": [1]})), {"verdicts": []})
    answered = workflow_chat(world.owner, d.SearchStep(id="find")).ask("Cable")
    assert [SHARED in request.text for request in model_server.requests] == [False, True, True]
    seen = [*(request.text for request in model_server.requests), html_of(answered), *answered.lines]
    assert [word for word in (*hidden_from(OWNER), "locked") if word in "".join(seen)] == []
    delete_document(actor=world.owner, document=world.document)
    assert tables_holding(SHARED) == []
