"""A saved table takes up the documents that fit it, however they arrive, with its owner's rights."""

import pytest

from administration.members import remove_member
from agents.profiles import change_profile, delete_profile
from agents.threads import delete_thread
from jobs.models import Job
from knowledge.documents import create_folder, delete_document
from knowledge.models import Collection, Document, Role
from knowledge.moves import move
from knowledge.sharing import grant, restrict, revoke
from providers.models import ModelCall
from tables.following.checks import check_soon
from tables.following.reading import retry, take_over
from tables.following.runs import ROUND
from tables.saving import delete_table, update_table
from tenants.errors import Conflict, Forbidden
from tenants.people import add_group, join_group
from tests.support.asking import Chat, invoice, invoices, readings, scripted
from tests.support.factories import as_files, document_at, drain, folder_at, make_collection, make_member
from tests.support.following import made, rows, saved, status, upload, values
from tests.support.model_server import error
from tests.support.web import signed_in


def test_a_new_or_replaced_document_waits_from_its_upload_on_and_its_rows_are_new(member):
    collection = make_collection(member, {"a.md": invoice("Cable"), "b.md": invoice("Desk")})
    table = saved(Chat.of(member).ask())
    first = rows(member, table)[0].key
    assert status(member, table).pending == 0

    upload(collection, {"b.md": invoice("Lamp"), "c.md": invoice("Rug"), "d.pdf": b"%PDF-"})
    assert status(member, table).pending == 3
    drain()

    found = [(row.cells["Description"].value, row.is_new) for row in rows(member, table)]
    assert found == [("Cable", False), ("Lamp", True), ("Rug", True)]
    assert rows(member, table)[0].key == first
    now = status(member, table)
    assert (now.pending, now.failed, now.can_retry) == (0, 1, False)


def test_only_documents_of_its_folder_year_and_name_come_in_and_those_that_leave_go(member, model_server):
    files = {"in/a.md": invoice("Cable"), "in/old.md": invoice("Old", date="2019-01-05")}
    collection = make_collection(member, files | {"out/b.md": invoice("Desk")})
    model_server.respond = scripted(folders=["in"], years=[2025], terms=["Acme"])
    table = saved(Chat.of(member).ask())
    assert (values(member, table), status(member, table).pending) == (["Cable"], 0)

    upload(collection, {"out/c.md": invoice("Outside"), "out/in/c.md": invoice("Deeper")})
    assert status(member, table).pending == 0
    upload(collection, {"in/d.md": invoice("Lamp"), "in/e.md": invoice("Late", date="2026-01-05")})
    upload(collection, {"in/f.md": invoice("Other", seller="Bolt AG")})
    move(actor=member, target=document_at(collection, "out/b.md"), into=folder_at(collection, "in"))
    move(actor=member, target=document_at(collection, "in/a.md"), into=folder_at(collection, "out"))
    drain()
    assert (values(member, table), status(member, table).pending) == (["Desk", "Lamp"], 0)
    assert len(readings(model_server)) == 3

    keys = [row.key for row in rows(member, table)]
    move(actor=member, target=folder_at(collection, "in"), name="inbox")
    drain()
    assert [row.key for row in rows(member, table)] == keys
    delete_document(actor=member, document=document_at(collection, "inbox/b.md"))
    assert values(member, table) == ["Lamp"]


def test_a_table_that_does_not_follow_reads_the_rest_of_its_sample_and_nothing_else(member):
    collection = make_collection(member, invoices(6))
    answer = Chat.of(member, files_per_answer=4).ask()
    table = saved(answer, follow=False)
    upload(collection, {"new.md": invoice("Lamp")})
    assert status(member, table).pending == 3
    drain()
    assert values(member, table) == [f"Part {number}a" for number in range(1, 7)]
    assert not any(row.is_new for row in rows(member, table))
    assert len(answer.values(so_far=True)) == 3

    update_table(actor=member, table=table, follow=True)
    drain()
    assert values(member, table)[-1] == "Lamp"


def test_it_reads_only_what_its_owner_may_and_takes_up_what_is_shared_later(member, tenant, model_server):
    model_server.respond = scripted()
    other, group = make_member(tenant), add_group(actor=None, name="Accounts")
    make_collection(member, {"a.md": invoice("Cable")})
    theirs = make_collection(other, {"b.md": invoice("Desk"), "secret/c.md": invoice("Lamp")})
    restrict(actor=other, target=(secret := folder_at(theirs, "secret")))
    grant(actor=other, target=secret, holder=group, role=Role.READER)
    table = saved(Chat.of(member).ask())
    table.grants.create(member=other, role="reader")
    drain()
    assert (values(other, table), status(other, table).pending) == ([], 0)

    grant(actor=other, target=theirs, holder=member, role=Role.READER)
    drain()
    assert values(other, table) == ["Desk"]
    assert not any("Lamp" in request.text for request in model_server.requests)
    join_group(actor=None, group=group, member=member)
    assert (status(other, table).pending, status(member, table).pending) == (1, 1)
    drain()
    assert values(member, table) == ["Cable", "Desk", "Lamp"]

    revoke(actor=other, target=secret, holder=group)
    upload(theirs, {"d.md": invoice("Rug")})
    assert status(member, table).pending == 1
    drain()
    assert (values(other, table), values(member, table)) == (
        ["Desk", "Rug", "Lamp"],
        ["Cable", "Desk", "Rug"],
    )


@pytest.mark.parametrize("leaves", [False, True])
def test_without_its_owner_it_keeps_its_rows_and_says_why_until_an_editor_takes_it_over(
    member, tenant, leaves
):
    editor, reader = make_member(tenant), make_member(tenant)
    collection = make_collection(editor, {"a.md": invoice("Cable")})
    grant(actor=editor, target=collection, holder=member, role=Role.READER)
    table = saved(Chat.of(member).ask())
    table.grants.create(member=editor, role="editor")
    table.grants.create(member=reader, role="reviewer")
    with pytest.raises(Conflict):
        take_over(actor=editor, table=table)

    if leaves:
        remove_member(actor=None, member=member, heir=editor)
    else:
        revoke(actor=editor, target=collection, holder=member)
    upload(collection, {"b.md": invoice("Desk")})
    drain()

    stopped = status(editor, table)
    assert (values(editor, table), stopped.pending, stopped.can_take_over) == (["Cable"], 1, True)
    assert ("no longer a member" if leaves else "no longer read") in stopped.stopped
    assert status(reader, table).pending == 0
    with pytest.raises(Forbidden):
        take_over(actor=reader, table=table)
    url = f"/tables/{table.pk}/"
    assert [f"{url}take-over/" in signed_in(one).get(url).text for one in (editor, reader)] == [True, False]
    assert signed_in(editor).post(f"{url}take-over/").url == url
    drain()
    assert (values(editor, table), status(editor, table).stopped) == (["Cable", "Desk"], "")


def test_it_keeps_to_its_profile_also_when_that_and_the_thread_are_gone(member, model_server):
    model_server.respond = scripted()
    inside, outside = make_collection(member, {"in/a.md": invoice("Cable")}), make_collection(member)
    chat = Chat.of(member, instructions="Mind the zebra.", path_filter="in")
    profile = chat.thread.profile
    change_profile(actor=None, profile=profile, all_collections=False, collections=[inside])
    table = saved(chat.ask())
    delete_thread(thread=chat.thread)
    delete_profile(actor=None, profile=profile)
    model_server.requests.clear()

    upload(inside, {"in/b.md": invoice("Desk"), "c.md": invoice("Lamp")})
    upload(outside, {"in/d.md": invoice("Rug")})
    drain()

    assert values(member, table) == ["Cable", "Desk"]
    assert ["zebra" in request.text for request in readings(model_server)] == [True]
    assert ModelCall.objects.latest("pk").user_id == member.user_id


def test_its_attachments_outlive_their_thread_and_go_with_the_table(member):
    chat = Chat.of(member)
    table = saved(chat.ask(files=as_files({"a.md": invoice("Cable")})))
    chat.ask(files=as_files({"b.md": invoice("Desk")}))

    delete_thread(thread=chat.thread)
    drain()

    assert values(member, table) == ["Cable"]
    assert [document.path for document in Document.objects.all()] == ["a.md"]
    delete_table(actor=member, table=table)
    assert not Collection.objects.exists()


def test_many_uploads_share_one_check_and_a_few_rounds(member):
    collection = make_collection(member, {"a.md": invoice("Cable")})
    table = made(member, collection)
    create_folder(actor=member, parent=folder_at(collection, ""), name="in")
    Job.objects.all().delete()

    for path, text in invoices(30).items():
        upload(collection, {f"in/{path}": text})
    drain()

    assert len(rows(member, table)) == 31
    assert Job.objects.filter(kind=ROUND).count() <= 4


def test_a_spent_budget_stops_the_reading_until_it_is_raised(member, tenant, model_server):
    model_server.respond = scripted()
    collection = make_collection(member, {"a.md": invoice("Cable")})
    table = saved(Chat.of(member).ask())
    type(tenant).objects.filter(pk=tenant.pk).update(token_budget=1)

    upload(collection, invoices(3))
    drain()

    stopped = status(member, table)
    assert (stopped.pending, stopped.failed, len(readings(model_server))) == (3, 0, 1)
    assert "tokens are spent" in stopped.stopped
    assert f"/tables/{table.pk}/retry/" in signed_in(member).get(f"/tables/{table.pk}/").text
    type(tenant).objects.filter(pk=tenant.pk).update(token_budget=None)
    check_soon()
    drain()
    assert (len(rows(member, table)), status(member, table).stopped) == (4, "")


def test_a_document_that_failed_is_read_again_only_on_request(member, model_server):
    model_server.respond = usual = scripted()
    collection = make_collection(member, {"a.md": invoice("Cable")})
    table = saved(Chat.of(member).ask())
    model_server.respond = lambda request: error(400) if "Desk" in request.text else usual(request)
    upload(collection, {"b.md": invoice("Desk"), "c.md": invoice("Lamp")})
    drain()
    model_server.respond = usual
    check_soon()
    drain()
    assert (values(member, table), status(member, table).failed) == (["Cable", "Lamp"], 1)

    retry(actor=member, table=table)
    drain()

    assert (values(member, table), status(member, table).failed) == (["Cable", "Desk", "Lamp"], 0)
