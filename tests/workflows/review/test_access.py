import io

import openpyxl
import pytest

from administration.members import delete_group, remove_member
from administration.tenant_lifecycle import delete_tenant
from agents.threads import delete_thread
from knowledge.documents import delete_document
from knowledge.models import Role
from knowledge.scope import Scope
from knowledge.sharing import grant, restrict, revoke
from providers.endpoints import save_endpoint, set_task_models
from tenants.errors import NotAvailable, Refusal
from tenants.isolation import in_tenant
from tenants.people import add_user
from tests.guards.traces import tables_holding
from tests.support.factories import PASSWORD, as_files, document_at, drain, make_collection, make_member
from tests.support.model_server import call
from tests.support.reviews import reviewing
from tests.support.web import signed_in
from tests.support.workflows import ai, folder_loop, html_of
from workflows import definition as d
from workflows.review import access, decisions
from workflows.review.models import Review
from workflows.review.texts import digest

NOBODY = "Nobody in the group"


def test_a_reviewer_opens_a_run_only_while_they_may_read_it_all_and_the_starter_is_told(
    member, group, reviewer, canteens
):
    run = reviewing(member, group=group.pk, files=as_files({"form.md": "The questions."}))
    client, page = signed_in(reviewer), f"/reviews/{run.review.pk}/"
    attachment = f"/documents/{run.answered.message.attached[0]}/"
    later = run.answered.message.thread
    assert 'Reviews <span class="badge warn">1</span>' in client.get("/reviews/").text
    assert "The questions." in client.get(attachment).text
    assert not Scope.for_member(reviewer).documents().filter(collection=later.attachments_id).exists()
    assert "pike perch" in client.get(run.by(reviewer).answers[0].sources[0].url).text
    assert NOBODY not in html_of(run.answered)

    south = document_at(canteens, "South/menu.md")
    restrict(actor=None, target=south)
    grant(actor=None, target=south, holder=member, role=Role.OWNER)
    assert [client.get(url).status_code for url in (page, attachment, page + "record.json")] == [404] * 3
    assert not access.inbox(reviewer).exists()
    assert NOBODY in html_of(run.answered)
    grant(actor=None, target=south, holder=group, role=Role.READER)
    assert client.get(page).status_code == 200

    delete_group(actor=None, group=group)
    assert "no longer exists" in html_of(run.answered)
    assert not access.inbox(member).exists()


@pytest.mark.parametrize("controller", ["single", "tools"])
def test_an_instruction_finds_only_what_both_the_starter_and_the_reviewer_may_read(
    member, group, reviewer, canteens, model_server, controller
):
    other = make_member(member.tenant)
    other.user.groups.add(group.auth_group)
    grant(actor=None, target=canteens, holder=other, role=Role.READER)
    before = [ai("answer", binding=d.Binding(profile=True))]
    run = reviewing(member, before=before, group=group.pk, revision_controller=controller).by(reviewer)
    make_collection(member, {"wages.md": "The wages are wombatpeak."}, name="wombatpeak")
    make_collection(reviewer, {"wages.md": "The wages are egretmoor."})
    shared = make_collection(member, {"wages.md": "The wages are public."})
    grant(actor=None, target=shared, holder=reviewer, role=Role.READER)
    model_server.reset()
    if controller == "tools":
        model_server.queue(
            call("search_content", query="wages", collection=shared.name),
            call("search_content", query="wages", collection="womb"),
        )
    model_server.queue("Revised. [1]")
    run.do(decisions.revise, instruction="Add the wages.")
    sent = "".join(request.text for request in model_server.requests)
    assert [word in sent for word in ("are public", "wombatpeak", "egretmoor")] == [True, False, False]
    assert run.texts == ["Revised. [1]"]
    with pytest.raises(NotAvailable):
        access.open_review(other, run.review.pk)


def test_a_revision_uses_the_steps_model_or_else_the_platforms(member, canteens, model_server):
    sysadmin = add_user(email="sysadmin@example.com", password=PASSWORD, sysadmin=True)
    with in_tenant(None):
        main, own = (
            save_endpoint(actor=sysadmin, name=name, model=name, base_url=model_server.url, location="Bern")
            for name in ("main", "own")
        )
        set_task_models(actor=sysadmin, endpoints={"main": main})
    admin = make_member(member.tenant, admin=True)
    set_task_models(actor=admin, endpoints={"main": own})
    for chosen, name in ((None, "main"), (own.pk, "own")):
        run = reviewing(member, revision_endpoint=chosen)
        url, sent = (
            f"/api/reviews/{run.review.pk}/answers/1/revise/",
            {"version": 1, "instruction": "Shorter."},
        )
        assert signed_in(member).post(url, sent, "application/json").json()["state"] == "revising"
        drain()
        assert model_server.requests[-1].body["model"] == name
        assert run.review.entries.last().model == f"{name}, place of processing: Bern"


def test_an_answer_whose_document_is_lost_is_withheld_and_must_be_rejected(member, canteens):
    run = reviewing(
        member,
        before=[folder_loop(d.SearchStep(id="find", query="Friday", binding=d.Binding(current_folder=True)))],
    )
    run.do(decisions.revise, instruction="Shorter.")
    assert "review_text" in tables_holding("pike perch")
    delete_document(actor=member, document=document_at(canteens, "North/menu.md"))
    assert tables_holding("pike perch") == []
    with pytest.raises(Refusal, match="Reject them: 1"):
        run.confirm()
    run.do(decisions.set_rejected, rejected=True)
    run.confirm()
    assert "lentil stew" in html_of(run.answered)
    revoke(actor=None, target=canteens, holder=member)
    assert run.texts == [None, None]


def test_the_record_outlives_reviewer_starter_and_thread_and_their_texts_do_not(member, group, reviewer):
    run, admin = reviewing(member, group=group.pk).by(reviewer), make_member(member.tenant, admin=True)
    run.do(decisions.edit, text="=Trout")
    run.do(decisions.set_rejected, 2, rejected=True, reason="Stale stew.")
    run.confirm()
    url, email = f"/reviews/{run.review.pk}/record.", reviewer.user.email
    remove_member(actor=None, member=reviewer, heir=admin)
    sheet = openpyxl.load_workbook(io.BytesIO(signed_in(member).get(url + "xlsx").content)).active
    assert [(row[1], row[2], row[5]) for row in sheet.iter_rows(min_row=7, values_only=True)] == [
        (email, "Edited", "=Trout"),
        (email, "Rejected", "On Friday there is lentil stew. [1]"),
        (email, "Confirmed this text", "=Trout"),
        (email, "Confirmed the review", ""),
    ]
    assert sheet["F7"].data_type == "s"
    assert "Trout" not in signed_in(admin).get(url + "json").text

    delete_thread(thread=run.answered.message.thread)
    remove_member(actor=None, member=member, heir=admin)
    assert tables_holding("Trout") + tables_holding("Stale stew") == []
    accepted = signed_in(admin).get(url + "json").json()["entries"][-2]
    assert (accepted["by"], accepted["action"], accepted["sha256"]) == (email, "accepted", digest("=Trout"))
    assert str(Review.objects.get().pk) in signed_in(admin).get("/reviews/").text


def test_a_deleted_tenant_takes_its_reviews_along(member, canteens):
    reviewing(member).do(decisions.edit, text="Trout.")
    sysadmin = add_user(email="sysadmin@example.com", password=PASSWORD, sysadmin=True)
    assert "review_entry" in tables_holding(member.user.email)
    delete_tenant(actor=sysadmin, tenant=member.tenant, confirmation=member.tenant.slug)
    drain()
    assert tables_holding("Trout") + tables_holding(member.user.email) == []
