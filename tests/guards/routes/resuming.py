"""Resuming a failed answer."""

from tests.guards.routes import Route
from tests.guards.routes.administration import api
from tests.guards.routes.workflow_runs import failed
from tests.guards.world import OWNER

ROUTES = [
    Route("chat:resume", {OWNER}, lambda world: world.once(failed)[:1], "post"),
    api("answers-resume", {OWNER}, lambda world: world.once(failed)[:1], method="post"),
]
