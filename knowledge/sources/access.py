"""Turns a source's permissions into restrictions, with a reader's grant for each member who may read.

They are grants to people and not to groups, since a tenant admin could join any group here.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django.contrib.auth.models import Permission
from django.contrib.contenttypes.models import ContentType
from django.db.models import QuerySet
from django.utils import timezone

from knowledge.models import GRANTS, Document, Folder, Role
from knowledge.sources.models import Audience, Copy, Item, Principal, Source
from tenants.models import Member


def note_permissions(source: Source, item: Item, permissions: list[list[str]] | None) -> None:
    audience = None
    if permissions is not None:
        digest = hashlib.sha256(json.dumps(permissions).encode()).hexdigest()
        audience, _new = source.audiences.get_or_create(digest=digest, defaults={"permissions": permissions})
    item.granted &= item.audience_id == (audience.pk if audience else None)
    item.audience, item.asked_in = audience, source.round
    item.asked_at = timezone.now() if audience else None
    item.save(update_fields=["audience", "asked_at", "asked_in", "granted"])


def list_principals(source: Source) -> None:
    """Keep those, and only those, that some file's permissions name."""
    source.audiences.filter(items=None).delete()
    lists = source.audiences.values_list("permissions", flat=True)
    keys = {key for permissions in lists for key, _end in permissions}
    source.principals.exclude(key__in=keys).delete()
    Principal.objects.bulk_create([Principal(source=source, key=key) for key in keys], ignore_conflicts=True)


def match_members(source: Source) -> None:
    """Work out each audience's members, and mark the items whose grants have to change."""
    verified = Member.objects.filter(tenant=source.tenant_id, user__verified=True)
    by_address = {email.lower(): pk for email, pk in verified.values_list("user__email", "pk")}
    members, problems, now = {}, {}, timezone.now()
    for principal in source.principals.all():
        members[principal.key] = {by_address[one] for one in principal.addresses if one in by_address}
        problems[principal.key] = principal.problem
    for audience in source.audiences.all():
        keys = [key for key, end in audience.permissions if not end or datetime.fromisoformat(end) > now]
        problem = next(filter(None, (problems[key] for key in keys)), "")
        readers = [] if problem else sorted({pk for key in keys for pk in members[key]})
        if (readers, problem) != (audience.members, audience.problem):
            audience.members, audience.problem = readers, problem
            audience.save(update_fields=["members", "problem"])
            audience.items.update(granted=False)


def _set_readers(source: Source, model: Any, readers: dict[int, set[int]], *, only_add: bool = False) -> None:
    """Restrict these folders or documents to these members."""
    if not readers:
        return
    users = dict(Member.objects.filter(tenant=source.tenant_id).values_list("pk", "user_id"))
    wanted = {(pk, users[member]) for pk, members in readers.items() for member in members if member in users}
    model.objects.filter(pk__in=readers, restricted=False).update(restricted=True)
    table = GRANTS[model][0]
    rows = table.objects.filter(content_object__in=readers).values_list("content_object", "user", "pk")
    present = {(target, user): pk for target, user, pk in rows}
    if not only_add:
        table.objects.filter(pk__in=[pk for pair, pk in present.items() if pair not in wanted]).delete()
    role = Permission.objects.get(content_type=ContentType.objects.get_for_model(model), codename=Role.READER)
    missing = wanted - present.keys()
    table.objects.bulk_create(
        (table(content_object_id=pk, user_id=user, permission=role) for pk, user in missing), batch_size=2000
    )


def _folder_readers(copies: QuerySet[Copy]) -> dict[int, set[int]]:
    """A folder's name shows only to those who may read something in it."""
    readers: dict[int, set[int]] = defaultdict(set)
    pairs = set(copies.values_list("document__folder", "item__audience").distinct())
    lineages = dict(Folder.objects.filter(pk__in={pair[0] for pair in pairs}).values_list("pk", "lineage"))
    members = dict(Audience.objects.filter(pk__in={pair[1] for pair in pairs}).values_list("pk", "members"))
    for folder, audience in pairs:
        for above in lineages[folder][1:]:
            readers[above].update(members.get(audience, ()))
    return readers


def grant_items(source: Source, item_ids: Iterable[int]) -> None:
    """Call it in the transaction that makes or moves their documents, so that none is ever open to all."""
    items = source.items.filter(pk__in=list(item_ids))
    copies = Copy.objects.filter(item__in=items)
    rows = copies.values_list("document", "item__audience__members")
    _set_readers(source, Document, {document: set(members or ()) for document, members in rows})
    _set_readers(source, Folder, _folder_readers(copies), only_add=True)
    items.update(granted=True)


def grant_folders(source: Source) -> None:
    _set_readers(source, Folder, _folder_readers(Copy.objects.filter(item__source=source)))
