"""The inbox, a review with its record, and a report's files."""

from accounts.groups import save_group
from tests.guards.routes import Route
from tests.guards.routes.administration import api
from tests.guards.world import ADMIN, MEMBERS, OWNER, READER, READERS, STRANGER
from tests.support.reviews import reviewing
from tests.support.workflows import workflow_chat
from workflows import definition as d
from workflows.review import decisions

SEARCH = d.SearchStep(id="find", query="Cable")


def waiting(world):
    """The owner's run, edited once. Of its two reviewers, only the reader may read its document."""
    group = save_group(actor=None, name="Reviewers", members=[world.members[READER], world.members[STRANGER]])
    run = reviewing(world.owner, before=[SEARCH], group=group.pk).by(world.members[READER])
    run.do(decisions.edit, text=run.texts[0] + "\n\nChecked.")
    return run.review.pk


def reported(world):
    return workflow_chat(world.owner, SEARCH, d.ReportStep(id="report")).ask("Cable").run.pk


def review(*more):
    return lambda world: [world.once(waiting), *more]


def seen(**more):
    return lambda world: {"version": 2, **more}


ROUTES = [
    Route("review:inbox", MEMBERS),
    Route("review:page", READERS, review()),
    Route("review:answer", READERS, review(1)),
    Route("review:answer", {READER}, review(1), "post", seen(action="edit", text="Other.")),
    Route("review:confirm", {READER}, review(), "post", seen()),
    Route("review:end", READERS, review(), "post"),
    Route("review:record", READERS | {ADMIN}, review("xlsx")),
    Route("review:report", {OWNER}, lambda world: [world.once(reported), "report", "docx"]),
    api("reports-download", {OWNER}, lambda world: [world.once(reported), "md"]),
    api("reviews-list", MEMBERS),
    api("reviews-records", MEMBERS),
    api("reviews-detail", READERS, review()),
    api("reviews-record", READERS | {ADMIN}, review("json")),
    api("reviews-edit", {READER}, review(1), "post", seen(text="Other.")),
    api("reviews-undo", {READER}, review(1), "post", seen()),
    api("reviews-reject", {READER}, review(1), "post", seen()),
    api("reviews-restore", {READER}, review(1), "post", seen()),
    # There is no model here; tests/workflows/review has the case that is allowed.
    api("reviews-revise", set(), review(2), "post", seen(instruction="Shorter.")),
    api("reviews-cancel", set(), review(2), "post", seen()),
    api("reviews-confirm", {READER}, review(), "post", seen()),
    api("reviews-end", READERS, review(), "post"),
]
