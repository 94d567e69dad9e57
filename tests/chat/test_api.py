"""A member's whole job through REST alone."""

import json
from functools import partial

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from agents.models import Thread
from tests.support.asking import LINES, Chat, invoice
from tests.support.factories import drain, make_collection, make_member
from tests.support.web import signed_in


def call(client, method, path, status=200, /, **body):
    if "file" in body:
        response = client.post(f"/api/{path}", body)
    else:
        response = client.generic(method, f"/api/{path}", json.dumps(body), "application/json")
    assert response.status_code == status, response.content
    return response.json() if response.content else None


@pytest.fixture
def api(client):
    return partial(call, client)


def file(text, name="one.md"):
    return SimpleUploadedFile(name, text.encode())


def test_a_member_fills_arranges_and_shares_a_collection(api, client, tenant, member):
    other = make_member(tenant)
    theirs = partial(call, signed_in(other))
    assert api("POST", "collections/", 201, title="My Papers")["name"] == "my-papers"
    one = api("POST", "documents/", 201, collection="my-papers", path="2025/one.md", file=file(""))
    document = f"documents/{one['id']}/"
    drain()
    assert api("GET", "documents/?state=failed")["results"][0]["error"] == "The file is empty."
    assert api("POST", f"{document}retry/")["state"] == "importing"
    api("POST", f"{document}file/", file=file("New text."))
    drain()
    assert b"".join(client.get(f"/api/{document}file/")) == b"New text."

    hr = f"folders/{api('POST', 'folders/', 201, collection='my-papers', path='hr')['id']}/"
    assert api("PATCH", document, folder="hr", name="pay.md")["path"] == "hr/pay.md"
    assert api("PATCH", hr, name="staff")["path"] == "staff"
    api("POST", "collections/my-papers/grants/", 204, member=other.user.email, role="reader")
    assert [one["path"] for one in theirs("GET", "documents/")["results"]] == ["staff/pay.md"]
    theirs("DELETE", document, 403)
    api("POST", f"{hr}restriction/", 204)
    assert theirs("GET", "documents/")["count"] == 0
    [reader] = api("GET", f"{document}readers/")["results"]
    assert [reason["on"] for reason in reader["reasons"]] == ["My Papers", "staff"]
    api("POST", "collections/my-papers/revoke/", 400, member=member.user.email)
    api("DELETE", f"{hr}restriction/", 204)
    assert theirs("GET", document)["state"] == "ready"
    api("DELETE", "collections/my-papers/", 204)
    api("GET", document, 404)


def test_a_member_asks_follows_the_events_and_edits_the_table(api, member):
    Chat.of(member).thread.delete()
    [profile] = api("GET", "profiles/")["results"]
    started = api("POST", "threads/", 201, profile=profile["slug"], text=LINES, file=file(invoice("A", "B")))
    answer, thread = f"answers/{started['id']}/", f"threads/{started['thread']}/"
    assert not api("GET", f"{answer}events/")["ended"]
    drain()
    log = api("GET", f"{answer}events/")
    assert log["ended"]
    assert api("GET", f"{answer}events/?after={log['events'][0]['number']}")["events"] == log["events"][1:]

    def values():
        rows = api("GET", f"{answer}table/")["rows"]
        return [(row["cells"]["Description"]["value"], row["cells"]["Amount"]["value"]) for row in rows]

    table = api("GET", f"{answer}table/")
    first, second = (row["key"] for row in table["rows"])
    api("POST", f"{answer}edits/correct/", 400, row=first, column="Amount", value="many")
    api("POST", f"{answer}edits/correct/", 204, row=first, column="Amount", value="1234.56")
    api("POST", f"{answer}edits/reject/", 204, row=second)
    new = {"document": table["documents"][0]["key"], "values": {"Description": "C"}}
    added = api("POST", f"{answer}edits/add/", 201, **new)
    assert values() == [("A", "1234.56"), ("C", None)]
    assert [edit["kind"] for edit in api("GET", f"{answer}edits/")["results"]] == ["correct", "reject", "add"]
    api("DELETE", f"{answer}edits/{added['id']}/", 204)
    assert values() == [("A", "1234.56")]

    again = api("POST", f"{thread}answers/", 201, text=LINES)
    assert api("POST", f"answers/{again['id']}/stop/")["state"] == "stopped"
    api("PATCH", thread, title="Cables")
    assert [api("GET", f"threads/?q={word}")["count"] for word in ("cables", "plugs")] == [1, 0]
    api("DELETE", thread, 204)
    api("GET", answer, 404)


def test_bad_input_is_refused_and_leaves_nothing_behind(api, member, profile):
    make_collection(member, name="own")
    api("POST", "threads/", 400, profile=profile.slug, text="x" * 20_001)
    assert not Thread.objects.exists()
    api("POST", "collections/", 400, title="a\x00")
    api("POST", "collections/own/grants/", 400, role="reader")
    api("POST", "documents/", 400, collection="own", path="../up.md", file=file("Text."))
    api("POST", "documents/", 400, collection="own")
    api("GET", "documents/?folder=a", 400)
    api("GET", "documents/?q=%00", 400)
