"""Puts files into a collection and takes them out. An actor of None is the operator or the system."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import PurePosixPath
from typing import IO

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from host.disk import is_disk_full_error
from knowledge.contents import failed_content, remove_unused, store_contents
from knowledge.failures import WORTH_RETRYING
from knowledge.models import Collection, Content, Document, Folder, Role
from knowledge.paths import clean_path
from knowledge.scope import Scope, not_available
from knowledge.sharing import lock_collections, reload, require_role
from knowledge.source_lock import require_not_synced, source_kind
from knowledge.storage import disk_is_full
from knowledge.table_suppliers import refresh_supplied_tables
from parsing.errors import Unreadable
from parsing.formats.registry import MAX_BYTES
from parsing.values.text_search import fold
from tenants.audit import audit
from tenants.errors import NotAvailable, Refusal
from tenants.models import Member

Opener = Callable[[], IO[bytes]]


def _paths_down_to(path: str) -> list[str]:
    parts = clean_path(path).split("/")
    return list(dict.fromkeys("/".join(parts[:depth]) for depth in range(len(parts) + 1)))


def _nearest_folder(actor: Member | None, collection: Collection, path: str) -> Folder:
    """The folder at this path or else the last one above it, if the actor may write there."""
    present = Scope.for_system(collection).folders().filter(path__in=_paths_down_to(path))
    folder = max(present, key=lambda found: len(found.lineage))
    try:
        require_role(actor, folder, Role.EDITOR)
    except NotAvailable:
        raise not_available(path or collection.name) from None
    return folder


def ensure_folder(*, actor: Member | None, collection: Collection, path: str) -> Folder:
    """The folder at this path, made with its missing ancestors, if the actor may write there."""
    return _made_below(_nearest_folder(actor, collection, path), path)


def _made_below(folder: Folder, path: str) -> Folder:
    paths = _paths_down_to(path)
    for missing in paths[paths.index(folder.path) + 1 :]:
        parent = folder
        folder, created = Folder.objects.get_or_create(
            collection_id=parent.collection_id, path=missing, defaults={"parent": parent}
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


def _opened(opener: Opener, files: ExitStack) -> IO[bytes] | Content | Refusal:
    try:
        file = files.enter_context(opener())
    except OSError as error:
        if is_disk_full_error(error):
            return disk_is_full()
        return failed_content("not_opened", detail=error.strerror or "")
    except Unreadable as error:
        return failed_content(error.code, detail=error.detail)
    except Refusal as refusal:
        return refusal
    if (size := file.seek(0, 2)) > MAX_BYTES:
        return failed_content("too_large", detail=f"{MAX_BYTES // 2**20} MB", size=size)
    return file


def contents_of(
    openers: Sequence[Opener], dataset_of: QuerySet[Document] | None = None
) -> list[Content | Refusal]:
    with ExitStack() as stack:
        opened = [_opened(opener, stack) for opener in openers]
        files = [each for each in opened if not isinstance(each, Content | Refusal)]
        stored = store_contents(files, dataset_of=dataset_of)
    for content in stored:
        if isinstance(content, Content) and content.failure in WORTH_RETRYING:
            content.state, content.failure = Content.State.IMPORTING, ""
            content.save(update_fields=["state", "failure"])
    rest = iter(stored)
    return [each if isinstance(each, Content | Refusal) else next(rest) for each in opened]


def content_of(opener: Opener, dataset_of: QuerySet[Document] | None = None) -> Content:
    [content] = contents_of([opener], dataset_of)
    if isinstance(content, Refusal):
        raise content
    return content


def _above(path: str) -> list[str]:
    return [path[:index] for index, character in enumerate(path) if character == "/"]


class _Putting:
    """Files for a locked collection. Those at new paths wait for each other, to be written together."""

    def __init__(self, actor: Member | None, collection: Collection, paths: Sequence[str]) -> None:
        self.actor, self.collection = actor, collection
        self.documents = Document.objects.filter(collection=collection)
        self.results: dict[int, Document | Refusal] = {}
        self.waiting: list[tuple[int, str, Opener]] = []
        # By a folder's path: it, or the last one above it. The actor may write there.
        self.folders: dict[str, Folder] = {}
        # Documents are locked before contents, as in `lock_contents`.
        near = self.documents.filter(path__in={at for path in paths for at in (path, *_above(path))})
        found = list(near.order_by("pk").select_for_update(no_key=True))
        self.taken = {document.path for document in found}
        self.restricted = {document.path: document for document in found if document.restricted}
        self.is_synced = bool(actor and source_kind(collection.pk))

    def put(self, number: int, path: str, opener: Opener, *, keep_both: bool) -> None:
        self._require_right(path)
        if self.is_synced:
            require_not_synced(self.collection.pk)
        if keep_both or self.collection.datasets or path in self.taken:
            self.write_waiting()
            self.results[number] = self._put_alone(path, opener, keep_both=keep_both)
        else:
            self.waiting.append((number, path, opener))
        self.taken.add(path)

    def _require_right(self, path: str) -> None:
        """A restricted document's own roles decide about it."""
        if restricted := self.restricted.get(path):
            with suppress(Refusal):
                require_role(self.actor, restricted, Role.EDITOR)
                return
        # Check the folder first, so that the error reveals nothing about its contents.
        if (parent := path.rpartition("/")[0]) not in self.folders:
            self.folders[parent] = _nearest_folder(self.actor, self.collection, parent)
        if restricted:
            require_role(self.actor, restricted, Role.EDITOR)
        # A ZIP file that takes the place of a restricted one would put its members outside the restriction.
        if any(above in self.restricted for above in _above(path)):
            raise not_available(path)

    def _new(self, path: str, content: Content) -> Document:
        parent = path.rpartition("/")[0]
        folder = self.folders.get(parent) or _nearest_folder(self.actor, self.collection, parent)
        if folder.path != parent:
            folder = self.folders[parent] = _made_below(folder, parent)
        return Document(collection=self.collection, path=path, folder=folder, content=content)

    def write_waiting(self) -> None:
        waiting, self.waiting, new = self.waiting, [], []
        contents = contents_of([opener for _number, _path, opener in waiting]) if waiting else []
        for (number, path, _opener), content in zip(waiting, contents, strict=True):
            if isinstance(content, Refusal):
                self.results[number] = content
            else:
                new.append(document := self._new(path, content))
                self.results[number] = document
        Document.objects.bulk_create(new)

    def _put_alone(self, path: str, opener: Opener, *, keep_both: bool) -> Document:
        same_path = self.documents.filter(path=path)
        content = content_of(opener, same_path if self.collection.datasets else None)
        if keep_both:
            path, document = _place_beside(self.collection, path, content)
        else:
            document = same_path.first()
        if document is None:
            (document := self._new(path, content)).save()
        else:
            _replace(self.actor, document, content)
        return document


def _named(path: str) -> str | Refusal:
    try:
        return clean_path(path) or Refusal(_("The file has no name."))
    except Refusal as refusal:
        return refusal


@transaction.atomic
def put_documents(
    *,
    actor: Member | None,
    collection: Collection,
    files: Sequence[tuple[str, Opener]],
    keep_both: bool = False,
) -> list[Document | Refusal]:
    """Adds or replaces documents in a locked collection. `knowledge.imports` then parses them.

    With `keep_both`, a file with the same name gets a numbered name instead of replacing the first.
    """
    paths = [_named(path) for path, _opener in files]
    putting = _Putting(actor, collection, [path for path in paths if isinstance(path, str)])
    for number, (path, (_given, opener)) in enumerate(zip(paths, files, strict=True)):
        try:
            if isinstance(path, Refusal):
                raise path
            putting.put(number, path, opener, keep_both=keep_both)
        except Refusal as refusal:
            putting.results[number] = refusal
    putting.write_waiting()
    return [putting.results[number] for number in range(len(files))]


def put_document(*, actor: Member | None, collection: Collection, path: str, opener: Opener) -> Document:
    [document] = put_documents(actor=actor, collection=collection, files=[(path, opener)])
    if isinstance(document, Refusal):
        raise document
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
