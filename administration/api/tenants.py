"""A sysadmin's tenants and queues."""

from typing import Any

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import GenericViewSet

from administration.queues import failed_jobs, queue_states
from administration.tenant_lifecycle import delete_tenant, resume_tenant, suspend_tenant
from administration.tenants import appoint_admin, change_tenant, create_tenant
from agents.blueprints import enabled_blueprints, set_blueprints
from tenants.api.base import PlatformApi
from tenants.ceilings import CEILINGS
from tenants.isolation import in_tenant
from tenants.models import Tenant


class TenantSerializer(serializers.ModelSerializer[Tenant]):
    class Meta:
        model = Tenant
        fields = ["slug", "name", "suspended", "deleting", *CEILINGS]
        read_only_fields = ["slug", "suspended", "deleting"]


class NewTenantSerializer(TenantSerializer):
    slug = serializers.CharField()


class TenantBlueprintsSerializer(serializers.Serializer[Any]):
    blueprints = serializers.ListField(child=serializers.CharField())


class AppointmentSerializer(serializers.Serializer[Any]):
    email = serializers.EmailField(max_length=254)
    link = serializers.CharField(read_only=True, help_text="To pass on. Empty if the person has an account.")


class Tenants(PlatformApi, mixins.ListModelMixin, mixins.RetrieveModelMixin, GenericViewSet[Any]):
    """The platform's tenants."""

    serializer_class = TenantSerializer
    queryset = Tenant.objects.order_by("slug")
    lookup_field = "slug"
    lookup_value_regex = "[-a-zA-Z0-9_]+"

    @extend_schema(request=NewTenantSerializer)
    def create(self, request: Request) -> Response:
        return self.shown(create_tenant(actor=self.actor, **self.checked(NewTenantSerializer)), 201)

    def partial_update(self, request: Request, slug: str) -> Response:
        change_tenant(actor=self.actor, tenant=self.get_object(), **self.checked())
        return self.shown(self.get_object())

    @extend_schema(parameters=[OpenApiParameter("confirm", required=True)], responses={202: None})
    def destroy(self, request: Request, slug: str) -> Response:
        """Closes the tenant at once; a worker removes it. `confirm` must repeat the slug."""
        confirmation = request.query_params.get("confirm", "")
        delete_tenant(actor=self.actor, tenant=self.get_object(), confirmation=confirmation)
        return Response(status=202)

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def suspend(self, request: Request, slug: str) -> Response:
        suspend_tenant(actor=self.actor, tenant=self.get_object())
        return self.shown(self.get_object())

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def resume(self, request: Request, slug: str) -> Response:
        resume_tenant(actor=self.actor, tenant=self.get_object())
        return self.shown(self.get_object())

    @action(["post"], detail=True, serializer_class=AppointmentSerializer)
    def admins(self, request: Request, slug: str) -> Response:
        """Appoint an admin, or renew the link of one who has never signed in."""
        email = self.checked()["email"]
        return self.shown(
            {"email": email, "link": appoint_admin(actor=self.actor, tenant=self.get_object(), email=email)}
        )

    @action(["get", "patch"], detail=True, serializer_class=TenantBlueprintsSerializer)
    def blueprints(self, request: Request, slug: str) -> Response:
        """The enabled blueprints. A change withdraws those that it does not name."""
        tenant = self.get_object()
        if request.method == "PATCH" and (names := self.checked().get("blueprints")) is not None:
            set_blueprints(actor=self.actor, tenant=tenant, names=names)
        with in_tenant(tenant.pk):
            return self.shown({"blueprints": [blueprint.name for blueprint in enabled_blueprints()]})


class QueueSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    has_worker = serializers.BooleanField()
    queued = serializers.IntegerField()
    running = serializers.IntegerField()
    waiting_since = serializers.DateTimeField(allow_null=True)


class Queues(PlatformApi, GenericViewSet[Any]):
    """The state of each queue."""

    serializer_class = QueueSerializer

    def list(self, request: Request) -> Response:
        return self.paged(queue_states())


class FailedJobsSerializer(serializers.Serializer[Any]):
    tenant = serializers.CharField(source="tenant__slug")
    kind = serializers.CharField()
    fault = serializers.CharField()
    count = serializers.IntegerField()
    last = serializers.DateTimeField()


class FailedJobs(PlatformApi, GenericViewSet[Any]):
    """The jobs that failed lately, counted by tenant, kind and fault."""

    serializer_class = FailedJobsSerializer

    def list(self, request: Request) -> Response:
        return self.paged(failed_jobs())
