"""The expiry and the metrics."""

from tests.guards.routes import Route
from tests.guards.routes.admin_site import TENANT_ADMINS
from tests.guards.routes.administration import api

ROUTES = [
    # No role opens it; only the operator's token does.
    Route("metrics", set()),
    Route("admin:expiry", TENANT_ADMINS),
    api("admin-expiry", TENANT_ADMINS),
    api("admin-expiry", TENANT_ADMINS, method="patch", data=lambda world: {"days": 30}),
]
