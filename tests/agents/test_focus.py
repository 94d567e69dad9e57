"""Which files and collections the later requests of a thread are about."""

import base64
import json

import pytest

from agents.blueprints import enable_blueprint
from agents.models import Message
from api.openai.exchanges import begin_exchange
from api.openai.request_body import parse
from api.openai.retries import Attempt
from chat.submission import send_message
from knowledge.contents import parsed
from knowledge.scope import Scope
from knowledge.sharing import revoke
from tests.support.asking import LINES, Answered, Chat, invoice, scripted, select
from tests.support.assistant import QUESTION, RULES, Assistant
from tests.support.factories import as_files, drain, make_collection
from tests.support.model_server import call
from tests.support.universal import agent_chat, tool_replies
from tests.support.web import signed_in
from tests.support.workflows import ai, workflow_chat

DESK, LAMP = invoice("Desk"), invoice("Lamp")


@pytest.fixture
def company(member):
    make_collection(member, {"in/a.md": invoice("Chair")}, name="office")
    make_collection(member, {"b.md": invoice("Drill")}, name="workshop")


def attachments(chat):
    chat.thread.refresh_from_db()
    documents = Scope.for_system(chat.thread.attachments).documents()
    return {document.path: parsed(document).text.strip() for document in documents}


def items(answered):
    return sorted(answered.values())


def test_a_second_attachment_of_the_same_name_keeps_both_and_the_same_file_stays_one(member):
    chat = Assistant.of(member)
    chat.ask(files=[*as_files({"a.txt": "one"}), *as_files({"a.txt": "two"})])
    chat.ask(files=[*as_files({"A.txt": "three"}), *as_files({"a.txt": "two"})])
    assert attachments(chat) == {"a.txt": "one", "a (2).txt": "two", "A (3).txt": "three"}


def test_the_same_words_with_another_file_are_a_new_message_and_with_the_same_file_are_not(member):
    chat = Assistant.of(member)
    for text in ("one", "two", "two"):
        send_message(thread=chat.thread, text="Summarise", files=as_files({"a.txt": text}), after=0)
        drain()
    assert (Message.objects.count(), sorted(attachments(chat).values())) == (2, ["one", "two"])


@pytest.mark.parametrize("with_model", [False, True])
def test_tables_follow_the_threads_files(member, company, with_model, request):
    if with_model:
        request.getfixturevalue("model_server").respond = scripted()
    chat = Chat.of(member)
    assert items(chat.ask(files=as_files({"bill.md": DESK}))) == ["Desk"]
    assert items(chat.ask(f"{LINES} and Quantity")) == ["Desk"]
    this = "List every line item of this file with Description and Amount"
    assert items(chat.ask(this, files=as_files({"bill.md": LAMP}))) == ["Lamp"]
    assert items(chat.ask(f"{LINES} and Quantity")) == ["Desk", "Lamp"]
    assert items(chat.ask("Liste alle Positionen dieser Datei mit Description und Amount")) == ["Lamp"]
    assert items(chat.ask(f"#office {LINES}")) == ["Chair"]
    assert items(chat.ask(f"{LINES} and Quantity")) == ["Chair"]
    assert items(chat.ask("List every line item in both files with Description")) == ["Desk", "Lamp"]
    everywhere = chat.ask("List every line item in all collections with Description")
    assert items(everywhere) == ["Chair", "Desk", "Drill", "Lamp"]


def test_a_change_to_a_table_of_the_newest_file_stays_with_that_file(member, company):
    chat = Chat.of(member)
    chat.ask(files=as_files({"first.md": DESK}))
    chat.ask(files=as_files({"second.md": LAMP}))
    assert items(chat.ask("Add the quantity")) == ["Lamp"]
    assert items(chat.ask("Only #workshop")) == ["Drill"]


def test_a_file_attached_beside_a_reference_is_read_with_it(member, company):
    assert items(Chat.of(member).ask(f"#office {LINES}", files=as_files({"a.md": DESK}))) == ["Chair", "Desk"]


def test_a_planner_can_leave_the_files_by_naming_a_collection(member, company, model_server):
    chat = Chat.of(member)
    model_server.respond = scripted()
    chat.ask(files=as_files({"bill.md": DESK}))
    model_server.queue(select(collections=["workshop"]))
    assert items(chat.ask("Now the same for the workshop")) == ["Drill"]


def test_the_assistant_keeps_the_files_and_this_file_is_the_newest(member):
    make_collection(member, RULES)
    chat = Assistant.of(member)
    chat.ask("Summarise this", files=as_files({"offer.md": "Zebras: 40 weeks."}))
    assert chat.ask("When would it be there?").paths[0] == "offer.md"
    chat.ask("Summarise this", files=as_files({"offer.md": "Zebras: 12 weeks."}))
    assert [path for path in chat.ask("Zebras in this file?").paths if "offer" in path] == ["offer (2).md"]
    assert [path for path in chat.ask("Zebras in offer.md?").paths if "offer" in path] == ["offer.md"]
    assert {"offer.md", "offer (2).md"} <= set(chat.ask("Zebras in both files?").paths)


def test_the_assistant_stays_in_a_collection_and_says_so(member):
    make_collection(member, RULES, name="rules")
    make_collection(member, {"other.md": "Managers get 99 days of leave."})
    chat = Assistant.of(member)
    chat.ask(f"#rules {QUESTION}")
    later = chat.ask("And managers?")
    assert "hr/managers.md" in later.paths
    assert "other.md" not in later.paths
    assert "#rules" in later.notices
    assert "other.md" in chat.ask("Leave of managers in all collections?").paths
    assert "other.md" in chat.ask(QUESTION).paths


def test_the_universal_agent_keeps_the_collection_and_the_files(member, company, model_server):
    enable_blueprint(actor=None, name="knowledge-extraction")
    chat = agent_chat(member)
    model_server.queue("Seen.", "Seen.", call("extract_table", request=LINES))
    model_server.respond = lambda request: "Done." if tool_replies(request) else scripted()(request)
    chat.ask("Look at #office", files=as_files({"first.md": DESK}))
    chat.ask("And look here", files=as_files({"second.md": LAMP}))
    chat.ask("Make a table of this file")
    system = model_server.requests[2].messages[0]["content"]
    assert [word in system for word in ("office", "second.md", "workshop", "first.md")] == [1, 1, 0, 0]
    table = tool_replies(model_server.requests[-1])[0]
    assert [item for item in ("Chair", "Desk", "Drill", "Lamp") if item in table] == ["Lamp"]


def test_a_workflow_keeps_the_collection_and_the_files(member, company, model_server):
    model_server.respond = lambda request: "Seen."
    chat = workflow_chat(member, ai("answer", files=True))
    first = chat.ask("Look at #office", files=as_files({"first.md": DESK}))
    assert chat.ask("Once more").run.input["narrowing"] == first.run.input["narrowing"] != {}
    assert "Desk" in model_server.requests[-1].text
    chat.ask("Now this file", files=as_files({"first.md": LAMP}))
    assert [word in model_server.requests[-1].text for word in ("Desk", "Lamp")] == [False, True]


def test_a_client_that_sends_its_whole_history_keeps_each_file_with_its_message(member):
    def said(text):
        file = {"filename": "bill.md", "file_data": base64.b64encode(text.encode()).decode()}
        return {"role": "user", "content": [{"type": "text", "text": LINES}, {"type": "file", "file": file}]}

    profile = Chat.of(member).thread.profile
    messages = [said(DESK), {"role": "assistant", "content": "A table."}, said(LAMP)]
    request = parse(json.dumps({"model": profile.slug, "messages": messages}).encode())
    exchange = begin_exchange(
        member=member, profile=profile, request=request, attempt=Attempt(is_retry=False)
    )
    drain()
    assert items(Answered(exchange.message)) == ["Lamp"]
    assert sorted(attachments(Chat(exchange.message.thread))) == ["bill (2).md", "bill.md"]


@pytest.mark.parametrize(
    "start", [Chat.of, Assistant.of, agent_chat, lambda member: workflow_chat(member, ai("answer"))]
)
def test_a_follow_up_names_its_collection_and_reads_no_other_once_that_is_lost(
    member, company, model_server, start
):
    model_server.respond = scripted() if start == Chat.of else lambda request: "Seen."
    chat, client = start(member), signed_in(member)

    def said(answered):
        page = client.get(f"/threads/{chat.thread.pk}/").text
        return page[page.rindex(answered.message.request) :]

    chat.ask(f"{LINES} #office")
    assert "office" in said(chat.ask(f"{LINES} again")).partition("<form")[0].lower()
    revoke(actor=None, target=Scope.for_member(member).collections().get(name="office"), holder=member)
    asked = len(model_server.requests)
    assert "#office" in said(chat.ask(f"{LINES} once more"))
    assert len(model_server.requests) == asked
    assert chat.ask(f"{LINES} in all collections").run.state == "done"
    assert len(model_server.requests) > asked


def test_the_built_in_planner_refuses_a_request_with_too_many_quoted_terms(member, company):
    answered = Chat.of(member).ask(LINES + ' "abc"' * 3300)
    assert "at most 200 terms in quotes" in answered.run.error
