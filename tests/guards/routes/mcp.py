"""A collection's system prompts, and OAuth. /mcp is no route of Django's: see tests/guards/test_mcp.py."""

from accounts.connectors import own_connectors
from tests.guards.routes import Route
from tests.guards.routes.people import as_json
from tests.guards.world import EVERYONE, MEMBERS, OWNER, READERS
from tests.support.connector import CALLBACK, Connector


def _connected(world):
    return Connector().connect(world.client(OWNER))


def _asking(world):
    return world.once(_connected).request


def _connector(world):
    world.once(_connected)
    return [own_connectors(world.owner).get().pk]


def _own_token(field, **more):
    def form(world):
        app = world.once(_connected)
        return {"client_id": app.client_id, field: app.tokens["refresh_token"], **more}

    return form


ROUTES = [
    Route("mcp:connect", READERS, lambda world: [world.collection.name]),
    Route("oauth:resource", EVERYONE),
    Route("oauth:resource_at_root", EVERYONE),
    Route("oauth:server", EVERYONE),
    Route(
        "oauth:registration",
        EVERYONE,
        method="post",
        data=lambda w: {"redirect_uris": [CALLBACK]},
        options=as_json,
    ),
    Route("oauth:authorization", MEMBERS, data=_asking),
    Route(
        "oauth:authorization",
        MEMBERS,
        method="post",
        data=lambda world: {"decision": "allow"},
        options=lambda world, role: {"query_params": _asking(world)},
    ),
    # Whoever holds the token, since no cookie counts here.
    Route(
        "oauth:token", EVERYONE, method="post", data=_own_token("refresh_token", grant_type="refresh_token")
    ),
    Route(
        "oauth:token",
        set(),
        method="post",
        data=lambda world: {"grant_type": "refresh_token", "refresh_token": "x"},
    ),
    Route("oauth:revocation", EVERYONE, method="post", data=_own_token("token")),
    Route("accounts:disconnect", {OWNER}, _connector, "post"),
]
