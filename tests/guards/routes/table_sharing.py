"""All who may open a table see with whom it is shared. Only editors change that."""

from tests.guards.routes import Route
from tests.guards.routes.saved_tables import EDITORS, VIEWERS, as_json, saved_table, table
from tests.guards.world import STRANGER


def _by_address(world):
    return {"member": world.members[STRANGER].user.email, "role": "reviewer"}


def _by_id(world):
    return {"holder": f"member-{world.members[STRANGER].pk}", "role": "reviewer"}


def _grant(world):
    return table(world, saved_table(world).grants.get(member=world.members[STRANGER]).pk)


ROUTES = [
    Route("api:table-grants-grants", VIEWERS, table),
    Route("api:table-grants-grants", EDITORS, table, "post", _by_address, as_json),
    Route("api:table-grants-unshare", EDITORS, _grant, "delete"),
    Route("tables:share", VIEWERS, table),
    Route("tables:share", EDITORS, table, "post", _by_id),
]
