"""The top-level routes."""

from django.contrib.auth.decorators import login_not_required
from django.urls import include, path
from django.views.i18n import set_language

from config.health import healthz
from config.monitoring.metrics import metrics

handler404 = "tenants.api.refusals.not_found"
handler500 = "tenants.api.refusals.internal_error"
urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("metrics", metrics, name="metrics"),
    path("language/", login_not_required(set_language), name="set_language"),
    path("api/", include("config.api")),
    path("v1/", include("chat.openai_api.urls")),
    path("admin/", include("tenants.adminsite.urls")),
    path("accounts/", include("accounts.pages.urls")),
    path("knowledge/", include("knowledge.pages.urls")),
    path("search/", include("knowledge.search.pages")),
    path("datasets/", include("knowledge.datasets.pages")),
    path("standing/", include("extraction.standing.pages")),
    path("connect/", include("chat.mcp.pages")),
    path("results/", include("extraction.results.urls")),
    path("reviews/", include("workflows.review.urls")),
    path("workflows/runs/", include("workflows.pages")),
    path("documents/", include("knowledge.viewer.urls")),
    path("", include("chat.urls")),
]
