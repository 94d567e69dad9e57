"""Comparing models is for a table's editors, and each comparison is its member's alone."""

from extraction.pipeline.visible_rows import findings_of
from knowledge.scope import Scope
from tables.evaluation.runs import start_evaluation
from tables.results.access import open_table
from tables.saving import save_answer
from tests.guards.routes import Route
from tests.guards.routes.saved_tables import EDITORS, as_json, saved_table, table
from tests.support.factories import drain
from tests.support.following import check_all


def _checked(world):
    findings = findings_of(world.message.run_id, Scope.for_member(world.owner), so_far=True)
    checked = save_answer(actor=world.owner, findings=findings, title="Checked")
    for one in saved_table(world).grants.all():
        checked.grants.create(member=one.member, role=one.role)
    check_all(world.owner, checked)
    return checked


def checked_table(world):
    return [world.once(_checked).pk]


def _evaluation(world):
    started = start_evaluation(open_table(world.owner, *checked_table(world)), models=["none"])
    drain()
    return [*checked_table(world), started.pk]


def evaluation(world):
    return world.once(_evaluation)


API = "api:table-evaluations"

ROUTES = [
    Route("tables:evaluations", EDITORS, table),
    Route("tables:evaluations", EDITORS, checked_table),
    Route("tables:evaluations", EDITORS, checked_table, "post", lambda world: {"model": "none"}),
    Route("tables:evaluation", EDITORS, evaluation),
    Route("tables:evaluation", EDITORS, evaluation, "post"),
    Route("tables:evaluation", EDITORS, evaluation, "post", lambda world: {"action": "delete"}),
    Route(f"{API}-estimate", EDITORS, checked_table),
    Route(f"{API}-evaluations", EDITORS, checked_table),
    Route(f"{API}-evaluations", EDITORS, checked_table, "post", lambda world: {"models": ["none"]}, as_json),
    Route(f"{API}-evaluation", EDITORS, evaluation),
    Route(f"{API}-evaluation", EDITORS, evaluation, "delete"),
    Route(f"{API}-stop", EDITORS, evaluation, "post"),
]
