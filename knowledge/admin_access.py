"""What a tenant admin sees of all collections without a grant, and how they appoint an owner."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Q, QuerySet

from knowledge.models import GRANTS, Collection, Folder, Role
from knowledge.ownership import abandoned_documents, appoint
from knowledge.scope import not_available
from knowledge.source_lock import SHAREPOINT
from tenants.errors import no_such_entry
from tenants.models import Group, Member
from tenants.roles import require_admin


@dataclass(frozen=True)
class Holder:
    name: str
    role: Role
    is_group: bool


def places(admin: Member, search: str = "") -> QuerySet[Folder]:
    """Each listed collection, as its top folder, followed by its restricted folders."""
    require_admin(admin)
    by_hand = Q(restricted=True) & ~Q(collection__source__kind=SHAREPOINT)
    folders = Folder.objects.filter(Q(path="") | by_hand, collection__listed=True)
    if search := search.replace("\x00", "").strip():
        folders = folders.filter(Q(path__icontains=search) | Q(collection__title__icontains=search))
    return folders.select_related("collection").order_by("collection__title", "collection_id", "path")


def place(admin: Member, folder_id: int) -> Folder:
    if found := places(admin).filter(pk=folder_id).first():
        return found
    raise no_such_entry()


def holders_of(folders: Sequence[Folder]) -> dict[int, list[Holder]]:
    """Grant holders by folder id, in four queries."""
    holders = defaultdict(list)
    collections = {folder.collection_id: folder.pk for folder in folders if not folder.path}
    restricted = {folder.pk: folder.pk for folder in folders if folder.path}
    for (users, groups), ids in ((GRANTS[Collection], collections), (GRANTS[Folder], restricted)):
        for grants, name in ((users, "user__email"), (groups, "group__tenant_group__name")):
            rows = grants.objects.filter(content_object__in=list(ids)).order_by(name)
            for target, holder, role in rows.values_list("content_object", name, "permission__codename"):
                holders[ids[target]].append(Holder(holder, Role(role), grants is groups))
    return holders


@transaction.atomic
def appoint_owner(*, actor: Member, folder: Folder, holder: Member | Group) -> None:
    """The only grant that needs no owner's consent, so that an ownerless collection can be recovered."""
    folder = place(actor, folder.pk)
    if holder.tenant_id != actor.tenant_id:
        raise not_available(holder.pk)
    target = folder if folder.path else folder.collection
    appoint(actor, target, holder)
    for document in abandoned_documents(target):
        appoint(actor, document, holder)
