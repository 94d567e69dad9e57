"""A date column's calendar file and reminder."""

from typing import Any

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from tables.api.base import SavedTableApi
from tables.columns.models import Reminder
from tables.dates.calendar_file import calendar_download
from tables.dates.reminders import set_reminder
from tables.results.models import Role


class DateColumnSerializer(serializers.Serializer[Any]):
    column = serializers.CharField(help_text="The name of a column of dates.")


class ReminderSerializer(DateColumnSerializer):
    days = serializers.IntegerField(allow_null=True, help_text="How many days ahead. Null turns it off.")


class TableDates(SavedTableApi):
    serializer_class = ReminderSerializer
    pagination_class = None

    @extend_schema(parameters=[DateColumnSerializer], responses={(200, "*/*"): OpenApiTypes.BINARY})
    @action(["get"], detail=True)
    def calendar(self, request: Request, pk: str) -> HttpResponse:
        """A date column as an iCalendar file."""
        findings, name = self.opened().findings, self.checked(DateColumnSerializer)["column"]
        return calendar_download(actor=self.actor, findings=findings, name=name)

    @extend_schema(responses=ReminderSerializer(many=True))
    @action(["get"], detail=True)
    def reminders(self, request: Request, pk: str) -> Response:
        """The date columns that remind the table's people by mail."""
        found = Reminder.objects.filter(table=self.opened().table).exclude(days=None).order_by("column")
        return Response(ReminderSerializer(found, many=True).data)

    @extend_schema(responses={204: None})
    @reminders.mapping.post
    def remind(self, request: Request, pk: str) -> Response:
        """Set a column's reminder, or turn it off."""
        table, given = self.opened(Role.EDITOR).table, self.checked()
        set_reminder(actor=self.actor, table=table, name=given["column"], days=given["days"])
        return Response(status=204)
