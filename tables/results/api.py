"""The REST routes of an answer's table: its JSON, its exports and its edits."""

from django.http import HttpResponseBase
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request

from agents.api.own_answers import OwnAnswerApi
from extraction.pipeline.visible_rows import Findings, findings_of
from knowledge.scope import Scope
from tables.results.access import audit_details
from tables.results.api_shapes import TableSerializer
from tables.results.edit_api import EditRoutes
from tables.results.exports import download_of, json_reply
from tables.results.listing import Listing
from tables.results.locales import browser_formats
from tables.results.stored_listing import current_listing
from tenants.audit import audit
from tenants.errors import NotAvailable


def _no_table() -> NotAvailable:
    return NotAvailable(_("This answer has no table, or none yet."))


class Tables(EditRoutes, OwnAnswerApi):
    def findings(self) -> Findings:
        if findings := findings_of(self.get_object().run_id, Scope.for_member(self.actor), so_far=True):
            return findings
        raise _no_table()

    def _exported(self, form: str) -> Listing:
        findings = self.findings()
        listing = current_listing(findings)
        audit(self.actor, "table.exported", **audit_details(findings), format=form, rows=listing.kept)
        return listing

    @extend_schema(responses=TableSerializer)
    @action(["get"], detail=True)
    def table(self, request: Request, pk: str) -> HttpResponseBase:
        """All rows that the extraction has found so far. Each row and document has a `key` for edits."""
        return json_reply(self._exported("json"))

    @extend_schema(
        parameters=[OpenApiParameter("form", str, "path", enum=["csv", "xlsx"])],
        responses={(200, "*/*"): OpenApiTypes.BINARY},
    )
    @action(["get"], detail=True, url_path="export/(?P<form>csv|xlsx)")
    def export(self, request: Request, pk: str, form: str) -> HttpResponseBase:
        """The table as a file. Numbers and separators follow `Accept-Language`."""
        formats = browser_formats(request.headers.get("Accept-Language", ""))
        return download_of(self._exported(form), form, formats, f"auslese.{form}")
