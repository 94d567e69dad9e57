from dataclasses import replace

import pytest
from pydantic import BaseModel

from agents.answer_runs import answer_kind
from agents.loop import LoopOptions, continue_loop, give_consent, loop_kind, start_loop
from agents.models import EnabledBlueprint, Loop
from agents.profiles import add_profile
from agents.progress import lines_of
from agents.scopes import scope_of
from agents.threads import ask, history, set_answer, start_thread
from agents.tools import Tool, ToolResult, flat_schema, library
from jobs.events import events_after
from jobs.registry import run_kinds
from jobs.runs import locked
from knowledge.contents import parsed
from knowledge.scope import Scope, not_available
from knowledge.sharing import restrict
from providers.models import Endpoint
from providers.types import Task
from tenants.errors import Refusal
from tenants.isolation import in_tenant
from tests.support.factories import as_files, document_at, drain, folder_at, make_collection, step
from tests.support.model_server import call, calls, hang, unauthorized
from tests.support.universal import tool_replies


class Path(BaseModel):
    path: str


def peek(context, arguments):
    document = context.scope.documents().filter(path=arguments.path).first()
    if document is None:
        raise not_available(arguments.path)
    return ToolResult(parsed(document).text, documents=[document.pk], event={"document": document.pk})


PEEK = Tool("peek", "Read a document.", Path, peek, lambda event, path: f"Read {path}")
KIND = loop_kind("test", task=Task.MAIN, tools=lambda run: [PEEK])


def advance(run):
    if loop := run.loops.first():
        return set_answer(run, loop.text)
    limits = {name: run.input["settings"][name] for name in ("max_decisions", "max_tool_calls")}
    start_loop(run=run, kind=KIND, messages=[{"role": "user", "content": run.input["request"]}], **limits)


run_kinds["test.answer"] = answer_kind(advance)


@pytest.fixture
def collection(member):
    return make_collection(member, {"in/a.txt": "alpha", "out/b.txt": "beta"})


@pytest.fixture
def thread(member, blueprint, collection, model_server, monkeypatch):
    monkeypatch.setitem(library, PEEK.name, PEEK)
    settings = {"path_filter": "in/**", "max_decisions": 3, "max_tool_calls": 4}
    profile = add_profile(actor=None, slug="p", template="plain", collections=[collection], settings=settings)
    return start_thread(member=member, profile=profile)


def answer(thread, **more):
    message = ask(thread=thread, text="Go", **more)
    drain()
    message.refresh_from_db()
    return message


def test_results_and_errors_go_back_to_the_model_until_it_answers(thread, model_server):
    wrong = [("poke", {}), ("peek", "{not json"), ("peek", {"path": "out/b.txt"})]
    model_server.queue(calls(*wrong), "Nothing.")
    assert answer(thread).answer == "Nothing."
    unknown, malformed, outside = tool_replies(model_server.requests[1])
    assert "no tool 'poke'" in unknown
    assert "wrong arguments" in malformed
    assert "no access" in outside
    assert Loop.objects.get().messages == []


@pytest.mark.parametrize(("at_once", "outcome", "made"), [(1, "max_decisions", 3), (3, "max_tool_calls", 4)])
def test_a_limit_ends_the_loop_and_is_named(thread, model_server, at_once, outcome, made):
    model_server.respond = lambda request: calls(*[("peek", {"path": "in/a.txt"})] * at_once)
    answer(thread)
    assert Loop.objects.values_list("outcome", "tool_calls").get() == (outcome, made)


def test_an_empty_reply_is_asked_again_and_a_refused_key_fails_the_loop(thread, model_server):
    model_server.queue("", unauthorized())
    answer(thread)
    assert (Loop.objects.get().outcome, len(model_server.requests)) == ("failed", 2)


def test_attachments_are_read_first_and_lie_outside_the_path_filter(thread, model_server):
    model_server.queue(call("peek", path="c.txt"), "Done.")
    answer(thread, files=as_files({"c.txt": "gamma"}))
    assert tool_replies(model_server.requests[1]) == ["gamma"]


def test_a_document_locked_in_mid_run_is_not_sent_or_named_again(member, thread, collection, model_server):
    model_server.queue(call("peek", path="in/a.txt"), "Done.")
    run = ask(thread=thread, text="Go").run
    step()
    events, scope = events_after(run.pk, 0), Scope.for_member(member)
    assert [line.text for line in lines_of(events, scope)] == ["Read in/a.txt"]
    restrict(actor=None, target=document_at(collection, "in/a.txt"))
    drain()
    assert (len(model_server.requests), lines_of(events, scope)) == (1, [])


def test_an_old_answer_goes_back_to_a_model_only_while_its_documents_are_readable(
    thread, collection, model_server
):
    model_server.queue(call("peek", path="in/a.txt"), "It says alpha.", "Yes.")
    answer(thread)
    run = answer(thread).run
    assert [message.answer for message in history(run, scope_of(run))] == ["It says alpha."]
    restrict(actor=None, target=document_at(collection, "in/a.txt"))
    assert [message.answer for message in history(run, scope_of(run))] == [""]


def test_a_thread_takes_no_message_while_it_answers_or_once_its_blueprint_is_withdrawn(thread, model_server):
    ask(thread=thread, text="Go")
    with pytest.raises(Refusal, match="still running"):
        ask(thread=thread, text="Again")
    EnabledBlueprint.objects.all().delete()
    drain()
    assert model_server.requests == []
    with pytest.raises(Refusal, match="not enabled"):
        ask(thread=thread, text="Again")


def test_a_tools_schema_has_no_references_and_keeps_a_field_named_title():
    class Outer(BaseModel):
        title: list[Path]

    inner = {"properties": {"path": {"type": "string"}}, "required": ["path"], "type": "object"}
    assert flat_schema(Outer)["properties"] == {"title": {"items": inner, "type": "array"}}


@pytest.fixture
def begin(thread, monkeypatch):
    """Starts loops in a run that does nothing else."""
    monkeypatch.setitem(run_kinds, "test.answer", answer_kind(lambda run: setattr(run, "state", "waiting")))
    run_id = ask(thread=thread, text="Go").run_id

    def begun(kind=KIND, **options):
        with locked(run_id) as run:
            messages, limits = [{"role": "user", "content": "Go"}], {"max_decisions": 3, "max_tool_calls": 3}
            return start_loop(run=run, kind=kind, messages=messages, options=LoopOptions(**options), **limits)

    return begun


def test_each_loop_of_a_run_has_its_own_scope_options_and_end(begin, collection, model_server):
    ends = []
    kind = loop_kind("step", task=Task.MAIN, tools=KIND.tools, ended=lambda run, loop: ends.append(loop.text))
    model_server.respond = lambda request: "".join(tool_replies(request)) or call("peek", path="in/a.txt")
    for folder in ("in", "out"):
        begin(kind, folder=folder_at(collection, folder).pk, reasoning_effort="low", max_tokens=77)
    begin(kind, collections=[])
    drain()
    assert sorted(text[:5] for text in ends) == ["Error", "Error", "alpha"]
    assert (
        model_server.requests[0].body["reasoning_effort"],
        model_server.requests[0].body["max_tokens"],
    ) == ("low", 77)

    model_server.queue(hang())
    begin(kind, timeout=0.05)
    drain()
    assert (len(ends), Loop.objects.latest("pk").outcome) == (4, "failed")


def test_a_server_that_knows_no_reasoning_effort_is_asked_without(begin, model_server):
    model_server.quirks.refused_parameters = ("reasoning_effort",)
    model_server.queue("Done.")
    begin(reasoning_effort="high")
    drain()
    assert Loop.objects.get().text == "Done."


def test_another_model_goes_on_with_the_conversation(begin, model_server):
    with in_tenant(None):
        other = Endpoint.objects.create(tenant=None, name="Other", base_url=model_server.url, model="other")
    begin()
    model_server.queue(call("peek", path="in/a.txt"), "Found.", "It says alpha.")
    drain()
    first, kind = Loop.objects.get(), loop_kind("second", task=Task.ANSWER, tools=lambda run: [])
    with locked(first.run_id) as run:
        more = [{"role": "user", "content": "Answer."}]
        second = continue_loop(run=run, loop=first, kind=kind, messages=more, endpoint_id=other.pk)
    drain()
    second.refresh_from_db()
    last = model_server.requests[-1]
    assert (second.outcome, second.text, last.body["model"]) == ("answered", "It says alpha.", "other")
    assert ("alpha" in last.text, last.tools, tool_replies(last)) == (True, [], [])


@pytest.mark.parametrize(("agreed", "reply"), [(True, "alpha"), (False, "The user declined")])
def test_a_loop_that_needs_consent_goes_on_once_it_is_given_or_refused(begin, model_server, agreed, reply):
    model_server.queue(call("peek", path="in/a.txt"), "Done.")
    loop = begin(loop_kind("writing", task=Task.MAIN, tools=lambda run: [replace(PEEK, writes=True)]))
    drain()
    loop.refresh_from_db()
    assert loop.outcome == "needs_consent"
    with locked(loop.run_id) as run:
        give_consent(run=run, loop=loop, agreed=agreed)
    drain()
    assert tool_replies(model_server.requests[1])[0].startswith(reply)
