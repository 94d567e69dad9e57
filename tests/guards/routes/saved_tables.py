"""A saved table is its owner's. The reader reviews it, and the stranger may open it but reads no document."""

from extraction.pipeline.visible_rows import findings_of
from knowledge.scope import Scope
from tables.results.models import Role
from tables.saving import save_answer
from tests.guards.routes import Route
from tests.guards.world import MEMBERS, OWNER, READER, STRANGER

VIEWERS, REVIEWERS, EDITORS = {OWNER, READER, STRANGER}, {OWNER, READER}, {OWNER}


def _save(world):
    findings = findings_of(world.message.run_id, Scope.for_member(world.owner), so_far=True)
    saved = save_answer(actor=world.owner, findings=findings, title="Lines")
    saved.grants.create(member=world.members[READER], role=Role.REVIEWER)
    saved.grants.create(member=world.members[STRANGER], role=Role.READER)
    return saved


def saved_table(world):
    return world.once(_save)


def table(world, *more):
    return [saved_table(world).pk, *more]


def as_json(world, role):
    return {"content_type": "application/json"}


def _answer(world):
    return {"answer": str(world.message.run_id), "title": "Lines"}


ROUTES = [
    Route("api:saved-tables-list", MEMBERS),
    Route("api:saved-tables-list", {OWNER}, method="post", data=_answer, options=as_json),
    Route("api:saved-tables-detail", VIEWERS, table),
    Route("api:saved-tables-detail", EDITORS, table, "patch", lambda world: {"title": "Other"}, as_json),
    Route("api:saved-tables-detail", {OWNER}, table, "delete"),
    Route("api:saved-tables-rows", VIEWERS, table),
    Route("api:saved-tables-export", VIEWERS, lambda world: table(world, "csv")),
]
