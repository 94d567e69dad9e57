"""Saves, lists, changes and deletes tables, and gives their rows."""

from typing import Any

from django.http import HttpResponseBase
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agents.threads import own_message
from extraction.pipeline.visible_rows import findings_of
from knowledge.scope import Scope
from tables import saving
from tables.api.base import SavedTableApi
from tables.api.versions import version_field
from tables.following.status import pending
from tables.results.access import OpenTable, open_table, role_of, tables_for
from tables.results.api_shapes import TableSerializer
from tables.results.as_json import listed_json
from tables.results.current_table import CurrentTable
from tables.results.exports import json_reply
from tables.results.locales import Formats, browser_formats
from tables.results.models import LONGEST_TITLE, Table
from tables.results.selection import Selection
from tables.results.stored_listing import listing_page, selection_listing
from tables.signing.downloads import download, exported
from tables.signing.signed_table import table_at
from tenants.errors import NotAvailable

PAGING = ("page", "page_size")


class PagedTableSerializer(TableSerializer):
    count = serializers.IntegerField(required=False, help_text="Of all rows, rejected ones included.")
    next = serializers.URLField(required=False, allow_null=True)
    previous = serializers.URLField(required=False, allow_null=True)


class WhichVersionSerializer(serializers.Serializer[Any]):
    version = version_field("A signed version. Without it, the current table.")


class SavedTableSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(read_only=True)
    title = serializers.CharField(max_length=LONGEST_TITLE)
    follow = serializers.BooleanField(
        default=True, help_text="Whether it takes up new and changed documents."
    )
    owner = serializers.CharField(source="owner.user.email", read_only=True, allow_null=True)
    role = serializers.SerializerMethodField(help_text="The caller's: reader, reviewer or editor.")
    pending = serializers.SerializerMethodField(help_text="How many documents wait to be read.")

    def get_role(self, table: Table) -> str | None:
        return role_of(self.context["request"].member, table)

    def get_pending(self, table: Table) -> int:
        return pending(open_table(self.context["request"].member, table.pk).findings)


class SaveAnswerSerializer(SavedTableSerializer):
    answer = serializers.UUIDField(write_only=True)


class SavedTables(SavedTableApi):
    serializer_class = SavedTableSerializer
    may_conflict = True

    def list(self, request: Request) -> Response:
        """The tables that the caller owns, or that are shared with them."""
        return self.paged(tables_for(self.actor).select_related("owner__user").order_by("title", "pk"))

    @extend_schema(request=SaveAnswerSerializer)
    def create(self, request: Request) -> Response:
        """Save an answer's table."""
        given = self.checked(SaveAnswerSerializer)
        run_id = own_message(self.actor, given.pop("answer")).run_id
        findings = findings_of(run_id, Scope.for_member(self.actor), so_far=True)
        if findings is None:
            raise NotAvailable(_("This answer has no table, or none yet."))
        return self.shown(saving.save_answer(actor=self.actor, findings=findings, **given), 201)

    def retrieve(self, request: Request, pk: str) -> Response:
        """One table."""
        return self.shown(self.opened().table)

    def partial_update(self, request: Request, pk: str) -> Response:
        """Rename a table, or say whether it follows its documents."""
        table = self.opened().table
        saving.update_table(actor=self.actor, table=table, **self.checked())
        return self.shown(table)

    def destroy(self, request: Request, pk: str) -> Response:
        """Delete a table with its edits, comments and signed versions."""
        saving.delete_table(actor=self.actor, table=self.opened().table)
        return Response(status=204)

    @extend_schema(
        parameters=[WhichVersionSerializer, *(OpenApiParameter(name, int) for name in PAGING)],
        responses=PagedTableSerializer,
    )
    @action(["get"], detail=True)
    def rows(self, request: Request, pk: str) -> HttpResponseBase:
        """The rows that the caller may read: all of them or, with `page` or `page_size`, one page."""
        opened = self.opened()
        found = Selection(self._asked_for(opened))
        if not request.query_params.keys() & PAGING:
            return json_reply(
                exported(opened, found.table, selection_listing(found), "json", self._formats())
            )
        lines = self.paginate_queryset(range(found.count())) or []
        page = listing_page(found, lines[0] if lines else 0, len(lines))
        listing = exported(opened, found.table, page, "json", self._formats())
        links = self.get_paginated_response([]).data
        del links["results"]
        return Response(links | listed_json(listing, with_keys=True))

    @extend_schema(
        parameters=[
            OpenApiParameter("form", str, "path", enum=["csv", "xlsx", "zip"]),
            WhichVersionSerializer,
        ],
        responses={(200, "*/*"): OpenApiTypes.BINARY},
    )
    @action(["get"], detail=True, url_path="export/(?P<form>csv|xlsx|zip)")
    def export(self, request: Request, pk: str, form: str) -> HttpResponseBase:
        """The caller's rows as a file, or the hand-over. Numbers and separators follow `Accept-Language`."""
        opened = self.opened()
        return download(opened, self._asked_for(opened), form, self._formats())

    def _asked_for(self, opened: OpenTable) -> CurrentTable:
        return table_at(opened, self.checked(WhichVersionSerializer).get("version"))

    def _formats(self) -> Formats:
        return browser_formats(self.request.headers.get("Accept-Language", ""))
