"""Lists, saves and removes templates of tables, and makes a table from one."""

from typing import Any

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import GenericViewSet

from knowledge.scope import Scope
from tables.api.columns import ColumnDefinitionSerializer
from tables.api.saved import SavedTableSerializer
from tables.columns import templates
from tables.following.creation import create_table
from tables.results.access import open_table
from tables.results.models import LONGEST_TITLE
from tenants.api.base import MemberApi

MOST_PLACES = 200


class TableTemplateSerializer(serializers.Serializer[Any]):
    id = serializers.CharField(read_only=True)
    title = serializers.CharField(max_length=LONGEST_TITLE)
    table = serializers.IntegerField(
        write_only=True, min_value=1, max_value=10**18, help_text="The table whose columns are saved."
    )
    shipped = serializers.BooleanField(read_only=True)
    author = serializers.CharField(source="author.user.email", read_only=True, allow_null=True)
    record = serializers.CharField(source="plan.record", read_only=True, help_text="What one row is.")
    unit = serializers.CharField(source="plan.unit", read_only=True, help_text="document or record.")
    columns = ColumnDefinitionSerializer(source="plan.columns", many=True, read_only=True)


class TableFromTemplateSerializer(serializers.Serializer[Any]):
    title = serializers.CharField(max_length=LONGEST_TITLE, required=False)
    places = serializers.ListField(
        child=serializers.CharField(),
        min_length=1,
        max_length=MOST_PLACES,
        help_text="Each is a collection's name, or that name, a slash and a folder's path.",
    )
    follow = serializers.BooleanField(default=True)


BY_ID = [OpenApiParameter("id", str, OpenApiParameter.PATH)]


class TableTemplates(MemberApi, GenericViewSet[Any]):
    serializer_class = TableTemplateSerializer
    lookup_value_regex = "[a-z0-9-]{1,40}"
    may_conflict = True

    def list(self, request: Request) -> Response:
        """The shipped templates in the caller's language, then the tenant's."""
        return self.paged(templates.all_templates())

    def create(self, request: Request) -> Response:
        """Save a table's columns as a template for all members."""
        given = self.checked()
        table = open_table(self.actor, given["table"]).table
        return self.shown(templates.save_template(actor=self.actor, table=table, title=given["title"]), 201)

    @extend_schema(parameters=BY_ID)
    def retrieve(self, request: Request, pk: str) -> Response:
        """One template."""
        return self.shown(templates.template_with_id(pk))

    @extend_schema(parameters=BY_ID)
    def destroy(self, request: Request, pk: str) -> Response:
        """Remove a template, as its author or a tenant admin."""
        templates.remove_template(actor=self.actor, template=templates.template_with_id(pk))
        return Response(status=204)

    @extend_schema(
        parameters=BY_ID, request=TableFromTemplateSerializer, responses={201: SavedTableSerializer}
    )
    @action(["post"], detail=True)
    def tables(self, request: Request, pk: str) -> Response:
        """Make a table that reads these places with the template's columns."""
        template, given = templates.template_with_id(pk), self.checked(TableFromTemplateSerializer)
        scope, collections, folders = Scope.for_member(self.actor), [], []
        for place in given["places"]:
            name, _slash, path = place.strip("/").partition("/")
            collection = scope.listed_collection(name)
            if path:
                folders.append(scope.folder(collection, path))
            else:
                collections.append(collection)
        table = create_table(
            actor=self.actor,
            title=given.get("title", template.title),
            plan=template.plan,
            collections=collections,
            folders=folders,
            follow=given["follow"],
        )
        return Response(SavedTableSerializer(table, context=self.get_serializer_context()).data, 201)
