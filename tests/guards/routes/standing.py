"""Only an owner sets a collection's tables from documents; its readers query them."""

from extraction.plan import Plan
from tables.standing.definitions import save_standing_table, set_tables_as_datasets
from tests.guards.routes import Route
from tests.guards.routes.administration import api
from tests.guards.world import OWNER, READERS
from tests.support.factories import drain

PLAN = {"unit": "record", "record": "invoice line", "columns": [{"name": "Description"}]}
FORM = {
    "name": "more",
    "unit": "record",
    "record": "line",
    "column": "Amount",
    "type": "",
    "description": "",
    "of": "",
}


def make_tables(world):
    place = {"actor": world.owner, "collection": world.collection}
    set_tables_as_datasets(**place, enabled=True)
    save_standing_table(**place, name="lines", plan=Plan.model_validate(PLAN))
    drain()
    return world.collection.name


def papers(world):
    return [world.once(make_tables)]


def lines(world):
    return [*papers(world), "lines"]


def run(world):
    return [world.message.run_id]


ROUTES = [
    Route("standing:overview", {OWNER}, papers),
    Route("standing:overview", {OWNER}, papers, "post", lambda world: {"action": "off"}),
    Route("standing:new", {OWNER}, papers, "post", lambda world: FORM),
    Route("standing:edit", {OWNER}, lines),
    Route("standing:from_result", {OWNER}, run),
    Route("standing:from_result", {OWNER}, run, "post", lambda world: FORM | {"collection": "papers"}),
    api("tables-as-datasets", {OWNER}, papers, "patch", lambda world: {"enabled": True}),
    api("standing-tables", {OWNER}, papers),
    api("standing-table", {OWNER}, lines, "put", lambda world: PLAN),
    api("standing-table", {OWNER}, lines, "delete"),
    api("retry-tables", {OWNER}, papers, "post"),
    api("datasets-tables", READERS, papers),
]
