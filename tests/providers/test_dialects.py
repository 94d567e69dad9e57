import json

import pytest

from providers.client import Client, connect, forget_dialects
from providers.connection import Connection
from providers.types import PromptTooLong, Refused, Reply, ToolCall
from tests.providers.test_client import HELLO, READ, both_ways
from tests.support import model_server as script
from tests.support.dialects import DIALECTS, HIDDEN_TOKENS, Azure, DeepSeek, Gemini, Ollama, OpenAI
from tests.support.model_server import Answer, ModelServer

TWO_CALLS = script.calls(("read", {"path": "a"}), ("read", {"path": "b"}))


@pytest.fixture(autouse=True)
def nothing_learned():
    forget_dialects()


def after(reply):
    """The conversation as a loop stores it."""
    results = [{"role": "tool", "tool_call_id": call.id, "content": "Text"} for call in reply.tool_calls]
    return json.loads(json.dumps([*HELLO, reply.as_message(), *results]))


def said(text):
    return [{"role": "user", "content": text}]


@both_ways
def test_a_signature_goes_back_with_its_call(on_text):
    with Gemini(TWO_CALLS) as server:
        model = connect(server.url)
        model.chat(after(model.chat(HELLO, step="a", tools=[READ], on_text=on_text)), step="a", tools=[READ])
    [_, second] = server.requests
    signed = {"google": {"thought_signature": "signed"}}
    assert [call.get("extra_content") for call in second.messages[1]["tool_calls"]] == [signed, None]


@both_ways
def test_reasoning_goes_back_whole(on_text):
    with DeepSeek(TWO_CALLS) as server:
        model = connect(server.url)
        model.chat(after(model.chat(HELLO, step="a", tools=[READ], on_text=on_text)), step="a", tools=[READ])
    [_, second] = server.requests
    assert second.messages[1]["reasoning_content"] == DeepSeek.THOUGHT


def test_streamed_blocks_of_reasoning_are_joined(server, model):
    block = {"type": "reasoning.text", "index": 0}
    pieces = [{**block, "text": "One "}, {**block, "text": "two"}, {**block, "signature": "s"}]
    deltas = [*({"reasoning_details": [piece]} for piece in pieces), {"content": "Yes."}]
    events = [*(json.dumps({"choices": [{"delta": delta}]}) for delta in deltas), "[DONE]"]
    stream = "".join(f"data: {event}\n\n" for event in events)
    server.queue(Answer(raw=stream, headers={"Content-Type": "text/event-stream"}))
    message = model.chat(HELLO, step="a").as_message()
    assert message["reasoning_details"] == [{**block, "text": "One two", "signature": "s"}]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_turns_that_the_model_did_not_write_are_accepted(dialect):
    earlier = [*HELLO, {"role": "assistant", "content": "Hello."}]
    with dialect("Yes.") as server:
        messages = [*earlier, *after(Reply(tool_calls=(ToolCall("own", "read", "{}"),)))]
        assert connect(server.url).chat(messages, step="a", tools=[READ]).text == "Yes."


def test_a_field_that_a_server_does_not_take_back_is_left_out(server, model):
    server.queue(script.error(400, "messages.1: property 'reasoning' is unsupported"), "Yes.")
    reply = Reply(tool_calls=(ToolCall("a", "read", "{}"),), extra={"reasoning": "Hm", "other": 1})
    model.chat(after(reply), step="a", tools=[READ])
    assert server.requests[1].messages[1].keys() == {"role", "content", "tool_calls", "other"}


@pytest.mark.parametrize("effort", ["", "high"])
def test_reasoning_is_switched_off_only_for_requests_with_tools(effort):
    with OpenAI("Yes.") as server:
        model = Client(Connection(server.url, "m"), reasoning_effort=effort)
        for tools in ([READ], [], [READ]):
            model.chat(HELLO, step="a", tools=tools)
    assert [request.body.get("reasoning_effort", "") for request in server.answered] == [
        "none",
        effort,
        "none",
    ]


def test_one_refused_effort_leaves_the_others():
    with OpenAI("Yes.") as server:
        for effort in ("minimal", "high"):
            Client(Connection(server.url, "m"), reasoning_effort=effort).chat(HELLO, step="a")
    assert [request.body.get("reasoning_effort") for request in server.answered] == [None, "high"]


def test_thinking_that_shows_only_in_the_total_counts_and_lifts_the_limit():
    with Gemini("Yes.") as server:
        server.queue(Answer("", finish="length"))
        reply = connect(server.url).chat(HELLO, step="a", max_tokens=20)
    assert (reply.text, reply.usage.output_tokens) == ("Yes.", 2 * HIDDEN_TOKENS + 3)


@pytest.mark.parametrize(("dialect", "sent"), [(Gemini, None), (DeepSeek, None), (Ollama, 0)])
def test_only_a_model_that_does_not_think_gets_temperature_zero(dialect, sent):
    with dialect("Yes.") as server:
        for _ in range(3):
            connect(server.url).chat(HELLO, step="a")
    assert [request.body.get("temperature") for request in server.requests] == [None, sent, sent]


@pytest.mark.parametrize("route", ["", "/", "/chat/completions"])
def test_an_address_keeps_its_api_version(route):
    with Azure("Yes.", api_key="k") as server:
        assert connect(server.url.replace("?", f"{route}?"), api_key="k").chat(HELLO, step="a").text == "Yes."


@pytest.mark.parametrize(
    ("refusal", "ending"),
    [
        (script.error(400, "No.", param="tools[0].function.name"), "(HTTP 400, parameter tools)"),
        (script.error(400, "Invalid reasoning_effort."), "(HTTP 400, parameter reasoning_effort)"),
        (script.error(400, "The model dislikes it.", param="secret"), "(HTTP 400)"),
    ],
)
def test_a_refusal_names_the_parameter_and_nothing_else(server, model, refusal, ending):
    server.respond = refusal
    with pytest.raises(Refused) as raised:
        model.chat(HELLO, step="a", tools=[READ])
    assert str(raised.value).endswith(ending)


@both_ways
@pytest.mark.parametrize("cuts_to_half", [True, False])
@pytest.mark.parametrize("context", [2048, 4096, 10_000])
@pytest.mark.parametrize("excess", [1.01, 3])
def test_a_cut_prompt_is_an_error_and_teaches_the_real_context(on_text, cuts_to_half, context, excess):
    with Ollama("Yes.") as server:
        server.context, server.cuts_to_half = context, cuts_to_half
        model = connect(server.url)
        # Long words, so that counting them does not give the cut away.
        text = "Vertragsnummern " * (context // 4)
        with pytest.raises(PromptTooLong, match="OLLAMA_CONTEXT_LENGTH"):
            model.chat(said((text * 3)[: int(len(text) * excess)]), step="a", on_text=on_text)
        assert connect(server.url).real_context_tokens == context
        assert model.chat(said(text[: len(text) * 9 // 10]), step="a").text == "Yes."


def test_a_whole_prompt_whose_count_sits_at_a_typical_limit_is_answered():
    with ModelServer("Yes.") as server:
        server.usage = lambda request, written: {"prompt_tokens": len(request.text) // 4}
        reply = connect(server.url).chat(said("Vertragsnummern " * 1024), step="a")
    assert (reply.text, reply.usage.calls) == ("Yes.", 2)


def test_a_message_that_the_server_left_out_is_noticed():
    messages = [*said("The document. " * 1500), {"role": "assistant", "content": "{"}, *said("Again.")]
    with Ollama("Yes.") as server, pytest.raises(PromptTooLong):
        connect(server.url).chat(messages, step="a")


@pytest.mark.parametrize(
    "count", [lambda text: 2048, lambda text: len(text) // 5, lambda text: len(text) // 8, lambda text: 1]
)
def test_a_server_that_only_counts_oddly_is_measured_at_most_once(count):
    with ModelServer("Yes.") as server:
        server.usage = lambda request, written: {"prompt_tokens": count(request.text)}
        model = connect(server.url)
        model.chat(said("to be " * 3000), step="a")
        server.reset()
        assert model.chat(said("to be " * 3000), step="a").text == "Yes."
    assert (len(server.requests), model.real_context_tokens) == (1, model.context_tokens)
