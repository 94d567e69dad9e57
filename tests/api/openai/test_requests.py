"""Requests that start no run: malformed ones, a chat program's tasks, greetings."""

import json

import pytest
from django.test import Client

from accounts.keys import add_key
from api.errors import ApiError
from api.openai.request_body import parse
from api.openai.trivial_messages import background_task_reply, greeting_language
from jobs.models import Run
from knowledge.viewer.html import viewer_url
from tests.support.asking import Chat
from tests.support.factories import document_at

ASKED = "List all invoices with total"
HISTORY = f"### Chat History:\n<chat_history>\nUSER: {ASKED}\nASSISTANT: Here is the table.\n</chat_history>"
TITLE = "Provide a concise, 5-word-or-less title for the conversation, using title case conventions."


def body(content, role="user", **more):
    return {"model": "m", "messages": [{"role": role, "content": content}], **more}


def parsed(data):
    return parse(json.dumps(data).encode())


def task(words, form):
    return body(f"### Task:\n{words}\n### Output:\nJSON format: {form}\n{HISTORY}")


@pytest.mark.parametrize(
    ("data", "reply"),
    [
        (task("Generate a concise, 3-5 word title.", '{ "title": "here" }'), f'{{"title": "{ASKED}"}}'),
        (task("Generate 1-3 broad tags.", '{ "tags": ["tag1"] }'), '{"tags": []}'),
        (task("Suggest 3-5 follow-up questions.", '{ "follow_ups": [] }'), '{"follow_ups": []}'),
        (task("Analyze the chat history.", '{\n  "queries": ["query1"]\n}'), '{"queries": []}'),
        (task("Nenne einen Titel.", "nur Text"), ASKED),
        (body(f"{TITLE}\n\nConversation:\nUser: {ASKED}\nAI: Here is the table."), ASKED),
        (body(f'Please generate a short title for the chat.\n||>User:\n"{ASKED}"\n', "system"), ASKED),
        (body(f"Generate a title for this conversation: {ASKED}"), ASKED),
        (body(f"Erstelle einen kurzen Titel für diese Unterhaltung:\n{ASKED}"), ASKED),
        (body("Create a table of all contracts with title."), None),
        (body("Create a table with the title and date of the chat protocols"), None),
        (body("Erstelle eine Tabelle mit Titel und Datum für die Gespräche"), None),
        (body(f"Hello! {ASKED}"), None),
    ],
)
def test_a_chore_is_answered_in_the_form_that_its_program_expects(data, reply):
    assert background_task_reply(parsed(data)) == reply


def test_only_a_whole_message_is_a_greeting():
    texts = ["Hallo zusammen!", "Grüß Gott", "Hi, how are you?", "Hi, list all invoices", "danke, weiter", ""]
    assert list(map(greeting_language, texts)) == ["de", "de", "en", None, None, None]


@pytest.mark.parametrize(
    ("data", "param"),
    [
        ([], None),
        ({"messages": []}, "model"),
        ({"model": "m", "messages": []}, "messages"),
        ({"model": "m", "messages": ["Hi"]}, "messages[0]"),
        (body("Hi", "assistant"), "messages"),
        (body("Hi", "robot"), "messages[0].role"),
        (body(5), "messages[0].content"),
        (body("Hi", n=2), "n"),
        (body("Hi", stream="yes"), "stream"),
        (body("Hi", metadata={"thread_id": 5}), "metadata.thread_id"),
        (body([{"type": "input_audio"}]), "messages[0].content[0].type"),
        (body([{"type": "file", "file": {"file_id": "f"}}]), "messages[0].content[0].file.file_data"),
        (
            body([{"type": "image_url", "image_url": {"url": "https://example.com/a.png"}}]),
            "messages[0].content[0].image_url.url",
        ),
    ],
)
def test_a_malformed_request_is_refused_with_the_place_of_its_fault(data, param):
    with pytest.raises(ApiError) as refused:
        parsed(data)
    assert (refused.value.status, refused.value.param) == (400, param)


def test_two_files_of_one_name_stay_two_files():
    files = [
        {"type": "file", "file": {"filename": "../a.txt", "file_data": data}} for data in ("YQ==", "Yg==")
    ]
    assert parsed(body(files)).last.files == [("a.txt", b"a"), ("a.txt", b"b")]


def test_chores_and_greetings_reach_neither_a_thread_nor_a_model(member, model_server):
    slug, key = Chat.of(member).thread.profile.slug, add_key(actor=None, member=member, name="Chat")[1]
    client = Client(headers={"Authorization": f"Bearer {key}"})
    replies = [
        client.post("/v1/chat/completions", data | {"model": slug}, "application/json").json()
        for data in (body("Hallo!"), body(f"{TITLE}\nUser: {ASKED}", metadata={"thread_id": "t"}))
    ]
    hello, title = (reply["choices"][0]["message"]["content"] for reply in replies)
    assert ("Als Nächstes können Sie senden" in hello, title) == (True, ASKED)
    assert (Run.objects.count(), model_server.requests) == (0, [])


def test_a_browser_on_another_site_may_call_with_a_key_but_not_with_a_session(client):
    asking = client.options("/v1/models", headers={"Access-Control-Request-Headers": "authorization"})
    assert (asking.status_code, asking["Access-Control-Allow-Headers"]) == (204, "authorization")
    refused = client.get("/v1/models")
    assert (refused.status_code, refused["Access-Control-Allow-Origin"]) == (401, "*")


def test_a_source_link_opens_as_a_whole_page_and_stays_a_fragment_for_the_side_panel(client, papers):
    url, accept = viewer_url(document_at(papers, "a.txt").pk, [(4, 8)]), {"Accept": "text/html,*/*"}
    page, fragment = (client.get(url, headers=accept | more).text for more in ({}, {"HX-Request": "true"}))
    assert ("<html" in page, "same</mark>" in page, "<html" in fragment) == (True, True, False)
