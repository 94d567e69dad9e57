"""The only way to query documents: what a person may read now, optionally narrowed."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from django.contrib.postgres.expressions import ArraySubquery
from django.db import connection
from django.db.models import Q, QuerySet
from django.db.models.expressions import RawSQL
from django.utils.translation import gettext as _

from knowledge import permissions
from knowledge.models import Collection, Document, Folder
from knowledge.paths import clean_path, pattern_as_regex
from tenants.errors import NotAvailable
from tenants.models import Member


def not_available(name: object) -> NotAvailable:
    """Uses the same message for missing and forbidden objects."""
    return NotAvailable(_("“%(name)s” does not exist, or you have no access to it.") % {"name": name})


@lru_cache(maxsize=256)
def _conditions(member: Member, *_ids: int) -> tuple[Q, Q, Q]:
    """Cached: building the conditions takes longer than running them, and they depend only on the ids."""
    return (
        permissions.readable_collections(member),
        permissions.unlocked_folders(member),
        permissions.unlocked_documents(member),
    )


@dataclass(frozen=True)
class Scope:
    """Holds conditions and no results, so a revoked right applies to the next query."""

    # The conditions include the member, so they are the whole cache key for the SQL.
    member: Member | None = field(compare=False)
    _collections: Q
    _folders: Q = field(default_factory=Q)
    _documents: Q = field(default_factory=Q)
    _by_path: bool = False

    @classmethod
    def for_member(cls, member: Member) -> "Scope":
        return cls(member, *_conditions(member, member.user_id, member.tenant_id))

    @classmethod
    def for_system(cls, collection: Collection) -> "Scope":
        """A whole collection, for import and sync. Show results only through a member's scope."""
        return cls(None, Q(pk=collection.pk))

    @classmethod
    def for_collections(cls, ids: Iterable[int]) -> "Scope":
        """As `for_system`, for several."""
        return cls(None, Q(pk__in=list(ids)))

    def narrow(
        self,
        *,
        collections: Iterable[int] | None = None,
        path_filter: str = "",
        unfiltered: Iterable[int] = (),
        folder: Folder | None = None,
        subfolders: bool = True,
    ) -> "Scope":
        """A part of this scope. The path filter does not apply to the `unfiltered` collections."""
        scope = self
        if collections is not None:
            scope = replace(scope, _collections=scope._collections & Q(pk__in=list(collections)))
        if clean_path(path_filter):
            matching = Q(path__regex=pattern_as_regex(path_filter)) | Q(collection_id__in=list(unfiltered))
            scope = replace(scope, _documents=scope._documents & matching, _by_path=True)
        if folder is not None:
            inside = Q(lineage__contains=[folder.pk]) if subfolders else Q(pk=folder.pk)
            scope = replace(
                scope.narrow(collections=[folder.collection_id]), _folders=scope._folders & inside
            )
        return scope

    def within(self, *, collections: Iterable[int], folders: Iterable[int]) -> "Scope":
        """The part of this scope that lies in any of the collections, or in or below any of the folders."""
        inside = Q(collection_id__in=list(collections)) | Q(lineage__overlap=list(folders))
        return replace(self, _folders=self._folders & inside)

    def without(self, document_ids: list[int]) -> "Scope":
        return replace(self, _documents=self._documents & ~Q(pk__in=document_ids)) if document_ids else self

    def only(self, document_ids: list[int]) -> "Scope":
        return replace(self, _documents=self._documents & Q(pk__in=document_ids))

    def listed(self) -> "Scope":
        """Without the attachments, which belong to their threads."""
        return replace(self, _collections=self._collections & Q(listed=True))

    def shared_with(self, member: Member) -> "Scope":
        """The part of this scope that another member may read too."""
        other = Scope.for_member(member)
        return replace(
            self,
            _collections=self._collections & other._collections,
            _folders=self._folders & other._folders,
            _documents=self._documents & other._documents,
        )

    def collections(self) -> QuerySet[Collection]:
        """Includes the unlisted collections of the member's threads."""
        return Collection.objects.filter(self._collections)

    def _open_folders(self) -> QuerySet[Folder]:
        collections = ArraySubquery(self.collections().values("pk"))
        return Folder.objects.filter(self._folders, permissions.IsAmong("collection_id", collections))

    def folders(self) -> QuerySet[Folder]:
        """Under a path filter, only the folders that directly hold a matching document."""
        folders = self._open_folders()
        return folders.filter(pk__in=self.documents().values("folder_id")) if self._by_path else folders

    def documents(self) -> QuerySet[Document]:
        return Document.objects.filter(self._documents, folder__in=_folder_ids(self))

    def documents_sql(self) -> tuple[str, tuple[Any, ...]]:
        """SQL for the documents' `id` and `content_id`. Cached, since building it is the slow part."""
        return _documents_sql(self)

    def contents_of(self, document_ids: list[int]) -> dict[int, int]:
        """By document, for those that can be read now. Quick enough to ask in every job."""
        sql, params = self.documents_sql()
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT * FROM ({sql}) readable WHERE id = ANY(%s)", [*params, document_ids])
            return dict(cursor.fetchall())

    def holds(self, document_id: int, content_id: int) -> bool:
        return self.contents_of([document_id]).get(document_id) == content_id

    def collection(self, name: str) -> Collection:
        if found := self.collections().filter(name=name.replace("\x00", "")).first():
            return found
        raise not_available(name)

    def listed_collection(self, name: str) -> Collection:
        """Never the attachments of a thread."""
        return self.listed().collection(name)

    def folder(self, collection: Collection, path: str) -> Folder:
        if found := self.folders().filter(collection=collection, path=clean_path(path)).first():
            return found
        raise not_available(path)

    def folder_with_id(self, folder_id: int) -> Folder:
        if found := self.folders().select_related("collection").filter(pk=folder_id).first():
            return found
        raise not_available(folder_id)

    def document(self, document_id: int) -> Document:
        if found := self.documents().select_related("content", "collection").filter(pk=document_id).first():
            return found
        raise not_available(document_id)


@lru_cache(maxsize=256)
def _folder_ids(scope: Scope) -> RawSQL:
    return permissions.compiled(scope._open_folders().values("pk"))


@lru_cache(maxsize=256)
def _documents_sql(scope: Scope) -> tuple[str, tuple[Any, ...]]:
    return scope.documents().values("id", "content_id").query.sql_with_params()
