"""A document's metadata."""

from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from knowledge.metadata.edits import set_user_metadata
from knowledge.metadata.values import entries_of
from knowledge.scope import Scope
from tenants.api.base import MemberApi


class MetadataSerializer(serializers.Serializer[Any]):
    metadata = serializers.DictField()
    origins = serializers.DictField(help_text="For each key: fact, file, source or user.")


class Metadata(MemberApi):
    """A document's metadata."""

    serializer_class = MetadataSerializer

    def get(self, request: Request, pk: int) -> Response:
        document = Scope.for_member(self.actor).document(pk)
        entries = entries_of([document.pk]).get(document.pk, [])
        values = {entry.name: entry.value for entry in entries}
        return self.shown({"metadata": values, "origins": {entry.name: entry.origin for entry in entries}})

    @extend_schema(request={"application/json": OpenApiTypes.OBJECT})
    def patch(self, request: Request, pk: int) -> Response:
        """Set the keys in the request. Null removes your value for a key."""
        document = Scope.for_member(self.actor).document(pk)
        set_user_metadata(actor=self.actor, document=document, values=request.data)
        return self.get(request, pk)
