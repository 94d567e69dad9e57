"""Restricts a server folder's file that may be a renamed restricted file, and asks its owner to decide.

Nothing on disk proves that a renamed and edited file is the old one: editors save to a new inode, and inodes
are reused after deletion. So every candidate is treated as a suspect.
"""

from collections import defaultdict
from collections.abc import Iterable
from datetime import timedelta
from pathlib import Path, PurePosixPath
from typing import Any

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from knowledge.access_lists import access_to
from knowledge.models import GRANTS, Collection, Content, Document, Folder, Role
from knowledge.permissions import granted
from knowledge.scope import Scope, not_available
from knowledge.sharing import audited_place, set_role, unrestrict
from knowledge.sources.listings import files_of
from knowledge.sources.models import Copy, Item, Source
from knowledge.sources.roots import root_above, roots_for
from parsing.values.text_search import words_of
from tenants.audit import audit
from tenants.models import Group, Member

# The role of each holder, who is "user:ID" or "group:ID". It is stored as JSON.
Roles = dict[str, str]
# A file may be away for a while, as when somebody edits it on their own machine.
REMEMBERED = timedelta(days=1)


def _roles(place: Folder | Document) -> Roles:
    return {
        f"{kind}:{holder}": role
        for table, kind in zip(GRANTS[type(place)], ("user", "group"), strict=True)
        for holder, role in table.objects.filter(content_object=place).values_list(
            kind, "permission__codename"
        )
    }


def _distinct(restrictions: Iterable[Roles]) -> list[Roles]:
    return list({frozenset(roles.items()): roles for roles in restrictions}.values())


def _size_and_time(version: str) -> str:
    """Omits ctime, which a rename changes."""
    return version.rpartition(":")[0]


def _suffix(path: str) -> str:
    return PurePosixPath(path).suffix.lower()


def _in_force(document: Document) -> list[Roles]:
    above = Folder.objects.filter(pk__in=document.folder.lineage, restricted=True)
    return [_roles(document)] * document.restricted + [_roles(folder) for folder in above]


def _vanished(source: Source, leaving: list[int]) -> list[Folder | Document]:
    """Restricted files that are about to be deleted, and restricted folders that lose all of theirs."""
    inside = Scope.for_system(source.collection)
    doomed = inside.documents().filter(source_copy__item__in=leaving)
    staying = inside.documents().exclude(source_copy__item__in=leaving)
    above = {pk for lineage in doomed.values_list("folder__lineage", flat=True).distinct() for pk in lineage}
    folders = inside.folders().filter(restricted=True, pk__in=above)
    emptied = [one for one in folders if not staying.filter(folder__lineage__contains=[one.pk]).exists()]
    return [*doomed.filter(restricted=True), *emptied]


def _edited(source: Source, outdated: list[Item]) -> dict[Item, list[Roles]]:
    """The restrictions on or in each edited file. It may be a new one that took a renamed file's name."""
    inside, found = Scope.for_system(source.collection), defaultdict(list)
    edited = {
        item.pk: item
        for item in outdated
        if item.stored_version and _size_and_time(item.stored_version) != _size_and_time(item.version)
    }
    documents = inside.documents().filter(restricted=True, source_copy__item__in=edited)
    for document in documents.select_related("source_copy"):
        found[edited[document.source_copy.item_id]].append(_roles(document))
    by_path = {item.path: item for item in edited.values()}
    for folder in inside.folders().filter(restricted=True):
        # A folder in a ZIP file.
        for path in map(str, (folder.path, *PurePosixPath(folder.path).parents)):
            if path in by_path:
                found[by_path[path]].append(_roles(folder))
    return found


def note_suspects(source: Source, leaving: list[int]) -> None:
    """Call it before the documents of the `leaving` items are deleted."""
    now = timezone.now().timestamp()
    vanished = [(place, _roles(place)) for place in _vanished(source, leaving)] if leaving else []
    remembered = source.lost_restrictions + [
        {"at": now, "roles": roles} for roles in _distinct(roles for _place, roles in vanished)
    ]
    # An expired entry still applies to this sync, however long the interval is.
    source.lost_restrictions = [one for one in remembered if now - one["at"] < REMEMBERED.total_seconds()]
    source.save(update_fields=["lost_restrictions"])

    outdated = list(files_of(source).exclude(stored_version=F("version")).exclude(pk__in=leaving))
    edited = _edited(source, outdated) if outdated else {}
    anywhere = _distinct(
        [*(one["roles"] for one in remembered), *(roles for found in edited.values() for roles in found)]
    )
    if not anywhere:
        return
    by_suffix: dict[str, list[Roles]] = defaultdict(list)
    by_version: dict[str, list[Roles]] = defaultdict(list)
    for place, roles in vanished:
        if isinstance(place, Document):
            by_suffix[_suffix(place.path)].append(roles)
    swapped_in: dict[str, list[Roles]] = defaultdict(list)
    edited_by_suffix: dict[str, list[Roles]] = defaultdict(list)
    for item, found in edited.items():
        by_version[_size_and_time(item.stored_version)] += found
        swapped_in[_size_and_time(item.version)] += found
        edited_by_suffix[_suffix(item.name)] = _distinct(edited_by_suffix[_suffix(item.name)] + found)
    for item in outdated:
        # A known file is suspected only if a restricted one may have been renamed over it.
        over = by_suffix[_suffix(item.name)] + by_version[_size_and_time(item.version)]
        over += swapped_in[_size_and_time(item.stored_version)]
        # Two files that swapped names and were edited look like two that were only edited. Restricted files
        # are not suspected of that, since both would lose their roles.
        over += [] if item in edited else edited_by_suffix[_suffix(item.name)]
        added = edited.get(item, []) + over if item.stored_version else anywhere
        item.suspicion = {
            change: _distinct([*item.suspicion.get(change, []), *restrictions])
            for change, restrictions in (("added", added), ("changed", over))
        }
    Item.objects.bulk_update(outdated, ["suspicion"], batch_size=500)


def _name_words(document: Document) -> str:
    return f" {' '.join(words_of(PurePosixPath(document.path).stem.replace('_', ' ')))} "


def restrictions_of_originals(source: Source, document: Document, *, is_new: bool) -> list[Roles]:
    """Of the files that it may be a copy of: by its bytes, or by a name such as "pay - Copy.xlsx"."""
    if source.has_permissions:
        return []
    inside = Scope.for_system(source.collection)
    others = inside.documents().exclude(pk=document.pk).select_related("folder")
    folders = list(inside.folders().filter(restricted=True).values_list("pk", flat=True))
    content = document.incoming or document.content
    originals: list[Document] = []
    if content.size:
        same = Content.objects.filter(sha256=content.sha256)
        closed = others.filter(Q(restricted=True) | Q(folder__lineage__overlap=folders))
        originals += closed.filter(Q(content__in=same) | Q(incoming__in=same))
    if is_new:
        # Exclude suspects, or suspicion would spread from file to file.
        alike = others.filter(restricted=True, path__iendswith=_suffix(document.path))
        name = _name_words(document)
        originals += (one for one in alike.exclude(source_copy__in_doubt=True) if _name_words(one) in name)
    return _distinct(roles for original in originals for roles in _in_force(original))


def _holder(key: str, tenant_id: int) -> Member | Group | None:
    kind, pk = key.split(":")
    if kind == "user":
        return Member.objects.filter(tenant=tenant_id, user=int(pk)).first()
    return Group.objects.filter(auth_group=int(pk)).first()


def _owners_who_may_follow(source: Source) -> list[Member]:
    """They could read every file anyway, by following the folder in a collection of their own."""
    root = str(root_above(Path(source.location)))
    owners = (reader.member for reader in access_to(source.collection).readers if reader.role == Role.OWNER)
    return [owner for owner in owners if roots_for(owner).filter(path=root).exists()]


def restrict_suspect(source: Source, document: Document, restrictions: list[Roles]) -> None:
    """Restricts it to those whom all the restrictions admit. Call it in the transaction that stores it."""
    if not restrictions:
        return
    in_force = _in_force(document)
    own = in_force[:1] if document.restricted else []
    if all(roles in in_force for roles in restrictions):
        return
    restrictions = _distinct(restrictions + own)
    table: Any
    for table in GRANTS[Document]:
        table.objects.filter(content_object=document).delete()
    Document.objects.filter(pk=document.pk).update(restricted=True)
    Copy.objects.filter(document=document).update(in_doubt=True)
    common = {
        key: min((roles[key] for roles in restrictions), key=Role.values.index)
        for key in set.intersection(*map(set, restrictions))
    }
    for key, role in common.items():
        if holder := _holder(key, source.tenant_id):
            set_role(document, holder, Role(role))
    if len(restrictions) > 1 and Role.OWNER not in common.values():
        for owner in _owners_who_may_follow(source):
            set_role(document, owner, Role.OWNER)
    audit(None, "restriction.set", **audited_place(document))


def awaiting_decision(member: Member, collection: Collection) -> QuerySet[Document]:
    """The suspected documents that this member owns."""
    documents = Scope.for_member(member).narrow(collections=[collection.pk]).documents()
    owned = granted(Document, member, Role.OWNER)
    return documents.filter(owned, restricted=True, source_copy__in_doubt=True).order_by("path")


@transaction.atomic
def decide(*, actor: Member, collection: Collection, documents: Iterable[int], restricted: bool) -> None:
    """Keep the restriction on suspected documents, or lift it."""
    waiting = awaiting_decision(actor, collection)
    for pk in dict.fromkeys(documents):
        if (document := waiting.filter(pk=pk).first()) is None:
            raise not_available(pk)
        if restricted:
            audit(actor, "restriction.set", **audited_place(document))
        else:
            unrestrict(actor=actor, target=document)
        Copy.objects.filter(document=document).update(in_doubt=False)
