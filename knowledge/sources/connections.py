"""Lets a collection follow a source, changes that, and ends it. An actor of None is the operator."""

import re
from datetime import date
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.db import transaction
from django.utils.translation import gettext as _

from jobs.models import Run
from jobs.runs import stop_run
from knowledge.documents import remove_documents
from knowledge.models import Collection, Role
from knowledge.scope import Scope
from knowledge.sharing import lock_collections, require_listed, require_role
from knowledge.source_lock import has_sharepoint
from knowledge.sources.graph.credentials import checked_credential
from knowledge.sources.mail.servers import allowed_server
from knowledge.sources.models import Source
from knowledge.sources.problems import problem_message
from knowledge.sources.roots import allowed_folder
from knowledge.sources.sync_run import schedule, start_sync
from providers.keys import encrypt_key
from tenants.audit import audit
from tenants.errors import NotAvailable, Refusal
from tenants.models import Member

USUAL_MINUTES = 15
MOST_MINUTES = 7 * 24 * 60
_SITE = re.compile(r"https://[a-z0-9.-]+(/[^\s?#:]*)?", re.IGNORECASE)
_ID = re.compile(r"[a-z0-9][a-z0-9.-]{0,99}", re.IGNORECASE | re.ASCII)


def source_of(actor: Member | None, collection: Collection) -> Source:
    """For the collection's owners."""
    require_role(actor, collection, Role.OWNER)
    if source := Source.objects.filter(collection=collection).first():
        return source
    raise NotAvailable(_("The collection “%(name)s” follows no source.") % {"name": collection.name})


def _checked_minutes(minutes: int) -> int:
    if not 0 <= minutes <= MOST_MINUTES:
        message = _("Give the minutes between syncs: up to %(most)s, or 0 to sync only on request.")
        raise Refusal(message % {"most": MOST_MINUTES})
    return minutes


def _encrypted(credential: str) -> str:
    if not has_sharepoint():
        raise Refusal(problem_message("switched_off"))
    return encrypt_key(checked_credential(credential), settings.GRAPH_LOGIN_URL)


def _checked_id(text: str) -> str:
    if not _ID.fullmatch(text := text.strip()):
        raise Refusal(_("Copy the directory ID and the application ID from the app's page in Entra."))
    return text


def _library(site: str, library: str, directory_id: str, client_id: str, credential: str) -> dict[str, Any]:
    site = site.strip().rstrip("/")
    if not (_SITE.fullmatch(site) and site.isprintable() and len(site) <= 500) or ".." in site:
        raise Refusal(_("Write the site's address like https://example.sharepoint.com/sites/legal."))
    if not library.isprintable() or len(library) > 255:
        raise Refusal(problem_message("no_library"))
    address = urlsplit(site)
    return {
        "location": f"https://{address.hostname}{address.path}",
        "library": library.strip(),
        "directory_id": _checked_id(directory_id),
        "client_id": _checked_id(client_id),
        "encrypted_credential": _encrypted(credential),
    }


def _encrypted_password(password: str, location: str) -> str:
    password = password.strip("\r\n")
    if not (0 < len(password) <= 1000 and password.isprintable()):
        raise Refusal(_("Enter the mailbox's password."))
    return encrypt_key(password, location)


def _mailbox(server: str, user: str, folder: str, since: date | None, password: str) -> dict[str, Any]:
    location = f"imap://{allowed_server(server)}"
    user, folder = user.strip(), folder.strip() or "INBOX"
    if not (user and all(text.isprintable() and len(text) <= 255 for text in (user, folder))):
        raise Refusal(_("Enter the mailbox's user name and its folder, each in at most 255 characters."))
    if since and since.year < 1970:
        raise Refusal(_("Give the first day like 2026-01-31, or leave it empty."))
    return {
        "location": location,
        "mail_user": user,
        "mail_folder": folder,
        "mail_since": since,
        "encrypted_credential": _encrypted_password(password, location),
    }


def is_empty(collection: Collection) -> bool:
    inside = Scope.for_system(collection)
    return not (inside.documents().exists() or inside.folders().exclude(path="").exists())


@transaction.atomic
def follow(
    *,
    actor: Member | None,
    collection: Collection,
    kind: str,
    location: str,
    interval_minutes: int = USUAL_MINUTES,
    library: str = "",
    directory_id: str = "",
    client_id: str = "",
    credential: str = "",
    user: str = "",
    folder: str = "",
    since: date | None = None,
) -> Source:
    """Starts the first sync. A mirror needs an empty collection, or it would overwrite uploads."""
    lock_collections(collection.pk)
    require_role(actor, collection, Role.OWNER)
    require_listed(collection)
    if Source.objects.filter(collection=collection).exists():
        raise Refusal(_("This collection follows a source already. Stop following that one first."))
    if kind == Source.Kind.MAIL:
        if collection.datasets:
            raise Refusal(_("A dataset collection cannot follow a mail folder."))
        fields = _mailbox(location, user, folder, since, credential)
    elif not is_empty(collection):
        raise Refusal(_("Only an empty collection can follow a server folder or a SharePoint library."))
    elif kind == Source.Kind.FOLDER:
        fields = {"location": str(allowed_folder(actor, location))}
    elif kind == Source.Kind.LIBRARY:
        fields = _library(location, library, directory_id, client_id, credential)
    else:
        raise Refusal(_("Choose a server folder, a SharePoint library or a mail folder."))
    minutes = _checked_minutes(interval_minutes)
    source = Source.objects.create(collection=collection, kind=kind, interval_minutes=minutes, **fields)
    audit(actor, "source.followed", collection=collection.name, address=source.place)
    source.run = start_sync(source)
    return source


@transaction.atomic
def change_source(
    *, actor: Member | None, collection: Collection, interval_minutes: int | None = None, credential: str = ""
) -> Source:
    """The location cannot change, so a stored secret can never be pointed at another library."""
    source, changed = source_of(actor, collection), []
    if interval_minutes is not None:
        source.interval_minutes = _checked_minutes(interval_minutes)
        changed.append("interval_minutes")
    if credential.strip():
        if source.kind == Source.Kind.FOLDER:
            raise Refusal(_("A server folder needs no secret."))
        source.encrypted_credential = (
            _encrypted_password(credential, source.location) if source.is_mail else _encrypted(credential)
        )
        changed.append("encrypted_credential")
    source.save(update_fields=changed)
    schedule(source)
    audit(actor, "source.changed", collection=collection.name, fields=changed)
    # Otherwise the refusal of the old secret would stand until the next sync.
    if source.problem and credential.strip():
        source.run = start_sync(source)
    return source


@transaction.atomic
def sync_now(
    *, actor: Member | None, collection: Collection, full: bool = False, allow_empty: bool = False
) -> Run:
    """`full` asks again for all permissions and unreadable files. `allow_empty` trusts an empty source."""
    source = source_of(actor, collection)
    if (full or allow_empty) and source.run and not source.run.ended:
        raise Refusal(_("A sync is running. Try again when it has ended."))
    audit(actor, "source.emptied" if allow_empty else "source.synced", collection=collection.name)
    return start_sync(source, full=full, allow_empty=allow_empty)


@transaction.atomic
def unfollow(*, actor: Member | None, collection: Collection) -> None:
    """The documents stay, except a library's, whose permissions would go stale."""
    source = source_of(actor, collection)
    if source.run:
        stop_run(source.run)
    lock_collections(collection.pk)
    if source.has_permissions:
        inside = Scope.for_system(collection)
        remove_documents(inside.documents())
        inside.folders().exclude(path="").delete()
    audit(actor, "source.unfollowed", collection=collection.name, address=source.place)
    source.delete()
