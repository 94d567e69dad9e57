"""The search strategy, an answer's sources, and the conversation viewer."""

from tests.guards.routes import Route
from tests.guards.routes.admin_site import TENANT_ADMINS
from tests.guards.routes.administration import api
from tests.guards.world import ADMIN, OWNER
from tests.support.assistant import Assistant


def answer(world):
    return Assistant.of(world.owner, conversation_viewer=True).ask("What does a cable cost?").message


ROUTES = [
    Route("admin:search_strategy", TENANT_ADMINS),
    Route("admin:conversations", TENANT_ADMINS),
    # The admin may read no document, and so is shown no turn.
    Route("admin:conversation", {ADMIN}, lambda world: [world.once(answer).thread_id]),
    Route("admin:conversation", set(), lambda world: [world.thread.pk]),
    Route("chat:thread", {OWNER}, lambda world: [world.once(answer).thread_id]),
    api("admin-search-strategy", TENANT_ADMINS),
    api("retrievals-retrieval", {OWNER}, lambda world: [world.once(answer).run_id]),
]
