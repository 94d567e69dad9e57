"""A tenant admin's members, invitations, groups and provider. Members go by address, groups by name."""

from typing import Any

from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import OuterRef, QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import GenericViewSet

from accounts.groups import save_group
from accounts.invitations import invite, withdraw_invitation
from accounts.models import Invitation, SignInProvider
from accounts.provider import FIELDS, remove_provider, save_provider
from accounts.second_factor import demand_second_factor, members_without
from administration.members import change_member, delete_group, remove_member
from tenants.api.base import AdminApi
from tenants.api.fields import ByName
from tenants.errors import no_such_entry
from tenants.models import Group, Member, User
from tenants.people import member_named


class Listed(AdminApi, mixins.ListModelMixin, mixins.RetrieveModelMixin, GenericViewSet[Any]):
    pass


@extend_schema_field(str)
class GroupNames(ByName):
    def __init__(self, **options: Any) -> None:
        super().__init__(slug_field="name", **options)

    def get_queryset(self) -> QuerySet[Group]:
        return Group.objects.all()

    def to_representation(self, value: Any) -> str:
        return str(value)


class MemberSerializer(serializers.ModelSerializer[Member]):
    email = serializers.EmailField(source="user.email", read_only=True)
    groups = GroupNames(many=True)
    forget_identity = serializers.BooleanField(write_only=True, required=False)

    class Meta:
        model = Member
        fields = ["id", "email", "is_admin", "groups", "forget_identity", "created_at"]


class RemovalSerializer(serializers.Serializer[Any]):
    heir = serializers.EmailField(help_text="The member who takes over the collections.")


class Members(Listed):
    """People join by an invitation. Their address and password are never an admin's to set."""

    serializer_class = MemberSerializer
    queryset = Member.objects.none()

    def get_queryset(self) -> QuerySet[Member]:
        names = Group.objects.filter(auth_group__user=OuterRef("user")).order_by("name").values("name")
        members: QuerySet[Member] = self.actor.tenant.members.select_related("user").order_by("user__email")
        return members.annotate(groups=ArraySubquery(names))

    def partial_update(self, request: Request, pk: str) -> Response:
        change_member(actor=self.actor, member=self.get_object(), **self.checked())
        return self.shown(self.get_object())

    @extend_schema(request=RemovalSerializer, responses={204: None})
    @action(detail=True, methods=["post"])
    def remove(self, request: Request, pk: str) -> Response:
        member = self.get_object()
        heir = member_named(self.actor.tenant, self.checked(RemovalSerializer)["heir"])
        remove_member(actor=self.actor, member=member, heir=heir)
        return Response(status=204)


class InvitationSerializer(serializers.ModelSerializer[Invitation]):
    groups = GroupNames(many=True, required=False)
    link = serializers.CharField(read_only=True, default="", help_text="Only when created, unless mailed.")

    class Meta:
        model = Invitation
        fields = ["id", "email", "is_admin", "groups", "mailed", "expires_at", "link"]
        read_only_fields = ["expires_at"]


class Invitations(Listed, mixins.DestroyModelMixin):
    """A new invitation replaces the address's earlier one."""

    serializer_class = InvitationSerializer
    queryset = Invitation.objects.prefetch_related("groups").order_by("-pk")

    def create(self, request: Request) -> Response:
        invitation, link = invite(actor=self.actor, **self.checked())
        return Response({**self.get_serializer(invitation).data, "link": link}, 201)

    def perform_destroy(self, instance: Any) -> None:
        withdraw_invitation(actor=self.actor, invitation=instance)


class GroupSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField()
    members = serializers.ListField(child=serializers.EmailField(), required=False)
    claim = serializers.CharField(
        source="claim.value",
        required=False,
        allow_blank=True,
        allow_null=True,
        help_text="Its provider's value.",
    )


class Groups(Listed, mixins.DestroyModelMixin):
    """Groups of members, for grants and profiles."""

    serializer_class = GroupSerializer
    queryset = Group.objects.select_related("claim").order_by("name")

    def get_queryset(self) -> QuerySet[Group]:
        people = User.objects.filter(groups=OuterRef("auth_group")).order_by("email").values("email")
        groups: QuerySet[Group] = super().get_queryset().annotate(members=ArraySubquery(people))
        return groups

    def _save(self, group: Group | None) -> Group:
        data = self.checked()
        if "members" in data:
            data["members"] = [member_named(self.actor.tenant, email) for email in data["members"]]
        if "claim" in data:
            data["claim"] = data["claim"]["value"] or ""
        return self.get_queryset().get(pk=save_group(actor=self.actor, group=group, **data).pk)

    def create(self, request: Request) -> Response:
        return self.shown(self._save(None), 201)

    def partial_update(self, request: Request, pk: str) -> Response:
        return self.shown(self._save(self.get_object()))

    def perform_destroy(self, instance: Any) -> None:
        delete_group(actor=self.actor, group=instance)


class SignInProviderSerializer(serializers.ModelSerializer[SignInProvider]):
    secret = serializers.CharField(write_only=True, required=False)

    class Meta:
        model = SignInProvider
        fields = [*FIELDS, "secret"]


class Provider(AdminApi):
    """The tenant's OpenID Connect provider. PATCH also creates it."""

    serializer_class = SignInProviderSerializer

    def get(self, request: Request) -> Response:
        if provider := SignInProvider.objects.first():
            return self.shown(provider)
        raise no_such_entry()

    def patch(self, request: Request) -> Response:
        return self.shown(save_provider(actor=self.actor, **self.checked()))

    def delete(self, request: Request) -> Response:
        remove_provider(actor=self.actor)
        return Response(status=204)


class SecondFactorSerializer(serializers.Serializer[Any]):
    demanded = serializers.BooleanField()
    members_without = serializers.ListField(child=serializers.EmailField(), read_only=True)


class SecondFactor(AdminApi):
    """Whether the tenant demands a second factor, and who has none."""

    serializer_class = SecondFactorSerializer

    def get(self, request: Request) -> Response:
        tenant = self.actor.tenant
        lacking = members_without(tenant).order_by("user__email").values_list("user__email", flat=True)
        return self.shown({"demanded": tenant.demands_second_factor, "members_without": lacking})

    def patch(self, request: Request) -> Response:
        if given := self.checked():
            demand_second_factor(actor=self.actor, **given)
        return self.get(request)
