import json

from agents.tools import ToolContext, call_tool, library
from knowledge.documents import delete_document
from knowledge.scope import Scope
from tables.queries.model_questions import About, ask_model
from tests.guards.routes.saved_tables import VIEWERS, saved_table
from tests.guards.traces import tables_holding
from tests.guards.world import READERS, SHARED, hidden_from
from tests.support.factories import drain
from tests.support.model_server import call
from tests.support.universal import agent_chat, html_of
from tests.support.web import signed_in
from tests.support.workflows import workflow_chat
from workflows import definition as d


def test_the_tools_of_saved_tables_show_no_hidden_word(world):
    pk = saved_table(world).pk
    calls = {
        "list_tables": {},
        "read_table": {"table": pk},
        "query_tables": {"sql": f"FROM table_{pk}_with_uncertain"},
    }
    for role in VIEWERS:
        context = ToolContext(Scope.for_member(world.members[role]))
        results = [call_tool(library[name], given, context) for name, given in calls.items()]
        assert not any(result.failed for result in results)
        assert [word for word in hidden_from(role) if word in str(results).lower()] == [], role
        assert [SHARED in result.text for result in results[1:]] == [role in READERS] * 2


def test_what_agents_workflows_and_questions_took_from_a_table_goes_with_its_document(world, request):
    table, model_server = saved_table(world), request.getfixturevalue("model_server")
    sql = f"SELECT Description FROM table_{table.pk}"
    model_server.queue(call("read_table", table=table.pk), call("query_tables", sql=sql), f"Cable {SHARED}")
    answered = agent_chat(world.owner).ask("What was bought?")
    assert SHARED in html_of(answered)
    workflow_chat(world.owner, d.CalculationStep(id="names", sql=sql)).ask("Go")

    # The error quotes a cell, which the model copies into its next query.
    tries = (
        f"SELECT Description::INT FROM result WHERE Description LIKE '%{SHARED[1:]}'",
        f"SELECT '{SHARED}'",
    )
    model_server.queue(*(json.dumps({"sql": each}) for each in tries))
    about = About(table=table.pk)
    run = ask_model(actor=world.owner, about=about, subject=about.subject(world.owner), text="Which?")
    drain()
    client, url = signed_in(world.owner), f"/api/questions/{run.pk}/"
    assert client.get(url).json()["rows"] == [[SHARED]]

    assert {"workflows_result", "universal_queryresult"} <= set(tables_holding(SHARED))
    delete_document(actor=world.owner, document=world.document)
    assert tables_holding(SHARED) == []
    assert client.get(url).status_code == 404
