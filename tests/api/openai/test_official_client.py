"""The official `openai` client against the web server, with a thread that works on the jobs."""

import base64
import contextvars
import json
import re
import threading
import urllib.request
from contextlib import contextmanager
from dataclasses import replace

import openai
import pytest
from django.db import connection

from accounts.keys import add_key
from agents.answer_runs import answer_kind
from agents.blueprints import Waiting, blueprints, enable_blueprint
from agents.models import Message
from agents.profiles import add_profile
from agents.text_stream import show_text
from api.models import Exchange
from api.openai import progress
from host.daemons import wait_for
from jobs.models import Run
from jobs.registry import run_kinds
from jobs.runs import locked
from tests.support.asking import LINES, invoice, scripted
from tests.support.factories import drain, make_collection, step
from tests.support.model_server import Answer, call
from tests.support.paced_blueprint import KIND, LOOKING


@pytest.fixture
def api(url, member):
    key = add_key(actor=None, member=member, name="Chat")[1]
    with openai.OpenAI(base_url=f"{url}/v1", api_key=key, max_retries=0, timeout=60) as client:
        yield client


@contextmanager
def working():
    done = threading.Event()

    def work():
        while not done.wait(0.03):
            while step():
                pass
        connection.close()

    thread = threading.Thread(target=contextvars.copy_context().run, args=[work])
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def say(api, profile, content, *earlier, **more):
    messages = [*earlier, {"role": "user", "content": content}]
    return api.chat.completions.create(model=profile.slug, messages=messages, **more)


def text_of(chunks):
    return "".join(choice.delta.content or "" for chunk in chunks for choice in chunk.choices)


def paths(reply):
    return [row["path"] for row in reply.auslese["table"]["rows"]]


def test_a_table_comes_in_parts_and_only_a_persons_second_weiter_goes_on(api, tables, model_server):
    model_server.respond = scripted()
    named = {"metadata": {"thread_id": "mine"}}
    with working():
        sample = say(api, tables, LINES, {"role": "system", "content": "Be brief."}, temperature=2, **named)
        first = say(api, tables, "weiter", **named)
        retried = say(api, tables, "weiter", extra_headers={"x-stainless-retry-count": "1"}, **named)
        stream = say(api, tables, "weiter", stream=True, stream_options={"include_usage": True}, **named)
        *chunks, last, usage = stream
    assert "Be brief." in model_server.requests[0].messages[0]["content"]
    assert sample.usage.total_tokens == sample.usage.prompt_tokens + sample.usage.completion_tokens > 0
    assert (sample.object, sample.choices[0].finish_reason) == ("chat.completion", "stop")
    assert (paths(first), paths(retried), paths(last)) == (*[["01.md", "02.md"]] * 2, ["03.md", "04.md"])
    assert (first.auslese["thread_id"], Message.objects.count()) == ("mine", 3)
    assert text_of(chunks).startswith("Teil 2 von 3")
    row = r"\| Part 3a \| 10,00.* \| \[03\.md\]\(http://127\.0\.0\.1:8000/documents/\d+/\?span="
    assert re.search(row, text_of(chunks))
    assert (chunks[0].choices[0].delta.role, last.choices[0].finish_reason) == ("assistant", "stop")
    assert (usage.choices, usage.usage.prompt_tokens > 0, last.usage) == ([], True, None)


def test_a_file_part_becomes_an_attachment(api, tables):
    data = base64.b64encode(invoice("Toner").encode()).decode()
    file = {"type": "file", "file": {"filename": "a.md", "file_data": f"data:text/markdown;base64,{data}"}}
    with working():
        reply = say(api, tables, [{"type": "text", "text": LINES}, file])
    assert paths(reply) == ["a.md"]


def test_models_errors_and_the_rate_limit_have_openais_shapes(api, profile, settings):
    assert [model.id for model in api.models.list()] == [api.models.retrieve("looking").id]
    with pytest.raises(openai.NotFoundError) as missing:
        api.chat.completions.create(model="nothing", messages=[{"role": "user", "content": "Hi"}])
    assert (missing.value.code, missing.value.param) == ("model_not_found", "model")
    with pytest.raises(openai.AuthenticationError, match="wrong, expired or revoked"):
        api.with_options(api_key="auslese-wrong").models.list()
    with pytest.raises(openai.BadRequestError, match="empty"):
        say(api, profile, " ")
    with pytest.raises(openai.NotFoundError, match="no such route"):
        api.embeddings.create(model="looking", input="a")
    with working():
        with pytest.raises(openai.InternalServerError, match="<model> is away") as failed:
            say(api.with_options(max_retries=2), profile, "fail")
        with pytest.raises(openai.APIError, match="<model> is away"):
            list(say(api, profile, "fail", stream=True))
    assert (failed.value.status_code, Message.objects.count()) == (502, 2)
    settings.API_REQUESTS_PER_MINUTE = 7
    assert api.models.with_raw_response.list().headers["x-ratelimit-remaining-requests"] == "0"
    with pytest.raises(openai.RateLimitError) as limited:
        api.models.list()
    assert 1 <= int(limited.value.response.headers["retry-after"]) <= 60


def test_a_retry_after_a_timeout_joins_the_run_that_the_first_attempt_began(api, profile):
    def work_once_retried():
        wait_for(Exchange.objects.filter(attempt=2).exists, seconds=30)
        drain()
        connection.close()

    worker = threading.Thread(target=contextvars.copy_context().run, args=[work_once_retried])
    worker.start()
    reply = say(api.with_options(max_retries=5, timeout=1), profile, "Look")
    worker.join()
    assert (reply.choices[0].message.content, Message.objects.count()) == ("You asked: Look", 1)


def test_waiting_clients_get_signs_of_life_and_hold_no_thread_or_connection(api, profile, monkeypatch):
    monkeypatch.setattr(progress, "SILENCE_SECONDS", 0.3)
    # More than the pool has connections.
    streams = [say(api, profile, f"Look {number}", stream=True) for number in range(13)]
    assert [next(stream).choices[0].delta.content for stream in streams for _ in "ab"] == [""] * 26
    assert sum(each.name.startswith("ThreadPoolExecutor") for each in threading.enumerate()) < 8
    for stream in streams[1:]:
        stream.close()
    assert wait_for(lambda: Exchange.objects.filter(delivery="abandoned").count() == 12, seconds=20)
    body = json.dumps({"model": profile.slug, "messages": [{"role": "user", "content": "Plain"}]}).encode()
    headers = {"Authorization": f"Bearer {api.api_key}"}
    with urllib.request.urlopen(
        urllib.request.Request(f"{api.base_url}chat/completions", body, headers)
    ) as r:
        first = r.read(1)
        drain()
        assert (first, json.loads(first + r.read())["object"]) == (b"\n", "chat.completion")
    assert text_of(streams[0]) == "You asked: Look 0"


def test_text_is_streamed_as_it_is_written_and_a_review_ends_the_reply(api, profile, monkeypatch):
    waits = replace(LOOKING, waits_for_person=lambda message, scope: Waiting("Check *this*.", "/reviews/1/"))
    monkeypatch.setitem(blueprints, LOOKING.name, waits)
    stream = say(api, profile, "Look", stream=True)
    run_id = Message.objects.get().run_id
    with locked(run_id) as run:
        show_text(run, "First !")
    assert next(chunk for chunk in stream if text_of([chunk])).choices[0].delta.content == "First !"
    monkeypatch.setitem(run_kinds, KIND, answer_kind(lambda run: setattr(run, "state", Run.State.WAITING)))
    with locked(run_id) as run:
        show_text(run, "First ![a](https://example.com/a)")
    drain()
    rest = list(stream)
    assert text_of(rest) == (
        "\u200b[a](https://example.com/a)\n\n"
        "Check \\*this\\*. [Open in Auslese](http://127.0.0.1:8000/reviews/1/)"
    )
    assert rest[-1].auslese["state"] == "waiting"


def test_the_assistant_and_the_universal_agent_answer_with_sources_and_tables(api, member, model_server):
    make_collection(member, {"leave.md": "Everyone has 30 days of holiday.", "01.md": invoice("Toner")})
    enable_blueprint(actor=None, name="knowledge-extraction")
    assistant, universal = (
        add_profile(actor=None, slug=name, template=name, all_collections=True)
        for name in ("document-answers", "all-tools")
    )
    words, extracting = "It is 30 days of holiday [1].", scripted()
    model_server.queue(Answer(words, pause=0.1), call("extract_table", request=LINES))
    model_server.respond = lambda asked: "Done." if "extract_table" in asked.tools else extracting(asked)
    elsewhere = [{"role": "user", "content": "Who?"}, {"role": "assistant", "content": "Zebra Ltd."}]
    with working():
        chunks = list(say(api, assistant, "How many days of holiday?", stream=True))
        table = say(api, universal, LINES, *elsewhere)
    assert (text_of(chunks).startswith(words), text_of(chunks).count(words)) == (True, 1), text_of(chunks)
    assert chunks[-1].auslese["sources"][0]["url"] in text_of(chunks)
    assert "Zebra Ltd." in model_server.requests[1].text
    assert (paths(table), "| Toner |" in table.choices[0].message.content) == (["01.md"], True)
