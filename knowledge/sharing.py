"""Creates collections, and changes who may read them. An actor of None is the operator."""

from typing import Any

from django.contrib.auth.models import Permission
from django.contrib.contenttypes.models import ContentType
from django.core.exceptions import ObjectDoesNotExist
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from knowledge.access_lists import access_to, holder_name, place_name
from knowledge.models import GRANTS, Collection, Document, Folder, Role, Shareable
from knowledge.permissions import granted, has_role
from knowledge.scope import Scope, not_available
from knowledge.source_lock import require_own_permissions
from knowledge.table_suppliers import refresh_supplied_tables
from tenants.audit import audit
from tenants.errors import Forbidden, Refusal
from tenants.models import Group, Member
from tenants.people import check_technical_name, free_technical_name
from tenants.storable import one_line


def require_role(actor: Member | None, target: Shareable, role: Role) -> None:
    if actor is None:
        return
    scope = Scope.for_member(actor)
    readable: Any = {Collection: scope.collections, Folder: scope.folders, Document: scope.documents}
    if not readable[type(target)]().filter(pk=target.pk).exists():
        raise not_available(target.name)
    if not has_role(actor, target, role):
        raise Forbidden(_("This needs the role “%(role)s”. Ask an owner for it.") % {"role": role.label})


def require_listed(target: Shareable) -> None:
    if not (target if isinstance(target, Collection) else target.collection).listed:
        raise Refusal(_("The attachments of a thread cannot be shared."))


def not_editable(actor: Member, inside: Scope) -> tuple[QuerySet[Folder], QuerySet[Document]]:
    """The restricted folders and documents of a system's scope that the actor may not edit."""
    folders = inside.folders().filter(restricted=True).exclude(granted(Folder, actor, Role.EDITOR))
    documents = inside.documents().filter(restricted=True).exclude(granted(Document, actor, Role.EDITOR))
    return folders, documents


def all_editable(actor: Member, inside: Scope) -> bool:
    return not any(places.exists() for places in not_editable(actor, inside))


def lock_collections(*ids: int) -> None:
    """Imports, moves, deletions and grants take this lock, so that none acts on a stale permission check."""
    list(Collection.objects.select_for_update(no_key=True).filter(pk__in=ids).order_by("pk").values("pk"))


def reload(target: Shareable) -> None:
    try:
        target.refresh_from_db()
    except ObjectDoesNotExist:
        raise not_available(target.name) from None


def _lock_as_owner(actor: Member | None, target: Shareable) -> None:
    lock_collections(target.pk if isinstance(target, Collection) else target.collection_id)
    reload(target)
    require_role(actor, target, Role.OWNER)
    if not isinstance(target, Collection):
        require_own_permissions(target.collection_id)


def _require_an_owner_left(actor: Member | None, target: Shareable) -> None:
    """Empty groups and members who are blocked at an ancestor do not count. The operator skips this check."""
    if actor and not any(reader.role == Role.OWNER for reader in access_to(target).readers):
        message = _("“%(name)s” would be left without an owner. Make someone else an owner first.")
        raise Refusal(message % {"name": place_name(target)})


def _checked_title(title: str) -> str:
    title = one_line(title)
    if not 0 < len(title) <= 200:
        raise Refusal(_("A collection needs a name of at most 200 characters."))
    return title


@transaction.atomic
def create_collection(
    *, actor: Member | None, title: str, name: str = "", listed: bool = True, datasets: bool = False
) -> Collection:
    """The actor owns it. Without a technical name, it gets one from its title."""
    title = _checked_title(title)
    name = name or free_technical_name(
        title, rows=Collection.objects.all(), field="name", otherwise="collection"
    )
    check_technical_name(name)
    collection, created = Collection.objects.get_or_create(
        name=name, defaults={"title": title, "listed": listed, "datasets": datasets}
    )
    if not created:
        raise Refusal(_("The technical name “%(name)s” is taken.") % {"name": name})
    root = Folder.objects.create(collection=collection, path="")
    Folder.objects.filter(pk=root.pk).update(lineage=[root.pk])
    if actor:
        set_role(collection, actor, Role.OWNER)
    if listed:
        audit(actor, "collection.created", collection=name)
    return collection


@transaction.atomic
def rename_collection(*, actor: Member, collection: Collection, title: str) -> None:
    """Its technical name stays."""
    require_role(actor, collection, Role.OWNER)
    collection.title = _checked_title(title)
    collection.save(update_fields=["title"])
    audit(actor, "collection.renamed", collection=collection.name, title=collection.title)


def _grants(target: Shareable, holder: Member | Group) -> tuple[QuerySet[Any], dict[str, Any]]:
    user_grants, group_grants = GRANTS[type(target)]
    if isinstance(holder, Member):
        return user_grants.objects, {"content_object": target, "user_id": holder.user_id}
    return group_grants.objects, {"content_object": target, "group_id": holder.auth_group_id}


def set_role(target: Shareable, holder: Member | Group, role: Role | None) -> None:
    """Write a grant without checking or auditing. A holder has one role on a target, or none."""
    grants, key = _grants(target, holder)
    grants.filter(**key).delete()
    if role:
        content_type = ContentType.objects.get_for_model(target)
        grants.create(permission=Permission.objects.get(content_type=content_type, codename=role), **key)


def audited_place(target: Shareable) -> dict[str, Any]:
    if isinstance(target, Collection):
        return {"collection": target.name}
    # Tenant admins read the audit log, and may know the names of restricted folders but not of documents.
    if isinstance(target, Folder):
        return {"collection": target.collection.name, "folder": target.path, "folder_id": target.pk}
    return {"collection": target.collection.name, "document": target.pk}


def _lock_for_grant(actor: Member | None, target: Shareable, holder: Member | Group) -> None:
    _lock_as_owner(actor, target)
    if holder.tenant_id != target.tenant_id:
        raise not_available(holder.pk)
    require_listed(target)
    if not isinstance(target, Collection) and not target.restricted:
        message = _("“%(name)s” inherits its permissions. Restrict it before granting it separately.")
        raise Refusal(message % {"name": target.path})


@transaction.atomic
def grant(*, actor: Member | None, target: Shareable, holder: Member | Group, role: Role) -> None:
    _lock_for_grant(actor, target, holder)
    set_role(target, holder, role)
    _require_an_owner_left(actor, target)
    audit(actor, "grant.set", holder=holder_name(holder), role=role, **audited_place(target))
    refresh_supplied_tables()


@transaction.atomic
def revoke(*, actor: Member | None, target: Shareable, holder: Member | Group) -> None:
    _lock_for_grant(actor, target, holder)
    set_role(target, holder, None)
    _require_an_owner_left(actor, target)
    audit(actor, "grant.revoked", holder=holder_name(holder), **audited_place(target))


@transaction.atomic
def restrict(*, actor: Member | None, target: Folder | Document) -> None:
    """From now on the target needs a grant of its own. The actor gets the first, as its owner."""
    _lock_as_owner(actor, target)
    if not target.path:
        raise Refusal(_("The top folder cannot be restricted. Change who the collection is shared with."))
    target.restricted = True
    target.save(update_fields=["restricted"])
    if actor:
        set_role(target, actor, Role.OWNER)
    audit(actor, "restriction.set", **audited_place(target))


@transaction.atomic
def unrestrict(*, actor: Member | None, target: Folder | Document) -> None:
    """The target inherits its roles again, and its own grants are deleted."""
    _lock_as_owner(actor, target)
    if not target.restricted:
        return
    for table in GRANTS[type(target)]:
        table.objects.filter(content_object=target).delete()
    target.restricted = False
    target.save(update_fields=["restricted"])
    audit(actor, "restriction.lifted", **audited_place(target))
    refresh_supplied_tables()
