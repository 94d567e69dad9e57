"""A saved table's pages follow the viewer's role."""

from tests.guards.routes import Route
from tests.guards.routes.saved_tables import EDITORS, REVIEWERS, VIEWERS, saved_table, table
from tests.guards.world import MEMBERS, OWNER


def entry(world):
    return saved_table(world).extraction.entries.get(document=world.document).pk


def cell(world):
    return table(world, entry(world), "0", 0)


def _check(world):
    return {"action": "check", "rows": f'{{"{entry(world)}-0": ""}}'}


def _correct(world):
    return {
        "row": f"{entry(world)}-0",
        "column": saved_table(world).extraction.plan.columns[0].name,
        "value": "7",
    }


ROUTES = [
    Route("tables:list", MEMBERS),
    Route("tables:save", {OWNER}, lambda world: [world.message.run_id], "post", lambda world: {"title": "A"}),
    *(Route(f"tables:{name}", VIEWERS, table) for name in ("table", "rows", "progress", "documents")),
    Route("tables:rows", VIEWERS, table, data=lambda world: {"sort": "look", "only": "open", "q": "cable"}),
    *(
        Route("tables:download", VIEWERS, lambda world, form=form: table(world, form))
        for form in ("csv", "xlsx", "json")
    ),
    Route("tables:reviewers", REVIEWERS, table),
    Route("tables:decide", REVIEWERS, table, "post", _check),
    Route("tables:decide", REVIEWERS, table, "post", lambda world: {"action": "accept"}),
    Route("tables:correct", REVIEWERS, table, "post", _correct),
    Route("tables:change", EDITORS, table, "post", lambda world: {"title": "Other"}),
    Route("tables:delete", {OWNER}, table, "post"),
    Route("tables:cell", REVIEWERS, cell),
    Route("tables:cell", REVIEWERS, cell, "post", lambda world: {"value": "7"}),
    Route("tables:new_row", REVIEWERS, table),
    Route("tables:new_row", REVIEWERS, table, "post", lambda world: {"entry": entry(world), "value-0": "7"}),
    Route("tables:retry", EDITORS, table, "post"),
    Route("tables:take_over", EDITORS, table, "post"),
    Route("tables:sources", EDITORS, cell),
    Route("tables:copy", VIEWERS, table, "post"),
]
