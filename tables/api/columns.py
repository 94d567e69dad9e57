"""Lists, adds, changes and removes a saved table's columns."""

from typing import Any, get_args

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from extraction.plan import MOST_CHOICES, ColumnType
from tables.api.base import SavedTableApi
from tables.columns import actions
from tables.results.models import Role


class ColumnDefinitionSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    type = serializers.ChoiceField(
        get_args(ColumnType), required=False, help_text="Without it, the name or the formula decides."
    )
    description = serializers.CharField(required=False, allow_blank=True, help_text="What belongs in it.")
    choices = serializers.ListField(
        child=serializers.CharField(),
        required=False,
        max_length=MOST_CHOICES,
        help_text="The only values that a column of text may have.",
    )
    formula = serializers.CharField(required=False, allow_blank=True, help_text="Makes it a computed column.")
    per_document = serializers.BooleanField(required=False, help_text="A value of the whole document.")


class PlacedColumnSerializer(ColumnDefinitionSerializer):
    position = serializers.IntegerField(required=False, write_only=True, min_value=1, help_text="From 1.")


class ColumnChangeSerializer(PlacedColumnSerializer):
    read_again = serializers.BooleanField(
        required=False, write_only=True, help_text="Reads it again, even if nothing but its name changes."
    )
    withdraw_corrections = serializers.BooleanField(
        required=False,
        write_only=True,
        help_text="Agrees that typed values which do not fit a new type or new choices are withdrawn.",
    )


class TableColumns(SavedTableApi):
    serializer_class = PlacedColumnSerializer
    pagination_class = None
    may_conflict = True

    @extend_schema(responses=ColumnDefinitionSerializer(many=True))
    @action(["get"], detail=True)
    def columns(self, request: Request, pk: str) -> Response:
        """The columns, in their order."""
        return Response(ColumnDefinitionSerializer(self.opened().findings.plan.columns, many=True).data)

    @extend_schema(responses={201: ColumnDefinitionSerializer})
    @columns.mapping.post
    def add(self, request: Request, pk: str) -> Response:
        """Add a column. Only it is read, in the background."""
        table = self.opened(Role.EDITOR).table
        return self.shown(actions.add_column(actor=self.actor, table=table, given=self.checked()), 201)

    @extend_schema(request=ColumnChangeSerializer, responses=ColumnDefinitionSerializer)
    @action(["patch"], detail=True, url_path="columns/(?P<name>.+)")
    def column(self, request: Request, pk: str, name: str) -> Response:
        """Change a column. Unless only its name or position changes, it is read again."""
        table, given = self.opened(Role.EDITOR).table, self.checked(ColumnChangeSerializer)
        options = {
            "again": given.pop("read_again", False),
            "withdraw": given.pop("withdraw_corrections", False),
        }
        return self.shown(
            actions.change_column(actor=self.actor, table=table, name=name, given=given, **options)
        )

    @extend_schema(responses={204: None})
    @column.mapping.delete
    def remove(self, request: Request, pk: str, name: str) -> Response:
        """Remove a column. Its corrections and comments stay in the history."""
        actions.remove_column(actor=self.actor, table=self.opened(Role.EDITOR).table, name=name)
        return Response(status=204)
