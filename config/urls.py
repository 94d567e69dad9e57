"""The top-level routes."""

from django.contrib.auth.decorators import login_not_required
from django.urls import include, path
from django.views.i18n import set_language

from ops.monitoring.metrics import metrics
from ops.web.health import healthz
from workflows.review.access import shared_attachment

handler404 = "tenants.api.errors.not_found"
handler500 = "tenants.api.errors.internal_error"
urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("metrics", metrics, name="metrics"),
    path("language/", login_not_required(set_language), name="set_language"),
    path("api/", include("config.api_urls")),
    path("v1/", include("api.openai.urls")),
    path("admin/", include("tenants.adminsite.urls")),
    path("accounts/", include("accounts.pages.urls")),
    path("knowledge/", include("knowledge.pages.urls")),
    path("search/", include("knowledge.search.pages")),
    path("datasets/", include("knowledge.datasets.pages")),
    path("standing/", include("tables.standing.pages")),
    path("connect/", include("api.mcp.pages")),
    path("results/", include("tables.results.urls")),
    path("tables/", include("tables.pages.urls")),
    path("reviews/", include("workflows.review.urls")),
    path("workflows/runs/", include("workflows.pages")),
    path("documents/", include("knowledge.viewer.urls"), {"shared": shared_attachment}),
    path("", include("api.mcp.oauth.views")),
    path("", include("chat.urls")),
]
