"""Usage, the budget and the audit log."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import GenericViewSet

from administration.audit_log import audit_entries, entry_message
from administration.usage import period, totals
from providers.api.usage import CallsSerializer
from providers.budget import tokens_this_month
from tenants.api.base import AdminApi, PlatformApi
from tenants.audit_messages import AREAS
from tenants.ceilings import ceiling, set_token_budget
from tenants.models import AuditEntry


class PeriodQuery(serializers.Serializer[Any]):
    first = serializers.DateField(required=False)
    last = serializers.DateField(required=False)


class UsageQuery(PeriodQuery):
    by = serializers.CharField(
        default="day", help_text="day or model; profile or user in a tenant, else tenant."
    )


class UsageSerializer(CallsSerializer):
    name = serializers.CharField()
    cost = serializers.DictField(child=serializers.DecimalField(None, 6), help_text="By currency.")


class UsageReport(AdminApi, GenericViewSet[Any]):
    """Sums of model calls, by default for the month so far."""

    serializer_class = UsageSerializer

    @extend_schema(parameters=[UsageQuery])
    def list(self, request: Request) -> Response:
        query = self.checked(UsageQuery)
        return self.paged(totals(self.actor, query["by"], *period(query.get("first"), query.get("last"))))


class PlatformUsage(PlatformApi, UsageReport):
    """Sums of all tenants' model calls, by default for the month so far."""


class BudgetSerializer(serializers.Serializer[Any]):
    tokens = serializers.IntegerField(allow_null=True, min_value=0)
    ceiling = serializers.IntegerField(read_only=True, allow_null=True)
    used = serializers.IntegerField(read_only=True)


class Budget(AdminApi):
    """The tenant's own limit on tokens per month."""

    serializer_class = BudgetSerializer

    def get(self, request: Request) -> Response:
        limits = {"tokens": ceiling("token_budget"), "ceiling": ceiling("max_monthly_tokens")}
        return self.shown({**limits, "used": tokens_this_month(self.actor.tenant_id)})

    def patch(self, request: Request) -> Response:
        if changes := self.checked():
            set_token_budget(actor=self.actor, **changes)
        return self.get(request)


class AuditQuery(PeriodQuery):
    area = serializers.ChoiceField(list(AREAS), required=False)
    q = serializers.CharField(source="search", required=False, max_length=200)


class AuditEntrySerializer(serializers.ModelSerializer[AuditEntry]):
    text = serializers.SerializerMethodField()

    class Meta:
        model = AuditEntry
        fields = ["at", "actor", "action", "details", "text"]

    def get_text(self, entry: AuditEntry) -> str:
        return entry_message(entry)


class AuditLog(AdminApi, GenericViewSet[Any]):
    """The tenant's audit log, newest first."""

    serializer_class = AuditEntrySerializer

    @extend_schema(parameters=[AuditQuery])
    def list(self, request: Request) -> Response:
        return self.paged(audit_entries(self.actor, **self.checked(AuditQuery)))


class PlatformAuditLog(PlatformApi, AuditLog):
    """The platform's audit log, newest first."""
