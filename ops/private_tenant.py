"""The private tenant of `auslese extract`, in which each path has a collection that follows it."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.db import connection, transaction

from administration.tenants import add_tenant
from agents.blueprints import enable_blueprint
from agents.models import Profile, Thread
from agents.profiles import add_profile
from agents.threads import delete_thread
from extraction.blueprint import BLUEPRINT, TEMPLATE
from extraction.models import Entry, KeptLayout
from extraction.settings import NO_LIMITS
from knowledge.documents import Opener, remove_collection, remove_documents
from knowledge.imports import files_under
from knowledge.models import Collection, Content
from knowledge.paths import clean_path
from knowledge.reimport import reread
from knowledge.scope import Scope
from knowledge.sharing import create_collection
from knowledge.terminal import import_with_progress, reading_progress
from parsing.formats.registry import MAX_BYTES
from tenants.errors import Refusal
from tenants.isolation import in_tenant
from tenants.models import PRIVATE_TENANT, Member, Tenant
from tenants.people import add_member, add_user

# It has no password and its address receives no mail, so nobody can sign in as it.
USER = "extract@auslese.invalid"
DELETED_AT_ONCE = 2000


@contextmanager
def _alone() -> Iterator[None]:
    """A lock, so that two commands that start at once do not both create the tenant or a collection."""
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [PRIVATE_TENANT])
        yield


@contextmanager
def private_tenant() -> Iterator[Member]:
    with _alone():
        member = Member.objects.filter(tenant__slug=PRIVATE_TENANT, user__email=USER).first()
        if member is None:
            tenant = Tenant.objects.filter(slug=PRIVATE_TENANT).first() or add_tenant(
                slug=PRIVATE_TENANT, name="auslese extract"
            )
            member = add_member(actor=None, tenant=tenant, user=add_user(email=USER))
    with in_tenant(member.tenant_id):
        yield member


def _name_of(source: Path) -> str:
    return f"path-{hashlib.sha256(os.fsencode(source.resolve())).hexdigest()[:16]}"


def profile_for(member: Member, source: Path) -> Profile:
    """Without limits, and over the path's own collection."""
    name = _name_of(source)
    with _alone():
        if profile := Profile.objects.filter(slug=name).first():
            return profile
        enable_blueprint(actor=None, name=BLUEPRINT)
        title = os.fsencode(source.resolve().name).decode(errors="replace").strip()[:200] or name
        collection = create_collection(actor=member, title=title, name=name)
        return add_profile(
            actor=None, slug=name, template=TEMPLATE, collections=[collection], settings=NO_LIMITS
        )


def _digest(opener: Opener) -> str | None:
    try:
        with opener() as file:
            if file.seek(0, os.SEEK_END) > MAX_BYTES:
                return None
            file.seek(0)
            return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
    except OSError:
        return None


def _import_changed(collection: Collection, source: Path) -> tuple[set[str], list[tuple[str, str]]]:
    """The paths of all the documents that the source gives, and the rejected files."""
    read = Scope.for_system(collection).documents().filter(content__state=Content.State.READY, incoming=None)
    known = dict(read.values_list("path", "content__sha256"))
    present: set[str] = set()
    refused = []

    def changed() -> Iterator[tuple[str, Opener]]:
        for name, opener in files_under(source):
            try:
                path = clean_path(name)
            except Refusal as refusal:
                refused.append((name, str(refusal)))
                continue
            if path in known and known[path] == _digest(opener):
                present.add(path)
            else:
                yield name, opener

    for batch in import_with_progress(actor=None, collection=collection, files=changed()):
        refused += batch.refused
        # A ZIP file gives documents at other paths than its own.
        present.update(document.path for document in batch.documents)
    return present, refused


def follow_path(*, collection: Collection, source: Path) -> list[tuple[str, str]]:
    """Syncs the collection with the path's files. Returns the path and reason of each rejected file."""
    documents = Scope.for_system(collection).documents()
    # Import before deleting, so that a renamed file reuses its parsed content.
    present, refused = _import_changed(collection, source)
    if (outdated := documents.exclude(replacement_failure="")).exists():
        # The table must reflect the current files, so an earlier version may not be used instead.
        remove_documents(outdated)
        present, refused = _import_changed(collection, source)
    if runs := reread(collection=collection, used_too=True):
        with reading_progress() as progress:
            progress.add(runs)
    if gone := [pk for pk, path in documents.values_list("pk", "path") if path not in present]:
        remove_documents(documents.filter(pk__in=gone))
    return refused


def discard(thread: Thread) -> None:
    """Deletes a long table piece by piece, since Django loads what it deletes."""
    ids = list(Entry.objects.filter(extraction__thread=thread).values_list("pk", flat=True))
    for first in range(DELETED_AT_ONCE, len(ids), DELETED_AT_ONCE):
        Entry.objects.filter(pk__in=ids[first : first + DELETED_AT_ONCE]).only("pk").delete()
    delete_thread(thread=thread)


@transaction.atomic
def forget(*, source: Path | None) -> int:
    """Deletes the stored data of a path, or of all paths. Returns the number of documents."""
    collections = (
        Collection.objects.all() if source is None else Collection.objects.filter(name=_name_of(source))
    )
    count = 0
    for collection in collections:
        for thread in Thread.objects.filter(profile__slug=collection.name):
            delete_thread(thread=thread)
        Profile.objects.filter(slug=collection.name).delete()
        count += Scope.for_system(collection).documents().count()
        remove_collection(collection)
    KeptLayout.objects.all().delete()
    return count
