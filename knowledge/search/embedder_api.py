"""A collection's embedding model and the progress of its embedding."""

from dataclasses import asdict
from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from knowledge.scope import Scope
from knowledge.search.embedder_choice import choices_for, choose_embedder, watch_progress
from tenants.api.base import MemberApi


class EmbeddingChoiceSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    name = serializers.CharField()


class EmbeddingSerializer(serializers.Serializer[Any]):
    endpoint = serializers.IntegerField(
        source="endpoint_id", allow_null=True, help_text="An id from `choices`, or null for the local model."
    )
    choices = EmbeddingChoiceSerializer(many=True, read_only=True, help_text="Empty unless you are an owner.")
    state = serializers.CharField(read_only=True, help_text="done, running, failed, or off without a model.")
    error = serializers.CharField(source="reason", read_only=True)
    chunks = serializers.IntegerField(read_only=True)
    embedded_chunks = serializers.IntegerField(read_only=True)
    unindexed_documents = serializers.IntegerField(read_only=True)


class Embedding(MemberApi):
    """A collection's embedding model, and how much of what you can read has been embedded with it."""

    serializer_class = EmbeddingSerializer

    def get(self, request: Request, name: str) -> Response:
        scope = Scope.for_member(self.actor)
        collection = scope.listed_collection(name)
        choices = [{"id": pk, "name": label} for pk, label in choices_for(self.actor, collection)]
        return self.shown({**asdict(watch_progress(scope, collection)), "choices": choices})

    def patch(self, request: Request, name: str) -> Response:
        """Choose the model. The collection is embedded again in the background while search goes on."""
        collection = Scope.for_member(self.actor).listed_collection(name)
        if given := self.checked():
            choose_embedder(actor=self.actor, collection=collection, **given)
        return self.get(request, name)
