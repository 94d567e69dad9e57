"""The search page and the REST route. Every document's marker word stands beside "Cable"."""

from tests.guards.routes import Route
from tests.guards.routes.administration import api
from tests.guards.routes.metadata import described
from tests.guards.world import MEMBERS, READERS


def asking(**values):
    return lambda world: world.once(described) or {"q": "Cable", **values}


ROUTES = [
    route
    for roles, data in [(MEMBERS, asking()), (READERS, asking(collection="papers"))]
    for route in (
        Route("search:page", roles, data=data),
        Route("search:keys", roles, data=data),
        api("search", roles, data=data),
    )
] + [api("search", MEMBERS, method="post", data=asking(filter={"$not": {"type": "pdf"}}))]
