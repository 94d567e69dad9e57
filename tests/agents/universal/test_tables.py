import re

import pytest

from agents.blueprints import enable_blueprint
from extraction.settings import ExtractionSettings
from jobs.models import Job
from jobs.runs import stop_run
from tenants.errors import Refusal
from tests.api.openai.test_exchanges import Client
from tests.support.asking import LINES, invoice, invoices, scripted
from tests.support.factories import drain, make_collection, make_member, step
from tests.support.model_server import call, calls
from tests.support.universal import agent_chat, appendix_of, html_of, tool_replies


def agent_that_extracts(**arguments):
    extraction = scripted()

    def respond(request):
        if "extract_table" not in request.tools:
            return extraction(request)
        return (
            "Here they are." if tool_replies(request) else call("extract_table", request=LINES, **arguments)
        )

    return respond


def items(answered):
    return [row["cells"]["Description"]["value"] for row in appendix_of(answered).extra["table"]["rows"]]


@pytest.fixture
def chat(member, model_server):
    make_collection(member, invoices(2), name="bills")
    enable_blueprint(actor=None, name="knowledge-extraction")
    model_server.respond = agent_that_extracts(collection="bills")
    return agent_chat(member)


def test_the_tool_is_offered_only_where_the_tenant_has_the_blueprint(member, model_server):
    make_collection(member, {"a.md": "Alpha."})
    model_server.queue(call("extract_table", request=LINES), "I cannot.")
    assert not agent_chat(member).ask().run.children.exists()
    assert "extract_table" not in model_server.requests[0].tools


def test_the_table_is_a_child_run_whose_progress_and_rows_are_in_the_answer(
    chat, model_server, client, django_capture_on_commit_callbacks
):
    make_collection(chat.thread.member, {"x.md": invoice("Elsewhere")})
    answered = chat.send()
    while not any("1 of 2" in line for line in answered.lines):
        with django_capture_on_commit_callbacks(execute=True):
            assert step()
    assert answered.run.state == "waiting"
    assert not answered.run.jobs.filter(state__in=Job.OPEN).exists()
    with pytest.raises(Refusal, match="still running"):
        chat.send("Hello")
    drain()
    assert (answered.prose, items(answered)) == ("Here they are.", ["Part 1a", "Part 2a"])
    assert [sum(words in line for line in answered.lines) for words in ("Columns:", "of 2 ·")] == [1, 2]
    assert "Part 2a" in tool_replies(model_server.requests[-1])[0]
    url = re.search('data-sheet="(.*?)"', html_of(answered))[1]
    for member, status in ((chat.thread.member, 200), (make_member(chat.thread.tenant), 404)):
        client.force_login(member.user)
        assert client.get(url).status_code == status


def test_weiter_gives_the_next_rows_without_a_model_and_a_model_cannot_say_it(
    chat, model_server, monkeypatch
):
    validate = ExtractionSettings.model_validate
    monkeypatch.setattr(ExtractionSettings, "model_validate", lambda v: validate({**v, "rows_per_answer": 1}))
    model_server.queue(calls(("extract_table", {"request": LINES}), ("extract_table", {"request": "weiter"})))
    first = chat.ask()
    assert "Only the user" in tool_replies(model_server.requests[-1])[1]
    assert (items(first), 'data-send="continue"' in html_of(first)) == (["Part 1a"], True)
    asked = len(model_server.requests)
    second = chat.ask("weiter")
    assert (items(second), len(model_server.requests)) == (["Part 2a"], asked)
    assert "Zeilen" in second.prose


def test_an_api_client_gets_the_table_below_the_prose(chat):
    reply = Client(chat.thread.member, chat.thread.profile).say(LINES)
    assert reply.text.startswith("Here they are.")
    assert ("| Part 2a |" in reply.text, len(reply.extra["table"]["rows"])) == (True, 2)


def test_stopping_the_answer_stops_its_extraction(chat):
    answered = chat.send()
    while not answered.run.children.exists():
        step()
    stop_run(answered.run)
    drain()
    assert (answered.run.state, answered.run.children.get().state) == ("stopped", "stopped")
