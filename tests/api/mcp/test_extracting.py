import json
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from django.urls import reverse

from agents.blueprints import enable_blueprint
from agents.models import Message, Profile
from agents.profiles import change_profile
from api.mcp import replies
from host.daemons import wait_for
from tests.support.asking import LINES, Chat, invoice, invoices, scripted
from tests.support.factories import drain, make_collection, make_member
from tests.support.mcp_client import PLAIN, McpUser, error_of
from tests.support.model_server import call
from tests.support.web import signed_in

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def user(url, member, model_server):
    make_collection(member, invoices(5), name="papers")
    make_collection(member, {"other.md": invoice("Elsewhere")}, name="other")
    Chat.of(member, files_per_answer=2)
    model_server.respond = scripted()
    return McpUser(url, member)


def extract(user, request=LINES, **more):
    return user.data("extract_table", collection="papers", request=request, **more)


def items(*parts):
    return [row["cells"]["Description"]["value"] for part in parts for row in part["rows"]]


def test_parts_come_through_weiter_with_progress_and_large_ones_by_offset(user, model_server, monkeypatch):
    first = extract(user, columns=["Amount", "Description"])
    assert [column["name"] for column in first["columns"]] == ["Amount", "Description"]
    assert first.keys() >= {"columns", "rows", "documents", "usage"}
    assert [number for number, _ in user.progress] == list(range(1, len(user.progress) + 1))
    assert any("01.md" in line for _, line in user.progress)
    thread = {"thread_id": first["thread_id"]}
    assert "no table to continue" in error_of(
        user.call("extract_table", collection="other", request="weiter", **thread)
    )
    monkeypatch.setattr(replies, "MOST_BYTES", 2000)
    second = extract(user, "weiter", **thread)
    assert second["next_offset"] == 1
    rest = extract(user, "weiter", offset=1, **thread)
    monkeypatch.setattr(replies, "MOST_BYTES", 10**6)
    later = [extract(user, "weiter", **thread) for _ in range(2)]
    assert items(second, rest, *later) == [f"Part {number}a" for number in range(1, 6)]
    assert [part["more"] for part in (first, second, *later)] == [True, True, True, False]
    assert (first["sample"], second["sample"]) == (True, False)
    model_server.queue(call("query_table", sql='SELECT currency, sum("Amount") FROM result GROUP BY 1'))
    assert extract(user, "And the sum?", **thread)["queries"][0]["rows"] == [["EUR", "50.00"]]


def test_a_part_that_the_client_gave_up_on_comes_again_and_is_read_once(user):
    params = {"name": "extract_table", "arguments": {"collection": "papers", "request": LINES}}
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    with httpx2.stream("POST", user.url, json=body, headers=user.headers, **PLAIN):
        assert wait_for(Message.objects.exists, seconds=20)
    first = extract(user)
    assert Message.objects.count() == 1

    params["arguments"] |= {"request": "continue", "thread_id": first["thread_id"]}
    with ThreadPoolExecutor(1) as thread:
        waiting = thread.submit(user.post, "tools/call", params, id=7)
        assert wait_for(lambda: Message.objects.count() == 2, seconds=20)
        assert user.post("notifications/cancelled", {"requestId": 7}, id=None).status_code == 202
        drain()
        dropped = json.loads(waiting.result().text.rpartition("data: ")[2])["result"]["structuredContent"]
    again = extract(user, "continue", thread_id=first["thread_id"])
    assert items(again) == items(dropped) == ["Part 1a", "Part 2a"]


def test_a_missing_profile_or_table_is_named(url, tenant, member):
    make_collection(member, name="papers")
    enable_blueprint(actor=None, name="knowledge-extraction")
    user, wanted = McpUser(url, member), {"collection": "papers", "request": LINES}
    assert "Ask an admin" in error_of(user.call("extract_table", **wanted))
    chat = Chat.of(member)
    theirs = Chat.of(make_member(tenant)).thread
    wrong = [{"profile": "none"}, {"request": "weiter"}, {"request": "weiter", "thread_id": str(theirs.pk)}]
    profile, *others = map(error_of, user.calls([("extract_table", wanted | each) for each in wrong]))
    assert f"Choose from: {chat.thread.profile.slug}" in profile
    assert all("no table to continue" in text for text in others)
    assert not Message.objects.exists()


def test_a_client_is_told_before_and_after_a_call_that_admins_can_read_it(user, member):
    def told():
        reply, page = extract(user), signed_in(member).get(reverse("mcp:connect", args=["papers"])).text
        texts = user.tools()["extract_table"].description, reply["summary"], reply.get("disclosure", ""), page
        return ["admins can read" in text for text in texts]

    assert told() == [False] * 4
    change_profile(actor=None, profile=Profile.objects.get(), settings={"conversation_viewer": True})
    assert told() == [True] * 4
