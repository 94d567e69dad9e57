"""A member's own API keys."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.response import Response
from rest_framework.viewsets import GenericViewSet

from accounts.keys import add_key, own_keys, revoke_key
from accounts.models import ApiKey
from tenants.api.base import MemberApi


class KeySerializer(serializers.ModelSerializer[ApiKey]):
    days = serializers.IntegerField(write_only=True, required=False, allow_null=True)

    class Meta:
        model = ApiKey
        read_only_fields = ["ending", "created_at", "expires_at", "last_used_at"]
        fields = ["id", "name", "days", *read_only_fields]


class NewKeySerializer(KeySerializer):
    key = serializers.CharField(read_only=True, help_text="Shown only this once.")

    class Meta(KeySerializer.Meta):
        fields = [*KeySerializer.Meta.fields, "key"]


class Keys(MemberApi, mixins.ListModelMixin, mixins.DestroyModelMixin, GenericViewSet[Any]):
    """Your keys in this tenant. A key that is made with a key expires no later than that one."""

    serializer_class = KeySerializer
    queryset = ApiKey.objects.none()

    def get_queryset(self) -> QuerySet[ApiKey]:
        return own_keys(self.actor)

    @extend_schema(responses={201: NewKeySerializer})
    def create(self, request: Any) -> Response:
        key, secret = add_key(actor=self.actor, member=self.actor, parent=request.auth, **self.checked())
        return Response({**KeySerializer(key).data, "key": secret}, 201)

    def perform_destroy(self, instance: Any) -> None:
        revoke_key(actor=self.actor, key_id=instance.pk)
