"""A tenant admin's knowledge bases, and the overview of grants."""

from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import GenericViewSet

from knowledge.admin_access import appoint_owner, holders_of, places
from knowledge.bases import delete_base, save_base
from knowledge.models import Collection, Folder, KnowledgeBase
from knowledge.scope import not_available
from tenants.api.base import AdminApi
from tenants.api.fields import ByName
from tenants.errors import Refusal
from tenants.models import Group
from tenants.people import member_named


class CollectionNames(serializers.SlugRelatedField[Collection]):
    """By technical name. A missing one gets the same answer as one that the actor may not read."""

    def __init__(self, **options: Any) -> None:
        super().__init__(slug_field="name", queryset=Collection.objects.filter(listed=True), **options)

    def to_internal_value(self, data: Any) -> Collection:
        name = serializers.CharField().run_validation(data)
        if found := Collection.objects.filter(listed=True, name=name).first():
            return found
        raise not_available(name)


class KnowledgeBaseSerializer(serializers.ModelSerializer[KnowledgeBase]):
    collections = CollectionNames(many=True)

    class Meta:
        model = KnowledgeBase
        fields = ["id", "name", "collections"]


class KnowledgeBases(
    AdminApi, mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.DestroyModelMixin, GenericViewSet[Any]
):
    """Named lists of collections."""

    serializer_class = KnowledgeBaseSerializer
    queryset = KnowledgeBase.objects.prefetch_related("collections").order_by("name")

    def create(self, request: Request) -> Response:
        return self.shown(save_base(actor=self.actor, **self.checked()), 201)

    def partial_update(self, request: Request, pk: str) -> Response:
        base = self.get_object()
        save_base(
            actor=self.actor,
            base=base,
            **{"name": base.name, "collections": base.collections.all(), **self.checked()},
        )
        return self.shown(self.get_object())

    def perform_destroy(self, instance: Any) -> None:
        delete_base(actor=self.actor, base=instance)


class HolderSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    role = serializers.CharField()
    is_group = serializers.BooleanField()


class PlaceSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    collection = serializers.CharField(source="collection.name")
    folder = serializers.CharField(source="path", help_text="Empty for the collection itself.")
    holders = HolderSerializer(many=True)


class NewOwnerSerializer(serializers.Serializer[Any]):
    member = serializers.EmailField(required=False)
    group = ByName("name", queryset=Group.objects.all(), required=False)


class Grants(AdminApi, GenericViewSet[Any]):
    """Every collection and restricted folder, with who holds which role."""

    serializer_class = PlaceSerializer
    queryset = Folder.objects.none()

    def get_queryset(self) -> QuerySet[Folder]:
        return places(self.actor)

    def list(self, request: Request) -> Response:
        page: Any = self.paginate_queryset(self.get_queryset())
        holders = holders_of(page)
        for folder in page:
            folder.holders = holders[folder.pk]
        return self.get_paginated_response(self.get_serializer(page, many=True).data)

    @extend_schema(request=NewOwnerSerializer, responses={204: None})
    @action(["post"], detail=True)
    def owners(self, request: Request, pk: str) -> Response:
        """Appoint a member or a group as an owner."""
        folder, given = self.get_object(), self.checked(NewOwnerSerializer)
        if len(given) != 1:
            raise Refusal(_("Name either a member or a group."))
        holder = given.get("group") or member_named(self.actor.tenant, given["member"])
        appoint_owner(actor=self.actor, folder=folder, holder=holder)
        return Response(status=204)
