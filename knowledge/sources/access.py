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
from knowledge.sources.models import DAY, NEVER, Audience, Copy, Item, NextSync, Principal, Source
from tenants.models import Member

# Member ids, each with the time at which their access expires.
Readers = dict[int, datetime]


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
    """Stores the principals that some file's permissions name, and deletes the others."""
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
        expiries = [(datetime.fromisoformat(end) if end else NEVER, key) for key, end in audience.permissions]
        valid = sorted((end, key) for end, key in expiries if end > now)
        problem = next(filter(None, (problems[key] for _end, key in valid)), "")
        # Of a member's permissions, the one that ends last counts.
        readers = {} if problem else {pk: end for end, key in valid for pk in members[key]}
        if (readers, problem) != (audience.readers(), audience.problem):
            audience.members, audience.problem = sorted(readers), problem
            audience.ends = {str(pk): end.isoformat() for pk, end in readers.items() if end != NEVER}
            audience.save(update_fields=["members", "ends", "problem"])
            audience.items.update(granted=False)


def _set_readers(source: Source, model: Any, readers: dict[int, Readers], *, only_add: bool = False) -> None:
    """Restrict these folders or documents to these members."""
    if not readers:
        return
    users = dict(Member.objects.filter(tenant=source.tenant_id).values_list("pk", "user_id"))
    wanted = {
        (pk, users[member]): end
        for pk, members in readers.items()
        for member, end in members.items()
        if member in users
    }
    model.objects.filter(pk__in=readers, restricted=False).update(restricted=True)
    table, outdated = GRANTS[model][0], []
    rows = table.objects.filter(content_object__in=readers)
    for pk, target, user, ends_at in rows.values_list("pk", "content_object", "user", "ends_at"):
        present, end = ends_at or NEVER, wanted.get((target, user))
        if present == end or (only_add and (end is None or end < present)):
            wanted.pop((target, user), None)
        else:
            outdated.append(pk)
    table.objects.filter(pk__in=outdated).delete()
    role = Permission.objects.get(content_type=ContentType.objects.get_for_model(model), codename=Role.READER)
    missing = (
        table(content_object_id=pk, user_id=user, permission=role, ends_at=None if end == NEVER else end)
        for (pk, user), end in wanted.items()
    )
    table.objects.bulk_create(missing, batch_size=2000)


def _audience_readers(pairs: Iterable[tuple[int, int | None]]) -> dict[int | None, Readers]:
    audiences = Audience.objects.filter(pk__in={audience for _place, audience in pairs})
    return {None: {}} | {audience.pk: audience.readers() for audience in audiences}


def _folder_readers(copies: QuerySet[Copy]) -> dict[int, Readers]:
    """A folder is visible only to those who may read something in it, and only for that long."""
    readers: dict[int, Readers] = defaultdict(dict)
    pairs = set(copies.values_list("document__folder", "item__audience").distinct())
    lineages = dict(Folder.objects.filter(pk__in={pair[0] for pair in pairs}).values_list("pk", "lineage"))
    members = _audience_readers(pairs)
    for folder, audience in pairs:
        for above in lineages[folder][1:]:
            known = readers[above]
            known.update({pk: max(end, known.get(pk, end)) for pk, end in members[audience].items()})
    return readers


def grant_items(source: Source, item_ids: Iterable[int]) -> None:
    """Call it in the transaction that creates or moves the documents, so that none is ever unrestricted."""
    items = source.items.filter(pk__in=list(item_ids))
    copies = Copy.objects.filter(item__in=items)
    pairs = list(copies.values_list("document", "item__audience"))
    members = _audience_readers(pairs)
    _set_readers(source, Document, {document: members[audience] for document, audience in pairs})
    _set_readers(source, Folder, _folder_readers(copies), only_add=True)
    items.update(granted=True)


def grant_folders(source: Source) -> None:
    _set_readers(source, Folder, _folder_readers(Copy.objects.filter(item__source=source)))


def note_confirmation(source: Source) -> None:
    """Records that all grants match the source. They stay valid until a day after the next sync is due."""
    now = timezone.now()
    source.closes_at = now + source.confirmation_interval + DAY
    source.save(update_fields=["closes_at"])
    NextSync.objects.filter(source=source).update(permissions_at=now + DAY)
