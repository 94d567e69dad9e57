import io
from contextlib import contextmanager
from datetime import timedelta

import openpyxl
import pytest
from django.db.models.functions import Now
from django.urls import reverse

from jobs.leases import sweep
from jobs.models import Job, Run
from jobs.runs import stop_run
from jobs.work import Work
from tenants.errors import Conflict, Forbidden, Refusal
from tests.guards.traces import tables_holding
from tests.support.factories import drain
from tests.support.model_server import unauthorized
from tests.support.reviews import reviewing
from tests.support.web import signed_in
from tests.support.workflows import ai, folder_loop, html_of, item_in, items_in, list_loop, listing, quoting
from workflows import definition as d
from workflows.retry import retry_item
from workflows.review import decisions
from workflows.review.audit_record import export_record

PERCH, STEW = "On Friday there is pike perch. [1]", "On Friday there is lentil stew. [1]"


def test_the_run_waits_without_a_job_and_later_steps_run_once_on_the_reviewed_text(
    member, canteens, model_server
):
    run = reviewing(member, after=[ai("letter", "Write the letter.", context=[d.Link(step="review")])])
    Run.objects.update(created_at=Now() - timedelta(days=40))
    sweep()
    drain()
    assert (run.answered.run.state, Job.objects.filter(state__in=Job.OPEN).count()) == ("waiting", 0)
    assert (run.texts, [one.sources[0].name for one in run.answers]) == (
        [PERCH, STEW],
        ["North/menu.md", "South/menu.md"],
    )
    assert "Open the review" in html_of(run.answered)
    run.do(decisions.edit, text="Trout, see [1] and [2].")
    assert len(model_server.requests) == 2
    run.confirm()
    with pytest.raises(Conflict, match="closed"):
        run.confirm()
    (letter,) = model_server.requests[2:]
    assert ("Trout" in letter.text, "perch" in letter.text) == (True, False)
    assert run.answered.prose == (
        "## North\n\nTrout, see [1] and \\[2].\n\n## South\n\nOn Friday there is lentil stew. [2]"
    )


def test_a_revision_shows_its_difference_and_can_be_undone(member, canteens, model_server):
    run = reviewing(member)
    model_server.queue("On Saturday there is pike perch. [1]")
    decisions.revise(actor=member, seen=run.seen(), instruction="Say Saturday {{request}} $x.")
    with pytest.raises(Conflict, match="still being worked on"):
        run.confirm()
    with pytest.raises(Conflict, match="is revising"):
        run.do(decisions.edit, text="Mine.")
    drain()
    assert "Say Saturday {{request}} $x." in model_server.requests[-1].text
    assert [piece for piece in run.answers[0].difference if piece[0] != "same"] == [
        ("removed", "Friday "),
        ("added", "Saturday "),
    ]
    assert run.answered.run.state == "waiting"
    run.do(decisions.undo)
    assert run.texts == [PERCH, STEW]

    model_server.queue(unauthorized())
    run.do(decisions.revise, instruction="Shorter.")
    assert (run.texts[0], run.answers[0].instruction, run.answered.run.state) == (
        PERCH,
        "Shorter.",
        "waiting",
    )


def test_a_revision_that_cites_nothing_is_marked(member, canteens, model_server):
    run = reviewing(member)
    browser, card = signed_in(member), reverse("review:answer", args=[run.review.pk, 1])
    assert "Without a source" not in browser.get(card, headers={"HX-Request": "true"}).text
    model_server.queue("On Friday there is lobster.")
    run.do(decisions.revise, instruction="Say lobster.")
    shown = browser.get(card, headers={"HX-Request": "true"}).text
    assert ("Changed" in shown, "Without a source" in shown) == (True, True)


def test_the_admin_can_allow_confirming_only(member, canteens):
    run = reviewing(member, may_edit=False, may_revise=False)
    with pytest.raises(Forbidden):
        run.do(decisions.edit, text="Trout.")
    with pytest.raises(Forbidden):
        run.do(decisions.revise, instruction="Shorter.")
    page = signed_in(member).get(f"/reviews/{run.review.pk}/").text
    assert ("form=edit" in page, "form=revise" in page, "form=reject" in page) == (False, False, True)
    run.do(decisions.set_rejected, rejected=True, reason="Out of date.")
    run.confirm()
    assert run.answered.prose == f"## North\n\nNo answer: Rejected in the review.\n\n## South\n\n{STEW}"


def test_two_reviewers_cannot_overwrite_each_other_or_confirm_an_unseen_change(member, group, reviewer):
    run = reviewing(member, group=group.pk).by(reviewer)
    stale, version, client = run.seen(), run.version, signed_in(reviewer)
    run.do(decisions.edit, text="Trout.")
    url = f"/reviews/{run.review.pk}/answers/1/"
    card = client.post(url, {"action": "edit", "version": stale.version, "text": "Carp <b>"}).text
    assert all(
        text in card for text in ("has changed this answer", "<p>Trout.</p>", "Carp &lt;b&gt;</textarea>")
    )
    assert run.texts[0] == "Trout."
    sent = {"version": version, "versions": "1 1"}
    assert "Changed: 1." in client.post(f"/reviews/{run.review.pk}/confirm/", sent, follow=True).text
    confirm = f"/api/reviews/{run.review.pk}/confirm/"
    assert client.post(confirm, {"version": version}, "application/json").status_code == 409
    assert (
        client.post(
            confirm,
            {"version": client.get(f"/api/reviews/{run.review.pk}/").json()["version"]},
            "application/json",
        ).status_code
        == 204
    )
    assert "Trout." in run.answered.prose


def test_ending_or_stopping_the_run_closes_the_review_and_runs_nothing_more(member, canteens):
    ended, stopped = reviewing(member), reviewing(member)
    decisions.end(actor=member, review_id=ended.review.pk, reason="Wrong week.")
    decisions.revise(actor=member, seen=stopped.seen(), instruction="Shorter.")
    stop_run(stopped.answered.run)
    drain()
    for run, action in ((ended, "ended"), (stopped, "closed")):
        assert (run.answered.run.state, run.review.state, run.review.entries.last().action) == (
            "stopped",
            "ended",
            action,
        )
        assert "Download" not in html_of(run.answered)
        assert run.answers[0].state == "unchanged"


def test_a_retried_item_joins_the_review_and_leaves_the_other_edits(member, canteens, model_server):
    model_server.respond = lambda request: unauthorized() if item_in(request) == "South" else quoting(request)
    run = reviewing(member)
    run.do(decisions.edit, text="Trout.")
    assert [one.state for one in run.answers] == ["changed", "failed"]
    model_server.respond = quoting
    retry_item(member=member, run_id=run.answered.run.pk, item_id=run.answers[1].answer.item_id)
    with pytest.raises(Conflict):
        run.confirm()
    drain()
    assert run.texts == ["Trout.", STEW]
    with pytest.raises(Refusal, match="empty"):
        run.do(decisions.edit, text=" \n")


def test_an_answer_that_looks_like_a_workbooks_markup_stays_text_in_the_record(member, canteens):
    run = reviewing(member)
    run.do(decisions.edit, text="<r>Fish & chips</r>")
    data = export_record(member=member, review_id=run.review.pk, form="xlsx").content
    cells = [
        str(cell).strip() for row in openpyxl.load_workbook(io.BytesIO(data)).active.values for cell in row
    ]
    assert "<r>Fish & chips</r>" in cells


def test_a_retry_leaves_a_hand_written_answer_and_is_one_undo_away(member, canteens, model_server):
    model_server.respond = lambda request: unauthorized() if item_in(request) == "South" else quoting(request)
    run = reviewing(member)
    run.do(decisions.edit, 2, text="Dumplings.")
    model_server.respond = quoting
    retry_item(member=member, run_id=run.answered.run.pk, item_id=run.answers[1].answer.item_id)
    drain()
    assert run.texts == [PERCH, "Dumplings."]
    run.do(decisions.undo, 2)
    assert run.texts == [PERCH, STEW]


def test_a_hand_written_answer_stays_with_its_question_when_a_retry_gives_other_items(
    member, canteens, model_server
):
    def respond(request):
        if "List them." in request.text:
            return {"entries": ["Stew", "Perch"] if "lentil" in request.text else ["Perch", "Bread"]}
        return unauthorized() if item_in(request) == "South" and failing else quoting(request)

    failing, model_server.respond = True, respond
    dishes = list_loop(ai("dish")).model_copy(update={"id": "dishes"})
    run = reviewing(member, before=[folder_loop(), listing(context=[d.Link(step="loop")]), dishes])
    run.do(decisions.edit, 1, text="Fried.")
    run.do(decisions.edit, 2, text="Rye.")
    failing = False
    retry_item(member=member, run_id=run.answered.run.pk, item_id=items_in(run.answered)["South"].item.pk)
    drain()
    answers = dict(zip([one.label for one in run.answers], run.texts, strict=True))
    assert answers == {"Perch": "Fried.", "Bread": "Rye.", "Stew": "Nothing."}


@pytest.mark.parametrize("controller", ["single", "tools"])
def test_a_revision_is_cancelled_while_its_model_is_silent(
    member, canteens, model_server, monkeypatch, controller
):
    run, client = reviewing(member, revision_controller=controller), signed_in(member)
    url = f"/api/reviews/{run.review.pk}/answers/1/cancel/"

    @contextmanager
    def cancelled_during_the_call(work):
        yield
        assert "Cancel the revision" in client.get(f"/reviews/{run.review.pk}/").text
        assert client.post(url, {"version": 2}, "application/json").json()["state"] == "unchanged"
        assert run.answered.run.state == "waiting"

    monkeypatch.setattr(Work, "slot", cancelled_during_the_call)
    model_server.queue("Too late.")
    run.do(decisions.revise, instruction="Shorter.")
    assert (run.texts[0], run.answers[0].instruction) == (PERCH, "Shorter.")
    assert run.review.entries.last().action == "revision_cancelled"
    assert tables_holding("Too late") == []
    assert client.post(url, {"version": 3}, "application/json").status_code == 400
    run.confirm()
    assert run.answered.run.state == "done"
