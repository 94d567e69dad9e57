"""Models, task models and allowed addresses."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import GenericViewSet

from providers import endpoints
from providers.models import TASKS, AllowedAddress, Endpoint
from providers.modes import modes_of
from providers.probe import probe_endpoint
from tenants.api.base import AdminApi, PlatformApi
from tenants.api.fields import ByName
from tenants.models import Tenant


class EndpointSerializer(serializers.ModelSerializer[Endpoint]):
    key = serializers.CharField(
        write_only=True, required=False, allow_blank=True, help_text="Empty removes it."
    )
    modes = serializers.DictField(
        required=False,
        help_text="Replaces all modes. Its keys are `fast`, `thorough` and `deep`, each with any of "
        "`reasoning_effort`, `max_tokens` and `timeout` (seconds).",
    )
    has_key = serializers.SerializerMethodField()

    class Meta:
        model = Endpoint
        read_only_fields = ["supports_tools", "supports_json_schema"]
        fields = ["id", *endpoints.FIELDS, "modes", "key", "has_key", *read_only_fields]

    def get_has_key(self, endpoint: Endpoint) -> bool:
        return bool(endpoint.encrypted_key)


class ModelChoiceSerializer(serializers.ModelSerializer[Endpoint]):
    modes = serializers.SerializerMethodField()

    class Meta:
        model = Endpoint
        fields = ["id", "name", "location", "modes"]

    def get_modes(self, endpoint: Endpoint) -> list[str]:
        return modes_of(endpoint)


class FindingSerializer(serializers.Serializer[Any]):
    check = serializers.CharField()
    works = serializers.BooleanField(allow_null=True)
    text = serializers.CharField()


class ModelTestSerializer(serializers.Serializer[Any]):
    findings = FindingSerializer(many=True)


class Models(
    AdminApi, mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.DestroyModelMixin, GenericViewSet[Any]
):
    """The tenant's own models."""

    serializer_class = EndpointSerializer

    def get_queryset(self) -> QuerySet[Endpoint]:
        return endpoints.own_endpoints()

    def create(self, request: Request) -> Response:
        return self.shown(endpoints.save_endpoint(actor=self.actor, **self.checked()), 201)

    def partial_update(self, request: Request, pk: str) -> Response:
        return self.shown(
            endpoints.save_endpoint(actor=self.actor, endpoint=self.get_object(), **self.checked())
        )

    def perform_destroy(self, instance: Any) -> None:
        endpoints.delete_endpoint(actor=self.actor, endpoint=instance)

    @extend_schema(request=None)
    @action(["post"], detail=True, serializer_class=ModelTestSerializer)
    def test(self, request: Request, pk: str) -> Response:
        """Find out whether it answers, calls tools and gives structured output."""
        return self.shown({"findings": probe_endpoint(actor=self.actor, endpoint=self.get_object())})


class PlatformModels(PlatformApi, Models):
    """The platform's models, which every tenant can choose."""


class ModelChoiceQuery(serializers.Serializer[Any]):
    kind = serializers.ChoiceField(Endpoint.Kind.values, default="chat")


class ModelChoices(AdminApi, GenericViewSet[Any]):
    """The models that a task or a profile can be given: the tenant's and the platform's."""

    serializer_class = ModelChoiceSerializer

    @extend_schema(parameters=[ModelChoiceQuery])
    def list(self, request: Request) -> Response:
        """With `kind=embedding`, those that a collection can be given."""
        return self.paged(endpoints.choosable_endpoints(self.checked(ModelChoiceQuery)["kind"]))


class TaskModelsSerializer(serializers.Serializer[Any]):
    def get_fields(self) -> dict[str, Any]:
        choices = endpoints.choosable_endpoints()
        return {
            task: serializers.PrimaryKeyRelatedField(
                queryset=choices, allow_null=True, required=False, pk_field=serializers.IntegerField()
            )
            for task, _label in TASKS
        }


class TaskModels(AdminApi):
    """The model's id for each task. Sending null clears a choice; a deleted model reads as null."""

    serializer_class = TaskModelsSerializer

    def get(self, request: Request) -> Response:
        return Response(endpoints.task_models())

    def patch(self, request: Request) -> Response:
        endpoints.set_task_models(actor=self.actor, endpoints=self.checked())
        return self.get(request)


class PlatformTaskModels(PlatformApi, TaskModels):
    """The platform's model for each task."""


class AllowedAddressSerializer(serializers.ModelSerializer[AllowedAddress]):
    only_for = ByName("slug", queryset=Tenant.objects.all(), required=False, allow_null=True)

    class Meta:
        model = AllowedAddress
        fields = ["id", "pattern", "only_for"]


class AllowedAddresses(PlatformApi, mixins.ListModelMixin, mixins.DestroyModelMixin, GenericViewSet[Any]):
    """The addresses at which tenants may set up their own models."""

    serializer_class = AllowedAddressSerializer
    queryset = AllowedAddress.objects.select_related("only_for").order_by("pattern", "pk")

    def create(self, request: Request) -> Response:
        return self.shown(endpoints.allow_address(actor=self.actor, **self.checked()), 201)

    def perform_destroy(self, instance: Any) -> None:
        endpoints.disallow_address(actor=self.actor, allowed=instance)
