"""The routes that show and choose a collection's embedding model."""

from tests.guards.routes import Route
from tests.guards.routes.administration import api
from tests.guards.world import OWNER, READERS


def collection(world):
    return [world.collection.name]


ROUTES = [
    Route("knowledge:embedding", {OWNER}, collection),
    Route("knowledge:embedding", {OWNER}, collection, "post", lambda world: {"endpoint": ""}),
    api("collections-embedding", READERS, collection),
    api("collections-embedding", {OWNER}, collection, "patch", lambda world: {"endpoint": None}),
]
