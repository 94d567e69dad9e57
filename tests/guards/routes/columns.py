"""Columns are for a table's editors. A template is for all, and its author's or an admin's to remove."""

from tables.columns.templates import save_template
from tables.columns.trials import try_column
from tests.guards.routes import Route
from tests.guards.routes.saved_tables import EDITORS, VIEWERS, as_json, saved_table, table
from tests.guards.world import ADMIN, MEMBERS, OUTSIDER, OWNER, READERS
from tests.support.factories import drain


def _template(world):
    return save_template(actor=world.owner, table=saved_table(world), title="Ours").id


def _trial(world):
    run = try_column(actor=world.owner, table=saved_table(world), name=None, given={"name": "Item"})
    drain()
    return run.pk


def template(world):
    return [world.once(_template)]


def column(world):
    return table(world, saved_table(world).extraction.plan.columns[0].name)


def _new_table(world):
    return {
        "title": "Own",
        "record": "invoice",
        "lines": 1,
        "0-name": "Seller",
        "collection": world.collection.pk,
    }


def _as_template(world):
    return {"table": saved_table(world).pk, "title": "Further"}


def _places(world):
    return {"places": [world.collection.name]}


NEW = {"name": "Twice", "kind": "formula", "formula": "2 * 2"}

ROUTES = [
    Route("api:table-columns-columns", VIEWERS, table),
    Route("api:table-columns-columns", EDITORS, table, "post", lambda world: {"name": "Seller"}, as_json),
    Route("api:table-columns-column", EDITORS, column, "patch", lambda world: {"name": "Other"}, as_json),
    Route("api:table-columns-column", EDITORS, column, "delete"),
    Route("api:table-templates-list", MEMBERS),
    Route("api:table-templates-list", EDITORS, method="post", data=_as_template, options=as_json),
    Route("api:table-templates-detail", MEMBERS - {OUTSIDER}, template),
    Route("api:table-templates-detail", {OWNER, ADMIN}, template, "delete"),
    Route("api:table-templates-tables", READERS, template, "post", _places, as_json),
    Route("tables:new", MEMBERS),
    Route("tables:new", READERS, method="post", data=_new_table),
    Route("tables:delete_template", {OWNER, ADMIN}, template, "post"),
    Route("tables:column", EDITORS, table),
    Route("tables:column", EDITORS, table, "post", lambda world: NEW),
    Route("tables:column", EDITORS, table, "post", lambda world: NEW | {"action": "try"}),
    Route("tables:trial", EDITORS, lambda world: table(world, world.once(_trial))),
    Route("tables:as_template", EDITORS, table),
    Route("tables:as_template", EDITORS, table, "post", lambda world: {"title": "Further"}),
]
