"""A tenant admin's blueprints and profiles."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import GenericViewSet

from agents.blueprints import Blueprint, Template, enabled_blueprints
from agents.models import Profile
from agents.profiles import add_profile, change_profile, copy_profile, delete_profile
from knowledge.api.administration import CollectionNames
from knowledge.models import KnowledgeBase
from tenants.api.base import AdminApi
from tenants.api.fields import ByName
from tenants.models import Group


class TemplateSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    title = serializers.CharField()
    settings = serializers.SerializerMethodField()

    def get_settings(self, template: Template) -> dict[str, Any]:
        return template.settings()


class BlueprintSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    title = serializers.CharField()
    description = serializers.CharField()
    templates = TemplateSerializer(many=True)
    settings_schema = serializers.SerializerMethodField()

    def get_settings_schema(self, blueprint: Blueprint) -> dict[str, Any]:
        return blueprint.settings.model_json_schema()


class Blueprints(AdminApi, GenericViewSet[Any]):
    """The blueprints that are enabled for the tenant."""

    serializer_class = BlueprintSerializer

    def list(self, request: Request) -> Response:
        return self.paged(enabled_blueprints())


class ProfileSerializer(serializers.Serializer[Any]):
    slug = serializers.CharField(read_only=True)
    blueprint = serializers.CharField(read_only=True)
    name = serializers.CharField(required=False)
    settings = serializers.DictField(
        required=False, help_text="Settings that are not named stay as they are."
    )
    all_collections = serializers.BooleanField(required=False)
    collections = CollectionNames(many=True, required=False)
    bases: Any = serializers.PrimaryKeyRelatedField(
        many=True, required=False, queryset=KnowledgeBase.objects.all(), pk_field=serializers.IntegerField()
    )
    open_to_all = serializers.BooleanField(required=False)
    groups = ByName("name", many=True, required=False, queryset=Group.objects.all())


class NewProfileSerializer(ProfileSerializer):
    slug = serializers.CharField()
    blueprint = serializers.CharField(required=False, help_text="Needed unless a template is named.")
    template = serializers.CharField(required=False)


class ProfileCopySerializer(serializers.Serializer[Any]):
    slug = serializers.CharField()
    name = serializers.CharField(required=False)


class Profiles(
    AdminApi, mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.DestroyModelMixin, GenericViewSet[Any]
):
    """The tenant's profiles."""

    serializer_class = ProfileSerializer
    lookup_field = "slug"
    lookup_value_regex = "[-a-zA-Z0-9_]+"

    def get_queryset(self) -> QuerySet[Profile]:
        return Profile.objects.prefetch_related("collections", "bases", "groups").order_by("slug")

    @extend_schema(request=NewProfileSerializer)
    def create(self, request: Request) -> Response:
        return self.shown(add_profile(actor=self.actor, **self.checked(NewProfileSerializer)), 201)

    def partial_update(self, request: Request, slug: str) -> Response:
        change_profile(actor=self.actor, profile=self.get_object(), **self.checked())
        return self.shown(self.get_object())

    def perform_destroy(self, instance: Any) -> None:
        delete_profile(actor=self.actor, profile=instance)

    @extend_schema(request=ProfileCopySerializer, responses={201: ProfileSerializer})
    @action(["post"], detail=True)
    def copy(self, request: Request, slug: str) -> Response:
        copy = copy_profile(
            actor=self.actor, profile=self.get_object(), **self.checked(ProfileCopySerializer)
        )
        return self.shown(copy, 201)
