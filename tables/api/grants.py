"""Lists, gives and withdraws the roles in a saved table."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from knowledge.api.access import HolderChoiceSerializer, named_holder
from tables import sharing
from tables.api.base import SavedTableApi
from tables.results.models import Role


class NewTableGrantSerializer(HolderChoiceSerializer):
    role = serializers.ChoiceField(Role.choices)


class TableGrantSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    member = serializers.CharField(source="member.user.email", allow_null=True)
    group = serializers.CharField(source="group.name", allow_null=True)
    role = serializers.CharField()


class TableGrants(SavedTableApi):
    serializer_class = TableGrantSerializer
    pagination_class = None

    @extend_schema(responses=TableGrantSerializer(many=True))
    @action(["get"], detail=True)
    def grants(self, request: Request, pk: str) -> Response:
        """With whom the table is shared. Its owner needs no grant."""
        return Response(TableGrantSerializer(sharing.grants_on(self.opened().table), many=True).data)

    @extend_schema(request=NewTableGrantSerializer, responses={201: TableGrantSerializer})
    @grants.mapping.post
    def share(self, request: Request, pk: str) -> Response:
        """Give a member or a group a role, in place of the one they had. It opens no document."""
        table, given = self.opened(Role.EDITOR).table, self.checked(NewTableGrantSerializer)
        holder, role = named_holder(self.actor, given), Role(given["role"])
        return self.shown(sharing.share(actor=self.actor, table=table, holder=holder, role=role), 201)

    @extend_schema(responses={204: None})
    @action(["delete"], detail=True, url_path="grants/(?P<grant_id>[0-9]{1,18})")
    def unshare(self, request: Request, pk: str, grant_id: str) -> Response:
        """Withdraw a role."""
        sharing.unshare(actor=self.actor, table=self.opened().table, grant_id=int(grant_id))
        return Response(status=204)
