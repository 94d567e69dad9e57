"""A member's documents and their files."""

from typing import Any

from django.db.models import Q
from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import PolymorphicProxySerializer, extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from knowledge.api.access import RestrictableApi
from knowledge.api.collections import MoveSerializer, PlaceQuery, move_as_given, narrowed
from knowledge.archives import is_archive
from knowledge.documents import Opener, delete_document
from knowledge.failures import problem_of
from knowledge.imports import import_files
from knowledge.metadata import edits
from knowledge.metadata.filters import matching
from knowledge.models import Content, Document
from knowledge.pages.lists import STATES
from knowledge.pages.originals import original_of
from knowledge.replacement import read_again, replace_file


@extend_schema_field(OpenApiTypes.BINARY)
class UploadField(serializers.FileField):
    """Returns the file's name and a function that opens it, as `import_files` expects."""

    def __init__(self, **options: Any) -> None:
        # An empty file becomes an unreadable document, as it does on the page.
        super().__init__(allow_empty_file=True, **options)

    def to_internal_value(self, data: Any) -> Any:
        upload: Any = super().to_internal_value(data)
        opener: Opener = upload.open
        return upload.name, opener


class NewFileSerializer(serializers.Serializer[Any]):
    file = UploadField()


class UploadSerializer(NewFileSerializer):
    collection = serializers.CharField(help_text="A technical name.")
    path = serializers.CharField(required=False, help_text="With folders. If missing, the file's name.")
    metadata = serializers.CharField(required=False, help_text="A JSON object.")


class DocumentSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    collection = serializers.CharField(source="collection.name")
    path = serializers.CharField()
    state = serializers.SerializerMethodField(help_text="importing, ready or failed.")
    error = serializers.SerializerMethodField(help_text="Why it or its replacement failed, or empty.")
    restricted = serializers.BooleanField()
    size = serializers.IntegerField(source="content.size")
    pages = serializers.IntegerField(source="content.pages")
    media_type = serializers.CharField(source="content.media_type")
    changed_at = serializers.DateTimeField()

    def get_state(self, document: Document) -> str:
        return Content.State.IMPORTING if document.incoming_id else document.content.state

    def get_error(self, document: Document) -> str:
        return problem_of(document) or ""


class RefusedFileSerializer(serializers.Serializer[Any]):
    path = serializers.CharField()
    reason = serializers.CharField()


class UnpackedSerializer(serializers.Serializer[Any]):
    documents = DocumentSerializer(many=True)
    refused = RefusedFileSerializer(many=True)


UPLOADED = PolymorphicProxySerializer("Uploaded", [DocumentSerializer, UnpackedSerializer], None)


class DocumentQuery(PlaceQuery):
    state = serializers.ChoiceField(Content.State.values, required=False)
    q = serializers.CharField(required=False, help_text="Words that the path must hold.")
    filter = serializers.CharField(required=False, help_text="A metadata filter, as JSON.")


class Documents(RestrictableApi):
    """The documents that you can read."""

    serializer_class = DocumentSerializer
    queryset = Document.objects.none()
    parser_classes = [*RestrictableApi.parser_classes, MultiPartParser]

    def get_object(self) -> Document:
        return self.scope.document(int(self.kwargs["pk"]))

    @extend_schema(parameters=[DocumentQuery])
    def list(self, request: Request) -> Response:
        given = self.checked(DocumentQuery)
        states = {**STATES, "ready": Q(content__state=Content.State.READY, incoming__isnull=True)}
        words = (Q(path__icontains=word) for word in given.get("q", "").split()[:10])
        documents = narrowed(self.scope, given).documents().select_related("collection", "content")
        documents = documents.filter(states.get(given.get("state", ""), Q()), *words, collection__listed=True)
        documents = matching(documents, given.get("filter"), self.scope.member)
        return self.paged(documents.order_by("collection_id", "path"))

    @extend_schema(request={"multipart/form-data": UploadSerializer}, responses={201: UPLOADED})
    def create(self, request: Request) -> Response:
        """Upload a file. It replaces the one with the same path, and is then read in the background.

        A ZIP file is answered with all its documents, and with the members that were refused.
        """
        given = self.checked(UploadSerializer)
        name, opener = given["file"]
        collection = self.scope.listed_collection(given["collection"])
        path = given.get("path", name)
        metadata = edits.checked(given.get("metadata", {}))
        added = import_files(actor=self.actor, collection=collection, files=[(path, opener)])
        edits.describe_uploaded(actor=self.actor, documents=added.documents, values=metadata)
        if is_archive(path) and added.documents:
            refused = [{"path": member, "reason": reason} for member, reason in added.refused]
            return Response(UnpackedSerializer({"documents": added.documents, "refused": refused}).data, 201)
        added.raise_refusal()
        return self.shown(added.documents[0], 201)

    def retrieve(self, request: Request, pk: str) -> Response:
        return self.shown(self.get_object())

    @extend_schema(request={"application/json": MoveSerializer})
    def partial_update(self, request: Request, pk: str) -> Response:
        """Rename it, move it, or both."""
        return move_as_given(self)

    def destroy(self, request: Request, pk: str) -> Response:
        """Delete it and all that was made from it."""
        delete_document(actor=self.actor, document=self.get_object())
        return Response(status=204)

    @extend_schema(responses={(200, "*/*"): OpenApiTypes.BINARY})
    @action(["get"], detail=True)
    def file(self, request: Request, pk: str) -> FileResponse:
        """Download the original."""
        return original_of(self.get_object(), download=True)

    @extend_schema(request={"multipart/form-data": NewFileSerializer})
    @file.mapping.post
    def replace(self, request: Request, pk: str) -> Response:
        """Give it a new file. It keeps its name and its grants."""
        document = self.get_object()
        replace_file(actor=self.actor, document=document, opener=self.checked(NewFileSerializer)["file"][1])
        return self.shown(document)

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def retry(self, request: Request, pk: str) -> Response:
        """Read a failed file again."""
        document = self.get_object()
        read_again(actor=self.actor, document=document)
        return self.shown(document)
