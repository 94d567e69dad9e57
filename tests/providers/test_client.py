import json
import logging
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from email.utils import formatdate

import pytest

from providers.client import Client, RetryPolicy, connect
from providers.connection import Connection, environment_connection
from providers.rejections import retry_after
from providers.types import BadReply, ModelError, PromptTooLong, Refused, ToolSpec, Unavailable, Usage
from tests.support import model_server as script
from tests.support.model_server import Answer, ModelServer, Quirks

HELLO = [{"role": "user", "content": "Hello"}]
READ = ToolSpec("read", "Reads a document.", {"type": "object", "properties": {"path": {"type": "string"}}})
both_ways = pytest.mark.parametrize("on_text", [None, lambda piece: None], ids=["plain", "streamed"])


@both_ways
def test_a_reply_comes_with_the_servers_token_counts(server, model, on_text):
    server.queue("Grüße\u2028aus Köln")
    reply = model.chat(HELLO, step="answer", on_text=on_text)
    assert (reply.text, reply.cut_off, reply.usage) == ("Grüße\u2028aus Köln", False, Usage(1, 2, 4))


def test_tokens_are_estimated_where_the_server_counts_none(server):
    server.quirks.no_usage = True
    server.queue("x" * 400)
    recorded = []
    Client(Connection(server.url, "m"), record=recorded.append).chat(HELLO, step="answer")
    assert [(call.step, call.usage.output_tokens, call.estimated) for call in recorded] == [
        ("answer", 100, True)
    ]


@pytest.mark.parametrize("quirks", [Quirks(), Quirks(think_tags=True), Quirks(reasoning_only=True)])
def test_a_stream_shows_the_answer_and_no_thought(server, model, quirks):
    server.quirks = quirks
    server.queue("The notice period is 3 months.")
    pieces = []
    reply = model.chat(HELLO, step="answer", on_text=pieces.append)
    assert "".join(pieces) == reply.text == "The notice period is 3 months."
    assert len(pieces) > 1 or quirks.reasoning_only


def test_a_thought_whose_tag_the_template_opened_is_removed(server, model):
    server.queue("Let me see.</think>\nYes.")
    assert model.chat(HELLO, step="answer").text == "Yes."


@both_ways
@pytest.mark.parametrize(
    "quirks",
    [
        Quirks(),
        Quirks(tool_calls_at_index_0=True),
        Quirks(tool_calls_at_index_0=True, tool_calls_without_id=True),
        Quirks(tool_calls_finish_stop=True, think_tags=True),
    ],
)
def test_parallel_tool_calls_stay_apart(server, model, quirks, on_text):
    server.quirks = quirks
    wanted = [("read", {"path": "a.pdf"}), ("read", {"path": "a.pdf"}), ("list", {})]
    server.queue(script.calls(*wanted))
    reply = model.chat(HELLO, step="find", tools=[READ], on_text=on_text)
    assert [(call.name, json.loads(call.arguments)) for call in reply.tool_calls] == wanted
    assert len({call.id for call in reply.tool_calls} - {""}) == 3
    assert (reply.text, server.requests[0].tools) == ("", ["read"])


def test_broken_arguments_reach_the_caller_but_do_not_go_back_to_the_server(server, model):
    server.queue(script.calls(("read", '{"path": ')), "Sorry.")
    reply = model.chat(HELLO, step="find", tools=[READ])
    model.chat([*HELLO, reply.as_message()], step="find")
    assert reply.tool_calls[0].arguments == '{"path":'
    assert server.requests[1].messages[1]["tool_calls"][0]["function"]["arguments"] == "{}"


@pytest.mark.parametrize(
    ("refused", "sent"),
    [
        (("max_tokens",), {"max_completion_tokens", "temperature", "stream", "stream_options"}),
        (("max_completion_tokens",), {"max_tokens", "temperature", "stream", "stream_options"}),
        (("max_tokens", "temperature", "stream_options"), {"max_completion_tokens", "stream"}),
        (("stream",), {"max_tokens", "temperature"}),
    ],
)
def test_a_refused_parameter_is_learned_once_for_the_endpoint(server, refused, sent):
    server.quirks.refused_parameters = refused
    server.respond = "Yes."
    pieces = []
    # The first call has no temperature.
    for _ in range(2):
        connect(server.url).chat(HELLO, step="a", max_tokens=50, on_text=pieces.append)
    learning = len(server.requests)
    connect(server.url).chat(HELLO, step="a", max_tokens=50, on_text=pieces.append)
    assert len(server.requests) == learning + 1
    assert server.requests[-1].body.keys() - {"model", "messages"} == sent
    assert pieces == ["Yes."] * 3


def test_a_change_that_did_not_help_is_not_kept(server, model):
    server.queue("Yes.", script.error(400, "The temperature of the GPU is high."), script.error(400), "Yes.")
    model.chat(HELLO, step="a")
    with pytest.raises(Refused):
        model.chat(HELLO, step="a")
    model.chat(HELLO, step="a")
    assert server.requests[-1].body["temperature"] == 0


def test_only_the_first_message_is_a_system_message(server, model):
    server.quirks.system_only_first = True
    server.queue("Yes.")
    one, two, three = ({"role": "system", "content": text} for text in ("One", "Two", "Three"))
    model.chat([one, two, *HELLO, three], step="a")
    sent = [(message["role"], message["content"]) for message in server.requests[0].messages]
    assert sent == [("system", "One\n\nTwo"), ("user", "Hello"), ("user", "Three")]
    assert three["role"] == "system"


def test_instructions_move_into_the_question_for_a_model_without_a_system_role(server, model):
    server.queue(script.error(500, "System role not supported"), "Yes.")
    model.chat([{"role": "system", "content": "Be brief."}, *HELLO], step="a")
    assert server.requests[1].messages == [{"role": "user", "content": "Be brief.\n\nHello"}]


def test_a_model_that_spends_the_limit_on_thinking_gets_no_limit(server, model):
    server.queue(Answer("<think>First I", finish="length"), "Yes.", "Yes.")
    assert model.chat(HELLO, step="a", max_tokens=20).usage.calls == 2
    model.chat(HELLO, step="a", max_tokens=20)
    assert ["max_tokens" in request.body for request in server.requests] == [True, False, False]


def test_room_for_the_reply_is_given_up_before_a_prompt_counts_as_too_long(server, model):
    complaint = (
        "Maximum context length is 4096 tokens. You asked for 900 in the messages, 4000 in the completion."
    )
    server.queue(script.error(400, complaint), "Yes.", "Yes.")
    model.chat(HELLO, step="a", max_tokens=4000)
    model.chat(HELLO, step="a", max_tokens=4000)
    assert ["max_tokens" in request.body for request in server.requests] == [True, False, True]


def test_a_cut_reply_says_so(server, model):
    server.queue(script.cut_off("A long answer"))
    assert model.chat(HELLO, step="a").cut_off


def test_an_empty_reply_is_asked_again_and_then_an_error(server, model):
    server.respond = ""
    with pytest.raises(BadReply):
        model.chat(HELLO, step="a")
    assert len(server.requests) == 3


@both_ways
@pytest.mark.parametrize(
    "fault",
    [
        script.rate_limited(),
        script.server_error(),
        script.drop(),
        script.garbled(),
        script.broken_off(script.call("read", path="a.pdf")),
        Answer(raw='{"choices": []}'),
        Answer(raw='{"choices": [{"message": {"content": 7}}]}'),
        Answer(raw='{"error": {"message": "Upstream is down", "code": 502}}'),
    ],
)
def test_a_passing_fault_is_retried_and_a_lasting_one_is_left_for_later(server, model, fault, on_text):
    server.queue(fault, "Yes.")
    assert model.chat(HELLO, step="a", on_text=on_text).text == "Yes."
    server.respond = fault
    with pytest.raises(Unavailable):
        model.chat(HELLO, step="a", on_text=on_text)
    assert (len(server.requests), model.usage.calls) == (2 + 4, 1)


def test_a_stream_that_breaks_after_its_first_words_is_not_repeated(server, model):
    server.queue(script.broken_off("One two three four five six."), "Never sent.")
    pieces = []
    with pytest.raises(Unavailable) as raised:
        model.chat(HELLO, step="a", on_text=pieces.append)
    assert (raised.value.code, pieces[0], len(server.requests)) == ("dropped", "One t", 1)


def test_retry_after_is_waited_for_without_the_slot(server):
    times = []

    @contextmanager
    def slot():
        times.append(time.monotonic())
        yield
        times.append(time.monotonic())

    server.queue(script.rate_limited(0.3), "Yes.")
    Client(Connection(server.url, "m"), slot=slot, retry_policy=RetryPolicy(first_wait=0)).chat(
        HELLO, step="a"
    )
    _, released, taken_again, _ = times
    assert taken_again - released >= 0.3


def test_a_long_wait_is_handed_to_the_caller(server, model):
    server.queue(script.rate_limited(90))
    with pytest.raises(Unavailable) as raised:
        model.chat(HELLO, step="a")
    assert (raised.value.code, raised.value.retry_after, len(server.requests)) == ("rate_limited", 90, 1)


def test_retry_after_is_read_in_each_spelling():
    assert retry_after({"retry-after": formatdate(time.time() + 60, usegmt=True)}) == pytest.approx(60, abs=5)
    assert retry_after({"retry-after-ms": "250", "retry-after": "1"}) == 0.25
    assert [retry_after({"retry-after": text}) for text in ("-3", "1e9", "nan", "soon")] == [
        0,
        3600,
        None,
        None,
    ]


@pytest.mark.parametrize(
    ("answer", "kind", "code"),
    [
        (script.unauthorized(), Refused, "bad_key"),
        (script.error(404), Refused, "not_found"),
        (script.error(429, code="insufficient_quota"), Refused, "quota"),
        (script.error(400, "gemma does not support tools"), Refused, "no_tools"),
        (Answer("", finish="content_filter"), Refused, "filtered"),
        (script.too_long(), PromptTooLong, "prompt_too_long"),
        (
            script.error(500, "the request exceeds the available context size"),
            PromptTooLong,
            "prompt_too_long",
        ),
        (script.error(413), PromptTooLong, "prompt_too_long"),
    ],
)
def test_a_refusal_is_named_and_not_repeated(server, model, answer, kind, code):
    server.respond = answer
    with pytest.raises(kind) as raised:
        model.chat(HELLO, step="a")
    assert (raised.value.code, len(server.requests)) == (code, 1)


def test_a_redirect_is_not_followed(server, model):
    with ModelServer("Yes.") as elsewhere:
        server.queue(script.redirect(f"{elsewhere.url}/chat/completions"))
        with pytest.raises(Refused, match="redirect"):
            model.chat(HELLO, step="a")
        assert elsewhere.connections == 0


@pytest.mark.parametrize(
    "answer", [script.hang(), Answer("word " * 500, pause=0.05)], ids=["silent", "dribbling"]
)
def test_no_call_outlasts_the_timeout(server, model, monkeypatch, answer):
    monkeypatch.setenv("AUSLESE_MODEL_TIMEOUT", "0.3")
    server.queue(answer)
    with pytest.raises(Unavailable, match="AUSLESE_MODEL_TIMEOUT"):
        model.chat(HELLO, step="a", on_text=lambda piece: None)


def test_a_server_that_has_stopped_is_reported_as_unreachable():
    with ModelServer() as server:
        model = connect(server.url, retry_policy=RetryPolicy(first_wait=0))
    with pytest.raises(Unavailable, match="cannot be reached"):
        model.chat(HELLO, step="a")


@pytest.mark.parametrize("status", [400, 401, 429, 500])
def test_errors_and_logs_hold_neither_key_nor_text(server, caplog, status):
    key, text = "sk-" + "marmot", "Salary of " + "Zebrafink"
    caplog.set_level(logging.DEBUG)
    server.respond = lambda request: script.error(
        status, f"{request.headers['authorization']} {request.text}"
    )
    model = connect(server.url, api_key=key, retry_policy=RetryPolicy(first_wait=0))
    with pytest.raises(ModelError) as raised:
        model.chat([{"role": "user", "content": text}], step="a")
    said = "".join(traceback.format_exception(raised.value)) + caplog.text + repr(model.connection)
    assert f"HTTP {status}" in said
    assert key not in said
    assert text.lower() not in said.lower()


def test_only_the_environments_own_endpoint_gets_its_key_and_headers(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "operator-key")
    monkeypatch.setenv("OPENAI_ORG_ID", "operator-org")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: operator-token")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("AUSLESE_MODEL", "m")
    server.respond = "Yes."
    for model in (connect(server.url), connect(server.url, api_key="own"), Client(environment_connection())):
        model.chat(HELLO, step="a")
    sent = [request.headers for request in server.requests]
    assert [str(headers).count("operator-") for headers in sent] == [0, 0, 3]
    assert [headers.get("authorization") for headers in sent] == [None, "Bearer own", "Bearer operator-key"]


@pytest.mark.parametrize(
    "address", ["", "models.invalid/v1", "ftp://models.invalid", "http://me:pw@models.invalid"]
)
def test_an_unusable_address_is_refused_before_any_call(address):
    with pytest.raises(Refused, match="address is not valid"):
        Connection(address, "m")


def test_a_timeout_that_is_no_number_is_named(model, monkeypatch):
    monkeypatch.setenv("AUSLESE_MODEL_TIMEOUT", "long")
    with pytest.raises(Refused, match="AUSLESE_MODEL_TIMEOUT"):
        model.chat(HELLO, step="a")


@both_ways
def test_calls_to_one_endpoint_share_a_connection(server, on_text):
    server.respond = "Yes."
    for _ in range(5):
        connect(server.url).chat(HELLO, step="a", on_text=on_text)
    assert server.connections == 1


def test_thirty_two_calls_run_at_once_and_each_gets_its_own_reply(server, model):
    together = threading.Barrier(32)

    def echo(request):
        together.wait(30)
        return request.text

    server.respond = echo
    with ThreadPoolExecutor(32) as pool:
        texts = list(
            pool.map(lambda n: model.chat([{"role": "user", "content": str(n)}], step="a").text, range(64))
        )
    assert texts == [str(n) for n in range(64)]
    assert (server.peak, model.usage.calls) == (32, 64)
