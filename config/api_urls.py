"""The routes of the REST API. As in the admin, `admin/` is a tenant admin's and `platform/` a sysadmin's."""

from typing import Any

from django.urls import path
from drf_spectacular.views import SpectacularAPIView
from rest_framework.routers import SimpleRouter

from accounts.api import keys
from administration.api import people, reports, tenants
from administration.expiry.api import Expiry
from agents.api import profiles
from agents.retrieval.api import Retrievals, SearchStrategyApi
from chat.api import answers, ratings, threads
from knowledge.api import access, administration, collections, documents
from knowledge.datasets import api as datasets
from knowledge.metadata.api import Metadata
from knowledge.search.api import SearchApi
from knowledge.search.embedder_api import Embedding
from knowledge.sources import api as sources
from providers.api import endpoints
from tables.api import queries as table_queries
from tables.api import saved as saved_tables
from tables.api.columns import TableColumns
from tables.api.dates import TableDates
from tables.api.edits import TableEdits
from tables.api.evaluations import TableEvaluations
from tables.api.grants import TableGrants
from tables.api.matches import Matches
from tables.api.templates import TableTemplates
from tables.api.versions import TableVersions
from tables.results.api import Tables
from tables.standing import api as standing
from workflows.api import WorkflowRuns
from workflows.editor import api as workflow_editor
from workflows.review.api import Reports, Reviews

VIEW_SETS: dict[str, Any] = {
    "collections": collections.Collections,
    "folders": collections.Folders,
    "documents": documents.Documents,
    "mail-servers": sources.OwnMailServers,
    "server-folders": sources.OwnRoots,
    "holders": access.Holders,
    "appointed-owners": access.AppointedOwners,
    "profiles": threads.UsableProfiles,
    "threads": threads.Threads,
    "answers": answers.Answers,
    "reviews": Reviews,
    "keys": keys.Keys,
    "admin/members": people.Members,
    "admin/invitations": people.Invitations,
    "admin/groups": people.Groups,
    "admin/blueprints": profiles.Blueprints,
    "admin/profiles": profiles.Profiles,
    "admin/knowledge-bases": administration.KnowledgeBases,
    "admin/grants": administration.Grants,
    "admin/models": endpoints.Models,
    "admin/model-choices": endpoints.ModelChoices,
    "admin/ratings": ratings.ProfileRatings,
    "admin/usage": reports.UsageReport,
    "admin/audit": reports.AuditLog,
    "platform/tenants": tenants.Tenants,
    "platform/queues": tenants.Queues,
    "platform/failed-jobs": tenants.FailedJobs,
    "platform/models": endpoints.PlatformModels,
    "platform/allowed-addresses": endpoints.AllowedAddresses,
    "platform/mail-servers": sources.MailServers,
    "platform/server-folders": sources.Roots,
    "platform/usage": reports.PlatformUsage,
    "platform/audit": reports.PlatformAuditLog,
}
router = SimpleRouter()
for prefix, view_set in VIEW_SETS.items():
    router.register(prefix, view_set, prefix.replace("/", "-"))
router.register("answers", WorkflowRuns, "workflow-runs")
router.register("answers", Reports, "reports")
router.register("answers", Tables, "tables")
router.register("tables", saved_tables.SavedTables, "saved-tables")
router.register("tables", TableEdits, "table-edits")
router.register("tables", TableGrants, "table-grants")
router.register("tables", TableVersions, "table-versions")
router.register("tables", TableColumns, "table-columns")
router.register("matches", Matches, "matches")
router.register("tables", table_queries.TableQueries, "table-queries")
router.register("tables", TableDates, "table-dates")
router.register("tables", TableEvaluations, "table-evaluations")
router.register("table-templates", TableTemplates, "table-templates")
router.register("answers", ratings.AnswerRating, "ratings")
router.register("answers", Retrievals, "retrievals")

app_name = "api"
urlpatterns = [
    path("schema/", SpectacularAPIView.as_view(), name="schema"),
    path("documents/<int:pk>/metadata/", Metadata.as_view(), name="documents-metadata"),
    path("collections/<slug:name>/embedding/", Embedding.as_view(), name="collections-embedding"),
    path("search/", SearchApi.as_view(), name="search"),
    path("admin/second-factor/", people.SecondFactor.as_view(), name="admin-second-factor"),
    path("admin/sso/", people.Provider.as_view(), name="admin-sso"),
    path("admin/budget/", reports.Budget.as_view(), name="admin-budget"),
    path("admin/expiry/", Expiry.as_view(), name="admin-expiry"),
    path("admin/search-strategy/", SearchStrategyApi.as_view(), name="admin-search-strategy"),
    path("admin/task-models/", endpoints.TaskModels.as_view(), name="admin-task-models"),
    path("platform/task-models/", endpoints.PlatformTaskModels.as_view(), name="platform-task-models"),
    path("collections/<slug:name>/source/", sources.CollectionSource.as_view(), name="source"),
    path("collections/<slug:name>/source/sync/", sources.SourceSync.as_view(), name="source-sync"),
    path(
        "collections/<slug:name>/source/restrictions/",
        sources.SourceRestrictions.as_view(),
        name="source-restrictions",
    ),
    *datasets.urlpatterns,
    *workflow_editor.urlpatterns,
    *standing.urlpatterns,
    *table_queries.urlpatterns,
    *router.urls,
]
