"""Stores files as contents, opens their parsed form, and removes those that no document needs."""

import hashlib
import shutil
import tempfile
import threading
import uuid
from collections import OrderedDict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import IO

from django.core.files.storage import FileSystemStorage, default_storage
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from knowledge.models import Content, Document, ParsedForm
from knowledge.scope import not_available
from knowledge.storage import Room, name_prefix, store_file
from parsing.document import ParsedDocument
from parsing.formats.registry import READER_VERSION
from parsing.serialization import unpack
from tenants.errors import Refusal

# Extraction reads a long document window by window, and each window needs the whole parsed form.
CACHED_CHARACTERS = 8_000_000
CACHED_DOCUMENTS = 64
_recent: OrderedDict[tuple[int, str, int], ParsedDocument] = OrderedDict()
_recent_lock = threading.Lock()
# Hooks for higher-level apps. Each says which of some stored files it still needs, and deletes them later.
file_keepers: list[Callable[[list[str]], set[str]]] = []


def digest_of(file: IO[bytes]) -> str:
    digest = hashlib.sha256()
    file.seek(0)
    while chunk := file.read(1 << 20):
        digest.update(chunk)
    return digest.hexdigest()


def store_contents(
    files: Sequence[IO[bytes]], *, dataset_of: QuerySet[Document] | None = None
) -> list[Content | Refusal]:
    """For each file the tenant's content, locked, and stored if it is new. Needs a transaction.

    A dataset is loaded with its document's settings, so only that document's own contents are reused.
    """
    digests, room = [digest_of(file) for file in files], Room()
    kind = {"reader_version": READER_VERSION if dataset_of is None else 0, "dataset": dataset_of is not None}
    contents = Content.objects.filter(**kind).order_by("pk").select_for_update(no_key=True)
    own = Q()
    if dataset_of is not None:
        own = Q(pk__in=dataset_of.values("content")) | Q(pk__in=dataset_of.values("incoming"))
    found: dict[str, Content | Refusal] = {c.sha256: c for c in contents.filter(own, sha256__in=digests)}
    missing = {digest: file for digest, file in zip(digests, files, strict=True) if digest not in found}
    new, prefix = {}, name_prefix() if missing else ""
    for digest, file in missing.items():
        try:
            room.take(digest, size := file.seek(0, 2))
            new[digest] = Content(sha256=digest, size=size, file=store_file(file, prefix), **kind)
        except Refusal as refusal:
            found[digest] = refusal
    while new:
        # Another import may be adding the same bytes. With one order for both, neither deadlocks.
        Content.objects.bulk_create([new[digest] for digest in sorted(new)], ignore_conflicts=True)
        ours = own and Q(file__in=[content.file.name for content in new.values()])
        for content in contents.filter(ours, sha256__in=list(new)):
            found[content.sha256] = content
            if (stored := str(new.pop(content.sha256).file)) != content.file.name:
                default_storage.delete(stored)
    return [found[digest] for digest in digests]


def holders_of(content_ids: Collection[int]) -> QuerySet[Document]:
    """The documents that use or await these contents."""
    return Document.objects.filter(Q(content__in=content_ids) | Q(incoming__in=content_ids)).order_by("pk")


def lock_contents(content_ids: Collection[int]) -> Mapping[int, Content]:
    """Locks contents before their parsing results are saved. One that was deleted is left out.

    To avoid deadlocks it locks in the same order as deletion: first the documents that use or await the
    contents, then all their contents, each ordered by id.
    """
    held = holders_of(content_ids).select_for_update(no_key=True).values_list("content_id", flat=True)
    locked = Content.objects.order_by("pk").select_for_update(no_key=True).in_bulk({*content_ids, *held})
    return {pk: locked[pk] for pk in content_ids if pk in locked}


def failed_content(failure: str, *, detail: str = "", size: int = 0) -> Content:
    """A placeholder for a rejected file, so that its document is still listed with the reason."""
    return Content.objects.create(
        sha256=uuid.uuid4().hex,
        reader_version=READER_VERSION,
        size=size,
        state=Content.State.FAILED,
        failure=failure,
        failure_detail=detail,
    )


@contextmanager
def local_file(content: Content) -> Iterator[str]:
    """A path to the original, wherever the storage keeps it."""
    if isinstance(default_storage, FileSystemStorage):
        yield content.file.path
        return
    with tempfile.NamedTemporaryFile() as copy, content.file.open("rb") as source:
        shutil.copyfileobj(source, copy)
        copy.flush()
        yield copy.name


def parsed(document: Document, *, words: bool = False) -> ParsedDocument:
    """The parsed form of a ready document that came from a scope. It is shared: do not change it."""
    if document.content.dataset:
        raise Refusal(_("This file is a dataset. Its tables are queried with SQL, and not read as text."))
    try:
        return parsed_content(document.content, words=words)
    except ParsedForm.DoesNotExist:
        raise not_available(document.pk) from None


def parsed_content(content: Content, *, words: bool = False) -> ParsedDocument:
    """For background work such as indexing, which has no user. It checks no permissions."""
    key = (content.tenant_id, content.sha256, content.pk)
    with _recent_lock:
        if not words and key in _recent:
            _recent.move_to_end(key)
            return _recent[key]
    packed = ParsedForm.objects.values_list("packed", flat=True).get(content_id=content.pk)
    form = unpack(bytes(packed), words=words)
    if not words:
        with _recent_lock:
            _recent[key] = form
            while len(_recent) > 1 and _cache_is_full():
                _recent.popitem(last=False)
    return form


def packed_forms(contents: Sequence[Content]) -> dict[int, bytes]:
    """For `unpack`, in one query. It checks no permissions."""
    forms = ParsedForm.objects.filter(content__in=[content.pk for content in contents])
    return {pk: bytes(packed) for pk, packed in forms.values_list("content_id", "packed")}


def _cache_is_full() -> bool:
    characters = sum(len(form.text) for form in _recent.values())
    return len(_recent) > CACHED_DOCUMENTS or characters > CACHED_CHARACTERS


@transaction.atomic
def remove_unused(content_ids: Iterable[int | None]) -> None:
    """Deletes contents that no document uses any more, with everything derived from them."""
    candidates = Content.objects.filter(pk__in=[pk for pk in content_ids if pk])
    list(candidates.order_by("pk").select_for_update().values_list("pk"))
    unused = candidates.filter(documents=None, incoming_documents=None)
    names = list(unused.exclude(file="").values_list("file", flat=True))
    for name in set(names).difference(*(kept(names) for kept in file_keepers)):
        transaction.on_commit(partial(default_storage.delete, name))
    unused.delete()
