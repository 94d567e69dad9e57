"""A saved table's pages follow the viewer's role."""

from tests.guards.routes import Route
from tests.guards.routes.saved_tables import REVIEWERS, VIEWERS, saved_table, table
from tests.guards.world import MEMBERS


def entry(world):
    return saved_table(world).extraction.entries.get(document=world.document).pk


def cell(world):
    return table(world, entry(world), "0", 0)


ROUTES = [
    Route("tables:list", MEMBERS),
    Route("tables:table", VIEWERS, table),
    Route("tables:cell", REVIEWERS, cell),
    Route("tables:cell", REVIEWERS, cell, "post", lambda world: {"value": "7"}),
    Route("tables:new_row", REVIEWERS, table),
    Route("tables:new_row", REVIEWERS, table, "post", lambda world: {"entry": entry(world), "value-0": "7"}),
    Route("tables:copy", VIEWERS, table, "post"),
]
