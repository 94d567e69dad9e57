"""Puts files into a collection and takes them out. An actor of None is the operator or the system."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import PurePosixPath
from typing import IO

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from host.disk import is_disk_full_error
from knowledge.contents import failed_content, remove_unused, store_content
from knowledge.failures import WORTH_RETRYING
from knowledge.models import Collection, Content, Document, Folder, Role
from knowledge.paths import clean_path
from knowledge.scope import Scope, not_available
from knowledge.sharing import lock_collections, reload, require_role
from knowledge.source_lock import require_not_synced
from knowledge.storage import disk_is_full
from knowledge.table_suppliers import refresh_supplied_tables
from parsing.errors import Unreadable
from parsing.values.text_search import fold
from tenants.audit import audit
from tenants.errors import NotAvailable, Refusal
from tenants.models import Member

Opener = Callable[[], IO[bytes]]


def ensure_folder(*, actor: Member | None, collection: Collection, path: str) -> Folder:
    """The folder at this path, made with its missing ancestors, if the actor may write there."""
    parts = clean_path(path).split("/")
    paths = list(dict.fromkeys("/".join(parts[:depth]) for depth in range(len(parts) + 1)))
    present = Scope.for_system(collection).folders().filter(path__in=paths)
    folder = max(present, key=lambda found: len(found.lineage))
    try:
        require_role(actor, folder, Role.EDITOR)
    except NotAvailable:
        raise not_available(path or collection.name) from None
    for missing in paths[paths.index(folder.path) + 1 :]:
        parent = folder
        folder, created = Folder.objects.get_or_create(
            collection=collection, path=missing, defaults={"parent": parent}
        )
        if created:
            folder.lineage = [*parent.lineage, folder.pk]
            folder.save(update_fields=["lineage"])
    return folder


@transaction.atomic
def create_folder(*, actor: Member, parent: Folder, name: str) -> Folder:
    """The name may be a path of several folders. One that exists already is returned."""
    if not (name := clean_path(name)):
        raise Refusal(_("A folder needs a name."))
    lock_collections(parent.collection_id)
    reload(parent)
    require_not_synced(parent.collection_id)
    return ensure_folder(actor=actor, collection=parent.collection, path=f"{parent.path}/{name}")


def _folder_for(
    actor: Member | None, collection: Collection, path: str, writable: dict[str, Folder]
) -> Folder:
    """Where the actor may put a file at this path. A restricted document's own roles decide about it."""
    restricted = Document.objects.filter(collection=collection, path=path, restricted=True).first()
    if restricted:
        with suppress(Refusal):
            require_role(actor, restricted, Role.EDITOR)
            return restricted.folder
    # Check the folder first, so that the error reveals nothing about its contents.
    parent = path.rpartition("/")[0]
    folder = writable.get(parent) or ensure_folder(actor=actor, collection=collection, path=parent)
    if restricted:
        require_role(actor, restricted, Role.EDITOR)
    # A ZIP file that takes the place of a restricted one would put its members outside the restriction.
    above = [path[:index] for index, character in enumerate(path) if character == "/"]
    if above and Document.objects.filter(collection=collection, path__in=above, restricted=True).exists():
        raise not_available(path)
    return folder


def content_of(opener: Opener, dataset_of: QuerySet[Document] | None = None) -> Content:
    try:
        file = opener()
    except OSError as error:
        if is_disk_full_error(error):
            raise disk_is_full() from None
        return failed_content("not_opened", detail=error.strerror or "")
    except Unreadable as error:
        return failed_content(error.code, detail=error.detail)
    with file:
        content = store_content(file, dataset_of=dataset_of)
    if content.failure in WORTH_RETRYING:
        content.state, content.failure = Content.State.IMPORTING, ""
        content.save(update_fields=["state", "failure"])
    return content


@transaction.atomic
def put_document(
    *,
    actor: Member | None,
    collection: Collection,
    path: str,
    opener: Opener,
    writable: dict[str, Folder] | None = None,
    keep_both: bool = False,
) -> Document:
    """Adds or replaces a document in a locked collection. `knowledge.imports` then parses it.

    `writable` caches, by path, the folders where the actor's permission was checked under the current lock.
    With `keep_both`, a file with the same name gets a numbered name instead of replacing the first.
    """
    path = clean_path(path)
    if not path:
        raise Refusal(_("The file has no name."))
    folder = _folder_for(actor, collection, path, writable or {})
    if actor:
        require_not_synced(collection.pk)
    same_path = Document.objects.filter(collection=collection, path=path)
    # Documents are locked before contents, as in `lock_content`.
    document = None if keep_both else same_path.select_for_update(no_key=True).first()
    content = content_of(opener, same_path if collection.datasets else None)
    if keep_both:
        path, document = _place_beside(collection, path, content)
    if document is None:
        return Document.objects.create(collection=collection, path=path, folder=folder, content=content)
    _replace(actor, document, content)
    return document


def _place_beside(collection: Collection, path: str, content: Content) -> tuple[str, Document | None]:
    """The first of "a.pdf", "a (2).pdf" and so on that is free, or that holds this very file already."""
    documents = Document.objects.filter(collection=collection)
    taken = {fold(at): (pk, sha) for pk, at, sha in documents.values_list("pk", "path", "content__sha256")}
    wanted, number = PurePosixPath(path), 1
    while holder := taken.get(fold(path)):
        if holder[1] == content.sha256:
            return path, documents.select_for_update(no_key=True).get(pk=holder[0])
        number += 1
        path = str(wanted.with_name(f"{wanted.stem} ({number}){wanted.suffix}"))
    return path, None


def _replace(actor: Member | None, document: Document, content: Content) -> None:
    current = document.content
    if content.sha256 not in (current.sha256, document.incoming and document.incoming.sha256):
        audit(actor, "document.replaced", collection=document.collection.name, document=document.pk)
    if current.sha256 == content.sha256 and current.state == Content.State.READY:
        # Tables and corrections depend on the old parser's output, so only `auslese reread` replaces it.
        if content != current:
            remove_unused([content.pk])
        content = current
    if document.replacement_failure:
        document.replacement_failure = document.replacement_failure_detail = ""
        document.save(update_fields=["replacement_failure", "replacement_failure_detail"])
    set_content(actor=actor, document=document, content=content)


def set_content(*, actor: Member | None, document: Document, content: Content) -> None:
    """Sets a locked document's content. A usable file is replaced only once the new one has parsed."""
    current, earlier = document.content, {document.content_id, document.incoming_id}
    if content.state == Content.State.READY or current.state == Content.State.FAILED or content == current:
        document.content, document.incoming = content, None
    elif content.state == Content.State.IMPORTING:
        document.incoming = content
    else:
        _reject(actor, document, content)
        remove_unused([content.pk])
        return
    if earlier != {document.content_id, document.incoming_id}:
        document.save()
        remove_unused(earlier)


def _reject(actor: Member | None, document: Document, failed: Content) -> None:
    if document.incoming_id == failed.pk:
        document.incoming = None
    # The same file is not a failed replacement: a newer parser has failed on it.
    if failed.sha256 != document.content.sha256:
        document.replacement_failure = failed.failure
        document.replacement_failure_detail = failed.failure_detail
        audit(actor, "document.not_replaced", collection=document.collection.name, document=document.pk)
    document.save(update_fields=["incoming", "replacement_failure", "replacement_failure_detail"])


@transaction.atomic
def delete_document(*, actor: Member | None, document: Document) -> None:
    lock_collections(document.collection_id)
    reload(document)
    require_role(actor, document, Role.EDITOR)
    require_not_synced(document.collection_id)
    audit(actor, "document.deleted", collection=document.collection.name, document=document.pk)
    remove_documents(Document.objects.filter(pk=document.pk))


@transaction.atomic
def remove_documents(documents: QuerySet[Document]) -> None:
    """Delete documents and all that was made from them, without checking rights."""
    doomed = Document.objects.filter(pk__in=documents.values("pk"))
    pairs = list(doomed.order_by("pk").select_for_update().values_list("content_id", "incoming_id"))
    doomed.delete()
    remove_unused({content_id for pair in pairs for content_id in pair})
    refresh_supplied_tables()


@transaction.atomic
def remove_collection(collection: Collection) -> None:
    """Delete a collection with all that is in it, without checking rights."""
    remove_documents(Scope.for_system(collection).documents())
    collection.delete()
