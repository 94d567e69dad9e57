"""Grants, restrictions and readers, which collections, folders and documents have in common."""

from typing import Any

from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import GenericViewSet

from knowledge import sharing
from knowledge.access_lists import access_to, holder_name, possible_holders
from knowledge.appointments import appointments_for
from knowledge.models import Collection, Role
from knowledge.scope import Scope, not_available
from tenants.api.base import MemberApi
from tenants.errors import Refusal
from tenants.models import Group, Member
from tenants.people import member_named

ROLES = Role.values


class HolderChoiceSerializer(serializers.Serializer[Any]):
    member = serializers.EmailField(required=False, help_text="A member's address.")
    group = serializers.CharField(required=False, help_text="A group's name.")


def named_holder(actor: Member, given: dict[str, Any]) -> Member | Group:
    if ("member" in given) == ("group" in given):
        raise Refusal(_("Name either a member or a group."))
    if "member" in given:
        return member_named(actor.tenant, given["member"])
    if group := Group.objects.filter(name=given["group"]).first():
        return group
    raise not_available(given["group"])


class NewGrantSerializer(HolderChoiceSerializer):
    role = serializers.ChoiceField(ROLES)


class GrantSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(source="holder_name")
    is_group = serializers.BooleanField()
    role = serializers.CharField()
    on = serializers.CharField(source="place_name", help_text="The collection's title, or a restricted path.")


class ReaderSerializer(serializers.Serializer[Any]):
    member = serializers.CharField(source="member.user.email")
    role = serializers.CharField()
    reasons = GrantSerializer(many=True)


class SharedApi(MemberApi, GenericViewSet[Any]):
    lookup_value_regex = "[0-9]{1,18}"

    @property
    def scope(self) -> Scope:
        return Scope.for_member(self.actor)

    def _shared(self) -> Any:
        """The object to share. A root folder means its collection."""
        target = self.get_object()
        return target if isinstance(target, Collection) or target.path else target.collection

    @extend_schema(responses=GrantSerializer(many=True))
    @action(["get"], detail=True, serializer_class=GrantSerializer)
    def grants(self, request: Request, **_path: str) -> Response:
        """The grants that decide the roles here: its own, or those that it inherits."""
        return self.paged(access_to(self._shared()).grants)

    @extend_schema(request=NewGrantSerializer, responses={204: None})
    @grants.mapping.post
    def grant(self, request: Request, **_path: str) -> Response:
        """Give a member or a group a role, in place of the one that they have."""
        target, given = self._shared(), self.checked(NewGrantSerializer)
        sharing.grant(
            actor=self.actor, target=target, holder=named_holder(self.actor, given), role=Role(given["role"])
        )
        return Response(status=204)

    @extend_schema(request=HolderChoiceSerializer, responses={204: None})
    @action(["post"], detail=True)
    def revoke(self, request: Request, **_path: str) -> Response:
        """Take a member's or a group's role away."""
        target, given = self._shared(), self.checked(HolderChoiceSerializer)
        sharing.revoke(actor=self.actor, target=target, holder=named_holder(self.actor, given))
        return Response(status=204)

    @extend_schema(responses=ReaderSerializer(many=True))
    @action(["get"], detail=True, serializer_class=ReaderSerializer)
    def readers(self, request: Request, **_path: str) -> Response:
        """Who can read this, and why."""
        return self.paged(access_to(self._shared()).readers)


class RestrictableApi(SharedApi):
    @extend_schema(request=None, responses={204: None})
    @action(["post", "delete"], detail=True)
    def restriction(self, request: Request, pk: str) -> Response:
        """POST requires a grant on this object for access. DELETE lifts that and deletes its grants."""
        change = sharing.restrict if request.method == "POST" else sharing.unrestrict
        change(actor=self.actor, target=self.get_object())
        return Response(status=204)


class PossibleHolderSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    is_group = serializers.BooleanField()


class Holders(MemberApi, GenericViewSet[Any]):
    """The members and groups that something can be shared with."""

    serializer_class = PossibleHolderSerializer

    def list(self, request: Request) -> Response:
        members, groups = possible_holders(self.actor.tenant_id)
        holders: tuple[Member | Group, ...] = (*members, *groups)
        return self.paged([{"name": holder_name(one), "is_group": isinstance(one, Group)} for one in holders])


class AppointedOwnerSerializer(serializers.Serializer[Any]):
    admin = serializers.CharField()
    holder = serializers.CharField()
    at = serializers.DateTimeField()
    collection = serializers.CharField(source="collection.name")
    folder = serializers.CharField(source="folder.path", default="")


class AppointedOwners(MemberApi, GenericViewSet[Any]):
    """Owners whom a tenant admin has appointed to collections and folders that you own."""

    serializer_class = AppointedOwnerSerializer

    def list(self, request: Request) -> Response:
        return self.paged(appointments_for(self.actor))
