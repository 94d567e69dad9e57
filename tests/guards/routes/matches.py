"""A match of the owner's saved table with a second one, which has the same grants."""

from extraction.pipeline.visible_rows import findings_of
from knowledge.scope import Scope
from tables.matching.actions import create_match, decide, update_match
from tables.matching.result import Result
from tables.matching.rules import Rule
from tables.results.models import Role
from tables.saving import save_answer
from tests.guards.routes import Route
from tests.guards.routes.saved_tables import EDITORS, REVIEWERS, VIEWERS, as_json, saved_table
from tests.guards.world import MEMBERS, OWNER, READER, STRANGER


def _make(world):
    owner, left, scope = world.owner, saved_table(world), Scope.for_member(world.owner)
    right = save_answer(
        actor=owner, findings=findings_of(world.message.run_id, scope, so_far=True), title="Two"
    )
    for role in (READER, STRANGER):
        right.grants.create(member=world.members[role], role=Role.READER)
    match = create_match(actor=owner, kind="columns", left=left, right=right)
    name = right.extraction.plan.columns[0].name
    match = update_match(actor=owner, match_id=match.pk, rule=Rule(kind="columns", keys=[(name, name)]))
    result = Result(match, scope)
    pairing = next(each for each in result.pairings if "Cable" in each.left[0].keys[0])
    keys = {"left": [pairing.left[0].key], "right": [pairing.right[0].key]}
    return match, pairing.name, keys, decide(actor=owner, match_id=match.pk, together=True, **keys).pk


def match(world, *more):
    return [world.once(_make)[0].pk, *more]


def _sides(world):
    made = world.once(_make)[0]
    return made.left_table_id, made.right_table_id


def _new(world):
    return {
        "kind": "columns",
        **{s: {"table": pk} for s, pk in zip(("left", "right"), _sides(world), strict=True)},
    }


def _new_form(world):
    return {
        name: f"table-{value['table']}" if name != "kind" else value for name, value in _new(world).items()
    }


def _split(world):
    return world.once(_make)[2] | {"together": False}


ROUTES = [
    Route("tables:new_match", MEMBERS),
    Route("tables:new_match", {OWNER}, method="post", data=_new_form),
    Route("tables:match", VIEWERS, match),
    Route("tables:match_sources", REVIEWERS, match, data=lambda world: {"of": world.once(_make)[1]}),
    Route("tables:match_decide", REVIEWERS, match, "post", lambda world: {"split": world.once(_make)[1]}),
    Route("tables:match_rule", EDITORS, match),
    Route("tables:match_rule", EDITORS, match, "post", lambda world: {"title": "Other"}),
    Route("tables:match_delete", EDITORS, match, "post"),
    *(
        Route("tables:match_download", VIEWERS, lambda w, form=form: match(w, form))
        for form in ("json", "xlsx")
    ),
    Route("api:matches-list", MEMBERS),
    Route("api:matches-list", {OWNER}, method="post", data=_new, options=as_json),
    Route("api:matches-detail", VIEWERS, match),
    Route("api:matches-detail", EDITORS, match, "patch", lambda world: {"title": "Other"}, as_json),
    Route("api:matches-detail", EDITORS, match, "delete"),
    Route("api:matches-result", VIEWERS, match),
    Route("api:matches-export", VIEWERS, lambda world: match(world, "csv")),
    Route("api:matches-decisions", REVIEWERS, match, "post", _split, as_json),
    Route("api:matches-decision", REVIEWERS, lambda world: match(world, world.once(_make)[3]), "delete"),
]
