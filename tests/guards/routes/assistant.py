"""The search strategy, an answer's sources, ratings, and the conversation viewer."""

from tests.guards.routes import Route
from tests.guards.routes.admin_site import TENANT_ADMINS
from tests.guards.routes.administration import api
from tests.guards.routes.saved_tables import as_json
from tests.guards.world import ADMIN, OWNER
from tests.support.assistant import Assistant


def answer(world):
    return Assistant.of(world.owner, conversation_viewer=True).ask("What does a cable cost?").message


def rated(world):
    return [world.message.run_id]


def thumb(world):
    return {"thumb": "down", "comment": "Wrong"}


ROUTES = [
    Route("admin:ratings", TENANT_ADMINS),
    api("admin-ratings-list", TENANT_ADMINS),
    Route("chat:rating", {OWNER}, rated, "post", thumb),
    Route("api:ratings-rating", {OWNER}, rated),
    Route("api:ratings-rating", {OWNER}, rated, "post", thumb, as_json),
    Route("api:ratings-rating", {OWNER}, rated, "delete"),
    Route("admin:search_strategy", TENANT_ADMINS),
    Route("admin:conversations", TENANT_ADMINS),
    # The admin may read no document, and so is shown no turn.
    Route("admin:conversation", {ADMIN}, lambda world: [world.once(answer).thread_id]),
    Route("admin:conversation", set(), lambda world: [world.thread.pk]),
    Route("chat:thread", {OWNER}, lambda world: [world.once(answer).thread_id]),
    api("admin-search-strategy", TENANT_ADMINS),
    api("retrievals-retrieval", {OWNER}, lambda world: [world.once(answer).run_id]),
]
