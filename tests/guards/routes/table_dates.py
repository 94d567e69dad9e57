"""A date column's calendar and reminder are for all who may open the table. Editors set the reminder."""

from tables.columns.actions import add_column
from tests.guards.routes import Route
from tests.guards.routes.saved_tables import EDITORS, VIEWERS, as_json, saved_table, table


def _dated(world):
    given = {"name": "Review on", "formula": "today() + 3 days"}
    return add_column(actor=world.owner, table=saved_table(world), given=given).name


def column(world):
    return {"column": world.once(_dated)}


def in_query(world, role):
    return {"query_params": column(world)}


ROUTES = [
    Route("tables:calendar", VIEWERS, table, data=column),
    Route("tables:reminder", VIEWERS, table, data=column),
    Route("tables:reminder", VIEWERS, table, "post", lambda world: {"muted": "yes"}, in_query),
    Route("tables:reminder", EDITORS, table, "post", lambda world: {"off": "yes"}, in_query),
    Route("api:table-dates-calendar", VIEWERS, table, data=column),
    Route("api:table-dates-reminders", VIEWERS, table),
    Route("api:table-dates-reminders", EDITORS, table, "post", lambda w: column(w) | {"days": None}, as_json),
]
