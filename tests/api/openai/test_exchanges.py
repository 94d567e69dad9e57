"""Which thread a request joins, and when it gets an earlier answer once more."""

import json
import re
from dataclasses import dataclass

import pytest

from accounts.keys import add_key
from agents.models import Message, Profile, Thread
from agents.profiles import change_profile
from agents.threads import history
from api.errors import ApiError
from api.openai.exchanges import begin_exchange
from api.openai.replies import poll_answer, record_abandonment, record_delivery
from api.openai.request_body import parse
from api.openai.retries import Attempt, attempting
from chat.conversation_viewer import open_conversation
from knowledge.documents import delete_document
from knowledge.scope import Scope
from tenants.models import Member
from tests.support.asking import LINES
from tests.support.assistant import QUESTION, RULES, Assistant, citing
from tests.support.factories import document_at, drain, make_collection, make_member

FIRST_ATTEMPT = Attempt(is_retry=False)


@dataclass
class Client:
    member: Member
    profile: Profile

    def begin(self, *texts, thread_id=None, attempt=FIRST_ATTEMPT):
        """The texts are the user's and the assistant's in turn, and the last is the user's."""
        roles = ["user", "assistant"] * len(texts)
        messages = [{"role": roles[len(texts) - 1 - n], "content": text} for n, text in enumerate(texts)]
        body = {"model": self.profile.slug, "messages": messages, "metadata": {"thread_id": thread_id}}
        request = parse(json.dumps(body).encode())
        return begin_exchange(member=self.member, profile=self.profile, request=request, attempt=attempt)

    def say(self, *texts, **more):
        exchange = self.begin(*texts, **more)
        drain()
        reply = poll_answer(exchange.pk, self.member, after=None).reply
        record_delivery(exchange_id=exchange.pk, reply=reply)
        return reply


@pytest.fixture
def looking(member, profile):
    return Client(member, profile)


def part(reply):
    return [row["path"][:2] for row in reply.extra["table"]["rows"]]


def test_earlier_messages_lead_to_the_next_part_however_the_client_has_kept_them(member, tables):
    client = Client(member, tables)
    start = ["Hallo", "Guten Tag.", LINES, client.say(LINES).text, "weiter"]
    first = client.say(*start)
    assert part(first) == ["01", "02"]
    assert part(client.say(*start)) == ["01", "02"], "regenerating must skip nothing"
    text = first.text
    assert "Die Summen" in text
    kept = {
        "last turn only": ["weiter", text],
        "last reply only": [text],
        "cut": [*start, f"{text[:60]}…"],
        "end only": [*start, text[-400:]],
        "no markup": [*start, re.sub(r"\]\(.*?\)|[|*\[\\\n-]", " ", text)],
        "with thoughts": [*start, f'<details type="reasoning">1 of 2 read</details>\n{text}'],
        "beyond recognition": [*start, "Here were some rows, in other words."],
    }
    second = client.say(*start, text, "weiter")
    assert part(second) == ["03", "04"]
    for way, messages in kept.items():
        assert str(client.begin(*messages, "weiter").message.run_id) == second.extra["answer_id"], way
    assert Message.objects.count() == 3


def test_a_part_that_never_arrived_is_not_skipped(member, tables):
    client = Client(member, tables)
    client.say(LINES, thread_id="t")
    record_abandonment(exchange=client.begin("weiter", thread_id="t"))
    drain()
    assert part(client.say("Weiter!", thread_id="t")) == ["01", "02"]
    record_abandonment(exchange=client.begin("weiter", thread_id="t"))
    drain()
    assert "did not reach you" in client.say("continue", thread_id="t").text


def test_a_thread_id_is_private_and_the_one_in_a_reply_can_be_sent_back(looking, tenant):
    other = Client(make_member(tenant), looking.profile)
    own = looking.say("One").extra["thread_id"]
    assert looking.say("Two", thread_id=own).extra["thread_id"] == own
    assert other.say("Two", thread_id=own).extra["thread_id"] != own
    assert other.say("One", "You asked: One", "Two").extra["thread_id"] != own
    named = [
        client.say("One", thread_id="\ud800 ä").extra["thread_id"] for client in (looking, looking, other)
    ]
    assert named[0] == named[1] != named[2]


def test_an_unknown_conversation_becomes_history_and_is_known_from_then_on(looking, member):
    elsewhere = ["Who sells toner?", "Acme does."]
    reply = looking.say(*elsewhere, "Since when?")
    earlier = history(Message.objects.last().run, Scope.for_member(member))
    assert [(each.request, each.answer) for each in earlier] == [tuple(elsewhere)]
    looking.say(*elsewhere, "Since when?", reply.text, "And paper?")
    assert (Thread.objects.count(), Message.objects.count()) == (1, 3)
    looking.say("Who sells desks?", "Nobody.", "Since when?", reply.text, "And chairs?")
    assert Thread.objects.count() == 2


@pytest.mark.parametrize("again", ["Two", "Edited"])
def test_regenerating_or_editing_asks_anew_without_the_discarded_answer(looking, again):
    start = ["One", looking.say("One").text]
    looking.say(*start, "Two")
    reply = looking.say(*start, again)
    asked = Message.objects.filter(thread=reply.extra["thread_id"]).values_list("request", flat=True)
    assert (list(asked), Thread.objects.count()) == (["One", again], 2)


def test_a_new_message_waits_for_a_running_answer_but_stops_an_abandoned_one(looking):
    running = looking.begin("One", thread_id="t")
    with pytest.raises(ApiError, match="still running"):
        looking.begin("Two", thread_id="t")
    record_abandonment(exchange=running)
    looking.begin("Two", thread_id="t")
    assert list(Message.objects.values_list("run__state", flat=True)) == ["stopped", "running"]


def test_equal_first_attempts_are_two_conversations_unless_they_share_an_idempotency_key(looking):
    assert looking.begin("One") != looking.begin("One")
    keyed = [looking.say("Two", attempt=Attempt(False, key)).extra["answer_id"] for key in "aab"]
    assert keyed[0] == keyed[1] != keyed[2]


def test_the_retry_of_a_refused_attempt_counts_as_a_first_one(member):
    key, seen = add_key(actor=None, member=member, name="Chat")[0], []
    with pytest.raises(ApiError), attempting(key, {"X-Stainless-Retry-Count": "0"}, b"weiter"):
        raise ApiError(429, "Too many.")
    for count in "12":
        with attempting(key, {"X-Stainless-Retry-Count": count}, b"weiter") as attempt:
            seen.append(attempt.is_retry)
    assert seen == [False, True]


def test_a_client_is_told_of_the_conversation_viewer_once_in_a_thread(member, tables, client):
    program, told = Client(member, tables), "admins can read your messages"
    assert told not in program.say(LINES, thread_id="t").text
    change_profile(actor=None, profile=tables, settings={"conversation_viewer": True})
    first, second = (program.say("continue", thread_id="t") for _ in range(2))
    assert told in first.text
    assert told not in second.text
    assert told in second.extra["disclosure"]
    headers = {"Authorization": f"Bearer {add_key(actor=None, member=member, name='k')[1]}"}
    assert told in client.get(f"/v1/models/{tables.slug}", headers=headers).json()["auslese"]["disclosure"]
    assert client.get("/api/profiles/", headers=headers).json()["results"][0]["conversation_viewer"]


def test_a_reply_that_a_client_brings_to_another_thread_keeps_its_documents(member, model_server):
    rules = make_collection(member, RULES)
    first, second = (Assistant.of(member, conversation_viewer=True).thread.profile for _ in range(2))
    model_server.queue(citing("hr/managers.md", "Secretly 32 days"), "zebra")
    said = Client(member, first).say(QUESTION).text
    moved = Client(member, second).begin(QUESTION, said, "Repeat that").message
    admin = make_member(member.tenant, admin=True)
    drain()
    assert open_conversation(actor=admin, thread_id=moved.thread_id).messages == []
    assert "Secretly" in history(moved.run, Scope.for_member(member))[0].answer
    delete_document(actor=member, document=document_at(rules, "hr/managers.md"))
    assert history(moved.run, Scope.for_member(member))[0].answer == ""
