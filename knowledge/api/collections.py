"""A member's collections and their folders."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from knowledge.api.access import RestrictableApi, SharedApi
from knowledge.deletion import delete_collection, delete_folder
from knowledge.documents import create_folder
from knowledge.models import Collection, Folder
from knowledge.moves import move
from knowledge.scope import Scope
from knowledge.sharing import create_collection, rename_collection


def folder_named(scope: Scope, given: dict[str, Any], key: str = "folder") -> Folder:
    return scope.folder(scope.listed_collection(given["collection"]), given.get(key, ""))


class MoveSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(required=False)
    folder = serializers.CharField(required=False, allow_blank=True, help_text="The path to move it into.")
    collection = serializers.CharField(required=False, help_text="The technical name, if it is another one.")


def move_as_given(view: SharedApi) -> Response:
    target, given = view.get_object(), view.checked(MoveSerializer)
    into = None
    if "folder" in given or given.get("collection", target.collection.name) != target.collection.name:
        into = folder_named(view.scope, {"collection": target.collection.name, **given})
    move(actor=view.actor, target=target, into=into, name=given.get("name"))
    return view.shown(target)


class CollectionTitleSerializer(serializers.Serializer[Any]):
    title = serializers.CharField()


class CollectionSerializer(CollectionTitleSerializer):
    name = serializers.CharField(required=False, help_text="The technical name, which never changes.")
    datasets = serializers.BooleanField(
        required=False, help_text="Its files become tables. It never changes."
    )
    created_at = serializers.DateTimeField(read_only=True)


class Collections(SharedApi):
    """The collections that you can read."""

    serializer_class = CollectionSerializer
    queryset = Collection.objects.none()
    lookup_field = "name"
    lookup_value_regex = "[-a-zA-Z0-9_]+"

    def get_object(self) -> Collection:
        return self.scope.listed_collection(self.kwargs["name"])

    def list(self, request: Request) -> Response:
        return self.paged(self.scope.collections().filter(listed=True).order_by("name"))

    def create(self, request: Request) -> Response:
        """Create a collection, which you then own."""
        return self.shown(create_collection(actor=self.actor, **self.checked()), 201)

    def retrieve(self, request: Request, name: str) -> Response:
        return self.shown(self.get_object())

    @extend_schema(request=CollectionTitleSerializer)
    def partial_update(self, request: Request, name: str) -> Response:
        """Change its title."""
        collection = self.get_object()
        title = self.checked(CollectionTitleSerializer).get("title", collection.title)
        rename_collection(actor=self.actor, collection=collection, title=title)
        return self.shown(collection)

    def destroy(self, request: Request, name: str) -> Response:
        """Delete it with all its documents."""
        delete_collection(actor=self.actor, collection=self.get_object())
        return Response(status=204)


class FolderSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(read_only=True)
    collection = serializers.CharField(source="collection.name")
    path = serializers.CharField(help_text="Empty for a collection's top folder.")
    restricted = serializers.BooleanField(read_only=True)


class PlaceQuery(serializers.Serializer[Any]):
    collection = serializers.CharField(required=False, help_text="A technical name.")
    folder = serializers.CharField(required=False, help_text="A path in the collection: only what is in it.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if "folder" in attrs and "collection" not in attrs:
            raise serializers.ValidationError({"collection": self.error_messages["required"]})
        return attrs


def narrowed(scope: Scope, given: dict[str, Any]) -> Scope:
    return scope.narrow(folder=folder_named(scope, given)) if "collection" in given else scope


class Folders(RestrictableApi):
    """The folders that you can read."""

    serializer_class = FolderSerializer
    queryset = Folder.objects.none()

    def get_object(self) -> Folder:
        return self.scope.listed().folder_with_id(int(self.kwargs["pk"]))

    @extend_schema(parameters=[PlaceQuery])
    def list(self, request: Request) -> Response:
        folders = narrowed(self.scope, self.checked(PlaceQuery)).folders().filter(collection__listed=True)
        return self.paged(folders.select_related("collection").order_by("collection_id", "path"))

    def create(self, request: Request) -> Response:
        """Create a folder with its missing ancestors."""
        given = self.checked()
        top = folder_named(self.scope, {"collection": given["collection"]["name"]})
        return self.shown(create_folder(actor=self.actor, parent=top, name=given["path"]), 201)

    def retrieve(self, request: Request, pk: str) -> Response:
        return self.shown(self.get_object())

    @extend_schema(request=MoveSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Rename it, move it, or both."""
        return move_as_given(self)

    def destroy(self, request: Request, pk: str) -> Response:
        """Delete it with all that is in it."""
        delete_folder(actor=self.actor, folder=self.get_object())
        return Response(status=204)
